//! Levenberg–Marquardt with geodesic acceleration, and weight decay set by the evidence.
//!
//! The decay follows MacKay's rule, which weighs the misses against the number of weights that the labels determine.
//! It smooths noisy or scarce labels, fades on exact and ample ones, and keeps weights small enough for f32.

use faer::Mat;

use super::pass::{Block, Pass};
use crate::linalg::{Cholesky, add_gram, dot};
use crate::{Loss, Mlp};

/// The fraction of a step at which its curve is probed.
const PROBE: f64 = 0.1;
/// Steps between two updates of the decay, each of which costs about three factorisations.
const DECAY_INTERVAL: usize = 8;
/// Ever more damped steps that may fail in a row before the search counts as finished.
const ATTEMPTS: usize = 10;
/// The least that is added to the curvature's diagonal, relative to its mean, so that it factorises.
const LEAST_SHIFT: f64 = 1e-13;
/// What a good step divides the damping by.
const EASING: f64 = 2.5;
const MOST_DECAY: f64 = 3.0;
/// The absolute loss is rounded off for misses below this fraction of their mean.
const ROUNDING: f64 = 0.2;

/// What is added to the curvature's diagonal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Regularisation {
    /// Shortens steps.
    damping: f64,
    /// Pulls weights toward zero.
    decay: f64,
}

impl Default for Regularisation {
    fn default() -> Self {
        Self { damping: 1.0, decay: 1e-4 }
    }
}

pub(super) struct Marquardt<'a> {
    net: &'a mut Mlp,
    regularisation: &'a mut Regularisation,
    blocks: Vec<Block>,
    loss: Loss,
    /// For each block, the factor of each miss. It makes squares weigh as the absolute loss does (reweighted least squares).
    reweighting: Vec<Vec<f64>>,
    /// The mean absolute miss before the last step.
    error: f64,
    steps: usize,
    pass: Pass,
    jacobian: Vec<f64>,
}

impl<'a> Marquardt<'a> {
    pub fn new(net: &'a mut Mlp, regularisation: &'a mut Regularisation, blocks: Vec<Block>, loss: Loss) -> Self {
        let reweighting = blocks.iter().map(|block| vec![1.0; block.targets.len()]).collect();
        let (pass, jacobian) = Default::default();
        let mut solver = Self { net, regularisation, blocks, loss, reweighting, error: 0.0, steps: 0, pass, jacobian };
        solver.error = solver.mean_over(&solver.net.clone(), |miss, _| miss.abs());
        solver
    }

    /// Returns the fraction by which the loss fell, or nothing if no step lowers it.
    pub fn step(&mut self) -> Option<f64> {
        let (curvature, mut gradient, squares) = self.linearise();
        let size = gradient.len();
        let least = LEAST_SHIFT * (0..size).map(|index| curvature[(index, index)]).sum::<f64>() / size as f64;
        self.steps += 1;
        if self.steps.is_multiple_of(DECAY_INTERVAL) {
            self.update_decay(&curvature, squares, least);
        }
        let Regularisation { mut damping, decay } = *self.regularisation;
        let weights = self.net.parameters();
        gradient.iter_mut().zip(&weights).for_each(|(slope, weight)| *slope += decay * weight);
        let before = squares + decay * dot(&weights, &weights);
        for attempt in 0..ATTEMPTS {
            if let Some(net) = self.propose(&curvature, &gradient, (damping + decay).max(least)) {
                let squares = self.mean_over(&net, |miss, reweighting| (miss * reweighting).powi(2)) * self.labels();
                let after = squares + decay * squared_norm(&net);
                if after < before {
                    (*self.net, self.regularisation.damping) = (net, (damping / EASING).max(least));
                    return Some(1.0 - after / before);
                }
            }
            damping = damping.max(0.1 * decay) * (2 + attempt * attempt) as f64;
        }
        None
    }

    /// Nothing if the step is too long to trust.
    fn propose(&mut self, curvature: &Mat<f64>, gradient: &[f64], shift: f64) -> Option<Mlp> {
        let factor = shifted(curvature, shift)?;
        let step = factor.solve(gradient);
        let acceleration = factor.solve(&self.acceleration(&step));
        (dot(&acceleration, &acceleration) <= 2.0 * dot(&step, &step))
            .then(|| self.net.moved(-1.0, &step).moved(-0.5, &acceleration))
    }

