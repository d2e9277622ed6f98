//! One hypothesis being tuned to a group's labels.

use turaco_nn::kernel::{Covariance, Noise, Profile, Tuning};

use std::sync::Arc;

use super::Idea;
use super::features::points;
use super::hypotheses::Hypothesis;
use turaco_analysis::shape::Scale;
use turaco_core::Rows;
use turaco_model::{Link, OutputScale};

/// A step that raises the log probability by less than this for each label ends the tuning.
const ENOUGH_GAIN: f64 = 0.002;
/// What a setting must add to the log probability to earn its place.
const SETTING_CHARGE: f64 = 0.7;
/// Fewer than one will do, because the settings have priors.
const LABELS_PER_SETTING: f64 = 0.7;

/// A group's labels. Any first part of them is spread fairly over its strata.
pub(super) struct Labelled {
    pub inputs: Rows,
    pub values: Vec<f64>,
    pub strata: Vec<usize>,
}

/// Labels as a hypothesis sees them.
pub(super) struct Prepared {
    pub features: Rows,
    pub targets: Vec<f64>,
    pub output: OutputScale,
    /// The log of the factor by which scaling shrank the labels, so that hypotheses on other scales can be compared.
    shrinkage: f64,
}

impl Hypothesis {
    /// The first `count` labels. Nothing where they do not suit the hypothesis.
    pub fn prepare(&self, labelled: &Labelled, count: usize) -> Option<Prepared> {
        let values = &labelled.values[..count.min(labelled.values.len())];
        let link = match self.scale {
            Scale::Plain => Link::Identity,
            Scale::Log if labelled.values.iter().all(|&value| value > 0.0) => Link::Exp,
            Scale::Log if labelled.values.iter().all(|&value| value < 0.0) => Link::NegativeExp,
            Scale::Log => return None,
        };
        let linked: Vec<f64> = values.iter().map(|&y| if link == Link::Identity { y } else { y.abs().ln() }).collect();
        let mean = |of: &dyn Fn(f64) -> f64| linked.iter().map(|&y| of(y) / linked.len() as f64).sum::<f64>();
        // Without a term that can be constant, a mean taken off the labels could not be put back.
        let centred = self.features.shapes.iter().any(|shape| shape.multiplier.is_none()) && linked.len() > 1;
        let offset = if centred { mean(&|y| y) } else { 0.0 };
        let scale = Some(mean(&|y| (y - offset).abs())).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let stretch = if link == Link::Identity { 0.0 } else { linked.iter().sum() };
        let features = self.features.at(&labelled.inputs.select(0..values.len()));
        features.values().iter().all(|x| x.is_finite()).then(|| Prepared {
            features,
            targets: linked.iter().map(|y| (y - offset) / scale).collect(),
            output: OutputScale { offset, scale, link },
            shrinkage: values.len() as f64 * scale.ln() + stretch,
        })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub hypothesis: Hypothesis,
    pub tuning: Tuning,
    /// The ways in which it is freer than its hypothesis began.
    pub freedoms: Vec<Idea>,
    /// Those that it has handed to a new candidate.
    pub offered: Vec<Idea>,
    /// The negative log probability of the labels, with a charge for each setting. Less is better.
    pub surprise: f64,
}

impl Candidate {
    pub fn new(hypothesis: Hypothesis, noise: Noise) -> Self {
        let covariance = Covariance::new(hypothesis.features.shapes.clone(), Profile::Gaussian, noise);
        let tuning = Tuning::new(covariance.with_switches(|column| hypothesis.features.continuous[column]));
        Self { hypothesis, tuning, freedoms: Vec::new(), offered: Vec::new(), surprise: f64::INFINITY }
    }

    pub fn covariance(&self) -> &Covariance {
        self.tuning.covariance()
    }

    pub fn suits_any_labels(&self) -> bool {
        self.hypothesis.scale == Scale::Plain
    }

    /// Whether this has every setting that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        let same_units = self.freedoms.contains(&Idea::Roughness) == other.freedoms.contains(&Idea::Roughness);
        let more = other.freedoms.iter().all(|x| self.freedoms.contains(x));
        Arc::ptr_eq(&self.hypothesis.features, &other.hypothesis.features) && same_units && more
    }

    pub fn tune(&mut self, labelled: &Labelled, count: usize, steps: usize) {
        self.surprise = self.hypothesis.prepare(labelled, count).map_or(f64::INFINITY, |prepared| {
            let enough = ENOUGH_GAIN * (prepared.targets.len() as f64 + 20.0);
            let surprise = self.tuning.improve(points(&prepared.features), &prepared.targets, steps, enough);
            surprise + prepared.shrinkage + SETTING_CHARGE * self.covariance().settings() as f64
        });
    }

    /// A copy with one more freedom, if that is new and `labels` are enough to tune it.
    pub fn offer(&mut self, freedom: Idea, labels: usize) -> Option<Self> {
        if self.freedoms.contains(&freedom) || self.offered.contains(&freedom) || self.covariance().is_polynomial() {
            return None;
        }
        let continuous = |column: usize| self.hypothesis.features.continuous[column];
        let covariance = match freedom {
            Idea::Warps => self.covariance().with_warps(continuous),
            Idea::Shears => self.covariance().with_shears(continuous),
            Idea::Roughness => self.covariance().with_profile(Profile::Matern),
            Idea::Shape | Idea::RoutingValues | Idea::Sharing | Idea::Logarithms => return None,
        };
        let added = covariance.settings() - self.covariance().settings();
        if added == 0 && freedom != Idea::Roughness
            || (labels as f64) < LABELS_PER_SETTING * covariance.settings() as f64
        {
            return None;
        }
        self.offered.push(freedom);
        let freedoms = [&self.freedoms[..], &[freedom]].concat();
        Some(Self { tuning: Tuning::new(covariance), freedoms, offered: Vec::new(), ..self.clone() })
    }
}
