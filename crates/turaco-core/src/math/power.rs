//! Powers, through a logarithm of twice the precision.

use std::f64::consts::LN_2;

use super::exponential::{EXP_TAIL, LN_2_TAIL, Reduced, ln_or_special, split_octave};
use super::{exact_product, exact_sum, pick, polynomial};

/// `(2 atanh(s) / s - 2 - 2 s² / 3) / s⁴` in `s²`, for `|s| ≤ 0.172`.
const LN_TAIL: [f64; 8] = [
    0.4,
    0.2857142857142937,
    0.22222222221652765,
    0.18181818336099848,
    0.1538459488700718,
    0.1333480879881234,
    0.11706126464563392,
    0.1172432706084679,
];

/// `ln(x)` as the sum of two numbers, to about 63 bits, for a positive and finite `x`.
#[inline(always)]
fn long_ln(x: f64) -> (f64, f64) {
    const TWO_THIRDS: (f64, f64) = (2.0 / 3.0, 3.700743415417188e-17);
    let (twos, f) = split_octave(x);
    let (divisor, divisor_lost) = exact_sum(2.0, f);
    let reciprocal = 1.0 / divisor;
    let s = f * reciprocal;
    let s_lost = s.mul_add(-divisor_lost, s.mul_add(-divisor, f)) * reciprocal;

    // ln(1 + f) = 2 s + s³ (2/3 + s² tail), and its slope in s is 2 / (1 - s²).
    let (square, square_lost) = exact_product(s, s);
    let (cube, cube_lost) = exact_product(square, s);
    let (factor, factor_lost) = exact_sum(TWO_THIRDS.0, square * polynomial(square, LN_TAIL));
    let (odd, odd_lost) = exact_product(cube, factor);
    let lost = square_lost.mul_add(s, cube_lost).mul_add(factor, cube.mul_add(factor_lost + TWO_THIRDS.1, odd_lost));
    let lost = (2.0 * s_lost).mul_add(polynomial(square, [1.0; 3]), lost);
    let (series, series_lost) = exact_sum(2.0 * s, odd);

    let (octaves, octaves_lost) = exact_product(twos, LN_2);
    let (sum, sum_lost) = exact_sum(octaves, series);
    (sum, (twos.mul_add(LN_2_TAIL, octaves_lost) + sum_lost) + (series_lost + lost))
}

/// `exp(x + tail)`, so close before its last rounding that a result which can be exact is.
#[inline(always)]
fn long_exp(x: f64, tail: f64) -> f64 {
    let reduced = Reduced::new(x);
    let tail = reduced.twos.mul_add(-LN_2_TAIL, pick(x.abs() < 750.0, tail, 0.0));
    let r = reduced.rest + tail;
    let (large, lost) = exact_sum(1.0, reduced.rest);
    reduced.scale(large + (r * r).mul_add(polynomial(r, EXP_TAIL), lost + tail))
}

/// `base` to the power `exponent`. Where that can be held exactly, as `2^3` or `9^0.5` can, it is exact.
#[inline(always)]
pub fn pow(base: f64, exponent: f64) -> f64 {
    let size = base.abs();
    let (log, log_lost) = long_ln(size);
    let (product, product_lost) = exact_product(exponent, ln_or_special(size, log));
    let power = long_exp(product, exponent.mul_add(log_lost, product_lost));

    let (whole, half) = (exponent.floor() == exponent, 0.5 * exponent);
    let odd = whole & (half.floor() != half);
    let power = pick(odd, power.copysign(base), power);
    let power = pick((base < 0.0) & (size < f64::INFINITY) & !whole, f64::NAN, power);
    let one = (exponent == 0.0) | (base == 1.0) | ((size == 1.0) & (exponent.abs() == f64::INFINITY));
    // A square is the rounded product, so that callers may take that short cut.
    pick(exponent == 2.0, base * base, pick(one, 1.0, power))
}
