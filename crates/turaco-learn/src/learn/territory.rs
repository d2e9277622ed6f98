//! What a learner is told of one stratum.

use turaco_core::Rows;
use turaco_core::program::{Decisions, Reach};
use turaco_model::Spread;

/// A path, or the pool of paths, with the labels that it has so far.
#[derive(Clone, Debug)]
pub(crate) struct Territory {
    pub reach: Reach,
    /// What all of its paths agree on.
    pub decisions: Decisions,
    pub frequency: f64,
    /// Whether a few of its rows may be unlike the rest: on a pool's rare paths, or in a recorded column that is nearly
    /// always zero. It then takes more rows to see what there is to learn.
    pub has_rare_rows: bool,
    /// Rows from its distribution, without labels. There is at least one.
    pub reference: Rows,
    pub inputs: Rows,
    pub outputs: Rows,
    /// Inputs at which the simulator failed.
    pub failed: Rows,
}

impl Territory {
    /// Labels paid for, failed ones included.
    pub fn paid(&self) -> usize {
        self.inputs.len() + self.failed.len()
    }

    pub fn record(&mut self, input: &[f64], label: &[f64]) {
        if label.iter().all(|value| value.is_finite()) {
            self.inputs.push(input);
            self.outputs.push(label);
        } else {
            self.failed.push(input);
        }
    }

    /// The unit of error of each output: its deviation over the whole distribution, as far as the labels show it.
    pub fn units(territories: &[Self]) -> Vec<f64> {
        let mut weighted = Rows::new(territories[0].outputs.width());
        for Self { outputs, frequency, .. } in territories.iter().filter(|territory| !territory.outputs.is_empty()) {
            weighted.append(&outputs.select((0..(4096.0 * frequency).ceil() as usize).map(|row| row % outputs.len())));
        }
        Spread::of_columns(&weighted).into_iter().map(|spread| spread.unit).collect()
    }
}
