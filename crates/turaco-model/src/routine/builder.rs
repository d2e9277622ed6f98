//! Puts a routine together step by step.

use rustc_hash::FxHashMap;

use super::form::{Array, ArrayId, Formula, GIVEN, Read, Routine, Step};
use super::rewrite::rewrite;
use super::style::{Precision, Style, Target};
use crate::slopes::{Slope, Writer, write_slopes};
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId};
use turaco_core::program::Bounds;

/// Interleaved sums in a loop: enough for the widest vectors of f64, or to hide the latency of narrow ones.
const LANES: usize = 8;

pub struct Builder<'a> {
    pub style: Style<'a>,
    /// Where the steps' formulas are drafted. An `Input` node is one of the routine's reads.
    pub graph: Graph,
    lanes: usize,
    routine: Routine,
    known: FxHashMap<Read, usize>,
}

impl<'a> Builder<'a> {
    pub fn new(style: Style<'a>) -> Self {
        Self::start(style, style.inputs.len(), if style.has_loops() { LANES } else { 1 })
    }

    /// For a routine that is given so many numbers, which are not the program's inputs.
    pub fn with_given(style: Style<'a>, given: usize) -> Self {
        Self::start(Style { inputs: &[], ..style }, given, 1)
    }

    /// For a routine whose operations are only counted, so that nothing is padded.
    pub fn counting(given: usize) -> Self {
        Self::start(Style { target: Target::C, precision: Precision::F64, inputs: &[] }, given, 1)
    }

    fn start(style: Style<'a>, given: usize, lanes: usize) -> Self {
        let routine = Routine { arrays: Vec::new(), reads: Vec::new(), steps: Vec::new() };
        let mut builder = Self { style, graph: Graph::default(), lanes, routine, known: FxHashMap::default() };
        builder.array("x", given);
        builder.elements(GIVEN);
        builder
    }

    /// The count of units once a sum's tables are padded to whole groups of lanes.
    pub fn padded(&self, units: usize) -> usize {
        if units > self.lanes { units.next_multiple_of(self.lanes) } else { units }
    }

    /// The derivatives of some values by some of the routine's reads, less those that are always zero.
    pub fn slopes(&mut self, roots: &[NodeId], reads: impl IntoIterator<Item = usize>) -> Vec<Slope> {
        write_slopes(&Tape::new(&self.graph, roots), reads, &mut self.graph)
    }

    /// The derivative of a value by one element of an array.
    pub fn slope_by(&mut self, value: NodeId, element: NodeId) -> NodeId {
        self.slopes_by(&[value], element)[0]
    }

    pub fn slopes_by(&mut self, values: &[NodeId], element: NodeId) -> Vec<NodeId> {
        let Node::Input(read) = self.graph.node(element) else { unreachable!("an element is a read") };
        let mut slopes = vec![self.number(0.0); values.len()];
        self.slopes(values, [read as usize]).into_iter().for_each(|slope| slopes[slope.root] = slope.node);
        slopes
    }

    /// Copies nodes of the model's graph.
    pub fn copy(&mut self, graph: &Graph, roots: &[NodeId]) -> Vec<NodeId> {
        Tape::new(graph, roots).run(&mut Writer(&mut self.graph))
    }

    pub fn table(&mut self, name: String, values: Vec<f64>) -> ArrayId {
        let known = self.routine.arrays.iter().position(|array| array.name == name);
        known.unwrap_or_else(|| {
            self.routine.arrays.push(Array { name, len: values.len(), table: Some(values) });
            self.routine.result()
        })
    }

    pub fn elements(&mut self, array: ArrayId) -> Vec<NodeId> {
        (0..self.routine.arrays[array].len).map(|offset| self.read(Read { array, offset, by_unit: false })).collect()
    }

    /// `array[offset + unit]`, for the formula of a loop.
    pub fn by_unit(&mut self, array: ArrayId, offset: usize) -> NodeId {
        self.read(Read { array, offset, by_unit: true })
    }

    /// One of the values for each unit, for the formula of a loop. They get a table only if they differ.
    pub fn per_unit(&mut self, name: String, values: Vec<f64>) -> NodeId {
        if values.iter().all(|&value| value == values[0]) {
            return self.number(values[0]);
        }
        let table = self.table(name, values);
        self.by_unit(table, 0)
    }

    /// The value, moved within each unit's own bounds. NaN stays.
    pub fn clamp_units(&mut self, prefix: &str, mut value: NodeId, bounds: &[Bounds]) -> NodeId {
        let floors = bounds.iter().map(|bounds| bounds.low.unwrap_or(f64::NEG_INFINITY)).collect();
        let ceilings = bounds.iter().map(|bounds| bounds.high.unwrap_or(f64::INFINITY)).collect();
        for (name, bounds, is_floor) in [("floors", floors, true), ("ceilings", ceilings, false)] {
            let bound = self.per_unit(format!("{prefix}_{name}"), bounds);
            if !self.graph.constant(bound).is_some_and(f64::is_infinite) {
                let (lesser, greater) = if is_floor { (value, bound) } else { (bound, value) };
                value = self.choose((lesser, Comparison::Less, greater), bound, value);
            }
        }
        value
    }

