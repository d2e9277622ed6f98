//! What a caller can change about a learner, and how it hears from one.

use serde::{Deserialize, Serialize};
use turaco_nn::{Loss, Stop};

use super::Examples;
use turaco_core::{Error, Monitor, Result, limits};

/// The steps by which training one network advances a [`Monitor`].
pub const PROGRESS: u64 = 1000;

/// Changes to a learner's own recipe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub hidden: Option<usize>,
    pub steps: Option<usize>,
    pub batch: Option<usize>,
    pub learning_rate: Option<f64>,
    pub loss: Option<Loss>,
}

impl Training {
    /// Call this before paying for labels.
    pub fn check(&self) -> Result<()> {
        let counts = [("hidden", self.hidden), ("steps", self.steps), ("batch", self.batch)];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::options(format!("--{name} must be at least 1")));
        }
        if let Some(hidden) = self.hidden.filter(|&hidden| hidden > limits::HIDDEN_UNITS) {
            return Err(Error::options(format!("--hidden is {hidden}, but the limit is {}", limits::HIDDEN_UNITS)));
        }
        match self.learning_rate.filter(|rate| !(rate.is_finite() && *rate > 0.0)) {
            Some(rate) => Err(Error::options(format!("--lr must be a positive number, not {rate}"))),
            None => Ok(()),
        }
    }

    pub(super) fn explain(&self, stop: Stop, examples: &Examples) -> Error {
        match (stop, self.learning_rate) {
            (Stop::Cancelled, _) => Error::Interrupted,
            (Stop::Diverged, Some(rate)) => examples.failure(&format!("{stop}; try a smaller --lr than {rate:e}")),
            (Stop::Diverged, None) => examples.failure(&stop.to_string()),
        }
    }
}

/// Turns fractions of one network's training into a monitor's steps. Dropping it reports the rest.
pub(super) struct Meter<'a> {
    monitor: &'a dyn Monitor,
    reported: u64,
}

impl<'a> Meter<'a> {
    pub fn new(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, reported: 0 }
    }

    /// Returns whether to go on.
    pub fn reach(&mut self, fraction: f64) -> bool {
        let steps = (fraction.min(1.0) * PROGRESS as f64) as u64;
        if steps > self.reported {
            self.monitor.advance(steps - self.reported);
            self.reported = steps;
        }
        !self.monitor.cancelled()
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.reach(1.0);
    }
}
