//! The range that an output cannot leave.

use serde::{Deserialize, Serialize};

/// A floor and a ceiling. By default there is neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least value.
    pub low: Option<f64>,
    /// The greatest value.
    pub high: Option<f64>,
}

impl Bounds {
    /// Whether every value is within them.
    pub fn is_open(&self) -> bool {
        *self == Self::default()
    }

    /// The nearest value within them. NaN stays.
    #[inline(always)]
    pub fn clamp(self, value: f64) -> f64 {
        let (low, high) = (self.low.unwrap_or(f64::NEG_INFINITY), self.high.unwrap_or(f64::INFINITY));
        let raised = if value < low { low } else { value };
        if high < raised { high } else { raised }
    }
}