    /// `if a op b { then } else { otherwise }`
    pub fn choose(&mut self, (a, op, b): (NodeId, Comparison, NodeId), then: NodeId, otherwise: NodeId) -> NodeId {
        let condition = self.graph.push(Node::Compare(op, a, b));
        self.graph.push(Node::Select(condition, then, otherwise))
    }

    /// The result of a [`Step::Dense`] whose elements, in order, are these values.
    pub fn dense_result(&mut self, values: &[NodeId]) -> Option<ArrayId> {
        let Node::Input(read) = self.graph.node(*values.first()?) else { return None };
        let array = self.routine.reads[read as usize].array;
        let is_dense =
            self.routine.steps.iter().any(|step| matches!(step, Step::Dense { target, .. } if *target == array));
        (is_dense && self.elements(array) == values).then_some(array)
    }

    pub fn fill(&mut self, name: &str, values: &[NodeId]) -> ArrayId {
        let (target, formula) = (self.array(name, values.len()), self.formula(values));
        self.routine.steps.push(Step::Fill { target, formula });
        target
    }

    /// As [`Self::fill`], for values that take the floor only of what lies from 0 to 2^31.
    pub fn fill_small(&mut self, name: &str, values: &[NodeId]) -> ArrayId {
        let (target, formula) = (self.array(name, values.len()), self.formula(values));
        self.routine.steps.push(Step::Fill { target, formula: Formula { has_small_floors: true, ..formula } });
        target
    }

    /// The values, as the elements of a new array.
    pub fn stored(&mut self, name: &str, values: &[NodeId]) -> Vec<NodeId> {
        let array = self.fill(name, values);
        self.elements(array)
    }

    /// Makes an array for each named value.
    pub fn map(&mut self, units: usize, values: &[(String, NodeId)]) -> Vec<ArrayId> {
        let targets: Vec<ArrayId> = values.iter().map(|(name, _)| self.array(name, units)).collect();
        let formula = self.formula(&values.iter().map(|(_, value)| *value).collect::<Vec<_>>());
        self.routine.steps.push(Step::Map { targets: targets.clone(), formula, units });
        targets
    }

    /// The sum of each value over the units.
    pub fn sum(&mut self, name: &str, units: usize, values: &[NodeId]) -> Vec<NodeId> {
        let (target, formula) = (self.array(name, values.len()), self.formula(values));
        let lanes = if units.is_multiple_of(self.lanes) { self.lanes } else { 1 };
        self.routine.steps.push(Step::Sum { target, formula, units, lanes });
        self.elements(target)
    }

    pub fn dense(&mut self, name: &str, source: ArrayId, weights: ArrayId, biases: Option<ArrayId>) -> ArrayId {
        let target = self.array(name, self.routine.arrays[weights].len / self.routine.arrays[source].len);
        self.routine.steps.push(Step::Dense { target, source, weights, biases });
        target
    }

    /// See [`Step::Lookup`].
    pub fn lookup(&mut self, name: &str, table: ArrayId, row: ArrayId, width: usize) -> ArrayId {
        let target = self.array(name, width);
        self.routine.steps.push(Step::Lookup { target, table, row });
        target
    }

    /// See [`Step::Repeat`]. `body` gives the array that holds the next state.
    pub fn repeat(&mut self, state: ArrayId, most: usize, body: impl FnOnce(&mut Self) -> ArrayId) {
        let (first, next) = (self.routine.steps.len(), body(self));
        let steps = self.routine.steps.split_off(first);
        self.routine.steps.push(Step::Repeat { state, steps, next, most });
    }

    pub fn finish(mut self, results: &[NodeId]) -> Routine {
        self.fill("y", results);
        let is_unrolled = self.style.target.is_shader() && !self.routine.has_lookups();
        if is_unrolled { self.routine.unrolled() } else { self.routine.pruned() }
    }

    pub fn number(&mut self, value: f64) -> NodeId {
        self.graph.number(value)
    }

    /// Leaves out a zero, so that the code reads as a person would write it.
    pub fn add(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.unless_neutral(Binary::Add, 0.0, a, b)
    }

    pub fn multiply(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.unless_neutral(Binary::Mul, 1.0, a, b)
    }

    fn unless_neutral(&mut self, op: Binary, neutral: f64, a: NodeId, b: NodeId) -> NodeId {
        match [a, b].map(|operand| self.graph.constant(operand) == Some(neutral)) {
            [true, _] => b,
            [_, true] => a,
            _ => self.graph.binary(op, a, b),
        }
    }

    fn array(&mut self, name: &str, len: usize) -> ArrayId {
        self.routine.arrays.push(Array { name: name.to_owned(), len, table: None });
        self.routine.result()
    }

    fn read(&mut self, read: Read) -> NodeId {
        let index = *self.known.entry(read).or_insert_with(|| {
            self.routine.reads.push(read);
            self.routine.reads.len() - 1
        });
        self.graph.push(Node::Input(index as u32))
    }

    fn formula(&self, values: &[NodeId]) -> Formula {
        rewrite(&Tape::new(&self.graph, values), self.style)
    }
}
