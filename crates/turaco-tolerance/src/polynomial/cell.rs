//! A box that comes from halving the unit cube. Within it, *local* coordinates run from -1 to 1.

use turaco_core::Rows;
use turaco_model::family::piecewise::{MARGIN, doubled};

use crate::function::Witness;
use crate::region::Region;
use crate::space::{Bounds, Frame, Space, map_cells};

/// The far face of a listed value's slot belongs to the next value, so points stay just short of it.
const SHORT_OF_FACE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Cell {
    /// For each axis, how often the cube was halved, and which of the parts this is.
    pub levels: Vec<u8>,
    pub parts: Vec<u32>,
    /// The probability of its box.
    pub probability: f64,
    /// The share of the box that is in the region.
    pub filled: f64,
    /// How many cells like it this one stands for, where only a sample of them is fitted.
    pub weight: f64,
    pub witnesses: Vec<Witness>,
}

/// What the cells of one tree have in common.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub space: &'a Space,
    pub region: &'a Region,
    pub frame: &'a Frame,
}

impl Cell {
    pub fn whole(ground: Ground) -> Self {
        let (axes, witnesses) = (ground.space.dimensions(), ground.region.witnesses.clone());
        Self { levels: vec![0; axes], parts: vec![0; axes], probability: 1.0, filled: 1.0, weight: 1.0, witnesses }
            .weighed(ground)
    }

    fn weighed(self, ground: Ground) -> Self {
        let ranges = ground.space.coordinates.iter().zip(self.bounds(ground.frame));
        Self {
            probability: ranges.map(|(coordinate, (low, high))| coordinate.probability(low, high)).product(),
            ..self
        }
    }

    /// The probability of the rows that it stands for.
    pub fn mass(&self) -> f64 {
        self.probability * self.filled * self.weight
    }

    pub fn halves(mut self, ground: Ground, axis: usize) -> [Self; 2] {
        let witnesses = std::mem::take(&mut self.witnesses);
        let is_low = |witness: &Witness| self.local(ground.frame, axis, witness.point[axis]) < 0.0;
        let (low, high): (Vec<_>, Vec<_>) = witnesses.into_iter().partition(is_low);
        [(0, low), (1, high)].map(|(side, witnesses)| {
            let mut half = Self { witnesses, ..self.clone() };
            (half.levels[axis], half.parts[axis]) = (self.levels[axis] + 1, 2 * self.parts[axis] + side);
            half.weighed(ground)
        })
    }

    pub fn bounds(&self, frame: &Frame) -> Bounds {
        let end = |axis: usize, local: f64| frame.coordinate(axis, self.place(axis, local));
        (0..self.levels.len()).map(|axis| (end(axis, -1.0), end(axis, 1.0))).collect()
    }

    pub fn place(&self, axis: usize, local: f64) -> f64 {
        (f64::from(self.parts[axis]) + 0.5 * (local + 1.0)) / doubled(self.levels[axis])
    }

    fn local(&self, frame: &Frame, axis: usize, x: f64) -> f64 {
        2.0 * (frame.place(axis, x) * doubled(self.levels[axis]) - f64::from(self.parts[axis])) - 1.0
    }

    pub fn contains(&self, frame: &Frame, point: &[f64]) -> bool {
        let reach = |axis: usize| 1.0 + 3.0 * MARGIN * doubled(self.levels[axis]);
        point.iter().enumerate().all(|(axis, &x)| self.local(frame, axis, x).abs() <= reach(axis))
    }

    pub fn locals(&self, frame: &Frame, points: &Rows) -> Rows {
        map_cells(points, |axis, x| self.local(frame, axis, x))
    }

    pub fn points(&self, ground: Ground, locals: &Rows) -> Rows {
        map_cells(locals, |axis, local| {
            let is_listed = ground.space.coordinates[axis].choices().is_some();
            let local = if is_listed { local.clamp(-1.0, 1.0 - SHORT_OF_FACE) } else { local };
            ground.frame.coordinate(axis, self.place(axis, local))
        })
    }
}
