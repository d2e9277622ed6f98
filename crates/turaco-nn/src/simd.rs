//! Run-time choice of vector instructions.

use pulp::{Arch, Simd, bytemuck::Pod};

/// Runs `job` compiled for the best vector instructions that this processor has.
///
/// Only code that is inlined gets them, so mark the closure, and each function that it calls, `#[inline(always)]`,
/// and write its loops with `for`. A call costs about a nanosecond.
///
/// ```
/// let mut values = [0.0; 100];
/// turaco_nn::simd::dispatch(
///     #[inline(always)]
///     || {
///         for value in &mut values {
///             *value = turaco_nn::math::exp(*value);
///         }
///     },
/// );
/// assert_eq!(values, [1.0; 100]);
/// ```
#[inline(always)]
pub fn dispatch<R>(job: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(job)
}

/// Each instruction set that this processor has, so that tests reach the ones that dispatch passes over.
#[cfg(test)]
pub(crate) fn available() -> Vec<Arch> {
    let all = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(Arch::V3),
        Some(Arch::new()),
    ];
    all.into_iter().flatten().collect()
}

/// A kind of number that fills the vector registers of `S`.
pub(crate) trait Lane<S: Simd>: Pod {
    type Vector: Pod;

    fn splat(self, simd: S) -> Self::Vector;
    fn mul_add(simd: S, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
}

macro_rules! lane {
    ($number:ty, $vector:ident, $splat:ident, $mul_add:ident) => {
        impl<S: Simd> Lane<S> for $number {
            type Vector = S::$vector;

            #[inline(always)]
            fn splat(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn mul_add(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

lane!(f32, f32s, splat_f32s, mul_add_e_f32s);
lane!(f64, f64s, splat_f64s, mul_add_e_f64s);

/// `sums[r][v] += factors[r] * vectors[v]`: the step of every matrix product here, on a tile held in registers.
#[inline(always)]
pub(crate) fn add_outer<S: Simd, T: Lane<S>, const R: usize, const V: usize>(
    simd: S,
    sums: &mut [[T::Vector; V]; R],
    factors: [T; R],
    vectors: [T::Vector; V],
) {
    for r in 0..R {
        let factor = factors[r].splat(simd);
        for v in 0..V {
            sums[r][v] = T::mul_add(simd, factor, vectors[v], sums[r][v]);
        }
    }
}
