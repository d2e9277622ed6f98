//! The rows on which an export is measured, and the model's own answers there. None of it takes a label.

use serde::Serialize;

use super::samples;
use turaco_core::sort::Arrange;
use turaco_core::{Result, Rows};
use turaco_model::Model;
use turaco_model::{Predictor, Request, Spread};

const MEASURED_ROWS: usize = 4096;
/// Operations to spend on one measurement, which allows fewer rows for a costly model.
const MEASURING_WORK: u64 = 1 << 28;
const FEWEST_ROWS: u64 = 512;

/// How far an export is from its model, in units of each output's standard deviation.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Deviation {
    /// Over rows and outputs.
    #[serde(rename = "deviation")]
    pub mean: f64,
    /// Of any one output.
    #[serde(rename = "worst_deviation")]
    pub worst: f64,
    /// The number of rows that it was measured on.
    pub rows: usize,
}

pub(super) struct Trial {
    pub predictor: Predictor,
    /// From the model's distribution, less those that it flags.
    pub inputs: Rows,
    pub outputs: Rows,
    pub spreads: Vec<Spread>,
}

impl Trial {
    pub fn new(model: &Model, seed: u64) -> Result<Self> {
        let predictor = Predictor::new(model)?;
        let count = MEASURED_ROWS.min((MEASURING_WORK / predictor.cost()).max(FEWEST_ROWS) as usize);
        let inputs = samples::measured(model, count, seed)?;
        let prediction = predictor.predict(&inputs, Request::default())?;
        let covered = || (0..inputs.len()).filter(|&row| prediction.flags[row].is_none());
        let (inputs, outputs) = (inputs.select(covered()), prediction.outputs.select(covered()));
        Ok(Self { predictor, inputs, spreads: Spread::of_columns(&outputs), outputs })
    }

    /// For each output, the distance from the model that the share `level` of these values keep within.
    pub fn strays(&self, outputs: &Rows, level: f64) -> Vec<f64> {
        let stray = |output: usize| {
            let misses = outputs.column(output).zip(self.outputs.column(output)).map(|(a, b)| (a - b).abs());
            let mut misses: Vec<f64> = misses.filter(|miss| miss.is_finite()).collect();
            misses.arrange_by(f64::total_cmp);
            misses.get((level * misses.len() as f64) as usize).or(misses.last()).copied().unwrap_or(0.0)
        };
        (0..outputs.width()).map(stray).collect()
    }

    /// A value that is not finite was flagged, and counts as the mean would, or as one unit if that is more.
    pub fn compare(&self, outputs: &Rows) -> Deviation {
        let mut deviation = Deviation { rows: outputs.len(), ..Deviation::default() };
        for ((&value, &own), spread) in
            outputs.values().iter().zip(self.outputs.values()).zip(self.spreads.iter().cycle())
        {
            let miss = if value.is_finite() { spread.miss(value, own) } else { spread.miss(spread.mean, own).max(1.0) };
            deviation.mean += miss / outputs.values().len() as f64;
            deviation.worst = deviation.worst.max(miss);
        }
        deviation
    }
}
