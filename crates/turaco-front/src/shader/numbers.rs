//! Arithmetic as a GPU does it: integers wrap around at 32 bits, and constants are computed in f32.

use naga::{BinaryOperator, Scalar, ScalarKind};
use rustc_hash::{FxHashMap, FxHashSet};
use turaco_core::Result;
use turaco_core::graph::{Binary, Node, NodeId};
use turaco_core::program::signature::ShaderLanguage;

use super::{BITS, unsupported};
use crate::builder::{Builder, Relation, Value};

const WRAP: f64 = 4_294_967_296.0;
/// Two factors whose product passes this are multiplied in halves, since f64 would lose its last digits.
const EXACT: f64 = 9_007_199_254_740_992.0;
const HALF: f64 = 65_536.0;

type Range = (f64, f64);

/// The number as it was most likely written: 0.1 and not 0.10000000149.
pub(crate) fn widen(number: f32) -> f64 {
    if number.fract() == 0.0 && f64::from(number.abs()) <= WRAP {
        return number.into();
    }
    format!("{number:e}").parse().unwrap_or(number.into())
}

/// A result with its constants computed in f32, so that `for (t = 0.; t < 1.; t += .1)` makes as many turns as on a GPU,
/// and a hash of a loop's counter has the GPU's digits.
pub(super) fn settle(builder: &mut Builder, value: Value, scalar: Scalar) -> Result<Value> {
    if scalar != Scalar::F32 {
        return Ok(value);
    }
    builder.broadcast([&value], &mut |builder, [id]| {
        let is_number = builder.constant(id).is_some_and(f64::is_finite) && !builder.is_truth(id);
        let single = is_number.then(|| in_single(builder, id)).filter(|single| single.is_finite());
        Ok(single.map_or(id, |single| builder.number(widen(single))))
    })
}

/// The value of a constant node. Its operands were settled, so the walk ends within one built-in function.
fn in_single(builder: &Builder, id: NodeId) -> f32 {
    let operand = |id: NodeId| f64::from(in_single(builder, id));
    (match builder.node(id) {
        Node::Unary(op, x) => op.apply(operand(x)),
        Node::Binary(op, a, b) => op.apply(operand(a), operand(b)),
        _ => builder.constant(id).unwrap_or(f64::NAN),
    }) as f32
}

pub(super) fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar.kind, ScalarKind::Sint | ScalarKind::Uint)
}

fn whole_range(kind: ScalarKind) -> Range {
    if kind == ScalarKind::Uint { (0.0, WRAP - 1.0) } else { (-WRAP / 2.0, WRAP / 2.0 - 1.0) }
}

fn hull(values: impl IntoIterator<Item = f64>) -> Range {
    turaco_core::rows::extent(values.into_iter())
}

/// The bits of `x` that `mask` has, as a number from 0 up. Each run of ones gives one term.
fn masked(builder: &mut Builder, x: NodeId, mask: u32) -> NodeId {
    let (mut sum, mut rest) = (builder.number(0.0), u64::from(mask));
    while rest != 0 {
        let low = 1u64 << rest.trailing_zeros();
        let high = 1u64 << (rest + low).trailing_zeros();
        rest -= high - low;
        let [low, high] = [low as f64, high as f64];
        sum = builder.formula([sum, x], |[sum, x]| sum + (low * (x / low).floor() - high * (x / high).floor()));
    }
    sum
}

/// What is known of the integers so far.
pub(super) struct Numbers {
    language: ShaderLanguage,
    /// Bounds on results, so that a counter needs no operations to wrap it.
    ranges: FxHashMap<NodeId, Range>,
    /// The nodes that are not computed in f32.
    pub exact: FxHashSet<NodeId>,
}

impl Numbers {
    pub fn new(language: ShaderLanguage) -> Self {
        Self { language, ranges: FxHashMap::default(), exact: FxHashSet::default() }
    }

    fn range(&mut self, builder: &Builder, id: NodeId, kind: ScalarKind) -> Range {
        let range = match (builder.constant(id), self.ranges.get(&id), builder.node(id)) {
            (Some(value), ..) => return (value, value),
            (_, Some(&range), _) => return range,
            (_, _, Node::Select(_, then, otherwise)) => {
                let (a, b) = (self.range(builder, then, kind), self.range(builder, otherwise, kind));
                hull([a.0, a.1, b.0, b.1])
            }
            _ => whole_range(kind),
        };
        self.ranges.insert(id, range);
        range
    }

