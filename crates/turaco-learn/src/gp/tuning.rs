//! One hypothesis, with its hyperparameters tuned to a group's labels.

use std::sync::Arc;

use turaco_core::Rows;
use turaco_core::sort::Arrange;
use turaco_model::{Link, OutputScale};
use turaco_nn::kernel::{Covariance, HyperparameterSearch, Noise, Posterior, Profile};

use super::features::points;
use super::hypothesis::Hypothesis;
use crate::constants::{HYPERPARAMETER_PRICE, LEAST_GAIN};
use crate::learner::average;

/// Labels of one output or mode.
#[derive(Clone)]
pub(crate) struct Observations {
    pub inputs: Rows,
    pub values: Vec<f64>,
    /// The stratum of each, and its row there.
    pub origins: Vec<(usize, usize)>,
    /// Whether their errors count as shares of their values.
    pub is_relative: bool,
}

impl Observations {
    /// Any first part of them is spread fairly over the strata. `known` gives a stratum's rows, and their values.
    pub fn of_strata<'a>(strata: &[usize], known: impl Fn(usize) -> (&'a Rows, Vec<(usize, f64)>)) -> Self {
        let (mut order, mut width) = (Vec::new(), 0);
        for &stratum in strata {
            let (inputs, rows) = known(stratum);
            let rank = |rank: usize| rank as f64 / rows.len() as f64;
            order.extend(
                rows.iter().enumerate().map(|(at, &(row, value))| (rank(at), inputs.row(row), value, (stratum, row))),
            );
            width = inputs.width();
        }
        order.arrange_by(|a, b| a.0.total_cmp(&b.0));
        let mut observations =
            Self { inputs: Rows::new(width), values: Vec::new(), origins: Vec::new(), is_relative: false };
        order.into_iter().for_each(|(_, input, value, origin)| observations.push(input, value, origin));
        observations
    }

    pub fn push(&mut self, input: &[f64], value: f64, origin: (usize, usize)) {
        self.inputs.push(input);
        self.values.push(value);
        self.origins.push(origin);
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn select(&self, labels: impl IntoIterator<Item = usize>) -> Self {
        let mut selected =
            Self { inputs: Rows::new(self.inputs.width()), values: Vec::new(), origins: Vec::new(), ..*self };
        labels.into_iter().for_each(|at| selected.push(self.inputs.row(at), self.values[at], self.origins[at]));
        selected
    }

    pub fn first(&self, count: usize) -> Self {
        self.select(0..count.min(self.len()))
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
        let (all, count) = (&observations.values, count.min(observations.len()));
        let link = match self.link {
            Link::Identity => Link::Identity,
            Link::Exp if all.iter().all(|&value| value < 0.0) => Link::NegativeExp,
            link if all.iter().all(|&value| value > 0.0 && link.undo(value).is_finite()) => link,
            _ => return None,
        };
        let linked: Vec<f64> = all[..count].iter().map(|&y| link.undo(y)).collect();
        let mean = |of: &dyn Fn(f64) -> f64| linked.iter().map(|&y| of(y) / linked.len() as f64).sum::<f64>();
        // Without a term that can be constant, a mean taken off the labels could not be put back.
        let centred = self.features.shapes.iter().any(|shape| shape.multiplier.is_none()) && linked.len() > 1;
        let offset = if centred { mean(&|y| y) } else { 0.0 };
        let scale = Some(mean(&|y| (y - offset).abs())).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let mut stretch: f64 = linked.iter().map(|&u| link.apply(u).1.abs().ln()).sum();
        if observations.is_relative {
            // The likelihood goes by the geometric mean of the errors, and a mean of their shares is led by the greatest.
            let shares: Vec<f64> = linked
                .iter()
                .map(|&u| link.apply(u))
                .map(|(y, slope)| (slope / y).abs())
                .filter(|share| share.is_normal())
                .collect();
            let (plain, logarithmic) =
                (average(shares.iter().copied()), average(shares.iter().map(|share| share.ln())));
            stretch +=
                plain.zip(logarithmic).map_or(0.0, |(plain, logarithmic)| count as f64 * (plain.ln() - logarithmic));
        }
        let features = self.features.at(&observations.inputs.select(0..count));
        (stretch.is_finite() && features.values().iter().all(|x| x.is_finite())).then(|| ScaledLabels {
            features,
            targets: linked.iter().map(|y| (y - offset) / scale).collect(),
            output: OutputScale::new(offset, scale, link),
            log_jacobian: count as f64 * scale.ln() + stretch,
        })
    }
}

