//! Ever larger networks, until one is good enough or larger ones stop helping.

use turaco_nn::compact::{Method, count_weights};

use super::trainer::{Schedule, Trainer, Trial};
use crate::constants::{DEEPEST, NETWORK_SIZES, PROGRESS_FACTOR, SEARCH_SHARES, WITHIN_REACH};
use crate::dense::DenseNetwork;
use crate::dense::scaling::Scaling;
use turaco_core::Result;

pub(super) fn search(trainer: &mut Trainer, scaling: Scaling) -> Result<DenseNetwork> {
    let mut search = Search { trainer, scaling, tried: Vec::new() };
    let best = match search.trainer.training.hidden {
        Some(width) => search.by_depth(width)?,
        None => search.by_size()?,
    };
    let best = search.train_on(best, 1.0 - SEARCH_SHARES.1)?;
    search.finish(best)
}

struct Search<'a, 'b> {
    trainer: &'a mut Trainer<'b>,
    scaling: Scaling,
    tried: Vec<Vec<usize>>,
}

impl Search<'_, '_> {
    fn by_depth(&mut self, width: usize) -> Result<Trial> {
        let mut best = self.smallest(&self.scaling.widths(width, 1))?;
        for depth in 2..=DEEPEST {
            if best.error > self.trainer.goal
                && let Some(trial) = self.attempt(self.scaling.widths(width, depth))?
            {
                best = better(best, trial);
            }
        }
        Ok(best)
    }

    fn by_size(&mut self) -> Result<Trial> {
        let mut best = self.smallest(&self.scaling.widths(0, 0))?;
        let (labels, mut idle) = (self.trainer.data.labels.values().len(), 0);
        for (size, weights) in NETWORK_SIZES.into_iter().enumerate() {
            // Weight decay lets a network have more weights than labels, but not to any profit past this.
            if best.error <= self.trainer.goal || idle == 2 || weights > (2 * labels).max(NETWORK_SIZES[2]) {
                break;
            }
            let (before, depth) = (best.error, best.widths().len() - 2);
            // Small networks are cheap, so two depths compete. Large ones keep to the winner's, unless it stalls.
            let depths = match size {
                0 => vec![1],
                1 => vec![1, 2],
                2 | 3 => vec![2, 3],
                _ if idle > 0 && depth == DEEPEST => vec![2],
                _ => vec![depth.max(2)],
            };
            for depth in depths {
                if let Some(trial) = self.attempt(self.shape(weights, depth))? {
                    best = better(best, trial);
                }
            }
            if best.error < before && best.error <= WITHIN_REACH * self.trainer.goal {
                best = self.train_on(best, SEARCH_SHARES.0)?;
            }
            // The first sizes may be too small to show that a hard function can be learnt at all.
            let telling = size >= 3 && !is_bottleneck(&self.shape(weights, 2));
            idle = if telling && best.error >= PROGRESS_FACTOR * before { idle + 1 } else { 0 };
        }
        Ok(best)
    }

    /// The widest network of this depth within a size and the limit on cost.
    fn shape(&self, weights: usize, depth: usize) -> Vec<usize> {
        // Many inputs or outputs must not crowd out the hidden layers on the small sizes.
        let fits =
            |widths: &Vec<usize>| count_weights(&[&[widths[0].min(4)], &widths[1..=depth], &[1]].concat()) <= weights;
        let shapes: Vec<_> = (2..).map(|width| self.scaling.widths(width, depth)).take_while(fits).collect();
        let within = shapes.partition_point(|widths| self.trainer.affords(&self.scaling, widths));
        self.scaling.widths(within + 1, depth)
    }

    /// Trains the least that could be returned, whatever its work and cost.
    fn smallest(&mut self, widths: &[usize]) -> Result<Trial> {
        self.trainer.start(&self.scaling, widths, self.trainer.schedule(widths))
    }

    /// Nothing if the shape was tried before, costs too much, or takes more work than is left.
    fn attempt(&mut self, widths: Vec<usize>) -> Result<Option<Trial>> {
        let schedule = self.trainer.schedule(&widths);
        let work = self.trainer.step_work(&widths, schedule) * schedule.usual_steps() as f64;
        if work > self.left(SEARCH_SHARES.0)
            || self.tried.contains(&widths)
            || !self.trainer.affords(&self.scaling, &widths)
        {
            return Ok(None);
        }
        let trial = self.trainer.start(&self.scaling, &widths, schedule)?;
        self.tried.push(widths);
        Ok(Some(trial))
    }

    /// Trains on while that helps, up to a share of the budget. A count of steps from the caller is left as it is.
    fn train_on(&mut self, mut best: Trial, share: f64) -> Result<Trial> {
        let mut schedule = self.trainer.schedule(&best.widths());
        while best.error > self.trainer.goal && self.trainer.training.steps.is_none() {
            // Adam's rate falls to zero in each run, so only a longer run does better.
            let wanted = if schedule.method == Method::Marquardt { schedule.steps } else { 3 * schedule.steps };
            schedule.steps = wanted.min((self.left(share) / self.trainer.step_work(&best.widths(), schedule)) as usize);
            if schedule.steps < schedule.usual_steps() / 3 {
                break;
            }
            let (before, next) = (best.error, self.trainer.resume(&self.scaling, best.networks.clone(), schedule)?);
            best = better(best, next);
            if best.error > PROGRESS_FACTOR * before {
                break;
            }
        }
        Ok(best)
    }

    /// Lets the winner see every label.
    fn finish(self, mut best: Trial) -> Result<DenseNetwork> {
        let (trainer, mut network) = (self.trainer, best.networks.swap_remove(best.best_fold));
        let (data, usual) = (trainer.data, trainer.schedule(&network.mlp().widths()));
        let mut schedule = Schedule { rows: data.labels.len(), ..usual };
        let affordable =
            (SEARCH_SHARES.1 * trainer.budget / trainer.step_work(&network.mlp().widths(), schedule)) as usize;
        schedule.steps = affordable.max(3).min(usual.steps.div_ceil(3));
        if let Method::Adam { learning_rate, .. } = &mut schedule.method {
            // A short run at the full rate would undo the fine end of a long one.
            *learning_rate /= 100.0;
        }
        trainer.train(&self.scaling, &mut network, data.features, data.labels, schedule)?;
        let mut trained = DenseNetwork::new(self.scaling, network.mlp().clone());
        trained.errors = Some(best.errors);
        Ok(trained)
    }

    /// The work that is left of a share of the budget.
    fn left(&self, share: f64) -> f64 {
        share * self.trainer.budget - self.trainer.spent
    }
}

/// Whether the hidden layers are too narrow to carry even a linear map.
fn is_bottleneck(widths: &[usize]) -> bool {
    widths[1] < widths[0].min(widths[widths.len() - 1])
}

/// The newer must win by more than chance would give it, since it is the larger.
fn better(old: Trial, new: Trial) -> Trial {
    if new.error < 0.995 * old.error { new } else { old }
}
