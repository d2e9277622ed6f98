//! One Gaussian process: an output or a mode on a group of strata, followed as its labels arrive.

use std::sync::Arc;

use turaco_core::graph::Graph;
use turaco_core::{Error, Result};
use turaco_model::Link;
use turaco_nn::kernel::Noise;

use super::Ablation;
use super::ensemble::blend;
use super::group::Group;
use super::hypotheses::Hypotheses;
use super::regression::Regression;
use super::selection::ModelSelection;
use super::tuning::{Observations, TunedHypothesis};
use super::validation::Estimate;
use crate::constants::{AMPLE_LABELS, CLEARLY_WORSE, MOST_FALLBACKS, NEGLIGIBLE_ERROR, UNEXPLAINED};
use crate::learner::average;
use crate::task::Task;

pub(super) enum State {
    Unlabelled,
    /// Every label is this, and the error to expect is that.
    Constant(f64, f64),
    Fitted(Box<Regression>),
}

pub(super) struct Process {
    pub group: Group,
    pub selection: ModelSelection,
    /// The number of coefficients, where the program's shape is a polynomial.
    pub coefficients: Option<usize>,
    /// Whether there is more than equal labels to say that it may be constant.
    is_plausibly_constant: bool,
    /// The labels that it has seen.
    pub seen: Vec<f64>,
    pub state: State,
}

impl Process {
    pub fn new(task: &Task, group: Group, without: &[Ablation], graph: &mut Graph) -> Self {
        let Hypotheses { list, coefficients, explorer } = Hypotheses::new(task, &group, without, graph);
        let noise = if task.exact { Noise::Unlikely } else { Noise::Possible };
        let is_plausibly_constant = list[0].features.nodes.is_empty()
            || group.root.is_some_and(|root| graph.constant(root).is_some())
            || group.members.iter().all(|&member| task.labels.strata[member].stands_alone);
        let without = [without, if group.is_mode { &[Ablation::Logarithms] } else { &[] }].concat();
        let selection = ModelSelection::new(list, explorer, noise, &without);
        Self { group, selection, coefficients, is_plausibly_constant, seen: Vec::new(), state: State::Unlabelled }
    }

    pub fn forget(&mut self) {
        (self.state, self.seen) = (State::Unlabelled, Vec::new());
    }

    pub fn regression(&self) -> Option<&Regression> {
        if let State::Fitted(regression) = &self.state { Some(regression) } else { None }
    }

