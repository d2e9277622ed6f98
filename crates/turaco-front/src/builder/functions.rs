//! The functions that source text can call, written in the graph's few operators.

use super::{Builder, Value};
use turaco_core::Result;
use turaco_core::graph::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Unary(Unary),
    Binary(Binary),
    Recip,
    Abs,
    Min,
    Max,
    Clamp,
    Step,
    Smoothstep,
    Mix,
    /// A choice that is not a branch.
    Select,
    Dot,
    Cross,
    Length,
    Normalize,
    Sign,
    Copysign,
    Ceil,
    Trunc,
    Fract,
    /// Rounds halves away from zero.
    RoundAway,
    RoundEven,
    /// The remainder with the divisor's sign.
    FloorMod,
    /// The remainder with the dividend's sign, exactly.
    Fmod,
    /// The remainder nearest to zero.
    Remainder,
    Fma,
    Fdim,
    InverseSqrt,
    Cbrt,
    Exp2,
    Expm1,
    Logistic,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Gamma,
    Lgamma,
    Radians,
    Degrees,
    Unknown,
}

impl Function {
    /// The function of this name in C's `math.h`, whose names FPCore and Python share.
    pub fn from_c(name: &str) -> Option<Self> {
        Some(match name {
            "neg" | "ln" => return None,
            "log" => Self::Unary(Unary::Ln),
            "pow" => Self::Binary(Binary::Pow),
            "atan2" => Self::Binary(Binary::Atan2),
            "fabs" => Self::Abs,
            "fmin" => Self::Min,
            "fmax" => Self::Max,
            "copysign" => Self::Copysign,
            "ceil" => Self::Ceil,
            "trunc" => Self::Trunc,
            "round" => Self::RoundAway,
            "nearbyint" | "rint" => Self::RoundEven,
            "fmod" => Self::Fmod,
            "remainder" => Self::Remainder,
            "fma" => Self::Fma,
            "fdim" => Self::Fdim,
            "hypot" => Self::Binary(Binary::Hypot),
            "cbrt" => Self::Cbrt,
            "exp2" => Self::Exp2,
            "expm1" => Self::Expm1,
            "asinh" => Self::Asinh,
            "acosh" => Self::Acosh,
            "atanh" => Self::Atanh,
            "erf" => Self::Erf,
            "erfc" => Self::Erfc,
            "tgamma" => Self::Gamma,
            "lgamma" => Self::Lgamma,
            _ => Self::Unary(*Unary::ALL.iter().find(|op| op.name() == name)?),
        })
    }
}

