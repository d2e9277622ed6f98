//! The parts of Python's built-ins, `math`, NumPy and SciPy that work on numbers and tuples.

use std::f64::consts;

use crate::builder::{Builder, Function, Value};
use turaco_core::Result;
use turaco_core::graph::{Binary, Logic, Unary};

#[derive(Clone, Copy)]
enum Routine {
    Scalar(Function),
    /// Over the items of one tuple.
    Fold(Function, Option<f64>),
    /// Over the items of one tuple, or else over the arguments.
    Extreme(Function),
    Logic(Logic),
    Float,
    Bool,
    Log,
    Hypot,
    Factorial,
    Where,
    Dot,
    Norm,
    Polynomial,
    Length,
    Tuple,
    Range,
    Reversed,
    Enumerate,
    Zip,
}

/// A full name as its module and its last part. JAX's NumPy counts as NumPy.
fn split(name: &str) -> (&str, &str) {
    name.strip_prefix("jax.").unwrap_or(name).rsplit_once('.').unwrap_or_default()
}

pub(super) fn constant(name: &str) -> Option<f64> {
    match split(name) {
        ("math" | "numpy" | "scipy.constants", "pi") => Some(consts::PI),
        ("math" | "numpy", "e") => Some(consts::E),
        ("math" | "numpy", "inf") => Some(f64::INFINITY),
        ("math" | "numpy", "nan") => Some(f64::NAN),
        ("math", "tau") => Some(consts::TAU),
        _ => None,
    }
}

pub(super) fn knows(name: &str) -> bool {
    constant(name).is_some() || routine(name).is_some()
}

/// Whether a decorator is known to leave a function's values as they are.
pub(super) fn keeps_values(name: &str) -> bool {
    let caches = matches!(name, "functools.cache" | "functools.lru_cache");
    caches || matches!(name, "numba.jit" | "numba.njit" | "numba.vectorize" | "numpy.vectorize" | "jax.jit")
}

fn routine(name: &str) -> Option<Routine> {
    use Routine::{Extreme, Fold, Scalar};
    Some(match split(name) {
        ("builtins" | "numpy", "abs") | ("numpy", "absolute") => Scalar(Function::Abs),
        ("builtins", "pow") | ("numpy", "power" | "float_power") => Scalar(Function::Binary(Binary::Pow)),
        ("builtins" | "numpy", "round") | ("numpy", "around") => Scalar(Function::RoundEven),
        ("builtins", "int") | ("numpy", "fix") => Scalar(Function::Trunc),
        ("builtins", "float") | ("numpy", "float64") => Routine::Float,
        ("builtins", "bool") => Routine::Bool,
        ("builtins", "min") => Extreme(Function::Min),
        ("builtins", "max") => Extreme(Function::Max),
        ("builtins" | "numpy", "sum") | ("math", "fsum") => Fold(Function::Binary(Binary::Add), Some(0.0)),
        ("math" | "numpy", "prod") => Fold(Function::Binary(Binary::Mul), Some(1.0)),
        ("builtins", "len") => Routine::Length,
        ("builtins", "tuple" | "list") => Routine::Tuple,
        ("builtins", "range") => Routine::Range,
        ("builtins", "reversed") => Routine::Reversed,
        ("builtins", "enumerate") => Routine::Enumerate,
        ("builtins", "zip") => Routine::Zip,
        ("math", "log") => Routine::Log,
        ("math", "hypot") => Routine::Hypot,
        ("math", "factorial") => Routine::Factorial,
        ("math" | "scipy.special", "gamma") => Scalar(Function::Gamma),
        ("math" | "numpy", "radians") | ("numpy", "deg2rad") => Scalar(Function::Radians),
        ("math" | "numpy", "degrees") | ("numpy", "rad2deg") => Scalar(Function::Degrees),
        ("numpy", "min" | "amin") => Fold(Function::Min, None),
        ("numpy", "max" | "amax") => Fold(Function::Max, None),
        ("numpy", "minimum") => Scalar(Function::Min),
        ("numpy", "maximum") => Scalar(Function::Max),
        ("numpy", "clip") => Scalar(Function::Clamp),
        ("numpy", "sign") => Scalar(Function::Sign),
        ("numpy", "square") => Scalar(Function::Square),
        ("numpy", "reciprocal") => Scalar(Function::Recip),
        ("numpy", "mod" | "remainder") => Scalar(Function::FloorMod),
        ("numpy", "negative") => Scalar(Function::Unary(Unary::Neg)),
        ("numpy", "add") => Scalar(Function::Binary(Binary::Add)),
        ("numpy", "subtract") => Scalar(Function::Binary(Binary::Sub)),
        ("numpy", "multiply") => Scalar(Function::Binary(Binary::Mul)),
        ("numpy", "divide" | "true_divide") => Scalar(Function::Binary(Binary::Div)),
        ("numpy", "logical_and") => Routine::Logic(Logic::And),
        ("numpy", "logical_or") => Routine::Logic(Logic::Or),
        ("numpy", "where") => Routine::Where,
        ("numpy", "dot") | ("math", "sumprod") => Routine::Dot,
        ("numpy", "polyval") => Routine::Polynomial,
        ("numpy.linalg", "norm") => Routine::Norm,
        ("scipy.special", "expit") => Scalar(Function::Logistic),
        ("scipy.special", "gammaln") => Scalar(Function::Lgamma),
        ("scipy.special", name @ ("erf" | "erfc")) => Scalar(Function::from_c(name)?),
        ("numpy", name) if name.starts_with("arc") => Scalar(Function::from_c(&name.replacen("arc", "a", 1))?),
        // `math` has no `round`, and after `from math import *` the built-in must still be found.
        ("math" | "numpy", name) if name != "round" => Scalar(Function::from_c(name)?),
        _ => return None,
    })
}

