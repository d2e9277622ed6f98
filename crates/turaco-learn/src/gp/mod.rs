//! The Gaussian process learner: for each output, processes whose covariance is shaped like the program, and that
//! strata may share.

mod acquisition;
mod effects;
mod ensemble;
mod estimate;
mod explorer;
mod features;
mod findings;
mod group;
mod hypotheses;
mod hypothesis;
mod modes;
mod network;
mod offer;
mod process;
mod regression;
mod scout;
mod selection;
mod tuning;
mod validation;

pub(crate) use features::points;
use group::{Group, Grouping};
use modes::Basis;
pub(crate) use network::index_of;
use process::{Process, State};
use rayon::prelude::*;
pub(crate) use scout::{Forecast, Scout};
use serde::Serialize;
pub(crate) use tuning::Observations;
use turaco_core::{Result, Rows};

use crate::constants::{AMPLE_LABELS, CHEAP_LABELS, CLEARLY_WORSE, LEADING_MODES, MOST_MODES, NEGLIGIBLE_MODES};
use crate::labels::LabelStore;
use crate::learner::{Candidate, Guide, Learn, Standings};
use crate::task::Task;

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
    /// Other profiles than the Gaussian, such as the Matérn kernel, which can follow a kink.
    Matern,
}

/// The process that serves one output or mode on one stratum.
#[derive(Clone, Copy, Debug)]
struct Assignment {
    process: usize,
    /// The stratum's place in the process's group.
    member: usize,
    /// The error to expect, in the user's units.
    error: f64,
}

pub(crate) struct GaussianProcesses {
    without: Vec<Ablation>,
    /// Each process reads no more labels than this.
    most_labels: usize,
    /// Something if the processes are of modes, and not of the outputs themselves.
    basis: Option<Basis>,
    /// Nothing until the first update, since the labels decide between outputs and modes.
    processes: Vec<Process>,
    /// By stratum, and by output or mode. Nothing where there are no labels to go on.
    assignments: Vec<Vec<Option<Assignment>>>,
    /// For modes: what a unit of error in their mixture is in each output.
    units: Vec<f64>,
}

impl GaussianProcesses {
    pub fn new(task: &Task, without: &[Ablation], most_labels: usize) -> Self {
        let (without, assignments) = (without.to_vec(), vec![Vec::new(); task.labels.strata.len()]);
        let mut own = Self { without, most_labels, basis: None, processes: Vec::new(), assignments, units: Vec::new() };
        // A program's shapes tell how many labels the first round needs.
        if task.problem.has_prior() && !Basis::may_suit(task) {
            own.start(task, false);
        }
        own
    }

    fn start(&mut self, task: &Task, by_modes: bool) {
        let mut graph = task.problem.graph.clone();
        let mut groups = if by_modes { Group::of_modes(task, MOST_MODES) } else { Grouping::groups(task, &mut graph) };
        groups.retain(|group| !(group.mixed && self.without.contains(&Ablation::Sharing)));
        self.processes = groups.into_iter().map(|group| Process::new(task, group, &self.without, &mut graph)).collect();
        self.assignments.fill(vec![None; if by_modes { MOST_MODES } else { task.problem.outputs.len() }]);
    }

    /// `finish` asks for the last digits, and for no more centres than they need.
    fn learn(&mut self, task: &Task, finish: bool) -> Result<()> {
        task.monitor.stage(&format!("learning from {} labels", task.labels.paid()), 0);
        self.basis = Basis::suits(task).then(|| Basis::new(task)).flatten();
        if self.processes.first().is_none_or(|first| first.group.is_mode != self.basis.is_some()) {
            self.start(task, self.basis.is_some());
        }
        self.units.clone_from(&task.labels.units);
        self.drop_mixed_groups(&task.labels);
        let Some(modes) = self.basis.as_ref().map(|basis| basis.sizes.len()) else {
            return self.update_channels(task, 0..usize::MAX, finish);
        };
        self.processes.iter_mut().filter(|own| own.group.channel >= LEADING_MODES).for_each(Process::forget);
        self.update_channels(task, 0..LEADING_MODES, finish)?;
        // The lesser modes are alike, guide no label, and are learnt only while they are larger than the error.
        for first in (LEADING_MODES..modes).step_by(LEADING_MODES).filter(|_| finish) {
            let rest = self.basis.as_ref().map_or(0.0, |basis| basis.rest(first));
            if (0..self.assignments.len()).all(|stratum| rest < NEGLIGIBLE_MODES * self.mode_error(stratum)) {
                break;
            }
            for stratum in 0..self.assignments.len() {
                let earlier = self.assignments[stratum][first - 2..first].iter().flatten();
                let leaders: Vec<_> =
                    earlier.map(|own| self.processes[own.process].selection.ranking()[0].clone()).collect();
                let is_next = |own: &&mut Process| {
                    own.group.members == [stratum] && (first..first + LEADING_MODES).contains(&own.group.channel)
                };
                self.processes.iter_mut().filter(is_next).for_each(|own| own.selection.follow(leaders.clone()));
            }
            self.update_channels(task, first..first + LEADING_MODES, finish)?;
        }
        Ok(())
    }

