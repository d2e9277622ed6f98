//! From the range that a result must lie in to the ranges that its operands must lie in, rounded outward.

use std::f64::consts::{FRAC_PI_2, PI};

use super::forward::{self, defined};
use super::{Interval, LIBRARY_ERROR};
use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Unary};

/// The relative error of one correctly rounded operation, with room to spare.
const ROUNDING: f64 = 2.0 * f64::EPSILON;
/// A root's exponent is rounded, and the logarithm of the result multiplies that error.
const ROOT_ERROR: f64 = 1024.0 * f64::EPSILON;

/// An operand that cannot be NaN, and a range that it lies in.
pub(crate) type Demand = Option<(NodeId, Interval)>;

/// What it takes of the operands for `node` to have a value in `result`, which is not empty.
pub(crate) fn operands(node: Node, result: Interval, known: &[Interval]) -> [Demand; 2] {
    let range = |id: NodeId| known[id.index()];
    let both = |a, b, [first, second]: [Interval; 2]| [Some((a, first)), Some((b, second))];
    match node {
        Node::Input(_) | Node::Number(_) | Node::Truth(_) | Node::Lookup(..) | Node::Binary(Binary::Hypot, ..) => {
            [None, None]
        }
        Node::Unary(op, x) => [Some((x, unary(op, result, range(x)).meet(defined(op)))), None],
        Node::Binary(Binary::Mul, a, b) if a == b => [Some((a, base(result, range(a), 2.0))), None],
        Node::Binary(Binary::Pow, a, b) => {
            let exponent = range(b);
            let is_fixed = exponent.is_point() && exponent.is_finite() && exponent.low != 0.0;
            // A power is 1 for a base of 1 even if the exponent is NaN, which its range leaves out.
            let one = if result.contains(1.0) { Interval::TRUE } else { Interval::EMPTY };
            [is_fixed.then(|| (a, base(result, range(a), exponent.low).hull(one))), None]
        }
        Node::Binary(op, a, b) => both(a, b, binary(op, result, range(a), range(b))),
        Node::Compare(_, a, b) if !result.is_point() => both(a, b, [Interval::WHOLE; 2]),
        Node::Compare(op, a, b) => both(a, b, compare(op, result == Interval::TRUE, range(a), range(b))),
        Node::Logic(op, a, b) => {
            let decisive = Interval::truth(op == Logic::Or);
            let [then, otherwise] = [(Some(b), range(b)), (None, decisive)];
            if op == Logic::And {
                choice(result, a, range(a), then, otherwise)
            } else {
                choice(result, a, range(a), otherwise, then)
            }
        }
        Node::Not(x) => [Some((x, result.through(|x| 1.0 - x))), None],
        Node::Select(condition, then, otherwise) => {
            choice(result, condition, range(condition), (Some(then), range(then)), (Some(otherwise), range(otherwise)))
        }
    }
}

/// One side of a choice: its node, unless it is a fixed truth value, and its range.
type Side = (Option<NodeId>, Interval);

fn choice(result: Interval, condition: NodeId, truth: Interval, then: Side, otherwise: Side) -> [Demand; 2] {
    let is_open = |value: f64, side: Side| truth.contains(value) && !side.1.meet(result).is_empty();
    let taken = |holds: bool, side: Side| [Some((condition, Interval::truth(holds))), side.0.map(|id| (id, result))];
    match (is_open(1.0, then), is_open(0.0, otherwise)) {
        (true, true) => [Some((condition, truth)), None],
        (true, false) => taken(true, then),
        (false, true) => taken(false, otherwise),
        (false, false) => [Some((condition, Interval::EMPTY)), None],
    }
}

