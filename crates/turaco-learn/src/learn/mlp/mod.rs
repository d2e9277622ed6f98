//! The compact learner: a small smooth network, whose scaling, depth and width are chosen by held-out error.

mod choice;
mod search;
mod trial;

use super::scaling::Scaling;
use super::training::Meter;
use super::{Examples, Trained, Training};
use turaco_core::{Monitor, Result};

/// When to stop growing the network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aim {
    /// An error that is good enough: mean absolute, in deviations of these labels, averaged over the outputs.
    /// By default 1e-5, about where single precision ends.
    pub error: Option<f64>,
    /// The most that [`Network::cost`](turaco_model::Network::cost) may be, not counting the features themselves.
    pub max_cost: Option<u64>,
}

/// Returns the smallest network found that meets the aim, or else the best. The labels may come from a teacher.
///
/// [`Trained::errors`] is empty only if there is a single label.
pub fn train(examples: &Examples, training: &Training, aim: Aim, seed: u64, monitor: &dyn Monitor) -> Result<Trained> {
    training.check()?;
    examples.check()?;
    let (scaling, meter) = (Scaling::declared(examples), Meter::new(monitor));
    if scaling.is_trivial() {
        let mut trained = Trained::flat(scaling);
        let errors = super::examples::mean_errors(&trained.predict(examples.features), examples.labels);
        trained.errors = (examples.labels.len() > 1).then_some(errors);
        return Ok(trained);
    }
    let mut trainer = trial::Trainer::new(examples, training, aim, seed, meter);
    let scaling = choice::choose_scaling(&mut trainer)?;
    search::search(&mut trainer, scaling)
}
