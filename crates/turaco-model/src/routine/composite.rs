//! Operators that not every target has, in terms of those that all have.
//!
//! The plain formulas are off in the last place, which moves a jump: `floor(log10(1000))` would be 2. In f64 that is mended.

use std::f64::consts::{LN_2, LN_10};

use super::arithmetic::with;
use super::style::Precision;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId, Unary};

/// Multiplying by this splits an f64 into halves whose products are exact.
const SPLITTER: f64 = (1 << 27 | 1) as f64;

/// `if a op b { then } else { otherwise }`
pub(super) fn choose(
    graph: &mut Graph,
    (a, op, b): (NodeId, Comparison, NodeId),
    then: NodeId,
    otherwise: NodeId,
) -> NodeId {
    let condition = graph.push(Node::Compare(op, a, b));
    graph.push(Node::Select(condition, then, otherwise))
}

/// `op` is `Log2` or `Log10`.
pub(super) fn logarithm(graph: &mut Graph, op: Unary, x: NodeId, precision: Precision) -> NodeId {
    let (base, ln_base) = if op == Unary::Log2 { (2.0, LN_2) } else { (10.0, LN_10) };
    let (natural, ln_base) = (graph.unary(Unary::Ln, x), graph.number(ln_base));
    let plain = graph.binary(Binary::Div, natural, ln_base);
    if precision == Precision::F32 {
        return plain;
    }
    let raised = with(graph, 0.5, Binary::Add, plain);
    let whole = graph.unary(Unary::Floor, raised);
    let power = with(graph, base, Binary::Pow, whole);
    choose(graph, (power, Comparison::Equal, x), whole, plain)
}

pub(super) fn modulo(graph: &mut Graph, a: NodeId, b: NodeId, precision: Precision) -> NodeId {
    let ratio = graph.binary(Binary::Div, a, b);
    let times = graph.unary(Unary::Floor, ratio);
    let product = graph.binary(Binary::Mul, times, b);
    let plain = graph.binary(Binary::Sub, a, product);
    if precision == Precision::F32 {
        return plain;
    }
    let ([high, low], [other_high, other_low]) = (halves(graph, times), halves(graph, b));
    let parts = [(high, other_high), (high, other_low), (low, other_high), (low, other_low)];
    let rest = parts.into_iter().fold(a, |rest, (x, y)| {
        let part = graph.binary(Binary::Mul, x, y);
        graph.binary(Binary::Sub, rest, part)
    });
    // The ratio may have been rounded up to a whole number.
    let (share, zero) = (graph.binary(Binary::Div, rest, b), graph.number(0.0));
    let wrapped = graph.binary(Binary::Add, rest, b);
    choose(graph, (share, Comparison::Less, zero), wrapped, rest)
}

fn halves(graph: &mut Graph, x: NodeId) -> [NodeId; 2] {
    let scaled = with(graph, SPLITTER, Binary::Mul, x);
    let excess = graph.binary(Binary::Sub, scaled, x);
    let high = graph.binary(Binary::Sub, scaled, excess);
    [high, graph.binary(Binary::Sub, x, high)]
}

/// Scales by a power of two where the squares would overflow or vanish.
pub(super) fn hypot(graph: &mut Graph, a: NodeId, b: NodeId, precision: Precision) -> NodeId {
    let squares = |graph: &mut Graph, sides: [NodeId; 2]| {
        let [first, second] = sides.map(|x| graph.binary(Binary::Mul, x, x));
        graph.binary(Binary::Add, first, second)
    };
    let reach = if precision == Precision::F32 { 2f64.powi(80) } else { 2f64.powi(600) };
    let (plain, [large, one, small]) = (squares(graph, [a, b]), [reach, 1.0, reach.recip()].map(|x| graph.number(x)));
    let scale = choose(graph, (plain, Comparison::Less, small), large, one);
    let scale = choose(graph, (large, Comparison::Less, plain), small, scale);
    let sides = [a, b].map(|x| graph.binary(Binary::Mul, x, scale));
    let sum = squares(graph, sides);
    let root = graph.unary(Unary::Sqrt, sum);
    graph.binary(Binary::Div, root, scale)
}
