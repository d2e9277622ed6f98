//! The exponential, the logarithm and their kin.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{ROUNDER, exact_sum, pick, polynomial};

/// What `LN_2` lacks of ln 2.
pub(super) const LN_2_TAIL: f64 = 2.3190468138462996e-17;

/// `(exp(r) - 1 - r) / r²` for `|r| ≤ ln 2 / 2`.
pub(super) const EXP_TAIL: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.041666666666623824,
    0.008333333333330039,
    0.0013888888917367081,
    0.00019841269863171557,
    2.4801521057868204e-05,
    2.7557268276905696e-06,
    2.7620201591031547e-07,
    2.5100472505694996e-08,
];

/// `(2 atanh(s) / s - 2) / s²` in `s²`, for `|s| ≤ 0.172`.
const LN_TAIL: [f64; 7] = [
    0.666666666666667,
    0.3999999999989889,
    0.28571428626253836,
    0.22222211089379496,
    0.1818289243253687,
    0.15331611722055002,
    0.1461780715341737,
];

/// `(tanh(x) / x - 1) / x²` in `x²`, for `|x| ≤ 0.625`.
const TANH_TAIL: [f64; 12] = [
    -0.3333333333333333,
    0.13333333333333042,
    -0.05396825396789699,
    0.021869488519008305,
    -0.008863235103240878,
    0.0035921217511549622,
    -0.0014557754120478055,
    0.0005896606577757043,
    -0.00023759064960555618,
    9.257116129556765e-05,
    -3.120110142579737e-05,
    6.485163482793098e-06,
];

/// `exp(x) = 2^twos * exp(rest)`, where `rest` is exact but for the tail of ln 2.
pub(super) struct Reduced {
    pub twos: f64,
    pub rest: f64,
    /// Ends in `twos` plus twice the exponent's bias.
    bits: u64,
}

impl Reduced {
    #[inline(always)]
    pub fn new(x: f64) -> Self {
        const SHIFT: f64 = ROUNDER + 2046.0;
        // Past these the result is zero or infinite anyway. NaN passes through.
        let x = pick(x < -750.0, -750.0, x);
        let x = pick(x > 750.0, 750.0, x);
        let shifted = x.mul_add(LOG2_E, SHIFT);
        let twos = shifted - SHIFT;
        Self { twos, rest: twos.mul_add(-LN_2, x), bits: shifted.to_bits() }
    }

    /// `value * 2^twos`, in two steps so that it overflows and underflows as it should.
    #[inline(always)]
    pub fn scale(&self, value: f64) -> f64 {
        let half = self.bits >> 1;
        value * f64::from_bits(half << 52) * f64::from_bits((self.bits - half) << 52)
    }
}

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let reduced = Reduced::new(x);
    let r = reduced.twos.mul_add(-LN_2_TAIL, reduced.rest);
    reduced.scale(polynomial(r, EXP_TAIL).mul_add(r, 1.0).mul_add(r, 1.0))
}

/// `(k, f)` with `x = 2^k * (1 + f)` and `1 + f` between √½ and √2, for a positive and finite `x`.
#[inline(always)]
pub(super) fn split_octave(x: f64) -> (f64, f64) {
    const MANTISSA: u64 = (1 << 52) - 1;
    const LEAST: u64 = FRAC_1_SQRT_2.to_bits();
    let subnormal = x < f64::MIN_POSITIVE;
    let bits = pick(subnormal, x * (1u64 << 54) as f64, x).to_bits().wrapping_add(1f64.to_bits() - LEAST);
    // AVX2 cannot convert a 64-bit integer, so the exponent goes through the rounder's low bits.
    let exponent = f64::from_bits(ROUNDER.to_bits() | bits >> 52);
    let twos = exponent - pick(subnormal, ROUNDER + 1077.0, ROUNDER + 1023.0);
    (twos, f64::from_bits((bits & MANTISSA) + LEAST) - 1.0)
}

/// `usual` where `x` is positive and finite, and the logarithm's special value elsewhere.
#[inline(always)]
pub(super) fn ln_or_special(x: f64, usual: f64) -> f64 {
    let special = pick(x == 0.0, f64::NEG_INFINITY, pick(x < 0.0, f64::NAN, x));
    pick((x > 0.0) & (x < f64::INFINITY), usual, special)
}

/// `ln(x) + correction`, rounded once, for a correction below the last place of 1.
#[inline(always)]
fn corrected_ln(x: f64, correction: f64) -> f64 {
    // ln(1 + f) = 2 atanh(s) = f - f²/2 + s (f²/2 + tail), which leaves the rounding of s to a small term.
    const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() >> 12 << 12);
    let (twos, f) = split_octave(x);
    let s = f / (2.0 + f);
    let (square, half_square) = (s * s, 0.5 * f * f);
    let small = twos.mul_add(LN_2 - LN_2_HEAD + LN_2_TAIL, correction);
    let small = s.mul_add(square.mul_add(polynomial(square, LN_TAIL), half_square), small);
    let (large, lost) = exact_sum(twos * LN_2_HEAD, f);
    ln_or_special(x, large + ((small + lost) - half_square))
}

#[inline(always)]
pub fn ln(x: f64) -> f64 {
    corrected_ln(x, 0.0)
}

/// `ln(1 + x)`, accurate for a small `x` too.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = pick(x > 1.0, 1.0 - (sum - x), x - (sum - 1.0));
    pick(x.abs() < 1e-9, x * x.mul_add(-0.5, 1.0), corrected_ln(sum, lost / sum))
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let size = x.abs();
    let square = size * size;
    let near = (size * square).mul_add(polynomial(square, TANH_TAIL), size);
    let far = 1.0 - 2.0 / (exp(2.0 * size) + 1.0);
    pick(size < 0.625, near, far).copysign(x)
}
