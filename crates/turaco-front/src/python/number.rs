//! Python's arithmetic on `bool`, `int` and `float`, and NumPy's on its scalars.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use ruff_python_ast::{Operator, UnaryOp};

use super::Reader;
use super::refusal::Flow;
use crate::builder::Relation;
use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Unary};

/// Up to here every whole number is a float.
const EXACT: f64 = (1u64 << 53) as f64;
/// Bits in an integer.
const LONGEST: u64 = 1 << 16;

#[derive(Clone)]
pub(super) struct Number {
    pub value: Scalar,
    pub flavour: Flavour,
}

#[derive(Clone)]
pub(super) enum Scalar {
    Bool(bool),
    Int(BigInt),
    Float(f64),
    /// It depends on the inputs.
    Node(NodeId, Kind),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Bool,
    /// The graph holds it as a float. `size` bounds it, and past 2^53 its arithmetic may have been rounded.
    Int {
        size: f64,
        is_exact: bool,
    },
    Float,
    /// One on each side of a branch. It counts as a float, and is refused where its type matters.
    IntOrFloat,
}

/// NumPy's scalars differ from Python's in their booleans, and in that they never raise. An operation on two has the
/// later of their flavours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flavour {
    Python,
    /// One on each side of a branch.
    Mixed,
    Numpy,
}

impl Kind {
    pub const WHOLE: Self = Self::Int { size: f64::INFINITY, is_exact: true };

    fn size(self) -> f64 {
        match self {
            Self::Bool => 1.0,
            Self::Int { size, .. } => size,
            Self::Float | Self::IntOrFloat => f64::INFINITY,
        }
    }

    fn is_rounded(self) -> bool {
        matches!(self, Self::Int { is_exact: false, .. })
    }

    /// The kind of an array that holds both.
    pub fn beside(self, other: Self) -> Self {
        if self == Self::Float || other == Self::Float { Self::Float } else { self.or(other) }
    }

    /// The kind of a number that is one or the other.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Float, Self::Float) => Self::Float,
            (Self::Float | Self::IntOrFloat, _) | (_, Self::Float | Self::IntOrFloat) => Self::IntOrFloat,
            (Self::Bool, Self::Bool) => Self::Bool,
            _ => Self::Int { size: self.size().max(other.size()), is_exact: !self.is_rounded() && !other.is_rounded() },
        }
    }
}

impl Number {
    pub fn bool(truth: bool) -> Self {
        Self { value: Scalar::Bool(truth), flavour: Flavour::Python }
    }

    pub fn int(whole: impl Into<BigInt>) -> Self {
        Self { value: Scalar::Int(whole.into()), flavour: Flavour::Python }
    }

    pub fn float(value: f64) -> Self {
        Self { value: Scalar::Float(value), flavour: Flavour::Python }
    }

    /// For the result of an operation that gives an integer on integers.
    fn typed_as(self, operands: Kind) -> Self {
        match self.value {
            Scalar::Node(id, Kind::Float) if operands == Kind::IntOrFloat => {
                Self { value: Scalar::Node(id, operands), ..self }
            }
            _ => self,
        }
    }

    pub fn with(self, flavour: Flavour) -> Self {
        Self { flavour, ..self }
    }

    pub fn kind(&self) -> Kind {
        match &self.value {
            Scalar::Bool(_) => Kind::Bool,
            Scalar::Int(whole) => {
                let size = whole.to_f64().unwrap_or(f64::INFINITY).abs();
                Kind::Int { size, is_exact: size < EXACT || BigInt::from_f64(size) == Some(whole.abs()) }
            }
            Scalar::Float(_) => Kind::Float,
            Scalar::Node(_, kind) => *kind,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match self.kind() {
            Kind::Bool => "bool",
            Kind::Int { .. } => "int",
            Kind::Float | Kind::IntOrFloat => "float",
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.value, Scalar::Float(_) | Scalar::Node(_, Kind::Float | Kind::IntOrFloat))
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.value, Scalar::Bool(_) | Scalar::Node(_, Kind::Bool))
    }

