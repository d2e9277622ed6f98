//! The cost model: the nanoseconds that a row is expected to take in a batch.
//!
//! Nothing is timed during a fit, so a seed fixes the model. `benches/speed.py` sets these figures beside timings of the
//! exported C.

use turaco_model::family::piecewise::{BLOCK_WIDTHS, Basis};

use super::layout::blocked;
use super::terms::Terms;

/// Reading a row, checking its domain and writing its flag.
const ROW: f64 = 0.4;
const AXIS: f64 = 0.1;
const LOGARITHM: f64 = 0.4;
/// Working out one block's factor.
const BLOCK: f64 = 0.06;
/// A coefficient that all rows share, so that they fill the lanes.
const SHARED_TERM: f64 = 0.028;
/// Finding a row's cell, and its coordinate on each axis there.
const LOOKUP: f64 = 1.0;
const LOOKUP_AXIS: f64 = 0.3;
/// A grid after the first, whose branch the processor cannot foresee.
const DESCENT: f64 = 12.0;
/// Summing one output's lanes, and multiplying one block of a row's own coefficients.
const OUTPUT: f64 = 0.7;
const OWN_BLOCK: f64 = 0.25;
/// Widening a block from `f32`.
const WIDENING: f64 = 0.12;
/// The bytes that each cache holds for us, and what a line of 64 costs if it is not there.
const CACHES: [(f64, f64); 2] = [(24e3, 0.2), (600e3, 1.0)];
/// Routing a row to one of several regions, and each operation of their conditions.
pub const ROUTING: f64 = 2.0;
pub const OPERATION: f64 = 0.03;

/// All that a piecewise polynomial's time depends on, but for the caches.
#[derive(Clone, Copy)]
pub struct Shape {
    pub axes: usize,
    pub logarithms: usize,
    pub outputs: usize,
    pub has_cells: bool,
}

impl Shape {
    /// With `blocks` of `width` coefficients, and every table in the first cache.
    pub fn time(self, blocks: f64, width: usize) -> f64 {
        let (axes, outputs, width) = (self.axes as f64, self.outputs as f64, width as f64);
        let common = ROW + AXIS * axes + LOGARITHM * self.logarithms as f64 + BLOCK * blocks;
        if self.has_cells {
            common + LOOKUP + LOOKUP_AXIS * axes + outputs * (OUTPUT + OWN_BLOCK * blocks) * (0.75 + width / 32.0)
        } else {
            common + SHARED_TERM * outputs * (blocks + 1.0) * width
        }
    }

    /// The fastest basis that covers the terms.
    pub fn basis(self, terms: &Terms) -> Basis {
        let time = |basis: &Basis| {
            let lines = if self.has_cells { (basis.terms() * self.outputs) as f64 / 8.0 } else { 0.0 };
            self.time(basis.blocks.len() as f64, basis.width()) + CACHES[0].1 * lines
        };
        let bases = BLOCK_WIDTHS.map(|width| blocked(terms, width)).into_iter();
        bases.min_by(|a, b| time(a).total_cmp(&time(b))).expect("there is a width")
    }

    /// With tables of `bytes` for each number. `cells` gives the share of rows and the count of each kind of cell, the
    /// likeliest first, and `descending` is the share of rows that need a second grid.
    pub fn table_time(self, blocks: usize, width: usize, bytes: usize, cells: &[(f64, f64)], descending: f64) -> f64 {
        let cell_bytes = (self.outputs * blocks * width * bytes) as f64;
        let missing = |(capacity, cost): (f64, f64)| {
            let mut room = capacity / cell_bytes;
            let held = cells.iter().map(|&(share, count)| {
                let part = (room / count).clamp(0.0, 1.0);
                room -= count;
                part * share
            });
            (1.0 - held.sum::<f64>()).max(0.0) * cost * (cell_bytes / 64.0 + 1.0)
        };
        let widening = if bytes < size_of::<f64>() { WIDENING * (self.outputs * blocks) as f64 } else { 0.0 };
        self.time(blocks as f64, width) + widening + DESCENT * descending + CACHES.map(missing).iter().sum::<f64>()
    }
}
