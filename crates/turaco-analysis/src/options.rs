//! What a caller can choose about an analysis.

use std::sync::Arc;

use super::{Measure, Workload};
use turaco_core::program::Path;
use turaco_core::{Error, Problem, Result, message, option};

const DEFAULT_DELTA: f64 = 0.01;

/// What is left unset comes from the program's side file, or else has its default.
#[derive(Clone, Debug, Default)]
pub struct AnalysisOptions {
    /// Expand about zero at this scale, as the paper does, rather than about each path's own region.
    pub beta: Option<f64>,
    /// With `beta`, use the paper's rules as published, which are not a bound.
    pub published: bool,
    /// The failure probability in Theorem 3.1; 0.01 by default.
    pub delta: Option<f64>,
    /// Weights in place of the paths' own frequencies. A path that is left out gets no labels.
    pub frequencies: Vec<(Path, f64)>,
    /// Recorded inputs in place of the declared distributions.
    pub workload: Option<Arc<Workload>>,
    /// Fixes the rows that frequencies are measured on.
    pub seed: u64,
}

impl AnalysisOptions {
    pub(super) fn measure(&self, program: &Problem) -> Result<Measure> {
        match (self.beta.or(program.presets.beta), self.published) {
            (Some(beta), _) if !(beta > 0.0 && beta.is_finite()) => {
                Err(Error::invalid("beta", "a positive number", beta))
            }
            (Some(beta), true) => Ok(Measure::Published { beta }),
            (Some(beta), false) => Ok(Measure::Origin { beta }),
            (None, true) => {
                Err(Error::options(message!["the published rules expand about 0, so they need ", option("beta")]))
            }
            (None, false) => Ok(Measure::Regional),
        }
    }

    pub(super) fn delta(&self) -> Result<f64> {
        match self.delta.unwrap_or(DEFAULT_DELTA) {
            delta if delta > 0.0 && delta < 1.0 => Ok(delta),
            delta => Err(Error::invalid("delta", "a probability between 0 and 1", delta)),
        }
    }
}
