//! What a labelled table tells of the domain.

use std::sync::Arc;

use turaco_analysis::{AnalysisOptions, Workload};
use turaco_core::names::{list, quote};
use turaco_core::program::{Distribution, Input};
use turaco_core::rows::extent;
use turaco_core::{Error, Monitor, Problem, Result, Rows, message, option};
use turaco_table::Labelled;

use crate::report::text;

/// A sample of `n` rows stops short of each end of a range by about `1 / n` of it. One that stops short by this many
/// times more, within these fractions, was drawn from something else.
const GAP_ROWS: f64 = 10.0;
const GAP_BOUNDS: (f64, f64) = (0.02, 0.3);

/// Settles the domain of a fit to a table: the declared one where the table bears it out, and otherwise the table's own.
pub(crate) fn settle(
    problem: &mut Problem,
    setting: &mut AnalysisOptions,
    labelled: &Labelled,
    ranges_are_set: bool,
    monitor: &dyn Monitor,
) -> Result<()> {
    check_words(problem, labelled)?;
    if setting.workload.is_some() {
        return Ok(());
    }
    let has_range = |input: &Input| input.words.is_empty() && input.distribution != Distribution::Unknown;
    if !problem.has_prior() && ranges_are_set && problem.inputs.iter().any(has_range) {
        widen(problem, &labelled.inputs, monitor);
        complete(problem, &labelled.inputs, monitor);
    } else if let Some(cause) = misfit(problem, &labelled.inputs, ranges_are_set) {
        if problem.has_prior() {
            monitor.note(&format!("the ranges and frequencies are the table's, not the program's, since {cause}"));
        }
        setting.workload = Some(Arc::new(Workload::from_table(problem, &labelled.inputs)?));
    }
    Ok(())
}

/// Settles the domain in which new rows are added to a table: as declared, and otherwise the table's ranges.
pub(crate) fn extend(
    problem: &mut Problem,
    setting: &AnalysisOptions,
    rows: &Rows,
    monitor: &dyn Monitor,
) -> Result<()> {
    problem.check_width(rows.width())?;
    if setting.workload.is_none() {
        complete(problem, rows, monitor);
    }
    Ok(())
}

/// Fails at a row whose word is not among those that were declared.
pub(crate) fn check_words(problem: &Problem, labelled: &Labelled) -> Result<()> {
    for (column, input) in problem.inputs.iter().enumerate().filter(|(_, input)| !input.words.is_empty()) {
        let mut rows = labelled.inputs.column(column).zip(&labelled.origins);
        if let Some((_, origin)) = rows.find(|&(code, _)| input.word(code).is_none()) {
            let cause = format!("{origin}, column {}: the word is none of {}", quote(&input.name), list(&input.words));
            return Err(Error::Data(cause).advise(message!["correct it, or add it to ", option("domain")]));
        }
    }
    Ok(())
}

/// Gives each input that has no range that of the rows.
fn complete(problem: &mut Problem, rows: &Rows, monitor: &dyn Monitor) {
    let mut taken = Vec::new();
    for (column, input) in problem.inputs.iter_mut().enumerate() {
        let (low, high) = extent(rows.column(column));
        if let (Distribution::Unknown, Ok(range)) = (&input.distribution, Distribution::uniform(low, high)) {
            input.distribution = range;
            taken.push(input.name.clone());
        }
    }
    if !taken.is_empty() {
        monitor.note(&format!("the table gives the range of {}", list(&taken)));
    }
}

/// Stretches each declared range that some row lies outside.
fn widen(problem: &mut Problem, rows: &Rows, monitor: &dyn Monitor) {
    for (column, Input { name, distribution, .. }) in problem.inputs.iter_mut().enumerate() {
        if rows.column(column).all(|value| distribution.contains(value)) {
            continue;
        }
        let (low, high) = extent(rows.column(column).chain(<[f64; 2]>::from(distribution.bounds())));
        *distribution = match distribution {
            Distribution::LogUniform { .. } if low > 0.0 => Distribution::LogUniform { low, high },
            _ => Distribution::Uniform { low, high },
        };
        let (name, low, high) = (quote(name), text::number(low), text::number(high));
        monitor.note(&format!("the table has values of {name} outside its domain, so it runs from {low} to {high}"));
    }
}

/// Why the rows cannot be a sample of the program's declared inputs, if they cannot.
fn misfit(program: &Problem, rows: &Rows, ranges_are_set: bool) -> Option<String> {
    let most_gap = (GAP_ROWS / rows.len() as f64).clamp(GAP_BOUNDS.0, GAP_BOUNDS.1);
    program.inputs.iter().enumerate().find_map(|(column, input)| {
        let (low, high) = extent(rows.column(column));
        let (below, above) = input.distribution.levels(low, high);
        let is_inside =
            input.distribution.bounds().0.is_finite() && rows.column(column).all(|x| input.distribution.contains(x));
        let is_spread = ranges_are_set || (below <= most_gap && 1.0 - above <= most_gap);
        (!is_inside || !is_spread)
            .then(|| format!("`{}` runs from {} to {} there", input.name, text::number(low), text::number(high)))
    })
}
