//! Inputs to label next.

use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{Monitor, Problem, Result, Rows};
use turaco_learn::fit::{self, FitOptions};
use turaco_table::Labelled;

use crate::ranges;
use crate::report::text;

/// Stands for outputs that have no names yet. With its tab, no heading is like it.
pub(crate) const SOME_OUTPUT: &str = "some\toutput";

/// As many inputs to label as the budget.
///
/// `known` holds inputs that have been run, and their outputs, which are NaN where they are not known. The new rows go
/// where those leave most to learn. An input with no range takes that of the known rows.
pub fn sample(
    problem: &Problem,
    known: Option<&Labelled>,
    setting: &AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    let mut problem = problem.clone();
    let (mut inputs, mut outputs) = (Rows::new(problem.inputs.len()), Rows::new(problem.outputs.len()));
    if let Some(known) = known {
        problem.check_labels(&known.inputs, &known.outputs)?;
        ranges::check_words(&problem, known)?;
        ranges::extend(&mut problem, setting, &known.inputs, monitor)?;
        (inputs, outputs) = (known.inputs.clone(), known.outputs.clone());
    }
    if problem.outputs.is_empty() {
        (problem, outputs) = (problem.with_outputs(&[SOME_OUTPUT])?, Rows::filled(inputs.len(), 1, f64::NAN));
    }
    let rows = fit::propose(&problem, &analyze(&problem, setting, monitor)?, (&inputs, &outputs), options, monitor)?;
    if options.budget.is_some_and(|budget| rows.len() < budget) {
        monitor.note(&format!("found only {} to choose from", text::count(rows.len(), "new row")));
    }
    Ok(rows)
}
