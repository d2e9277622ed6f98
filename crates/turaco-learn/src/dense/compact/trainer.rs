//! Training one shape of network and judging it on held-out labels, within a budget of work.

use turaco_nn::compact::{Compact, Method, count_weights};
use turaco_nn::{Data, Loss};

use super::Goal;
use crate::constants::{
    ADAM_BATCH, ADAM_STEPS, COMPACT_ERROR, COSTLIEST_MARQUARDT_STEP, HELD_LABELS, HOLD_OUT, LABELS_PER_WEIGHT,
    MANY_LABELS, MARQUARDT_STEPS, WORK, WORK_PER_LABEL,
};
use crate::dense::data::{mean_errors, shuffled};
use crate::dense::scaling::Scaling;
use crate::dense::training::ProgressMeter;
use crate::dense::{DenseNetwork, TrainingData};
use crate::options::Training;
use turaco_core::graph::Graph;
use turaco_core::{Result, Rows, random};
use turaco_model::Spread;

/// How a network is trained.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schedule {
    pub method: Method,
    pub steps: usize,
    /// The most rows to read.
    pub rows: usize,
}

impl Schedule {
    /// The steps that the method takes when the caller names none.
    pub fn usual_steps(self) -> usize {
        if self.method == Method::Marquardt { MARQUARDT_STEPS } else { ADAM_STEPS }
    }
}

/// One shape of network, trained once for each fold.
#[derive(Clone)]
pub(super) struct Trial {
    pub networks: Vec<Compact>,
    /// For each output, in the user's units.
    pub errors: Vec<f64>,
    /// In the unit of [`Goal::error`].
    pub error: f64,
    pub best_fold: usize,
}

impl Trial {
    pub fn widths(&self) -> Vec<usize> {
        self.networks[0].mlp().widths()
    }
}

pub(super) struct Trainer<'a> {
    pub data: &'a TrainingData<'a>,
    pub training: &'a Training,
    pub goal: f64,
    pub budget: f64,
    pub spent: f64,
    max_cost: Option<u64>,
    seed: u64,
    meter: ProgressMeter<'a>,
    /// The rows, shuffled. Each fold holds out the next `held` of them.
    order: Vec<usize>,
    held: usize,
    folds: usize,
    deviations: Vec<f64>,
}

impl<'a> Trainer<'a> {
    /// There must be at least two labels.
    pub fn new(
        data: &'a TrainingData<'a>,
        training: &'a Training,
        goal: Goal,
        seed: u64,
        meter: ProgressMeter<'a>,
    ) -> Self {
        let (labels, cells) = (data.labels, data.labels.values().len() as f64);
        let held = (labels.len() / HOLD_OUT).clamp(1, HELD_LABELS.1);
        Self {
            data,
            training,
            goal: goal.error.unwrap_or(COMPACT_ERROR),
            budget: (WORK_PER_LABEL * cells.min((MANY_LABELS * cells).sqrt())).clamp(WORK.0, WORK.1),
            spent: 0.0,
            max_cost: goal.max_cost,
            seed,
            meter,
            order: shuffled(labels.len(), seed),
            held,
            folds: HELD_LABELS.0.div_ceil(held).min(labels.len() / held),
            deviations: Spread::of_columns(labels).iter().map(|spread| spread.deviation).collect(),
        }
    }

    /// The recipe for a shape, with the caller's changes.
    pub fn schedule(&self, widths: &[usize]) -> Schedule {
        let (weights, outputs, kept) = (count_weights(widths), widths[widths.len() - 1], self.order.len() - self.held);
        let rows = kept.min((LABELS_PER_WEIGHT * weights / outputs).max(1000));
        let Training { steps, batch, learning_rate, .. } = *self.training;
        let affordable = Method::Marquardt.work(weights, rows, outputs) <= COSTLIEST_MARQUARDT_STEP;
        if affordable && batch.is_none() && learning_rate.is_none() {
            return Schedule { method: Method::Marquardt, steps: steps.unwrap_or(MARQUARDT_STEPS), rows };
        }
        // Each step moves every weight by about the rate, and a unit sums as many of them as its layer is wide.
        let widest = widths.iter().fold(20, |widest, &width| width.max(widest));
        let learning_rate = learning_rate.unwrap_or(0.4 / widest as f64);
        let method = Method::Adam { batch: batch.unwrap_or(ADAM_BATCH), learning_rate };
        Schedule { method, steps: steps.unwrap_or(ADAM_STEPS), rows: kept }
    }

