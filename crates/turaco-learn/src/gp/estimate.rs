//! The error to expect of a process, from its posterior deviation and from labels that are left out.
//!
//! The posterior tells how the error varies over the domain, but its size holds only if the prior does. So each deviation
//! is scaled by how far the nearest left-out labels fall from their own.

use turaco_nn::kernel::LeaveOneOut;

use super::features::points;
use super::group::Group;
use super::regression::Regression;
use super::tuning::Observations;
use super::validation::{Estimate, LeftOut, Validation, size};
use crate::constants::{
    COARSE_SWEEP, ESTIMATE_CALIBRATION, FRINGE_WEIGHT, MEAN_MAGNITUDE, NEGLIGIBLE_ERROR, REFERENCE_ROWS, SELF_CHOSEN,
    SWEEP_CALIBRATION,
};
use crate::learner::average;
use crate::task::Task;

impl Validation {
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
        let widening =
            factor * (optimism * freedom * if task.is_open && !task.exact { SELF_CHOSEN } else { 1.0 }).exp();
        let (alone, flattery) = (measured(&self.left_out), (MEAN_MAGNITUDE / size(&self.left_out)).clamp(1.0, 4.0));
        // Rounding keeps the posterior from narrowing past some point, so there it is no sign of anything.
        let flattery = if expected < 5.0 * NEGLIGIBLE_ERROR * unit { 1.0 } else { flattery };
        // Leaving labels out widens the gaps, so what is measured overstates the error, and what is expected may miss it.
        let mut error =
            widening * flattery.powf(suspicion) * expected.powf(1.0 - pull) * alone.max(expected).powf(pull);
        let mut coarse = Vec::new();
        for (column, levels, left_out) in &self.sweeps {
            let (own, excess) = (measured(left_out), (size(left_out) / size(&self.left_out)).max(1.0));
            error = error.max(SWEEP_CALIBRATION.0 * widening * expected * excess.powf(SWEEP_CALIBRATION.1));
            // Where the levels say little of each other, nothing suggests that halving their gaps has helped.
            error = error.max(SWEEP_CALIBRATION.2 * own * (own / unit).min(1.0));
            // Of three levels only one can be left out, and it may be met by chance.
            let is_coarse = *levels == 3
                || own > COARSE_SWEEP.0 * alone
                    && own > (COARSE_SWEEP.1 * unit).min(COARSE_SWEEP.2 * error.max(1e-4 * unit));
            coarse.extend(is_coarse.then_some((*column, *levels)));
        }
        // Where a record of cases is all that is known of the inputs, new rows are partly of the old cases.
        if self.is_record && task.analysis.workload().is_some() && !task.is_open {
            error = (error * widening * alone).sqrt().max(error / 3.0).min(error);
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
