//! The range that an output cannot leave.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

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

/// Reads `0..`, `..1` or `0..1`. An infinite end is no bound.
impl FromStr for Bounds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let end = |end: &str, open: f64| match end.trim() {
            "" => Some(None),
            end => end.parse().ok().filter(|&x: &f64| x.is_finite() || x == open).map(|x| (x != open).then_some(x)),
        };
        let read = |(low, high)| Some(Self { low: end(low, f64::NEG_INFINITY)?, high: end(high, f64::INFINITY)? });
        match text.split_once("..").filter(|_| !text.contains("...")).and_then(read) {
            Some(Self { low: Some(low), high: Some(high) }) if low >= high => {
                Err(Error::options(format!("the floor {low} is not below the ceiling {high}")))
            }
            Some(bounds) => Ok(bounds),
            None => Err(Error::options(format!("`{text}` is no range; write LOW.., ..HIGH or LOW..HIGH"))),
        }
    }
}
