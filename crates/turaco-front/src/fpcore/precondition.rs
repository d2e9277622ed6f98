//! Splits `:pre` into a range for each input and a constraint for the rest.

use rustc_hash::FxHashSet;

use super::lower::Lowering;
use crate::builder::{Builder, Walker};
use turaco_core::Result;
use turaco_core::graph::{Comparison, Logic, Node, NodeId};
use turaco_core::program::Distribution;

/// What one clause says of one input.
enum Bound {
    /// With whether the input may equal the bound.
    Low(f64, bool),
    High(f64, bool),
    Among(Vec<f64>),
}

/// The operands of a tree of one logical operator, from left to right.
fn clauses(builder: &Builder, operator: Logic, root: NodeId) -> Vec<NodeId> {
    let (mut pending, mut clauses, mut seen) = (vec![root], Vec::new(), FxHashSet::default());
    while let Some(id) = pending.pop() {
        match builder.node(id) {
            _ if !seen.insert(id) => {}
            Node::Logic(op, a, b) if op == operator => pending.extend([b, a]),
            _ => clauses.push(id),
        }
    }
    clauses
}

fn comparison(builder: &Builder, clause: NodeId) -> Option<(usize, Bound)> {
    let Node::Compare(op, a, b) = builder.node(clause) else { return None };
    let (column, value, is_high) = match (builder.node(a), builder.node(b)) {
        (Node::Input(column), _) => (column, builder.constant(b)?, true),
        (_, Node::Input(column)) => (column, builder.constant(a)?, false),
        _ => return None,
    };
    let bound = match op {
        Comparison::Equal => Bound::Among(vec![value]),
        Comparison::Less | Comparison::LessEqual if is_high => Bound::High(value, op == Comparison::LessEqual),
        Comparison::Less | Comparison::LessEqual => Bound::Low(value, op == Comparison::LessEqual),
    };
    value.is_finite().then_some((column as usize, bound))
}

/// A comparison of an input with a constant, or several equalities of one input joined by `or`.
fn bound(builder: &Builder, clause: NodeId) -> Option<(usize, Bound)> {
    let mut options = clauses(builder, Logic::Or, clause).into_iter().map(|option| comparison(builder, option));
    let first = options.next()??;
    options.try_fold(first, |all, option| match (all, option?) {
        ((column, Bound::Among(mut values)), (other, Bound::Among(more))) if column == other => {
            values.extend(more);
            Some((column, Bound::Among(values)))
        }
        _ => None,
    })
}

impl Bound {
    fn admits(&self, value: f64) -> bool {
        match self {
            Self::Low(low, closed) => value > *low || (*closed && value == *low),
            Self::High(high, closed) => value < *high || (*closed && value == *high),
            Self::Among(values) => values.contains(&value),
        }
    }
}

impl Lowering<'_> {
    /// `is_integer` has an entry for each input.
    pub fn apply_precondition(&mut self, precondition: NodeId, is_integer: &[bool]) -> Result<()> {
        let never = |builder: &Builder| builder.error("no input satisfies this precondition", "check its bounds");
        if self.builder.decided(precondition) == Some(false) {
            return Err(never(&self.builder));
        }
        let clauses = clauses(&self.builder, Logic::And, precondition);
        let (mut bounds, mut columns): (Vec<Vec<Bound>>, _) =
            (is_integer.iter().map(|_| Vec::new()).collect(), Vec::new());
        for &clause in &clauses {
            let found = bound(&self.builder, clause);
            columns.push(found.as_ref().map(|(column, _)| *column));
            found.into_iter().for_each(|(column, bound)| bounds[column].push(bound));
        }
        let mut has_range = vec![false; bounds.len()];
        for (column, bounds) in bounds.iter().enumerate() {
            let (mut low, mut high, mut values) = (f64::NEG_INFINITY, f64::INFINITY, None);
            for bound in bounds {
                match bound {
                    Bound::Low(value, _) => low = low.max(*value),
                    Bound::High(value, _) => high = high.min(*value),
                    Bound::Among(among) => values = Some(among.clone()),
                }
            }
            if let (true, Ok(Distribution::Choice(whole))) = (is_integer[column], Distribution::integers(low, high)) {
                values.get_or_insert(whole);
            }
            let admitted = |value: &f64| bounds.iter().all(|bound| bound.admits(*value));
            let distribution = match values {
                Some(values) => Distribution::choice(values.into_iter().filter(admitted).collect()),
                None if (high - low).is_finite() => Distribution::uniform(low, high),
                None => continue,
            };
            let distribution = distribution.map_err(|_| never(&self.builder))?;
            self.builder.set_distribution(column, distribution);
            has_range[column] = true;
        }
        // Ranges stay out of the constraint, so that `--domain` can widen them.
        for (clause, column) in clauses.into_iter().zip(columns) {
            if !column.is_some_and(|column| has_range[column]) {
                self.assume(clause);
            }
        }
        Ok(())
    }
}
