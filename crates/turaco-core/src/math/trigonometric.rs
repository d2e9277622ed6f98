//! The sine, cosine and tangent, and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{ROUNDER, exact_product, exact_sum, pick, polynomial};

/// Past this size, an angle needs more digits of π than are held here.
pub const TRIGONOMETRIC_REACH: f64 = 1e9;

/// π/2 as a sum.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `(sin(r) / r - 1 + r² / 6) / r⁴` in `r²`, for `|r| ≤ π/4`.
const SIN_TAIL: [f64; 6] = [
    0.008333333333333333,
    -0.00019841269841268955,
    2.7557319222311774e-06,
    -2.5052107229481544e-08,
    1.605868296423449e-10,
    -7.595208441386358e-13,
];

/// `(cos(r) - 1 + r² / 2) / r⁴` in `r²`, for `|r| ≤ π/4`.
const COS_TAIL: [f64; 6] = [
    0.041666666666666664,
    -0.0013888888888887382,
    2.480158729874307e-05,
    -2.7557317260008837e-07,
    2.0876143827993133e-09,
    -1.1382456778061306e-11,
];

/// `(atan(t) / t - 1) / t²` in `t²`, for `|t| ≤ 1/2`.
const ATAN_TAIL: [f64; 13] = [
    -0.3333333333333333,
    0.19999999999999488,
    -0.14285714285599188,
    0.11111111100917376,
    -0.09090908620322523,
    0.07692294712540285,
    -0.06666435677235948,
    0.05879578429582425,
    -0.052400995079947124,
    0.04628024868570151,
    -0.038066536720573606,
    0.025006503566489424,
    -0.009215792047089806,
];

/// The sine and cosine of what is left of `x` after whole quarter turns, and a number that ends in those turns.
#[inline(always)]
fn reduce(x: f64) -> (f64, f64, u64) {
    let shifted = x.mul_add(FRAC_2_PI, ROUNDER);
    let turns = shifted - ROUNDER;
    let rough = turns.mul_add(-QUARTER_TURN[0], x);
    let (step, step_lost) = exact_product(turns, -QUARTER_TURN[1]);
    let (r, lost) = exact_sum(rough, step);
    let lost = turns.mul_add(-QUARTER_TURN[2], lost + step_lost);

    let square = r * r;
    let (even, even_lost) = exact_sum(1.0, -0.5 * square);
    let sine = r + (r * square).mul_add(polynomial(square, SIN_TAIL).mul_add(square, -1.0 / 6.0), lost * even);
    let cosine = even + (square * square).mul_add(polynomial(square, COS_TAIL), r.mul_add(-lost, even_lost));
    (pick(x == 0.0, x, sine), cosine, shifted.to_bits())
}

/// `sin(x + quarters * π/2)`
#[inline(always)]
fn turned_sine(x: f64, quarters: u64) -> f64 {
    let (sine, cosine, turns) = reduce(x);
    let quadrant = turns.wrapping_add(quarters);
    f64::from_bits(pick(quadrant & 1 == 0, sine, cosine).to_bits() ^ (quadrant & 2) << 62)
}

/// Declares a function for `|x|` up to [`TRIGONOMETRIC_REACH`], and one that leaves larger angles to libm.
macro_rules! periodic {
    ($whole:ident, $near:ident, |$x:ident| $value:expr) => {
        /// For angles up to [`TRIGONOMETRIC_REACH`].
        #[inline(always)]
        pub fn $near($x: f64) -> f64 {
            $value
        }

        /// For any angle, at the price of a branch that keeps a loop from vectorising.
        #[inline(always)]
        pub fn $whole(x: f64) -> f64 {
            if x.abs() > TRIGONOMETRIC_REACH { x.$whole() } else { $near(x) }
        }
    };
}

periodic!(sin, near_sin, |x| turned_sine(x, 0));
periodic!(cos, near_cos, |x| turned_sine(x, 1));
periodic!(tan, near_tan, |x| {
    let (sine, cosine, turns) = reduce(x);
    pick(turns & 1 == 0, sine, -cosine) / pick(turns & 1 == 0, cosine, sine)
});

#[inline(always)]
pub fn asin(x: f64) -> f64 {
    atan2(x, x.mul_add(-x, 1.0).sqrt())
}

#[inline(always)]
pub fn acos(x: f64) -> f64 {
    atan2(x.mul_add(-x, 1.0).sqrt(), x)
}

#[inline(always)]
pub fn atan(x: f64) -> f64 {
    atan2(x, 1.0)
}

/// The angle of the point `(x, y)`.
#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    let steep = y.abs() > x.abs();
    let (small, large) = (pick(steep, x.abs(), y.abs()), pick(steep, y.abs(), x.abs()));
    // Only the ratio matters, so zeros and infinities get finite stand-ins, and nothing below can overflow.
    let scale = pick(large > 1e300, 0.25, pick(large < 1e-200, (1u128 << 120) as f64, 1.0));
    let small = pick(large == f64::INFINITY, pick(small == large, 1.0, 0.0), small * scale);
    let large = pick((large == f64::INFINITY) | (large == 0.0), 1.0, large * scale);

    // Past a half, atan(t) = π/4 + atan((t - 1) / (t + 1)), and that difference is exact.
    let middle = small + small > large;
    let top = pick(middle, small - large, small);
    let (bottom, bottom_lost) = exact_sum(large, pick(middle, small, 0.0));
    let t = top / bottom;
    let square = t * t;
    let t_lost = t.mul_add(-bottom_lost, t.mul_add(-bottom, top)) / bottom.mul_add(square, bottom);
    let tail = (t * square).mul_add(polynomial(square, ATAN_TAIL), t_lost);

    let left = x.is_sign_negative();
    let sign = pick(steep ^ left, -1.0, 1.0);
    let quarters = pick(middle, 0.5, 0.0).mul_add(sign, pick(steep, 1.0, pick(left, 2.0, 0.0)));
    let (angle, lost) = exact_sum(quarters * QUARTER_TURN[0], sign * t);
    let angle = angle + sign.mul_add(tail, quarters.mul_add(QUARTER_TURN[1], lost));
    pick(x.is_nan() | y.is_nan(), f64::NAN, angle.copysign(y))
}
