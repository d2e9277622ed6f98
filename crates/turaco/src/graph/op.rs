//! The operators, and what each one computes.
//!
//! A truth value is 1 or 0, or NaN where a comparison met NaN. That keeps a domain error inside a condition from
//! passing for "false".

use serde::{Deserialize, Serialize};

/// Declares an enum of operators, each with its name in source text and its value on numbers.
macro_rules! operators {
    ($(#[$doc:meta])* $kind:ident($($operand:ident),+) { $($variant:ident $name:literal => $value:expr,)+ }) => {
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
                match self { $(Self::$variant => $value),+ }
            }
        }
    };
}

operators! {
    /// From a number to a number.
    Unary(x) {
        Neg "neg" => -x,
        Sin "sin" => x.sin(),
        Cos "cos" => x.cos(),
        Tan "tan" => x.tan(),
        Asin "asin" => x.asin(),
        Acos "acos" => x.acos(),
        Atan "atan" => x.atan(),
        Sinh "sinh" => x.sinh(),
        Cosh "cosh" => x.cosh(),
        Tanh "tanh" => x.tanh(),
        Exp "exp" => x.exp(),
        Ln "ln" => x.ln(),
        Log1p "log1p" => x.ln_1p(),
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
        Pow "^" => a.powf(b),
        Atan2 "atan2" => a.atan2(b),
    }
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