fn unary(op: Unary, result: Interval, x: Interval) -> Interval {
    let undo = |values: Interval, inverse: fn(f64) -> f64| {
        result.loosened(LIBRARY_ERROR).meet(values).through(inverse).loosened(LIBRARY_ERROR)
    };
    let quarter_turns = Interval::new(-FRAC_PI_2, FRAC_PI_2);
    match op {
        Unary::Neg => result.negated(),
        Unary::Sin | Unary::Cos | Unary::Tan => Interval::WHOLE,
        Unary::Asin => undo(quarter_turns, libm::sin),
        Unary::Acos => undo(Interval::new(0.0, PI), libm::cos),
        Unary::Atan => undo(quarter_turns, |y| if y.abs() < FRAC_PI_2 { libm::tan(y) } else { y * f64::INFINITY }),
        Unary::Sinh => undo(Interval::WHOLE, libm::asinh),
        Unary::Cosh => with_size(x, undo(Interval::at_least(1.0), libm::acosh)),
        Unary::Tanh => undo(Interval::UNIT, libm::atanh),
        Unary::Exp => undo(Interval::at_least(0.0), libm::log),
        Unary::Ln => undo(Interval::WHOLE, libm::exp),
        Unary::Log2 => undo(Interval::WHOLE, libm::exp2),
        Unary::Log10 => undo(Interval::WHOLE, |y| libm::pow(10.0, y)),
        Unary::Log1p => undo(Interval::WHOLE, libm::expm1),
        Unary::Sqrt => undo(Interval::at_least(0.0), |y| y * y),
        Unary::Floor => Interval::new(result.low.ceil(), result.high.floor() + 1.0),
    }
}

/// The values of `x` whose magnitude lies in `size`.
fn with_size(x: Interval, size: Interval) -> Interval {
    x.meet(size).hull(x.meet(size.negated()))
}

/// The values of `x` whose power lies in `result`.
fn base(result: Interval, x: Interval, exponent: f64) -> Interval {
    let root = |powers: Interval| {
        let powers = powers.loosened(LIBRARY_ERROR).meet(Interval::at_least(0.0));
        if exponent == 2.0 {
            return powers.through(f64::sqrt).loosened(ROUNDING);
        }
        powers.through(|y| y.abs().powf(exponent.recip())).loosened(ROOT_ERROR)
    };
    match (exponent % 2.0).abs() {
        1.0 => x.meet(root(result)).hull(x.meet(root(result.negated()).negated())),
        0.0 => with_size(x, root(result)),
        _ if x.low == f64::NEG_INFINITY => x,
        _ => root(result),
    }
}

fn binary(op: Binary, result: Interval, a: Interval, b: Interval) -> [Interval; 2] {
    let exact = result.loosened(ROUNDING);
    // An infinite operand absorbs the other, so it tells nothing about it.
    let solve = |other: Interval, op: Binary, x: Interval, y: Interval| {
        if other.is_finite() { forward::binary(op, x, y).loosened(ROUNDING) } else { Interval::WHOLE }
    };
    let factor = |other: Interval| {
        let nonzero = if exact.contains(0.0) { other } else { without(other, Interval::FALSE) };
        solve(other, Binary::Div, exact, nonzero)
    };
    match op {
        Binary::Add => [solve(b, Binary::Sub, exact, b), solve(a, Binary::Sub, exact, a)],
        Binary::Sub => [solve(b, Binary::Add, exact, b), solve(a, Binary::Sub, a, exact)],
        Binary::Mul => [factor(b), factor(a)],
        Binary::Div if b.contains(0.0) && !exact.is_finite() => [Interval::WHOLE, solve(a, Binary::Div, a, exact)],
        Binary::Div => [solve(b, Binary::Mul, exact, b), solve(a, Binary::Div, a, exact)],
        Binary::Pow | Binary::Atan2 | Binary::Hypot | Binary::Mod | Binary::Unknown => [Interval::WHOLE; 2],
    }
}

fn compare(op: Comparison, holds: bool, a: Interval, b: Interval) -> [Interval; 2] {
    match (op, holds) {
        (Comparison::Less, true) => [Interval::at_most(b.high.next_down()), Interval::at_least(a.low.next_up())],
        (Comparison::LessEqual, true) => [Interval::at_most(b.high), Interval::at_least(a.low)],
        (Comparison::Less, false) => [Interval::at_least(b.low), Interval::at_most(a.high)],
        (Comparison::LessEqual, false) => [Interval::at_least(b.low.next_up()), Interval::at_most(a.high.next_down())],
        (Comparison::Equal, true) => [b, a],
        (Comparison::Equal, false) => [without(a, b), without(b, a)],
    }
}

/// `x` less `other`, where that is a single value at one of its ends.
fn without(x: Interval, other: Interval) -> Interval {
    if !other.is_point() {
        return x;
    }
    let low = if x.low == other.low { x.low.next_up() } else { x.low };
    x.meet(Interval::new(low, if x.high == other.low { x.high.next_down() } else { x.high }))
}
