//! A fixed or listed value that arrives rounded to f32, as `0.758f` does in C, counts as that value.

use std::borrow::Cow;

use turaco_core::program::Distribution;

use crate::Model;

/// A stand-in that is held to less than this could tell a value from its rounding.
const FINEST_TOLERANCE: f64 = 1e-6;

/// The numbers that stand for others.
#[derive(Clone, Debug, Default)]
pub struct Roundings {
    /// Each input that has any, with its pairs of a rounding and the value, in rising order.
    pub columns: Vec<(usize, Vec<(f64, f64)>)>,
}

impl Roundings {
    pub fn new(model: &Model) -> Self {
        if model.guarantee.as_ref().is_some_and(|guarantee| guarantee.tolerance < FINEST_TOLERANCE) {
            return Self::default();
        }
        let columns = model.problem.inputs.iter().map(|input| pairs(&input.distribution)).enumerate();
        Self { columns: columns.filter(|(_, pairs)| !pairs.is_empty()).collect() }
    }

    /// The rows with each rounding replaced. They are copied only if they hold one.
    #[inline]
    pub fn resolve<'a>(&self, rows: &'a [f64], width: usize) -> Cow<'a, [f64]> {
        let mut resolved = Cow::Borrowed(rows);
        for (column, pairs) in &self.columns {
            for cell in (*column..rows.len()).step_by(width).filter(|&cell| is_single(rows[cell])) {
                if let Ok(found) = pairs.binary_search_by(|(rounded, _)| rounded.total_cmp(&rows[cell])) {
                    resolved.to_mut()[cell] = pairs[found].1;
                }
            }
        }
        resolved
    }
}

fn is_single(value: f64) -> bool {
    f64::from(value as f32) == value
}

fn pairs(distribution: &Distribution) -> Vec<(f64, f64)> {
    let values = match (distribution, distribution.bounds()) {
        (Distribution::Choice(values), _) => values.clone(),
        (_, (low, high)) if low == high => vec![low],
        _ => Vec::new(),
    };
    // Values that round alike could not be told apart, and a count that f32 cannot hold becomes another count.
    let alone = values.chunk_by(|a, b| *a as f32 == *b as f32).filter(|alike| alike.len() == 1).map(|alike| alike[0]);
    let is_count = |value: f64| value.fract() == 0.0 && value.abs() <= f64::from(u32::MAX);
    let rounded = alone.filter(|&value| !is_single(value) && !is_count(value) && (value as f32).is_normal());
    rounded.map(|value| (f64::from(value as f32), value)).collect()
}