    pub fn node(&self) -> Option<NodeId> {
        if let Scalar::Node(id, _) = self.value { Some(id) } else { None }
    }

    pub fn constant(&self) -> Option<f64> {
        match &self.value {
            Scalar::Bool(truth) => Some(f64::from(*truth)),
            Scalar::Int(whole) => whole.to_f64(),
            Scalar::Float(value) => Some(*value),
            Scalar::Node(..) => None,
        }
    }

    /// A constant `int` or `bool`.
    pub fn whole(&self) -> Option<BigInt> {
        match &self.value {
            Scalar::Bool(truth) => Some(u8::from(*truth).into()),
            Scalar::Int(whole) => Some(whole.clone()),
            _ => None,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.flavour == other.flavour
            && match (&self.value, &other.value) {
                (Scalar::Bool(a), Scalar::Bool(b)) => a == b,
                (Scalar::Int(a), Scalar::Int(b)) => a == b,
                (Scalar::Float(a), Scalar::Float(b)) => a.to_bits() == b.to_bits(),
                (Scalar::Node(a, kind), Scalar::Node(b, other)) => a == b && kind == other,
                _ => false,
            }
    }
}

impl Reader<'_> {
    /// A constant, if the node is one.
    pub fn number(&self, id: NodeId, kind: Kind, flavour: Flavour) -> Number {
        let value = match (self.builder.constant(id), kind) {
            (Some(value), Kind::Float) => Scalar::Float(value),
            (Some(value), Kind::Bool) if !value.is_nan() => Scalar::Bool(value == 1.0),
            (Some(value), Kind::Int { .. }) if let Some(whole) = BigInt::from_f64(value) => Scalar::Int(whole),
            _ => Scalar::Node(id, kind),
        };
        Number { value, flavour }
    }

    pub fn doubtful_type<T>(&self) -> Flow<T> {
        self.refuse(
            "it depends on the inputs whether this is an integer or a float",
            "write `0.0` for `0`, or use `float`",
        )
    }

    pub fn boolean(&self, id: NodeId) -> Number {
        self.number(id, Kind::Bool, Flavour::Python)
    }

    /// Its node. A truth value that depends on the inputs becomes 1 or 0 by a branch.
    pub fn numeric(&mut self, number: &Number) -> NodeId {
        match number.value {
            Scalar::Node(id, _) => self.builder.numeric(id),
            _ => self.builder.number(number.constant().unwrap_or(f64::NAN)),
        }
    }

    /// The same, with no branch.
    pub fn plain_node(&mut self, number: &Number) -> NodeId {
        match number.value {
            Scalar::Node(id, Kind::Bool) => {
                let (one, zero) = (self.builder.number(1.0), self.builder.number(0.0));
                self.builder.select(id, one, zero)
            }
            _ => self.numeric(number),
        }
    }

    pub fn is_true(&mut self, number: &Number) -> Flow<NodeId> {
        match number.value {
            Scalar::Node(id, Kind::Bool) => Ok(id),
            Scalar::Bool(truth) => Ok(self.builder.truth(truth)),
            _ => self.relate(Relation::NotEqual, number, &Number::int(0)),
        }
    }

    /// One or the other, with no branch.
    pub fn either_number(&mut self, condition: NodeId, a: &Number, b: &Number) -> Flow<Number> {
        if let Some(holds) = self.builder.decided(condition).or(a.is(b).then_some(true)) {
            return Ok(if holds { a } else { b }.clone());
        }
        let (kind, flavour) = (a.kind().or(b.kind()), if a.flavour == b.flavour { a.flavour } else { Flavour::Mixed });
        let (a, b) = if kind == Kind::Bool {
            (self.is_true(a)?, self.is_true(b)?)
        } else {
            (self.plain_node(a), self.plain_node(b))
        };
        let chosen = self.builder.select(condition, a, b);
        Ok(self.number(chosen, kind, flavour))
    }

