//! The `:precision` and `:round` under which an operation is done.

use turaco_core::Result;
use turaco_core::graph::{NodeId, Unary};

use super::syntax::{Datum, Kind, Properties};
use crate::builder::Builder;

#[derive(Clone, Copy, Default, PartialEq)]
enum Precision {
    /// Double precision or more, which is read as double.
    #[default]
    Real,
    Integer,
    /// The bits of the exponent, and those of the significand with its hidden one.
    Float(i32, i32),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    NearestEven,
    NearestAway,
    ToPositive,
    ToNegative,
    ToZero,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Rounding {
    precision: Precision,
    mode: Mode,
}

fn precision(datum: &Datum) -> Option<Precision> {
    let (exponent, width) = match (datum.symbol(), datum.list()) {
        (Some("real" | "binary64" | "binary80" | "binary128"), _) => return Some(Precision::Real),
        (Some("integer"), _) => return Some(Precision::Integer),
        (Some("binary32"), _) => (8.0, 32.0),
        (Some("binary16"), _) => (5.0, 16.0),
        (Some("bfloat16"), _) => (8.0, 16.0),
        (_, Some([head, Datum { kind: Kind::Number(exponent), .. }, Datum { kind: Kind::Number(width), .. }]))
            if head.symbol() == Some("float") =>
        {
            (*exponent, *width)
        }
        _ => return None,
    };
    match (exponent as i32, (width - exponent) as i32) {
        (11.., 53..) => Some(Precision::Real),
        // Rounding a double again is right only for a format with under half its digits.
        (exponent @ 2..=10, digits @ 2..=25) => Some(Precision::Float(exponent, digits)),
        _ => None,
    }
}

impl Rounding {
    /// This, with what the properties change.
    pub fn with(mut self, builder: &mut Builder, properties: Properties) -> Result<Self> {
        if let Some(datum) = properties.get(":precision") {
            let advice = "use `integer`, `real`, `binary16` to `binary128`, or a `float` with at most 25 digits";
            self.precision = precision(datum)
                .ok_or_else(|| builder.at(datum.span).error("this precision is not supported", advice))?;
        }
        if let Some(datum) = properties.get(":round") {
            self.mode = match datum.symbol() {
                Some("nearestEven") => Mode::NearestEven,
                Some("nearestAway") => Mode::NearestAway,
                Some("toPositive") => Mode::ToPositive,
                Some("toNegative") => Mode::ToNegative,
                Some("toZero") => Mode::ToZero,
                _ => {
                    let advice = "use `nearestEven`, `nearestAway`, `toPositive`, `toNegative` or `toZero`";
                    return Err(builder.at(datum.span).error("this is no way to round", advice));
                }
            };
        }
        Ok(self)
    }

    pub fn is_integer(self) -> bool {
        self.precision == Precision::Integer
    }

    /// Plain `binary32` is read as a shader is. Steps in every result would hide the function's shape from the learners.
    pub fn is_single(self) -> bool {
        self == Self { precision: Precision::Float(8, 24), mode: Mode::NearestEven }
    }

    /// Adds no branch.
    pub fn apply(self, builder: &mut Builder, x: NodeId) -> NodeId {
        match self.precision {
            Precision::Real => x,
            Precision::Integer => self.whole(builder, x),
            _ if self.is_single() => {
                builder.constant(x).map_or(x, |value| builder.number(crate::shader::widen(value as f32)))
            }
            Precision::Float(exponent, digits) => {
                let top = (1 << (exponent - 1)) - 1;
                let unit = builder.formula([x], |[x]| {
                    let (size, least) = (x.is_below(0.0).pick(-x, x), 2f64.powi(1 - top));
                    (size.is_below(least).pick(least, size).apply(Unary::Log2).floor() - f64::from(digits - 1)).exp2()
                });
                let units = builder.formula([x, unit], |[x, unit]| x / unit);
                let whole = self.whole(builder, units);
                builder.formula([whole, unit], |[whole, unit]| {
                    let rounded = whole * unit;
                    rounded
                        .is_below(0.0)
                        .pick(-rounded, rounded)
                        .is_below(2f64.powi(top + 1))
                        .pick(rounded, rounded / 0.0)
                })
            }
        }
    }

    fn whole(self, builder: &mut Builder, x: NodeId) -> NodeId {
        builder.formula([x], |[x]| match self.mode {
            Mode::NearestEven => x.round_even(),
            Mode::NearestAway => x.is_below(0.0).pick((x - 0.5).ceil(), (x + 0.5).floor()),
            Mode::ToPositive => x.ceil(),
            Mode::ToNegative => x.floor(),
            Mode::ToZero => x.is_below(0.0).pick(x.ceil(), x.floor()),
        })
    }
}
