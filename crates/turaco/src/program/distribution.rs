//! What values an input takes, and how often.

use serde::{Deserialize, Serialize};

/// A normal input counts as inside its domain to this many deviations from the mean.
const NORMAL_REACH: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Distribution {
    Uniform {
        low: f64,
        high: f64,
    },
    LogUniform {
        low: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
    },
    /// Equally likely values, in rising order.
    Choice(Vec<f64>),
    /// The source gives no range: the program can run, but cannot be sampled.
    Unknown,
}

impl Distribution {
    /// The least and greatest value that a surrogate must cover.
    pub fn bounds(&self) -> (f64, f64) {
        match self {
            Self::Uniform { low, high } | Self::LogUniform { low, high } => (*low, *high),
            Self::Normal { mean, deviation } => (mean - NORMAL_REACH * deviation, mean + NORMAL_REACH * deviation),
            Self::Choice(values) => (values[0], values[values.len() - 1]),
            Self::Unknown => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    pub fn contains(&self, value: f64) -> bool {
        let (low, high) = self.bounds();
        match self {
            Self::Choice(values) => values.contains(&value),
            _ => low <= value && value <= high,
        }
    }

    pub fn is_logarithmic(&self) -> bool {
        matches!(self, Self::LogUniform { .. })
    }
}
