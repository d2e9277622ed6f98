//! From a candidate for each stratum to a model.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use turaco_core::graph::{Logic, Node, NodeId};
use turaco_core::program::{Bounds, Reach, Site};
use turaco_core::rows::extent;
use turaco_core::{Problem, Span};
use turaco_model::{Answer, Model, Reference, Region, Truth};

use super::guards::guards;
use crate::constants::RESTING_LABELS;
use crate::learner::Candidate;
use crate::task::Task;
use crate::{PortableNetwork, StandIn};

/// A model to which stand-ins can still be added.
pub(super) struct Assembly {
    pub model: Model,
    installed: FxHashMap<*const PortableNetwork, usize>,
}

impl Assembly {
    /// A stand-in's answers in the model. It must live as long as the assembly is added to.
    pub fn install(&mut self, stand_in: &StandIn) -> Vec<Answer> {
        let mut answers = stand_in.answers.clone();
        for answer in &mut answers {
            let Answer::Network { network, .. } = answer else { continue };
            let portable = &stand_in.networks[*network];
            *network = *self.installed.entry(Arc::as_ptr(portable)).or_insert_with(|| {
                self.model.networks.push(portable.install(&mut self.model.problem.graph));
                self.model.networks.len() - 1
            });
        }
        answers
    }
}

/// A model with no estimates and no intervals. A stratum without a label of its own stays untrained.
pub(super) fn assemble(task: &Task, chosen: &[Option<&Candidate>], judges: &[Option<Candidate>]) -> Assembly {
    let mut problem = Problem { inputs: task.analysis.inputs().to_vec(), ..task.problem.clone() };
    add_borders(task, &mut problem);
    (0..problem.outputs.len()).for_each(|output| problem.outputs[output].bounds = bounds(task, output));
    let guards = guards(task, judges, &mut problem.graph);
    let summary = task.support.as_ref().filter(|_| task.analysis.workload().is_some());
    let reference = summary.map(|support| Reference::Mixture(support.mixture.clone()));
    let blank = Model::new(problem, if task.exact { Truth::Program } else { Truth::Outside });
    let model = Model { guards, reference, is_relative: task.labels.is_relative, ..blank };
    let mut assembly = Assembly { model, installed: FxHashMap::default() };
    for (data, candidate) in task.labels.strata.iter().zip(chosen) {
        let trained = candidate.filter(|_| !data.inputs.is_empty());
        let mut answers = trained.map(|candidate| assembly.install(&candidate.stand_in)).unwrap_or_default();
        let Model { problem, networks, regions, .. } = &mut assembly.model;
        for (answer, own) in answers.iter_mut().zip(&problem.outputs) {
            match answer {
                Answer::Constant(value) => *value = own.bounds.clamp(*value),
                Answer::Network { network, output } => networks[*network].outputs[*output].bounds = own.bounds,
            }
        }
        let (reach, frequency, labels) = (data.reach.clone(), data.frequency, data.inputs.len());
        regions.push(Region { reach, answers, frequency, labels, estimated_error: None });
    }
    assembly.model.regions.extend(task.plan.untrained.iter().map(|path| Region {
        reach: Reach::Path(path.clone()),
        answers: Vec::new(),
        frequency: 0.0,
        labels: 0,
        estimated_error: None,
    }));
    assembly
}

/// Each discovered border becomes a branch at the end of the paths that it cuts.
fn add_borders(task: &Task, problem: &mut Problem) {
    for border in &task.partition.borders {
        let (planned, sides) = (border.planned, &border.within);
        let graph = &mut problem.graph;
        let turns = task.labels.planned[planned]
            .decisions
            .turns
            .iter()
            .map(|&(site, holds)| (problem.sites[site].condition, holds));
        let outer = task.partition.along(planned, sides).into_iter().map(|outer| outer.surface.condition(graph));
        let turns: Vec<(NodeId, bool)> = turns.chain(outer.zip(sides.iter().copied())).collect();
        let reached = turns.into_iter().fold(graph.push(Node::Truth(true)), |reached, (condition, holds)| {
            let turn = if holds { condition } else { graph.push(Node::Not(condition)) };
            graph.push(Node::Logic(Logic::And, reached, turn))
        });
        problem.sites.push(Site { condition: border.surface.condition(graph), reached, span: Span::default() });
    }
}

/// The user's bounds on an output, or else any that many of its labels rest on.
pub(super) fn bounds(task: &Task, output: usize) -> Bounds {
    let (given, (low, high)) = (task.problem.outputs[output].bounds, extent(task.labels.values(output)));
    let is_rested_on = |end: f64| {
        // A path that is constant all over says nothing of the others.
        task.labels.planned.iter().any(|data| {
            let rows = task.labels.distinct(data.planned);
            let resting = rows.iter().filter(|&&row| data.outputs.row(row)[output] == end).count();
            resting < rows.len() && resting >= RESTING_LABELS.0.max((RESTING_LABELS.1 * rows.len() as f64) as usize)
        })
    };
    // A program's floors are its branches, and its shape may rightly reach past any label.
    let learnt = |end: f64| Some(end).filter(|&end| !task.exact && low < high && is_rested_on(end));
    let both = Bounds { low: given.low.or_else(|| learnt(low)), high: given.high.or_else(|| learnt(high)) };
    if both.low.zip(both.high).is_some_and(|(low, high)| low >= high) { given } else { both }
}