pub(super) fn items<'v>(builder: &Builder, value: &'v Value) -> Result<&'v [Value]> {
    match value {
        Value::Vector(items) => Ok(items),
        Value::Scalar(_) => Err(builder.error(
            "expected a tuple or a list, but this is a number",
            "if it is an input, annotate it with its length, as in `v: tuple[float, float]`",
        )),
    }
}

/// Arguments as numbers. NumPy would turn a tuple into an array, which has arithmetic of its own.
fn numbers(builder: &mut Builder, name: &str, values: &[Value]) -> Result<Vec<Value>> {
    let number = |value: &Value| match value {
        Value::Scalar(id) => Ok(builder.numeric(*id).into()),
        Value::Vector(_) => Err(builder.error(&format!("`{name}` on an array is not supported"), "pass it numbers")),
    };
    values.iter().map(number).collect()
}

/// The numbers in a tuple.
fn listed(builder: &mut Builder, name: &str, tuple: &Value) -> Result<Vec<Value>> {
    let items = items(builder, tuple)?;
    numbers(builder, name, items)
}

fn fold(builder: &mut Builder, function: Function, values: &[Value], empty: Option<f64>) -> Result<Value> {
    match (values.split_first(), empty) {
        (Some((first, rest)), _) => {
            rest.iter().try_fold(first.clone(), |all, next| builder.apply(function, [&all, next]))
        }
        (None, Some(empty)) => Ok(builder.number(empty).into()),
        (None, None) => Err(builder.error("there is nothing to choose from", "pass at least one number")),
    }
}

