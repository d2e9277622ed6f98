//! Ever larger sets of terms for one region, each shaped by what the last one showed.

use turaco_core::Result;
use turaco_core::random::Generator;

use super::cell::{Cell, Ground};
use super::fitter::{Fitter, Outcome};
use super::layout::covered;
use super::pack::Packing;
use super::terms::{Degrees, Terms, total};
use super::timing::{SHADER_BYTE, Shape};
use super::tree::{Limits, Tree};
use crate::function::Function;
use crate::measure::miss;
use crate::options::Allowance;
use crate::region::Region;
use crate::space::Frame;

/// Each rung ranks a pool of terms, and tries this share of them. The next pool is this many times as large.
const TRIED_SHARE: f64 = 0.62;
const GROWTH: f64 = 1.42;
/// The largest pool, whose factorisation takes a few seconds.
const MOST_TERMS: usize = 3000;
/// A set is rounded up to whole blocks, whose other terms are free, unless it would grow by more than this factor.
const ROUNDED_UP: f64 = 1.5;
/// Once one polynomial holds, fewer of its terms are tried, by this factor each time.
const TRIMMING: f64 = 0.86;
/// One polynomial is given up once three rungs have not cut its error to this share.
const STALLED: f64 = 0.6;
/// Cells are given up once two rungs are this much slower than the best, and not for their flagged rows.
const PAST_BEST: f64 = 1.15;
/// The labels for one round of a sampled tree, as a share of those allowed and at most; and its fewest and most cells.
const SAMPLED_LABELS: (f64, f64) = (0.01, 4000.0);
const SAMPLED_CELLS: (usize, usize) = (6, 48);
/// A sample tends to miss the few places that need many cells, so it may foresee only this share of the effort allowed.
const FORESEEN: f64 = 0.6;
/// The most cells in which a pool is ranked.
const RANKING_CELLS: usize = 12;
/// A tree that takes all the effort allowed counts as this much slower, so that near ties go to the quicker fit.
const EFFORT_PENALTY: f64 = 0.25;

/// A set of terms that is expected to serve.
#[derive(Clone)]
pub struct Plan {
    pub frame: Frame,
    pub terms: Terms,
    pub has_cells: bool,
    /// Nanoseconds for a row, with flagged rows counted.
    pub time: f64,
}

pub struct Ladder {
    frame: Frame,
    shape: Shape,
    pool: Terms,
    /// Where the pool is ranked: cells like those that the next set will need.
    cells: Vec<Cell>,
    /// For each rung so far: its miss where there are no cells, and otherwise its time.
    history: Vec<f64>,
    /// The time of its terms at which it gives way to a ladder with costlier warps.
    ceiling: f64,
    is_done: bool,
}

/// What a tree may take.
pub fn limits(shape: Shape, terms: &Terms, allowance: Allowance) -> Limits {
    let basis = shape.basis(terms);
    let cells = if shape.has_cells { allowance.bytes / shape.cell_bytes(&basis) } else { 1.0 };
    Limits { cells, effort: allowance.effort, sample: None, time: shape.basis_time(&basis) }
}

impl Ladder {
    pub fn new(function: &Function, region: &Region, frame: Frame, has_cells: bool, ceiling: f64) -> Self {
        let axes = frame.axes.len();
        let shape = Shape::new(&frame, function.measures.len(), has_cells);
        let linear = Terms::up_to(1, &vec![true; axes]);
        let pool = Terms::new(linear.ranked(&vec![1.0; linear.count()], 4 * axes + 4, true));
        let cells = vec![Cell::whole(Ground { space: function.space, region, frame: &frame })];
        Self { frame, shape, pool, cells, ceiling, history: Vec::new(), is_done: false }
    }

    /// The least time that the next rung could give. Nothing if there is none.
    pub fn bound(&self) -> Option<f64> {
        let bound = self.shape.least_time(TRIED_SHARE * self.pool.count() as f64);
        (!self.is_done && bound - self.shape.least_time(0.0) < self.ceiling).then_some(bound)
    }

    pub fn has_cells(&self) -> bool {
        self.shape.has_cells
    }

    /// Climbs one rung, and gives the plans that it found.
    pub fn climb(
        &mut self,
        function: &mut Function,
        region: &Region,
        allowance: Allowance,
        random: &mut Generator,
    ) -> Result<Vec<Plan>> {
        let frame = self.frame.clone();
        let ground = Ground { space: function.space, region, frame: &frame };
        let (sizes, count) = (self.sizes(function, ground)?, self.pool.count());
        let ranked = self.pool.ranked(&sizes, (TRIED_SHARE * count as f64).ceil() as usize, false);
        let grown = self.pool.ranked(&sizes, (GROWTH * count as f64) as usize, true);
        self.is_done = grown.len() > MOST_TERMS || grown.len() <= count;
        self.pool = Terms::new(grown);
        if self.shape.has_cells {
            self.try_cells(function, ground, &ranked, allowance, random).map(|plan| vec![plan])
        } else {
            self.try_whole(function, ground, &ranked, allowance)
        }
    }