    fn labels(&self) -> f64 {
        self.reweighting.iter().map(Vec::len).sum::<usize>() as f64
    }

    /// The lower triangle of `JᵀJ`, `Jᵀr` and `rᵀr`, for the weighted misses `r` and their Jacobian `J`.
    fn linearise(&mut self) -> (Mat<f64>, Vec<f64>, f64) {
        let (net, size) = (&*self.net, self.net.parameter_count());
        let (mut curvature, mut gradient, mut squares) = (Mat::zeros(size, size), vec![0.0; size], 0.0);
        let (mut misses, mut seed, mut total) = (Vec::new(), Vec::new(), 0.0);
        for (block, reweighting) in self.blocks.iter().zip(&mut self.reweighting) {
            misses.clear();
            misses.extend(self.pass.forward(net, block).iter().zip(&block.targets).map(|(y, target)| y - target));
            total += misses.iter().map(|miss| miss.abs()).sum::<f64>();
            for (miss, reweighting) in misses.iter_mut().zip(reweighting.iter_mut()) {
                if self.loss == Loss::Absolute && self.error > 0.0 {
                    *reweighting = (1.0 + miss.abs() / (ROUNDING * self.error)).sqrt().recip();
                }
                squares += (*miss * *reweighting).powi(2);
                *miss *= *reweighting * *reweighting;
            }
            self.pass.backward(net, &misses);
            self.pass.add_gradient(net, &mut gradient);
            for output in (0..misses.len()).step_by(block.rows).map(|first| first..first + block.rows) {
                seed.clear();
                seed.resize(misses.len(), 0.0);
                seed[output.clone()].copy_from_slice(&reweighting[output]);
                self.pass.backward(net, &seed);
                add_gram(curvature.as_mut(), self.pass.jacobian(net, &mut self.jacobian).transpose());
            }
        }
        self.error = total / self.labels();
        (curvature, gradient, squares)
    }

    /// `Jᵀ` times the second derivative of the misses along `step`. Following it keeps a long step in a curved valley.
    fn acceleration(&mut self, step: &[f64]) -> Vec<f64> {
        let [ahead, behind] = [PROBE, -PROBE].map(|factor| self.net.moved(factor, step));
        let (mut sum, mut second) = (vec![0.0; step.len()], Vec::new());
        for (block, reweighting) in self.blocks.iter().zip(&self.reweighting) {
            self.pass.forward(&ahead, block).clone_into(&mut second);
            second.iter_mut().zip(self.pass.forward(&behind, block)).for_each(|(second, y)| *second += y);
            for ((second, y), reweighting) in second.iter_mut().zip(self.pass.forward(self.net, block)).zip(reweighting)
            {
                *second = (*second - 2.0 * y) * (reweighting / PROBE).powi(2);
            }
            self.pass.backward(self.net, &second);
            self.pass.add_gradient(self.net, &mut sum);
        }
        sum
    }

    /// The mean of a function of each miss and its reweighting.
    fn mean_over(&mut self, net: &Mlp, term: impl Fn(f64, f64) -> f64) -> f64 {
        let sums = self.blocks.iter().zip(&self.reweighting).map(|(block, reweighting)| {
            let cells = self.pass.forward(net, block).iter().zip(&block.targets).zip(reweighting);
            cells.map(|((y, target), &reweighting)| term(y - target, reweighting)).sum::<f64>()
        });
        sums.sum::<f64>() / self.labels()
    }

    fn update_decay(&mut self, curvature: &Mat<f64>, squares: f64, least: f64) {
        let shift = self.regularisation.decay.max(least);
        let Some(inverse) = shifted(curvature, shift).map(|factor| factor.inverse()) else { return };
        let determined: f64 = (0..inverse.nrows()).map(|index| 1.0 - shift * inverse[(index, index)]).sum();
        let noise = squares / (self.labels() - determined).max(1.0);
        let decay = noise * determined.max(1.0) / squared_norm(self.net);
        // Early misses are the optimiser's, not noise. A decay that leapt to match them would silence units for good.
        self.regularisation.decay = decay.min(4.0 * shift).min(MOST_DECAY);
    }
}

fn squared_norm(net: &Mlp) -> f64 {
    let parameters = net.parameters();
    dot(&parameters, &parameters)
}

fn shifted(curvature: &Mat<f64>, shift: f64) -> Option<Cholesky> {
    let mut matrix = curvature.clone();
    (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += shift);
    Cholesky::new(matrix)
}
