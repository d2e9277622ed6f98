//! How far a new run may fall from a prediction.

use serde::{Deserialize, Serialize};

use crate::Answer;

/// The standard normal quantile that leaves 2.5% above it.
const USUAL_REACH: f64 = 1.959_963_984_540_054;

/// A deviation for each row and output, and the shape of the errors' distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    /// For each region, as its answers are listed: the deviation of each output, in the user's units. The 95% interval
    /// reaches 1.96 deviations to each side of the prediction, as it would for normal errors.
    pub deviations: Vec<Vec<Answer>>,
    /// For each output, the shape parameter of the Tukey lambda distribution that its errors follow. At
    /// [`Self::NORMAL`] that is the normal distribution, and less gives heavier tails.
    pub tails: Vec<f64>,
}

impl Intervals {
    /// The shape that is closest to the normal distribution.
    pub const NORMAL: f64 = 0.14;

    /// How many deviations the interval that holds the share `level` of an output's runs reaches to each side.
    pub fn reach(&self, output: usize, level: f64) -> f64 {
        let shape = self.tails[output];
        // `(p^λ - 1) / λ`, which stays exact as λ passes 0.
        let power = |p: f64| if shape == 0.0 { p.ln() } else { (shape * p.ln()).exp_m1() / shape };
        let quantile = |level: f64| power(0.5 + level / 2.0) - power(0.5 - level / 2.0);
        USUAL_REACH * quantile(level) / quantile(0.95)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_match_the_normal_and_logistic_tables() {
        let intervals = Intervals { deviations: Vec::new(), tails: vec![Intervals::NORMAL, 0.0] };
        for (level, normal) in [(0.5, 0.6745), (0.8, 1.2816), (0.95, 1.96), (0.99, 2.5758)] {
            assert!((intervals.reach(0, level) / normal - 1.0).abs() < 0.01, "{level}");
        }
        assert!((intervals.reach(1, 0.5) - 1.959964 * 3f64.ln() / 39f64.ln()).abs() < 1e-6);
    }
}