    /// How much each term of the pool matters in the sampled cells.
    fn sizes(&mut self, function: &mut Function, ground: Ground) -> Result<Vec<f64>> {
        // With no cell to judge by, low degrees come first.
        let mut squares: Vec<f64> = self.pool.degrees.iter().map(|n| 1e-30 * 0.25f64.powi(total(n) as i32)).collect();
        for (outcome, _) in Fitter::new(self.pool.clone()).fit(function, ground, &mut self.cells)? {
            let Outcome::Fitted(fitted) = outcome else { continue };
            for (output, allowed) in fitted.allowed.iter().enumerate().filter(|_| fitted.miss.is_finite()) {
                // A cell that is far from holding would drown the others.
                let unit = allowed * fitted.miss.max(1.0);
                let sizes = fitted.coefficients.col_as_slice(output).iter().map(|&size| miss(size, unit).min(1e100));
                squares.iter_mut().zip(sizes).for_each(|(square, size)| *square += size * size);
            }
        }
        Ok(squares.into_iter().map(f64::sqrt).collect())
    }

    fn rounded_up(&self, degrees: &[Degrees]) -> Terms {
        let terms = Terms::new(degrees.iter().cloned());
        let covered = covered(&self.shape.basis(&terms));
        if covered.len() as f64 <= ROUNDED_UP * (terms.count() + 2) as f64 { Terms::new(covered) } else { terms }
    }

    fn try_whole(
        &mut self,
        function: &mut Function,
        ground: Ground,
        mut ranked: &[Degrees],
        allowance: Allowance,
    ) -> Result<Vec<Plan>> {
        let mut plans: Vec<Plan> = Vec::new();
        loop {
            let fitter = Fitter::new(self.rounded_up(ranked));
            let outcome = fitter.fit(function, ground, &mut [Cell::whole(ground)])?.pop();
            let Some((Outcome::Fitted(fitted), _)) = outcome else { break };
            let bytes = self.shape.cell_bytes(&self.shape.basis(&fitter.terms));
            if plans.is_empty() {
                self.history.push(fitted.miss);
            }
            if !fitter.holds(&fitted) || bytes > allowance.bytes {
                break;
            }
            let time = limits(self.shape, &fitter.terms, allowance).time;
            plans.push(Plan { frame: self.frame.clone(), terms: fitter.terms, has_cells: false, time });
            ranked = &ranked[..(TRIMMING * ranked.len() as f64) as usize];
            if ranked.is_empty() || plans.len() == 3 {
                break;
            }
        }
        self.is_done |= match self.history[..] {
            [] | [.., f64::INFINITY] => true,
            [.., before, _, _, _, last] => last > 1.0 && last > STALLED * before && self.pool.count() > 100,
            _ => false,
        };
        Ok(plans)
    }

    fn try_cells(
        &mut self,
        function: &mut Function,
        ground: Ground,
        ranked: &[Degrees],
        allowance: Allowance,
        random: &mut Generator,
    ) -> Result<Plan> {
        let mut tree = Tree::new(Fitter::new(self.rounded_up(ranked)), ground);
        let sampled = (SAMPLED_LABELS.0 * allowance.effort.labels).min(SAMPLED_LABELS.1) as usize;
        let sample = (sampled / tree.fitter.labels()).clamp(SAMPLED_CELLS.0, SAMPLED_CELLS.1);
        let limits = Limits {
            sample: Some(sample),
            effort: allowance.effort * FORESEEN,
            ..limits(self.shape, &tree.fitter.terms, allowance)
        };
        tree.grow(function, ground, limits, random)?;
        let packing = Packing::new(&tree, &self.frame, self.shape.outputs, allowance.bytes);
        let kept = (allowance.bytes / packing.bytes.max(1.0)).min(1.0);
        let unresolved = 1.0 - (1.0 - tree.unresolved()) * kept.sqrt();
        let penalty = 1.0 + EFFORT_PENALTY * tree.effort.share_of(allowance.effort);
        let branches = if function.is_shader && !tree.is_whole() { SHADER_BYTE * packing.bytes } else { 0.0 };
        let time = (packing.time + branches + unresolved * function.price) * penalty;
        self.history.push(time);
        let best = self.history.iter().copied().fold(time, f64::min);
        let is_past = self.history.iter().rev().take(2).all(|&time| time > PAST_BEST * best);
        self.is_done |= tree.is_whole() || (is_past && unresolved * function.price < 0.1 * time);

        let Tree { fitter, leaves, open, .. } = tree;
        let cells: Vec<Cell> = leaves.into_iter().map(|(cell, _)| cell).chain(open).collect();
        let count = (3 * sampled / fitter.labels()).clamp(3, RANKING_CELLS);
        if !cells.is_empty() {
            self.cells = typical(&cells, count);
        }
        Ok(Plan { frame: self.frame.clone(), terms: fitter.terms, has_cells: true, time })
    }
}

/// Cells that are evenly spaced by a blend of their rows, which set the time, and their count, which sets the size.
fn typical(cells: &[Cell], count: usize) -> Vec<Cell> {
    let stake = |cell: &Cell| (cell.mass() * cell.weight).sqrt();
    let (step, mut passed) = (cells.iter().map(stake).sum::<f64>() / count as f64, 0.5);
    let crosses = |cell: &&Cell| {
        let before = std::mem::replace(&mut passed, 0.0);
        passed = before + stake(cell) / step;
        passed.floor() > f64::floor(before)
    };
    cells
        .iter()
        .filter(crosses)
        .map(|cell| Cell { witnesses: cell.witnesses.iter().take(64).cloned().collect(), ..cell.clone() })
        .collect()
}
