//! Which strata can share a process for an output, and which routing values that process may read.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::constants::{MOST_ROUTING_VALUES, REFERENCE_ROWS};
use crate::labels::{LabelStore, StratumData};
use crate::task::Task;
use turaco_core::graph::{Binary, Graph, Logic, Node, NodeId, Unary};
use turaco_core::program::Decisions;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Rows};

/// One output over some strata, as nodes of the learner's graph with their common decisions made.
pub(super) struct Group {
    /// An output, or else a mode.
    pub channel: usize,
    pub is_mode: bool,
    pub members: Vec<usize>,
    /// The output's formula. Nothing for a problem with no prior.
    pub root: Option<NodeId>,
    /// Whether the members compute the output in different ways.
    pub mixed: bool,
    /// Values that routing computes anyway and that a process may read.
    pub routing_values: Vec<NodeId>,
    /// A condition that some rows do not reach may have no value there. This is false for them instead.
    pub safe_conditions: FxHashMap<NodeId, NodeId>,
    /// Rows from all the members.
    pub sample: Rows,
}

impl Group {
    /// The unit of its error. A mode's error is spread over all the outputs.
    pub fn unit(&self, labels: &LabelStore) -> f64 {
        if self.is_mode { (labels.units.len() as f64).sqrt() } else { labels.units[self.channel] }
    }

    /// See [`LabelStore::weight`].
    pub fn weight(&self, labels: &LabelStore, value: f64) -> f64 {
        if self.is_mode { 1.0 } else { labels.weight(self.channel, value) }
    }

    /// A process for each stratum and mode.
    pub fn of_modes(task: &Task, modes: usize) -> Vec<Self> {
        let group = |(channel, stratum): (usize, usize)| Self {
            channel,
            is_mode: true,
            members: vec![stratum],
            root: None,
            mixed: false,
            routing_values: Vec::new(),
            safe_conditions: FxHashMap::default(),
            sample: sample(&task.labels.strata, &[stratum]),
        };
        (0..modes)
            .flat_map(|mode| (0..task.labels.strata.len()).map(move |stratum| (mode, stratum)))
            .map(group)
            .collect()
    }
}

/// Reference rows of some strata.
pub(super) fn sample(strata: &[StratumData], members: &[usize]) -> Rows {
    let mut sample = Rows::new(strata[0].reference.width());
    for StratumData { reference, has_rare_rows, .. } in members.iter().map(|&member| &strata[member]) {
        let count = if *has_rare_rows { usize::MAX } else { (REFERENCE_ROWS / members.len()).max(64) };
        sample.append(&reference.select(0..reference.len().min(count)));
    }
    sample
}

/// The program with some decisions made.
struct View {
    outputs: Vec<NodeId>,
    conditions: Vec<NodeId>,
    safe_conditions: FxHashMap<NodeId, NodeId>,
}

impl View {
    fn new(problem: &Problem, decisions: &Decisions, graph: &mut Graph) -> Self {
        let reached = |site: usize| decisions.truth(problem.sites[site].reached);
        let sites: Vec<usize> = (0..problem.sites.len()).filter(|&site| reached(site) != Some(false)).collect();
        let routing = sites.iter().flat_map(|&site| [problem.sites[site].reached, problem.sites[site].condition]);
        let roots: Vec<NodeId> = problem.output_nodes().into_iter().chain(routing).collect();
        let mut outputs = problem.specialise(decisions, &roots, graph);
        let (mut conditions, mut safe_conditions) = (Vec::new(), FxHashMap::default());
        for (&site, &[guard, condition]) in
            sites.iter().zip(outputs.split_off(roots.len() - 2 * sites.len()).as_chunks().0)
        {
            if reached(site) == Some(true) {
                conditions.push(condition);
            }
            let guard = if reached(site) == Some(true) { graph.push(Node::Truth(true)) } else { guard };
            let holds = graph.push(Node::Logic(Logic::And, guard, condition));
            let known = safe_conditions.entry(condition).or_insert(holds);
            *known = graph.push(Node::Logic(Logic::Or, *known, holds));
        }
        Self { outputs, conditions, safe_conditions }
    }
}

pub(super) struct Grouping<'a> {
    problem: &'a Problem,
    strata: &'a [StratumData],
    /// By the strata whose common decisions it has.
    views: FxHashMap<Vec<usize>, View>,
}

