//! The work that nodes take, counted in operations: an addition, a multiplication or a comparison is one.

use super::{Binary, Graph, Node, NodeId, Unary};

/// A division or a square root.
const SLOW: u64 = 4;
/// An exponential, a logarithm, a sine or the like: about the operations in its polynomial.
const ELEMENTARY: u64 = 20;

impl Graph {
    /// Operations of these nodes and of all that they need.
    pub fn cone_cost(&self, roots: &[NodeId]) -> u64 {
        self.nodes_cost(self.cone(roots, |id| self.folded(id)))
    }

    /// Operations of these nodes alone, without their operands.
    pub fn nodes_cost(&self, nodes: impl IntoIterator<Item = NodeId>) -> u64 {
        let cost = |id| match self.folded(id) {
            Node::Input(_) | Node::Number(_) | Node::Truth(_) => 0,
            Node::Compare(..) | Node::Logic(..) | Node::Not(_) | Node::Select(..) => 1,
            Node::Unary(Unary::Neg | Unary::Floor, _) | Node::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) => 1,
            Node::Unary(Unary::Sqrt, _) | Node::Binary(Binary::Div, ..) | Node::Lookup(..) => SLOW,
            Node::Unary(Unary::Sin | Unary::Cos | Unary::Tan | Unary::Asin | Unary::Acos | Unary::Atan, _)
            | Node::Unary(Unary::Sinh | Unary::Cosh | Unary::Tanh | Unary::Exp | Unary::Ln | Unary::Log1p, _)
            | Node::Unary(Unary::Log2 | Unary::Log10, _)
            | Node::Binary(Binary::Atan2 | Binary::Hypot | Binary::Mod | Binary::Unknown, ..) => ELEMENTARY,
            Node::Binary(Binary::Pow, ..) => 2 * ELEMENTARY,
        };
        nodes.into_iter().map(cost).sum()
    }
}
