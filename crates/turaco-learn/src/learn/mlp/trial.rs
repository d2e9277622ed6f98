//! Training one candidate and judging it on held-out labels, within a budget of work.

use turaco_nn::compact::{Compact, Method, count_weights};
use turaco_nn::{Data, Loss};

use super::Aim;
use crate::learn::examples::{mean_errors, shuffled};
use crate::learn::scaling::Scaling;
use crate::learn::training::Meter;
use crate::learn::{Examples, Trained, Training};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::{Result, Rows, random};
use turaco_model::Spread;

const DEFAULT_ERROR: f64 = 1e-5;
/// A fold holds out one label in five, up to this many.
const MOST_HELD: usize = 4000;
/// Folds are added until they hold out this many labels between them.
const LEAST_HELD: usize = 48;
/// The budget, in the unit of [`Method::work`]: so much for each label and output, between these bounds.
const WORK_PER_LABEL: f64 = 3e8;
const WORK: (f64, f64) = (2e10, 2.5e12);
/// Past this many labels the budget grows with their square root, so that a fit of several large paths stays quick.
const MANY_LABELS: f64 = 2000.0;
/// Levenberg–Marquardt reads at most this many labels for each weight while it is being judged.
const LABELS_PER_WEIGHT: usize = 12;
/// Where a step of Levenberg–Marquardt takes more work than this, Adam takes over.
const COSTLIEST_MARQUARDT_STEP: f64 = 4.5e9;
const MARQUARDT_STEPS: usize = 150;
const ADAM_STEPS: usize = 4000;
const ADAM_BATCH: usize = 256;

/// How a network is trained.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course {
    pub method: Method,
    pub steps: usize,
    /// The most rows to read.
    pub rows: usize,
}

impl Course {
    /// The steps that the method takes when the caller names none.
    pub fn usual_steps(self) -> usize {
        if self.method == Method::Marquardt { MARQUARDT_STEPS } else { ADAM_STEPS }
    }
}

/// One shape of network, trained once for each fold.
#[derive(Clone)]
pub(super) struct Candidate {
    pub networks: Vec<Compact>,
    /// For each output, in the user's units.
    pub errors: Vec<f64>,
    /// In the unit of [`Aim::error`].
    pub error: f64,
    pub best_fold: usize,
}

impl Candidate {
    pub fn widths(&self) -> &[usize] {
        self.networks[0].widths()
    }
}

pub(super) struct Trainer<'a> {
    pub examples: &'a Examples<'a>,
    pub training: &'a Training,
    pub goal: f64,
    pub budget: f64,
    pub spent: f64,
    max_cost: Option<u64>,
    seed: u64,
    meter: Meter<'a>,
    /// The rows, shuffled. Each fold holds out the next `held` of them.
    order: Vec<usize>,
    held: usize,
    folds: usize,
    deviations: Vec<f64>,
}

impl<'a> Trainer<'a> {
    /// There must be at least two labels.
    pub fn new(examples: &'a Examples<'a>, training: &'a Training, aim: Aim, seed: u64, meter: Meter<'a>) -> Self {
        let (labels, cells) = (examples.labels, examples.labels.values().len() as f64);
        let held = (labels.len() / 5).clamp(1, MOST_HELD);
        Self {
            examples,
            training,
            goal: aim.error.unwrap_or(DEFAULT_ERROR),
            budget: (WORK_PER_LABEL * cells.min((MANY_LABELS * cells).sqrt())).clamp(WORK.0, WORK.1),
            spent: 0.0,
            max_cost: aim.max_cost,
            seed,
            meter,
            order: shuffled(labels.len(), seed),
            held,
            folds: LEAST_HELD.div_ceil(held).min(labels.len() / held),
            deviations: Spread::of_columns(labels).iter().map(|spread| spread.deviation).collect(),
        }
    }

    /// The recipe for a shape, with the caller's changes.
    pub fn course(&self, widths: &[usize]) -> Course {
        let (weights, outputs, kept) = (count_weights(widths), widths[widths.len() - 1], self.order.len() - self.held);
        let rows = kept.min((LABELS_PER_WEIGHT * weights / outputs).max(1000));
        let Training { steps, batch, learning_rate, .. } = *self.training;
        let affordable = Method::Marquardt.work(weights, rows, outputs) <= COSTLIEST_MARQUARDT_STEP;
        if affordable && batch.is_none() && learning_rate.is_none() {
            return Course { method: Method::Marquardt, steps: steps.unwrap_or(MARQUARDT_STEPS), rows };
        }
        // Each step moves every weight by about the rate, and a unit sums as many of them as its layer is wide.
        let widest = widths.iter().fold(20, |widest, &width| width.max(widest));
        let learning_rate = learning_rate.unwrap_or(0.4 / widest as f64);
        let method = Method::Adam { batch: batch.unwrap_or(ADAM_BATCH), learning_rate };
        Course { method, steps: steps.unwrap_or(ADAM_STEPS), rows: kept }
    }

