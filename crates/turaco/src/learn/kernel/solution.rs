//! A group's winning candidate, solved on all its labels, with an estimate of its error on each stratum.

use turaco_nn::kernel::{HeldOut, Posterior, Sparse, Units, knob};

use super::candidate::{Candidate, Labelled};
use super::features::points;
use super::hypotheses::Hypothesis;
use crate::learn::Territory;
use crate::model::{Link, OutputScale};
use crate::{Monitor, Rows};

/// The exact solve is cubic in the labels. Past this many, units sit on only some of them.
pub(super) const MOST_UNITS: usize = 2400;
/// Unlabelled rows of each stratum over which the expected error is averaged.
const JUDGED_ROWS: usize = 128;
/// The mean magnitude of a standard normal variable.
const MEAN_MAGNITUDE: f64 = 0.8;

/// What is known of the error on one stratum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    /// The mean absolute error to expect, in the user's units.
    pub error: f64,
    /// The factor from the posterior's deviations to expected errors.
    pub calibration: f64,
    /// The mean negative log density of the stratum's labels, each held out in turn.
    pub surprise: f64,
}

pub(super) struct Solution {
    pub hypothesis: Hypothesis,
    pub output: OutputScale,
    pub units: Units,
    /// Nothing after a sparse solve.
    pub posterior: Option<Posterior>,
    /// The deviation of the labels' noise, in the user's units.
    pub noise: f64,
    /// For each member of the group.
    pub estimates: Vec<Estimate>,
}

pub(super) struct Request<'a> {
    pub labelled: &'a Labelled,
    pub members: &'a [usize],
    pub territories: &'a [Territory],
    pub most_units: usize,
    /// Whether to spend time on the last digits.
    pub last: bool,
    pub monitor: &'a dyn Monitor,
}

impl Solution {
    pub fn new(candidate: &Candidate, request: &Request) -> Option<Self> {
        let (labelled, covariance) = (request.labelled, candidate.covariance());
        let prepared = candidate.hypothesis.prepare(labelled, usize::MAX)?;
        let (at, targets) = (points(&prepared.features), &prepared.targets);
        let (units, posterior, held_out) = if targets.len() <= request.most_units {
            let solve = if request.last { Posterior::sharpest } else { Posterior::new };
            let posterior = solve(covariance, at, targets)?;
            let held_out = posterior.held_out.clone();
            (posterior.units(), Some(posterior), held_out)
        } else {
            let sparse = Sparse::new(covariance, at, targets, request.most_units, || request.monitor.cancelled())?;
            let deviation = sparse.residuals.iter().map(|x| x.abs()).sum::<f64>() / sparse.residuals.len() as f64;
            let held_out = |&residual: &f64| HeldOut { residual, deviation: deviation / MEAN_MAGNITUDE };
            (sparse.units, None, sparse.residuals.iter().map(held_out).collect())
        };
        let (hypothesis, output) = (candidate.hypothesis.clone(), prepared.output);
        let mut solution = Self { hypothesis, output, units, posterior, noise: 0.0, estimates: Vec::new() };
        let noise = solution.posterior.as_ref().map_or(held_out[0].deviation, |posterior| posterior.noise().sqrt());
        solution.noise = noise * mean(labelled.values.iter().map(|&value| solution.slope(value)))?;
        let estimate = |&member: &usize| solution.estimate(member, &held_out, request);
        solution.estimates = request.members.iter().map(estimate).collect();
        Some(solution)
    }

    /// How far the output moves, at this value, for a unit of the network's raw output.
    fn slope(&self, value: f64) -> f64 {
        self.output.scale * if self.output.link == Link::Identity { 1.0 } else { value.abs() }
    }

    /// [`Solution::slope`] at the prediction for each row of features.
    pub fn slopes(&self, features: &Rows) -> Vec<f64> {
        if self.output.link == Link::Identity {
            return vec![self.output.scale; features.len()];
        }
        self.units.predict(points(features)).into_iter().map(|raw| self.slope(self.output.apply(raw).0)).collect()
    }

    fn estimate(&self, member: usize, held_out: &[HeldOut], request: &Request) -> Estimate {
        let Labelled { values, strata, .. } = request.labelled;
        let own = || (0..held_out.len()).filter(|&label| strata[label] == member);
        let missed = |label: usize| held_out[label].residual.abs() * self.slope(values[label]);
        let standard = |label: usize| (held_out[label].residual / held_out[label].deviation).abs();
        let surprise = |label: usize| {
            (held_out[label].deviation * self.slope(values[label])).ln() + 2.5 * (standard(label).powi(2) / 4.0).ln_1p()
        };
        let (measured, surprise) = (mean(own().map(missed)), mean(own().map(surprise)).unwrap_or(f64::INFINITY));
        // Two imagined labels that miss by just what is expected steady a stratum that has few.
        let calibration = mean(own().map(standard).chain([MEAN_MAGNITUDE; 2])).unwrap_or(MEAN_MAGNITUDE);
        let Some(posterior) = &self.posterior else {
            let error = measured.or(mean((0..held_out.len()).map(missed))).unwrap_or(f64::INFINITY);
            return Estimate { error, calibration, surprise };
        };
        // Labels are chosen where the model is least sure, so their own held-out errors overstate the rest.
        let reference = &request.territories[member].reference;
        let features = self.hypothesis.features.at(&reference.select(0..reference.len().min(JUDGED_ROWS)));
        let deviations = posterior.variances(points(&features)).into_iter().map(|v| (v + posterior.noise()).sqrt());
        let expected = mean(deviations.zip(self.slopes(&features)).map(|(deviation, slope)| deviation * slope));
        let expected = expected.filter(|x| x.is_finite()).map_or(f64::INFINITY, |expected| calibration * expected);
        let blend = knob("BLEND", 0.3);
        let error =
            measured.map_or(expected, |measured| expected.powf(1.0 - blend) * measured.max(expected).powf(blend));
        let calibration = if expected.is_normal() { calibration * error / expected } else { calibration };
        Estimate { error, calibration, surprise }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0usize, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f64)
}
