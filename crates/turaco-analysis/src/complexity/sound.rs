//! The sound rules about any centre, helped by remembering the factors of a product.
//!
//! The rule for a reciprocal, root or logarithm gives up once its argument may vary by as much as its centre. A
//! product soon does, though each factor may not: `1 / (x * y)` converges on [1, 3]², and so does `64 / x` on any
//! logarithmic range, where x is an exponential. So these operators also try the sum of the factors' logarithms.

use std::ptr;
use std::rc::Rc;

use super::calculus::{Rules, Size};
use super::rules;
use super::series::Series;
use turaco_core::graph::{Binary, Unary};

const MOST_FACTORS: usize = 6;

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

/// A power of a series, or of its exponential.
#[derive(Clone)]
struct Factor {
    base: Rc<Series>,
    is_exponential: bool,
    power: f64,
}

#[derive(Clone)]
pub(super) struct Expanded {
    series: Series,
    /// The value is a constant times their product. None where nothing more than the series is known.
    factors: Vec<Factor>,
}

impl Expanded {
    fn factors_to(&self, power: f64) -> impl Iterator<Item = Factor> {
        let is_own_factor = self.factors.is_empty() && !self.series.is_constant();
        let itself =
            is_own_factor.then(|| Factor { base: Rc::new(self.series.clone()), is_exponential: false, power: 1.0 });
        self.factors.iter().cloned().chain(itself).map(move |factor| Factor { power: factor.power * power, ..factor })
    }
}

impl From<Series> for Expanded {
    fn from(series: Series) -> Self {
        Self { series, factors: Vec::new() }
    }
}

fn product(series: Series, factors: impl Iterator<Item = Factor>) -> Expanded {
    let mut factors: Vec<Factor> = factors.collect();
    if factors.len() > MOST_FACTORS {
        factors.clear();
    }
    Expanded { series, factors }
}

/// Of two bounds on one function, the lower.
fn tighter(first: Option<Series>, second: Option<Series>) -> Option<Series> {
    first.into_iter().chain(second).min_by(|a, b| a.variation().slope.abs().total_cmp(&b.variation().slope.abs()))
}

impl Sound<'_> {
    fn exponential(&self, exponent: Series) -> Option<Expanded> {
        let series = rules::unary(Unary::Exp, &exponent, self.keep)?;
        Some(product(series, [Factor { base: Rc::new(exponent), is_exponential: true, power: 1.0 }].into_iter()))
    }

    /// The logarithm of the value over its value at the centre, if it has factors.
    fn relative_log(&self, x: &Expanded) -> Option<Series> {
        let mut sum = (!x.factors.is_empty() && x.series.constant != 0.0).then(Series::default)?;
        for Factor { base, is_exponential, power } in &x.factors {
            sum = match is_exponential {
                true => sum.plus(*power, base, self.keep),
                false => sum.plus(
                    *power,
                    &rules::unary(Unary::Ln, &base.scaled(base.constant.signum()), self.keep)?,
                    self.keep,
                ),
            };
        }
        Some(sum.with_constant(0.0))
    }

    fn logarithm(&self, x: &Expanded) -> Option<Series> {
        let by_factors = self.relative_log(x).filter(|_| x.series.constant > 0.0);
        let by_factors = by_factors.map(|log| log.with_constant(x.series.constant.ln()));
        tighter(rules::unary(Unary::Ln, &x.series, self.keep), by_factors)
    }

    fn power(&self, x: &Expanded, power: f64) -> Option<Expanded> {
        let centre = x.series.constant.powf(power);
        let is_polynomial = power >= 0.0 && power.fract() == 0.0;
        let log = (!is_polynomial && centre.is_finite()).then(|| self.relative_log(x)).flatten();
        let by_factors = log.and_then(|log| rules::unary(Unary::Exp, &log.scaled(power), self.keep));
        let plain = rules::binary(Binary::Pow, &x.series, &Series::constant(power), self.keep);
        Some(product(tighter(plain, by_factors.map(|series| series.scaled(centre)))?, x.factors_to(power)))
    }

    fn times(&self, a: &Expanded, b: &Expanded) -> Expanded {
        let series = a.series.times(&b.series, self.keep);
        let is_scaling = a.series.is_constant() || b.series.is_constant();
        if a.factors.is_empty() && b.factors.is_empty() && (is_scaling || self.keep == 0) {
            return series.into();
        }
        product(series, a.factors_to(1.0).chain(b.factors_to(1.0)))
    }
}

impl Rules for Sound<'_> {
    type Value = Expanded;
    const FOLDS: bool = true;

    fn input(&self, column: usize) -> Option<Expanded> {
        let Axis { centre, scale, is_logarithmic } = self.axes[column];
        let line = Series::variable(self.primes[column], centre, scale, self.keep);
        if is_logarithmic { self.exponential(line) } else { Some(line.into()) }
    }

    fn number(&self, value: f64) -> Expanded {
        Series::constant(value).into()
    }

    fn unary(&self, op: Unary, x: &Expanded) -> Option<Expanded> {
        match op {
            Unary::Neg => Some(self.times(&self.number(-1.0), x)),
            Unary::Exp => self.exponential(x.series.clone()),
            Unary::Ln => self.logarithm(x).map(Expanded::from),
            Unary::Log2 | Unary::Log10 => Some(self.logarithm(x)?.scaled(rules::per_natural(op)).into()),
            Unary::Sqrt => self.power(x, 0.5),
            op => rules::unary(op, &x.series, self.keep).map(Expanded::from),
        }
    }

    fn binary(&self, op: Binary, a: &Expanded, b: &Expanded) -> Option<Expanded> {
        match op {
            // One slot for both operands means one function, whose remainders cancel too.
            Binary::Sub if ptr::eq(a, b) => Some(self.number(0.0)),
            Binary::Div if ptr::eq(a, b) => Some(self.number(1.0)),
            Binary::Mul => Some(self.times(a, b)),
            Binary::Div => Some(self.times(a, &self.power(b, -1.0)?)),
            Binary::Pow if b.series.is_constant() => self.power(a, b.series.constant),
            Binary::Pow => self.exponential(self.logarithm(a)?.times(&b.series, self.keep)),
            Binary::Add | Binary::Sub | Binary::Atan2 | Binary::Hypot | Binary::Mod | Binary::Unknown => {
                rules::binary(op, &a.series, &b.series, self.keep).map(Expanded::from)
            }
        }
    }

    fn size(&self, value: &Expanded) -> Size {
        Size { centre: value.series.constant, variation: value.series.variation() }
    }
}
