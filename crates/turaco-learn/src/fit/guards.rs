//! The parts of the ranges that a model flags, because its labels say nothing of them.

use turaco_core::graph::{Graph, Logic, Node, NodeId};
use turaco_core::program::Distribution;
use turaco_model::{Flag, Guard};

use crate::constants::{FRINGE, TAIL_ERROR};
use crate::learner::{Candidate, average, relative};
use crate::task::Task;

pub(super) fn guards(task: &Task, judges: &[Option<Candidate>], graph: &mut Graph) -> Vec<Guard> {
    let mut unknown = tails(task, judges, graph);
    if let Some(support) = task.support.as_ref().filter(|_| task.guards_support) {
        let (places, zero) = (task.cube.nodes(graph), graph.number(0.0));
        let excess = support.excess(&places, graph);
        unknown.push(graph.less(zero, excess));
    }
    let fails = task.partition.failures.as_ref().map(|region| region.condition(graph));
    let unknown = unknown.into_iter().reduce(|a, b| graph.push(Node::Logic(Logic::Or, a, b)));
    let both = [(fails, Flag::SimulatorFails), (unknown, Flag::NoData)];
    both.into_iter().filter_map(|(condition, flag)| Some(Guard { condition: condition?, flag })).collect()
}

/// A condition for each tail of a normal input in which the error to expect is large.
fn tails(task: &Task, judges: &[Option<Candidate>], graph: &mut Graph) -> Vec<NodeId> {
    let mut fringe = Vec::new();
    for (data, judge) in task.labels.strata.iter().zip(judges) {
        let Some(uncertainty) = judge.as_ref().and_then(|judge| judge.uncertainty.as_ref()) else { continue };
        let errors =
            uncertainty.expected.iter().skip(data.reference.len()).map(|sizes| relative(sizes, &task.labels.units));
        fringe.extend(data.fringe.iter().zip(errors));
    }
    let mut conditions = Vec::new();
    for (column, input) in task.cube.inputs.iter().enumerate().filter(|_| !task.labels.is_relative) {
        let Distribution::Normal { mean, deviation } = input.distribution else { continue };
        for sign in [-1.0, 1.0] {
            let reach = |x: f64| sign * (x - mean) / deviation;
            let error =
                |z: f64| average(fringe.iter().filter(|own| (reach(own.0[column]) - z).abs() < 1e-6).map(|own| own.1));
            let Some(first) = FRINGE.2.into_iter().find(|&z| error(z).is_some_and(|error| error > TAIL_ERROR)) else {
                continue;
            };
            let start = first - 0.25;
            let (x, edge) = (graph.push(Node::Input(column as u32)), graph.number(mean + sign * start * deviation));
            conditions.push(if sign > 0.0 { graph.less(edge, x) } else { graph.less(x, edge) });
        }
    }
    conditions
}
