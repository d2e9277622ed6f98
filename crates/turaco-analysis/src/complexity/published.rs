//! The paper's rules as published, which reproduce its Table 1 but are not a bound.
//!
//! They read constants as written, and their rule for `log1p` uses ln(2 − a). Operators that the paper lacks take
//! the sound rule.

use super::calculus::{Rules, Size};
use super::rules;
use super::series::{Series, Tilde};
use turaco_core::graph::{Binary, Unary};

pub(super) struct Published {
    pub beta: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Passes {
    at_beta: Tilde,
    at_zero: f64,
    /// The true value at zero, which the sound rules need.
    signed: f64,
}

impl Passes {
    /// Applies a function to both passes, by the chain rule.
    fn through(self, signed: f64, value: impl Fn(f64) -> f64, slope: impl Fn(f64) -> f64) -> Self {
        let at_beta = Tilde { value: value(self.at_beta.value), slope: self.at_beta.slope * slope(self.at_beta.value) };
        Self { at_beta, at_zero: value(self.at_zero), signed }
    }

    /// The published rule for `log1p`, on a tilde that is greater by `shift`.
    fn logarithm(self, signed: f64, shift: f64) -> Option<Self> {
        let room = |a: f64| 2.0 - (a + shift);
        (room(self.at_beta.value) > 0.0).then(|| self.through(signed, |a| -room(a).ln(), |a| room(a).recip()))
    }

    fn series(self) -> Series {
        Series::bounded(self.signed, Tilde { value: self.at_beta.value - self.at_zero, ..self.at_beta })
    }
}

impl From<Series> for Passes {
    fn from(series: Series) -> Self {
        let at_zero = series.constant.abs();
        Self { at_beta: series.variation() + Tilde { value: at_zero, slope: 0.0 }, at_zero, signed: series.constant }
    }
}

impl Rules for Published {
    type Value = Passes;
    const FOLDS: bool = false;

    fn input(&self, _: usize) -> Option<Passes> {
        Some(Passes { at_beta: Tilde { value: self.beta, slope: self.beta }, at_zero: 0.0, signed: 0.0 })
    }

    fn number(&self, value: f64) -> Passes {
        Series::constant(value).into()
    }

    fn unary(&self, op: Unary, x: &Passes) -> Option<Passes> {
        let signed = op.apply(x.signed);
        match op {
            Unary::Neg => Some(Passes { signed, ..*x }),
            Unary::Sin | Unary::Sinh => Some(x.through(signed, f64::sinh, f64::cosh)),
            Unary::Cos | Unary::Cosh => Some(x.through(signed, f64::cosh, f64::sinh)),
            Unary::Exp => Some(x.through(signed, f64::exp, f64::exp)),
            Unary::Log1p => x.logarithm(signed, 0.0),
            // The paper writes ln(x) as log1p(x + −1), which its rule takes only for a small x.
            Unary::Ln => x.logarithm(signed, 1.0).or_else(|| rules::unary(op, &x.series(), 0).map(Passes::from)),
            Unary::Log2 | Unary::Log10 => {
                self.binary(Binary::Mul, &self.unary(Unary::Ln, x)?, &self.number(rules::per_natural(op)))
            }
            Unary::Tan | Unary::Tanh | Unary::Asin | Unary::Acos | Unary::Atan | Unary::Sqrt | Unary::Floor => {
                rules::unary(op, &x.series(), 0).map(Passes::from)
            }
        }
    }

    fn binary(&self, op: Binary, a: &Passes, b: &Passes) -> Option<Passes> {
        let signed = op.apply(a.signed, b.signed);
        let times = |b: Passes| Passes { at_beta: a.at_beta * b.at_beta, at_zero: a.at_zero * b.at_zero, signed };
        match op {
            Binary::Add | Binary::Sub => {
                Some(Passes { at_beta: a.at_beta + b.at_beta, at_zero: a.at_zero + b.at_zero, signed })
            }
            Binary::Mul => Some(times(*b)),
            Binary::Div => Some(times(rules::binary(op, &Series::constant(1.0), &b.series(), 0)?.into())),
            Binary::Unknown => None,
            Binary::Pow | Binary::Atan2 | Binary::Hypot | Binary::Mod => {
                rules::binary(op, &a.series(), &b.series(), 0).map(Passes::from)
            }
        }
    }

    fn size(&self, value: &Passes) -> Size {
        Size { centre: value.at_zero, variation: Tilde { value: value.at_beta.value - value.at_zero, ..value.at_beta } }
    }
}
