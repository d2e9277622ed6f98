//! One direction of a chart: where a value lies along it, and which values get a mark.

use turaco_core::program::{Distribution, Input};

/// About this many marks fit beside each other.
const MARKS: f64 = 6.0;

#[derive(Clone, Debug)]
enum Scale {
    Linear,
    Logarithmic,
    /// Each value takes an equal band.
    Bands(Vec<f64>),
}

#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub label: String,
    low: f64,
    high: f64,
    scale: Scale,
    /// What a choice's values stand for, if they are codes.
    words: Vec<String>,
}

impl Axis {
    /// Holds all the finite values, with a margin.
    pub fn linear(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values).unwrap_or((0.0, 1.0));
        let margin = if low < high { 0.04 * high - 0.04 * low } else { (0.1 * low.abs()).max(1e-9) };
        Self {
            label: label.to_owned(),
            low: low - margin,
            high: high + margin,
            scale: Scale::Linear,
            words: Vec::new(),
        }
    }

    /// Holds all the positive values, with a margin.
    pub fn logarithmic(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values.into_iter().filter(|&value| value > 0.0)).unwrap_or((1.0, 1.0));
        let margin = (high / low).powf(0.04).max(1.15);
        Self {
            label: label.to_owned(),
            low: low / margin,
            high: high * margin,
            scale: Scale::Logarithmic,
            words: Vec::new(),
        }
    }

    /// Exactly the input's range, on the scale that it was declared with.
    pub fn of_input(input: &Input) -> Self {
        let scale = match &input.distribution {
            Distribution::Choice(values) => Scale::Bands(values.clone()),
            Distribution::LogUniform { .. } => Scale::Logarithmic,
            Distribution::Uniform { .. } | Distribution::Normal { .. } | Distribution::Unknown => Scale::Linear,
        };
        let (low, high) = input.distribution.bounds();
        Self { label: input.name.clone(), low, high, scale, words: input.words.clone() }
    }

    pub fn is_logarithmic(&self) -> bool {
        matches!(self.scale, Scale::Logarithmic)
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn position(&self, value: f64) -> f64 {
        let position = match &self.scale {
            Scale::Linear => (value - self.low) / (self.high - self.low),
            Scale::Logarithmic => (value.max(self.low) / self.low).ln() / (self.high / self.low).ln(),
            Scale::Bands(values) => (values.partition_point(|&other| other < value) as f64 + 0.5) / values.len() as f64,
        };
        position.clamp(0.0, 1.0)
    }

    /// The inverse of [`Axis::position`].
    pub fn value(&self, position: f64) -> f64 {
        let value = match &self.scale {
            Scale::Linear => self.low + position * (self.high - self.low),
            Scale::Logarithmic => self.low * (self.high / self.low).powf(position),
            Scale::Bands(values) => values[((position * values.len() as f64) as usize).min(values.len() - 1)],
        };
        value.clamp(self.low, self.high)
    }

    /// Round values and their labels.
    pub fn marks(&self) -> Vec<(f64, String)> {
        let decades = (self.high / self.low).log10();
        let values = match &self.scale {
            Scale::Bands(values) => values.iter().copied().step_by(values.len().div_ceil(MARKS as usize)).collect(),
            Scale::Logarithmic if decades > 0.8 => self.powers(decades),
            Scale::Linear | Scale::Logarithmic => self.multiples(),
        };
        if !self.words.is_empty() {
            return values
                .into_iter()
                .filter_map(|code| Some((code, self.words.get(code as usize)?.clone())))
                .collect();
        }
        // A narrow range far from zero needs more digits before its labels differ.
        let labels = |digits| values.iter().map(|&value| rounded(value, digits)).collect::<Vec<_>>();
        let exact = |labels: &Vec<String>| labels.iter().zip(&values).all(|(label, &value)| self.names(label, value));
        values.iter().copied().zip((3..17).map(labels).find(exact).unwrap_or_else(|| labels(17))).collect()
    }

    fn names(&self, label: &str, value: f64) -> bool {
        label.parse().is_ok_and(|named: f64| (named - value).abs() <= 1e-3 * (self.high - self.low))
    }

    fn powers(&self, decades: f64) -> Vec<f64> {
        let leads: &[f64] = if decades < 2.4 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let stride = (decades / MARKS).ceil() as i32;
        let exponents = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        let powers = exponents.filter(|exponent| exponent % stride == 0).map(|exponent| 10f64.powi(exponent));
        let values = powers.flat_map(|power| leads.iter().map(move |lead| lead * power));
        values.filter(|value| (self.low * 0.999..=self.high * 1.001).contains(value)).collect()
    }

    fn multiples(&self) -> Vec<f64> {
        let least = (self.high - self.low) / MARKS;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].iter().map(|lead| lead * power).find(|&step| step >= least).unwrap_or(10.0 * power);
        let first = (self.low / step - 1e-9).ceil();
        let values = (0..=MARKS as usize).map(|index| (first + index as f64) * step);
        values.filter(|&value| value <= self.high + 1e-9 * step).collect()
    }
}

/// The least and greatest finite value.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// At most `digits` significant digits, with an exponent where that is shorter to read.
pub(super) fn rounded(value: f64, digits: usize) -> String {
    let value = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    if value == 0.0 || (1e-3..1e5).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<String> {
        axis.marks().into_iter().map(|mark| mark.1).collect()
    }

    #[test]
    fn marks_are_round_numbers() {
        assert_eq!(labels(&Axis::linear("", [-1.0, 1.0])), ["-1", "-0.5", "0", "0.5", "1"]);
        assert_eq!(labels(&Axis::logarithmic("", [10.0, 100.0])), ["10", "20", "50", "100"]);
        assert_eq!(labels(&Axis::logarithmic("", [1e-5, 0.1])), ["1e-5", "1e-4", "0.001", "0.01", "0.1"]);
        assert_eq!(labels(&Axis::linear("", [1000.0, 1000.2]))[1], "1000.05");
    }

    #[test]
    fn any_values_give_an_axis_that_can_be_drawn() {
        let cases: [&[f64]; 6] = [&[], &[0.0], &[5.0, 5.0], &[f64::NAN, 1.0], &[1e-300, 1e-290], &[-1e300, 1e300]];
        for values in cases {
            for axis in [Axis::linear("", values.to_vec()), Axis::logarithmic("", values.to_vec())] {
                let marks = axis.marks();
                assert!((1..=9).contains(&marks.len()), "{axis:?}: {marks:?}");
                assert!(marks.iter().all(|(value, _)| axis.position(*value).is_finite()), "{axis:?}");
                assert!((axis.position(axis.value(0.25)) - 0.25).abs() < 1e-9, "{axis:?}");
            }
        }
    }
}
