//! Strategies side by side: every strategy at every budget, several times over, scored on the same rows.
//!
//! [`Experiment::run`] does it all on this machine. To run the trials elsewhere, hand out the [`Journal`]'s pending
//! [`Job`]s, let each worker build the same [`Experiment`] and call [`Experiment::run_job`], record the [`Outcome`]s,
//! and call [`Experiment::summarise`].

mod experiment;
mod journal;
mod options;
mod statistics;
mod summary;
mod workers;

use std::fmt;

pub use experiment::Experiment;
pub use journal::Journal;
pub use options::CompareOptions;
use serde::{Deserialize, Serialize};
pub use statistics::Estimate;
pub use summary::{Change, Comparison, Curve, ERROR_FLOOR};

use turaco_analysis::Strategy;

/// One fit of an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub strategy: Strategy,
    pub budget: usize,
    /// Counted from 0.
    pub trial: usize,
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "trial {} of `{}` at a budget of {}", self.trial, self.strategy, self.budget)
    }
}

/// What a job's model scored on the experiment's test rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// A digest of all else that the result depends on.
    pub settings: String,
    #[serde(flatten)]
    pub job: Job,
    /// Fewer than the budget if the fit had no use for more, or a workload ran out.
    pub labels: usize,
    pub error: f64,
    /// The same before each output is divided by its standard deviation, which is how the paper measures.
    pub unscaled_error: f64,
    /// Test rows that the model did not answer, which count against it.
    pub flagged: usize,
    /// The model's regions that some test row took.
    pub paths: Vec<PathOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathOutcome {
    pub path: String,
    pub labels: usize,
    pub error: f64,
}