    /// The work of one step in every fold.
    pub fn step_work(&self, widths: &[usize], schedule: Schedule) -> f64 {
        let rows = schedule.rows.min(self.order.len());
        self.folds as f64 * schedule.method.work(count_weights(widths), rows, widths[widths.len() - 1])
    }

    /// Whether a shape is within the caller's limit on cost.
    pub fn affords(&self, scaling: &Scaling, widths: &[usize]) -> bool {
        let (Some(limit), mut graph) = (self.max_cost, Graph::default()) else { return true };
        let features = graph.inputs(0..self.data.features.width());
        let untrained = DenseNetwork::new(scaling.clone(), Compact::new(widths, 0).mlp().clone());
        untrained.network(&mut graph, &features).cost(&graph) <= limit
    }

    /// Trains a shape from random weights.
    pub fn start(&mut self, scaling: &Scaling, widths: &[usize], schedule: Schedule) -> Result<Trial> {
        let seed = |fold: usize| random::derive(self.seed, &format!("{widths:?} in fold {fold}"));
        self.resume(scaling, (0..self.folds).map(|fold| Compact::new(widths, seed(fold))).collect(), schedule)
    }

    pub fn resume(&mut self, scaling: &Scaling, mut networks: Vec<Compact>, schedule: Schedule) -> Result<Trial> {
        let (mut errors, mut best) = (vec![0.0; self.deviations.len()], (f64::INFINITY, 0));
        for (fold, network) in networks.iter_mut().enumerate() {
            let held = fold * self.held..(fold + 1) * self.held;
            let kept = self.order[held.end..].iter().chain(&self.order[..held.start]).take(schedule.rows);
            let (features, labels) = self.data.select(&kept.copied().collect::<Vec<_>>());
            self.train(scaling, network, &features, &labels, schedule)?;

            let (features, labels) = self.data.select(&self.order[held]);
            let found =
                mean_errors(&DenseNetwork::new(scaling.clone(), network.mlp().clone()).predict(&features), &labels);
            errors.iter_mut().zip(&found).for_each(|(sum, error)| *sum += error / self.folds as f64);
            if self.summarise(&found) < best.0 {
                best = (self.summarise(&found), fold);
            }
        }
        Ok(Trial { networks, error: self.summarise(&errors), errors, best_fold: best.1 })
    }

    pub fn train(
        &mut self,
        scaling: &Scaling,
        network: &mut Compact,
        features: &Rows,
        labels: &Rows,
        schedule: Schedule,
    ) -> Result<()> {
        let (inputs, targets) = (scaling.inputs(features), scaling.targets(labels));
        let data = Data { rows: inputs.len(), inputs: inputs.values(), targets: targets.values() };
        let step = schedule.method.work(count_weights(&network.mlp().widths()), data.rows, targets.width());
        let mut report = |done: f64| self.meter.reach((self.spent + done * step * schedule.steps as f64) / self.budget);
        let loss = self.training.loss.unwrap_or(Loss::Squared);
        let steps = network.train(data, schedule.method, loss, schedule.steps, &mut report);
        let steps = steps.map_err(|stop| self.training.explain(stop, self.data))?;
        // Steps that the caller asked for come on top of the budget, so that they do not rule shapes out.
        self.spent += step * self.training.steps.map_or(steps, |_| steps.min(schedule.usual_steps())) as f64;
        Ok(())
    }

    /// The mean over the outputs that vary, in their deviations. An error that is not a number is the worst.
    pub fn summarise(&self, errors: &[f64]) -> f64 {
        let varying = errors.iter().zip(&self.deviations).filter(|(_, deviation)| **deviation > 0.0);
        let mean = varying.clone().map(|(error, deviation)| error / deviation).sum::<f64>() / varying.count() as f64;
        if mean.is_nan() { f64::INFINITY } else { mean }
    }
}