pub(super) fn call(builder: &mut Builder, full: &str, arguments: &[Value]) -> Result<Value> {
    let name = full.trim_start_matches("builtins.");
    let Some(routine) = routine(full) else { return Err(builder.error(&format!("`{name}` is not a function"), "")) };
    let only = |builder: &Builder| builder.arguments(name, arguments).map(|[only]| only);
    match routine {
        Routine::Scalar(function) => {
            numbers(builder, name, arguments).and_then(|all| builder.call(function, name, &all))
        }
        Routine::Fold(function, empty) => {
            listed(builder, name, only(builder)?).and_then(|all| fold(builder, function, &all, empty))
        }
        Routine::Extreme(function) => {
            let all = if let [tuple] = arguments { items(builder, tuple)? } else { arguments };
            numbers(builder, name, all).and_then(|all| fold(builder, function, &all, None))
        }
        Routine::Logic(op) => {
            let [a, b] = builder.arguments(name, arguments)?;
            let (a, b) = (builder.as_condition(a)?, builder.as_condition(b)?);
            Ok(builder.logic(op, a, b).into())
        }
        Routine::Float => Ok(numbers(builder, name, std::slice::from_ref(only(builder)?))?.remove(0)),
        Routine::Bool => match only(builder)? {
            Value::Scalar(id) => Ok(builder.truthy(*id).into()),
            tuple => builder.as_condition(tuple).map(Value::from),
        },
        Routine::Log => {
            let (all, ln) = (numbers(builder, name, arguments)?, Function::Unary(Unary::Ln));
            let [x, base] = &all[..] else { return builder.call(ln, name, &all) };
            let (x, base) = (builder.apply(ln, [x])?, builder.apply(ln, [base])?);
            builder.arithmetic(Binary::Div, &x, &base)
        }
        Routine::Hypot | Routine::Norm => {
            let all = if let Routine::Norm = routine { items(builder, only(builder)?)? } else { arguments };
            let vector = numbers(builder, name, all).and_then(|all| builder.vector(all))?;
            builder.length(&vector)
        }
        Routine::Factorial => match builder.as_integer(only(builder)?, "the argument of `factorial`")? {
            count @ 0..=170 => Ok(builder.number((1..=count).map(|factor| factor as f64).product()).into()),
            _ => Err(builder.error("`factorial` has a finite value only from 0 to 170", "")),
        },
        Routine::Where => {
            let condition =
                builder.arguments::<3>(name, arguments).and_then(|[first, ..]| builder.as_condition(first))?;
            let sides = numbers(builder, name, &arguments[1..])?;
            let condition = builder.site(condition);
            builder.apply(Function::Select, [&condition.into(), &sides[0], &sides[1]])
        }
        Routine::Dot => {
            let [a, b] = builder.arguments(name, arguments)?;
            let a = listed(builder, name, a).and_then(|a| builder.vector(a))?;
            let b = listed(builder, name, b).and_then(|b| builder.vector(b))?;
            builder.dot(&a, &b)
        }
        Routine::Polynomial => {
            let [coefficients, _] = builder.arguments(name, arguments)?;
            let (x, zero) = (numbers(builder, name, &arguments[1..])?, builder.number(0.0).into());
            let coefficients = listed(builder, name, coefficients)?;
            coefficients.iter().try_fold(zero, |sum, next| builder.apply(Function::Fma, [&sum, &x[0], next]))
        }
        Routine::Length => items(builder, only(builder)?).map(|items| builder.number(items.len() as f64).into()),
        Routine::Tuple => only(builder).and_then(|tuple| items(builder, tuple).map(|_| tuple.clone())),
        Routine::Range => Sequence::range(builder, arguments)?.items(builder).and_then(|items| builder.vector(items)),
        Routine::Reversed => builder.vector(items(builder, only(builder)?)?.iter().rev().cloned().collect()),
        Routine::Enumerate => {
            let tuple = if let [tuple, _] = arguments { tuple } else { only(builder)? };
            let start = arguments.get(1).map_or(Ok(0), |start| builder.as_integer(start, "the first count"))?;
            let counts = Sequence::Range { start: start as f64, step: 1.0, count: tuple.items().len() };
            let counts = counts.items(builder).and_then(|counts| builder.vector(counts))?;
            zip(builder, &[counts, tuple.clone()])
        }
        Routine::Zip => zip(builder, arguments),
    }
}

fn zip(builder: &mut Builder, tuples: &[Value]) -> Result<Value> {
    let tuples = tuples.iter().map(|tuple| items(builder, tuple)).collect::<Result<Vec<_>>>()?;
    let rows = 0..tuples.iter().map(|tuple| tuple.len()).min().unwrap_or(0);
    let rows = rows.map(|row| builder.vector(tuples.iter().map(|tuple| tuple[row].clone()).collect()));
    let rows = rows.collect::<Result<_>>()?;
    builder.vector(rows)
}

pub(super) enum Sequence {
    Range { start: f64, step: f64, count: usize },
    Tuple(Value),
}

impl Sequence {
    pub fn range(builder: &Builder, arguments: &[Value]) -> Result<Self> {
        let bounds = arguments.iter().map(|bound| builder.as_integer(bound, "a `range`").map(|bound| bound as f64));
        let (start, end, step) = match bounds.collect::<Result<Vec<_>>>()?[..] {
            [end] => (0.0, end, 1.0),
            [start, end] => (start, end, 1.0),
            [start, end, step] if step != 0.0 => (start, end, step),
            _ => return Err(builder.error("this `range` is not valid", "pass one to three numbers; the step is not 0")),
        };
        Ok(Self::Range { start, step, count: builder.turns(0, ((end - start) / step).ceil() as i64)? })
    }

    pub fn get(&self, builder: &mut Builder, position: usize) -> Option<Value> {
        match *self {
            Self::Range { start, step, count } => {
                (position < count).then(|| builder.number(start + step * position as f64).into())
            }
            Self::Tuple(ref tuple) => tuple.items().get(position).cloned(),
        }
    }

    pub fn items(&self, builder: &mut Builder) -> Result<Vec<Value>> {
        if let Self::Range { count, .. } = self {
            builder.check_extent(*count, 1)?;
        }
        let items: Vec<Value> = (0..).map_while(|position| self.get(builder, position)).collect();
        builder.spend(items.len())?;
        Ok(items)
    }
}
