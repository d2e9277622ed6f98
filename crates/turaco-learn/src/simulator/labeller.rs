//! A simulator as the source of one fit's labels: first all that are already paid for, and then new runs.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;
use turaco_core::names::list;
use turaco_core::{Error, Fault, LabelSource, Monitor, Problem, Result, Rows, message, option};
use turaco_table::{Labelled, LeftOut};

use super::batch::has_failed;
use super::resume::{Paid, Resumed, resume};
use super::runner::{Answers, Runner};
use super::{Backend, Names, SimulatorOptions};
use crate::labels::bits;
use crate::options::FitOptions;

/// Where a table has labels to go on with, a simulator is given up once this many rows have failed and none succeeded.
const HOPELESS_ROWS: usize = 10;

/// Where a fit's rows came from. Failed rows count too.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// New rows that the simulator ran.
    pub simulated: usize,
    /// Rows that the journal already held.
    pub reused: usize,
    /// Runs that served only to check a journal.
    pub rechecked: usize,
    /// The journal's file.
    pub journal: Option<String>,
}

/// A [`Backend`] with its journal, for one fit.
pub struct Labeller<'a> {
    runner: Runner<'a>,
    options: SimulatorOptions,
    table: Paid,
    /// Nothing until the journal is opened. Its `fresh` rows grow with the fit.
    paid: Option<Resumed>,
}

impl<'a> Labeller<'a> {
    /// Checks the options. It opens and runs nothing yet.
    pub fn new(backend: &'a dyn Backend, options: &SimulatorOptions, monitor: &'a dyn Monitor) -> Result<Self> {
        let runner = Runner::new(backend, options, monitor)?;
        Ok(Self { runner, options: options.clone(), table: Paid::default(), paid: None })
    }

    /// Adds rows that were labelled elsewhere. They count against the budget, and are not copied into the journal.
    pub fn add_table(&mut self, labelled: &Labelled) {
        self.table.append(&labelled.inputs, &labelled.outputs);
    }

    /// The inputs that were labelled elsewhere.
    pub fn table_inputs(&self) -> &Rows {
        &self.table.inputs
    }

    /// The names of the outputs of a simulator that has no program. The outputs of `problem` are not read.
    ///
    /// They come from checking the journal, or from its header if that is trusted. Failing those, the rows `first` are
    /// run. Those are labels like any other: the fit that follows starts from them, and they count against its budget.
    pub fn find_outputs(&mut self, problem: &Problem, first: &Rows) -> Result<Vec<String>> {
        problem.check_width(first.width())?;
        self.runner.names = Arc::new(Names::new(problem));
        let paid = resume(problem, &self.options, &mut self.runner)?;
        let mut source = Source { problem, runner: &mut self.runner, paid, known: Paid::default(), has_table: false };
        if source.runner.names.outputs().is_none() {
            source.label(first)?;
        }
        self.paid = Some(source.paid);
        if let Some(words) = self.runner.names.passed_over.get().filter(|words| !words.is_empty()) {
            let cause = message!["left out ", list(words), ", where the simulator's first answer has no number; "];
            self.runner.monitor.advise(&cause.then(message![option("outputs"), " names the columns to learn"]));
        }
        Ok(self.runner.names.outputs().unwrap_or_default().to_vec())
    }

    /// Opens the journal, and lets `fit` draw labels for a problem, whose ranges must be those of that fit.
    pub fn serve<T>(
        &mut self,
        problem: &Problem,
        options: &FitOptions,
        fit: impl FnOnce(&mut dyn LabelSource) -> Result<T>,
    ) -> Result<(T, Tally)> {
        options.check()?;
        if self.table.len() > 0 {
            problem.check_labels(&self.table.inputs, &self.table.outputs)?;
        }
        let paid = match self.paid.take() {
            Some(paid) => paid,
            None => {
                self.runner.names = Arc::new(Names::new(problem));
                self.runner.names.set(problem.output_names());
                resume(problem, &self.options, &mut self.runner)?
            }
        };
        let (monitor, reused) = (self.runner.monitor, paid.reused.inside(problem));
        let journal = paid.journal.as_ref().and_then(|journal| journal.path()).map(|path| path.display().to_string());
        let name = journal.as_deref().unwrap_or_default();
        if paid.reused.len() > 0 {
            monitor.note(&describe_reuse(name, &paid.reused, &reused));
        }
        let mut known = reused.clone();
        let fresh = paid.fresh.inside(problem);
        known.append(&fresh.inputs, &fresh.outputs);
        self.add_rows_of_table(&mut known, problem, options.budget);
        let has_table = self.table.len() > 0;
        let mut source = Source { problem, runner: &mut self.runner, paid, known, has_table };
        let outcome = fit(&mut source);
        let Source { paid, .. } = source;
        let held = paid.journal.as_ref().map_or(0, |journal| journal.len());
        if outcome.is_err() && journal.is_some() && held > 0 {
            let held = count(held, "label");
            monitor.note(&format!("the journal {name} holds {held}; run the same fit again to resume"));
        }
        let (simulated, reused) = (paid.fresh.len(), reused.len());
        Ok((outcome?, Tally { simulated, reused, rechecked: self.runner.rows_run - simulated, journal }))
    }

