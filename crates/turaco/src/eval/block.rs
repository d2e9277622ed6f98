//! Many rows at a time, so that each step is a loop over a column.

use std::array::from_fn;
use std::cell::Cell;

use rayon::prelude::*;

use super::{Domain, Tape};
use crate::Rows;
use crate::graph::{self, Binary, Comparison, Logic, Unary};

/// Rows in a block.
pub const BLOCK: usize = 64;
/// Rows that a thread takes at a time.
const TASK: usize = 16 * BLOCK;

pub type Lanes = [f64; BLOCK];

/// Evaluates at up to [`BLOCK`] rows. Lanes past the last row repeat it.
pub struct Block<'a> {
    pub rows: &'a [f64],
    pub width: usize,
}

impl Domain for Block<'_> {
    type Value = Lanes;

    fn input(&mut self, column: usize) -> Lanes {
        let last = self.rows.len() / self.width - 1;
        from_fn(|lane| self.rows[lane.min(last) * self.width + column])
    }

    fn number(&mut self, value: f64) -> Lanes {
        [value; BLOCK]
    }

    fn truth(&mut self, value: bool) -> Lanes {
        [f64::from(value); BLOCK]
    }

    fn unary(&mut self, op: Unary, x: &Lanes) -> Lanes {
        x.map(|x| op.apply(x))
    }

    fn binary(&mut self, op: Binary, a: &Lanes, b: &Lanes) -> Lanes {
        from_fn(|lane| op.apply(a[lane], b[lane]))
    }

    fn compare(&mut self, op: Comparison, a: &Lanes, b: &Lanes) -> Lanes {
        from_fn(|lane| op.apply(a[lane], b[lane]))
    }

    fn logic(&mut self, op: Logic, a: &Lanes, b: &Lanes) -> Lanes {
        from_fn(|lane| op.apply(a[lane], b[lane]))
    }

    fn not(&mut self, x: &Lanes) -> Lanes {
        x.map(|x| 1.0 - x)
    }

    fn select(&mut self, condition: &Lanes, then: &Lanes, otherwise: &Lanes) -> Lanes {
        from_fn(|lane| graph::select(condition[lane], then[lane], otherwise[lane]))
    }
}

thread_local! {
    /// Kept between calls, so that a short run does not pay for an allocation.
    static SLOTS: Cell<Vec<Lanes>> = const { Cell::new(Vec::new()) };
}

impl Tape {
    /// One row of the roots' values for each input row, computed in blocks on all threads.
    pub fn run_rows(&self, inputs: &Rows) -> Rows {
        let (width, roots) = (inputs.width(), self.roots());
        let mut outputs = Rows::filled(inputs.len(), roots, 0.0);
        outputs.values_mut().par_chunks_mut(TASK * roots.max(1)).enumerate().for_each(|(task, outputs)| {
            self.run_slice(&inputs.values()[task * TASK * width..][..outputs.len() / roots * width], width, outputs);
        });
        outputs
    }

    /// As [`Tape::run_rows`], on this thread and in the caller's memory.
    pub fn run_slice(&self, rows: &[f64], width: usize, outputs: &mut [f64]) {
        let (roots, mut slots) = (self.roots(), SLOTS.take());
        for (block, outputs) in outputs.chunks_mut(BLOCK * roots.max(1)).enumerate() {
            let rows = &rows[block * BLOCK * width..][..outputs.len() / roots * width];
            self.run_in(&mut Block { rows, width }, &mut slots);
            for root in 0..roots {
                let column = outputs[root..].iter_mut().step_by(roots);
                column.zip(self.root(&slots, root)).for_each(|(cell, value)| *cell = *value);
            }
        }
        SLOTS.set(slots);
    }
}
