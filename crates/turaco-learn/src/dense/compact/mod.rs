//! The compact learner: a small smooth network, whose scaling, depth and width are chosen by held-out error.

mod logarithms;
mod search;
mod trainer;

use super::scaling::Scaling;
use super::training::ProgressMeter;
use super::{DenseNetwork, TrainingData};
use crate::constants::COMPACT_ERROR;
use crate::learner::relative;
use crate::options::Training;
use turaco_core::{Monitor, Result, Rows};
use turaco_model::Spread;

/// When to stop growing the network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Goal {
    /// An error that is good enough: mean absolute, in deviations of these labels, averaged over the outputs.
    /// By default 1e-5, about where single precision ends.
    pub error: Option<f64>,
    /// The most that [`Network::cost`](turaco_model::Network::cost) may be, not counting the features themselves.
    pub max_cost: Option<u64>,
}

impl Goal {
    /// For an error that is counted in `units` rather than in the deviations of these labels.
    pub(crate) fn in_units(error: Option<f64>, units: &[f64], labels: &Rows, max_cost: Option<u64>) -> Self {
        let deviations: Vec<f64> = Spread::of_columns(labels).iter().map(|spread| spread.deviation).collect();
        // However little a stratum's outputs vary, its network should still follow them.
        let own = |error: f64| (error / relative(&deviations, units)).clamp(0.1 * COMPACT_ERROR, 0.01);
        Self { error: error.map(own), max_cost }
    }
}

/// Returns the smallest network found that meets the goal, or else the best. It is over the limit on cost only if
/// every network is.
///
/// [`DenseNetwork::errors`] is empty only if there is a single label.
pub fn train(
    data: &TrainingData,
    training: &Training,
    goal: Goal,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<DenseNetwork> {
    training.check()?;
    data.check()?;
    let (scaling, meter) = (Scaling::declared(data), ProgressMeter::new(monitor));
    if scaling.is_trivial() {
        let mut trained = DenseNetwork::flat(scaling);
        let errors = super::data::mean_errors(&trained.predict(data.features), data.labels);
        trained.errors = (data.labels.len() > 1).then_some(errors);
        return Ok(trained);
    }
    let mut trainer = trainer::Trainer::new(data, training, goal, seed, meter);
    let scaling = logarithms::choose_scaling(&mut trainer)?;
    search::search(&mut trainer, scaling)
}
