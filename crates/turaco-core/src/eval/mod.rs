//! One evaluation loop, run by several kinds of value.

mod batch;
mod block;
mod dual;
mod lanes;
mod scalar;
mod tape;

pub use block::Block;
pub use dual::{Dual, Tangent};
pub use lanes::BLOCK;
pub use lanes::{Lanes, Truths};
pub use scalar::Scalar;
pub use tape::Tape;

use crate::graph::{Binary, Comparison, Logic, NodeId, Unary};

/// A meaning for each operator: numbers, blocks of numbers, intervals, series or generated code.
pub trait Domain {
    /// Stands for a number or a truth value, as the node has it.
    type Value;

    /// Tells which node is computed next, for domains that report where something happened.
    #[inline(always)]
    fn enter(&mut self, _node: NodeId) {}

    fn input(&mut self, column: usize) -> Self::Value;
    fn number(&mut self, value: f64) -> Self::Value;
    fn truth(&mut self, value: bool) -> Self::Value;
    fn unary(&mut self, op: Unary, x: &Self::Value) -> Self::Value;
    fn binary(&mut self, op: Binary, a: &Self::Value, b: &Self::Value) -> Self::Value;
    fn compare(&mut self, op: Comparison, a: &Self::Value, b: &Self::Value) -> Self::Value;
    fn logic(&mut self, op: Logic, a: &Self::Value, b: &Self::Value) -> Self::Value;
    fn not(&mut self, x: &Self::Value) -> Self::Value;
    fn select(&mut self, condition: &Self::Value, then: &Self::Value, otherwise: &Self::Value) -> Self::Value;
}
