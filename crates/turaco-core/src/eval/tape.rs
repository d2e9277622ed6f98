//! The part of a graph that some roots need, as a list of steps over a few reused slots.

use super::Domain;
use crate::graph::{Graph, Node, NodeId};

#[derive(Clone, Debug)]
struct Step {
    /// Its operands name slots, not nodes.
    operation: Node,
    slot: u32,
    origin: NodeId,
}

#[derive(Clone, Debug)]
pub struct Tape {
    steps: Vec<Step>,
    root_slots: Vec<u32>,
}

impl Tape {
    /// Constant expressions become their values.
    pub fn new(graph: &Graph, roots: &[NodeId]) -> Self {
        Self::with(graph, roots, |id| graph.folded(id))
    }

    /// Computes `read(id)` in place of each node. It may name only operands with smaller ids.
    pub fn with(graph: &Graph, roots: &[NodeId], read: impl Fn(NodeId) -> Node) -> Self {
        let cone = graph.cone(roots, &read);
        let mut uses = vec![0u32; cone.last().map_or(0, |last| last.index() + 1)];
        for id in cone.iter().flat_map(|&id| read(id).operands()).chain(roots.iter().copied()) {
            uses[id.index()] += 1;
        }
        let (mut slot_of, mut free, mut slots) = (vec![0; uses.len()], Vec::new(), 0..);
        let mut steps = Vec::with_capacity(cone.len());
        for origin in cone {
            // Taken before the operands' slots are freed, so that a step never writes over what it reads.
            let slot = free.pop().or_else(|| slots.next()).expect("the range has no end");
            slot_of[origin.index()] = slot;
            let operation = read(origin).map(|operand| {
                uses[operand.index()] -= 1;
                if uses[operand.index()] == 0 {
                    free.push(slot_of[operand.index()]);
                }
                NodeId(slot_of[operand.index()])
            });
            steps.push(Step { operation, slot, origin });
        }
        Self { steps, root_slots: roots.iter().map(|root| slot_of[root.index()]).collect() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    #[inline]
    pub fn roots(&self) -> usize {
        self.root_slots.len()
    }

    /// The value of each root.
    pub fn run<D: Domain<Value: Clone>>(&self, domain: &mut D) -> Vec<D::Value> {
        let mut slots = Vec::new();
        self.run_in(domain, &mut slots);
        (0..self.roots()).map(|root| self.root(&slots, root).clone()).collect()
    }

    /// Runs in `slots`, which can be kept between runs to save allocating. [`Tape::root`] reads the results.
    #[inline(always)]
    pub fn run_in<D: Domain>(&self, domain: &mut D, slots: &mut Vec<D::Value>) {
        for step in &self.steps {
            domain.enter(step.origin);
            let at = |slot: NodeId| &slots[slot.index()];
            let value = match step.operation {
                Node::Input(column) => domain.input(column as usize),
                Node::Number(number) => domain.number(number.value()),
                Node::Truth(truth) => domain.truth(truth),
                Node::Unary(op, x) => domain.unary(op, at(x)),
                Node::Binary(op, a, b) => domain.binary(op, at(a), at(b)),
                Node::Compare(op, a, b) => domain.compare(op, at(a), at(b)),
                Node::Logic(op, a, b) => domain.logic(op, at(a), at(b)),
                Node::Lookup(table, index) => domain.lookup(table, at(index)),
                Node::Not(x) => domain.not(at(x)),
                Node::Select(condition, then, otherwise) => domain.select(at(condition), at(then), at(otherwise)),
            };
            match slots.get_mut(step.slot as usize) {
                Some(slot) => *slot = value,
                None => slots.push(value),
            }
        }
    }

    pub fn root<'a, V>(&self, slots: &'a [V], root: usize) -> &'a V {
        &slots[self.root_slots[root] as usize]
    }
}
