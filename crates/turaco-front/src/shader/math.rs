//! The operators and built-in functions of shaders. A matrix is a vector of columns.

use naga::{BinaryOperator, MathFunction, RelationalFunction, Scalar, ScalarKind};

use super::BITS;
use super::numbers::{Numbers, is_integer, settle};
use crate::builder::{Builder, Function, Relation, Value};
use turaco_core::Result;
use turaco_core::graph::{Binary, Logic, NodeId, Unary};

fn is_matrix(value: &Value) -> bool {
    matches!(value.items().first(), Some(Value::Vector(_)))
}

pub(super) fn binary(
    builder: &mut Builder,
    numbers: &mut Numbers,
    op: BinaryOperator,
    scalar: Scalar,
    a: &Value,
    b: &Value,
) -> Result<Value> {
    let compare =
        |builder: &mut Builder, relation| builder.map([a, b], |builder, [a, b]| builder.compare(relation, a, b));
    let is_bool = scalar.kind == ScalarKind::Bool;
    let value = match op {
        BinaryOperator::Multiply
            if matches!((a, b), (Value::Vector(_), Value::Vector(_))) && (is_matrix(a) || is_matrix(b)) =>
        {
            product(builder, a, b)
        }
        BinaryOperator::Add
        | BinaryOperator::Subtract
        | BinaryOperator::Multiply
        | BinaryOperator::Divide
        | BinaryOperator::Modulo => {
            builder.map([a, b], |builder, [a, b]| numbers.arithmetic(builder, op, scalar, a, b))
        }
        BinaryOperator::Less => compare(builder, Relation::Less),
        BinaryOperator::LessEqual => compare(builder, Relation::LessEqual),
        BinaryOperator::Greater => compare(builder, Relation::Greater),
        BinaryOperator::GreaterEqual => compare(builder, Relation::GreaterEqual),
        BinaryOperator::Equal if is_bool => truths(builder, a, b, same),
        BinaryOperator::NotEqual | BinaryOperator::ExclusiveOr if is_bool => truths(builder, a, b, |builder, a, b| {
            let opposite = builder.not(b);
            same(builder, a, opposite)
        }),
        BinaryOperator::Equal => compare(builder, Relation::Equal),
        BinaryOperator::NotEqual => compare(builder, Relation::NotEqual),
        _ if !is_bool => numbers.bits(builder, op, scalar, [a, b]),
        BinaryOperator::And | BinaryOperator::LogicalAnd => {
            truths(builder, a, b, |it, a, b| it.logic(Logic::And, a, b))
        }
        _ => truths(builder, a, b, |it, a, b| it.logic(Logic::Or, a, b)),
    };
    settle(builder, value?, scalar)
}

fn same(builder: &mut Builder, a: NodeId, b: NodeId) -> NodeId {
    let opposite = builder.not(b);
    builder.select(a, b, opposite)
}

fn truths(
    builder: &mut Builder,
    a: &Value,
    b: &Value,
    op: fn(&mut Builder, NodeId, NodeId) -> NodeId,
) -> Result<Value> {
    builder.broadcast([a, b], &mut |builder, [a, b]| {
        let (a, b) = (builder.as_condition(&a.into())?, builder.as_condition(&b.into())?);
        Ok(op(builder, a, b))
    })
}

pub(super) fn not(builder: &mut Builder, value: &Value) -> Result<Value> {
    builder.broadcast([value], &mut |builder, [x]| builder.as_condition(&x.into()).map(|x| builder.not(x)))
}

/// A branch for each condition, which may be one for all components.
pub(super) fn select(builder: &mut Builder, conditions: &Value, then: &Value, otherwise: &Value) -> Result<Value> {
    let conditions = builder.broadcast([conditions], &mut |builder, [condition]| {
        builder.as_condition(&condition.into()).map(|condition| builder.site(condition))
    })?;
    builder.broadcast([&conditions, then, otherwise], &mut |builder, [condition, a, b]| {
        Ok(builder.select(condition, a, b))
    })
}