    /// Notes that `result` is computed from `operands` with no rounding.
    pub fn keep_exact(&mut self, builder: &Builder, result: NodeId, operands: &[NodeId]) -> NodeId {
        self.exact.extend(operands);
        let mut pending = vec![result];
        while let Some(id) = pending.pop() {
            if !builder.is_truth(id) && self.exact.insert(id) {
                pending.extend(builder.node(id).operands());
            }
        }
        result
    }

    /// Brings a whole number within `range` into its type.
    fn wrap(&mut self, builder: &mut Builder, id: NodeId, range: Range, kind: ScalarKind) -> NodeId {
        let whole = whole_range(kind);
        if whole.0 <= range.0 && range.1 <= whole.1 {
            self.ranges.insert(id, range);
            return id;
        }
        let wrapped =
            builder.formula([id], |[x]| x - WRAP * (if whole.0 < 0.0 { x - whole.0 } else { x } / WRAP).floor());
        builder.constant(wrapped).map_or(wrapped, |value| builder.number(value))
    }

    /// `+ - * / %` on two numbers of one type.
    pub fn arithmetic(
        &mut self,
        builder: &mut Builder,
        op: BinaryOperator,
        scalar: Scalar,
        a: NodeId,
        b: NodeId,
    ) -> NodeId {
        let plain = match op {
            BinaryOperator::Add => Some(Binary::Add),
            BinaryOperator::Subtract => Some(Binary::Sub),
            BinaryOperator::Multiply => Some(Binary::Mul),
            BinaryOperator::Divide => Some(Binary::Div),
            _ => None,
        };
        let result = match plain {
            _ if is_integer(scalar) => self.integer(builder, plain, scalar.kind, a, b),
            Some(op) => builder.binary(op, a, b),
            None => builder.formula([a, b], |[a, b]| a - b * (a / b).trunc()),
        };
        if is_integer(scalar) || scalar.width > 4 { self.keep_exact(builder, result, &[a, b]) } else { result }
    }

    /// With no operator, the remainder.
    fn integer(
        &mut self,
        builder: &mut Builder,
        op: Option<Binary>,
        kind: ScalarKind,
        a: NodeId,
        mut b: NodeId,
    ) -> NodeId {
        let (left, right) = (self.range(builder, a, kind), self.range(builder, b, kind));
        if let Some(op) = op.filter(|&op| op != Binary::Div) {
            let range = hull([left.0, left.1].into_iter().flat_map(|a| [op.apply(a, right.0), op.apply(a, right.1)]));
            let result = if range.1.max(-range.0) < EXACT {
                builder.binary(op, a, b)
            } else {
                builder.formula([a, b], |[a, b]| {
                    // Rounding to the nearest keeps every term small for small factors, as an export in f32 needs.
                    let high = (b / HALF + 0.5).floor();
                    (a * high - HALF * (a * high / HALF + 0.5).floor()) * HALF + a * (b - HALF * high)
                })
            };
            let result = builder.constant(result).map_or(result, |value| builder.number(value + 0.0));
            return self.wrap(builder, result, range, kind);
        }
        if self.language == ShaderLanguage::Wgsl && right.0 <= 0.0 && 0.0 <= right.1 {
            let (zero, one) = (builder.number(0.0), builder.number(1.0));
            let is_zero = builder.compare(Relation::Equal, b, zero);
            b = builder.select(is_zero, one, b);
        }
        let is_positive = left.0 >= 0.0 && right.0 >= 0.0;
        let result = builder.formula([a, b], |[a, b]| {
            let quotient = if is_positive { (a / b).floor() } else { (a / b).trunc() };
            if op.is_some() { quotient } else { a - b * quotient }
        });
        let size = if op.is_some() { left.1.max(-left.0) } else { right.1.max(-right.0) }.min(whole_range(kind).1);
        let result = builder.constant(result).map_or(result, |value| builder.number(value + 0.0));
        self.ranges.insert(result, (if is_positive { 0.0 } else { -size }, size));
        result
    }

    pub fn negate(&mut self, builder: &mut Builder, scalar: Scalar, value: &Value) -> Result<Value> {
        builder.map([value], |builder, [x]| {
            if !is_integer(scalar) {
                let opposite = builder.constant(x).map(|constant| builder.number(-constant));
                return opposite.unwrap_or_else(|| builder.formula([x], |[x]| -x));
            }
            let zero = builder.number(0.0);
            self.arithmetic(builder, BinaryOperator::Subtract, scalar, zero, x)
        })
    }

