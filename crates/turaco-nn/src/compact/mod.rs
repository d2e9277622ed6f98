//! A few narrow layers of smooth units, trained in double precision.

mod adam;
mod marquardt;
mod parameters;
mod pass;
#[cfg(test)]
mod tests;

use adam::Adam;
use marquardt::{Marquardt, Regularisation};
pub use parameters::count_weights;
use pass::Block;
use rand::SeedableRng;

use crate::training::Generator;
use crate::{Data, Loss, Mlp, Progress, Stop};

/// The part of Adam's steps over which its rate rises. It falls evenly to zero over all of them.
const WARM_UP: f64 = 0.03;
/// Levenberg–Marquardt stops once this many steps have lowered the loss by less than [`LEAST_GAIN`].
const PATIENCE: usize = 24;
const LEAST_GAIN: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Levenberg–Marquardt on all rows at once. A step takes time in the square of the weights.
    Marquardt,
    /// Adam in the eigenvectors of each layer's gradients, with the peak of its rate.
    Adam { batch: usize, learning_rate: f64 },
}

impl Method {
    /// The work of one step, in units of which a fast core does about 10¹¹ a second. Budgets are kept in these rather
    /// than in time, so that a seed fixes the result.
    pub fn work(self, weights: usize, rows: usize, outputs: usize) -> f64 {
        let size = weights as f64;
        match self {
            Self::Marquardt => (rows * outputs) as f64 * (size + 100.0).powi(2) + size.powi(3),
            Self::Adam { batch, .. } => (size + 300.0) * (7.0 * batch.min(rows) as f64 + 2200.0),
        }
    }
}

/// A network in training. Each call of [`Compact::train`] goes on from where the last one stopped.
#[derive(Clone, Debug)]
pub struct Compact {
    net: Mlp,
    regularisation: Regularisation,
    random: Generator,
}

impl Compact {
    /// `widths` counts the inputs, the units of each hidden layer if there are any, and the outputs. None is zero.
    pub fn new(widths: &[usize], seed: u64) -> Self {
        let mut random = Generator::seed_from_u64(seed);
        Self { net: Mlp::random(widths, &mut random), regularisation: Regularisation::default(), random }
    }

    pub fn mlp(&self) -> &Mlp {
        &self.net
    }

    /// Returns the steps taken, which are fewer than `steps` if there was no more to gain.
    pub fn train(
        &mut self,
        data: Data,
        method: Method,
        loss: Loss,
        steps: usize,
        progress: Progress,
    ) -> Result<usize, Stop> {
        let mut report = |step: usize| if progress(step as f64 / steps as f64) { Ok(()) } else { Err(Stop::Cancelled) };
        match method {
            Method::Marquardt => {
                let blocks = Block::split(data, &(0..data.rows as u32).collect::<Vec<_>>());
                let mut solver = Marquardt::new(&mut self.net, &mut self.regularisation, blocks, loss);
                let mut gain = 0.0;
                for step in 1..=steps {
                    report(step - 1)?;
                    let Some(fraction) = solver.step() else { return Ok(step) };
                    gain += fraction;
                    if step.is_multiple_of(PATIENCE) && std::mem::take(&mut gain) < LEAST_GAIN {
                        return Ok(step);
                    }
                }
            }
            Method::Adam { batch, learning_rate } => {
                let mut solver = Adam::new(&mut self.net, data, batch, loss, &mut self.random);
                for step in 0..steps {
                    report(step)?;
                    let done = (step as f64 + 0.5) / steps as f64;
                    if !solver.step(learning_rate * (done / WARM_UP).min(1.0) * (1.0 - done)).is_finite() {
                        return Err(Stop::Diverged);
                    }
                }
                data.accept(self.net.clone())?;
            }
        }
        Ok(steps)
    }
}
