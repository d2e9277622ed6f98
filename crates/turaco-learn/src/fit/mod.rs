//! The main job: from a program and a budget of labels to a model.

mod campaign;
mod options;
mod propose;
mod rounds;
mod summary;
mod supply;
mod train;

use campaign::Campaign;
pub use options::{FitOptions, Learner};
pub use propose::propose;
pub use summary::{PathSummary, Summary};
use supply::Supply;

pub use crate::learn::kernel::Idea;
pub use crate::learn::{Loss, Training};
use turaco_analysis::Analysis;
use turaco_core::{Error, LabelSource, Monitor, Program, Result, Rows};
use turaco_model::Model;
use turaco_model::Truth;

/// The most labels that a fit to a target takes when it has no budget.
const TARGET_BUDGET: usize = 10_000;
/// A fit to a target may stop early, so it splits the paths as for this many labels.
const TARGET_PLAN: usize = 300;

/// Where labels come from.
pub enum Labels<'a> {
    Program,
    /// Finite rows that are already paid for.
    Table {
        inputs: &'a Rows,
        outputs: &'a Rows,
    },
    Simulator(&'a mut dyn LabelSource),
}

pub struct Fit {
    pub model: Model,
    pub summary: Summary,
    /// The labels that were used.
    pub inputs: Rows,
    pub outputs: Rows,
}

/// Spends the budget and trains a model. The same seed gives the same model on any number of threads.
pub fn fit(
    program: &Program,
    analysis: &Analysis,
    labels: Labels,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    options.check()?;
    let truth = if matches!(labels, Labels::Program) { Truth::Program } else { Truth::Outside };
    let table = match labels {
        Labels::Table { inputs, .. } => Some(program.check_width(inputs.width()).map(|()| inputs)?),
        Labels::Program | Labels::Simulator(_) => None,
    };
    let budget = match (options.budget, table.map(Rows::len), options.target_error) {
        (_, Some(0), _) => return Err(Error::Data("the table has no complete rows to learn from".to_owned())),
        (budget, Some(rows), _) => budget.map_or(rows, |budget| budget.min(rows)),
        (Some(budget), ..) => budget,
        (_, _, Some(_)) => TARGET_BUDGET,
        _ => {
            return Err(Error::options("say how many labels to spend with --budget, or give --target-error"));
        }
    };
    let planned = if options.target_error.is_some() { budget.min(TARGET_PLAN) } else { budget };
    let plan = analysis.plan(options.strategy(), planned)?;
    let routing = program.routing_cost(plan.strata.len());
    if let Some(limit) = options.max_cost.filter(|&limit| limit <= routing) {
        return Err(Error::options(format!(
            "--max-cost is {limit}, but routing alone takes {routing} operations a row"
        )));
    }
    let whole_table = table.map(Rows::len) == Some(budget) && options.target_error.is_none();
    let mut supply = Supply::new(program, analysis, plan, table, options.seed)?;
    let (learnt, noise) = Campaign { options, truth, monitor, budget, whole_table }.run(&mut supply, labels)?;

    let strata = learnt.strata.clone();
    let model = summary::assemble(&supply, learnt, truth)?;
    let summary = Summary::new(&supply, &model, &strata, noise, options.seed)?;
    let (mut inputs, mut outputs) = (Rows::new(program.inputs.len()), Rows::new(program.outputs.len()));
    for territory in &supply.territories {
        inputs.append(&territory.inputs);
        outputs.append(&territory.outputs);
    }
    Ok(Fit { model, summary, inputs, outputs })
}
