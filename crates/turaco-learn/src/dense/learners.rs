//! The two learners that train a dense network on each stratum's labels.

use turaco_core::graph::{Graph, Node};
use turaco_core::{Error, Result};

use super::compact::{self, Goal};
use super::{DenseNetwork, TrainingData, paper};
use crate::constants::{CLEARLY_BETTER, MANY_OUTPUTS, OUT_OF_REACH, RIVAL_LABELS};
use crate::learner::{Candidate, Learn, Standings, average};
use crate::task::Task;

/// The paper's recipe, on every stratum.
pub(crate) struct PaperLearner;

impl Learn for PaperLearner {
    fn candidates(&mut self, task: &Task, standings: &Standings) -> Result<Vec<Candidate>> {
        // The estimate costs a second training, which only pays where there are no test rows or a target needs it.
        let estimate = !task.exact || task.options.target_error.is_some();
        let (strata, training) = (&task.labels.strata, &task.options.training);
        let columns: Vec<usize> = (0..task.problem.inputs.len()).collect();
        let labelled: Vec<usize> = (0..strata.len()).filter(|&at| !strata[at].complete().is_empty()).collect();
        if labelled.is_empty() {
            return Err(Error::Data("the paper's learner needs a row in which every output is known".to_owned()));
        }
        task.train_each(labelled.into_iter(), if estimate { 2 } else { 1 }, |stratum| {
            let train = |data: &TrainingData| {
                let mut network = paper::train(data, training, task.seed_of(stratum), task.monitor)?;
                if estimate {
                    network.errors = paper::held_out_errors(data, training, task.seed_of(stratum), task.monitor)?;
                }
                Ok(network)
            };
            candidate(task, standings, stratum, &columns, "paper", train).map(Some)
        })
    }
}

/// A compact network, on each stratum that has many labels and whose leader leaves room to do better.
pub(crate) struct CompactLearner {
    pub fewest_labels: usize,
}

impl Learn for CompactLearner {
    fn candidates(&mut self, task: &Task, standings: &Standings) -> Result<Vec<Candidate>> {
        let (strata, units) = (&task.labels.strata, &task.labels.units);
        let is_open = |&stratum: &usize| {
            // It minds neither small values nor what many outputs share.
            let is_suited =
                !task.labels.is_relative && units.len() <= MANY_OUTPUTS.1 || self.fewest_labels > RIVAL_LABELS;
            is_suited
                && strata[stratum].complete().len() >= self.fewest_labels.max(task.problem.inputs.len())
                && standings.leaders[stratum].is_none_or(|leader| leader.error(units) > OUT_OF_REACH)
        };
        task.train_each((0..strata.len()).filter(is_open), 1, |stratum| {
            let train = |data: &TrainingData| {
                let error = task.options.target_error.map(|target| 0.5 * target);
                let goal = Goal::in_units(error, units, data.labels, standings.max_cost);
                compact::train(data, &task.options.training, goal, task.seed_of(stratum), task.monitor)
            };
            let candidate = candidate(task, standings, stratum, &columns_read(task, stratum), "mlp", train)?;
            Ok(Some(Candidate { handicap: 1.0 / CLEARLY_BETTER, ..candidate }))
        })
    }
}

/// The inputs that a stratum's outputs can depend on. Outside labels may depend on any.
fn columns_read(task: &Task, stratum: usize) -> Vec<usize> {
    let (problem, mut graph) = (task.problem, Graph::default());
    let mut columns: Vec<usize> = (0..problem.inputs.len()).collect();
    if task.exact {
        problem.specialise(&task.labels.strata[stratum].decisions, &problem.output_nodes(), &mut graph);
        columns.retain(|&column| graph.ids().any(|id| graph.node(id) == Node::Input(column as u32)));
    }
    columns
}

/// Trains on some columns of a stratum's complete rows.
fn candidate(
    task: &Task,
    standings: &Standings,
    stratum: usize,
    columns: &[usize],
    learner: &str,
    train: impl FnOnce(&TrainingData) -> Result<DenseNetwork>,
) -> Result<Candidate> {
    let data = &task.labels.strata[stratum];
    let [inputs, labels] = [&data.inputs, &data.outputs].map(|rows| rows.select(data.complete()));
    let [features, region] = [&inputs, &data.reference].map(|rows| rows.select_columns(columns));
    let declared = |&column: &usize| task.analysis.inputs()[column].distribution.is_logarithmic();
    let (name, logarithmic) = (&data.reach.to_string(), &columns.iter().map(declared).collect::<Vec<bool>>());
    let network = train(&TrainingData { name, features: &features, labels: &labels, region: &region, logarithmic })?;
    let mut graph = Graph::default();
    let features = graph.inputs(columns.iter().copied());
    let (stand_in, description) = (network.stand_in(graph, &features), network.describe(learner));
    // Its labels were held out at random, which twins and sweeps flatter as much as they do its judge.
    let (mut errors, judge) = (
        network.errors,
        standings.judges[stratum].as_ref().and_then(|judge| judge.uncertainty.as_ref().zip(judge.errors.as_ref())),
    );
    for (output, error) in errors.iter_mut().flatten().enumerate() {
        let weight = average(labels.column(output).map(|label| task.labels.weight(output, label))).unwrap_or(1.0);
        let (optimism, judged) = judge.map_or((1.0, 0.0), |(judge, errors)| (judge.optimism[output], errors[output]));
        *error = (*error * weight * optimism).max(judged * (1.0 - 1.0 / optimism).sqrt());
    }
    Ok(Candidate::new(stratum, stand_in, errors, description))
}
