//! Run-time choice of vector instructions.

use pulp::Arch;

/// Runs `job` compiled for the best vector instructions that this processor has.
///
/// Only code that is inlined gets them, so mark the closure, and each function that it calls, `#[inline(always)]`,
/// and write its loops with `for`. A call costs about a nanosecond.
///
/// ```
/// let mut values = [0.0; 100];
/// turaco_core::simd::dispatch(
///     #[inline(always)]
///     || {
///         for value in &mut values {
///             *value = turaco_core::math::exp(*value);
///         }
///     },
/// );
/// assert_eq!(values, [1.0; 100]);
/// ```
#[inline(always)]
pub fn dispatch<R>(job: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(job)
}

/// Whether [`dispatch`] has 32 vector registers of eight `f64`.
#[inline(always)]
pub fn is_wide() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(Arch::new(), Arch::V4(_));
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Asks for the cache line that holds `value`, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the instruction reads nothing into the program.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    let _ = value;
}

/// Each instruction set that this processor has, so that tests reach the ones that dispatch passes over.
pub fn available() -> Vec<Arch> {
    let all = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(Arch::V3),
        Some(Arch::new()),
    ];
    all.into_iter().flatten().collect()
}
