//! One Gaussian process: an output on a group of strata, followed as its labels arrive.

use turaco_core::graph::Graph;
use turaco_core::{Error, Result};
use turaco_nn::kernel::Noise;

use super::Ablation;
use super::group::Group;
use super::hypotheses::Hypotheses;
use super::regression::Regression;
use super::selection::ModelSelection;
use super::tuning::Observations;
use crate::learner::Task;

pub(super) enum State {
    Unlabelled,
    /// Every label is this.
    Constant(f64),
    Fitted(Box<Regression>),
}

pub(super) struct Process {
    pub group: Group,
    selection: ModelSelection,
    /// The number of coefficients, where the program's shape is a polynomial.
    pub coefficients: Option<usize>,
    /// The labels that it has seen.
    pub labels: usize,
    pub state: State,
}

impl Process {
    pub fn new(task: &Task, group: Group, without: &[Ablation], graph: &mut Graph) -> Self {
        let Hypotheses { list, coefficients } = Hypotheses::new(task, &group, without, graph);
        let selection = ModelSelection::new(list, if task.exact { Noise::Unlikely } else { Noise::Possible }, without);
        Self { group, selection, coefficients, labels: 0, state: State::Unlabelled }
    }

    pub fn regression(&self) -> Option<&Regression> {
        if let State::Fitted(regression) = &self.state { Some(regression) } else { None }
    }

    /// An error below `negligible`, in the user's units, is as good as none.
    pub fn update(&mut self, task: &Task, negligible: f64, finish: bool) -> Result<()> {
        let observations = Observations::new(&task.labels, &self.group);
        let Some(&first) = observations.values.first() else { return Ok(()) };
        let fresh = observations.values.len() > std::mem::replace(&mut self.labels, observations.values.len());
        let reads_nothing = self.selection.ranking()[0].hypothesis.features.nodes.is_empty();
        if observations.values.iter().all(|&value| value == first) && (self.labels > 1 || reads_nothing) {
            // Equal labels in a stratum or two say nothing of the other strata of a mixed group.
            self.state = if self.group.mixed { State::Unlabelled } else { State::Constant(first) };
            return Ok(());
        }
        if !fresh && !finish {
            return Ok(());
        }
        let solve = |selection: &ModelSelection| {
            selection
                .ranking()
                .iter()
                .find_map(|tuned| Regression::new(tuned, &observations, &self.group, task, finish))
        };
        let is_exact = |regression: &Regression| regression.errors.iter().all(|&error| error < negligible);
        // A fit that was as good as exact needs no more tuning, unless the new labels upset it.
        let untuned = (!fresh || self.regression().is_some_and(is_exact)).then(|| solve(&self.selection)).flatten();
        let regression = untuned.filter(|regression| !fresh || is_exact(regression)).or_else(|| {
            self.selection.run(&observations);
            solve(&self.selection)
        });
        task.monitor.check()?;
        let name = &task.labels.strata[self.group.members[0]].reach;
        let failure = || Error::Training(format!("path {name}: the labels are too large or too small to solve for"));
        let mut regression = regression.ok_or_else(failure)?;
        if finish {
            regression.compress(&observations.inputs, &self.group.sample, negligible);
        }
        self.state = State::Fitted(Box::new(regression));
        Ok(())
    }
}
