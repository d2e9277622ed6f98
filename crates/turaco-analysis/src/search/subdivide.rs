//! Splitting a box until what is left of it fits a region closely enough to sample from.

use rand::RngExt;

use super::centred::Centred;
use super::conditions::{Conditions, Scratch, attainable};
use crate::cover::{Cell, Cover};
use crate::interval::Interval;
use turaco_core::random::{self, Generator};
use turaco_core::sort::Arrange;

/// Splitting stops once this share of the rows drawn from the boxes land in the region.
const CLOSE_FIT: f64 = 0.25;
/// Boxes that fit this well are good enough, where a closer fit would mean dropping some.
const LOOSE_FIT: f64 = 0.02;
/// A range this improbable is one value and its rounding error.
const TIE: f64 = 1e-13;
const MOST_CELLS: usize = 1024;
/// The mean value test costs a pass for each input.
const MOST_CENTRED_INPUTS: usize = 6;
/// The rounds of splitting that the work should last for, once boxes are being dropped.
const ROUNDS: usize = 48;

pub(super) enum Outcome {
    /// Every box was ruled out.
    Impossible,
    /// Every box was ruled out or shrank to no probability.
    Tie,
    /// The boxes that were followed came to nothing, but others had been dropped.
    Lost,
    Covered(Cover),
}

/// Whether to go on, once there are too many boxes, with a random part of them.
#[derive(Clone, Copy)]
pub(super) enum Thinning {
    Never,
    /// The kept boxes gain weight, so that the cover's mass stays an unbiased estimate.
    Seeded(u64),
}

pub(super) struct Subdivision<'a> {
    conditions: &'a Conditions<'a>,
    scratch: Scratch,
    /// Each cell with the input to split it along; none where splitting would settle nothing.
    cells: Vec<(Cell, Option<usize>)>,
    met_tie: bool,
    /// Set once nothing can be proved any more, if it then turns out to repay its cost.
    centred: Option<Centred>,
    /// In nodes evaluated over a box.
    pub work: usize,
}

impl<'a> Subdivision<'a> {
    pub fn new(conditions: &'a Conditions<'a>, ranges: Vec<Interval>) -> Self {
        let mut subdivision =
            Self { conditions, scratch: Scratch::default(), cells: Vec::new(), met_tie: false, centred: None, work: 0 };
        subdivision.admit(ranges, 1.0);
        subdivision
    }

    /// `fit` tells which share of a cover lies in the region.
    pub fn run(&mut self, allowance: usize, thinning: Thinning, mut fit: impl FnMut(&Cover) -> f64) -> Outcome {
        let capacity = (allowance / self.conditions.cost() / 8).clamp(16, MOST_CELLS);
        let survivors = (allowance / self.conditions.cost() / (2 * ROUNDS)).clamp(8, MOST_CELLS / 2);
        let (mut generator, mut measured_at) = (None, f64::INFINITY);
        loop {
            if self.cells.is_empty() {
                return match (generator, self.met_tie) {
                    (Some(_), _) => Outcome::Lost,
                    (None, true) => Outcome::Tie,
                    (None, false) => Outcome::Impossible,
                };
            }
            if self.work >= allowance || self.cells.iter().all(|(_, axis)| axis.is_none()) {
                return Outcome::Covered(self.cover());
            }
            let is_full = generator.is_none() && self.cells.len() >= capacity;
            let mass: f64 = self.cells.iter().map(|(cell, _)| cell.mass()).sum();
            if is_full || mass < measured_at / 4.0 {
                let cover = self.cover();
                if fit(&cover) >= if is_full || generator.is_some() { LOOSE_FIT } else { CLOSE_FIT } {
                    return Outcome::Covered(cover);
                }
                measured_at = mass;
            }
            match thinning {
                Thinning::Never if is_full => return Outcome::Covered(self.cover()),
                Thinning::Seeded(seed) if is_full => {
                    generator = Some(random::generator(seed, "thinning"));
                    self.try_centred();
                }
                Thinning::Never | Thinning::Seeded(_) => {}
            }
            if let Some(generator) = &mut generator {
                self.thin(survivors, generator);
            }
            self.split();
        }
    }

