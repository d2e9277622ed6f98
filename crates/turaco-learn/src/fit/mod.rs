//! The main job: from a problem and a budget of labels to a model.

mod assemble;
mod choice;
mod estimates;
mod explain;
mod guards;
mod intervals;
mod pool;
mod propose;
mod rounds;
mod sampling;
mod summary;
mod target;
mod trend;

use choice::Learners;
pub use explain::Outlier;
use pool::RowPool;
pub use propose::propose;
use rounds::Campaign;
pub use summary::{PathSummary, Summary};
use turaco_analysis::Analysis;
use turaco_core::{Error, LabelSource, Monitor, Problem, Result, Rows, message, option};
use turaco_model::{Errors, Model};
pub use turaco_nn::Loss;

use crate::constants::{FIRST_LABELS, TARGET_BUDGET, TARGET_PLAN};
use crate::discover::Probes;
use crate::gp::Ablation;
pub use crate::labels::{ProgramLabels, TableLabels};
pub use crate::options::{FitOptions, Learner, Training};
use crate::task::{Origin, Task};

/// A trained model, with what went into it.
pub struct Fit {
    /// The surrogate.
    pub model: Model,
    /// Its errors, and where the labels went.
    pub summary: Summary,
    /// Its errors on fresh rows, where the program gave the labels.
    pub measured: Option<Errors>,
    /// The rows that were learnt from.
    pub inputs: Rows,
    /// Their labels, which are NaN where an output is not known.
    pub outputs: Rows,
    /// The model's answers on rows that it did not learn from, if there were enough.
    pub validation: Option<Validation>,
}

/// Fresh rows where the program gave the labels. Otherwise the labels, each as predicted with its twins left out.
pub struct Validation {
    /// The true outputs. Here and below, a cell is NaN where it is not known.
    pub truths: Rows,
    /// What was predicted for them.
    pub predicted: Rows,
    /// The deviation of each prediction, as in [`Intervals`](turaco_model::Intervals).
    pub deviations: Rows,
}

/// Spends the budget and trains a model. The same seed gives the same model on any number of threads.
pub fn fit(
    problem: &Problem,
    analysis: &Analysis,
    source: &mut dyn LabelSource,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    fit_without(&[], problem, analysis, source, options, monitor)
}

/// [`fit`] with parts of the Gaussian process left out.
pub(crate) fn fit_without(
    without: &[Ablation],
    problem: &Problem,
    analysis: &Analysis,
    source: &mut dyn LabelSource,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    options.check()?;
    if source.is_program() && !problem.has_prior() {
        return Err(Error::options("a problem with no program needs a table or a simulator for its labels"));
    }
    source.pool().map_or(Ok(()), |inputs| problem.check_width(inputs.width()))?;
    let mut budget = budget(options, source.pool().map(Rows::len))?;
    let planned = if options.target_error.is_some() { budget.min(TARGET_PLAN) } else { budget };
    let plan = analysis.plan(options.strategy(), planned)?;
    // Paths that share their networks need no routing, so only the check of the domain is certain.
    let routing = problem.conditions_cost(&[]);
    if let Some(limit) = options.max_cost.filter(|&limit| limit <= routing) {
        let cause = message![option("max_cost"), " is ", limit, ", but routing alone takes ", routing];
        return Err(Error::options(cause.then(" operations a row")));
    }
    let given = source.pool().or(source.known().map(|known| known.0));
    let is_spent = given.is_some_and(|rows| rows.len() >= budget);
    let origin = Origin { is_spent, exact: source.is_program(), given, is_open: source.pool().is_none() };
    let mut task = Task::new(problem, analysis, plan, origin, options, monitor)?;

    let (mut pool, mut held) = (RowPool::default(), None);
    match source.pool() {
        // A table that is used whole leaves nothing to choose.
        Some(inputs) if inputs.len() == budget && options.target_error.is_none() => {
            let inputs = inputs.clone();
            task.seed(&inputs, &source.label(&inputs)?)?;
            budget = task.labels.paid();
            if budget < inputs.len() {
                monitor.note(&format!("{} rows lie on no trained path, and were left out", inputs.len() - budget));
            }
        }
        Some(inputs) => pool = RowPool::of_table(&task, inputs),
        None => {}
    }
    if let Some((inputs, outputs)) = source.known() {
        // A fit that met its target ended with the rows that confirmed it, and they can do so again.
        let may_confirm = |&count: &usize| count + target::confirming_labels(count) <= inputs.len();
        let learnt = (FIRST_LABELS.0..inputs.len()).rev().find(may_confirm).filter(|&count| {
            options.target_error.is_some() && !is_spent && target::covers(&task, &inputs.select(count..inputs.len()))
        });
        let part = |rows: std::ops::Range<usize>| (inputs.select(rows.clone()), outputs.select(rows));
        let first = part(0..learnt.unwrap_or(inputs.len()));
        held = learnt.map(|count| part(count..inputs.len()));
        task.seed(&first.0, &first.1)?;
        pool.remove(inputs);
        budget = budget.max(task.labels.paid());
    }
    let mut campaign = Campaign {
        learners: Learners::new(&task, without),
        task,
        pool,
        source,
        budget,
        held,
        probes: Probes::default(),
    };
    let chosen = campaign.run()?;
    summary::conclude(&campaign.task, &chosen, budget)
}

/// As many rows as the first round of a fit buys, for a source that must be run to learn what its outputs are.
pub fn first_round(
    problem: &Problem,
    analysis: &Analysis,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    options.check()?;
    let count = rounds::totals(budget(options, None)?, 1, options.target_error.is_some())[0];
    let none = (&Rows::new(problem.inputs.len()), &Rows::new(problem.outputs.len()));
    propose(problem, analysis, none, &FitOptions { budget: Some(count), ..options.clone() }, monitor)
}

/// The most labels to pay for, where the source has only `available`.
fn budget(options: &FitOptions, available: Option<usize>) -> Result<usize> {
    let limit = options.budget.into_iter().chain(available).min();
    limit.or(options.target_error.map(|_| TARGET_BUDGET)).ok_or_else(|| {
        Error::options(message![
            "say how many labels to spend with ",
            option("budget"),
            ", or give ",
            option("target_error")
        ])
    })
}
