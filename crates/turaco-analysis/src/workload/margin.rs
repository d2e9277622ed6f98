//! How far a range reaches past the values that were recorded.

use turaco_core::sort::Arrange;

/// An input with fewer distinct values was set to levels, and its range ends at them.
const FEWEST_VALUES: usize = 15;
/// The gaps between the last few values that the range reaches past them. One new row in twenty that would have fallen
/// outside still does.
const GAPS: f64 = 3.0;
const LAST_VALUES: usize = 8;

/// Where the range that `values` were drawn from may begin, given the `least` that was seen. It keeps that one's sign.
pub(super) fn below(values: impl Iterator<Item = f64>, least: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let (count, resting) = (values.len(), values.iter().filter(|&&value| value == least).count());
    values.arrange_by(f64::total_cmp);
    values.dedup();
    // Many rows at the very end show that it is one.
    if values.len() < FEWEST_VALUES || resting * values.len() > 2 * count {
        return least;
    }
    let start = least - GAPS * (values[LAST_VALUES] - values[0]) / LAST_VALUES as f64;
    if !start.is_finite() || least == 0.0 {
        least
    } else if least > 0.0 {
        start.max(least / 16.0)
    } else {
        start
    }
}
