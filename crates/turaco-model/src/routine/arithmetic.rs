//! Short forms for writing formulas.

use turaco_core::graph::{Binary, Graph, NodeId};

/// `constant op x`
pub fn with(graph: &mut Graph, constant: f64, op: Binary, x: NodeId) -> NodeId {
    let constant = graph.number(constant);
    graph.binary(op, constant, x)
}

/// `x` to a whole power, by squaring.
pub fn power(graph: &mut Graph, x: NodeId, degree: u32) -> NodeId {
    let Some(top) = degree.checked_ilog2() else { return graph.number(1.0) };
    (0..top).rev().fold(x, |power, bit| {
        let square = graph.binary(Binary::Mul, power, power);
        if degree >> bit & 1 == 1 { graph.binary(Binary::Mul, square, x) } else { square }
    })
}

/// A row of a table, with zeros after it up to `len`.
pub fn pad(row: &[f64], len: usize) -> impl Iterator<Item = f64> {
    row.iter().copied().chain(std::iter::repeat(0.0)).take(len)
}
