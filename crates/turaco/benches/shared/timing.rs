use std::hint::black_box;
use std::time::Instant;

/// The quickest of several runs, which is the one least disturbed by other work.
pub fn least_seconds<T>(mut job: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let result = black_box(job());
        (start.elapsed().as_secs_f64(), result).0
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}
