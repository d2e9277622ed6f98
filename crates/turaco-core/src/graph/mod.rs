//! The one form that every front end produces: scalar nodes, each stored once, operands first.

mod cost;
mod node;
mod op;
mod table;

pub use node::{Node, NodeId, Number};
pub use op::{Binary, Comparison, Logic, Unary, select};
use rustc_hash::FxHashMap;
pub use table::Table;

use crate::Span;

/// Nodes are only ever added, so an id stays valid in a clone that has grown.
///
/// Constant expressions keep their operators, because the paper's published rules read them as written.
/// [`Graph::constant`] gives their values.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    spans: Vec<Span>,
    constants: Vec<Option<f64>>,
    ids: FxHashMap<Node, NodeId>,
}

impl Graph {
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    /// Where the node was first written.
    pub fn span(&self, id: NodeId) -> Span {
        self.spans[id.index()]
    }

    /// The node's value, if no input can change it.
    #[inline]
    pub fn constant(&self, id: NodeId) -> Option<f64> {
        self.constants[id.index()]
    }

    /// Adds a node, or finds its equal. Choices and logic that are already decided reduce to an operand.
    pub fn add(&mut self, node: Node, span: Span) -> NodeId {
        if let Some(id) = self.decided(node).or_else(|| self.ids.get(&node).copied()) {
            return id;
        }
        let id = NodeId(self.nodes.len() as u32);
        self.constants.push(node.value(|operand| self.constant(operand)));
        self.nodes.push(node);
        self.spans.push(span);
        self.ids.insert(node, id);
        id
    }

    /// Adds a node that has no place in any source.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.add(node, Span::default())
    }

    pub fn number(&mut self, value: f64) -> NodeId {
        self.push(Node::Number(Number::new(value)))
    }

    pub fn unary(&mut self, op: Unary, x: NodeId) -> NodeId {
        self.push(Node::Unary(op, x))
    }

    pub fn binary(&mut self, op: Binary, a: NodeId, b: NodeId) -> NodeId {
        self.push(Node::Binary(op, a, b))
    }

    /// `factor * x + shift`, without a factor of one or a shift of zero.
    pub fn affine(&mut self, x: NodeId, factor: f64, shift: f64) -> NodeId {
        let steps = [(Binary::Mul, factor, 1.0), (Binary::Add, shift, 0.0)];
        steps.into_iter().filter(|step| step.1 != step.2).fold(x, |x, (op, constant, _)| {
            let constant = self.number(constant);
            self.binary(op, x, constant)
        })
    }

    /// The sum of the nodes, which is zero for none.
    pub fn sum(&mut self, nodes: &[NodeId]) -> NodeId {
        nodes.iter().copied().reduce(|a, b| self.binary(Binary::Add, a, b)).unwrap_or_else(|| self.number(0.0))
    }

    /// The product of the nodes, which is one for none.
    pub fn product(&mut self, nodes: &[NodeId]) -> NodeId {
        nodes.iter().copied().reduce(|a, b| self.binary(Binary::Mul, a, b)).unwrap_or_else(|| self.number(1.0))
    }

    /// The truth of `a < b`.
    pub fn less(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.push(Node::Compare(Comparison::Less, a, b))
    }

    /// The lesser of two numbers.
    pub fn min(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let less = self.less(a, b);
        self.push(Node::Select(less, a, b))
    }

    /// The greater of two numbers.
    pub fn max(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let less = self.less(a, b);
        self.push(Node::Select(less, b, a))
    }

    /// The greater of a node and a constant.
    pub fn at_least(&mut self, x: NodeId, least: f64) -> NodeId {
        let least = self.number(least);
        self.max(x, least)
    }

    /// 1 where a condition holds, and 0 where it does not.
    pub fn indicator(&mut self, condition: NodeId) -> NodeId {
        let [one, zero] = [1.0, 0.0].map(|value| self.number(value));
        self.push(Node::Select(condition, one, zero))
    }

    /// A node for each of these columns of the input row.
    pub fn inputs(&mut self, columns: impl IntoIterator<Item = usize>) -> Vec<NodeId> {
        columns.into_iter().map(|column| self.push(Node::Input(column as u32))).collect()
    }

    /// Copies nodes of another graph, with all that they are computed from. Those that are here already are found.
    pub fn import(&mut self, other: &Self, roots: &[NodeId]) -> Vec<NodeId> {
        self.substitute(other, roots, &[])
    }

    /// [`Self::import`], with nodes of this graph in place of the other's first inputs.
    pub fn substitute(&mut self, other: &Self, roots: &[NodeId], inputs: &[NodeId]) -> Vec<NodeId> {
        let mut copies = FxHashMap::default();
        for id in other.cone(roots, |id| other.node(id)) {
            let copy = match other.node(id) {
                Node::Input(column) if (column as usize) < inputs.len() => inputs[column as usize],
                node => self.push(node.map(|operand| copies[&operand])),
            };
            copies.insert(id, copy);
        }
        roots.iter().map(|root| copies[root]).collect()
    }

    /// The roots and all that they are computed from, operands first. `follow` may drop the operands of a node, or
    /// narrow them, by returning another node in its place.
    pub fn cone(&self, roots: &[NodeId], mut follow: impl FnMut(NodeId) -> Node) -> Vec<NodeId> {
        let mut seen = vec![false; roots.iter().max().map_or(0, |last| last.index() + 1)];
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.index()], true) {
                pending.extend(follow(id).operands());
            }
        }
        (0..).zip(seen).filter_map(|(index, is_seen)| is_seen.then_some(NodeId(index))).collect()
    }

    /// A call of `unknown` that some of these nodes are computed from.
    pub fn find_unknown(&self, roots: &[NodeId]) -> Option<NodeId> {
        let is_unknown = |id: &NodeId| matches!(self.node(*id), Node::Binary(Binary::Unknown, ..));
        self.ids().find(is_unknown)?;
        self.cone(roots, |id| self.node(id)).into_iter().find(is_unknown)
    }

    /// The arguments of a call of `unknown`, from the last to the first. Any other node has none.
    pub fn unknown_arguments(&self, mut id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::from_fn(move || {
            let Node::Binary(Binary::Unknown, earlier, argument) = self.node(id) else { return None };
            id = earlier;
            Some(argument)
        })
    }

    /// The node, or its value where that is constant.
    #[inline]
    pub fn folded(&self, id: NodeId) -> Node {
        match (self.node(id), self.constant(id)) {
            (node, Some(value)) if !node.is_truth() => Node::Number(Number::new(value)),
            (_, Some(value)) if !value.is_nan() => Node::Truth(value == 1.0),
            (node, _) => node,
        }
    }

    fn decided(&self, node: Node) -> Option<NodeId> {
        let is = |id: NodeId, truth: bool| self.constant(id) == Some(f64::from(truth));
        match node {
            Node::Select(condition, then, otherwise) if then == otherwise || is(condition, true) => Some(then),
            Node::Select(condition, _, otherwise) if is(condition, false) => Some(otherwise),
            Node::Logic(op, a, b) if is(a, op == Logic::And) => Some(b),
            Node::Logic(op, a, b) if a == b || is(a, op == Logic::Or) || is(b, op == Logic::And) => Some(a),
            _ => None,
        }
    }
}