    /// An operation of the graph, on floats.
    pub fn combine(&mut self, op: Binary, a: &Number, b: &Number) -> Number {
        let flavour = a.flavour.max(b.flavour);
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            // The C library's power is the one that Python calls.
            return Number::float(if op == Binary::Pow { a.powf(b) } else { op.apply(a, b) }).with(flavour);
        }
        let (a, b) = (self.numeric(a), self.numeric(b));
        Number { value: Scalar::Node(self.builder.binary(op, a, b), Kind::Float), flavour }
    }

    pub fn apply(&mut self, op: Unary, x: &Number) -> Number {
        if let Some(value) = x.constant() {
            return Number::float(op.apply(value)).with(x.flavour);
        }
        let id = self.numeric(x);
        Number { value: Scalar::Node(self.builder.unary(op, id), Kind::Float), flavour: x.flavour }
    }

    pub fn relate(&mut self, relation: Relation, a: &Number, b: &Number) -> Flow<NodeId> {
        if let (None, None) = (a.node(), b.node()) {
            let order = order(a, b);
            return Ok(self.builder.truth(match relation {
                Relation::Less => order.is_some_and(Ordering::is_lt),
                Relation::LessEqual => order.is_some_and(Ordering::is_le),
                Relation::Greater => order.is_some_and(Ordering::is_gt),
                Relation::GreaterEqual => order.is_some_and(Ordering::is_ge),
                Relation::Equal => order.is_some_and(Ordering::is_eq),
                Relation::NotEqual => order.is_none_or(Ordering::is_ne),
            }));
        }
        if relation == Relation::NotEqual {
            return self.relate(Relation::Equal, a, b).map(|equal| self.builder.not(equal));
        }
        if !a.is_float() && !b.is_float() {
            self.need_exact([a, b]);
        }
        let (a, b) = (self.numeric(a), self.numeric(b));
        let mut holds = self.builder.compare(relation, a, b);
        self.refuse_unknown(holds)?;
        // In the graph a comparison with NaN has no value, and in Python it is false.
        for side in [a, b] {
            if self.may_be_nan(side) {
                let is_nan = self.is_nan(side);
                let is_number = self.builder.not(is_nan);
                holds = self.builder.logic(Logic::And, is_number, holds);
            }
        }
        Ok(holds)
    }

    /// The opposite of a condition, as a plain comparison where it is one.
    pub fn opposite(&mut self, condition: NodeId) -> NodeId {
        match self.builder.node(condition) {
            Node::Compare(Comparison::Less, a, b) => self.builder.compare(Relation::LessEqual, b, a),
            Node::Compare(Comparison::LessEqual, a, b) => self.builder.compare(Relation::Less, b, a),
            _ => self.builder.not(condition),
        }
    }

    /// Rows at which an integer has lost digits get no value.
    fn need_exact(&mut self, numbers: [&Number; 2]) {
        for number in numbers.into_iter().filter(|number| number.kind().is_rounded()) {
            let square = self.combine(Binary::Mul, number, number);
            let (square, limit) = (self.numeric(&square), self.builder.number(EXACT * EXACT));
            let is_rounded = self.builder.compare(Relation::GreaterEqual, square, limit);
            let refusal = self.refusal("this needs an integer past 2^53 exactly, and it depends on the inputs", "");
            self.first_raise.get_or_insert(refusal);
            self.lose_where(is_rounded);
        }
    }

    pub fn sign_operation(&mut self, op: UnaryOp, x: &Number) -> Flow<Number> {
        match op {
            UnaryOp::Invert if x.is_bool() && self.is_numpy_logic(x.flavour)? => {
                let holds = self.is_true(x)?;
                let fails = self.builder.not(holds);
                Ok(self.boolean(fails).with(x.flavour))
            }
            UnaryOp::Invert if x.is_float() => self.throw_error("TypeError", "`~` does not take a float"),
            UnaryOp::Invert => self.arithmetic(Operator::Sub, &Number::int(-1), x),
            _ if x.is_bool() && x.flavour == Flavour::Numpy => {
                self.throw_error("TypeError", "a boolean of NumPy has no sign")
            }
            UnaryOp::USub if x.is_float() => Ok(self.apply(Unary::Neg, x).typed_as(x.kind())),
            UnaryOp::USub => self.arithmetic(Operator::Sub, &Number::int(0), x),
            _ => self.arithmetic(Operator::Add, &Number::int(0), x),
        }
    }

    fn is_numpy_logic(&self, flavour: Flavour) -> Flow<bool> {
        match flavour {
            Flavour::Mixed => self
                .refuse("this may be a boolean of Python or of NumPy, and they differ here", "convert it with `bool`"),
            _ => Ok(flavour == Flavour::Numpy),
        }
    }

    pub fn arithmetic(&mut self, operator: Operator, a: &Number, b: &Number) -> Flow<Number> {
        let result = self.calculate(operator, a, b)?;
        Ok(if operator == Operator::Div { result } else { result.typed_as(a.kind().beside(b.kind())) })
    }

    fn calculate(&mut self, operator: Operator, a: &Number, b: &Number) -> Flow<Number> {
        let flavour = a.flavour.max(b.flavour);
        if a.is_bool()
            && b.is_bool()
            && let Some(truth) = self.logical(operator, a, b, flavour)?
        {
            return Ok(self.boolean(truth).with(flavour));
        }
        let is_whole = !a.is_float() && !b.is_float();
        if is_whole
            && let (Some(x), Some(y)) = (a.whole(), b.whole())
            && let Some(exact) = self.integers(operator, x, y)?
        {
            if flavour != Flavour::Python && exact.whole().is_some_and(|whole| whole.bits() > 63) {
                return self.refuse("this overflows an integer of NumPy", "use floats");
            }
            return Ok(exact.with(flavour));
        }
        let (first, second) = (a.kind(), b.kind());
        if is_whole && matches!(operator, Operator::Add | Operator::Sub | Operator::Mod | Operator::FloorDiv) {
            self.need_exact([a, b]);
        }
        if matches!(operator, Operator::Div | Operator::Mod | Operator::FloorDiv) {
            self.may_throw(flavour, b, "ZeroDivisionError", |this| this.relate(Relation::Equal, b, &Number::int(0)))?;
        }
        let power_of_two =
            b.constant().filter(|&bits| is_whole && (0.0..53.0).contains(&bits)).map(|bits| 1u64 << bits as u32);
        let (result, size) = match operator {
            // The start of a sum or of a product.
            Operator::Add if !b.is_bool() && a.whole().is_some_and(|a| a.is_zero()) => {
                return Ok(b.clone().with(flavour));
            }
            Operator::Mult if !b.is_bool() && a.whole() == Some(1.into()) => return Ok(b.clone().with(flavour)),
            Operator::Add => (self.combine(Binary::Add, a, b), first.size() + second.size()),
            Operator::Sub => (self.combine(Binary::Sub, a, b), first.size() + second.size()),
            Operator::Mult => (self.combine(Binary::Mul, a, b), first.size() * second.size()),
            Operator::Div => return Ok(self.combine(Binary::Div, a, b)),
            Operator::Mod => (self.combine(Binary::Mod, a, b), second.size()),
            Operator::FloorDiv => (self.floor_division(a, b), first.size()),
            Operator::Pow if b.constant().is_some_and(|exponent| exponent < 0.0) => return self.power(a, b),
            Operator::Pow => (self.power(a, b)?, first.size().powf(second.size())),
            Operator::LShift if let Some(factor) = power_of_two => {
                return self.arithmetic(Operator::Mult, a, &Number::int(factor));
            }
            Operator::RShift if let Some(factor) = power_of_two => {
                return self.arithmetic(Operator::FloorDiv, a, &Number::int(factor));
            }
            Operator::BitAnd
                if is_whole
                    && let Some(mask) = b.whole().and_then(|mask| mask.to_u32())
                    && (u64::from(mask) + 1).is_power_of_two() =>
            {
                return self.arithmetic(Operator::Mod, a, &Number::int(u64::from(mask) + 1));
            }
            Operator::BitXor => return self.refuse("`^` is not supported on these numbers", "write a power as `**`"),
            _ => return self.refuse(format!("`{operator}` is not supported on these numbers"), "use arithmetic"),
        };
        let is_exact = size < EXACT || matches!(operator, Operator::Mod | Operator::FloorDiv);
        Ok(match result.node() {
            Some(id) if is_whole => self.number(id, Kind::Int { size: size.min(f64::MAX), is_exact }, flavour),
            _ => result,
        })
    }

    /// An operator that takes two booleans to a third.
    fn logical(&mut self, operator: Operator, a: &Number, b: &Number, flavour: Flavour) -> Flow<Option<NodeId>> {
        let (a, b) = (self.is_true(a)?, self.is_true(b)?);
        Ok(Some(match operator {
            Operator::BitAnd => self.builder.logic(Logic::And, a, b),
            Operator::BitOr => self.builder.logic(Logic::Or, a, b),
            Operator::BitXor => {
                let fails = self.builder.not(b);
                self.builder.select(a, fails, b)
            }
            Operator::Mult if flavour != Flavour::Python => self.builder.logic(Logic::And, a, b),
            Operator::Add if self.is_numpy_logic(flavour)? => self.builder.logic(Logic::Or, a, b),
            _ => return Ok(None),
        }))
    }

    /// Nothing where floats give the same.
    fn integers(&mut self, operator: Operator, a: BigInt, b: BigInt) -> Flow<Option<Number>> {
        let count = b.to_u32();
        let bits = match (operator, count) {
            (Operator::Pow, _) if a.bits() > 1 && b.is_positive() => {
                count.map_or(u64::MAX, |count| a.bits() * u64::from(count))
            }
            (Operator::LShift, Some(count)) => a.bits() + u64::from(count),
            (Operator::Mult, _) => a.bits() + b.bits(),
            _ => 0,
        };
        if bits > LONGEST {
            return self.refuse(format!("an integer may have at most {LONGEST} bits"), "use a float");
        }
        Ok(Some(Number::int(match (operator, count) {
            (Operator::Add, _) => a + b,
            (Operator::Sub, _) => a - b,
            (Operator::Mult, _) => a * b,
            (Operator::FloorDiv, _) if !b.is_zero() => a.div_floor(&b),
            (Operator::Mod, _) if !b.is_zero() => a.mod_floor(&b),
            (Operator::Div, _) if !b.is_zero() && a.bits().max(b.bits()) > 53 => {
                return Ok(Some(Number::float(ratio(&a, &b))));
            }
            (Operator::Pow, Some(count)) => a.pow(count),
            (Operator::LShift, Some(count)) => a << count,
            (Operator::RShift, Some(count)) => a >> count,
            (Operator::BitAnd, _) => a & b,
            (Operator::BitOr, _) => a | b,
            (Operator::BitXor, _) => a ^ b,
            _ => return Ok(None),
        })))
    }

    /// From the exact remainder, as Python has it. `floor(a / b)` is one too many where the quotient is rounded up.
    fn floor_division(&mut self, a: &Number, b: &Number) -> Number {
        if b.constant().is_some_and(|b| b.is_normal() && b.to_bits() << 12 == 0) {
            let exact = self.combine(Binary::Div, a, b);
            return self.apply(Unary::Floor, &exact);
        }
        let rest = self.combine(Binary::Mod, a, b);
        let multiple = self.combine(Binary::Sub, a, &rest);
        let quotient = self.combine(Binary::Div, &multiple, b);
        // Adding a half would itself be rounded past 2^52.
        let raised = self.combine(Binary::Add, &quotient, &Number::float(0.5f64.next_down()));
        self.apply(Unary::Floor, &raised)
    }

    fn power(&mut self, a: &Number, b: &Number) -> Flow<Number> {
        let power = self.combine(Binary::Pow, a, b);
        if power.flavour == Flavour::Python && power.constant().is_some_and(f64::is_nan) && a.constant() < Some(0.0) {
            return self.refuse("this power is a complex number", "keep its base from being negative");
        }
        if !b.constant().is_some_and(|exponent| exponent >= 0.0) {
            self.may_throw(power.flavour, &power, "ZeroDivisionError", |this| {
                let is_zero = this.relate(Relation::Equal, a, &Number::int(0))?;
                let is_negative = this.relate(Relation::Less, b, &Number::int(0))?;
                Ok(this.builder.logic(Logic::And, is_zero, is_negative))
            })?;
        }
        if (a.is_float() || b.is_float()) && [a, b].iter().all(|x| x.constant().is_none_or(f64::is_finite)) {
            self.may_throw(power.flavour, &power, "OverflowError", |this| this.is_infinite(&power))?;
        }
        Ok(power)
    }

    pub fn is_infinite(&mut self, x: &Number) -> Flow<NodeId> {
        let above = self.relate(Relation::Greater, x, &Number::float(f64::MAX))?;
        let below = self.relate(Relation::Less, x, &Number::float(f64::MIN))?;
        Ok(self.builder.logic(Logic::Or, above, below))
    }

    /// A float that holds a whole number, as an `int`.
    pub fn as_int(&mut self, x: &Number) -> Flow<Number> {
        match x.value {
            Scalar::Float(value) if let Some(whole) = BigInt::from_f64(value) => Ok(Number::int(whole)),
            Scalar::Float(value) => self
                .throw_error(if value.is_nan() { "ValueError" } else { "OverflowError" }, "this is no finite number"),
            Scalar::Node(id, Kind::Float | Kind::IntOrFloat) => Ok(self.number(id, Kind::WHOLE, Flavour::Python)),
            _ => self.arithmetic(Operator::Add, &Number::int(0), &x.clone().with(Flavour::Python)),
        }
    }

    pub fn as_float(&mut self, x: &Number) -> Number {
        match x.constant() {
            Some(value) => Number::float(value),
            None => Number { value: Scalar::Node(self.numeric(x), Kind::Float), flavour: Flavour::Python },
        }
    }
}

/// Of two constants. Python compares an integer with a float exactly.
fn order(a: &Number, b: &Number) -> Option<Ordering> {
    let rounded = a.constant()?.partial_cmp(&b.constant()?)?;
    let exact = |x: &Number| x.whole().or_else(|| BigInt::from_f64(x.constant()?));
    if rounded.is_ne() || a.constant()?.abs() < EXACT {
        return Some(rounded);
    }
    Some(exact(a).zip(exact(b)).map_or(rounded, |(a, b)| a.cmp(&b)))
}

/// The quotient of long integers, from its first 64 bits and a mark of whether any follow.
fn ratio(a: &BigInt, b: &BigInt) -> f64 {
    let shift = b.bits() as i64 - a.bits() as i64 + 64;
    let (quotient, rest) = (a.abs() << shift.max(0)).div_rem(&(b.abs() << (-shift).max(0)));
    let digits = (quotient | BigInt::from(u8::from(!rest.is_zero()))).to_f64().unwrap_or(f64::NAN);
    libm::scalbn(digits, -shift as i32) * if a.is_negative() == b.is_negative() { 1.0 } else { -1.0 }
}
