//! A fit, from any source of labels to any goal.

use serde::Serialize;
use serde_json::json;
use turaco_analysis::{Analysis, AnalysisOptions, analyze};
use turaco_core::{Error, LabelSource, Monitor, Original, Problem, Result, Rows, random};
use turaco_learn::fit::{self, Fit, FitOptions, ProgramLabels, TableLabels};
use turaco_learn::simulator::{Labeller, Tally};
use turaco_model::{Model, Truth, Verdict, timed_rows, verdict};
use turaco_table::Labelled;
use turaco_tolerance::StandIn;

use crate::goal::Goal;
use crate::report::{self, text};
use crate::sample::SOME_OUTPUT;
use crate::{ranges, tolerance};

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
            // The fit may have given a black box its ranges and its outputs.
            Outcome::Learnt(learnt) if !problem.has_prior() => {
                report::fit_page(&learnt.1.model.problem, &learnt.0, &learnt.1)
            }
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
    if problem.outputs.is_empty() && !matches!(labels, Labels::Simulator(_)) {
        return Err(Error::options(format!(
            "{} has no outputs, and only a simulator can name its own",
            problem.source.name
        )));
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
        None => learn(problem, &mut labels, setting, goal, monitor)?,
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
    problem: &Problem,
    labels: &mut Labels<'_>,
    mut setting: AnalysisOptions,
    goal: &Goal,
    monitor: &dyn Monitor,
) -> Result<(Fitted, Rows)> {
    let (mut problem, options) = (problem.clone(), &goal.learning());
    if let Labels::Table { labelled, ranges_are_set } = *labels {
        labelled.check(&problem)?;
        ranges::settle(&mut problem, &mut setting, labelled, ranges_are_set, monitor)?;
    }
    if let Labels::Simulator(labeller) = labels {
        if !labeller.table_inputs().is_empty() {
            ranges::extend(&mut problem, &setting, labeller.table_inputs(), monitor)?;
        }
        if problem.outputs.is_empty() {
            problem = problem.with_outputs(&find_outputs(&problem, labeller, &setting, options, monitor)?)?;
        }
    }
    goal.bounds.iter().try_for_each(|(name, bounds)| problem.set_bounds(name, *bounds))?;
    let program = &problem;
    let analysis = analyze(program, &setting, monitor)?;
    let learn = |source: &mut dyn LabelSource| {
        // The seed that drew the rows already paid for would draw them again.
        let after = |(known, _): (&Rows, _)| random::derive(options.seed, &format!("after {} rows", known.len()));
        let options = FitOptions { seed: source.known().map_or(options.seed, after), ..options.clone() };
        fit::fit(program, &analysis, source, &options, monitor)
    };
    let (fit, simulator) = match *labels {
        Labels::Program => (learn(&mut ProgramLabels(program))?, None),
        Labels::Function(ref mut original) => (learn(*original)?, None),
        Labels::Source(ref mut source) => (learn(*source)?, None),
        Labels::Table { labelled: Labelled { inputs, outputs, left_out, .. }, .. } => {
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
        Truth::Program => {
            analysis.test_rows(program, timed_rows(program), random::derive(options.seed, "timed rows"))?
        }
        Truth::Outside => fit.inputs.select(0..fit.inputs.len().min(timed_rows(program))),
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

/// The outputs that a simulator's answers name. The runs that tell them are the fit's first round.
fn find_outputs(
    problem: &Problem,
    labeller: &mut Labeller<'_>,
    setting: &AnalysisOptions,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Vec<String>> {
    let problem = problem.with_outputs(&[SOME_OUTPUT])?;
    let analysis = analyze(&problem, setting, monitor)?;
    let first = fit::first_round(&problem, &analysis, options, monitor)?;
    labeller.find_outputs(&Problem { inputs: analysis.inputs().to_vec(), ..problem }, &first)
}
