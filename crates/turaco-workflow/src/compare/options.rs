//! What a caller can choose about a comparison.

use serde::{Deserialize, Serialize};

use turaco_analysis::Strategy;
use turaco_core::{Error, Result, limits};
use turaco_learn::fit::{Learner, Training};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompareOptions {
    /// The first is measured against each of the others.
    pub strategies: Vec<Strategy>,
    pub budgets: Vec<usize>,
    pub trials: usize,
    pub learner: Learner,
    pub training: Training,
    pub max_cost: Option<u64>,
    pub seed: u64,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            strategies: vec![Strategy::Optimal, Strategy::Frequency, Strategy::Uniform, Strategy::Flat],
            budgets: vec![10, 30, 100],
            trials: 5,
            learner: Learner::default(),
            training: Training::default(),
            max_cost: None,
            seed: 0,
        }
    }
}

impl CompareOptions {
    /// With rising budgets and nothing named twice, since a repeat would pass for independent evidence.
    pub(super) fn checked(mut self) -> Result<Self> {
        let mut seen = Vec::new();
        self.strategies.retain(|&strategy| {
            seen.push(strategy);
            !seen[..seen.len() - 1].contains(&strategy)
        });
        self.budgets.sort_unstable();
        self.budgets.dedup();
        let counts = [("strategy", self.strategies.len()), ("budget", self.budgets.len()), ("trial", self.trials)];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(Error::options(format!("a comparison needs at least one {name}")));
        }
        if counts.iter().fold(1usize, |fits, (_, count)| fits.saturating_mul(*count)) > limits::COMPARED_FITS {
            return Err(Error::options(format!(
                "strategies × budgets × trials may be at most {} fits",
                limits::COMPARED_FITS
            )));
        }
        Ok(self)
    }
}
