//! The cost model: the nanoseconds that a row is expected to take in a batch.
//!
//! Nothing is timed during a fit, so a seed fixes the model. `benches/speed.py` sets these figures beside timings of the
//! exported C.

use turaco_core::sort::Arrange;
use turaco_model::family::piecewise::{Basis, Warp, units};

use super::layout::bases;
use super::terms::Terms;
use crate::space::Frame;

/// Reading a row, checking its domain and writing its flag.
const ROW: f64 = 0.2;
const AXIS: f64 = 0.3;
/// A coefficient that all rows share, so that they fill the vectors, and keeping one lane's sum.
const SHARED_TERM: f64 = 0.036;
const SHARED_UNIT: f64 = 0.1;
/// Compilers spill coefficients once a lane's formula has more blocks than this, which adds this share to each.
const SPILLING: (f64, f64) = (24.0, 0.5);
/// Finding a row's cell in an even grid, and turning each of its own sums to lie across the rows.
const GRID: f64 = 0.4;
const GRID_AXIS: f64 = 0.1;
const OWN_UNIT: f64 = 0.15;
/// One of a row's own coefficients, from the first cache.
const OWN_TERM: f64 = 0.042;
/// Looking a cell and its centre up in a directory, and a grid after the first, whose branch cannot be foreseen.
const LOOKUP: f64 = 0.4;
const LOOKUP_AXIS: f64 = 0.45;
const DESCENT: f64 = 12.0;
/// The bytes that each cache holds for us, and what a line of 64 costs if it is not there.
const CACHES: [(f64, f64); 2] = [(24e3, 0.28), (550e3, 0.9)];
/// Each byte of a shader's table. It is a tree of branches there, all of which a driver may take under a mask.
pub const SHADER_BYTE: f64 = 0.012;
/// Routing a row to one of several regions, and each operation of their conditions.
pub const ROUTING: f64 = 3.5;
pub const OPERATION: f64 = 0.04;

pub fn warp(warp: Warp) -> f64 {
    match warp {
        Warp::Linear => 0.0,
        Warp::Reciprocal(_) => 0.25,
        Warp::Logarithm(_) => 0.9,
    }
}

/// What a piecewise polynomial's time depends on, but for its terms and its cells.
#[derive(Clone, Copy)]
pub struct Shape {
    axes: f64,
    warping: f64,
    pub outputs: usize,
    pub has_cells: bool,
}

impl Shape {
    pub fn new(frame: &Frame, outputs: usize, has_cells: bool) -> Self {
        let warping = frame.axes.iter().map(|axis| warp(axis.warp)).sum();
        Self { axes: frame.axes.len() as f64, warping, outputs, has_cells }
    }

    /// No basis with this many terms is faster.
    pub fn least_time(self, terms: f64) -> f64 {
        self.time(terms * self.outputs as f64, 0.0)
    }

    /// On an even grid that fits the first cache.
    pub fn basis_time(self, basis: &Basis) -> f64 {
        let (units, blocks) = (self.units(basis) as f64, basis.blocks.len() as f64);
        let spilled = if self.has_cells || units == 1.0 { 0.0 } else { SPILLING.1 * (blocks - SPILLING.0).max(0.0) };
        self.time(units * (blocks + spilled), units)
    }

    fn time(self, coefficients: f64, units: f64) -> f64 {
        let common = ROW + AXIS * self.axes + self.warping;
        if self.has_cells {
            common + GRID + GRID_AXIS * self.axes + OWN_UNIT * units + OWN_TERM * coefficients
        } else {
            common + SHARED_UNIT * units + SHARED_TERM * coefficients
        }
    }

    fn units(self, basis: &Basis) -> usize {
        units(self.outputs, basis.lanes(), self.has_cells)
    }

    pub fn cell_bytes(self, basis: &Basis) -> f64 {
        (self.units(basis) * basis.blocks.len() * size_of::<f64>()) as f64
    }

    /// The fastest basis that covers the terms.
    pub fn basis(self, terms: &Terms) -> Basis {
        let fetching = |basis: &Basis| if self.has_cells { CACHES[0].1 * self.cell_bytes(basis) / 64.0 } else { 0.0 };
        let time = |basis: &Basis| self.basis_time(basis) + fetching(basis);
        bases(terms).into_iter().min_by(|a, b| time(a).total_cmp(&time(b))).expect("there is a basis")
    }

    /// `cells` gives the share of rows and the count of each kind of cell. With a directory, `descending` is the share
    /// of rows that need a second grid.
    pub fn table_time(self, basis: &Basis, mut cells: Vec<(f64, f64)>, descending: Option<f64>) -> f64 {
        cells.arrange_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let bytes = self.cell_bytes(basis);
        let missing = |(capacity, cost): (f64, f64)| {
            let mut room = capacity / bytes;
            let held = cells.iter().map(|&(share, count)| {
                let part = (room / count).clamp(0.0, 1.0);
                room -= count;
                part * share
            });
            (1.0 - held.sum::<f64>()).max(0.0) * cost * (bytes / 64.0 + 0.5)
        };
        let lookup = descending.map_or(0.0, |share| LOOKUP + LOOKUP_AXIS * self.axes + DESCENT * share);
        self.basis_time(basis) + lookup + CACHES.map(missing).iter().sum::<f64>()
    }
}