impl Builder<'_> {
    /// Calls a function, which messages call `name`.
    pub fn call(&mut self, function: Function, name: &str, arguments: &[Value]) -> Result<Value> {
        macro_rules! each {
            ($formula:expr) => {
                self.map(self.arguments(name, arguments)?, |this, operands| this.formula(operands, $formula))
            };
        }
        match function {
            Function::Unary(op) => each!(|[x]| x.apply(op)),
            Function::Binary(op) => each!(|[a, b]| a.combine(op, b)),
            Function::Recip => each!(|[x]| 1.0 / x),
            Function::Abs => each!(|[x]| x.abs()),
            Function::Min => each!(|[a, b]| a.min(b)),
            Function::Max => each!(|[a, b]| a.max(b)),
            Function::Clamp => each!(|[x, low, high]| x.max(low).min(high)),
            Function::Step => each!(|[edge, x]| x.below(edge).pick(0.0, 1.0)),
            Function::Smoothstep => each!(|[low, high, x]| x.smoothstep(low, high)),
            Function::Mix => each!(|[a, b, t]| a * (1.0 - t) + b * t),
            Function::Sign => each!(|[x]| x.sign()),
            Function::Copysign => each!(|[x, sign]| x.copysign(sign)),
            Function::Ceil => each!(|[x]| x.ceil()),
            Function::Trunc => each!(|[x]| x.trunc()),
            Function::Fract => each!(|[x]| x - x.floor()),
            Function::RoundAway => each!(|[x]| x.round_away()),
            Function::RoundEven => each!(|[x]| x.round_even()),
            Function::FloorMod => each!(|[a, b]| a - b * (a / b).floor()),
            Function::Fmod => each!(|[a, b]| a.fmod(b)),
            Function::Remainder => each!(|[a, b]| a - b * (a / b).round_even()),
            Function::Fma => each!(|[a, b, c]| a * b + c),
            Function::Fdim => each!(|[a, b]| b.below(a).pick(a - b, 0.0)),
            Function::InverseSqrt => each!(|[x]| 1.0 / x.sqrt()),
            Function::Cbrt => each!(|[x]| x.cbrt()),
            Function::Exp2 => each!(|[x]| x.exp2()),
            Function::Expm1 => each!(|[x]| x.expm1()),
            Function::Logistic => each!(|[x]| 1.0 / (1.0 + (-x).apply(Unary::Exp))),
            Function::Asinh => each!(|[x]| x.asinh()),
            Function::Acosh => each!(|[x]| x.acosh()),
            Function::Atanh => each!(|[x]| x.atanh()),
            Function::Erf => each!(|[x]| x.erf()),
            Function::Erfc => each!(|[x]| x.erfc()),
            Function::Gamma => each!(|[x]| x.gamma()),
            Function::Lgamma => each!(|[x]| x.lgamma()),
            Function::Radians => each!(|[x]| x * 1f64.to_radians()),
            Function::Degrees => each!(|[x]| x * 1f64.to_degrees()),
            Function::Select => {
                let [condition, then, otherwise] = self.arguments(name, arguments)?;
                let condition = self.as_condition(condition)?;
                self.map([then, otherwise], |this, [then, otherwise]| this.select(condition, then, otherwise))
            }
            Function::Unknown => self.unknown(arguments),
            Function::Dot => self.arguments(name, arguments).and_then(|[a, b]| self.dot(a, b)),
            Function::Cross => self.arguments(name, arguments).and_then(|[a, b]| self.cross(a, b)),
            Function::Length => self.arguments(name, arguments).and_then(|[v]| self.length(v)),
            Function::Normalize => {
                let [v] = self.arguments(name, arguments)?;
                let length = self.length(v)?;
                self.arithmetic(Binary::Div, v, &length)
            }
        }
    }

    pub fn check_arity(&self, name: &str, expected: usize, given: usize) -> Result<()> {
        if expected == given {
            return Ok(());
        }
        let plural = if expected == 1 { "" } else { "s" };
        let problem = format!("`{name}` takes {expected} argument{plural}, but is given {given}");
        Err(self.error(&problem, &format!("pass {expected}")))
    }

    pub fn arguments<'v, const N: usize>(&self, name: &str, arguments: &'v [Value]) -> Result<[&'v Value; N]> {
        self.check_arity(name, N, arguments.len())?;
        Ok(std::array::from_fn(|index| &arguments[index]))
    }

    pub fn arithmetic(&mut self, op: Binary, a: &Value, b: &Value) -> Result<Value> {
        self.map([a, b], |this, [a, b]| this.binary(op, a, b))
    }

    /// [`Self::call`] on arguments whose number is known to be right.
    pub fn apply<const N: usize>(&mut self, function: Function, arguments: [&Value; N]) -> Result<Value> {
        self.call(function, "", &arguments.map(Value::clone))
    }

    pub fn dot(&mut self, a: &Value, b: &Value) -> Result<Value> {
        if a.items().len() != b.items().len() {
            let problem = format!("shape mismatch: a dot product of {} and {}", self.describe(a), self.describe(b));
            return Err(self.error(&problem, "give them the same length"));
        }
        let products = self.arithmetic(Binary::Mul, a, b)?.leaves();
        let sum = products.into_iter().reduce(|sum, product| self.binary(Binary::Add, sum, product));
        Ok(sum.unwrap_or_else(|| self.number(0.0)).into())
    }

    pub fn length(&mut self, v: &Value) -> Result<Value> {
        let square = self.dot(v, v)?;
        self.map([&square], |this, [square]| this.unary(Unary::Sqrt, square))
    }

    fn cross(&mut self, a: &Value, b: &Value) -> Result<Value> {
        if let Some(wrong) = [a, b].into_iter().find(|vector| vector.items().len() != 3) {
            let problem = format!("shape mismatch: a cross product of {}", self.describe(wrong));
            return Err(self.error(&problem, "give it two vectors of 3"));
        }
        let (a, b) = (a.items(), b.items());
        let components = [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| {
            let forward = self.arithmetic(Binary::Mul, &a[i], &b[j])?;
            let backward = self.arithmetic(Binary::Mul, &a[j], &b[i])?;
            self.arithmetic(Binary::Sub, &forward, &backward)
        });
        let components = components.collect::<Result<_>>()?;
        self.vector(components)
    }
}