    fn update_channels(&mut self, task: &Task, channels: std::ops::Range<usize>, finish: bool) -> Result<()> {
        self.processes.par_iter_mut().filter(|own| channels.contains(&own.group.channel)).try_for_each(|process| {
            task.monitor.check()?;
            let Group { channel, members, sample, .. } = &mut process.group;
            if !task.partition.is_empty() {
                *sample = group::sample(&task.labels.strata, members);
            }
            let observations = match &self.basis {
                Some(basis) => basis.observations(task, members, *channel),
                None => Observations::of_strata(members, |stratum| {
                    let data = &task.labels.strata[stratum];
                    (
                        &data.inputs,
                        data.known(*channel).into_iter().map(|row| (row, data.outputs.row(row)[*channel])).collect(),
                    )
                }),
            };
            let is_relative = task.labels.is_relative && self.basis.is_none();
            process.update(&Observations { is_relative, ..observations.first(self.most_labels) }, task, finish)
        })?;
        self.assign();
        Ok(())
    }

    /// Mixed groups cost the most, so they go once they have had a fair chance and lost, or are no longer needed.
    fn drop_mixed_groups(&mut self, labels: &LabelStore) {
        self.processes.retain(|Process { group, state, seen, .. }| {
            let (State::Fitted(regression), true) = (state, group.mixed) else { return true };
            let beaten = |(&stratum, own): (&usize, &validation::Estimate)| {
                self.assignments[stratum][group.channel].is_some_and(|best| CLEARLY_WORSE * best.error < own.error)
            };
            let lost = seen.len() >= CHEAP_LABELS && group.members.iter().zip(&regression.estimates).all(beaten);
            !lost
                && group.members.iter().any(|&stratum| labels.strata[stratum].known(group.channel).len() < AMPLE_LABELS)
        });
    }

    /// Gives each output or mode of each stratum to the process that is expected to miss it least.
    fn assign(&mut self) {
        self.assignments.iter_mut().for_each(|assignments| assignments.fill(None));
        for (process, own) in self.processes.iter().enumerate() {
            for (member, &stratum) in own.group.members.iter().enumerate() {
                let Some(error) = own.estimate(member).map(|estimate| estimate.error) else { continue };
                let assignment = &mut self.assignments[stratum][own.group.channel];
                if assignment.is_none_or(|best| error < best.error) {
                    *assignment = Some(Assignment { process, member, error });
                }
            }
        }
    }

    /// The process and the member that serve each output of a stratum, or each mode that is learnt.
    fn serving(&self, stratum: usize) -> Option<Vec<(usize, usize)>> {
        let all = &self.assignments[stratum];
        let own: Vec<_> = all.iter().map_while(|own| own.map(|own| (own.process, own.member))).collect();
        (!own.is_empty() && (self.basis.is_some() || own.len() == all.len())).then_some(own)
    }

    /// The error of the modes that are learnt, all together.
    fn mode_error(&self, stratum: usize) -> f64 {
        self.assignments[stratum].iter().flatten().map(|own| own.error * own.error).sum::<f64>().sqrt()
    }
}

impl Learn for GaussianProcesses {
    fn candidates(&mut self, task: &Task, _: &Standings) -> Result<Vec<Candidate>> {
        self.learn(task, true)?;
        Ok(self.offers(task))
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
        own.map(|process| process.coefficients)
            .try_fold(1, |most, count| Some(count?.max(most)))
            .filter(|_| !self.processes.is_empty())
    }

    fn errors(&self, stratum: usize) -> Option<Vec<f64>> {
        self.serving(stratum)?;
        Some(match &self.basis {
            Some(_) => self
                .units
                .iter()
                .map(|unit| unit * self.mode_error(stratum) / (self.units.len() as f64).sqrt())
                .collect(),
            None => self.assignments[stratum].iter().flatten().map(|own| own.error).collect(),
        })
    }

    fn misses(&self, stratum: usize) -> Option<Vec<f64>> {
        let mut errors = self.errors(stratum)?;
        for (error, (process, member)) in errors.iter_mut().zip(self.serving(stratum)?).filter(|_| self.basis.is_none())
        {
            let own = &self.processes[process];
            let has_step = own.regression().is_some_and(|regression| regression.mean.covariance.has_step());
            *error = if has_step { self.units[own.group.channel] } else { error.max(own.estimate(member)?.missed) };
        }
        Some(errors)
    }

    fn pick(&self, labels: &LabelStore, drawn: &[Rows], count: usize) -> Vec<(usize, usize)> {
        acquisition::pick(self, labels, drawn, count)
    }
}
