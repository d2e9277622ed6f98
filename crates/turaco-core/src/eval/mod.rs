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

use crate::graph::{Binary, Comparison, Logic, NodeId, Table, Unary};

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

    /// By a binary tree of choices, for a domain that has no tables.
    fn lookup(&mut self, table: Table, index: &Self::Value) -> Self::Value {
        search(self, table, index, -1..table.values().len() as i64 + 1)
    }
}

/// The entry at an index that lies among `places`, whose first and last stand for all that is outside the table.
fn search<D: Domain + ?Sized>(
    domain: &mut D,
    table: Table,
    index: &D::Value,
    places: std::ops::Range<i64>,
) -> D::Value {
    let middle = places.start + (places.end - places.start) / 2;
    if middle == places.start {
        return domain.number(table.get(middle as f64));
    }
    let (low, high) =
        (search(domain, table, index, places.start..middle), search(domain, table, index, middle..places.end));
    let border = domain.number(middle as f64);
    let is_low = domain.compare(Comparison::Less, index, &border);
    domain.select(&is_low, &low, &high)
}
