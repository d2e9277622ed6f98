//! The paper's learner: one wide layer of ReLU units, trained by Adam.

use turaco_nn::wide::{self, Recipe};
use turaco_nn::{Data, Loss};

use super::examples::{mean_errors, shuffled};
use super::scaling::Scaling;
use super::training::Meter;
use super::{Examples, Trained, Training};
use turaco_core::{Monitor, Result, random};

/// Section 2 of the paper.
const SECTION_2: Recipe = Recipe { hidden: 512, steps: 10_000, batch: 128, learning_rate: 5e-4, loss: Loss::Absolute };
/// One label in this many is held out to estimate the error.
const HOLD_OUT: usize = 5;

/// Trains on every label, and so leaves [`Trained::errors`] empty.
pub fn train(examples: &Examples, training: &Training, seed: u64, monitor: &dyn Monitor) -> Result<Trained> {
    training.check()?;
    examples.check()?;
    let (scaling, mut meter) = (Scaling::declared(examples), Meter::new(monitor));
    if scaling.is_trivial() {
        return Ok(Trained::flat(scaling));
    }
    let recipe = Recipe {
        hidden: training.hidden.unwrap_or(SECTION_2.hidden),
        steps: training.steps.unwrap_or(SECTION_2.steps),
        batch: training.batch.unwrap_or(SECTION_2.batch),
        learning_rate: training.learning_rate.unwrap_or(SECTION_2.learning_rate),
        loss: training.loss.unwrap_or(SECTION_2.loss),
    };
    let (inputs, targets) = (scaling.inputs(examples.features), scaling.targets(examples.labels));
    let data = Data { rows: inputs.len(), inputs: inputs.values(), targets: targets.values() };
    let mlp = wide::train(data, &recipe, random::derive(seed, "paper"), &mut |fraction| meter.reach(fraction));
    Ok(Trained::new(scaling, mlp.map_err(|stop| training.explain(stop, examples))?))
}

/// Each output's mean absolute error in the user's units, from training once more without a fifth of the labels.
/// Nothing if there is only one label.
pub fn held_out_errors(
    examples: &Examples,
    training: &Training,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Option<Vec<f64>>> {
    let order = shuffled(examples.labels.len(), seed);
    let (held, kept) = order.split_at(order.len().div_ceil(HOLD_OUT));
    if kept.is_empty() {
        monitor.advance(super::PROGRESS);
        return Ok(None);
    }
    let [(held_features, held_labels), (features, labels)] = [held, kept].map(|rows| examples.select(rows));
    let trained = train(&Examples { features: &features, labels: &labels, ..*examples }, training, seed, monitor)?;
    Ok(Some(mean_errors(&trained.predict(&held_features), &held_labels)))
}
