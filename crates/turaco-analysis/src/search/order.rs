//! What comparisons imply by order alone. Boxes can never show that `a < b` rules out `b < a`: they always straddle
//! the diagonal.

use rustc_hash::{FxHashMap, FxHashSet};

use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId};

/// The check takes the square of the comparisons, so only the last ones count.
const MOST_COMPARISONS: usize = 128;

pub(super) enum Ordering {
    Contradictory,
    /// Pairs of different nodes that must be equal, if there are any.
    Equating(Vec<[NodeId; 2]>),
}

/// A comparison, whether it must hold, and its two sides.
pub(super) type Settled = (Comparison, bool, NodeId, NodeId);

/// For each node, the nodes that are no smaller.
type Above = FxHashMap<NodeId, Vec<NodeId>>;

pub(super) fn check(graph: &Graph, required: &[(NodeId, bool)]) -> Ordering {
    let comparisons = comparisons(graph, required);
    let mut above = Above::default();
    for &(op, holds, a, b) in &comparisons {
        let (rises, falls) = match op {
            Comparison::Less | Comparison::LessEqual => (holds, !holds),
            Comparison::Equal => (holds, holds),
        };
        above.entry(a).or_default().extend(rises.then_some(b));
        above.entry(b).or_default().extend(falls.then_some(a));
    }
    let mut equal = Vec::new();
    for &(op, holds, a, b) in &comparisons {
        if !(reaches(&above, a, b) && reaches(&above, b, a)) {
            continue;
        }
        // Each is no smaller than the other, so they are equal, and the comparison must agree.
        if holds == (op == Comparison::Less) {
            return Ordering::Contradictory;
        }
        equal.extend((a != b).then_some([a, b]));
    }
    Ordering::Equating(equal)
}

/// The comparisons whose outcome the conditions settle, with `a - b < 0` read as `a < b`.
pub(super) fn comparisons(graph: &Graph, required: &[(NodeId, bool)]) -> Vec<Settled> {
    let (mut pending, mut found) = (required.to_vec(), Vec::new());
    let mut seen = FxHashSet::default();
    while let Some((id, holds)) = pending.pop().filter(|_| found.len() < MOST_COMPARISONS) {
        match graph.node(id) {
            _ if !seen.insert((id, holds)) => {}
            Node::Not(x) => pending.push((x, !holds)),
            Node::Logic(op, a, b) if holds == (op == Logic::And) => pending.extend([(a, holds), (b, holds)]),
            Node::Compare(op, a, b) => {
                found.push((op, holds, a, b));
                match (graph.node(a), graph.node(b)) {
                    (Node::Binary(Binary::Sub, x, y), _) if graph.constant(b) == Some(0.0) => {
                        found.push((op, holds, x, y))
                    }
                    (_, Node::Binary(Binary::Sub, x, y)) if graph.constant(a) == Some(0.0) => {
                        found.push((op, holds, y, x))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    found
}

fn reaches(above: &Above, from: NodeId, to: NodeId) -> bool {
    let (mut seen, mut next) = (vec![from], 0);
    while let Some(&id) = seen.get(next) {
        if id == to {
            return true;
        }
        for &higher in above.get(&id).into_iter().flatten() {
            if !seen.contains(&higher) {
                seen.push(higher);
            }
        }
        next += 1;
    }
    false
}
