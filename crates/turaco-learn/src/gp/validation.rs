//! What a process makes of labels that it has not seen, and what to expect of it.

use turaco_core::Rows;
use turaco_nn::kernel::{LeaveOneOut, Posterior};
use turaco_nn::neighbours::nearest;

use crate::constants::{CALIBRATING_LABELS, MEAN_MAGNITUDE};
use crate::design::Folds;
use crate::learner::average;

/// What to expect on one stratum. All is in the user's units.
#[derive(Clone, Default)]
pub(super) struct Estimate {
    /// The mean absolute error.
    pub error: f64,
    /// The mean error of the labels that were left out.
    pub missed: f64,
    /// The absolute error at each of the stratum's judged rows. This and `left_out` are empty until the fit is finished.
    pub expected: Vec<f64>,
    /// Rows of the stratum, each with its left-out residual and the size that was expected of that.
    pub left_out: Vec<(usize, f64, f64)>,
    /// See [`Uncertainty`](crate::learner::Uncertainty).
    pub optimism: f64,
    pub coarse: Vec<(usize, usize)>,
}

impl Estimate {
    /// Adds an error that is independent of the rest.
    pub fn add(&mut self, error: f64) {
        self.error = self.error.hypot(error);
        self.expected.iter_mut().for_each(|expected| *expected = expected.hypot(error));
    }
}

/// Labels, each with what a fit without it makes of it.
pub(super) type LeftOut = Vec<(usize, LeaveOneOut)>;

pub(super) struct Validation {
    /// Each label is left out with its twins.
    pub left_out: LeftOut,
    pub places: Rows,
    /// The mean residual where each label is left out alone.
    pub alone: f64,
    /// For each swept input: its count of levels, and labels that are left out with their whole level.
    pub sweeps: Vec<(usize, usize, LeftOut)>,
    /// See [`Folds`].
    pub is_record: bool,
}

impl Validation {
    pub fn new(left_out: LeftOut, places: &Rows) -> Self {
        let alone = average(left_out.iter().map(|own| own.1.residual.abs())).unwrap_or(0.0);
        Self {
            places: places.select(left_out.iter().map(|own| own.0)),
            left_out,
            alone,
            sweeps: Vec::new(),
            is_record: false,
        }
    }

    pub fn of(posterior: &Posterior, folds: &Folds, places: &Rows) -> Self {
        let schemes = [&folds.twins].into_iter().chain(folds.sweeps.iter().map(|sweep| &sweep.1));
        let mut results = posterior.leave_out(&schemes.cloned().collect::<Vec<_>>()).into_iter();
        let left_out = results.next().unwrap_or_default().into_iter().enumerate().collect();
        let sweep = |((column, levels), left_out): (&(usize, Vec<Vec<usize>>), Vec<LeaveOneOut>)| {
            // The first and the last level would be extrapolated, which no row in the ranges is.
            let inner = levels[1..levels.len() - 1].iter().flatten();
            (*column, levels.len(), inner.map(|&label| (label, left_out[label])).collect())
        };
        let alone = average(posterior.leave_one_out.iter().map(|own| own.residual.abs())).unwrap_or(0.0);
        Self {
            sweeps: folds.sweeps.iter().zip(results).map(sweep).collect(),
            alone,
            is_record: folds.is_record,
            ..Self::new(left_out, places)
        }
    }

    /// The deviation of a sparse fit, which is the same everywhere.
    pub fn deviation(&self) -> f64 {
        self.left_out[0].1.deviation
    }

    /// The absolute error to expect at each place, for a deviation of one. `skipped` nearest labels have no say.
    pub fn calibration(&self, places: &Rows, skipped: usize) -> Vec<f64> {
        let (whole, (most, imagined)) = (size(&self.left_out), CALIBRATING_LABELS);
        let count = (self.left_out.len() / 4).clamp(2, most);
        let local = |near: Vec<(usize, f64)>| {
            let weight = |rank: usize| 1.0 - rank as f64 / count as f64;
            let near = near
                .iter()
                .skip(skipped)
                .enumerate()
                .map(|(rank, own)| (weight(rank), standardised(&self.left_out[own.0].1)));
            let (weights, sum) =
                near.fold((imagined, imagined * whole), |sums, (by, z)| (sums.0 + by, sums.1 + by * z));
            sum / weights
        };
        nearest(places, &self.places, count + skipped).into_iter().map(local).collect()
    }
}

fn standardised(own: &LeaveOneOut) -> f64 {
    (own.residual / own.deviation).abs()
}

/// The mean standardised residual, steadied by two imagined labels that miss as expected.
pub(super) fn size(left_out: &LeftOut) -> f64 {
    average(left_out.iter().map(|own| standardised(&own.1)).chain([MEAN_MAGNITUDE; 2])).unwrap_or(MEAN_MAGNITUDE)
}
