//! Run-time choice of vector instructions.

use pulp::Arch;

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
