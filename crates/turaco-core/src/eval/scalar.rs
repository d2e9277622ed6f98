//! Plain numbers: the meaning that every other domain is tested against.

use super::Domain;
use crate::graph::{self, Binary, Comparison, Logic, Table, Unary};

/// Evaluates at one input row.
pub struct Scalar<'a>(pub &'a [f64]);

impl Domain for Scalar<'_> {
    type Value = f64;

    fn input(&mut self, column: usize) -> f64 {
        self.0[column]
    }

    fn number(&mut self, value: f64) -> f64 {
        value
    }

    fn truth(&mut self, value: bool) -> f64 {
        f64::from(value)
    }

    fn unary(&mut self, op: Unary, x: &f64) -> f64 {
        op.apply(*x)
    }

    fn binary(&mut self, op: Binary, a: &f64, b: &f64) -> f64 {
        op.apply(*a, *b)
    }

    fn compare(&mut self, op: Comparison, a: &f64, b: &f64) -> f64 {
        op.apply(*a, *b)
    }

    fn logic(&mut self, op: Logic, a: &f64, b: &f64) -> f64 {
        op.apply(*a, *b)
    }

    fn not(&mut self, x: &f64) -> f64 {
        1.0 - x
    }

    fn lookup(&mut self, table: Table, index: &f64) -> f64 {
        table.get(*index)
    }

    fn select(&mut self, condition: &f64, then: &f64, otherwise: &f64) -> f64 {
        graph::select(*condition, *then, *otherwise)
    }
}