    /// `& | ^ << >>` as arithmetic. That needs a constant on one side, which for a shift is the right.
    pub fn bits(
        &mut self,
        builder: &mut Builder,
        op: BinaryOperator,
        scalar: Scalar,
        operands: [&Value; 2],
    ) -> Result<Value> {
        let (kind, is_shift) = (scalar.kind, matches!(op, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight));
        builder.broadcast(operands, &mut |builder, [a, b]| {
            let (x, constant) = match (builder.constant(a), builder.constant(b)) {
                (_, Some(constant)) if scalar.width == 4 => (a, constant),
                (Some(constant), _) if scalar.width == 4 && !is_shift => (b, constant),
                _ => return Err(unsupported(builder, BITS)),
            };
            let (mask, range) = (constant as i64 as u32, self.range(builder, x, kind));
            let (scale, ones) = (f64::from(1u32 << (mask & 31)), f64::from(mask));
            let (result, range) = match op {
                BinaryOperator::ShiftLeft => {
                    (builder.formula([x], |[x]| x * scale), (range.0 * scale, range.1 * scale))
                }
                BinaryOperator::ShiftRight => {
                    (builder.formula([x], |[x]| (x / scale).floor()), hull([range.0, range.1, 0.0]))
                }
                BinaryOperator::And => (masked(builder, x, mask), (0.0, ones)),
                _ => {
                    let (shared, times) =
                        (masked(builder, x, mask), if op == BinaryOperator::InclusiveOr { 1.0 } else { 2.0 });
                    (
                        builder.formula([x, shared], |[x, shared]| x + ones - times * shared),
                        (range.0 - ones, range.1 + ones),
                    )
                }
            };
            let result = self.wrap(builder, result, range, kind);
            let result = builder.constant(result).map_or(result, |value| builder.number(value + 0.0));
            Ok(self.keep_exact(builder, result, &[x]))
        })
    }

    /// `~`, which is -1 less the value.
    pub fn complement(&mut self, builder: &mut Builder, scalar: Scalar, value: &Value) -> Result<Value> {
        let ones = builder.number(if scalar.kind == ScalarKind::Uint { WRAP - 1.0 } else { -1.0 });
        builder.map([value], |builder, [x]| self.arithmetic(builder, BinaryOperator::Subtract, scalar, ones, x))
    }

    pub fn convert(&mut self, builder: &mut Builder, value: &Value, from: Scalar, to: Scalar) -> Result<Value> {
        match (from.kind, to.kind) {
            _ if from == to => Ok(value.clone()),
            (_, ScalarKind::Bool) => builder.broadcast([value], &mut |builder, [x]| Ok(builder.truthy(x))),
            (ScalarKind::Bool, _) => builder.broadcast([value], &mut |builder, [x]| Ok(builder.numeric(x))),
            _ if is_integer(to) => builder.map([value], |builder, [x]| {
                if !is_integer(from) {
                    return self.truncate(builder, x, to.kind);
                }
                let range = self.range(builder, x, from.kind);
                let wrapped = self.wrap(builder, x, range, to.kind);
                self.keep_exact(builder, wrapped, &[x])
            }),
            _ => builder.map([value], |builder, [x]| match builder.constant(x) {
                Some(constant) if to.width == 4 => builder.number(widen(constant as f32)),
                _ => x,
            }),
        }
    }

    /// Out of range, WGSL takes the nearest value that f32 and the type share. GLSL has none, so the run fails.
    fn truncate(&mut self, builder: &mut Builder, x: NodeId, kind: ScalarKind) -> NodeId {
        let is_wgsl = self.language == ShaderLanguage::Wgsl;
        let mut whole = builder.formula([x], |[x]| match kind {
            ScalarKind::Uint if is_wgsl => x.below(0.0).pick(0.0, x.floor()),
            ScalarKind::Uint => x.below(0.0).pick(x.ceil().sqrt() + 0.0, x.floor()),
            _ => x.trunc(),
        });
        let (low, high) = whole_range(kind);
        let high = f64::from((high as f32).next_down());
        if is_wgsl {
            whole = builder.formula([whole], |[x]| x.is_below(low).pick(low, x.is_below(high).pick(x, high)));
        }
        let whole = builder.constant(whole).map_or(whole, |value| builder.number(value + 0.0));
        self.ranges.insert(whole, (low, high));
        whole
    }
}
