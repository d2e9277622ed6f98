//! What a caller can change about a learner, and how it hears from one.

use serde::{Deserialize, Serialize};
use turaco_nn::{Loss, Stop};

use super::TrainingData;
use turaco_core::{Error, Monitor, Result, limits, message, option};

/// The steps by which training one network advances a [`Monitor`].
pub const PROGRESS: u64 = 1000;

/// Changes to a learner's own recipe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Units in a hidden layer.
    pub hidden: Option<usize>,
    /// Steps of the optimiser.
    pub steps: Option<usize>,
    /// Rows in each step of Adam.
    pub batch: Option<usize>,
    /// Adam's step size.
    pub learning_rate: Option<f64>,
    /// What training minimises.
    pub loss: Option<Loss>,
}

impl Training {
    /// Call this before paying for labels.
    pub fn check(&self) -> Result<()> {
        let counts = [("hidden", self.hidden), ("steps", self.steps), ("batch", self.batch)];
        if let Some((name, _)) = counts.into_iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::invalid(name, "at least 1", 0));
        }
        Error::check_limit("hidden", limits::HIDDEN_UNITS, self.hidden.unwrap_or(0))?;
        match self.learning_rate.filter(|rate| !(rate.is_finite() && *rate > 0.0)) {
            Some(rate) => Err(Error::invalid("lr", "a positive number", rate)),
            None => Ok(()),
        }
    }

    /// The name of the first option that is set.
    pub(crate) fn first_change(&self) -> Option<&'static str> {
        let Self { hidden, steps, batch, learning_rate, loss } = self;
        let set = [hidden.is_some(), steps.is_some(), batch.is_some(), learning_rate.is_some(), loss.is_some()];
        ["hidden", "steps", "batch", "lr", "loss"].into_iter().zip(set).find_map(|(name, set)| set.then_some(name))
    }

    pub(super) fn explain(&self, stop: Stop, data: &TrainingData) -> Error {
        let failure = data.failure(&stop.to_string());
        match (stop, self.learning_rate) {
            (Stop::Cancelled, _) => Error::Interrupted,
            (Stop::Diverged, Some(rate)) => {
                failure.advise(message!["try a smaller ", option("lr"), format!(" than {rate:e}")])
            }
            (Stop::Diverged, None) => failure,
        }
    }
}

/// Turns fractions of one network's training into a monitor's steps. Dropping it reports the rest.
pub(super) struct ProgressMeter<'a> {
    monitor: &'a dyn Monitor,
    reported: u64,
}

impl<'a> ProgressMeter<'a> {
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

impl Drop for ProgressMeter<'_> {
    fn drop(&mut self) {
        self.reach(1.0);
    }
}
