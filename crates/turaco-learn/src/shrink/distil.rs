//! Distillation: a compact dense network, trained on a teacher's values.

use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::{Monitor, Problem, Result, Rows};

use super::{Goal, Student, Teacher};
use crate::constants::{COMPACT_ERROR, MOST_GATES, STUDENT_AIM};
use crate::dense::{TrainingData, compact};

pub(super) fn distil(teacher: &Teacher, goal: &Goal, seed: u64, monitor: &dyn Monitor) -> Result<Student> {
    let (inputs, labels) = &teacher.taught;
    let mut graph = teacher.problem.graph.clone();
    let nodes = features(teacher, goal, &mut graph);
    let is_logarithmic = |&id: &NodeId| matches!(graph.node(id), Node::Input(at) if teacher.problem.inputs[at as usize].distribution.is_logarithmic());
    let (features, region) = (&Tape::new(&graph, &nodes).run_rows(inputs), &Rows::new(nodes.len()));
    let logarithmic = &nodes.iter().map(is_logarithmic).collect::<Vec<_>>();
    let data = TrainingData { name: &teacher.name, features, labels, region, logarithmic };

    let error = (STUDENT_AIM * goal.error).max(COMPACT_ERROR);
    let max_cost = goal.max_cost.map(|limit| limit.saturating_sub(graph.cone_cost(&nodes)));
    let own_goal = compact::Goal::in_units(Some(error), &goal.units, labels, max_cost);
    let network = compact::train(&data, &goal.training, own_goal, seed, monitor)?;
    Ok(teacher.judge(network.stand_in(graph, &nodes), network.describe("mlp"), goal))
}

/// What the student reads: what the teacher's features are made from, or else the inputs behind those.
fn features(teacher: &Teacher, goal: &Goal, graph: &mut Graph) -> Vec<NodeId> {
    let Some(stand_in) = teacher.stand_in else { return graph.inputs(0..teacher.problem.inputs.len()) };
    let read: Vec<NodeId> = stand_in.networks.iter().flat_map(|network| network.install(graph).inputs).collect();
    let sources = sources(teacher.problem, &read, graph);
    let leaves_room = goal.max_cost.is_none_or(|limit| 2 * graph.cone_cost(&sources) <= limit);
    if leaves_room && Tape::new(graph, &sources).run_rows(&teacher.taught.0).values().iter().all(|x| x.is_finite()) {
        return sources;
    }
    graph
        .cone(&read, |id| graph.folded(id))
        .into_iter()
        .filter(|&id| matches!(graph.node(id), Node::Input(_)))
        .collect()
}

/// The inputs, the values that routing computes, and the conditions from which `read` is computed.
fn sources(problem: &Problem, read: &[NodeId], graph: &mut Graph) -> Vec<NodeId> {
    let routed = graph.cone(&problem.routing_nodes(), |id| graph.folded(id));
    let is_source = |id: NodeId| {
        let node = graph.folded(id);
        matches!(node, Node::Input(_))
            || (!node.is_truth() && graph.constant(id).is_none() && routed.binary_search(&id).is_ok())
    };
    let follow = |id| if is_source(id) { Node::Input(0) } else { graph.folded(id) };
    let (mut sources, within): (Vec<NodeId>, Vec<NodeId>) =
        graph.cone(read, follow).into_iter().partition(|&id| is_source(id));
    // A teacher that serves several paths may jump between them, which a smooth network could only blur.
    let (most, [one, zero]) = (sources.len() + MOST_GATES, [1.0, 0.0].map(|value| graph.number(value)));
    for id in within {
        if let Node::Select(condition, ..) = graph.node(id) {
            let gate = graph.push(Node::Select(condition, one, zero));
            sources.extend((sources.len() < most && !sources.contains(&gate)).then_some(gate));
        }
    }
    sources
}
