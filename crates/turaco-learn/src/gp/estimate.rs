//! The error to expect of a process, from its posterior deviation and from labels that are left out.
//!
//! The posterior tells how the error varies over the domain, but its size holds only if the prior does. So each deviation
//! is scaled by how far the nearest left-out labels fall from their own.

use turaco_core::Rows;
use turaco_nn::kernel::{LeaveOneOut, Posterior};
use turaco_nn::neighbours::nearest;

use super::features::points;
use super::group::Group;
use super::regression::Regression;
use super::tuning::Observations;
use crate::constants::{
    CALIBRATING_LABELS, COARSE_SWEEP, ESTIMATE_CALIBRATION, FRINGE_WEIGHT, MEAN_MAGNITUDE, REFERENCE_ROWS,
    SWEEP_CALIBRATION,
};
use crate::design::Folds;
use crate::learner::average;
use crate::task::Task;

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
type LeftOut = Vec<(usize, LeaveOneOut)>;

pub(super) struct Validation {
    /// Each label is left out with its twins.
    left_out: LeftOut,
    places: Rows,
    /// The mean residual where each label is left out alone.
    alone: f64,
    /// For each swept input: its count of levels, and labels that are left out with their whole level.
    sweeps: Vec<(usize, usize, LeftOut)>,
    /// See [`Folds`].
    is_record: bool,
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
    fn calibration(&self, places: &Rows, skipped: usize) -> Vec<f64> {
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

    pub fn estimate(
        &self,
        regression: &Regression,
        observations: &Observations,
        (stratum, group): (usize, &Group),
        task: &Task,
        finish: bool,
    ) -> Estimate {
        let (data, weight) = (&task.labels.strata[stratum], |value: f64| group.weight(&task.labels, value));
        let count =
            data.reference.len().min(if finish || data.has_rare_rows { usize::MAX } else { REFERENCE_ROWS / 4 });
        let rows = if finish { data.judged() } else { data.reference.select(0..count) };
        let features = regression.hypothesis.features.at(&rows);
        let deviations = match &regression.posterior {
            Some(own) => own.variances(points(&features)).into_iter().map(|v| (v + own.noise()).sqrt()).collect(),
            None => vec![self.deviation(); rows.len()],
        };
        let (raws, calibration) =
            (regression.mean.predict(points(&features)), self.calibration(&task.cube.places(&rows), 0));
        let value = |raw: f64| regression.output.apply(raw).0;
        let miss = |raw: f64, by: f64| {
            0.5 * (value(raw + by) - value(raw - by)).abs().max(by * regression.output.apply(raw).1.abs())
        };
        let sizes: Vec<f64> = (0..rows.len()).map(|row| miss(raws[row], deviations[row] * calibration[row])).collect();
        let expected = average((0..count).map(|row| sizes[row] * weight(value(raws[row]))));
        let fringe =
            average((count..rows.len()).map(|row| sizes[row] * weight(value(raws[row]))).filter(|size| !size.is_nan()));
        let expected = expected.map(|own| own + FRINGE_WEIGHT * fringe.filter(|_| !task.exact).unwrap_or(0.0));
        let expected = expected.filter(|x| x.is_finite()).unwrap_or(f64::INFINITY).max(f64::MIN_POSITIVE);

        let is_own = |own: &&(usize, LeaveOneOut)| observations.origins[own.0].0 == stratum;
        let slope = |label: usize| regression.slope(observations.values[label]);
        let missed =
            |own: &(usize, LeaveOneOut)| own.1.residual.abs() * slope(own.0) * weight(observations.values[own.0]);
        let measured = |left_out: &LeftOut| average(left_out.iter().filter(is_own).map(missed)).unwrap_or(0.0);
        // The hyperparameters were tuned on the left-out labels too, which flatters them the more, the fewer there are.
        // Labels that miss by less than expected are a sign of that, and no sign of a better fit.
        let ((factor, pull, optimism, suspicion), unit) = (ESTIMATE_CALIBRATION, group.unit(&task.labels));
        let distinct = self.left_out.len().max(observations.len().min(REFERENCE_ROWS)) as f64;
        let freedom = (regression.mean.covariance.hyperparameters() as f64 / distinct).min(1.0);
        let widening = factor * (optimism * freedom).exp();
        let (alone, flattery) = (measured(&self.left_out), (MEAN_MAGNITUDE / size(&self.left_out)).clamp(1.0, 4.0));
        // Leaving labels out widens the gaps, so what is measured overstates the error, and what is expected may miss it.
        let mut error =
            widening * flattery.powf(suspicion) * expected.powf(1.0 - pull) * alone.max(expected).powf(pull);
        let mut coarse = Vec::new();
        for (column, levels, left_out) in &self.sweeps {
            let (own, excess) = (measured(left_out), (size(left_out) / size(&self.left_out)).max(1.0));
            error = error.max(SWEEP_CALIBRATION.0 * widening * expected * excess.powf(SWEEP_CALIBRATION.1));
            // Where the levels say little of each other, nothing suggests that halving their gaps has helped.
            error = error.max(SWEEP_CALIBRATION.2 * own * (own / unit).min(1.0));
            coarse.extend((own > COARSE_SWEEP.0 * alone && own > COARSE_SWEEP.1 * unit).then_some((*column, *levels)));
        }
        // Where a record of cases is all that is known of the inputs, new rows are partly of the old cases.
        if self.is_record && task.analysis.workload().is_some() && alone > 0.0 {
            error = error.min((error * widening * alone).sqrt());
        }
        let plain = average(self.left_out.iter().map(|own| own.1.residual.abs())).unwrap_or(0.0);
        let optimism = (error / (widening * alone) * plain / self.alone).max(1.0);
        let mut estimate = Estimate { error, missed: alone, optimism, coarse, ..Estimate::default() };
        if finish {
            estimate.expected = sizes.iter().map(|size| size * error / expected).collect();
            let labels = self.left_out.iter().zip(self.calibration(&self.places, 1)).filter(|(own, _)| is_own(own));
            let entry = |(&(label, own), by): (&(usize, LeaveOneOut), f64)| {
                (
                    observations.origins[label].1,
                    own.residual * slope(label) * regression.output.link.apply(1.0).0.signum(),
                    by * own.deviation * slope(label),
                )
            };
            estimate.left_out = labels.map(entry).collect();
        }
        estimate
    }
}

fn standardised(own: &LeaveOneOut) -> f64 {
    (own.residual / own.deviation).abs()
}

/// The mean standardised residual, steadied by two imagined labels that miss as expected.
fn size(left_out: &LeftOut) -> f64 {
    average(left_out.iter().map(|own| standardised(&own.1)).chain([MEAN_MAGNITUDE; 2])).unwrap_or(MEAN_MAGNITUDE)
}
