//! What is left of a program once its path is known.

use rustc_hash::FxHashMap;

use super::{Path, Problem};
use crate::graph::{Graph, Logic, Node, NodeId};

/// The truth of the conditions that a path, or the start of one, has met.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// Each site reached, with whether its condition held.
    pub turns: Vec<(usize, bool)>,
    /// The site that comes next, where the path stops short of the program's end.
    pub next: Option<usize>,
    known: FxHashMap<NodeId, bool>,
}

impl Decisions {
    /// The value of a truth node, where the path settles it.
    pub fn truth(&self, id: NodeId) -> Option<bool> {
        self.known.get(&id).copied()
    }

    /// What both agree on.
    pub fn intersect(&mut self, other: &Self) {
        self.turns.retain(|turn| other.turns.binary_search(turn).is_ok());
        self.known.retain(|id, truth| other.truth(*id) == Some(*truth));
    }

    /// Records a truth value and what follows from it for the operands.
    fn learn(&mut self, graph: &Graph, id: NodeId, truth: bool) {
        let mut pending = vec![(id, truth)];
        while let Some((id, truth)) = pending.pop() {
            if self.known.insert(id, truth).is_some() {
                continue;
            }
            match graph.node(id) {
                Node::Not(x) => pending.push((x, !truth)),
                Node::Logic(op, a, b) if truth == (op == Logic::And) => pending.extend([(a, truth), (b, truth)]),
                _ => {}
            }
        }
    }

    /// Settles a site's `reached`. Its parts may be older than the turns that settle them, so the walk starts from it.
    fn settle(&mut self, graph: &Graph, reached: NodeId) {
        let mut pending = vec![reached];
        while let Some(&id) = pending.last() {
            self.propagate(graph, id.0..id.0 + 1);
            let unsettled = graph.node(id).operands().find(|&operand| self.truth(operand).is_none());
            match (self.truth(id), unsettled) {
                (Some(_), _) => _ = pending.pop(),
                (None, Some(operand)) if graph.node(operand).is_truth() => pending.push(operand),
                (None, _) => return,
            }
        }
    }

    /// Settles the nodes of a range whose operands are settled.
    fn propagate(&mut self, graph: &Graph, ids: std::ops::Range<u32>) {
        for id in ids.map(NodeId) {
            let truth = match graph.folded(id) {
                Node::Truth(truth) => Some(truth),
                Node::Not(x) => self.truth(x).map(|truth| !truth),
                Node::Logic(op, a, b) => {
                    let decisive = Some(op == Logic::Or);
                    let (a, b) = (self.truth(a), self.truth(b));
                    if a == decisive || b == decisive { decisive } else { a.and(b) }
                }
                _ => None,
            };
            if let Some(truth) = truth {
                self.known.entry(id).or_insert(truth);
            }
        }
    }
}

/// A branch-free program. Outputs with equal nodes in one graph are the same function, whatever their paths.
#[derive(Clone, Debug)]
pub struct Trace {
    /// A node for each output.
    pub outputs: Vec<NodeId>,
    /// Each condition met, with the value that the path needs.
    pub conditions: Vec<(NodeId, bool)>,
}

impl Problem {
    /// Follows a path, or the start of one. Nothing if it has more letters than it meets branches.
    pub fn decide(&self, path: &Path) -> Option<Decisions> {
        let (mut decisions, mut turns) = (Decisions::default(), path.turns());
        for (index, site) in self.sites.iter().enumerate() {
            decisions.settle(&self.graph, site.reached);
            if decisions.truth(site.reached) == Some(false) {
                continue;
            }
            let Some(holds) = turns.next() else {
                decisions.next = Some(index);
                break;
            };
            decisions.turns.push((index, holds));
            decisions.learn(&self.graph, site.condition, holds);
        }
        decisions.propagate(&self.graph, 0..self.graph.len() as u32);
        turns.next().is_none().then_some(decisions)
    }

    /// Writes the outputs and conditions into `graph`, with every decided choice made.
    pub fn trace(&self, decisions: &Decisions, graph: &mut Graph) -> Trace {
        let conditions = decisions.turns.iter().map(|&(site, _)| self.sites[site].condition);
        let roots: Vec<NodeId> = self.output_nodes().into_iter().chain(conditions).collect();
        let mut outputs = self.specialise(decisions, &roots, graph);
        let conditions = outputs.split_off(outputs.len() - decisions.turns.len());
        Trace { outputs, conditions: conditions.into_iter().zip(decisions.turns.iter().map(|turn| turn.1)).collect() }
    }

    /// Copies `roots` into `graph`, with every decided choice made.
    pub fn specialise(&self, decisions: &Decisions, roots: &[NodeId], graph: &mut Graph) -> Vec<NodeId> {
        let taken = |id: NodeId| match self.graph.node(id) {
            Node::Select(condition, then, otherwise) => {
                decisions.truth(condition).map(|holds| if holds { then } else { otherwise })
            }
            _ => None,
        };
        // `Not` stands in for "one operand": the walk reads only the operands.
        let cone = self.graph.cone(roots, |id| taken(id).map_or(self.graph.node(id), Node::Not));
        let mut copies = vec![NodeId(0); self.graph.len()];
        for id in cone {
            copies[id.index()] = match taken(id) {
                Some(side) => copies[side.index()],
                None => graph.add(self.graph.node(id).map(|operand| copies[operand.index()]), self.graph.span(id)),
            };
        }
        roots.iter().map(|root| copies[root.index()]).collect()
    }
}