/// A change to a tuned hypothesis that keeps its hyperparameters as a start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extension {
    Shears,
    Warps,
    /// A second, finer scale.
    Detail,
    Profile(Profile),
    Link(Link),
}

#[derive(Clone, Debug)]
pub(super) struct TunedHypothesis {
    pub hypothesis: Hypothesis,
    search: HyperparameterSearch,
    profile: Profile,
    /// Those that add hyperparameters.
    extensions: Vec<Extension>,
    /// The extensions that a copy of it has been given.
    pub tried: Vec<Extension>,
    /// The negative log likelihood, with the priors and a price for each hyperparameter. Less is better.
    pub score: f64,
}

impl TunedHypothesis {
    pub fn new(hypothesis: Hypothesis, noise: Noise) -> Self {
        let covariance = Covariance::new(hypothesis.features.shapes.clone(), Profile::Gaussian, noise);
        let search =
            HyperparameterSearch::new(covariance.with_binary_columns(|column| hypothesis.features.continuous[column]));
        let (extensions, tried) = Default::default();
        Self { hypothesis, search, profile: Profile::Gaussian, extensions, tried, score: f64::INFINITY }
    }

    /// The same, with its search started at length scales that are this many times shorter.
    pub fn shorter(&self, factor: f64) -> Self {
        Self {
            search: HyperparameterSearch::new(self.covariance().clone().with_shorter_lengths(factor)),
            ..self.clone()
        }
    }

    pub fn covariance(&self) -> &Covariance {
        self.search.covariance()
    }

    pub fn suits_any_labels(&self) -> bool {
        self.hypothesis.link == Link::Identity
    }

    /// Whether this has every hyperparameter that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        let is_alike = (self.profile, self.hypothesis.link) == (other.profile, other.hypothesis.link);
        let more = other.extensions.iter().all(|extension| self.extensions.contains(extension));
        Arc::ptr_eq(&self.hypothesis.features, &other.hypothesis.features) && is_alike && more
    }

    /// Takes steps of L-BFGS on the first `count` labels.
    pub fn tune(&mut self, observations: &Observations, count: usize, steps: usize) {
        self.score = self.hypothesis.scale_labels(observations, count).map_or(f64::INFINITY, |scaled| {
            let enough = LEAST_GAIN * (scaled.targets.len() as f64 + 20.0);
            let objective = self.search.improve(points(&scaled.features), &scaled.targets, steps, enough);
            objective + scaled.log_jacobian + HYPERPARAMETER_PRICE * self.covariance().hyperparameters() as f64
        });
    }

    /// The posterior on the first `count` labels, and the scale of its raw output.
    pub fn solve(&self, observations: &Observations, count: usize) -> Option<(Posterior, OutputScale)> {
        let scaled = self.hypothesis.scale_labels(observations, count)?;
        Some((Posterior::new(self.covariance(), points(&scaled.features), &scaled.targets)?, scaled.output))
    }

    /// A copy with an extension, if that is new and `labels` are enough to tune it.
    pub fn extended(&mut self, extension: Extension, labels: usize) -> Option<Self> {
        if self.extensions.contains(&extension) || self.tried.contains(&extension) || self.covariance().is_polynomial()
        {
            return None;
        }
        let (own, mut copy) = (self.covariance(), Self { tried: Vec::new(), ..self.clone() });
        let continuous = |column: usize| self.hypothesis.features.continuous[column];
        let covariance = match extension {
            Extension::Warps => own.with_warps(continuous),
            Extension::Detail => own.with_finer_term(),
            Extension::Shears => own.with_shears(continuous),
            Extension::Profile(profile) => {
                copy.tried.push(Extension::Profile(std::mem::replace(&mut copy.profile, profile)));
                own.with_profile(profile)
            }
            Extension::Link(link) => {
                copy.tried.push(Extension::Link(std::mem::replace(&mut copy.hypothesis.link, link)));
                own.clone()
            }
        };
        copy.extensions.extend((covariance.hyperparameters() > own.hyperparameters()).then_some(extension));
        if self.covers(&copy) || (labels as f64) < HYPERPARAMETER_PRICE * covariance.hyperparameters() as f64 {
            return None;
        }
        self.tried.push(extension);
        Some(Self { search: HyperparameterSearch::new(covariance), ..copy })
    }
}
