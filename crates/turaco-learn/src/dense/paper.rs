//! The paper's learner: one hidden layer of ReLU units, trained by Adam.

use turaco_nn::wide::{self, Recipe};
use turaco_nn::{Data, Loss};

use super::data::{mean_errors, shuffled};
use super::scaling::Scaling;
use super::training::ProgressMeter;
use super::{DenseNetwork, TrainingData};
use crate::constants::HOLD_OUT;
use crate::learner::PROGRESS;
use crate::options::Training;
use turaco_core::{Monitor, Result, random};

/// Section 2 of the paper.
const SECTION_2: Recipe = Recipe { hidden: 512, steps: 10_000, batch: 128, learning_rate: 5e-4, loss: Loss::Absolute };

/// Trains on every label, and so leaves [`DenseNetwork::errors`] empty.
pub fn train(data: &TrainingData, training: &Training, seed: u64, monitor: &dyn Monitor) -> Result<DenseNetwork> {
    training.check()?;
    data.check()?;
    let (scaling, mut meter) = (Scaling::declared(data), ProgressMeter::new(monitor));
    if scaling.is_trivial() {
        return Ok(DenseNetwork::flat(scaling));
    }
    let recipe = Recipe {
        hidden: training.hidden.unwrap_or(SECTION_2.hidden),
        steps: training.steps.unwrap_or(SECTION_2.steps),
        batch: training.batch.unwrap_or(SECTION_2.batch),
        learning_rate: training.learning_rate.unwrap_or(SECTION_2.learning_rate),
        loss: training.loss.unwrap_or(SECTION_2.loss),
    };
    let (inputs, targets) = (scaling.inputs(data.features), scaling.targets(data.labels));
    let rows = Data { rows: inputs.len(), inputs: inputs.values(), targets: targets.values() };
    let mlp = wide::train(rows, &recipe, random::derive(seed, "paper"), &mut |fraction| meter.reach(fraction));
    Ok(DenseNetwork::new(scaling, mlp.map_err(|stop| training.explain(stop, data))?))
}

/// Each output's mean absolute error in the user's units, from training once more without a fifth of the labels.
/// Nothing if there is only one label.
pub fn held_out_errors(
    data: &TrainingData,
    training: &Training,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Option<Vec<f64>>> {
    let order = shuffled(data.labels.len(), seed);
    let (held, kept) = order.split_at(order.len().div_ceil(HOLD_OUT));
    if kept.is_empty() {
        monitor.advance(PROGRESS);
        return Ok(None);
    }
    let [(held_features, held_labels), (features, labels)] = [held, kept].map(|rows| data.select(rows));
    let trained = train(&TrainingData { features: &features, labels: &labels, ..*data }, training, seed, monitor)?;
    Ok(Some(mean_errors(&trained.predict(&held_features), &held_labels)))
}
