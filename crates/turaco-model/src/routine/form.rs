//! The form that every target is printed from: straight steps over arrays, each step made of formulas.

use turaco_core::eval::{Domain, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};

/// An index into a routine's arrays.
pub type ArrayId = usize;

/// The array that a routine is given: a row of the program's inputs.
pub const GIVEN: ArrayId = 0;

#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub len: usize,
    /// The values of a constant array. Routines of one network share these by name.
    pub table: Option<Vec<f64>>,
}

/// What an `Input` node of a formula stands for: `array[offset]`, or `array[offset + unit]` inside a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub array: ArrayId,
    pub offset: usize,
    pub by_unit: bool,
}

/// Some values, as nodes over a routine's reads.
#[derive(Clone, Debug)]
pub struct Formula {
    pub graph: Graph,
    pub roots: Vec<NodeId>,
    pub tape: Tape,
    /// Whether all that it takes the floor of lies from 0 to 2^31, where a cast to an integer is quicker.
    pub has_small_floors: bool,
}

impl Formula {
    pub fn new(graph: Graph, roots: Vec<NodeId>) -> Self {
        Self { tape: Tape::new(&graph, &roots), graph, roots, has_small_floors: false }
    }

    fn cost(&self) -> u64 {
        self.graph.cone_cost(&self.roots)
    }

    /// The roots' values, with `read` giving those of the `Input` nodes.
    pub fn run<D: Domain<Value: Clone>>(
        &self,
        domain: &mut D,
        read: impl FnMut(&mut D, usize) -> D::Value,
    ) -> Vec<D::Value> {
        self.tape.run(&mut Bound { inner: domain, read })
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    /// `target[k] = roots[k]`
    Fill { target: ArrayId, formula: Formula },
    /// `targets[k][unit] = roots[k]`, for each unit.
    Map { targets: Vec<ArrayId>, formula: Formula, units: usize },
    /// `target[k] = Σ roots[k]` over the units, in `lanes` interleaved sums so that compilers may use vectors.
    Sum { target: ArrayId, formula: Formula, units: usize, lanes: usize },
    /// `target[j] = biases[j] + Σ source[i] * weights[i][j]`
    Dense { target: ArrayId, source: ArrayId, weights: ArrayId, biases: Option<ArrayId> },
    /// `target[j] = table[row[0]][j]`
    Lookup { target: ArrayId, table: ArrayId, row: ArrayId },
    /// While `state[0]` is negative, which is at most `most` times: the steps, and then `state[0] = next[0]`.
    /// The steps are also safe for any other state, so a target without branches may take them anyway.
    Repeat { state: ArrayId, steps: Vec<Step>, next: ArrayId, most: usize },
}

impl Step {
    fn targets(&self) -> &[ArrayId] {
        match self {
            Self::Fill { target, .. }
            | Self::Sum { target, .. }
            | Self::Dense { target, .. }
            | Self::Lookup { target, .. }
            | Self::Repeat { state: target, .. } => std::slice::from_ref(target),
            Self::Map { targets, .. } => targets,
        }
    }

    fn sources(&self, reads: &[Read]) -> Vec<ArrayId> {
        match self {
            Self::Fill { formula, .. } | Self::Map { formula, .. } | Self::Sum { formula, .. } => {
                let cone = formula.graph.cone(&formula.roots, |id| formula.graph.folded(id)).into_iter();
                let read = |id| if let Node::Input(read) = formula.graph.node(id) { Some(read as usize) } else { None };
                cone.filter_map(read).map(|read| reads[read].array).collect()
            }
            Self::Dense { source, weights, biases, .. } => [*source, *weights].into_iter().chain(*biases).collect(),
            Self::Lookup { table, row, .. } => vec![*table, *row],
            Self::Repeat { steps, .. } => steps.iter().flat_map(|step| step.sources(reads)).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub arrays: Vec<Array>,
    /// The first are the program's inputs, in order.
    pub reads: Vec<Read>,
    /// The last one fills the last array, which is the result.
    pub steps: Vec<Step>,
}

impl Routine {
    pub fn result(&self) -> ArrayId {
        self.arrays.len() - 1
    }

    pub fn results(&self) -> usize {
        self.arrays[self.result()].len
    }

    /// Operations for one row, in the unit of [`Graph::nodes_cost`].
    pub fn cost(&self) -> u64 {
        let cost = |step: &Step| match step {
            Step::Fill { formula, .. } => formula.cost(),
            Step::Map { formula, units, .. } => *units as u64 * formula.cost(),
            Step::Sum { formula, units, .. } => *units as u64 * (formula.cost() + formula.roots.len() as u64),
            Step::Dense { weights, .. } => 2 * self.arrays[*weights].len as u64,
            // Few rows repeat.
            Step::Lookup { .. } | Step::Repeat { .. } => 1,
        };
        self.steps.iter().map(cost).sum()
    }

    /// Whether the result depends on each array.
    pub fn arrays_read(&self) -> Vec<bool> {
        let mut read = vec![false; self.arrays.len()];
        read[self.result()] = true;
        for step in self.steps.iter().rev() {
            if step.targets().iter().any(|&target| read[target]) {
                step.sources(&self.reads).into_iter().for_each(|source| read[source] = true);
            }
        }
        read
    }

    /// Drops the steps that the result does not depend on, which compilers would warn of.
    pub fn pruned(mut self) -> Self {
        let read = self.arrays_read();
        self.steps.retain(|step| step.targets().iter().any(|&target| read[target]));
        self
    }

    /// Whether the part of a table that it reads depends on the row.
    pub fn has_lookups(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Lookup { .. }))
    }
}

/// Another domain, with a new meaning for its inputs.
struct Bound<'a, D, F> {
    inner: &'a mut D,
    read: F,
}

impl<D: Domain, F: FnMut(&mut D, usize) -> D::Value> Domain for Bound<'_, D, F> {
    type Value = D::Value;

    fn enter(&mut self, node: NodeId) {
        self.inner.enter(node);
    }

    fn input(&mut self, column: usize) -> D::Value {
        (self.read)(self.inner, column)
    }

    fn number(&mut self, value: f64) -> D::Value {
        self.inner.number(value)
    }

    fn truth(&mut self, value: bool) -> D::Value {
        self.inner.truth(value)
    }

    fn unary(&mut self, op: Unary, x: &D::Value) -> D::Value {
        self.inner.unary(op, x)
    }

    fn binary(&mut self, op: Binary, a: &D::Value, b: &D::Value) -> D::Value {
        self.inner.binary(op, a, b)
    }

    fn compare(&mut self, op: Comparison, a: &D::Value, b: &D::Value) -> D::Value {
        self.inner.compare(op, a, b)
    }

    fn logic(&mut self, op: Logic, a: &D::Value, b: &D::Value) -> D::Value {
        self.inner.logic(op, a, b)
    }

    fn not(&mut self, x: &D::Value) -> D::Value {
        self.inner.not(x)
    }

    fn select(&mut self, condition: &D::Value, then: &D::Value, otherwise: &D::Value) -> D::Value {
        self.inner.select(condition, then, otherwise)
    }
}
