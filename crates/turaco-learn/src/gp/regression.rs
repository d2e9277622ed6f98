//! A tuned hypothesis conditioned on all its labels, with an estimate of its error on each stratum.

use turaco_core::Rows;
use turaco_model::{Link, OutputScale};
use turaco_nn::kernel::{LeaveOneOut, Posterior, PosteriorMean, SparseFit};

use super::features::points;
use super::group::Group;
use super::hypotheses::Hypothesis;
use super::tuning::{Observations, TunedHypothesis};
use crate::constants::{
    COMPRESSION_LOSS, ESTIMATE_CALIBRATION, EXACT_LABELS, MEAN_MAGNITUDE, PICKED_LABELS, REFERENCE_ROWS,
};
use crate::labels::StratumData;
use crate::learner::Task;

pub(super) struct Regression {
    pub hypothesis: Hypothesis,
    pub output: OutputScale,
    pub mean: PosteriorMean,
    /// Kept only while labels may still be picked by it, since it is as large as their square.
    pub posterior: Option<Posterior>,
    /// The deviation of the labels' noise, in the user's units.
    pub noise: f64,
    /// The mean absolute error to expect on each member of the group, in the user's units.
    pub errors: Vec<f64>,
}

impl Regression {
    /// Nothing if the labels do not suit the hypothesis. `finish` spends time on the last digits.
    pub fn new(
        tuned: &TunedHypothesis,
        observations: &Observations,
        group: &Group,
        task: &Task,
        finish: bool,
    ) -> Option<Self> {
        let scaled = tuned.hypothesis.scale_labels(observations, usize::MAX)?;
        let (covariance, at, targets) = (tuned.covariance(), points(&scaled.features), &scaled.targets);
        let (mean, posterior, left_out) = if targets.len() <= EXACT_LABELS {
            let posterior = if finish { Posterior::with_best_jitter } else { Posterior::new }(covariance, at, targets)?;
            let left_out = posterior.leave_one_out.clone();
            (posterior.mean(), Some(posterior), left_out)
        } else {
            let sparse = SparseFit::new(covariance, at, targets, EXACT_LABELS, &|| task.monitor.cancelled())?;
            let deviation = average(sparse.residuals.iter().map(|residual| residual.abs()))? / MEAN_MAGNITUDE;
            (sparse.mean, None, sparse.residuals.iter().map(|&residual| LeaveOneOut { residual, deviation }).collect())
        };
        let noise = posterior.as_ref().map_or(left_out[0].deviation, |posterior| posterior.noise().sqrt());
        let (hypothesis, output) = (tuned.hypothesis.clone(), scaled.output);
        let mut regression = Self { hypothesis, output, mean, posterior, noise, errors: Vec::new() };
        regression.noise *= average(observations.values.iter().map(|&value| regression.slope(value)))?;
        let estimate =
            |&stratum: &usize| regression.estimate(stratum, &task.labels.strata[stratum], &left_out, observations);
        regression.errors = group.members.iter().map(estimate).collect();
        if targets.len() > PICKED_LABELS {
            regression.posterior = None;
        }
        Some(regression)
    }

    /// Gives each term as few centres as it needs, and adds what that loses to the errors. The labelled `inputs` and
    /// `sample` are where that is checked.
    pub fn compress(&mut self, inputs: &Rows, sample: &Rows, negligible: f64) {
        let mut rows = inputs.select(0..inputs.len().min(PICKED_LABELS));
        rows.append(sample);
        let features = self.hypothesis.features.at(&rows);
        let error = self.errors.iter().copied().fold(f64::INFINITY, f64::min).max(negligible);
        let slopes = self.slopes(&features);
        let tolerance = COMPRESSION_LOSS * error / slopes.iter().copied().fold(0.0, f64::max);
        if !tolerance.is_finite() {
            return;
        }
        let before = self.mean.predict(points(&features));
        self.mean.compress(points(&features), tolerance);
        let changes = self.mean.predict(points(&features)).into_iter().zip(before).zip(slopes);
        let loss = average(changes.map(|((after, before), slope)| (after - before).abs() * slope)).unwrap_or(0.0);
        self.errors.iter_mut().for_each(|error| *error = error.hypot(loss));
    }

    /// How far the output moves, at this value, for a unit of the process's raw output.
    fn slope(&self, value: f64) -> f64 {
        self.output.scale * if self.output.link == Link::Identity { 1.0 } else { value.abs() }
    }

    /// [`Regression::slope`] at the prediction for each row of features.
    pub fn slopes(&self, features: &Rows) -> Vec<f64> {
        if self.output.link == Link::Identity {
            return vec![self.output.scale; features.len()];
        }
        self.mean.predict(points(features)).into_iter().map(|raw| self.slope(self.output.apply(raw).0)).collect()
    }

    /// The mean absolute error to expect on one stratum, in the user's units.
    fn estimate(
        &self,
        stratum: usize,
        data: &StratumData,
        left_out: &[LeaveOneOut],
        observations: &Observations,
    ) -> f64 {
        let own = || (0..left_out.len()).filter(|&label| observations.strata[label] == stratum);
        let missed = |label: usize| left_out[label].residual.abs() * self.slope(observations.values[label]);
        let measured = average(own().map(missed));
        let Some(posterior) = &self.posterior else {
            return measured.or(average((0..left_out.len()).map(missed))).unwrap_or(f64::INFINITY);
        };
        // Labels are chosen where the model is least sure, so their leave-one-out errors overstate the rest. They serve
        // mostly to calibrate the posterior's deviations, steadied by two imagined labels that miss as expected.
        let standardised = |label: usize| (left_out[label].residual / left_out[label].deviation).abs();
        let calibration = average(own().map(standardised).chain([MEAN_MAGNITUDE; 2])).unwrap_or(MEAN_MAGNITUDE);
        let judged = data.reference.len().min(if data.has_rare_rows { usize::MAX } else { REFERENCE_ROWS / 4 });
        let features = self.hypothesis.features.at(&data.reference.select(0..judged));
        let deviations = posterior.variances(points(&features)).into_iter().map(|v| (v + posterior.noise()).sqrt());
        let expected = average(deviations.zip(self.slopes(&features)).map(|(deviation, slope)| deviation * slope));
        let expected = expected.filter(|x| x.is_finite()).map_or(f64::INFINITY, |expected| calibration * expected);
        // The hyperparameters were tuned on the left-out labels too, which flatters them the more, the fewer there are.
        let (weight, optimism) = ESTIMATE_CALIBRATION;
        let widening = 1.0 + optimism * self.mean.covariance.hyperparameters() as f64 / left_out.len() as f64;
        widening * expected.powf(1.0 - weight) * measured.unwrap_or(0.0).max(expected).powf(weight)
    }
}

fn average(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0usize, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f64)
}
