//! What a caller can choose about a fit.

use serde::{Deserialize, Serialize};

use crate::learn::Training;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Learner {
    /// Chooses by budget and held-out error.
    #[default]
    Auto,
    Kernel,
    Mlp,
    Paper,
}

#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// Needed unless the labels are a table or there is a target.
    pub budget: Option<usize>,
    pub learner: Learner,
    pub training: Training,
    pub target_error: Option<f64>,
    /// The most work that a row may take, in the unit of a model's cost.
    pub max_cost: Option<u64>,
    pub seed: u64,
}