pub(super) fn relational(builder: &mut Builder, function: RelationalFunction, argument: &Value) -> Result<Value> {
    let op = match function {
        RelationalFunction::All => Logic::And,
        RelationalFunction::Any => Logic::Or,
        // A test of a number that is not finite has no value, so the run reports a domain error.
        RelationalFunction::IsNan | RelationalFunction::IsInf => {
            return builder.map([argument], |builder, [x]| {
                let gap = builder.binary(Binary::Sub, x, x);
                builder.truthy(gap)
            });
        }
    };
    let all = argument.leaves().into_iter().try_fold(builder.truth(op == Logic::And), |all, item| {
        builder.as_condition(&item.into()).map(|item| builder.logic(op, all, item))
    });
    all.map(Value::from)
}

/// Builds a vector from one value for each item of another.
fn each(
    builder: &mut Builder,
    of: &Value,
    mut item: impl FnMut(&mut Builder, usize, &Value) -> Result<Value>,
) -> Result<Value> {
    let items =
        of.items().iter().enumerate().map(|(position, old)| item(builder, position, old)).collect::<Result<_>>()?;
    builder.vector(items)
}

/// Matrix times matrix, matrix times column, or row times matrix.
fn product(builder: &mut Builder, a: &Value, b: &Value) -> Result<Value> {
    match (is_matrix(a), is_matrix(b)) {
        (_, true) => each(builder, b, |builder, _, column| product(builder, a, column)),
        (true, false) => {
            transpose(builder, a).and_then(|rows| each(builder, &rows, |builder, _, row| builder.dot(row, b)))
        }
        (false, false) => builder.dot(a, b),
    }
}

fn transpose(builder: &mut Builder, matrix: &Value) -> Result<Value> {
    each(builder, &matrix.items()[0], |builder, row, _| {
        each(builder, matrix, |builder, _, column| builder.item(column, row as i64))
    })
}

/// The signed determinant of a square matrix without one column and one row.
fn cofactor(builder: &mut Builder, matrix: &Value, column: usize, row: usize) -> Result<Value> {
    let without = |vector: &Value, gone: usize| {
        let kept = vector.items().iter().enumerate().filter(|&(position, _)| position != gone);
        kept.map(|(_, item)| item.clone()).collect::<Vec<_>>()
    };
    let minor =
        without(matrix, column).iter().map(|column| builder.vector(without(column, row))).collect::<Result<_>>()?;
    let minor = builder.vector(minor).and_then(|minor| determinant(builder, &minor))?;
    if (column + row).is_multiple_of(2) { Ok(minor) } else { builder.apply(Function::Unary(Unary::Neg), [&minor]) }
}

fn determinant(builder: &mut Builder, matrix: &Value) -> Result<Value> {
    let first = &matrix.items()[0];
    if matrix.items().len() == 1 {
        return builder.item(first, 0);
    }
    let cofactors = each(builder, first, |builder, row, _| cofactor(builder, matrix, 0, row))?;
    builder.dot(first, &cofactors)
}

fn length(builder: &mut Builder, value: &Value) -> Result<Value> {
    builder.apply(if matches!(value, Value::Scalar(_)) { Function::Abs } else { Function::Length }, [value])
}

/// A built-in function, whose first argument is made of `scalar`.
pub(super) fn call(
    builder: &mut Builder,
    numbers: &mut Numbers,
    function: MathFunction,
    scalar: Scalar,
    arguments: &[Value],
) -> Result<Value> {
    if !is_integer(scalar) {
        return on_reals(builder, function, arguments).and_then(|value| settle(builder, value, scalar));
    }
    // The least integer is its own opposite.
    if let (MathFunction::Abs, ScalarKind::Sint, [x]) = (function, scalar.kind, arguments) {
        let opposite = numbers.negate(builder, scalar, x)?;
        return builder
            .map([x, &opposite], |it, both| it.formula(both, |[x, opposite]| x.below(0.0).pick(opposite, x)));
    }
    if let (MathFunction::Dot, [a, b]) = (function, arguments) {
        let products = binary(builder, numbers, BinaryOperator::Multiply, scalar, a, b)?;
        let add = |sum: Value, next: &Value| binary(builder, numbers, BinaryOperator::Add, scalar, &sum, next);
        return products.items()[1..].iter().try_fold(products.items()[0].clone(), add);
    }
    let (value, operands) =
        (on_reals(builder, function, arguments)?, arguments.iter().flat_map(Value::leaves).collect::<Vec<_>>());
    builder.map([&value], |builder, [result]| numbers.keep_exact(builder, result, &operands))
}

