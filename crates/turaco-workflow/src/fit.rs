//! A fit, from any source of labels to any goal.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;
use turaco_analysis::{Analysis, AnalysisOptions, Workload, analyze};
use turaco_core::rows::extent;
use turaco_core::{LabelSource, Monitor, Original, Problem, Result, Rows, random};
use turaco_learn::fit::{self, Fit, FitOptions, ProgramLabels, TableLabels};
use turaco_learn::simulator::{Labeller, Tally};
use turaco_model::{Model, TIMED_ROWS, Truth, Verdict, verdict};
use turaco_table::Labelled;
use turaco_tolerance::StandIn;

use crate::goal::Goal;
use crate::report::{self, text};
use crate::tolerance;

/// A sample of `n` rows stops short of each end of a range by about `1 / n` of it. One that stops short by this many
/// times more, within these fractions, was drawn from something else.
const GAP_ROWS: f64 = 10.0;
const GAP_BOUNDS: (f64, f64) = (0.02, 0.3);

/// What gives the labels.
pub enum Labels<'a> {
    /// The problem's own formulas.
    Program,
    /// A function that is called and not read.
    Function(&'a mut dyn Original),
    /// Rows that are already paid for.
    Table {
        /// The rows.
        labelled: &'a Labelled,
        /// Keeps the program's ranges even where the table leaves part of them empty.
        ranges_are_set: bool,
    },
    /// Something costly, whose labels go to a journal, with any rows that were labelled elsewhere.
    Simulator(Box<Labeller<'a>>),
    /// Anything else, which is asked in rounds and within a budget.
    Source(&'a mut dyn LabelSource),
}

/// A model, and all that there is to say about it.
pub struct Fitted {
    /// The model, with what its kind of fit reports.
    pub outcome: Outcome,
    /// The greatest error that was found, and its row. Nothing where no fresh rows could be labelled.
    pub worst: Option<(f64, Vec<f64>)>,
    /// How the target or the tolerance was missed, if it was.
    pub shortfall: Option<String>,
    /// Nothing if the model could not be timed.
    pub speed: Option<Verdict>,
    /// What a simulator was asked for.
    pub simulator: Option<Tally>,
}

/// The two kinds of fit.
pub enum Outcome {
    /// From a budget of labels, a table or a target.
    Learnt(Box<(Analysis, Fit)>),
    /// To a tolerance.
    StandIn(Box<StandIn>),
}

impl Fitted {
    /// The model.
    pub fn model(&self) -> &Model {
        match &self.outcome {
            Outcome::Learnt(learnt) => &learnt.1.model,
            Outcome::StandIn(stand_in) => &stand_in.model,
        }
    }

    /// The mean absolute error, in standard deviations of each output. For outside labels it is an estimate, and nothing
    /// where they were too few to make one.
    pub fn error(&self) -> Option<f64> {
        match &self.outcome {
            Outcome::Learnt(learnt) => learnt.1.summary.error,
            Outcome::StandIn(stand_in) => Some(stand_in.summary.error),
        }
    }

    /// What `fit --json` prints.
    pub fn summary(&self) -> impl Serialize {
        let (mut whole, unresolved) = match &self.outcome {
            Outcome::Learnt(learnt) => (json!(learnt.1.summary), 0.0),
            Outcome::StandIn(stand_in) => (json!(stand_in.summary), stand_in.summary.unresolved),
        };
        whole["worst"] = json!(self.worst.as_ref().map(|worst| worst.0));
        whole["worst_input"] = json!(self.worst.as_ref().map(|worst| &worst.1));
        whole["unresolved"] = json!(unresolved);
        whole["met"] = json!(self.shortfall.is_none());
        whole["speed"] = json!(self.speed);
        whole["simulator"] = json!(self.simulator);
        whole
    }

    /// One self-contained HTML page on the model of `problem`.
    pub fn page(&self, problem: &Problem) -> Result<String> {
        match &self.outcome {
            Outcome::Learnt(learnt) => report::fit_page(problem, &learnt.0, &learnt.1),
            Outcome::StandIn(stand_in) => report::stand_in_page(problem, stand_in, self.speed.as_ref()),
        }
    }
}

/// Fits a problem. The goal decides whether that is to a tolerance or from a budget.
pub fn fit(
    problem: &Problem,
    mut labels: Labels<'_>,
    setting: AnalysisOptions,
    goal: &Goal,
    monitor: &dyn Monitor,
) -> Result<Fitted> {
    if matches!(labels, Labels::Program) {
        problem.check_values()?;
    }
    let is_free = matches!(labels, Labels::Program | Labels::Function(_));
    let (mut fitted, rows) = match goal.tolerance(is_free, &setting)? {
        Some(asked) => {
            let stand_in = tolerance::fit(problem, labels.original(), &setting, asked, monitor)?;
            let (summary, rows) = (&stand_in.summary, stand_in.inputs.clone());
            let (worst, shortfall) = (
                Some((summary.worst, summary.worst_input.clone())).filter(|(_, row)| !row.is_empty()),
                tolerance::shortfall(summary),
            );
            let outcome = Outcome::StandIn(Box::new(stand_in));
            (Fitted { outcome, worst, shortfall, speed: None, simulator: None }, rows)
        }
        None => learn(problem, &mut labels, setting, &goal.learning, monitor)?,
    };
    // A model that has been paid for is not given up for want of a timing.
    fitted.speed = verdict(fitted.model(), &rows, labels.original()).ok();
    Ok(fitted)
}

impl<'a> Labels<'a> {
    fn original(&mut self) -> Option<&mut (dyn Original + 'a)> {
        match self {
            Self::Function(original) => Some(*original),
            _ => None,
        }
    }
}

/// Also gives rows to time the model on.
fn learn(
    program: &Problem,
    labels: &mut Labels<'_>,
    mut setting: AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<(Fitted, Rows)> {
    if let Labels::Table { labelled, ranges_are_set } = *labels {
        program.check_labels(&labelled.inputs, &labelled.outputs)?;
        if let Some(cause) = misfit(program, &labelled.inputs, ranges_are_set).filter(|_| setting.workload.is_none()) {
            if program.has_prior() {
                monitor.note(&format!("the ranges and frequencies are the table's, not the program's, since {cause}"));
            }
            setting.workload = Some(Arc::new(Workload::from_table(program, &labelled.inputs)?));
        }
    }
    let analysis = analyze(program, &setting, monitor)?;
    let learn = |source: &mut dyn LabelSource| fit::fit(program, &analysis, source, options, monitor);
    let (fit, simulator) = match *labels {
        Labels::Program => (learn(&mut ProgramLabels(program))?, None),
        Labels::Function(ref mut original) => (learn(*original)?, None),
        Labels::Source(ref mut source) => (learn(*source)?, None),
        Labels::Table { labelled: Labelled { inputs, outputs, left_out }, .. } => {
            let mut fit = learn(&mut TableLabels::new(inputs, outputs)?)?;
            fit.summary.failed_rows += left_out;
            (fit, None)
        }
        Labels::Simulator(ref mut labeller) => {
            let ranged = Problem { inputs: analysis.inputs().to_vec(), ..program.clone() };
            labeller.serve(&ranged, options, learn).map(|(fit, tally)| (fit, Some(tally)))?
        }
    };
    let rows = match fit.model.truth {
        Truth::Program => analysis.test_rows(program, TIMED_ROWS, random::derive(options.seed, "timed rows"))?,
        Truth::Outside => fit.inputs.select(0..fit.inputs.len().min(TIMED_ROWS)),
    };
    let worst = fit.measured.as_ref().map(|errors| (errors.worst, errors.worst_input.clone()));
    let shortfall = options.target_error.and_then(|target| match fit.summary.error {
        Some(error) if error <= target => None,
        Some(error) => Some(format!("its error of {} misses the target of {target:e}", text::number(error))),
        None => Some(format!("its labels are too few to tell whether it meets the target of {target:e}")),
    });
    let outcome = Outcome::Learnt(Box::new((analysis, fit)));
    Ok((Fitted { outcome, worst, shortfall, speed: None, simulator }, rows))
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
