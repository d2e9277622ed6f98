//! Runs a trace under a set of tilde rules, and remembers where they first fail.

use std::ptr;

use super::series::Tilde;
use super::{Cause, Divergence};
use turaco_core::Problem;
use turaco_core::eval::{Domain, Tape};
use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Table, Unary};
use turaco_core::program::Decisions;

/// What the complexity needs of one output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    /// The value at the centre, or a bound on its magnitude.
    pub centre: f64,
    /// The tilde of all but the constant term.
    pub variation: Tilde,
}

/// Each operator gives nothing where its series may not converge.
pub(super) trait Rules {
    type Value: Clone;
    /// Whether constant expressions count as their values, rather than as written.
    const FOLDS: bool;

    fn input(&self, column: usize) -> Option<Self::Value>;
    fn number(&self, value: f64) -> Self::Value;
    fn unary(&self, op: Unary, x: &Self::Value) -> Option<Self::Value>;
    fn binary(&self, op: Binary, a: &Self::Value, b: &Self::Value) -> Option<Self::Value>;
    fn size(&self, value: &Self::Value) -> Size;
}

/// The size of each output on the path that made these decisions.
pub(super) fn sizes<R: Rules>(rules: R, program: &Problem, decisions: &Decisions) -> Result<Vec<Size>, Divergence> {
    let graph = &program.graph;
    let read = |id: NodeId| match if R::FOLDS { graph.folded(id) } else { graph.node(id) } {
        // No graph holds a choice between one node and itself, so that form can stand for "this operand".
        node @ Node::Select(condition, then, otherwise) => decisions.truth(condition).map_or(node, |holds| {
            let side = if holds { then } else { otherwise };
            Node::Select(side, side, side)
        }),
        node => node,
    };
    let mut calculus = Calculus { rules, node: NodeId(0) };
    let outputs = Tape::with(graph, &program.output_nodes(), read).run(&mut calculus);
    let size = |output: Outcome<R>| match output {
        Ok(value) => Ok(calculus.rules.size(&value)),
        Err((node, cause)) => Err(Divergence { span: graph.span(node), cause }),
    };
    outputs.into_iter().map(size).collect()
}

struct Calculus<R> {
    rules: R,
    node: NodeId,
}

type Outcome<R> = Result<<R as Rules>::Value, (NodeId, Cause)>;

impl<R: Rules> Calculus<R> {
    fn checked(&self, value: Option<R::Value>) -> Outcome<R> {
        let value = value.ok_or((self.node, Cause::NoSeries))?;
        let size = self.rules.size(&value);
        if size.centre.is_finite() && size.variation.is_finite() {
            Ok(value)
        } else {
            Err((self.node, Cause::Overflow))
        }
    }

    /// Truth values, and choices that the path leaves open, are steps.
    fn step(&self) -> Outcome<R> {
        Err((self.node, Cause::NoSeries))
    }
}

fn operand<V, E: Copy>(outcome: &Result<V, E>) -> Result<&V, E> {
    outcome.as_ref().map_err(|failure| *failure)
}

impl<R: Rules> Domain for Calculus<R> {
    type Value = Outcome<R>;

    fn enter(&mut self, node: NodeId) {
        self.node = node;
    }

    fn input(&mut self, column: usize) -> Self::Value {
        self.checked(self.rules.input(column))
    }

    fn number(&mut self, value: f64) -> Self::Value {
        self.checked(Some(self.rules.number(value)))
    }

    fn truth(&mut self, _: bool) -> Self::Value {
        self.step()
    }

    fn unary(&mut self, op: Unary, x: &Self::Value) -> Self::Value {
        self.checked(self.rules.unary(op, operand(x)?))
    }

    fn binary(&mut self, op: Binary, a: &Self::Value, b: &Self::Value) -> Self::Value {
        if op == Binary::Unknown {
            return Err((self.node, Cause::Unknown));
        }
        self.checked(self.rules.binary(op, operand(a)?, operand(b)?))
    }

    fn compare(&mut self, _: Comparison, _: &Self::Value, _: &Self::Value) -> Self::Value {
        self.step()
    }

    fn logic(&mut self, _: Logic, _: &Self::Value, _: &Self::Value) -> Self::Value {
        self.step()
    }

    fn not(&mut self, _: &Self::Value) -> Self::Value {
        self.step()
    }

    fn lookup(&mut self, _: Table, _: &Self::Value) -> Self::Value {
        self.step()
    }

    fn select(&mut self, _: &Self::Value, then: &Self::Value, otherwise: &Self::Value) -> Self::Value {
        if ptr::eq(then, otherwise) { then.clone() } else { self.step() }
    }
}
