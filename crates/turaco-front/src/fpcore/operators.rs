//! FPCore's constants, and its operators on values.

use std::f64::consts;

use crate::builder::{Builder, Function, Relation, Value};
use turaco_core::Result;
use turaco_core::graph::{Binary, Logic, NodeId, Unary};

pub(super) fn constant(builder: &mut Builder, name: &str) -> Option<NodeId> {
    let number = match name {
        "TRUE" | "FALSE" => return Some(builder.truth(name == "TRUE")),
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        "INFINITY" => f64::INFINITY,
        "NAN" => f64::NAN,
        _ => return None,
    };
    Some(builder.number(number))
}

pub(super) fn apply(builder: &mut Builder, name: &str, arguments: &[Value]) -> Result<Value> {
    let arithmetic = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div].into_iter().find(|op| op.name() == name);
    match (name, arguments, arithmetic) {
        ("-", [x], _) => builder.apply(Function::Unary(Unary::Neg), [x]),
        (_, _, Some(op)) => builder.call(Function::Binary(op), name, arguments),
        ("<", ..) => compare(builder, Relation::Less, arguments),
        ("<=", ..) => compare(builder, Relation::LessEqual, arguments),
        (">", ..) => compare(builder, Relation::Greater, arguments),
        (">=", ..) => compare(builder, Relation::GreaterEqual, arguments),
        ("==", ..) => compare(builder, Relation::Equal, arguments),
        ("!=", ..) => compare(builder, Relation::NotEqual, arguments),
        ("not", ..) => {
            let [x] = builder.arguments(name, arguments)?;
            builder.as_condition(x).map(|x| builder.not(x).into())
        }
        ("signbit", ..) => {
            let ([x], zero) = (builder.arguments(name, arguments)?, builder.number(0.0));
            compare(builder, Relation::Less, &[x.clone(), zero.into()])
        }
        ("cast", ..) => builder.arguments(name, arguments).map(|[x]| x.clone()),
        ("digits", ..) => {
            let [mantissa, exponent, base] = builder.arguments(name, arguments)?;
            let scale = builder.arithmetic(Binary::Pow, base, exponent)?;
            builder.arithmetic(Binary::Mul, mantissa, &scale)
        }
        ("array", ..) => builder.vector(arguments.to_vec()),
        ("ref", [array, indices @ ..], _) => indices
            .iter()
            .try_fold(array.clone(), |outer, index| builder.item(&outer, builder.as_integer(index, "an index")?)),
        ("dim", [array], _) => Ok(builder.number(lengths(array).len() as f64).into()),
        ("size", [array, dimension], _) => {
            let lengths: Vec<_> = lengths(array).into_iter().map(|length| builder.number(length as f64)).collect();
            let lengths = builder.vector_of(lengths)?;
            builder.item(&lengths, builder.as_integer(dimension, "a dimension")?)
        }
        ("isnan" | "isinf" | "isfinite" | "isnormal", ..) => {
            Err(builder.error(&format!("`{name}` has no meaning on the real numbers"), "remove the test"))
        }
        _ => match Function::from_c(name) {
            Some(function) => builder.call(function, name, arguments),
            None => {
                let problem = format!("unknown operator `{name}` with {} arguments", arguments.len());
                Err(builder.error(&problem, "use an operator of FPCore 2.0, or the identifier of a core in this file"))
            }
        },
    }
}

/// The length along each dimension.
pub(super) fn lengths(array: &Value) -> Vec<usize> {
    let levels = std::iter::successors(Some(array), |level| level.items().first());
    levels.take_while(|level| matches!(level, Value::Vector(_))).map(|level| level.items().len()).collect()
}

/// Holds between each operand and the next; `!=` holds between every two.
fn compare(builder: &mut Builder, relation: Relation, operands: &[Value]) -> Result<Value> {
    let operands = operands.iter().map(|operand| builder.as_number(operand)).collect::<Result<Vec<_>>>()?;
    let (mut all, reach) = (builder.truth(true), if relation == Relation::NotEqual { operands.len() } else { 1 });
    for (position, &a) in operands.iter().enumerate() {
        builder.spend(1)?;
        for &b in operands[position + 1..].iter().take(reach) {
            let holds = builder.compare(relation, a, b);
            all = builder.logic(Logic::And, all, holds);
        }
    }
    Ok(all.into())
}
