//! How far a new run may fall from a prediction.

use serde::{Deserialize, Serialize};

use turaco_core::eval::Tape;
use turaco_core::program::Bounds;
use turaco_core::{Error, Result, Rows};

use crate::roundings::Roundings;
use crate::{Answer, Model, Prediction, Predictor, Region, Request, Truth};

/// The level of an interval, unless another is asked for.
pub const USUAL_LEVEL: f64 = 0.95;
/// The standard normal quantile that leaves 2.5% above it.
pub const USUAL_REACH: f64 = 1.959_963_984_540_054;

/// A deviation for each row and output, and the shape of the errors' distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    /// For each region, as its answers are listed: the deviation of each output, in the user's units. The 95% interval
    /// reaches 1.96 deviations to each side of the prediction, as it would for normal errors. A region
    /// with none has intervals without ends.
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
        USUAL_REACH * quantile(level) / quantile(USUAL_LEVEL)
    }
}

/// How far an output's interval reaches to each side: `reach × deviation + fixed + share × |prediction|`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Widths {
    /// See [`Intervals::reach`].
    pub reach: f64,
    /// A stand-in's tolerance, in the user's units.
    pub fixed: f64,
    /// A stand-in's tolerance, where that is relative.
    pub share: f64,
}

impl Model {
    /// Whether it gives intervals. A model of format 1 does not.
    pub fn has_intervals(&self) -> bool {
        self.intervals.is_some() || self.guarantee.is_some()
    }

    /// For each output. Fails unless the level is a share, and the model has intervals.
    pub fn widths(&self, level: f64) -> Result<Vec<Widths>> {
        if !(0.0 < level && level < 1.0) {
            return Err(Error::options(format!(
                "the level of an interval must lie between 0 and 1, as 0.95 does; it is {level}"
            )));
        }
        let widths = |output: usize| match (&self.intervals, &self.guarantee) {
            (Some(intervals), _) => Ok(Widths { reach: intervals.reach(output, level), ..Widths::default() }),
            (None, Some(guarantee)) => Ok(match (&guarantee.units, guarantee.tolerance) {
                (Some(units), tolerance) => Widths { fixed: tolerance * units[output], ..Widths::default() },
                // The tolerance is a share of the true value, which may be the greater of the two.
                (None, tolerance) => {
                    Widths { share: tolerance / (1.0 - tolerance).max(f64::EPSILON), ..Widths::default() }
                }
            }),
            (None, None) => Err(Error::Model(
                "this model has no intervals, as none that Turaco 0.1.0 wrote has; fit it again to get them".to_owned(),
            )),
        };
        (0..self.problem.outputs.len()).map(widths).collect()
    }

    /// A model with the same routing, whose outputs are this one's deviations.
    pub fn deviations(&self) -> Option<Self> {
        // With no labels, no region guesses for an untrained path, of whose errors it knows nothing.
        let region = |(region, deviations): (&Region, &Vec<Answer>)| {
            let answers = if region.answers.is_empty() { Vec::new() } else { deviations.clone() };
            Region { answers, labels: 0, ..region.clone() }
        };
        let regions = self.regions.iter().zip(&self.intervals.as_ref()?.deviations).map(region).collect();
        Some(Self { regions, truth: Truth::Outside, guards: Vec::new(), intervals: None, ..self.clone() })
    }
}

/// The ends of an interval for each row and output. They are NaN where the prediction is.
#[derive(Clone, Debug)]
pub struct Interval {
    /// The lower ends.
    pub low: Rows,
    /// The upper ends.
    pub high: Rows,
}

/// Puts intervals around a model's predictions. Build it once; it can be shared between threads.
#[derive(Debug)]
pub struct IntervalPredictor {
    /// With no networks.
    outline: Model,
    /// Nothing for a stand-in.
    deviations: Option<Predictor>,
    roundings: Roundings,
    exact: Option<Tape>,
}

