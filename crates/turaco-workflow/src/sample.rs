//! Inputs to label next.

use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_learn::fit::{self, FitOptions};

use crate::report::text;

/// As many inputs to label as the budget.
///
/// Each row of `known` holds inputs that have been run and then their outputs, which are NaN where they are not known.
/// The new rows go where those leave most to learn.
pub fn sample(
    program: &Program,
    known: Option<&Rows>,
    setting: &AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    if let Some(actual) = known.map(Rows::width).filter(|&width| width != program.column_names().len()) {
        return Err(Error::Columns { what: "inputs and outputs", expected: program.column_names(), actual });
    }
    let (analysis, width) = (analyze(program, setting, monitor)?, program.inputs.len());
    let (mut inputs, mut outputs) = (Rows::new(width), Rows::new(program.outputs.len()));
    for (x, y) in known.iter().flat_map(|rows| rows.iter()).map(|row| row.split_at(width)) {
        if x.iter().all(|value| value.is_finite()) {
            inputs.push(x);
            outputs.push(y);
        }
    }
    let rows = fit::propose(program, &analysis, (&inputs, &outputs), options, monitor)?;
    if options.budget.is_some_and(|budget| rows.len() < budget) {
        monitor.note(&format!("found only {} to choose from", text::count(rows.len(), "new row")));
    }
    Ok(rows)
}