    /// The work of one step in every fold.
    pub fn step_work(&self, widths: &[usize], course: Course) -> f64 {
        let rows = course.rows.min(self.order.len());
        self.folds as f64 * course.method.work(count_weights(widths), rows, widths[widths.len() - 1])
    }

    /// A shape's cost for each row, if that is over the caller's limit.
    pub fn excess_cost(&self, scaling: &Scaling, widths: &[usize]) -> Option<u64> {
        let (limit, mut graph) = (self.max_cost?, Graph::default());
        let columns = 0..self.examples.features.width() as u32;
        let features: Vec<NodeId> = columns.map(|column| graph.push(Node::Input(column))).collect();
        let network = Trained::new(scaling.clone(), Compact::new(widths, 0).to_mlp()).network(&mut graph, &features);
        Some(network.cost(&graph)).filter(|&cost| cost > limit)
    }

    /// Trains a shape from random weights.
    pub fn start(&mut self, scaling: &Scaling, widths: &[usize], course: Course) -> Result<Candidate> {
        let seed = |fold: usize| random::derive(self.seed, &format!("{widths:?} in fold {fold}"));
        self.resume(scaling, (0..self.folds).map(|fold| Compact::new(widths, seed(fold))).collect(), course)
    }

    pub fn resume(&mut self, scaling: &Scaling, mut networks: Vec<Compact>, course: Course) -> Result<Candidate> {
        let (mut errors, mut best) = (vec![0.0; self.deviations.len()], (f64::INFINITY, 0));
        for (fold, network) in networks.iter_mut().enumerate() {
            let held = fold * self.held..(fold + 1) * self.held;
            let kept = self.order[held.end..].iter().chain(&self.order[..held.start]).take(course.rows);
            let (features, labels) = self.examples.select(&kept.copied().collect::<Vec<_>>());
            self.train(scaling, network, &features, &labels, course)?;

            let (features, labels) = self.examples.select(&self.order[held]);
            let found = mean_errors(&Trained::new(scaling.clone(), network.to_mlp()).predict(&features), &labels);
            errors.iter_mut().zip(&found).for_each(|(sum, error)| *sum += error / self.folds as f64);
            if self.summarise(&found) < best.0 {
                best = (self.summarise(&found), fold);
            }
        }
        Ok(Candidate { networks, error: self.summarise(&errors), errors, best_fold: best.1 })
    }

    pub fn train(
        &mut self,
        scaling: &Scaling,
        network: &mut Compact,
        features: &Rows,
        labels: &Rows,
        course: Course,
    ) -> Result<()> {
        let (inputs, targets) = (scaling.inputs(features), scaling.targets(labels));
        let data = Data { rows: inputs.len(), inputs: inputs.values(), targets: targets.values() };
        let step = course.method.work(count_weights(network.widths()), data.rows, targets.width());
        let mut report = |done: f64| self.meter.reach((self.spent + done * step * course.steps as f64) / self.budget);
        let loss = self.training.loss.unwrap_or(Loss::Squared);
        let steps = network.train(data, course.method, loss, course.steps, &mut report);
        let steps = steps.map_err(|stop| self.training.explain(stop, self.examples))?;
        // Steps that the caller asked for come on top of the budget, so that they do not rule shapes out.
        self.spent += step * self.training.steps.map_or(steps, |_| steps.min(course.usual_steps())) as f64;
        Ok(())
    }

    /// The mean over the outputs that vary, in their deviations. An error that is not a number is the worst.
    pub fn summarise(&self, errors: &[f64]) -> f64 {
        let varying = errors.iter().zip(&self.deviations).filter(|(_, deviation)| **deviation > 0.0);
        let mean = varying.clone().map(|(error, deviation)| error / deviation).sum::<f64>() / varying.count() as f64;
        if mean.is_nan() { f64::INFINITY } else { mean }
    }
}
