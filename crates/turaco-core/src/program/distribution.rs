//! What values an input takes, and how often.

use serde::{Deserialize, Serialize};

/// A normal input counts as inside its domain to this many deviations from the mean.
const NORMAL_REACH: f64 = 5.0;
/// The probability past that reach, on one side.
const NORMAL_TAIL: f64 = 2.866_515_718_791_939e-7;

/// How an input is drawn, which also gives its range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Distribution {
    /// Even over a range.
    Uniform {
        /// The least value.
        low: f64,
        /// The greatest value.
        high: f64,
    },
    /// Even in the logarithm.
    LogUniform {
        /// The least value, which is positive.
        low: f64,
        /// The greatest value.
        high: f64,
    },
    /// Gaussian, with the range that [`bounds`](Self::bounds) gives.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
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

    /// Whether the value is in the range, and for a choice one of its values.
    pub fn contains(&self, value: f64) -> bool {
        let (low, high) = self.bounds();
        match self {
            Self::Choice(values) => values.get(values.partition_point(|&other| other < value)) == Some(&value),
            _ => low <= value && value <= high,
        }
    }

    /// Whether it is even in the logarithm.
    pub fn is_logarithmic(&self) -> bool {
        matches!(self, Self::LogUniform { .. })
    }

    /// The value below which lies the fraction `level` of the distribution. It is always within the bounds, so a
    /// normal distribution is cut off there.
    pub fn quantile(&self, level: f64) -> f64 {
        let (least, greatest) = self.bounds();
        let between = |low: f64, high: f64| low * (1.0 - level) + high * level;
        let value = match self {
            Self::Uniform { low, high } => between(*low, *high),
            Self::LogUniform { low, high } => libm::exp(between(libm::log(*low), libm::log(*high))),
            Self::Normal { mean, deviation } => {
                mean + deviation * normal_quantile(between(NORMAL_TAIL, 1.0 - NORMAL_TAIL))
            }
            Self::Choice(values) => values[((level * values.len() as f64) as usize).min(values.len() - 1)],
            Self::Unknown => return f64::NAN,
        };
        value.max(least).min(greatest)
    }

    /// The levels whose quantiles lie from `from` to `to`. Their difference is that range's probability.
    pub fn levels(&self, from: f64, to: f64) -> (f64, f64) {
        let (least, greatest) = self.bounds();
        let place = |low: f64, value: f64, high: f64| (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        let level = |value: f64, inclusive: bool| match self {
            Self::Choice(values) => {
                values.partition_point(|&x| x < value || (inclusive && x == value)) as f64 / values.len() as f64
            }
            _ if least == greatest => f64::from(inclusive),
            _ if value <= least => 0.0,
            _ if value >= greatest => 1.0,
            Self::Uniform { .. } => place(least, value, greatest),
            Self::LogUniform { .. } => place(libm::log(least), libm::log(value), libm::log(greatest)),
            Self::Normal { mean, deviation } => {
                place(NORMAL_TAIL, normal_level((value - mean) / deviation), 1.0 - NORMAL_TAIL)
            }
            Self::Unknown => 0.5,
        };
        (level(from, false), level(to, true))
    }
}

fn normal_level(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// Abramowitz and Stegun's 26.2.23, which two of Halley's steps take to full precision.
fn normal_quantile(level: f64) -> f64 {
    let tail = level.min(1.0 - level);
    let t = (-2.0 * libm::log(tail)).sqrt();
    let mut z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
    for _ in 0..2 {
        let step = (normal_level(z) - tail) * std::f64::consts::TAU.sqrt() * libm::exp(z * z / 2.0);
        z -= step / (1.0 + z * step / 2.0);
    }
    if level < 0.5 { z } else { -z }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_quantiles_match_the_tables() {
        assert!((normal_quantile(0.975) - 1.959963984540054).abs() < 1e-13);
        assert!((normal_quantile(NORMAL_TAIL) + NORMAL_REACH).abs() < 1e-12);
    }

    #[test]
    fn levels_undo_quantiles() {
        let distributions = [
            Distribution::Uniform { low: -1e308, high: 1e308 },
            Distribution::LogUniform { low: 500.0, high: 1e8 },
            Distribution::Normal { mean: 300.0, deviation: 20.0 },
        ];
        for distribution in distributions {
            let (from, to) = distribution.levels(distribution.quantile(0.001), distribution.quantile(0.7));
            assert!((from - 0.001).abs() < 1e-12 && (to - 0.7).abs() < 1e-12, "{distribution:?}");
        }
        assert_eq!(Distribution::Choice(vec![0.0, 1.0, 2.0, 5.0]).levels(1.0, 2.0), (0.25, 0.75));
        assert_eq!(Distribution::Uniform { low: 3.0, high: 3.0 }.levels(3.0, 3.0), (0.0, 1.0));
    }
}
