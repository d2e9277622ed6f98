//! The sound rules, about any centre, with logarithms carried along where they are known.
//!
//! On a logarithmic input `64 / x` is an exponential, which converges everywhere, though the rule for a reciprocal
//! would give up. So a value that is an exponential remembers its exponent.

use std::borrow::Cow;
use std::ptr;

use super::calculus::{Rules, Size};
use super::rules;
use super::series::Series;
use crate::graph::{Binary, Unary};

/// An input as `centre + scale * variable`, or as the exponential of that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub centre: f64,
    pub scale: f64,
    pub is_logarithmic: bool,
}

pub(super) struct Sound<'a> {
    pub axes: &'a [Axis],
    pub primes: &'a [u64],
    pub keep: usize,
}

#[derive(Clone)]
pub(super) struct Expanded {
    series: Series,
    /// The logarithm of its magnitude.
    log: Option<Box<Series>>,
}

impl Expanded {
    fn log(&self) -> Option<Cow<'_, Series>> {
        let of_constant = || Cow::Owned(Series::constant(self.series.constant.abs().ln()));
        let is_constant = self.series.is_constant() && self.series.constant != 0.0;
        self.log.as_deref().map(Cow::Borrowed).or_else(|| is_constant.then(of_constant))
    }

    fn sign(&self) -> f64 {
        self.series.constant.signum()
    }
}

impl From<Series> for Expanded {
    fn from(series: Series) -> Self {
        Self { series, log: None }
    }
}

impl Sound<'_> {
    /// `sign * exp(log)`.
    fn exponential(&self, sign: f64, log: Series) -> Option<Expanded> {
        Some(Expanded { series: rules::unary(Unary::Exp, &log, self.keep)?.scaled(sign), log: Some(Box::new(log)) })
    }
}

impl Rules for Sound<'_> {
    type Value = Expanded;
    const FOLDS: bool = true;

    fn input(&self, column: usize) -> Expanded {
        let Axis { centre, scale, is_logarithmic } = self.axes[column];
        let line = Series::variable(self.primes[column], centre, scale, self.keep);
        if is_logarithmic {
            self.exponential(1.0, line).unwrap_or_else(|| self.number(f64::INFINITY))
        } else {
            line.into()
        }
    }

    fn number(&self, value: f64) -> Expanded {
        Series::constant(value).into()
    }

    fn unary(&self, op: Unary, x: &Expanded) -> Option<Expanded> {
        match (op, x.log.as_deref()) {
            (Unary::Exp, _) => self.exponential(1.0, x.series.clone()),
            (Unary::Neg, _) => Some(Expanded { series: x.series.scaled(-1.0), log: x.log.clone() }),
            (Unary::Ln, Some(log)) if x.sign() > 0.0 => Some(log.clone().into()),
            (Unary::Sqrt, Some(log)) if x.sign() > 0.0 => self.exponential(1.0, log.scaled(0.5)),
            (op, _) => rules::unary(op, &x.series, self.keep).map(Expanded::from),
        }
    }

    fn binary(&self, op: Binary, a: &Expanded, b: &Expanded) -> Option<Expanded> {
        let keep = self.keep;
        let plain = || rules::binary(op, &a.series, &b.series, keep);
        // One slot for both operands means one function, whose remainders cancel too.
        match op {
            Binary::Sub if ptr::eq(a, b) => return Some(self.number(0.0)),
            Binary::Div if ptr::eq(a, b) => return Some(self.number(1.0)),
            _ if a.log.is_none() && b.log.is_none() => return plain().map(Expanded::from),
            _ => {}
        }
        match (op, a.log(), b.log()) {
            (Binary::Mul, Some(first), Some(second)) => {
                Some(Expanded { series: plain()?, log: Some(Box::new(first.plus(1.0, &second, keep))) })
            }
            (Binary::Div, Some(top), Some(bottom)) => {
                self.exponential(a.sign() * b.sign(), top.plus(-1.0, &bottom, keep))
            }
            (Binary::Div, None, Some(bottom)) => {
                Some(a.series.times(&self.exponential(b.sign(), bottom.scaled(-1.0))?.series, keep).into())
            }
            (Binary::Pow, Some(log), _) if a.sign() > 0.0 => self.exponential(1.0, log.times(&b.series, keep)),
            _ => plain().map(Expanded::from),
        }
    }

    fn size(&self, value: &Expanded) -> Size {
        Size { centre: value.series.constant, variation: value.series.variation() }
    }
}
