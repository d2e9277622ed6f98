//! The part of a program that chooses the path, over just the inputs that it reads.

use rustc_hash::FxHashMap;

use super::interval::Interval;
use turaco_core::eval::Tape;
use turaco_core::graph::{Node, NodeId};
use turaco_core::program::{Distribution, Input, Site};
use turaco_core::{Problem, Rows};

/// The most numbers that one batch of rows may hold while it is routed.
const BATCH_NUMBERS: usize = 1 << 21;

/// Searching and sampling work on this alone, so that their cost does not depend on what the outputs cost.
#[derive(Clone, Debug)]
pub(super) struct Routing {
    /// Has the sites and the constraint, and no outputs.
    pub program: Problem,
    /// The original column of each of its inputs.
    pub columns: Vec<usize>,
    constraint: Option<Tape>,
}

impl Routing {
    pub fn new(original: &Problem, inputs: &[Input]) -> Self {
        let roots: Vec<NodeId> = original.routing_nodes().into_iter().chain(original.constraint).collect();
        let (mut program, mut columns) = (Problem::default(), Vec::new());
        let mut copies = FxHashMap::<NodeId, NodeId>::default();
        for id in original.graph.cone(&roots, |id| original.graph.folded(id)) {
            let node = match original.graph.folded(id) {
                Node::Input(column) => {
                    columns.push(column as usize);
                    Node::Input(columns.len() as u32 - 1)
                }
                node => node.map(|operand| copies[&operand]),
            };
            copies.insert(id, program.graph.push(node));
        }
        let copy = |site: &Site| Site { condition: copies[&site.condition], reached: copies[&site.reached], ..*site };
        program.sites = original.sites.iter().map(copy).collect();
        program.inputs = columns.iter().map(|&column| inputs[column].clone()).collect();
        program.constraint = original.constraint.map(|id| copies[&id]);
        let constraint = program.constraint.map(|id| Tape::new(&program.graph, &[id]));
        Self { program, columns, constraint }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The work of routing one row, in nodes.
    pub fn cost(&self) -> usize {
        1 + self.program.graph.len() + self.program.sites.len()
    }

    /// How many rows to route at a time: a power of two, which suits a Sobol sequence.
    pub fn batch(&self) -> usize {
        1 << (BATCH_NUMBERS / (1 + self.width() + self.program.sites.len() / 4)).clamp(64, 8192).ilog2()
    }

    pub fn distribution(&self, column: usize) -> &Distribution {
        &self.program.inputs[column].distribution
    }

    pub fn domain(&self) -> Vec<Interval> {
        self.program.inputs.iter().map(|input| input.distribution.bounds().into()).collect()
    }

    /// For each row, whether it meets the program's constraint.
    pub fn admits(&self, rows: &Rows) -> Vec<bool> {
        match &self.constraint {
            Some(tape) => tape.run_rows(rows).values().iter().map(|&truth| truth == 1.0).collect(),
            None => vec![true; rows.len()],
        }
    }

    /// The columns of full rows that routing reads.
    pub fn project<'a>(&self, rows: impl ExactSizeIterator<Item = &'a [f64]>) -> Rows {
        let mut projected = Rows::filled(rows.len(), self.width(), 0.0);
        for (index, row) in rows.enumerate() {
            projected.row_mut(index).iter_mut().zip(&self.columns).for_each(|(cell, &column)| *cell = row[column]);
        }
        projected
    }

    /// Writes routing's values into their columns of a full row.
    pub fn embed<T: Copy>(&self, values: &[T], row: &mut [T]) {
        self.columns.iter().zip(values).for_each(|(&column, &value)| row[column] = value);
    }
}