    fn add_rows_of_table(&self, known: &mut Paid, problem: &Problem, budget: Option<usize>) {
        let (inside, monitor) = (self.table.inside(problem), self.runner.monitor);
        if inside.len() < self.table.len() {
            let outside = count(self.table.len() - inside.len(), "row");
            monitor.note(&format!("left out {outside} of the table, outside the ranges"));
        }
        // The table may be the journal, or a copy of it.
        let key = |inputs: &[f64], outputs: &[f64]| bits(&[inputs, outputs].concat());
        let journalled: FxHashSet<_> = known.inputs.iter().zip(known.outputs.iter()).map(|(x, y)| key(x, y)).collect();
        let new = inside.filter(|inputs, outputs| !journalled.contains(&key(inputs, outputs)));
        known.append(&new.inputs, &new.outputs);
        if new.len() > 0 && budget.is_some_and(|budget| budget <= known.len()) {
            let cause =
                message!["the ", count(known.len(), "row"), " already labelled count against ", option("budget")];
            monitor.advise(&cause.then(", which leaves none for the simulator to run; raise it to buy more"));
        }
    }
}

struct Source<'a, 'b> {
    problem: &'a Problem,
    runner: &'a mut Runner<'b>,
    paid: Resumed,
    known: Paid,
    has_table: bool,
}

impl LabelSource for Source<'_, '_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        let Answers { outputs, remarks } = self.runner.run(inputs, self.paid.journal.as_mut())?;
        let (Resumed { journal, reused, fresh }, mut failed) = (&mut self.paid, LeftOut::default());
        for row in (0..inputs.len()).filter(|&row| has_failed(outputs.row(row))) {
            let number = reused.len() + fresh.len() + row + 1;
            failed.add(format_args!("row {number} ({})", self.problem.describe_row(inputs.row(row))));
        }
        fresh.append(inputs, &outputs);
        if failed.count == 0 {
            return Ok(outputs);
        }
        let has_never_worked = reused.outputs.iter().chain(fresh.outputs.iter()).all(has_failed);
        if has_never_worked && (!self.has_table || fresh.len() >= HOPELESS_ROWS) {
            // The fault is then not in the rows, and they should be tried again once it is mended.
            journal.iter_mut().try_for_each(|journal| journal.retract(|_| true))?;
            return Err(Error::Simulation { fault: Fault::AllFailed(fresh.len()), remarks });
        }
        let said = if remarks.is_empty() { "" } else { "\nThe simulator said:\n" };
        self.runner.monitor.note(&format!("{}{said}{remarks}", failed.describe("on which the simulator failed")));
        Ok(outputs)
    }

    fn known(&self) -> Option<(&Rows, &Rows)> {
        (self.known.len() > 0).then_some((&self.known.inputs, &self.known.outputs))
    }
}

fn describe_reuse(journal: &str, all: &Paid, inside: &Paid) -> String {
    let mut text = format!("took {} from the journal {journal}", count(inside.len(), "label"));
    if let outside @ 1.. = all.len() - inside.len() {
        text += &format!(", and left out {outside} outside the ranges");
    }
    if let failed @ 1.. = inside.len() - inside.succeeded().len() {
        text += &format!("; {failed} of those taken had failed, and are tried again only if you delete their lines");
    }
    text
}

fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