    /// What to expect on a member of the group, given as its place there. Nothing without labels.
    pub fn estimate(&self, member: usize) -> Option<std::borrow::Cow<'_, Estimate>> {
        match &self.state {
            State::Unlabelled => None,
            State::Constant(_, error) => {
                Some(std::borrow::Cow::Owned(Estimate { error: *error, optimism: 1.0, ..Estimate::default() }))
            }
            State::Fitted(regression) => Some(std::borrow::Cow::Borrowed(&regression.estimates[member])),
        }
    }

    pub fn update(&mut self, observations: &Observations, task: &Task, finish: bool) -> Result<()> {
        let Some(&first) = observations.values.first() else {
            self.state = State::Unlabelled;
            return Ok(());
        };
        let (fresh, unit) = (self.seen != observations.values, self.group.unit(&task.labels));
        self.seen.clone_from(&observations.values);
        let reads_nothing = self.selection.ranking()[0].hypothesis.features.nodes.is_empty();
        if observations.values.iter().all(|&value| value == first) && (observations.len() > 1 || reads_nothing) {
            // By the rule of succession, this share of new rows may yet differ.
            let error = if self.is_plausibly_constant { 0.0 } else { unit / (observations.len() + 2) as f64 };
            // Equal labels in a stratum or two say nothing of the other strata of a mixed group.
            self.state = if self.group.mixed { State::Unlabelled } else { State::Constant(first, error) };
            return Ok(());
        }
        if !fresh && !finish {
            return Ok(());
        }
        let negligible = NEGLIGIBLE_ERROR * unit;
        let is_exact = |regression: &Regression| regression.estimates.iter().all(|own| own.error < negligible);
        let solve = |own: &Self| Regression::new(&own.selection.ranking()[0], observations, &own.group, task, finish);
        // A fit that was as good as exact needs no more tuning, unless the new labels upset it.
        let untuned = (!fresh || self.regression().is_some_and(is_exact)).then(|| solve(self)).flatten();
        let leader = untuned.filter(|regression| !fresh || is_exact(regression)).or_else(|| {
            if self.selection.is_decided() && self.regression().is_some() {
                self.selection.refine(observations);
            } else {
                self.selection.run(observations);
            }
            solve(self)
        });
        task.monitor.check()?;
        let name = &task.labels.strata[self.group.members[0]].reach;
        let failure = || Error::Training(format!("path {name}: the labels are too large or too small to solve for"));
        self.state = State::Fitted(Box::new(self.choose(leader, observations, task, finish).ok_or_else(failure)?));
        Ok(())
    }

    /// The leader, unless it runs wild or does not survive being packed. Then the best of the next few.
    fn choose(
        &self,
        leader: Option<Regression>,
        observations: &Observations,
        task: &Task,
        finish: bool,
    ) -> Option<Regression> {
        let (ranking, unit) = (self.selection.ranking(), self.group.unit(&task.labels));
        let solve = |tuned: &TunedHypothesis| Regression::new(tuned, observations, &self.group, task, finish);
        let mut rest = ranking[1..].iter().chain(self.selection.restarts()).filter_map(solve);
        let mut best = leader.or_else(|| rest.next())?;
        if !finish {
            return Some(best);
        }
        // The likelihood hardly minds an error that the link blows up far from the labels.
        if best.output.link != Link::Identity && best.least_error() > UNEXPLAINED * unit {
            let plain = ranking.iter().find(|tuned| tuned.suits_any_labels()).and_then(solve);
            best = plain.filter(|plain| 1.5 * plain.least_error() < best.least_error()).unwrap_or(best);
        }
        // Tells whether it keeps its accuracy, if it can be packed at all.
        let pack = |regression: &mut Regression| {
            let promised = regression.least_error().max(NEGLIGIBLE_ERROR * unit);
            let is_packed = regression.compress(observations, &self.group, task, NEGLIGIBLE_ERROR * unit).is_some();
            self.check(regression, observations, task);
            is_packed.then(|| regression.least_error() <= CLEARLY_WORSE * promised)
        };
        let mut packed: Option<Regression> = None;
        for mut regression in [best].into_iter().chain(rest).take(MOST_FALLBACKS) {
            let Some(holds) = pack(&mut regression) else { continue };
            if packed.as_ref().is_none_or(|packed| regression.least_error() < packed.least_error()) {
                packed = Some(regression);
            }
            if holds {
                break;
            }
        }
        let is_leader = |own: &&mut Regression| Arc::ptr_eq(&own.hypothesis.features, &ranking[0].hypothesis.features);
        if let Some(leader) = packed
            .as_mut()
            .filter(is_leader)
            .filter(|_| self.selection.explorer.is_some() && observations.len() <= AMPLE_LABELS)
        {
            blend(leader, ranking, (observations, &self.group, task), |rival| pack(rival) == Some(true));
        }
        packed
    }

    /// Runs the packed network on the labels. No stratum's error is less than what that misses its own by.
    fn check(&self, regression: &mut Regression, observations: &Observations, task: &Task) {
        let predicted = regression.network().predict(&observations.inputs);
        for (estimate, &stratum) in regression.estimates.iter_mut().zip(&self.group.members) {
            let own = (0..observations.len()).filter(|&label| observations.origins[label].0 == stratum);
            let miss = |label: usize| {
                let value = observations.values[label];
                (predicted.row(label)[0] - value).abs() * self.group.weight(&task.labels, value)
            };
            let missed = average(own.map(miss)).map_or(0.0, |miss| if miss.is_nan() { f64::INFINITY } else { miss });
            estimate.add((missed * missed - estimate.error * estimate.error).max(0.0).sqrt());
        }
    }
}
