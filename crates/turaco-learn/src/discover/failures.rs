//! The region in which a simulator fails.

use turaco_core::Rows;

use super::expert::thinned;
use crate::constants::{CLASSIFIED_LABELS, FAILURE_LEAD, FEWEST_ON_A_SIDE};
use crate::design::Surface;
use crate::task::Task;

/// A surface with the failures on its positive side, unless they may as well be scattered at random.
pub(super) fn region(task: &Task) -> Option<Surface> {
    let mut rows = Rows::new(task.cube.inputs.len());
    task.labels.planned.iter().for_each(|data| rows.append(&data.failed));
    let failed = rows.len();
    task.labels.planned.iter().for_each(|data| rows.append(&data.inputs));
    if failed < FEWEST_ON_A_SIDE || failed == rows.len() {
        return None;
    }
    let listed = [0..failed, failed..rows.len()].map(|own| thinned(&own.collect::<Vec<_>>(), CLASSIFIED_LABELS / 2));
    let (rate, listed) = (listed[0].len() as f64 / (listed[0].len() + listed[1].len()) as f64, listed.concat());
    let count = listed.len() as f64;
    let at_random = count * (rate * rate.ln() + (1.0 - rate) * (1.0 - rate).ln()) - 0.5 * count.ln();
    // The chance of a failure inside the region and outside it: a sharp edge, or one with failures at random besides.
    let fit = |(inside, outside): (f64, f64)| {
        let likelihoods = |row: usize| if row < failed { (inside, outside) } else { (1.0 - inside, 1.0 - outside) };
        let (sums, chances): (Vec<f64>, Vec<f64>) =
            listed.iter().map(|&row| likelihoods(row)).map(|(a, b)| ((a + b).ln(), a / (a + b))).unzip();
        let surface = Surface::fit(&task.cube, &[], &rows.select(listed.iter().copied()), &chances)?;
        Some((surface.evidence + sums.iter().sum::<f64>(), surface))
    };
    let best = [(0.9999, 1e-4), (0.95, 0.3 * rate)].into_iter().filter_map(fit).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 > at_random + FAILURE_LEAD).then_some(best.1)
}
