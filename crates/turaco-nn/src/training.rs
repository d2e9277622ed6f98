//! What every trainer takes, and how it can fail.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Mlp;

/// A generator whose stream is the same on every platform.
pub(crate) type Generator = Xoshiro256PlusPlus;

turaco_core::choices! {
    /// What training minimises.
    #[derive(serde::Deserialize)]
    Loss {
        /// The mean absolute error.
        Absolute "absolute",
        /// The mean squared error.
        Squared "squared",
    }
}

/// At least one row of inputs and of targets, both scaled to about unit size and stored row after row.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub rows: usize,
    pub inputs: &'a [f64],
    pub targets: &'a [f64],
}

impl Data<'_> {
    pub fn input_width(&self) -> usize {
        self.inputs.len() / self.rows
    }

    pub fn target_width(&self) -> usize {
        self.targets.len() / self.rows
    }

    /// Refuses a network that training has driven far from the targets, though no number has yet overflowed.
    pub(crate) fn accept(&self, mlp: Mlp) -> Result<Mlp, Stop> {
        const ROWS: usize = 256;
        // A network of zeros would miss by about one.
        const WORST_MISS: f64 = 10.0;
        let rows = self.rows.min(ROWS);
        let mut outputs = vec![0.0; rows * self.target_width()];
        mlp.predict(&self.inputs[..rows * self.input_width()], &mut outputs);
        let miss: f64 = outputs.iter().zip(self.targets).map(|(output, target)| (output - target).abs()).sum();
        let size: f64 = self.targets[..outputs.len()].iter().map(|target| target.abs().max(1.0)).sum();
        if miss <= WORST_MISS * size { Ok(mlp) } else { Err(Stop::Diverged) }
    }
}

/// Is told now and then what fraction of the work is done, and answers whether to go on.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("training diverged")]
    Diverged,
    #[error("training was cancelled")]
    Cancelled,
}

/// Deals out the indices of rows in batches, so that none comes twice in a batch and all come about equally often.
pub(crate) struct Batches {
    order: Vec<u32>,
    size: usize,
    dealt: usize,
    random: Generator,
}

impl Batches {
    /// With no more rows than a batch holds, each batch is all of them.
    pub fn new(rows: usize, batch: usize, random: &mut Generator) -> Self {
        Self { order: (0..rows as u32).collect(), size: batch.min(rows), dealt: 0, random: Generator::from_rng(random) }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_whole(&self) -> bool {
        self.size == self.order.len()
    }

    pub fn deal(&mut self) -> &[u32] {
        if self.is_whole() {
            return &self.order;
        }
        let first = if self.dealt + self.size > self.order.len() { 0 } else { self.dealt };
        self.dealt = first + self.size;
        for place in first..self.dealt {
            let other = self.random.random_range(place as u32..self.order.len() as u32);
            self.order.swap(place, other as usize);
        }
        &self.order[first..self.dealt]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_deals_each_row_once() {
        for (rows, batch, batches) in [(5, 128, 1), (12, 4, 3)] {
            let mut dealer = Batches::new(rows, batch, &mut Generator::seed_from_u64(0));
            for _ in 0..3 {
                let mut dealt: Vec<u32> = (0..batches).flat_map(|_| dealer.deal().to_vec()).collect();
                dealt.sort_unstable();
                assert_eq!(dealt, (0..rows as u32).collect::<Vec<_>>());
            }
        }
    }
}
