//! From the ranges of the operands to the range of the result.
//!
//! Correctly rounded arithmetic is monotonic, so its own results at the ends are exact bounds: `0.5 - 0.5 * sin(x)`
//! is proved never to be negative. Library functions are rounded outward.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ptr;

use super::{Interval, LIBRARY_ERROR};
use turaco_core::eval::Domain;
use turaco_core::graph::{Binary, Comparison, Logic, NodeId, Table, Unary};

/// Evaluates over a box. Each result is cut down to what is already known of its node, and recorded there,
/// unless that list is empty.
pub struct Intervals<'a> {
    inputs: &'a [Interval],
    known: &'a mut [Interval],
    node: NodeId,
}

impl<'a> Intervals<'a> {
    pub fn new(inputs: &'a [Interval], known: &'a mut [Interval]) -> Self {
        Self { inputs, known, node: NodeId(0) }
    }

    fn record(&mut self, range: Interval) -> Interval {
        let Some(known) = self.known.get_mut(self.node.index()) else { return range };
        *known = known.meet(range);
        *known
    }
}

impl Domain for Intervals<'_> {
    type Value = Interval;

    fn enter(&mut self, node: NodeId) {
        self.node = node;
    }

    fn input(&mut self, column: usize) -> Interval {
        self.record(self.inputs[column])
    }

    fn number(&mut self, value: f64) -> Interval {
        self.record(Interval::point(value))
    }

    fn truth(&mut self, value: bool) -> Interval {
        self.record(Interval::truth(value))
    }

    fn unary(&mut self, op: Unary, x: &Interval) -> Interval {
        self.record(unary(op, *x))
    }

    fn binary(&mut self, op: Binary, a: &Interval, b: &Interval) -> Interval {
        // One slot for both operands means one value, not two from the same range.
        self.record(match op {
            Binary::Mul if ptr::eq(a, b) => a.magnitude().through(|x| x * x),
            Binary::Sub if ptr::eq(a, b) => a.through(|_| 0.0),
            op => binary(op, *a, *b),
        })
    }

    fn compare(&mut self, op: Comparison, a: &Interval, b: &Interval) -> Interval {
        let (may_hold, may_fail) = match op {
            _ if a.is_empty() || b.is_empty() => (false, false),
            Comparison::Less => (a.low < b.high, a.high >= b.low),
            Comparison::LessEqual => (a.low <= b.high, a.high > b.low),
            Comparison::Equal => (!a.meet(*b).is_empty(), !a.hull(*b).is_point()),
        };
        self.record(Interval::new(f64::from(!may_fail), f64::from(may_hold)))
    }

    fn logic(&mut self, op: Logic, a: &Interval, b: &Interval) -> Interval {
        self.record(match op {
            Logic::And => choose(*a, *b, Interval::FALSE),
            Logic::Or => choose(*a, Interval::TRUE, *b),
        })
    }

    fn not(&mut self, x: &Interval) -> Interval {
        self.record(x.through(|x| 1.0 - x))
    }

    fn lookup(&mut self, table: Table, index: &Interval) -> Interval {
        let end = if index.is_empty() || index.high < 0.0 { 0 } else { (index.high as usize).saturating_add(1) };
        let entries = table.values().take(end).skip(index.low as usize).filter(|entry| !entry.is_nan());
        self.record(entries.fold(Interval::EMPTY, Interval::including))
    }

    fn select(&mut self, condition: &Interval, then: &Interval, otherwise: &Interval) -> Interval {
        self.record(choose(*condition, *then, *otherwise))
    }
}

fn choose(condition: Interval, then: Interval, otherwise: Interval) -> Interval {
    let side = |truth: f64, range: Interval| if condition.contains(truth) { range } else { Interval::EMPTY };
    side(1.0, then).hull(side(0.0, otherwise))
}

/// Where an operator has a value.
pub(super) fn defined(op: Unary) -> Interval {
    match op {
        Unary::Asin | Unary::Acos => Interval::UNIT,
        Unary::Ln | Unary::Log2 | Unary::Log10 | Unary::Sqrt => Interval::at_least(0.0),
        Unary::Log1p => Interval::at_least(-1.0),
        Unary::Neg | Unary::Sin | Unary::Cos | Unary::Tan | Unary::Atan | Unary::Floor => Interval::WHOLE,
        Unary::Sinh | Unary::Cosh | Unary::Tanh | Unary::Exp => Interval::WHOLE,
    }
}

