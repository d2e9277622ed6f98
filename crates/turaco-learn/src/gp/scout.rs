//! A plain process that is quick to fit, for asking which labels belong together.

use turaco_core::Rows;
use turaco_model::{Link, OutputScale};
use turaco_nn::kernel::{Breaks, Noise, Posterior, Profile};

use super::explorer::Explorer;
use super::features::points;
use super::tuning::{Extension, Observations, TunedHypothesis};
use crate::constants::{EXPLORING, FEWEST_LABELS, SCOUT_STEPS, SHORTER_LENGTHS, UNEXPLAINED};
use crate::learner::average;
use crate::task::Task;

/// Keeps its hyperparameters from one fit to the next.
#[derive(Clone)]
pub(crate) struct Scout {
    /// The first is of the output as it is.
    hypotheses: Vec<TunedHypothesis>,
}

pub(crate) struct ScoutFit {
    tuned: TunedHypothesis,
    posterior: Posterior,
    output: OutputScale,
    targets: Vec<f64>,
}

/// What a process expects of one label.
#[derive(Clone, Copy)]
pub(crate) struct Forecast {
    output: OutputScale,
    raw: f64,
    deviation: f64,
}

impl Scout {
    pub fn new(task: &Task) -> Self {
        let mut sample = Rows::new(task.cube.inputs.len());
        task.labels
            .planned
            .iter()
            .for_each(|data| sample.append(&data.reference.select(0..data.reference.len().min(128))));
        let hypotheses = Explorer::new(&task.cube, &sample, None).smooth();
        Self { hypotheses: hypotheses.into_iter().map(|own| TunedHypothesis::new(own, Noise::Possible)).collect() }
    }

    /// Takes up to `steps` steps on each hypothesis. Nothing if the labels are too few, or cannot be solved for.
    pub fn fit(&mut self, labels: &Observations, steps: usize) -> Option<ScoutFit> {
        if labels.len() < FEWEST_LABELS.0 {
            return None;
        }
        self.hypotheses.iter_mut().for_each(|tuned| tuned.tune(labels, usize::MAX, steps));
        let best = self.hypotheses.iter_mut().min_by(|a, b| a.score.total_cmp(&b.score))?;
        let fit = ScoutFit::new(best.clone(), labels)?;
        let error = average(fit.posterior.leave_one_out.iter().map(|own| own.residual.abs()))?;
        if error < UNEXPLAINED || steps < SCOUT_STEPS || labels.len() < FEWEST_LABELS.1 {
            return Some(fit);
        }
        // From long length scales, the search can take a quick wave for noise.
        let mut shorter = TunedHypothesis::new(best.hypothesis.clone(), Noise::Possible).shorter(SHORTER_LENGTHS[0]);
        shorter.tune(labels, usize::MAX, steps);
        if shorter.score < best.score {
            *best = shorter;
        }
        ScoutFit::new(best.clone(), labels)
    }

    /// What a process that is far too smooth for the labels makes of steps and hinges.
    pub fn breaks(&self, labels: &Observations, link: Link) -> Option<Breaks> {
        let own = self.hypotheses.iter().find(|tuned| tuned.hypothesis.link == link)?;
        let scaled = own.hypothesis.scale_labels(labels, usize::MAX)?;
        let covariance = TunedHypothesis::new(own.hypothesis.clone(), Noise::Possible).covariance().clone();
        let smooth = covariance.with_shorter_lengths(1.3).with_noise(1e-4);
        Some(Posterior::new(&smooth, points(&scaled.features), &scaled.targets)?.breaks())
    }
}

impl ScoutFit {
    fn new(tuned: TunedHypothesis, labels: &Observations) -> Option<Self> {
        let scaled = tuned.hypothesis.scale_labels(labels, usize::MAX).filter(|_| tuned.score.is_finite())?;
        let posterior = Posterior::new(tuned.covariance(), points(&scaled.features), &scaled.targets)?;
        Some(Self { tuned, posterior, output: scaled.output, targets: scaled.targets })
    }

    /// The same labels, with whichever of the learner's extensions pay.
    pub fn extended(self, labels: &Observations) -> Self {
        let mut best = self.tuned.clone();
        let profiles = [Profile::Matern, Profile::Rational].map(Extension::Profile);
        for extension in [Extension::Shears, Extension::Warps, Extension::Detail].into_iter().chain(profiles) {
            let Some(mut extended) = best.extended(extension, labels.len()) else { continue };
            extended.tune(labels, usize::MAX, EXPLORING.steps_for_near);
            if extended.score < best.score {
                best = extended;
            }
        }
        Self::new(best, labels).unwrap_or(self)
    }

    /// The negative log likelihood of its labels, with a price for each hyperparameter.
    pub fn score(&self) -> f64 {
        self.tuned.score
    }

    /// Of one of its own labels, from the others.
    pub fn left_out(&self, label: usize) -> Forecast {
        let own = self.posterior.leave_one_out[label];
        Forecast { output: self.output, raw: self.targets[label] - own.residual, deviation: own.deviation }
    }

    pub fn forecast(&self, inputs: &Rows) -> Vec<Forecast> {
        let features = self.tuned.hypothesis.features.at(inputs);
        let (raws, variances) =
            (self.posterior.mean().predict(points(&features)), self.posterior.variances(points(&features)));
        let forecast = |(raw, variance): (f64, f64)| Forecast {
            output: self.output,
            raw,
            deviation: (variance + self.posterior.noise()).sqrt(),
        };
        raws.into_iter().zip(variances).map(forecast).collect()
    }
}

impl Forecast {
    /// A value with a deviation, both in the user's units.
    pub fn new(value: f64, deviation: f64) -> Self {
        Self { output: OutputScale::new(value, deviation, Link::Identity), raw: 0.0, deviation: 1.0 }
    }

    pub fn centre(self) -> f64 {
        self.output.apply(self.raw).0
    }

    /// How many deviations above it a value lies. It is infinite for one that the link cannot give.
    pub fn surprise(self, value: f64) -> f64 {
        let z = ((self.output.link.undo(value) - self.output.offset) / self.output.scale - self.raw) / self.deviation;
        if z.is_finite() { z } else { f64::INFINITY }
    }

    /// By Student's distribution with four degrees of freedom, less its constant: a posterior's tails are too light.
    pub fn log_density(self, value: f64) -> f64 {
        let (z, link) = (self.surprise(value), self.output.link);
        let width = self.deviation * self.output.scale * link.apply(link.undo(value)).1.abs();
        if z.is_finite() { -2.5 * (0.25 * z * z).ln_1p() - width.ln() } else { f64::NEG_INFINITY }
    }
}