    fn cover(&self) -> Cover {
        Cover::new(self.cells.iter().map(|(cell, _)| cell.clone()).collect())
    }

    /// Takes up the mean value test if it rules out a good part of the cells.
    fn try_centred(&mut self) {
        let count = self.cells.len();
        self.centred = self.conditions.centred().filter(|_| self.conditions.routing.width() <= MOST_CENTRED_INPUTS);
        let mut cells = std::mem::take(&mut self.cells);
        cells.retain(|(cell, _)| !self.is_ruled_out_by_slopes(&cell.ranges()));
        self.centred.take_if(|_| 4 * cells.len() > 3 * count);
        self.cells = cells;
    }

    fn is_ruled_out_by_slopes(&mut self, ranges: &[Interval]) -> bool {
        let Some(centred) = &self.centred else { return false };
        self.work += self.conditions.cost() * ranges.len();
        centred.rules_out(ranges)
    }

    /// Narrows a box, and keeps what is left.
    fn admit(&mut self, mut ranges: Vec<Interval>, weight: f64) {
        self.work += self.conditions.cost();
        let Some(doubtful) = self.conditions.narrow(&mut ranges, 1, &mut self.scratch) else { return };
        if self.is_ruled_out_by_slopes(&ranges) {
            return;
        }
        let cell = Cell::new(self.conditions.routing, &ranges, weight);
        if cell.sides.iter().any(|side| side.probability() < TIE) || cell.mass() < f64::MIN_POSITIVE {
            // One sweep can squeeze a box flat on the way to ruling it out.
            self.met_tie = self.met_tie || self.conditions.narrow_thoroughly(&mut ranges);
            return;
        }
        let probability = |column: &usize| cell.sides[*column].probability();
        let open = doubtful.into_iter().filter(|&column| !ranges[column].is_point());
        let axis = open.max_by(|a, b| probability(a).total_cmp(&probability(b)));
        self.cells.push((cell, axis));
    }

    /// Halves each cell's probability.
    fn split(&mut self) {
        for (cell, axis) in std::mem::take(&mut self.cells) {
            let Some(axis) = axis else {
                self.cells.push((cell, None));
                continue;
            };
            let (side, distribution) = (cell.sides[axis], self.conditions.routing.distribution(axis));
            let middle = side.at(distribution, 0.5).max(side.range.low.next_up());
            let halves = [Interval::new(side.range.low, middle.next_down()), Interval::new(middle, side.range.high)];
            for half in halves.into_iter().filter_map(|half| attainable(distribution, half)) {
                let mut ranges = cell.ranges();
                ranges[axis] = half;
                self.admit(ranges, cell.weight);
            }
        }
    }

    /// Keeps about `survivors` cells: the heavy ones for certain, and each other with a chance in step with its mass.
    fn thin(&mut self, survivors: usize, generator: &mut Generator) {
        if self.cells.len() <= survivors {
            return;
        }
        let mut masses: Vec<f64> = self.cells.iter().map(|(cell, _)| cell.mass()).collect();
        masses.arrange_by(f64::total_cmp);
        let (heavy, mut step) = (masses.len() - survivors, f64::INFINITY);
        let mut light: f64 = masses[..heavy].iter().sum();
        for (places, mass) in (1..).zip(&masses[heavy..]) {
            light += mass;
            step = step.min(light / f64::from(places));
        }
        // Neighbours in the list are neighbours in space, so one comb with a random start keeps an even spread.
        let mut credit: f64 = generator.random();
        self.cells.retain_mut(|(cell, _)| {
            let chance = (cell.mass() / step).min(1.0);
            cell.weight /= chance;
            credit += chance;
            let is_kept = credit >= 1.0;
            credit -= f64::from(is_kept);
            is_kept
        });
    }
}