impl IntervalPredictor {
    /// Fails if the model is corrupt, or has no intervals.
    pub fn new(model: &Model) -> Result<Self> {
        model.check()?;
        model.widths(USUAL_LEVEL)?;
        let problem = &model.problem;
        Ok(Self {
            outline: Model {
                intervals: model.intervals.clone(),
                guarantee: model.guarantee.clone(),
                ..Model::new(problem.clone(), model.truth)
            },
            deviations: model.deviations().as_ref().map(Predictor::new).transpose()?,
            roundings: Roundings::new(model),
            exact: (model.truth == Truth::Program).then(|| Tape::new(&problem.graph, &problem.output_nodes())),
        })
    }

    /// The work for a row besides its prediction, in the unit of [`Model::cost`].
    pub fn cost(&self) -> u64 {
        self.deviations.as_ref().map_or(0, Predictor::cost)
    }

    /// The interval that holds the share `level` of new runs, around what a [`Predictor`] gave for the same rows.
    ///
    /// It is a single value where a flagged row holds the program's own, and has no ends but the output's bounds
    /// where nothing is known of a guess's error.
    pub fn around(&self, inputs: &Rows, prediction: &Prediction, level: f64) -> Result<Interval> {
        let mut high = self.half_widths(inputs, prediction, level)?;
        let mut low = prediction.outputs.clone();
        let cells = low.values_mut().iter_mut().zip(high.values_mut());
        for ((low, high), output) in cells.zip(self.outline.problem.outputs.iter().cycle()) {
            let (value, half) = (*low, *high);
            let bounds = if half == 0.0 { Bounds::default() } else { output.bounds };
            (*low, *high) = (bounds.clamp(value - half), bounds.clamp(value + half));
        }
        Ok(Interval { low, high })
    }

    /// The deviation of normal errors with the same 95% interval, before that is cut at any bounds.
    pub fn deviations(&self, inputs: &Rows, prediction: &Prediction) -> Result<Rows> {
        let mut halves = self.half_widths(inputs, prediction, USUAL_LEVEL)?;
        halves.values_mut().iter_mut().for_each(|half| *half /= USUAL_REACH);
        Ok(halves)
    }

    fn half_widths(&self, inputs: &Rows, prediction: &Prediction, level: f64) -> Result<Rows> {
        let (widths, Prediction { outputs, flags, .. }) = (self.outline.widths(level)?, prediction);
        self.outline.problem.check_labels(inputs, outputs)?;
        Error::check_count("flags", inputs.len(), flags.len())?;
        let mut halves = match &self.deviations {
            Some(predictor) => predictor.predict(inputs, Request { extrapolate: true, ..Request::default() })?.outputs,
            None => Rows::filled(inputs.len(), widths.len(), 0.0),
        };
        for (row, flag) in flags.iter().enumerate() {
            // A tolerance says nothing of a guess.
            let is_unknown = flag.is_some() && self.deviations.is_none();
            for ((half, value), widths) in halves.row_mut(row).iter_mut().zip(outputs.row(row)).zip(&widths) {
                let deviation = if is_unknown || half.is_nan() { None } else { Some(half.abs()) };
                *half = deviation.map_or(f64::INFINITY, |deviation| widths.reach * deviation)
                    + (widths.fixed + widths.share * value.abs());
            }
        }
        if let Some(exact) = &self.exact {
            let flagged: Vec<usize> = (0..flags.len()).filter(|&row| flags[row].is_some()).collect();
            let (rows, width) = (inputs.select(flagged.iter().copied()), inputs.width());
            let values = exact.run_rows(&Rows::from_values(self.roundings.resolve(rows.values(), width).into(), width));
            for (row, _) in flagged.into_iter().zip(values.iter()).filter(|&(row, values)| outputs.row(row) == values) {
                halves.row_mut(row).fill(0.0);
            }
        }
        Ok(halves)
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
