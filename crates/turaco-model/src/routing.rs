//! From a model's regions to a tree of the conditions that tell them apart.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Answer, Guard, Model, Network, Reach, Truth};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::Path;
use turaco_core::sort::Arrange;
use turaco_core::{Error, Problem, Result};

/// The group of every row that no trained region takes. It has no answers.
pub const UNTRAINED: usize = 0;
/// What [`write_admission`] gives a row that is inside the domain, and that no guard takes.
pub const ADMITTED: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Group(usize),
    Fork(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fork {
    pub condition: NodeId,
    pub then: Target,
    pub otherwise: Target,
}

/// Regions with equal answers form one group, and a condition that separates no groups is never computed.
#[derive(Clone, Debug)]
pub struct Routing {
    pub groups: Vec<Vec<Answer>>,
    /// A fork leads only to forks before it.
    pub forks: Vec<Fork>,
    pub root: Target,
    /// The group that guesses for an untrained path on request, or [`UNTRAINED`] if none does.
    pub spare: usize,
}

/// A node of the tree of paths, before equal branches are merged.
#[derive(Clone, Default)]
struct Prefix {
    condition: Option<NodeId>,
    /// Where the condition fails, and where it holds.
    children: [Option<usize>; 2],
    group: Option<usize>,
}

impl Routing {
    pub fn new(model: &Model) -> Result<Self> {
        let (groups, group_of) = group_regions(model);
        let turns: Vec<_> = (model.regions.par_iter())
            .map(|region| match &region.reach {
                Reach::Path(path) => conditions(&model.problem, path),
                Reach::Rest => Ok(None),
            })
            .collect::<Result<_>>()?;

        let mut prefixes = vec![Prefix::default()];
        for (turns, &group) in turns.into_iter().zip(&group_of) {
            let Some(turns) = turns else { continue };
            let mut at = 0;
            for (condition, holds) in turns {
                let fresh = prefixes.len();
                prefixes[at].condition = Some(condition);
                at = *prefixes[at].children[usize::from(holds)].get_or_insert(fresh);
                prefixes.resize(fresh.max(at + 1), Prefix::default());
            }
            prefixes[at].group = Some(group);
        }

        let rest = model.regions.iter().position(|region| region.reach == Reach::Rest);
        let rest = rest.map_or(UNTRAINED, |region| group_of[region]);
        let mut targets = vec![Target::Group(rest); prefixes.len()];
        let (mut forks, mut known) = (Vec::new(), FxHashMap::default());
        for (index, prefix) in prefixes.iter().enumerate().rev() {
            let [otherwise, then] = prefix.children.map(|child| child.map_or(Target::Group(rest), |at| targets[at]));
            targets[index] = match prefix.condition {
                None => Target::Group(prefix.group.unwrap_or(rest)),
                Some(_) if then == otherwise => then,
                Some(condition) => *known.entry(Fork { condition, then, otherwise }).or_insert_with_key(|fork| {
                    forks.push(*fork);
                    Target::Fork(forks.len() - 1)
                }),
            };
        }
        // A program answers for its own untrained paths, and a stand-in's original does.
        let guesses = model.truth == Truth::Outside && model.guarantee.is_none();
        let trained =
            model.regions.iter().zip(group_of).filter(|&(region, group)| region.labels > 0 && group != UNTRAINED);
        let spare =
            trained.filter(|_| guesses).max_by_key(|(region, _)| region.labels).map_or(UNTRAINED, |(_, group)| group);
        Ok(Self { groups, forks, root: targets[0], spare })
    }

    /// Adds a node whose value is the row's group, or NaN where a condition on the way has no value.
    pub fn write(&self, graph: &mut Graph) -> NodeId {
        let mut nodes: Vec<NodeId> = Vec::with_capacity(self.forks.len());
        let node = |target: Target, graph: &mut Graph, nodes: &[NodeId]| match target {
            Target::Group(group) => graph.number(group as f64),
            Target::Fork(fork) => nodes[fork],
        };
        for fork in &self.forks {
            let (then, otherwise) = (node(fork.then, graph, &nodes), node(fork.otherwise, graph, &nodes));
            nodes.push(graph.push(Node::Select(fork.condition, then, otherwise)));
        }
        node(self.root, graph, &nodes)
    }

    /// The network whose outputs, in order, are the answers of every row.
    pub fn sole_network(&self, networks: &[Network]) -> Option<usize> {
        let Target::Group(group) = self.root else { return None };
        let &Answer::Network { network, .. } = self.groups[group].first()? else { return None };
        let own = (0..networks[network].outputs.len()).map(|output| Answer::Network { network, output });
        own.eq(self.groups[group].iter().copied()).then_some(network)
    }

    pub fn conditions(&self) -> impl Iterator<Item = NodeId> {
        self.forks.iter().map(|fork| fork.condition)
    }
}

/// Adds a node that is 0 unless `inside` holds, and then the code of the first guard that holds, or else [`ADMITTED`].
/// It is NaN where one of those conditions has no value.
pub fn write_admission(inside: NodeId, guards: &[Guard], graph: &mut Graph) -> NodeId {
    let (admitted, outside) = (graph.number(ADMITTED), graph.number(0.0));
    let code = guards.iter().rfold(admitted, |otherwise, guard| {
        let code = graph.number(f64::from(guard.flag as u8));
        graph.push(Node::Select(guard.condition, code, otherwise))
    });
    graph.push(Node::Select(inside, code, outside))
}

/// The networks that some answers draw on, each once, in rising order.
pub fn networks_of(answers: &[Answer]) -> Vec<usize> {
    let mut networks: Vec<usize> = (answers.iter())
        .filter_map(|answer| match answer {
            Answer::Constant(_) => None,
            Answer::Network { network, .. } => Some(*network),
        })
        .collect();
    networks.arrange();
    networks.dedup();
    networks
}

/// The distinct lists of answers, and which of them each region has.
fn group_regions(model: &Model) -> (Vec<Vec<Answer>>, Vec<usize>) {
    let key = |answer: &Answer| match *answer {
        Answer::Constant(value) => (None, value.to_bits()),
        Answer::Network { network, output } => (Some(network), output as u64),
    };
    let (mut groups, mut known) = (vec![Vec::new()], FxHashMap::from_iter([(Vec::new(), UNTRAINED)]));
    let group_of = (model.regions.iter())
        .map(|region| {
            *known.entry(region.answers.iter().map(key).collect()).or_insert_with(|| {
                groups.push(region.answers.clone());
                groups.len() - 1
            })
        })
        .collect();
    (groups, group_of)
}

/// The conditions that a path meets, each once, with their values. Nothing if the path contradicts itself.
fn conditions(problem: &Problem, path: &Path) -> Result<Option<Vec<(NodeId, bool)>>> {
    let decisions = problem.decide(path).filter(|decisions| decisions.next.is_none());
    let decisions = decisions.ok_or_else(|| Error::Model(format!("`{path:.40}` is not a path of the program")))?;
    let mut seen = FxHashSet::default();
    let turns = decisions.turns.iter().map(|&(site, holds)| (problem.sites[site].condition, holds));
    let turns: Vec<_> = turns.filter(|&turn| seen.insert(turn)).collect();
    Ok(turns.iter().all(|&(condition, holds)| !seen.contains(&(condition, !holds))).then_some(turns))
}
