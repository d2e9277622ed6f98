//! Running a tape over many rows.

use std::cell::Cell;

use rayon::prelude::*;

use super::block::Block;
use super::lanes::{BLOCK, Lanes};
use super::{Dual, Scalar, Tape};
use crate::Rows;

/// Up to this many rows are quicker one by one than in a block.
const FEW: usize = 3;
/// Steps times rows that are worth handing to a thread.
const TASK_WORK: usize = 1 << 19;

thread_local! {
    /// Kept between calls, so that a short run does not pay for an allocation.
    static NUMBERS: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
    static LANES: Cell<Vec<Lanes>> = const { Cell::new(Vec::new()) };
}

impl Tape {
    /// One row of the roots' values for each input row, computed in blocks on all threads.
    pub fn run_rows(&self, inputs: &Rows) -> Rows {
        let (width, roots, task) = (inputs.width(), self.roots(), self.task_rows());
        let mut outputs = Rows::filled(inputs.len(), roots, 0.0);
        outputs.values_mut().par_chunks_mut(task * roots.max(1)).enumerate().for_each(|(index, outputs)| {
            self.run_slice(&inputs.values()[index * task * width..][..outputs.len() / roots * width], width, outputs);
        });
        outputs
    }

    /// As [`Tape::run_rows`], on this thread and in the caller's memory.
    pub fn run_slice(&self, rows: &[f64], width: usize, outputs: &mut [f64]) {
        let roots = self.roots();
        if outputs.len() > FEW * roots {
            return self.run_blocks(rows, width, outputs.len() / roots, |first, count, slots| {
                (0..roots).for_each(|root| {
                    self.root(slots, root).scatter(&mut outputs[first * roots + root..], roots, count)
                });
            });
        }
        let mut slots = NUMBERS.take();
        for (row, outputs) in outputs.chunks_mut(roots.max(1)).enumerate() {
            self.run_in(&mut Scalar(&rows[row * width..][..width]), &mut slots);
            outputs.iter_mut().enumerate().for_each(|(root, output)| *output = *self.root(&slots, root));
        }
        NUMBERS.set(slots);
    }

    /// Writes the roots' derivatives as `[row][root][input]`, in memory that does not grow with the tape.
    pub fn run_slopes(&self, rows: &[f64], width: usize, gradients: &mut [f64]) {
        let (mut slots, stride) = (Vec::new(), self.roots() * width);
        for (rows, gradients) in rows.chunks(BLOCK * width).zip(gradients.chunks_mut(BLOCK * stride)) {
            gradients.fill(0.0);
            for column in 0..width {
                self.run_in(&mut Dual { inner: Block::new(rows, width), column }, &mut slots);
                for root in 0..self.roots() {
                    if let Some(slope) = &self.root(&slots, root).slope {
                        slope.scatter(&mut gradients[root * width + column..], stride, rows.len() / width);
                    }
                }
            }
        }
    }

    /// Gives `visit` each block's first row, its count of rows, and the slots that [`Tape::root`] reads.
    pub fn run_blocks(&self, rows: &[f64], width: usize, count: usize, mut visit: impl FnMut(usize, usize, &[Lanes])) {
        let mut slots = LANES.take();
        for first in (0..count).step_by(BLOCK) {
            self.run_block(&mut Block::new(&rows[first * width..count * width], width), &mut slots);
            visit(first, BLOCK.min(count - first), &slots);
        }
        LANES.set(slots);
    }

    /// Not generic, so that the loop is compiled once.
    fn run_block(&self, block: &mut Block, slots: &mut Vec<Lanes>) {
        self.run_in(block, slots);
    }

    /// Rows that a thread takes at a time.
    pub fn task_rows(&self) -> usize {
        (TASK_WORK / (self.len() + self.roots() + 1)).next_multiple_of(BLOCK).clamp(BLOCK, 64 * BLOCK)
    }
}
