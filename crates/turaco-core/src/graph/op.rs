//! The operators, and what each one computes.
//!
//! A truth value is 1 or 0, or NaN where a comparison met NaN. That keeps a domain error inside a condition from
//! passing for "false".

use crate::math;
use crate::simd::dispatch;
use serde::{Deserialize, Serialize};

/// Declares an enum of operators, each with its name in source text and its value on numbers.
///
/// `fused` marks a value from [`math`], which is slow unless it is compiled for fused multiply-add.
macro_rules! operators {
    ($(#[$doc:meta])* $kind:ident($($operand:ident),+) { $($variant:ident $name:literal $($fused:ident)? => $value:expr,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $kind { $($variant),+ }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            #[inline(always)]
            pub fn apply(self, $($operand: f64),+) -> f64 {
                match self { $(Self::$variant => operators!(@once $($fused)? => $value)),+ }
            }

            /// As [`Self::apply`] in each lane. Inside [`dispatch`] the loop becomes vector instructions.
            #[inline(always)]
            pub fn apply_each<const N: usize>(self, out: &mut [f64; N], $($operand: &[f64; N]),+) {
                let at = |lane: usize| ($($operand[lane],)+);
                operators!(@each self, out, at, ($($operand,)+), $($variant => $value),+)
            }
        }
    };
    (@once => $value:expr) => { $value };
    (@once fused => $value:expr) => { fused(#[inline(always)] move || $value) };
    (@each $op:ident, $out:ident, $at:ident, $operands:pat, $($variant:ident => $value:expr),+) => {
        match $op {
            $(Self::$variant => for lane in 0..$out.len() {
                let $operands = $at(lane);
                $out[lane] = $value;
            }),+
        }
    };
}

/// Kept out of line, so that each caller of `apply` does not get a copy of every function.
#[inline(never)]
fn fused(value: impl FnOnce() -> f64) -> f64 {
    dispatch(value)
}

operators! {
    /// From a number to a number.
    Unary(x) {
        Neg "neg" => -x,
        Sin "sin" fused => math::sin(x),
        Cos "cos" fused => math::cos(x),
        Tan "tan" fused => math::tan(x),
        Asin "asin" fused => math::asin(x),
        Acos "acos" fused => math::acos(x),
        Atan "atan" fused => math::atan(x),
        Sinh "sinh" => x.sinh(),
        Cosh "cosh" => x.cosh(),
        Tanh "tanh" fused => math::tanh(x),
        Exp "exp" fused => math::exp(x),
        Ln "ln" fused => math::ln(x),
        Log1p "log1p" fused => math::ln_1p(x),
        Log2 "log2" => libm::log2(x),
        Log10 "log10" => libm::log10(x),
        Sqrt "sqrt" => x.sqrt(),
        Floor "floor" => x.floor(),
    }
}

operators! {
    /// From two numbers to a number.
    Binary(a, b) {
        Add "+" => a + b,
        Sub "-" => a - b,
        Mul "*" => a * b,
        Div "/" => a / b,
        Pow "^" fused => math::pow(a, b),
        Atan2 "atan2" fused => math::atan2(a, b),
        Hypot "hypot" => libm::hypot(a, b),
        Mod "mod" => modulo(a, b),
        Unknown "unknown" => a + b + f64::NAN,
    }
}

impl Binary {
    /// All but `Unknown`, which has no value. It joins one more argument to a call of `unknown`, whose chain starts from a
    /// number that tells the call from others: see [`Graph::unknown_arguments`](super::Graph::unknown_arguments).
    pub const COMPUTED: &[Self] = Self::ALL.split_last().expect("there are operators").1;
}

operators! {
    /// From two numbers to a truth value. `>` and `>=` swap their operands, and `!=` negates `==`.
    Comparison(a, b) {
        Less "<" => truth(a < b, a, b),
        LessEqual "<=" => truth(a <= b, a, b),
        Equal "==" => truth(a == b, a, b),
    }
}

operators! {
    /// From two truth values to one. The second counts only where the first leaves the answer open.
    Logic(a, b) {
        And "&&" => if a == 1.0 { b } else { a },
        Or "||" => if a == 0.0 { b } else { a },
    }
}

/// The exact remainder, with the sign of `b`.
fn modulo(a: f64, b: f64) -> f64 {
    match a % b {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

#[inline(always)]
fn truth(holds: bool, a: f64, b: f64) -> f64 {
    if a.is_nan() | b.is_nan() { f64::NAN } else { f64::from(holds) }
}

/// Never multiplies by a mask: the side not taken may hold NaN.
#[inline(always)]
pub fn select(condition: f64, then: f64, otherwise: f64) -> f64 {
    let other = if condition == 0.0 { otherwise } else { f64::NAN };
    if condition == 1.0 { then } else { other }
}