impl<'a> Grouping<'a> {
    /// For each output: each set of strata with the same trace, and all that are not constant together. Outside labels
    /// may differ where the program does not, so then each stratum also stands alone.
    pub fn groups(task: &'a Task, graph: &mut Graph) -> Vec<Group> {
        let (problem, strata) = (task.problem, &task.labels.strata);
        let mut grouping = Self { problem, strata, views: FxHashMap::default() };
        let mut groups = Vec::new();
        for output in 0..problem.outputs.len() {
            let mut classes: Vec<(Option<NodeId>, Vec<usize>)> = Vec::new();
            for (stratum, data) in strata.iter().enumerate() {
                let root = grouping.view(&[stratum], graph).outputs.get(output).copied();
                match classes.iter_mut().find(|class| class.0 == root) {
                    _ if data.stands_alone => groups.push(grouping.group(output, &[stratum], root, false, graph)),
                    Some(class) => class.1.push(stratum),
                    None => classes.push((root, vec![stratum])),
                }
            }
            // An output may be blank all over one side of a border. The labels on the other sides then speak for it.
            let is_lacking =
                |data: &&StratumData| !data.sides.is_empty() && data.known(output).len() < 2.min(data.inputs.len());
            for planned in strata.iter().filter(is_lacking).map(|data| data.planned).collect::<BTreeSet<_>>() {
                let members: Vec<usize> = (0..strata.len()).filter(|&at| strata[at].planned == planned).collect();
                let root = grouping.view(&members, graph).outputs.get(output).copied();
                groups.push(grouping.group(output, &members, root, false, graph));
            }
            for (root, members) in &classes {
                groups.push(grouping.group(output, members, *root, false, graph));
                if !task.exact && members.len() > 1 {
                    groups.extend(members.iter().map(|&alone| grouping.group(output, &[alone], *root, false, graph)));
                }
            }
            classes.retain(|class| class.0.is_some_and(|root| graph.constant(root).is_none()));
            // A process over several paths tells them apart by the program's conditions, which a border has overruled.
            if classes.len() > 1 && strata.iter().all(|data| data.sides.is_empty()) {
                let mut members: Vec<usize> = classes.into_iter().flat_map(|class| class.1).collect();
                members.arrange();
                let root = grouping.view(&members, graph).outputs[output];
                groups.push(grouping.group(output, &members, Some(root), true, graph));
            }
        }
        groups
    }

    fn view(&mut self, members: &[usize], graph: &mut Graph) -> &View {
        self.views.entry(members.to_vec()).or_insert_with(|| {
            let mut decisions = self.strata[members[0]].decisions.clone();
            members[1..].iter().for_each(|&member| decisions.intersect(&self.strata[member].decisions));
            View::new(self.problem, &decisions, graph)
        })
    }

    fn group(
        &mut self,
        output: usize,
        members: &[usize],
        root: Option<NodeId>,
        mixed: bool,
        graph: &mut Graph,
    ) -> Group {
        self.view(members, graph);
        let view = &self.views[members];
        let own_outputs = members.iter().flat_map(|&member| &self.views[&[member][..]].outputs);
        let outputs: FxHashSet<NodeId> = own_outputs.chain(&view.outputs).copied().collect();
        Group {
            channel: output,
            is_mode: false,
            members: members.to_vec(),
            root,
            mixed,
            routing_values: root.map_or_else(Vec::new, |root| routing_values(graph, root, &view.conditions, &outputs)),
            safe_conditions: view.safe_conditions.clone(),
            sample: sample(self.strata, members),
        }
    }
}

/// The last values on the way to `root` that routing computes anyway. Together they are never more than half of the
/// work of any output: a program that ends in `clamp(y, 0, 1)` routes on its own answer, and reading that learns nothing.
fn routing_values(graph: &Graph, root: NodeId, conditions: &[NodeId], outputs: &FxHashSet<NodeId>) -> Vec<NodeId> {
    if conditions.len() > 4 * MOST_ROUTING_VALUES {
        return Vec::new();
    }
    let work: Vec<(Vec<NodeId>, u64)> = outputs.iter().map(|&output| work_of(graph, output)).collect();
    let modest = |values: &[NodeId]| {
        let given: FxHashSet<NodeId> = graph.cone(values, |id| graph.folded(id)).into_iter().collect();
        work.iter()
            .all(|(cone, whole)| 2 * graph.nodes_cost(cone.iter().copied().filter(|id| given.contains(id))) <= *whole)
    };
    let asked: Vec<NodeId> = conditions.iter().copied().filter(|&condition| modest(&[condition])).collect();
    // A value inside a choice may not exist on the other side.
    let outside_choices = |id| match graph.folded(id) {
        Node::Select(condition, ..) => Node::Not(condition),
        node => node,
    };
    let routed: FxHashSet<NodeId> = graph.cone(&asked, outside_choices).into_iter().collect();
    let offered = |id: NodeId| {
        let varying = graph.folded(id).operands().filter(|&operand| graph.constant(operand).is_none()).count();
        // The shape says as much of a shifted or scaled value as the value would.
        let affine = match graph.folded(id) {
            Node::Unary(Unary::Neg, _) => true,
            Node::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) => varying == 1,
            Node::Binary(Binary::Div, _, divisor) => graph.constant(divisor).is_some(),
            node => varying == 0 || node.is_truth(),
        };
        routed.contains(&id) && !affine
    };
    let reached = graph.cone(&[root], |id| if offered(id) { Node::Input(0) } else { graph.folded(id) });
    let mut values = Vec::new();
    for value in reached.into_iter().filter(|&id| offered(id)).take(MOST_ROUTING_VALUES) {
        values.push(value);
        if !modest(&values) {
            values.pop();
        }
    }
    values
}

/// The nodes that an output's value is computed from, without the conditions of its choices, and their cost.
fn work_of(graph: &Graph, output: NodeId) -> (Vec<NodeId>, u64) {
    let cone = graph.cone(&[output], |id| match graph.folded(id) {
        Node::Select(_, then, otherwise) => Node::Binary(Binary::Add, then, otherwise),
        node => node,
    });
    let cost = graph.nodes_cost(cone.iter().copied());
    (cone, cost)
}
