//! One hypothesis, with its hyperparameters tuned to a group's labels.

use std::sync::Arc;

use turaco_analysis::shape::Scale;
use turaco_core::Rows;
use turaco_core::sort::Arrange;
use turaco_model::{Link, OutputScale};
use turaco_nn::kernel::{Covariance, HyperparameterSearch, Noise, Profile};

use super::features::points;
use super::group::Group;
use super::hypotheses::Hypothesis;
use crate::constants::{HYPERPARAMETER_PRICE, LEAST_GAIN};
use crate::labels::LabelStore;

/// A group's labels. Any first part of them is spread fairly over its strata.
pub(super) struct Observations {
    pub inputs: Rows,
    pub values: Vec<f64>,
    pub strata: Vec<usize>,
}

impl Observations {
    pub fn new(labels: &LabelStore, group: &Group) -> Self {
        let mut order: Vec<(f64, usize, usize)> = Vec::new();
        for &stratum in &group.members {
            let rows = labels.strata[stratum].known(group.output);
            order.extend(rows.iter().enumerate().map(|(rank, &row)| (rank as f64 / rows.len() as f64, stratum, row)));
        }
        order.arrange_by(|a, b| a.0.total_cmp(&b.0));
        let mut observations = Self { inputs: Rows::new(group.sample.width()), values: Vec::new(), strata: Vec::new() };
        for (_, stratum, row) in order {
            observations.inputs.push(labels.strata[stratum].inputs.row(row));
            observations.values.push(labels.strata[stratum].outputs.row(row)[group.output]);
            observations.strata.push(stratum);
        }
        observations
    }
}

/// Labels as a hypothesis sees them.
pub(super) struct ScaledLabels {
    pub features: Rows,
    pub targets: Vec<f64>,
    pub output: OutputScale,
    /// The log of the factor by which scaling shrank the labels, so that likelihoods on other scales can be compared.
    log_jacobian: f64,
}

impl Hypothesis {
    /// The first `count` labels. Nothing where they do not suit the hypothesis.
    pub fn scale_labels(&self, observations: &Observations, count: usize) -> Option<ScaledLabels> {
        let values = &observations.values[..count.min(observations.values.len())];
        let link = match self.scale {
            Scale::Plain => Link::Identity,
            Scale::Log if observations.values.iter().all(|&value| value > 0.0) => Link::Exp,
            Scale::Log if observations.values.iter().all(|&value| value < 0.0) => Link::NegativeExp,
            Scale::Log => return None,
        };
        let linked: Vec<f64> = values.iter().map(|&y| if link == Link::Identity { y } else { y.abs().ln() }).collect();
        let mean = |of: &dyn Fn(f64) -> f64| linked.iter().map(|&y| of(y) / linked.len() as f64).sum::<f64>();
        // Without a term that can be constant, a mean taken off the labels could not be put back.
        let centred = self.features.shapes.iter().any(|shape| shape.multiplier.is_none()) && linked.len() > 1;
        let offset = if centred { mean(&|y| y) } else { 0.0 };
        let scale = Some(mean(&|y| (y - offset).abs())).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let stretch = if link == Link::Identity { 0.0 } else { linked.iter().sum() };
        let features = self.features.at(&observations.inputs.select(0..values.len()));
        features.values().iter().all(|x| x.is_finite()).then(|| ScaledLabels {
            features,
            targets: linked.iter().map(|y| (y - offset) / scale).collect(),
            output: OutputScale::new(offset, scale, link),
            log_jacobian: values.len() as f64 * scale.ln() + stretch,
        })
    }
}

/// A way to make a covariance more general than its hypothesis began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extension {
    Shears,
    Warps,
    Matern,
}

#[derive(Clone, Debug)]
pub(super) struct TunedHypothesis {
    pub hypothesis: Hypothesis,
    search: HyperparameterSearch,
    extensions: Vec<Extension>,
    /// The extensions that a copy of it has been given.
    tried: Vec<Extension>,
    /// The negative log likelihood, with the priors and a price for each hyperparameter. Less is better.
    pub score: f64,
}

impl TunedHypothesis {
    pub fn new(hypothesis: Hypothesis, noise: Noise) -> Self {
        let covariance = Covariance::new(hypothesis.features.shapes.clone(), Profile::Gaussian, noise);
        let search =
            HyperparameterSearch::new(covariance.with_binary_columns(|column| hypothesis.features.continuous[column]));
        Self { hypothesis, search, extensions: Vec::new(), tried: Vec::new(), score: f64::INFINITY }
    }

    pub fn covariance(&self) -> &Covariance {
        self.search.covariance()
    }

    pub fn suits_any_labels(&self) -> bool {
        self.hypothesis.scale == Scale::Plain
    }

    /// Whether this has every hyperparameter that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        let same_kernel = self.extensions.contains(&Extension::Matern) == other.extensions.contains(&Extension::Matern);
        let more = other.extensions.iter().all(|extension| self.extensions.contains(extension));
        Arc::ptr_eq(&self.hypothesis.features, &other.hypothesis.features) && same_kernel && more
    }

    /// Takes steps of L-BFGS on the first `count` labels.
    pub fn tune(&mut self, observations: &Observations, count: usize, steps: usize) {
        self.score = self.hypothesis.scale_labels(observations, count).map_or(f64::INFINITY, |scaled| {
            let enough = LEAST_GAIN * (scaled.targets.len() as f64 + 20.0);
            let objective = self.search.improve(points(&scaled.features), &scaled.targets, steps, enough);
            objective + scaled.log_jacobian + HYPERPARAMETER_PRICE * self.covariance().hyperparameters() as f64
        });
    }

    /// A copy with one more extension, if that is new and `labels` are enough to tune it.
    pub fn extended(&mut self, extension: Extension, labels: usize) -> Option<Self> {
        if self.extensions.contains(&extension) || self.tried.contains(&extension) || self.covariance().is_polynomial()
        {
            return None;
        }
        let continuous = |column: usize| self.hypothesis.features.continuous[column];
        let covariance = match extension {
            Extension::Warps => self.covariance().with_warps(continuous),
            Extension::Shears => self.covariance().with_shears(continuous),
            Extension::Matern => self.covariance().with_profile(Profile::Matern),
        };
        let is_new =
            extension == Extension::Matern || covariance.hyperparameters() > self.covariance().hyperparameters();
        if !is_new || (labels as f64) < HYPERPARAMETER_PRICE * covariance.hyperparameters() as f64 {
            return None;
        }
        self.tried.push(extension);
        let extensions = [&self.extensions[..], &[extension]].concat();
        Some(Self { search: HyperparameterSearch::new(covariance), extensions, tried: Vec::new(), ..self.clone() })
    }
}
