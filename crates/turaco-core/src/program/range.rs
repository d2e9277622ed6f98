//! Distributions from numbers that a user wrote.

use super::Distribution;
use crate::limits;

/// Why some numbers make no range.
pub struct Flaw {
    pub problem: String,
    pub advice: &'static str,
}

type Checked = Result<Distribution, Flaw>;

fn require(holds: bool, problem: impl FnOnce() -> String, advice: &'static str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw { problem: problem(), advice }) }
}

impl Distribution {
    /// The range of a Turaco input that declares none.
    pub const DEFAULT: Self = Self::Uniform { low: -1.0, high: 1.0 };

    /// A range of no width is its one value.
    pub fn uniform(low: f64, high: f64) -> Checked {
        require((high - low).is_finite(), || format!("the range from {low:?} to {high:?} is not finite"), "narrow it")?;
        require(low <= high, || format!("the range is backwards: {low} is above {high}"), "put the lower end first")?;
        Ok(if low == high { Self::Choice(vec![low]) } else { Self::Uniform { low, high } })
    }

    /// Fails unless the range is positive.
    pub fn log_uniform(low: f64, high: f64) -> Checked {
        let linear = Self::uniform(low, high)?;
        let problem = || format!("a loguniform range must lie above 0, but starts at {low}");
        require(low > 0.0, problem, "raise its lower end, or make it uniform")?;
        Ok(if low == high { linear } else { Self::LogUniform { low, high } })
    }

    /// Fails unless the deviation is positive.
    pub fn normal(mean: f64, deviation: f64) -> Checked {
        let problem = || format!("a standard deviation must be above 0, but is {deviation}");
        require(deviation > 0.0, problem, "give the mean, then a positive deviation")?;
        let normal = Self::Normal { mean, deviation };
        let (low, high) = normal.bounds();
        Self::uniform(low, high).map(|_| normal)
    }

    /// The whole numbers from `low` to `high`.
    pub fn integers(low: f64, high: f64) -> Checked {
        let (first, count) = (low.ceil(), high.floor() - low.ceil() + 1.0);
        let problem = || format!("an integer input takes from 1 to {} values, not {count}", limits::VECTOR_WIDTH);
        require((1.0..=limits::VECTOR_WIDTH as f64).contains(&count), problem, "change its range")?;
        Ok(Self::Choice((0..count as u32).map(|step| first + f64::from(step)).collect()))
    }

    /// Equally likely values, in any order.
    pub fn choice(mut values: Vec<f64>) -> Checked {
        let sound = !values.is_empty() && values.iter().all(|value| value.is_finite());
        require(sound, || "a choice needs one or more finite values".to_owned(), "write it like `{0, 1, 2}`")?;
        values.sort_by(f64::total_cmp);
        values.dedup();
        Ok(Self::Choice(values))
    }
}