fn on_reals(builder: &mut Builder, function: MathFunction, arguments: &[Value]) -> Result<Value> {
    let name = format!("{function:?}").to_lowercase();
    let plain = match function {
        MathFunction::Abs => Function::Abs,
        MathFunction::Min => Function::Min,
        MathFunction::Max => Function::Max,
        MathFunction::Clamp => Function::Clamp,
        MathFunction::Radians => Function::Radians,
        MathFunction::Degrees => Function::Degrees,
        MathFunction::Round => Function::RoundEven,
        MathFunction::Fract => Function::Fract,
        MathFunction::Dot => Function::Dot,
        MathFunction::Cross => Function::Cross,
        MathFunction::Normalize => Function::Normalize,
        MathFunction::Sign => Function::Sign,
        MathFunction::Mix => Function::Mix,
        MathFunction::Step => Function::Step,
        MathFunction::SmoothStep => Function::Smoothstep,
        MathFunction::InverseSqrt => Function::InverseSqrt,
        _ if let Some(function) = Function::from_c(&name) => function,
        _ => return composite(builder, function, &name, arguments),
    };
    builder.call(plain, &name, arguments)
}

fn composite(builder: &mut Builder, function: MathFunction, name: &str, arguments: &[Value]) -> Result<Value> {
    match (function, arguments) {
        (MathFunction::Saturate, [x]) => builder.map([x], |builder, x| builder.formula(x, |[x]| x.max(0.0).min(1.0))),
        (MathFunction::Ldexp, [x, power]) => {
            builder.map([x, power], |builder, operands| builder.formula(operands, |[x, power]| x * power.exp2()))
        }
        (MathFunction::Modf, [x]) => {
            let whole = builder.apply(Function::Trunc, [x])?;
            let fraction = builder.arithmetic(Binary::Sub, x, &whole)?;
            builder.vector(vec![fraction, whole])
        }
        (MathFunction::Length, [x]) => length(builder, x),
        (MathFunction::Distance, [a, b]) => builder.arithmetic(Binary::Sub, a, b).and_then(|gap| length(builder, &gap)),
        (MathFunction::Reflect, [ray, normal]) => {
            let cosine = builder.dot(normal, ray)?;
            builder.map([ray, normal, &cosine], |it, all| {
                it.formula(all, |[ray, normal, cosine]| ray - 2.0 * cosine * normal)
            })
        }
        (MathFunction::Refract, [ray, normal, ratio]) => {
            let cosine = builder.dot(normal, ray)?;
            let square = builder.map([ratio, &cosine], |it, all| {
                it.formula(all, |[r, cosine]| 1.0 - r * r * (1.0 - cosine * cosine))
            })?;
            let is_reflected = is_negative(builder, &square)?;
            builder.broadcast([ray, normal, ratio, &cosine, &square, &is_reflected], &mut |builder, all| {
                Ok(builder.formula(all, |[ray, normal, ratio, cosine, square, is_reflected]| {
                    is_reflected.pick(0.0, ratio * ray - (ratio * cosine + square.sqrt()) * normal)
                }))
            })
        }
        (MathFunction::FaceForward, [normal, ray, reference]) => {
            let faces = builder.dot(reference, ray).and_then(|cosine| is_negative(builder, &cosine))?;
            let flipped = builder.apply(Function::Unary(Unary::Neg), [normal])?;
            builder.apply(Function::Select, [&faces, normal, &flipped])
        }
        (MathFunction::Outer, [column, row]) => {
            each(builder, row, |builder, _, x| builder.arithmetic(Binary::Mul, column, x))
        }
        (MathFunction::Transpose, [matrix]) => transpose(builder, matrix),
        (MathFunction::Determinant, [matrix]) => determinant(builder, matrix),
        (MathFunction::Inverse, [matrix]) => {
            let adjugate = each(builder, matrix, |builder, column, items| {
                each(builder, items, |builder, row, _| cofactor(builder, matrix, row, column))
            })?;
            determinant(builder, matrix)
                .and_then(|determinant| builder.arithmetic(Binary::Div, &adjugate, &determinant))
        }
        _ => Err(builder.error(&format!("`{name}` works on a number's bits, which is not supported"), BITS.1)),
    }
}

/// One branch on a number's sign.
fn is_negative(builder: &mut Builder, number: &Value) -> Result<Value> {
    builder.map([number], |builder, x| builder.formula(x, |[x]| x.below(0.0)))
}
