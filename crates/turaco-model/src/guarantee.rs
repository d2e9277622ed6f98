//! What a fit to a tolerance promises, and what its last check measured.

use serde::{Deserialize, Serialize};

use crate::corrupt::{finite, require};
use turaco_core::{Problem, Result};

/// Each row is either answered within the tolerance or flagged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guarantee {
    /// The greatest error of an answered row.
    pub tolerance: f64,
    /// The standard deviation of each output, in which errors are counted. Nothing if they are shares of the true value.
    pub units: Option<Vec<f64>>,
    /// Whether it was also checked in `f32`.
    pub single: bool,
    /// The mean error on fresh rows, and the worst on any of the `checked_rows`.
    pub error: f64,
    /// The greatest error that was found.
    pub worst: f64,
    /// The rows on which it was compared with the original.
    pub checked_rows: usize,
    /// The share of the input distribution that is flagged.
    pub unresolved: f64,
    /// With the domain, these repeat the fit.
    pub seed: u64,
    /// Words of the command that the problem does not tell.
    pub arguments: String,
}

impl Guarantee {
    /// What an error of 1 is, for an output with this value.
    pub fn unit(&self, output: usize, value: f64) -> f64 {
        self.units.as_ref().map_or(value.abs(), |units| units[output])
    }

    pub(crate) fn check(&self, problem: &Problem) -> Result<()> {
        require!(finite(&[self.tolerance, self.error, self.worst, self.unresolved]), "its tolerance is not finite");
        let fits = self.units.as_ref().is_none_or(|units| units.len() == problem.outputs.len() && finite(units));
        require!(fits, "its tolerance lacks a unit for some output");
        Ok(())
    }
}
