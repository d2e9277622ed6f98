//! Which variables a function is periodic in, since it reads them only through sines and cosines of whole multiples.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};

/// Over less of a turn than this the ends are far apart on the circle, and the variable itself is the simpler input.
const LEAST_RANGE: f64 = 0.8 * TAU;
/// A sum of more variables than this is not followed, so that a long one does not take the square of its length.
const MOST_IN_A_PHASE: usize = 16;

/// The variables that a node is linear in, each with its slope. What is left of the node is periodic in them.
type Slopes = BTreeMap<NodeId, f64>;

/// The variables of `reading` that span about a turn or more, and that `root` has the period 2π in.
pub(super) fn angles(graph: &Graph, root: NodeId, reading: &Reading) -> FxHashSet<NodeId> {
    let wide = reading.iter().filter(|(_, extent)| extent.high - extent.low >= LEAST_RANGE);
    let mut angles: FxHashSet<NodeId> = wide.map(|(&id, _)| id).collect();
    if angles.is_empty() {
        return angles;
    }
    let mut slopes: FxHashMap<NodeId, Slopes> = angles.iter().map(|&id| (id, Slopes::from([(id, 1.0)]))).collect();
    let read = |id: NodeId| if reading.contains_key(&id) { Node::Input(0) } else { graph.folded(id) };
    for id in graph.cone(&[root], read) {
        let node = read(id);
        let of = |operand: NodeId| slopes.get(&operand).into_iter().flatten().map(|(&angle, &slope)| (angle, slope));
        let parts = linear_parts(graph, node);
        let mut sum = Slopes::new();
        for &(operand, factor) in &parts {
            of(operand).for_each(|(angle, slope)| *sum.entry(angle).or_default() += factor * slope);
        }
        if parts.is_empty() || sum.len() > MOST_IN_A_PHASE {
            let is_wave = matches!(node, Node::Unary(Unary::Sin | Unary::Cos, _));
            let broken = node.operands().flat_map(of).filter(|(_, slope)| !is_wave || slope.fract() != 0.0);
            broken.for_each(|(angle, _)| _ = angles.remove(&angle));
        } else if !sum.is_empty() {
            slopes.insert(id, sum);
        }
    }
    slopes.get(&root).into_iter().flat_map(Slopes::keys).for_each(|angle| _ = angles.remove(angle));
    angles
}

/// The operands that a node is a sum of, each with its constant factor. None if it is no such sum.
fn linear_parts(graph: &Graph, node: Node) -> Vec<(NodeId, f64)> {
    match node {
        Node::Unary(Unary::Neg, x) => vec![(x, -1.0)],
        Node::Binary(Binary::Add, a, b) => vec![(a, 1.0), (b, 1.0)],
        Node::Binary(Binary::Sub, a, b) => vec![(a, 1.0), (b, -1.0)],
        Node::Binary(Binary::Mul, a, b) if let Some(factor) = graph.constant(a) => vec![(b, factor)],
        Node::Binary(Binary::Mul, a, b) if let Some(factor) = graph.constant(b) => vec![(a, factor)],
        Node::Binary(Binary::Div, a, b) if let Some(divisor) = graph.constant(b) => vec![(a, divisor.recip())],
        _ => Vec::new(),
    }
}
