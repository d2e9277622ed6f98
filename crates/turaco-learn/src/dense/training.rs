//! How a caller hears of one network's training: its progress, and why it stopped.

use turaco_nn::Stop;

use super::TrainingData;
use crate::learner::PROGRESS;
use crate::options::Training;
use turaco_core::{Error, Monitor, message, option};

impl Training {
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
