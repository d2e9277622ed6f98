//! Halves cells until each holds, the likeliest first. What is left when the limits are reached is unresolved.

use rand::RngExt;
use turaco_core::Result;
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;

use super::cell::{Cell, Ground};
use super::fitter::{Fitted, Fitter, Outcome};
use super::grids::directory;
use super::halving::axes_to_halve;
use crate::function::{Effort, Function, Witness, points_of};
use crate::space::Frame;

/// Each round takes the cells that are at least this share as likely as the likeliest.
const ROUND_SHARE: f64 = 0.4;
/// Flagged rows may cost this share of a row's time before more cells are worth their labels.
const NEGLIGIBLE: f64 = 0.01;
/// A round of this few labels is taken even then, which narrows a jump or a pole to the finest cells.
const CHEAP_ROUND: f64 = 1500.0;
/// The most labels of cells that are fitted at once, which bounds the memory.
const BATCH_LABELS: usize = 1 << 17;
/// The most misses whose distance from each leaf is measured.
const REACHING_MISSES: usize = 2000;

#[derive(Clone, Copy)]
pub struct Limits {
    pub cells: f64,
    pub effort: Effort,
    /// If given, each round fits only this many cells, which stand for the rest. That predicts the whole tree cheaply.
    pub sample: Option<usize>,
    /// The nanoseconds that a resolved row is expected to take.
    pub time: f64,
}

/// Which leaves are taken back after a failed check, besides those that missed.
#[derive(Clone, Copy)]
pub struct Remedy {
    /// Whether they are fitted again, or else left unresolved.
    pub refits: bool,
    /// Those that miss by more than this share of what was accepted so far.
    pub strictness: f64,
    /// Those within this distance of a miss, in places.
    pub reach: f64,
}

pub struct Tree {
    pub fitter: Fitter,
    pub leaves: Vec<(Cell, Fitted)>,
    /// Cells that are not yet fitted.
    pub open: Vec<Cell>,
    /// Cells that failed and are not to be halved.
    pub closed: Vec<Cell>,
    /// What the whole tree takes, also where only a sample was fitted.
    pub effort: Effort,
}

impl Tree {
    pub fn new(fitter: Fitter, ground: Ground) -> Self {
        Self {
            fitter,
            leaves: Vec::new(),
            open: vec![Cell::whole(ground)],
            closed: Vec::new(),
            effort: Effort::default(),
        }
    }

    pub fn cells(&self) -> f64 {
        self.leaves.iter().map(|(cell, _)| cell.weight).sum()
    }

    /// Whether one polynomial serves the whole box.
    pub fn is_whole(&self) -> bool {
        matches!(&self.leaves[..], [(cell, _)] if cell.levels.iter().all(|&level| level == 0))
    }

    /// The share of the rows with a value that no leaf takes.
    pub fn unresolved(&self) -> f64 {
        let lost: f64 = self.open.iter().chain(&self.closed).map(Cell::mass).sum();
        if self.leaves.is_empty() { 1.0 } else { lost / (lost + self.resolved_mass()).max(f64::MIN_POSITIVE) }
    }

    pub fn resolved_mass(&self) -> f64 {
        self.leaves.iter().map(|(cell, _)| cell.mass()).sum()
    }

    pub fn grow(
        &mut self,
        function: &mut Function,
        ground: Ground,
        limits: Limits,
        random: &mut Generator,
    ) -> Result<()> {
        let (start, labels) = (self.effort, self.fitter.labels());
        let mut last = Effort { labels: labels as f64, operations: 0.0 };
        loop {
            let is_worth = self.unresolved() * function.price > NEGLIGIBLE * limits.time;
            let likelihood = |cell: &Cell| cell.probability * cell.filled;
            self.open.retain(|cell| cell.probability > 0.0 || !cell.witnesses.is_empty());
            self.open.arrange_by(|a, b| likelihood(b).total_cmp(&likelihood(a)));
            let least = self.open.first().map_or(0.0, |first| ROUND_SHARE * likelihood(first));
            let affordable = (1.0 - (self.effort - start).share_of(limits.effort)) / last.share_of(limits.effort);
            let (mut room, mut weight) = (affordable.min(limits.cells - self.cells()), 0.0);
            let taken = self.open.iter().take_while(|cell| {
                room -= cell.weight;
                likelihood(cell) >= least && room > -0.5 * cell.weight && {
                    weight += cell.weight;
                    true
                }
            });
            let taken = taken.count();
            let is_cheap = limits.sample.is_none() && (weight <= 4.0 || weight * labels as f64 <= CHEAP_ROUND);
            if taken == 0 || !(is_worth || is_cheap) {
                return Ok(());
            }
            let mut round: Vec<Cell> = self.open.drain(..taken).collect();
            if let Some(count) = limits.sample {
                round = thinned(round, count, random);
            }
            let before = self.effort;
            while !round.is_empty() {
                let batch = round.drain(..round.len().min(BATCH_LABELS.div_ceil(labels))).collect();
                self.settle(function, ground, batch)?;
            }
            last = (self.effort - before) * weight.recip();
            last.labels = last.labels.max(0.5 * labels as f64);
        }
    }

