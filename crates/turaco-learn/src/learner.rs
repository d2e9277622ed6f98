//! What every learner is told, and what it offers.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use turaco_analysis::{Analysis, Plan};
use turaco_core::sort::Arrange;
use turaco_core::{Monitor, Problem, Result, Rows, random};

use crate::StandIn;
use crate::labels::LabelStore;
use crate::options::FitOptions;

/// The steps by which training one network advances a [`Monitor`].
pub const PROGRESS: u64 = 1000;

/// A family of models. To add one, implement this and list it in `fit/choice.rs`.
pub(crate) trait Learn {
    /// Learns from all the labels so far, and offers a stand-in for any strata that it can serve.
    fn candidates(&mut self, task: &Task, standings: &Standings) -> Result<Vec<Candidate>>;

    /// Something if the learner can also say where the next labels should go.
    fn guide(&mut self) -> Option<&mut dyn Guide> {
        None
    }
}

/// A learner that follows the labels round by round, and knows how unsure it is.
pub(crate) trait Guide {
    /// Takes in the labels so far, more quickly and roughly than [`Learn::candidates`] would.
    fn update(&mut self, task: &Task) -> Result<()>;

    /// The labels that pin down all of a stratum's outputs, where the prior says that there is such a number.
    fn sufficient_labels(&self, stratum: usize) -> Option<usize>;

    /// Each output's expected mean absolute error on a stratum, in the user's units.
    fn errors(&self, stratum: usize) -> Option<Vec<f64>>;

    /// The deviation of each output's noise on a stratum, in the user's units.
    fn noise(&self, stratum: usize) -> Vec<f64>;

    /// Up to `count` of the rows drawn for each stratum, as `(stratum, row)`, that would lower the error most.
    fn pick(&self, labels: &LabelStore, drawn: &[Rows], count: usize) -> Vec<(usize, usize)>;
}

/// A stand-in for one stratum.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub stratum: usize,
    pub stand_in: StandIn,
    /// Each output's expected mean absolute error in the user's units, from the training labels alone.
    pub errors: Option<Vec<f64>>,
    /// How many times its error counts in the choice: more than once where that estimate is less to be trusted.
    pub handicap: f64,
    /// A few words for the summary.
    pub description: String,
}

/// How the choice stands, after the learners that were asked earlier.
pub(crate) struct Standings<'a> {
    /// The most accurate candidate for each stratum.
    pub leaders: Vec<Option<&'a Candidate>>,
    /// For each stratum, whether its leader cannot go into the model: it costs too much, or is only there to teach.
    pub barred: Vec<bool>,
    /// The most that a stand-in may cost, with routing taken off the user's limit.
    pub max_cost: Option<u64>,
}

/// What is to be learnt, and the labels so far.
pub(crate) struct Task<'a> {
    pub problem: &'a Problem,
    pub analysis: &'a Analysis,
    pub plan: Plan,
    pub labels: LabelStore,
    /// Whether the labels are the program's own values. Otherwise they may be noisy, and may overrule its shape.
    pub exact: bool,
    pub options: &'a FitOptions,
    pub monitor: &'a dyn Monitor,
}

impl Task<'_> {
    /// The numbers of the rows that lie in each stratum.
    pub fn by_stratum(&self, inputs: &Rows) -> Vec<Vec<usize>> {
        let (paths, mut rows) = (self.problem.route(inputs), vec![Vec::new(); self.plan.strata.len()]);
        let strata: Vec<Option<usize>> = paths.distinct.iter().map(|path| self.plan.stratum_of(path)).collect();
        for (row, path) in paths.of_row.iter().enumerate() {
            if let Some(stratum) = path.and_then(|path| strata[path as usize]) {
                rows[stratum].push(row);
            }
        }
        rows
    }

    /// As [`Task::by_stratum`] in a random order, so that any first part of a sorted table is a fair sample.
    pub fn shuffled_by_stratum(&self, inputs: &Rows) -> Vec<Vec<usize>> {
        let mut strata = self.by_stratum(inputs);
        strata.iter_mut().for_each(|rows| rows.shuffle(&mut random::generator(self.options.seed, "table order")));
        strata
    }

    /// Stores rows that are already paid for. Those that lie in no stratum are left out.
    pub fn seed(&mut self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        self.problem.check_labels(inputs, outputs)?;
        for (rows, stratum) in self.shuffled_by_stratum(inputs).into_iter().zip(&mut self.labels.strata) {
            rows.into_iter().for_each(|row| stratum.record(inputs.row(row), outputs.row(row)));
        }
        Ok(())
    }

    /// The seed of the networks that serve a stratum.
    pub fn seed_of(&self, stratum: usize) -> u64 {
        random::derive(self.options.seed, &self.labels.strata[stratum].reach.to_string())
    }

    /// Trains some strata side by side, the largest first so that the threads end together. Each training advances the
    /// monitor by `networks_each` times [`PROGRESS`].
    pub fn train_each(
        &self,
        strata: impl Iterator<Item = usize>,
        networks_each: u64,
        train: impl Fn(usize) -> Result<Option<Candidate>> + Sync,
    ) -> Result<Vec<Candidate>> {
        let mut order: Vec<usize> = strata.collect();
        order.arrange_by_key(|&stratum| std::cmp::Reverse(self.labels.strata[stratum].inputs.len()));
        if !order.is_empty() {
            self.monitor.stage("training", networks_each * PROGRESS * order.len() as u64);
        }
        let mut results: Vec<_> = order.into_iter().par_bridge().map(|stratum| (stratum, train(stratum))).collect();
        results.arrange_by_key(|(stratum, _)| *stratum);
        results.into_iter().filter_map(|(_, candidate)| candidate.transpose()).collect()
    }
}

/// Errors in the user's units, as one figure in `units`.
pub(crate) fn relative(errors: &[f64], units: &[f64]) -> f64 {
    errors.iter().zip(units).map(|(error, unit)| error / unit).sum::<f64>() / errors.len() as f64
}

impl Candidate {
    /// The expected error in `units`, which is infinite where it is not known.
    pub fn error(&self, units: &[f64]) -> f64 {
        self.errors.as_ref().map_or(f64::INFINITY, |errors| relative(errors, units))
    }
}
