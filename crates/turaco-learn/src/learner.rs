//! What every learner offers.

use std::sync::Arc;

use rayon::prelude::*;
use turaco_core::sort::Arrange;
use turaco_core::{Result, Rows};

use crate::StandIn;
use crate::labels::LabelStore;
use crate::task::Task;

/// The steps by which training one network advances a [`Monitor`](turaco_core::Monitor).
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

    /// The same, or the mean error of leaving a label out if that is more. Labels crowd where the function is hard.
    /// It is a whole unit where the learner has bent itself round a jump.
    fn misses(&self, stratum: usize) -> Option<Vec<f64>>;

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
    /// Whether it reads a rough program's own values.
    pub reads_program: bool,
    /// Whether it only imitates another candidate.
    pub is_student: bool,
    /// Something if it knows where its errors lie. It is then the *judge* of the stratum's other candidates.
    pub uncertainty: Option<Arc<Uncertainty>>,
}

/// Where a candidate's errors lie. All are in the user's units, with a column for each output.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uncertainty {
    /// The absolute error to expect of a new run, at each of the stratum's [`judged`](crate::labels::StratumData::judged)
    /// rows.
    pub expected: Rows,
    /// Each label less its prediction with its twins left out, or NaN.
    pub residuals: Rows,
    /// The size that was expected of that.
    pub left_out: Rows,
    /// The deviation of the labels' noise.
    pub noise: Vec<f64>,
    /// How many times the error exceeds what leaving out single labels would suggest.
    pub optimism: Vec<f64>,
    /// Each swept input whose levels are too far apart to tell what lies between them, with their count.
    pub coarse: Vec<(usize, usize)>,
    /// What the labels showed of the function, in plain words.
    pub findings: Vec<String>,
}

/// How the choice stands, after the learners that were asked earlier.
pub(crate) struct Standings<'a> {
    /// The most accurate candidate for each stratum.
    pub leaders: Vec<Option<&'a Candidate>>,
    /// For each stratum, the first candidate that has an uncertainty.
    pub judges: &'a [Option<Candidate>],
    /// For each stratum, whether its leader cannot go into the model: it costs too much, or is only there to teach.
    pub barred: Vec<bool>,
    /// The most that a stand-in may cost, with routing taken off the user's limit.
    pub max_cost: Option<u64>,
}

/// Errors in the user's units, as one figure in `units`.
pub(crate) fn relative(errors: &[f64], units: &[f64]) -> f64 {
    errors.iter().zip(units).map(|(error, unit)| error / unit).sum::<f64>() / errors.len() as f64
}

/// Nothing if there are no values.
pub(crate) fn average(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0usize, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f64)
}

/// The value below which lies the share `level` of them, or NaN if there are none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, level: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((level * last as f64).round() as usize, f64::total_cmp).1
}

impl Candidate {
    /// A candidate with no handicap, that cannot judge others.
    pub fn new(stratum: usize, stand_in: StandIn, errors: Option<Vec<f64>>, description: String) -> Self {
        Self {
            stratum,
            stand_in,
            errors,
            handicap: 1.0,
            description,
            reads_program: false,
            is_student: false,
            uncertainty: None,
        }
    }

    /// The expected error in `units`, which is infinite where it is not known.
    pub fn error(&self, units: &[f64]) -> f64 {
        self.errors.as_ref().map_or(f64::INFINITY, |errors| relative(errors, units))
    }
}

impl Task<'_> {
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
