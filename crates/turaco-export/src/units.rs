//! The formula of each kind of hidden unit. Derivatives follow from these, so a new kind needs only its line here.

use turaco_nn::Activation;
use turaco_nn::kernel::Profile;

use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId, Unary};

/// Keeps the derivative of a root finite at a unit's centre. It changes no value, and f32 can hold it.
const NEAR_ZERO: f64 = 1e-30;

pub(super) fn activation(graph: &mut Graph, activation: Activation, z: NodeId) -> NodeId {
    match activation {
        Activation::Relu => {
            let zero = graph.number(0.0);
            let off = graph.push(Node::Compare(Comparison::LessEqual, z, zero));
            graph.push(Node::Select(off, zero, z))
        }
        Activation::Rational => {
            let (square, over) = (power(graph, z, 2), with(graph, 3.0, Binary::Mul, z));
            let under = with(graph, 12.0, Binary::Add, square);
            let ratio = graph.binary(Binary::Div, over, under);
            let gate = with(graph, 0.5, Binary::Add, ratio);
            graph.binary(Binary::Mul, z, gate)
        }
    }
}

/// The response at the squared distance `s`.
pub(super) fn profile(graph: &mut Graph, profile: Profile, s: NodeId) -> NodeId {
    match profile {
        Profile::Gaussian => decay(graph, s),
        Profile::Matern => {
            let lifted = with(graph, NEAR_ZERO, Binary::Add, s);
            let r = graph.unary(Unary::Sqrt, lifted);
            let (linear, square) = (with(graph, 1.0, Binary::Add, r), with(graph, 1.0 / 3.0, Binary::Mul, s));
            let (polynomial, decay) = (graph.binary(Binary::Add, linear, square), decay(graph, r));
            graph.binary(Binary::Mul, polynomial, decay)
        }
    }
}

/// `exp(-x)`
fn decay(graph: &mut Graph, x: NodeId) -> NodeId {
    let negative = graph.unary(Unary::Neg, x);
    graph.unary(Unary::Exp, negative)
}

/// `constant op x`
pub(super) fn with(graph: &mut Graph, constant: f64, op: Binary, x: NodeId) -> NodeId {
    let constant = graph.number(constant);
    graph.binary(op, constant, x)
}

/// `x` to a whole power, by squaring.
pub(super) fn power(graph: &mut Graph, x: NodeId, degree: u32) -> NodeId {
    let Some(top) = degree.checked_ilog2() else { return graph.number(1.0) };
    (0..top).rev().fold(x, |power, bit| {
        let square = graph.binary(Binary::Mul, power, power);
        if degree >> bit & 1 == 1 { graph.binary(Binary::Mul, square, x) } else { square }
    })
}
