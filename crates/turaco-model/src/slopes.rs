//! Derivatives of graph nodes by the inputs, as new nodes.

use turaco_core::eval::{Domain, Dual, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};

/// The derivative of one root by one input column.
#[derive(Clone, Copy, Debug)]
pub struct Slope {
    pub root: usize,
    pub column: usize,
    pub node: NodeId,
}

/// Adds the derivatives of a tape's roots by some columns to `graph`, leaving out those that are zero everywhere.
pub fn write_slopes(tape: &Tape, columns: impl IntoIterator<Item = usize>, graph: &mut Graph) -> Vec<Slope> {
    let mut slopes = Vec::new();
    for column in columns {
        let tangents = tape.run(&mut Dual { inner: Writer(graph), column }).into_iter().enumerate();
        slopes.extend(tangents.filter_map(|(root, tangent)| Some(Slope { root, column, node: tangent.slope? })));
    }
    slopes
}

/// Evaluates by adding nodes to a graph.
pub struct Writer<'a>(pub &'a mut Graph);

impl Domain for Writer<'_> {
    type Value = NodeId;

    fn input(&mut self, column: usize) -> NodeId {
        self.0.push(Node::Input(column as u32))
    }

    fn number(&mut self, value: f64) -> NodeId {
        self.0.number(value)
    }

    fn truth(&mut self, value: bool) -> NodeId {
        self.0.push(Node::Truth(value))
    }

    fn unary(&mut self, op: Unary, x: &NodeId) -> NodeId {
        self.0.unary(op, *x)
    }

    fn binary(&mut self, op: Binary, a: &NodeId, b: &NodeId) -> NodeId {
        // The chain rule multiplies by 1 at every sum and every input.
        let factor = [(*a, *b), (*b, *a)].into_iter().find(|(one, _)| self.0.constant(*one) == Some(1.0));
        match factor {
            Some((_, other)) if op == Binary::Mul => other,
            _ => self.0.binary(op, *a, *b),
        }
    }

    fn compare(&mut self, op: Comparison, a: &NodeId, b: &NodeId) -> NodeId {
        self.0.push(Node::Compare(op, *a, *b))
    }

    fn logic(&mut self, op: Logic, a: &NodeId, b: &NodeId) -> NodeId {
        self.0.push(Node::Logic(op, *a, *b))
    }

    fn not(&mut self, x: &NodeId) -> NodeId {
        self.0.push(Node::Not(*x))
    }

    fn select(&mut self, condition: &NodeId, then: &NodeId, otherwise: &NodeId) -> NodeId {
        self.0.push(Node::Select(*condition, *then, *otherwise))
    }
}
