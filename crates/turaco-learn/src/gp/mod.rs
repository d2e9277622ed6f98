//! The Gaussian process learner: for each output, processes whose covariance is shaped like the program, and that
//! strata may share.

mod acquisition;
mod features;
mod group;
mod hypotheses;
mod network;
mod process;
mod regression;
mod selection;
mod tuning;

use std::sync::Arc;

pub(crate) use features::points;
use group::Grouping;
pub(crate) use network::index_of;
use process::{Process, State};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use turaco_core::graph::Graph;
use turaco_core::{Result, Rows};
use turaco_model::Answer;

use crate::StandIn;
use crate::constants::{AMPLE_LABELS, CHEAP_LABELS, CLEARLY_WORSE, NEGLIGIBLE_ERROR};
use crate::labels::LabelStore;
use crate::learner::{Candidate, Guide, Learn, Standings, Task};

/// A part of the learner that a benchmark can leave out, to measure what it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ablation {
    /// Terms read off the program, in place of one smooth function of the inputs that matter.
    Shape,
    /// Reading values that routing computes anyway.
    RoutingValues,
    /// One process over paths that compute an output in different ways.
    Sharing,
    /// Learning the logarithm of an output, in which products are sums.
    Logarithms,
    /// Length scales along combinations of inputs.
    Shears,
    /// A learnt warp of each input.
    Warps,
    /// The Matérn kernel, which can follow a kink.
    Matern,
}

/// The process that serves one output on one stratum.
#[derive(Clone, Copy, Debug)]
struct Assignment {
    process: usize,
    /// The error to expect, in the user's units.
    error: f64,
}

pub(crate) struct GaussianProcesses {
    /// The problem's graph, with every feature added.
    graph: Graph,
    processes: Vec<Process>,
    /// By stratum and output. Nothing where there are no labels to go on.
    assignments: Vec<Vec<Option<Assignment>>>,
}

impl GaussianProcesses {
    pub fn new(task: &Task, without: &[Ablation]) -> Self {
        let mut graph = task.problem.graph.clone();
        let mut groups = Grouping::groups(task, &mut graph);
        groups.retain(|group| !(group.mixed && without.contains(&Ablation::Sharing)));
        let processes = groups.into_iter().map(|group| Process::new(task, group, without, &mut graph)).collect();
        Self { graph, processes, assignments: vec![vec![None; task.problem.outputs.len()]; task.labels.strata.len()] }
    }

    /// `finish` asks for the last digits, and for no more centres than they need.
    fn learn(&mut self, task: &Task, finish: bool) -> Result<()> {
        task.monitor.stage(&format!("learning from {} labels", task.labels.paid()), 0);
        self.drop_mixed_groups(&task.labels);
        let units = task.labels.units();
        self.processes.par_iter_mut().try_for_each(|process| {
            task.monitor.check()?;
            process.update(task, NEGLIGIBLE_ERROR * units[process.group.output], finish)
        })?;
        self.assign();
        Ok(())
    }

    /// Mixed groups cost the most, so they go once they have had a fair chance and lost, or are no longer needed.
    fn drop_mixed_groups(&mut self, labels: &LabelStore) {
        self.processes.retain(|Process { group, state, labels: count, .. }| {
            let (State::Fitted(regression), true) = (state, group.mixed) else { return true };
            let beaten = |(&stratum, own): (&usize, &f64)| {
                self.assignments[stratum][group.output].is_some_and(|best| CLEARLY_WORSE * best.error < *own)
            };
            let lost = *count >= CHEAP_LABELS && group.members.iter().zip(&regression.errors).all(beaten);
            !lost
                && group.members.iter().any(|&stratum| labels.strata[stratum].known(group.output).len() < AMPLE_LABELS)
        });
    }

    /// Gives each output of each stratum to the process that is expected to miss it least.
    fn assign(&mut self) {
        self.assignments.iter_mut().for_each(|assignments| assignments.fill(None));
        for (process, Process { group, state, .. }) in self.processes.iter().enumerate() {
            for (member, &stratum) in group.members.iter().enumerate() {
                let error = match state {
                    State::Unlabelled => continue,
                    State::Constant(_) => 0.0,
                    State::Fitted(regression) => regression.errors[member],
                };
                let assignment = &mut self.assignments[stratum][group.output];
                if assignment.is_none_or(|best| error < best.error) {
                    *assignment = Some(Assignment { process, error });
                }
            }
        }
    }
}

impl Learn for GaussianProcesses {
    fn candidates(&mut self, task: &Task, _: &Standings) -> Result<Vec<Candidate>> {
        self.learn(task, true)?;
        let (mut networks, mut candidates) = (FxHashMap::default(), Vec::new());
        for (stratum, assignments) in self.assignments.iter().enumerate() {
            let Some(errors) = self.errors(stratum) else { continue };
            let (mut stand_in, mut description) = (StandIn::default(), None);
            for &Assignment { process, .. } in assignments.iter().flatten() {
                let answer = match &self.processes[process].state {
                    State::Constant(value) => Answer::Constant(*value),
                    State::Fitted(regression) => {
                        description.get_or_insert_with(|| format!("kernel: {}", regression.hypothesis.name));
                        let network =
                            networks.entry(process).or_insert_with(|| Arc::new(regression.network(&self.graph)));
                        Answer::Network { network: stand_in.add(network.clone()), output: 0 }
                    }
                    State::Unlabelled => unreachable!("a process without labels is never assigned"),
                };
                stand_in.answers.push(answer);
            }
            let description = description.unwrap_or_else(|| "constant".to_owned());
            candidates.push(Candidate { stratum, stand_in, errors: Some(errors), handicap: 1.0, description });
        }
        Ok(candidates)
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        Some(self)
    }
}

impl Guide for GaussianProcesses {
    fn update(&mut self, task: &Task) -> Result<()> {
        self.learn(task, false)
    }

    fn sufficient_labels(&self, stratum: usize) -> Option<usize> {
        let own = self.processes.iter().filter(|each| !each.group.mixed && each.group.members.contains(&stratum));
        own.map(|process| process.coefficients).try_fold(1, |most, count| Some(count?.max(most)))
    }

    fn errors(&self, stratum: usize) -> Option<Vec<f64>> {
        self.assignments[stratum].iter().map(|assignment| Some(assignment.as_ref()?.error)).collect()
    }

    fn noise(&self, stratum: usize) -> Vec<f64> {
        let noise =
            |assignment: &Option<Assignment>| Some(self.processes[assignment.as_ref()?.process].regression()?.noise);
        self.assignments[stratum].iter().map(|assignment| noise(assignment).unwrap_or(0.0)).collect()
    }

    fn pick(&self, labels: &LabelStore, drawn: &[Rows], count: usize) -> Vec<(usize, usize)> {
        acquisition::pick(self, labels, drawn, count)
    }
}
