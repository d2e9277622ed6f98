//! Inputs to label next.

use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{Monitor, Program, Result, Rows};
use turaco_learn::fit::{self, FitOptions};

use crate::report::text;

/// As [`fit::propose`], from rows of inputs and then outputs that have been run. Outputs that are not known are NaN.
pub fn sample(
    program: &Program,
    known: Option<&Rows>,
    setting: &AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    let (analysis, width) = (analyze(program, setting, monitor)?, program.inputs.len());
    let (mut inputs, mut outputs) = (Rows::new(width), Rows::new(program.outputs.len()));
    for (x, y) in known.iter().flat_map(|rows| rows.iter()).map(|row| row.split_at(width)) {
        if x.iter().all(|value| value.is_finite()) {
            inputs.push(x);
            outputs.push(y);
        }
    }
    let labels = outputs.iter().any(|row| row.iter().all(|value| value.is_finite())).then_some(&outputs);
    let rows = fit::propose(program, &analysis, known.map(|_| (&inputs, labels)), options, monitor)?;
    if options.budget.is_some_and(|budget| rows.len() < budget) {
        monitor.note(&format!("found only {} to choose from", text::count(rows.len(), "new row")));
    }
    Ok(rows)
}
