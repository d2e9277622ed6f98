//! What there is to say of a stand-in.

use serde::Serialize;

/// Errors are in the tolerance's own unit, and of the rows that were answered.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Calls of the function, those that checked included.
    pub labels: usize,
    /// The mean on fresh rows.
    pub error: f64,
    pub error_is_estimate: bool,
    pub tolerance: f64,
    pub relative: bool,
    /// On any of the `checked_rows`.
    pub worst: f64,
    pub worst_input: Vec<f64>,
    pub checked_rows: usize,
    /// The share of the input distribution that is flagged.
    pub unresolved: f64,
    /// Whether it answers most of the rows that have a value. Those that it answers are within the tolerance either way.
    pub met: bool,
    /// Of the model's file.
    pub bytes: usize,
    /// The cost model's figure for a resolved row in a batch.
    pub expected_nanoseconds: f64,
    pub paths: Vec<RegionSummary>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RegionSummary {
    /// A letter for each side of each border.
    pub path: String,
    pub frequency: f64,
    /// A few words on what serves it.
    pub learner: String,
}
