//! Ever larger networks, until one is good enough or larger ones stop helping.

use turaco_nn::compact::{Method, count_weights};

use super::trial::{Candidate, Course, Trainer};
use crate::learn::Trained;
use crate::learn::scaling::Scaling;
use turaco_core::{Error, Result};

const DEEPEST: usize = 3;
/// The weights that each rung of the ladder allows, counting only four inputs and one output.
const RUNGS: [usize; 10] = [25, 60, 140, 300, 620, 1300, 2800, 6000, 13_000, 28_000];
/// The part of the budget that the ladder may use. The rest goes to the winner.
const LADDER_SHARE: f64 = 0.6;
/// The part of the budget for the last training, which takes in the held-out labels.
const LAST_SHARE: f64 = 0.1;
/// A rung, or more training, counts as progress if it cuts the error to this fraction.
const PROGRESS: f64 = 0.95;
/// More training often cuts the error by this much, so a network that near the goal gets it before a larger is tried.
const WITHIN_REACH: f64 = 4.0;

pub(super) fn search(trainer: &mut Trainer, scaling: Scaling) -> Result<Trained> {
    let mut search = Search { trainer, scaling, tried: Vec::new() };
    let best = match search.trainer.training.hidden {
        Some(width) => search.by_depth(width)?,
        None => search.by_size()?,
    };
    let best = search.polish(best, 1.0 - LAST_SHARE)?;
    search.finish(best)
}

struct Search<'a, 'b> {
    trainer: &'a mut Trainer<'b>,
    scaling: Scaling,
    tried: Vec<Vec<usize>>,
}

impl Search<'_, '_> {
    fn by_depth(&mut self, width: usize) -> Result<Candidate> {
        let mut best = self.smallest(&self.scaling.widths(width, 1))?;
        for depth in 2..=DEEPEST {
            if best.error > self.trainer.goal
                && let Some(candidate) = self.attempt(self.scaling.widths(width, depth))?
            {
                best = better(best, candidate);
            }
        }
        Ok(best)
    }

    fn by_size(&mut self) -> Result<Candidate> {
        let mut best = self.smallest(&self.scaling.widths(0, 0))?;
        let (labels, mut idle) = (self.trainer.examples.labels.values().len(), 0);
        for (rung, weights) in RUNGS.into_iter().enumerate() {
            // Weight decay lets a network have more weights than labels, but not to any profit past this.
            if best.error <= self.trainer.goal || idle == 2 || weights > (2 * labels).max(RUNGS[2]) {
                break;
            }
            let (before, depth) = (best.error, best.widths().len() - 2);
            // Small networks are cheap, so two depths compete. Large ones keep to the winner's, unless it stalls.
            let depths = match rung {
                0 => vec![1],
                1 => vec![1, 2],
                2 | 3 => vec![2, 3],
                _ if idle > 0 && depth == DEEPEST => vec![2],
                _ => vec![depth.max(2)],
            };
            for depth in depths {
                if let Some(candidate) = self.attempt(self.shape(weights, depth))? {
                    best = better(best, candidate);
                }
            }
            if best.error < before && best.error <= WITHIN_REACH * self.trainer.goal {
                best = self.polish(best, LADDER_SHARE)?;
            }
            // The first rungs may be too small to show that a hard function can be learnt at all.
            let telling = rung >= 3 && !is_bottleneck(&self.shape(weights, 2));
            idle = if telling && best.error >= PROGRESS * before { idle + 1 } else { 0 };
        }
        Ok(best)
    }

    /// The widest network of this depth within a rung and the limit on cost.
    fn shape(&self, weights: usize, depth: usize) -> Vec<usize> {
        // Many inputs or outputs must not crowd out the hidden layers on the small rungs.
        let fits =
            |widths: &Vec<usize>| count_weights(&[&[widths[0].min(4)], &widths[1..=depth], &[1]].concat()) <= weights;
        let shapes: Vec<_> = (2..).map(|width| self.scaling.widths(width, depth)).take_while(fits).collect();
        let within = shapes.partition_point(|widths| self.trainer.excess_cost(&self.scaling, widths).is_none());
        self.scaling.widths(within + 1, depth)
    }

    /// Trains the least that could be returned, whatever work that takes.
    fn smallest(&mut self, widths: &[usize]) -> Result<Candidate> {
        if let Some(cost) = self.trainer.excess_cost(&self.scaling, widths) {
            let cause = if widths.len() > 2 { "with that --hidden the" } else { "the smallest" };
            return Err(Error::options(format!("--max-cost is too low: {cause} network alone costs {cost}")));
        }
        self.trainer.start(&self.scaling, widths, self.trainer.course(widths))
    }

    /// Nothing if the shape was tried before, costs too much, or takes more work than is left.
    fn attempt(&mut self, widths: Vec<usize>) -> Result<Option<Candidate>> {
        let course = self.trainer.course(&widths);
        let work = self.trainer.step_work(&widths, course) * course.usual_steps() as f64;
        if work > self.left(LADDER_SHARE)
            || self.tried.contains(&widths)
            || self.trainer.excess_cost(&self.scaling, &widths).is_some()
        {
            return Ok(None);
        }
        let candidate = self.trainer.start(&self.scaling, &widths, course)?;
        self.tried.push(widths);
        Ok(Some(candidate))
    }

    /// Trains on while that helps, up to a share of the budget. A count of steps from the caller is left as it is.
    fn polish(&mut self, mut best: Candidate, share: f64) -> Result<Candidate> {
        let mut course = self.trainer.course(best.widths());
        while best.error > self.trainer.goal && self.trainer.training.steps.is_none() {
            // Adam's rate falls to zero in each run, so only a longer run does better.
            let wanted = if course.method == Method::Marquardt { course.steps } else { 3 * course.steps };
            course.steps = wanted.min((self.left(share) / self.trainer.step_work(best.widths(), course)) as usize);
            if course.steps < course.usual_steps() / 3 {
                break;
            }
            let (before, next) = (best.error, self.trainer.resume(&self.scaling, best.networks.clone(), course)?);
            best = better(best, next);
            if best.error > PROGRESS * before {
                break;
            }
        }
        Ok(best)
    }

    /// Lets the winner see every label.
    fn finish(self, mut best: Candidate) -> Result<Trained> {
        let (trainer, mut network) = (self.trainer, best.networks.swap_remove(best.best_fold));
        let (examples, usual) = (trainer.examples, trainer.course(network.widths()));
        let mut course = Course { rows: examples.labels.len(), ..usual };
        let affordable = (LAST_SHARE * trainer.budget / trainer.step_work(network.widths(), course)) as usize;
        course.steps = affordable.max(3).min(usual.steps.div_ceil(3));
        if let Method::Adam { learning_rate, .. } = &mut course.method {
            // A short run at the full rate would undo the fine end of a long one.
            *learning_rate /= 100.0;
        }
        trainer.train(&self.scaling, &mut network, examples.features, examples.labels, course)?;
        let mut trained = Trained::new(self.scaling, network.to_mlp());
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
fn better(old: Candidate, new: Candidate) -> Candidate {
    if new.error < 0.995 * old.error { new } else { old }
}
