//! Rows from the domain of a live function, which follow the graph as it grows.
//!
//! They tell how long a loop must be unrolled, which code is worth running, and where NaN or an exception needs a test
//! of its own. No value rests on them: a row that goes where no probe went gets none.

use rustc_hash::FxHashMap;

use super::Reader;
use super::refusal::Flow;
use crate::builder::Relation;
use turaco_core::Rows;
use turaco_core::graph::{Binary, Graph, Logic, Node, NodeId, Unary};

#[derive(Default)]
pub(super) struct Probes {
    pub rows: Option<Rows>,
    /// For each node in turn, its value at each row.
    values: Vec<f64>,
    /// Whether each node depends on an `unknown`, and whether on a NaN that the code spells out.
    taints: Vec<[bool; 2]>,
    nan_tests: FxHashMap<NodeId, NodeId>,
}

impl Probes {
    pub fn count(&self) -> usize {
        self.rows.as_ref().map_or(0, Rows::len)
    }

    fn catch_up(&mut self, graph: &Graph) {
        let count = self.count();
        for node in (self.taints.len()..graph.len()).map(|index| graph.folded(NodeId(index as u32))) {
            let has = |taint: usize| node.operands().any(|operand| self.taints[operand.index()][taint]);
            let is_nan = matches!(node, Node::Number(number) if number.value().is_nan());
            self.taints.push([
                has(0) || matches!(node, Node::Binary(Binary::Unknown, ..)),
                is_nan || !node.is_truth() && has(1),
            ]);
            for (lane, row) in self.rows.iter().flat_map(Rows::iter).enumerate() {
                let value = match node {
                    Node::Input(column) => Some(row[column as usize]),
                    _ => node.value(|operand| Some(self.values[operand.index() * count + lane])),
                };
                self.values.push(value.unwrap_or(f64::NAN));
            }
        }
    }

    fn of(&self, id: NodeId) -> &[f64] {
        &self.values[id.index() * self.count()..][..self.count()]
    }
}

impl Reader<'_> {
    /// A node's values at the probes that get here.
    pub fn probed(&mut self, id: NodeId) -> impl Iterator<Item = f64> {
        let here = if self.probes.count() > 0 { self.builder.here() } else { id };
        if self.probes.count() > 0 {
            self.probes.catch_up(&self.builder.program().graph);
        }
        let [here, lost, values] = [here, self.valueless, id].map(|id| self.probes.of(id));
        (0..values.len()).filter(move |&lane| here[lane] == 1.0 && lost[lane] == 0.0).map(move |lane| values[lane])
    }

    pub fn probes_meet(&mut self, id: NodeId, test: impl Fn(f64) -> bool) -> bool {
        self.probed(id).any(test)
    }

    /// Whether some probe gets here.
    pub fn is_probed(&mut self) -> bool {
        self.probes_meet(self.valueless, |_| true)
    }

    fn taints(&mut self, id: NodeId) -> [bool; 2] {
        self.probes.catch_up(&self.builder.program().graph);
        self.probes.taints[id.index()]
    }

    pub fn is_unknown(&mut self, id: NodeId) -> bool {
        self.taints(id)[0]
    }

    pub fn refuse_unknown(&mut self, condition: NodeId) -> Flow<()> {
        if self.is_unknown(condition) {
            self.refuse("this branches on a value that could not be read", "")
        } else {
            Ok(())
        }
    }

    pub fn may_be_nan(&mut self, id: NodeId) -> bool {
        if self.live.is_some() { self.probes_meet(id, f64::is_nan) } else { self.taints(id)[1] }
    }

    /// Holds where an operation that the node is computed from is outside its domain. The graph cannot test for NaN
    /// itself, so NaN from two infinities is missed, and leaves the row with no value.
    pub fn is_nan(&mut self, id: NodeId) -> NodeId {
        let (graph, tests) = (&self.builder.program().graph, &self.probes.nan_tests);
        let leaf = |id: NodeId| tests.contains_key(&id) || graph.node(id).is_truth();
        for id in graph.cone(&[id], |id| if leaf(id) { Node::Truth(true) } else { graph.folded(id) }) {
            let node = self.builder.program().graph.folded(id);
            if node.is_truth() || self.probes.nan_tests.contains_key(&id) {
                continue;
            }
            let of = |operand: NodeId| self.probes.nan_tests[&operand];
            let test = if let Node::Select(condition, then, otherwise) = node {
                self.builder.select(condition, of(then), of(otherwise))
            } else {
                let (tests, own): (Vec<NodeId>, _) = (node.operands().map(of).collect(), self.is_outside(node));
                tests.into_iter().rfold(own, |later, test| self.builder.logic(Logic::Or, test, later))
            };
            self.probes.nan_tests.insert(id, test);
        }
        self.probes.nan_tests[&id]
    }

    /// Holds where an operation makes NaN of numbers.
    pub fn is_outside(&mut self, node: Node) -> NodeId {
        let builder = &mut self.builder;
        let mut test = |x: NodeId, relation: Relation, bound: f64| {
            let bound = builder.number(bound);
            builder.compare(relation, x, bound)
        };
        let (op, first, second) = match node {
            Node::Unary(Unary::Sqrt | Unary::Ln | Unary::Log2 | Unary::Log10, x) => {
                return test(x, Relation::Less, 0.0);
            }
            Node::Unary(Unary::Log1p, x) => return test(x, Relation::Less, -1.0),
            Node::Binary(Binary::Mod, _, b) => return test(b, Relation::Equal, 0.0),
            Node::Unary(Unary::Asin | Unary::Acos, x) => {
                (Logic::Or, test(x, Relation::Less, -1.0), test(x, Relation::Greater, 1.0))
            }
            Node::Binary(Binary::Div, a, b) => {
                (Logic::And, test(b, Relation::Equal, 0.0), test(a, Relation::Equal, 0.0))
            }
            Node::Binary(Binary::Pow, a, b) => {
                let (is_negative, whole) = (test(a, Relation::Less, 0.0), builder.unary(Unary::Floor, b));
                (Logic::And, builder.compare(Relation::Less, whole, b), is_negative)
            }
            _ => return builder.truth(matches!(node, Node::Number(number) if number.value().is_nan())),
        };
        self.builder.logic(op, first, second)
    }
}
