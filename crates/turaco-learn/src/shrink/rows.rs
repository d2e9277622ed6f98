//! More rows for a teacher to label, where the distribution is known only by a few recorded ones.

use rand::RngExt;
use turaco_core::program::{Distribution, Input};
use turaco_core::{Rows, random};

/// Points on the lines between recorded rows. They keep the rows' linear relations, which points in the box do not.
pub fn blend(inputs: &[Input], rows: &Rows, count: usize, seed: u64) -> Rows {
    let mut random = random::generator(seed, "blended rows");
    let mut blends = rows.select((0..rows.len()).cycle().take(count));
    for index in 0..blends.len() {
        let (other, weight) = (rows.row(random.random_range(0..rows.len())), random.random_range(0.0..0.5));
        for ((x, other), input) in blends.row_mut(index).iter_mut().zip(other).zip(inputs) {
            if !matches!(input.distribution, Distribution::Choice(_)) {
                *x += weight * (other - *x);
            }
        }
    }
    blends
}
