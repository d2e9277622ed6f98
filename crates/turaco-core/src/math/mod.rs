//! Elementary functions without branches or tables, so that a loop over them becomes vector instructions.
//!
//! Call them inside [`dispatch`](crate::simd::dispatch): elsewhere each fused multiply-add is a library call. They
//! are within one or two units in the last place, treat special values as C does, and give the same bits on every
//! processor and in every lane. The coefficients are Chebyshev fits, rounded from 60 digits.

mod exponential;
mod power;
#[cfg(test)]
mod tests;
mod trigonometric;

pub use exponential::{exp, ln, ln_1p, tanh};
pub use power::pow;
pub use trigonometric::{TRIGONOMETRIC_REACH, acos, asin, atan, atan2, cos, near_cos, near_sin, near_tan, sin, tan};

/// Adding this rounds a number below 2^51 to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Coefficients rise in degree.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for degree in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

/// Both sides are computed first, so that the choice is a blend and never a jump.
#[inline(always)]
fn pick(condition: bool, then: f64, otherwise: f64) -> f64 {
    std::hint::select_unpredictable(condition, then, otherwise)
}

/// The rounded sum and what rounding lost. `large` must be zero, or have an exponent no less than that of `small`.
#[inline(always)]
fn exact_sum(large: f64, small: f64) -> (f64, f64) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

/// The rounded product and what rounding lost.
#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}