    /// Makes each cell a leaf, or opens its halves.
    fn settle(&mut self, function: &mut Function, ground: Ground, mut cells: Vec<Cell>) -> Result<()> {
        let (outcomes, mut failed) = (self.fitter.fit(function, ground, &mut cells)?, Vec::new());
        for (cell, (outcome, effort)) in cells.into_iter().zip(outcomes) {
            self.effort += effort * cell.weight;
            match outcome {
                Outcome::Empty => {}
                Outcome::Fitted(fitted) if self.fitter.holds(&fitted) => self.leaves.push((cell, fitted)),
                Outcome::Fitted(fitted) => failed.push((cell, fitted)),
            }
        }
        let axes = axes_to_halve(&self.fitter.terms, function, ground, &failed)?;
        for ((mut cell, fitted), axis) in failed.into_iter().zip(axes) {
            if cell.levels[axis] == ground.space.coordinates[axis].finest_level() {
                self.closed.push(cell);
            } else {
                // The halves have other nodes, and must not lose sight of what this one's saw.
                cell.witnesses.extend(cell.contains(ground.frame, &fitted.worst.point).then_some(fitted.worst));
                self.open.extend(cell.halves(ground, axis));
            }
        }
        Ok(())
    }

    /// Takes back the leaves in which these witnesses lie, and others as the remedy says.
    pub fn reopen(&mut self, frame: &Frame, witnesses: &[Witness], remedy: Remedy) {
        self.fitter.accepted *= remedy.strictness;
        let spread = witnesses.iter().step_by(witnesses.len().div_ceil(REACHING_MISSES)).filter(|_| remedy.reach > 0.0);
        let places = frame.places(&points_of(spread, frame.axes.len()));
        let is_near = |cell: &Cell| {
            let is_by = |(axis, place): (usize, &f64)| {
                cell.place(axis, -1.0) - remedy.reach <= *place && *place <= cell.place(axis, 1.0) + remedy.reach
            };
            places.iter().any(|place| place.iter().enumerate().all(is_by))
        };
        let mut is_missed: Vec<bool> =
            self.leaves.iter().map(|(cell, fitted)| !self.fitter.holds(fitted) || is_near(cell)).collect();
        let directory = directory(&self.leaves.iter().map(|(cell, _)| cell).collect::<Vec<_>>(), frame.axes.len());
        for witness in witnesses {
            let place = |axis: usize| frame.place(axis, witness.point[axis]).clamp(0.0, 1f64.next_down());
            if let Some(leaf) = directory.descend(-(directory.grids.len() as i32), place).checked_sub(1) {
                self.leaves[leaf].0.witnesses.push(witness.clone());
                is_missed[leaf] = true;
            }
        }
        let mut is_missed = is_missed.into_iter();
        let missed = self.leaves.extract_if(.., |_| is_missed.next() == Some(true)).map(|(cell, _)| cell);
        self.open.extend(missed);
        // Any new leaf would be a new chance to miss.
        if !remedy.refits {
            self.closed.append(&mut self.open);
        }
    }
}

/// About `count` cells, evenly spaced by weight, which take on the weight of the others.
fn thinned(cells: Vec<Cell>, count: usize, random: &mut Generator) -> Vec<Cell> {
    if cells.len() <= count {
        return cells;
    }
    let step = cells.iter().map(|cell| cell.weight).sum::<f64>() / count as f64;
    let (mut kept, mut passed, mut chosen) = (Vec::new(), 0.0, None);
    // Each run of one step's weight keeps one cell at random. Even spacing would always take the same half of a pair.
    for cell in cells {
        passed += cell.weight;
        if random.random::<f64>() * passed <= cell.weight {
            chosen = Some(cell);
        }
        if passed >= step {
            kept.extend(chosen.take().map(|cell| Cell { weight: std::mem::take(&mut passed), ..cell }));
        }
    }
    kept.extend(chosen.map(|cell| Cell { weight: passed, ..cell }));
    kept
}
