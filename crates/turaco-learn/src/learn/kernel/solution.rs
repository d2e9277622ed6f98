//! A group's winning candidate, solved on all its labels, with an estimate of its error on each stratum.

use turaco_nn::kernel::{HeldOut, Posterior, Sparse, Units};

use super::PICKED_LABELS;
use super::candidate::{Candidate, Labelled};
use super::features::points;
use super::hypotheses::Hypothesis;
use crate::learn::Territory;
use turaco_core::{Monitor, Rows};
use turaco_model::{Link, OutputScale};

/// The exact solve is cubic in the labels. Past this many, units sit on only some of them.
pub(super) const MOST_UNITS: usize = 2400;
/// The part of the error by which a term may change so that it takes fewer units.
const HARMLESS: f64 = 0.2;
/// One vector's worth, below which fewer units save no time.
const FEWEST_UNITS: usize = 16;
/// Unlabelled rows of each stratum over which the expected error is averaged.
const JUDGED_ROWS: usize = 128;
/// The mean magnitude of a standard normal variable.
const MEAN_MAGNITUDE: f64 = 0.8;
/// These two make the estimate match the true error, on average, over the programs in `benches/tuning`.
const MEASURED_WEIGHT: f64 = 0.3;
const FLATTERY: f64 = 3.0;

pub(super) struct Solution {
    pub hypothesis: Hypothesis,
    pub output: OutputScale,
    pub units: Units,
    /// Kept only while labels may still be picked by it, since it is as large as their square.
    pub posterior: Option<Posterior>,
    /// The deviation of the labels' noise, in the user's units.
    pub noise: f64,
    /// The mean absolute error to expect on each member of the group, in the user's units.
    pub estimates: Vec<f64>,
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
        if targets.len() > PICKED_LABELS {
            solution.posterior = None;
        }
        Some(solution)
    }

    /// The units in the widest term.
    pub fn width(&self) -> usize {
        self.units.kernel.terms.iter().map(|term| term.weights.len()).max().unwrap_or(0)
    }

    /// Halves the units for as long as the held-out error stays `negligible`, so that a row costs less.
    pub fn slimmed(mut self, candidate: &Candidate, request: &Request, negligible: f64) -> Self {
        // A polynomial is written out in the end, whatever its units.
        while !candidate.covariance().is_polynomial() && self.width() > FEWEST_UNITS {
            let thinner = Self::new(
                candidate,
                &Request { most_units: (self.width() / 2).next_multiple_of(FEWEST_UNITS), ..*request },
            );
            let Some(thinner) = thinner.filter(|it| it.estimates.iter().all(|&error| error < negligible)) else {
                break;
            };
            self = Self { noise: self.noise, ..thinner };
        }
        self
    }

    /// Gives each term as few units as it needs. `sample` and the labels are where that is checked.
    pub fn compressed(mut self, request: &Request, sample: &Rows, negligible: f64) -> Self {
        let inputs = &request.labelled.inputs;
        let mut rows = inputs.select(0..inputs.len().min(PICKED_LABELS));
        rows.append(sample);
        let features = self.hypothesis.features.at(&rows);
        let error = self.estimates.iter().copied().fold(f64::INFINITY, f64::min).max(negligible);
        let tolerance = HARMLESS * error / self.slopes(&features).into_iter().fold(0.0, f64::max);
        if tolerance.is_finite() {
            self.units.compress(points(&features), tolerance);
        }
        self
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

    /// The mean absolute error to expect on one stratum, in the user's units.
    fn estimate(&self, member: usize, held_out: &[HeldOut], request: &Request) -> f64 {
        let Labelled { values, strata, .. } = request.labelled;
        let own = || (0..held_out.len()).filter(|&label| strata[label] == member);
        let missed = |label: usize| held_out[label].residual.abs() * self.slope(values[label]);
        let measured = mean(own().map(missed));
        let Some(posterior) = &self.posterior else {
            return measured.or(mean((0..held_out.len()).map(missed))).unwrap_or(f64::INFINITY);
        };
        // Labels are chosen where the model is least sure, so their own held-out errors overstate the rest. They serve
        // mostly to calibrate the posterior's deviations, steadied by two imagined labels that miss as expected.
        let standard = |label: usize| (held_out[label].residual / held_out[label].deviation).abs();
        let calibration = mean(own().map(standard).chain([MEAN_MAGNITUDE; 2])).unwrap_or(MEAN_MAGNITUDE);
        let territory = &request.territories[member];
        let judged = territory.reference.len().min(if territory.has_rare_rows { usize::MAX } else { JUDGED_ROWS });
        let features = self.hypothesis.features.at(&territory.reference.select(0..judged));
        let deviations = posterior.variances(points(&features)).into_iter().map(|v| (v + posterior.noise()).sqrt());
        let expected = mean(deviations.zip(self.slopes(&features)).map(|(deviation, slope)| deviation * slope));
        let expected = expected.filter(|x| x.is_finite()).map_or(f64::INFINITY, |expected| calibration * expected);
        // The settings were tuned on the held-out labels too, which flatters them the more, the fewer there are.
        let flattery = 1.0 + FLATTERY * self.units.covariance.settings() as f64 / held_out.len() as f64;
        flattery * expected.powf(1.0 - MEASURED_WEIGHT) * measured.unwrap_or(0.0).max(expected).powf(MEASURED_WEIGHT)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0usize, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f64)
}