fn unary(op: Unary, x: Interval) -> Interval {
    let x = x.meet(defined(op));
    if x.is_empty() {
        return Interval::EMPTY;
    }
    let ends = |x: Interval| x.through(|x| op.apply(x));
    let wave = |crest: f64| {
        let range = ends(x).widened(LIBRARY_ERROR).meet(Interval::UNIT);
        let low = if passes(x, crest + PI, TAU) { -1.0 } else { range.low };
        Interval::new(low, if passes(x, crest, TAU) { 1.0 } else { range.high })
    };
    match op {
        Unary::Neg | Unary::Sqrt | Unary::Floor => ends(x),
        Unary::Sin => wave(FRAC_PI_2),
        Unary::Cos => wave(0.0),
        Unary::Tan if passes(x, FRAC_PI_2, PI) => Interval::WHOLE,
        Unary::Tan | Unary::Asin | Unary::Acos | Unary::Atan | Unary::Sinh | Unary::Ln | Unary::Log1p => {
            ends(x).widened(LIBRARY_ERROR)
        }
        Unary::Log2 | Unary::Log10 => ends(x).widened(LIBRARY_ERROR),
        Unary::Cosh => ends(x.magnitude()).widened(LIBRARY_ERROR).meet(Interval::at_least(1.0)),
        Unary::Tanh => ends(x).widened(LIBRARY_ERROR).meet(Interval::UNIT),
        Unary::Exp => ends(x).loosened(LIBRARY_ERROR).meet(Interval::at_least(0.0)),
    }
}

/// Whether the range may hold `phase` plus a multiple of `period`.
fn passes(x: Interval, phase: f64, period: f64) -> bool {
    let turns = x.through(|x| (x - phase) / period);
    let slack = LIBRARY_ERROR * (1.0 + turns.magnitude().high);
    !x.is_finite() || (turns.low - slack).ceil() <= turns.high + slack
}

pub(crate) fn binary(op: Binary, a: Interval, b: Interval) -> Interval {
    let corners = || a.corners(b, |a, b| op.apply(a, b));
    match op {
        Binary::Pow => power(a, b),
        Binary::Unknown => Interval::WHOLE,
        // An infinite side makes it infinite, even where the other is NaN.
        Binary::Hypot if a.is_empty() || b.is_empty() => a.hull(b).magnitude().meet(Interval::point(f64::INFINITY)),
        _ if a.is_empty() || b.is_empty() => Interval::EMPTY,
        Binary::Hypot => a
            .magnitude()
            .corners(b.magnitude(), |a, b| op.apply(a, b))
            .loosened(LIBRARY_ERROR)
            .meet(Interval::at_least(0.0)),
        Binary::Mod => {
            let is_short = b.is_point() && a.high - a.low < (1.0 - LIBRARY_ERROR) * b.low.abs();
            let (first, last) = (op.apply(a.low, b.low), op.apply(a.high, b.low));
            if is_short && b.is_finite() && first <= last { Interval::new(first, last) } else { b.including(0.0) }
        }
        Binary::Add | Binary::Sub => corners(),
        // A corner of zero times infinity is NaN, but beside it the product is zero.
        Binary::Mul if a.contains(0.0) || b.contains(0.0) => corners().including(0.0),
        Binary::Mul => corners(),
        Binary::Div if b.contains(0.0) => Interval::WHOLE,
        Binary::Div if a.contains(0.0) || !b.is_finite() => corners().including(0.0),
        Binary::Div => corners(),
        Binary::Atan2 if a.contains(0.0) && b.low <= 0.0 => Interval::new(-PI, PI),
        Binary::Atan2 => corners().widened(LIBRARY_ERROR).meet(Interval::new(-PI, PI)),
    }
}

fn power(base: Interval, exponent: Interval) -> Interval {
    // Either of these gives 1 even where the other operand is NaN.
    let mut range = if base.contains(1.0) || exponent.contains(0.0) { Interval::TRUE } else { Interval::EMPTY };
    if exponent.is_empty() {
        return range;
    }
    let size = |base: Interval| {
        let size = base.magnitude().corners(exponent, |base, exponent| base.abs().powf(exponent));
        size.loosened(LIBRARY_ERROR).meet(Interval::at_least(0.0))
    };
    range = range.hull(size(base.meet(Interval::at_least(0.0))));
    let negative = base.meet(Interval::at_most(0.0));
    let whole = Interval::new(exponent.low.ceil(), exponent.high.floor());
    if !whole.is_empty() {
        let parity = if whole.is_point() { (whole.low % 2.0).abs() } else { f64::NAN };
        range = if parity == 1.0 { range } else { range.hull(size(negative)) };
        range = if parity == 0.0 { range } else { range.hull(size(negative).negated()) };
    }
    if base.low == f64::NEG_INFINITY { range.hull(size(Interval::point(base.low))) } else { range }
}
