//! The steps that the command and the Python package share, so that they give the same results.

pub mod compare;
pub mod report;

use std::sync::Arc;

use serde::Serialize;

use crate::report::text;
use turaco_analysis::{Analysis, AnalysisOptions, Workload, analyze};
use turaco_core::rows::extent;
use turaco_core::{Monitor, Program, Result, Rows};
use turaco_learn::fit::{self, Fit, FitOptions, Labels, Summary};
use turaco_learn::simulator::{Backend, Labeller, SimulatorOptions, Tally};
use turaco_model::{Verdict, verdict};
use turaco_read::table::Labelled;

/// A sample of `n` rows stops short of each end of a range by about `1 / n` of it. One that stops short by this many
/// times more, within these fractions, was drawn from something else.
const GAP_ROWS: f64 = 10.0;
const GAP_BOUNDS: (f64, f64) = (0.02, 0.3);

/// What gives the labels.
pub enum Truths<'a> {
    Program,
    /// `ranges_are_set` keeps the program's ranges even where the table leaves part of them empty.
    Table {
        labelled: &'a Labelled,
        ranges_are_set: bool,
    },
    Simulator(&'a dyn Backend, &'a SimulatorOptions),
}

pub struct Fitted {
    pub analysis: Analysis,
    pub fit: Fit,
    pub speed: Option<Verdict>,
    pub simulator: Option<Tally>,
}

impl Fitted {
    /// What `fit --json` prints.
    pub fn summary(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            summary: &'a Summary,
            speed: &'a Option<Verdict>,
            simulator: &'a Option<Tally>,
        }
        Whole { summary: &self.fit.summary, speed: &self.speed, simulator: &self.simulator }
    }
}

/// Analyses a program and fits it.
pub fn fit(
    program: &Program,
    truths: Truths<'_>,
    mut setting: AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Fitted> {
    if let Truths::Table { labelled, ranges_are_set } = truths
        && setting.workload.is_none()
        && let Some(cause) = misfit(program, &labelled.inputs, ranges_are_set)
    {
        monitor.note(&format!("the ranges and frequencies are the table's, not the program's, since {cause}"));
        setting.workload = Some(Arc::new(Workload::from_table(program, &labelled.inputs)?));
    }
    let analysis = analyze(program, &setting, monitor)?;
    let learn = |labels: Labels<'_>| fit::fit(program, &analysis, labels, options, monitor);
    let (fit, simulator) = match truths {
        Truths::Program => (learn(Labels::Program)?, None),
        Truths::Table { labelled: Labelled { inputs, outputs, left_out }, .. } => {
            let mut fit = learn(Labels::Table { inputs, outputs })?;
            fit.summary.failed_rows += left_out;
            (fit, None)
        }
        Truths::Simulator(backend, options) => {
            let mut labeller = Labeller::new(program, backend, options, monitor)?;
            let outcome = learn(Labels::Simulator(&mut labeller));
            match (&outcome, labeller.saved_labels(), labeller.tally().reused) {
                (Err(_), Some((path, count)), _) => {
                    let count = text::count(count, "label");
                    monitor.note(&format!(
                        "the journal {} holds {count}; run the same fit again to resume",
                        path.display()
                    ));
                }
                (Ok(_), Some((path, _)), reused @ 1..) => {
                    monitor.note(&format!("took {} from the journal {}", text::count(reused, "label"), path.display()));
                }
                _ => {}
            }
            (outcome?, Some(labeller.tally()))
        }
    };
    // A model that has been paid for is not given up for want of a timing.
    let speed = verdict(&fit.model, &fit.inputs).ok();
    Ok(Fitted { analysis, fit, speed, simulator })
}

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

/// Why the rows cannot be a sample of the program's declared inputs, if they cannot.
fn misfit(program: &Program, rows: &Rows, ranges_are_set: bool) -> Option<String> {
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
