//! The sound rule for each operator. Each gives nothing where the series may not converge.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::series::Series;
use super::taylor::Expansion;
use turaco_core::graph::{Binary, Unary};

pub(super) fn unary(op: Unary, x: &Series, keep: usize) -> Option<Series> {
    let (centre, value) = (x.constant, op.apply(x.constant));
    if x.is_constant() {
        return value.is_finite().then(|| Series::constant(value));
    }
    let expansion = match op {
        Unary::Neg => return Some(x.scaled(-1.0)),
        Unary::Log2 | Unary::Log10 => return Some(unary(Unary::Ln, x, keep)?.scaled(per_natural(op))),
        Unary::Floor => {
            let reach = x.variation().value;
            return (centre - reach >= value && centre + reach <= value + 1.0).then(|| Series::constant(value));
        }
        Unary::Sin => Expansion::entire(value, centre.cos(), -1.0),
        Unary::Cos => Expansion::entire(value, -centre.sin(), -1.0),
        Unary::Sinh => Expansion::entire(value, centre.cosh(), 1.0),
        Unary::Cosh => Expansion::entire(value, centre.sinh(), 1.0),
        Unary::Exp => Expansion::entire(value, value, 1.0),
        Unary::Tan => Expansion::tangent(centre, false),
        Unary::Tanh => Expansion::tangent(centre, true),
        Unary::Asin => Expansion::arcsine(centre, value, 1.0),
        Unary::Acos => Expansion::arcsine(centre, value, -1.0),
        Unary::Atan => Expansion::arctangent(centre),
        Unary::Ln => Expansion::logarithm(centre, value),
        Unary::Log1p => Expansion::logarithm(1.0 + centre, value),
        Unary::Sqrt => Expansion::power(centre, 0.5),
    };
    expansion.of(x, keep)
}

pub(super) fn binary(op: Binary, a: &Series, b: &Series, keep: usize) -> Option<Series> {
    if a.is_constant() && b.is_constant() {
        let value = op.apply(a.constant, b.constant);
        return value.is_finite().then(|| Series::constant(value));
    }
    match op {
        Binary::Add => Some(a.plus(1.0, b, keep)),
        Binary::Sub => Some(a.plus(-1.0, b, keep)),
        Binary::Mul => Some(a.times(b, keep)),
        Binary::Div if b.is_constant() => (b.constant != 0.0).then(|| a.scaled(b.constant.recip())),
        Binary::Div => Some(a.times(&power(b, -1.0, keep)?, keep)),
        Binary::Pow if b.is_constant() => power(a, b.constant, keep),
        Binary::Pow => unary(Unary::Exp, &unary(Unary::Ln, a, keep)?.times(b, keep), keep),
        Binary::Atan2 => angle(a, b, keep),
        Binary::Hypot => power(&a.times(a, keep).plus(1.0, &b.times(b, keep), keep), 0.5, keep),
        Binary::Mod => {
            let times = unary(Unary::Floor, &binary(Binary::Div, a, b, keep)?, keep)?;
            Some(a.plus(-times.constant, b, keep))
        }
        Binary::Unknown => None,
    }
}

/// `Log2` or `Log10`, as a multiple of `Ln`.
pub(super) fn per_natural(op: Unary) -> f64 {
    if op == Unary::Log2 { LOG2_E } else { LOG10_E }
}

fn power(base: &Series, exponent: f64, keep: usize) -> Option<Series> {
    let whole = if exponent >= 2.0 || exponent == 1.0 { exponent.floor() } else { 0.0 };
    let mut result = match exponent - whole {
        0.0 => Series::constant(1.0),
        part => Expansion::power(base.constant, part).of(base, keep)?,
    };
    let (mut square, mut bits) = (base.clone(), whole as u64);
    while bits > 0 {
        if bits % 2 == 1 {
            result = result.times(&square, keep);
        }
        bits /= 2;
        if bits > 0 {
            square = square.times(&square, keep);
        }
    }
    Some(result)
}

/// Turns the plane so that the centre lies on the x axis, where the angle is an arctangent.
fn angle(y: &Series, x: &Series, keep: usize) -> Option<Series> {
    let meets_the_jump = x.constant <= 0.0 && y.variation().value >= y.constant.abs();
    if meets_the_jump {
        return None;
    }
    let centre = y.constant.atan2(x.constant);
    let (sine, cosine) = centre.sin_cos();
    let across = y.scaled(cosine).plus(-sine, x, keep).with_constant(0.0);
    let along = x.scaled(cosine).plus(sine, y, keep);
    Some(unary(Unary::Atan, &binary(Binary::Div, &across, &along, keep)?, keep)?.with_constant(centre))
}
