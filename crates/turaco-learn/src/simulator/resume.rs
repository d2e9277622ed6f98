//! Which journal a fit goes on with, and what becomes of one that its simulator no longer agrees with.

use std::path::Path;

use turaco_core::eval::{Scalar, Tape};
use turaco_core::sort::Arrange;
use turaco_core::{Error, Fault, Message, Problem, Result, Rows, file, message, option};

use super::batch::has_failed;
use super::journal::{Contents, Journal, is_journal};
use super::options::{existing, numbered};
use super::recheck::{self, Finding, Recheck};
use super::runner::{Answers, Runner};
use super::{JournalFile, Names, SimulatorOptions};

/// Each journal that is tried costs runs, so only this many of a stem's are, the latest first.
const TRIED_JOURNALS: usize = 3;

/// Inputs with their outputs, which are NaN where the run failed.
#[derive(Clone, Default)]
pub(super) struct Paid {
    pub inputs: Rows,
    pub outputs: Rows,
}

impl Paid {
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    pub fn append(&mut self, inputs: &Rows, outputs: &Rows) {
        if self.inputs.is_empty() {
            (self.inputs, self.outputs) = (Rows::new(inputs.width()), Rows::new(outputs.width()));
        }
        self.inputs.append(inputs);
        self.outputs.append(outputs);
    }

    pub fn filter(&self, mut keep: impl FnMut(&[f64], &[f64]) -> bool) -> Self {
        let kept: Vec<usize> =
            (0..self.len()).filter(|&row| keep(self.inputs.row(row), self.outputs.row(row))).collect();
        Self { inputs: self.inputs.select(kept.iter().copied()), outputs: self.outputs.select(kept) }
    }

    pub fn succeeded(&self) -> Self {
        self.filter(|_, outputs| !has_failed(outputs))
    }

    /// The rows within a problem's ranges that meet its precondition.
    pub fn inside(&self, problem: &Problem) -> Self {
        let constraint = Tape::new(&problem.graph, problem.constraint.as_slice());
        self.filter(|row, _| {
            problem.inputs.iter().zip(row).all(|(input, &value)| input.distribution.contains(value))
                && constraint.run(&mut Scalar(row)).iter().all(|&holds| holds == 1.0)
        })
    }
}

/// The journal of a fit, and the rows that it starts with.
#[derive(Default)]
pub(super) struct Resumed {
    pub journal: Option<Journal>,
    /// From earlier fits.
    pub reused: Paid,
    /// Runs that showed a journal to be stale. They are the first labels of the new one.
    pub fresh: Paid,
}

pub(super) fn resume(problem: &Problem, options: &SimulatorOptions, runner: &mut Runner) -> Result<Resumed> {
    let mut search = Search { problem, runner, trust: options.trust_journal, fresh: Paid::default(), tried: 0 };
    match &options.journal {
        JournalFile::None => Ok(Resumed::default()),
        JournalFile::Named(path) => search.named(path),
        JournalFile::Beside(stem) => search.beside(stem, false),
        JournalFile::Shared(stem) => search.beside(stem, true),
    }
}

struct Search<'a, 'b> {
    problem: &'a Problem,
    runner: &'a mut Runner<'b>,
    trust: bool,
    fresh: Paid,
    /// The journals whose rows were run again.
    tried: usize,
}

/// What a journal is to this fit.
enum Standing {
    /// With its rows, and where the file has each column.
    Ours(Paid, Vec<usize>),
    /// It has no row that succeeded, so nothing tells whether the fault was in the rows.
    Empty,
    /// Its columns, or its ranges, are another problem's.
    Foreign,
    /// With the evidence, which follows the file's name.
    Stale(String),
    /// With what the simulator said.
    Failing(String),
}

impl Search<'_, '_> {
    fn named(&mut self, path: &Path) -> Result<Resumed> {
        if file::is_standard(path) {
            return Err(Error::invalid("labels", "a file", "-"));
        }
        let (mut journal, contents) = Journal::open(path, &self.runner.names).map_err(with_advice)?;
        match self.standing(&contents, true)? {
            Standing::Ours(reused, columns) => return Self::go_on(journal, reused, &columns),
            Standing::Empty => {}
            Standing::Foreign => {
                return Err(with_advice(
                    Fault::JournalColumns { path: path.to_owned(), actual: contents.header }.into(),
                ));
            }
            Standing::Failing(remarks) => {
                return Err(with_advice(Error::Simulation { fault: Fault::NowFails(path.to_owned()), remarks }));
            }
            Standing::Stale(evidence) => {
                let name = |number: usize| path.with_extension(format!("stale-{number}.csv"));
                let aside = name((1..).take_while(|&number| name(number).exists()).count() + 1);
                journal.copy_to(&aside)?;
                let (path, aside) = (path.display(), aside.display());
                self.runner
                    .monitor
                    .note(&format!("starting {path} anew, since it {evidence}; its rows are now in {aside}"));
            }
        }
        self.start(journal)
    }

    fn beside(&mut self, stem: &Path, is_shared: bool) -> Result<Resumed> {
        let mut paths = existing(stem);
        let mut number = paths.len();
        paths.arrange_by_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        let (mut empty, mut cause) = (None, None);
        for path in paths.iter().rev() {
            let Some((journal, contents)) = open_unless_taken(path, &self.runner.names, is_shared)? else {
                if !is_journal(path) {
                    let fault = Fault::NotJournal(path.clone()).to_string();
                    self.runner.monitor.advise(&message![fault, "; to use its rows, give it as ", option("data")]);
                }
                continue;
            };
            let evidence = match self.standing(&contents, false)? {
                Standing::Ours(reused, columns) => return Self::go_on(journal, reused, &columns),
                Standing::Empty => {
                    empty = Some(journal);
                    continue;
                }
                Standing::Foreign if is_shared => continue,
                Standing::Foreign => "has other columns, or no label within the ranges".to_owned(),
                Standing::Failing(_) => "has labels where the simulator now fails".to_owned(),
                Standing::Stale(evidence) => evidence,
            };
            cause.get_or_insert(format!("{} {evidence}", path.display()));
            if self.tried == TRIED_JOURNALS {
                break;
            }
        }
        let journal = loop {
            if let Some(journal) = empty {
                break journal;
            }
            number += 1;
            let opened = open_unless_taken(&numbered(stem, number), &self.runner.names, is_shared)?;
            empty = opened.filter(|(_, contents)| contents.rows.is_empty()).map(|(journal, _)| journal);
        };
        if let Some((cause, path)) = cause.zip(journal.path()) {
            self.runner.monitor.note(&format!("starting a new journal, {}, since {cause}", path.display()));
        }
        self.start(journal)
    }

    fn go_on(mut journal: Journal, reused: Paid, columns: &[usize]) -> Result<Resumed> {
        journal.resume(columns)?;
        Ok(Resumed { journal: Some(journal), reused, fresh: Paid::default() })
    }

    fn start(&mut self, mut journal: Journal) -> Result<Resumed> {
        let fresh = std::mem::take(&mut self.fresh);
        journal.restart(self.problem.inputs.len())?;
        if self.runner.names.outputs().is_some() {
            journal.append(usize::MAX, &self.runner.names, &fresh.inputs, &fresh.outputs)?;
        }
        Ok(Resumed { journal: Some(journal), reused: Paid::default(), fresh })
    }

    /// A journal that `is_named` will be written to, so it is checked even if all its rows are outside the ranges.
    fn standing(&mut self, contents: &Contents, is_named: bool) -> Result<Standing> {
        let names = self.runner.names.clone();
        if contents.rows.is_empty() {
            return Ok(Standing::Empty);
        }
        let expected = names.outputs().map(<[_]>::len);
        let Some(input_columns) = contents.input_columns(names.inputs()) else { return Ok(Standing::Foreign) };
        if expected.is_some() && contents.columns(&names).is_none() {
            return Ok(Standing::Foreign);
        }
        let width = input_columns.len();
        let paid = |output_columns: &[usize]| {
            let (inputs, outputs) =
                (contents.rows.select_columns(&input_columns), contents.rows.select_columns(output_columns));
            Paid { inputs, outputs }.filter(|inputs, _| !has_failed(inputs))
        };
        let succeeded = paid(&(width..contents.header.len()).collect::<Vec<_>>()).succeeded();
        let labels = match succeeded.inside(self.problem) {
            _ if succeeded.len() == 0 => return Ok(Standing::Empty),
            inside if inside.len() > 0 => inside,
            _ if is_named => succeeded,
            _ => return Ok(Standing::Foreign),
        };
        let rows = recheck::choose(self.problem, &labels.inputs, &labels.outputs);
        let inputs = labels.inputs.select(rows.iter().copied());
        let first = match self.trust {
            true => None,
            false => Some(self.rerun(&inputs)?),
        };
        self.tried += usize::from(first.is_some());
        names.set(contents.header[width..].to_vec());
        let Some(columns) = contents.columns(&names) else {
            first.iter().for_each(|first| self.keep(&inputs, &first.outputs));
            return Ok(Standing::Stale("has other outputs than the simulator gives".to_owned()));
        };
        let Some(Answers { outputs, remarks }) = first else {
            return Ok(Standing::Ours(paid(&columns[width..]), columns));
        };
        let then =
            labels.outputs.select_columns(&columns[width..].iter().map(|column| column - width).collect::<Vec<_>>());
        let mut recheck = Recheck::new(&then, &rows, &outputs);
        let finding = recheck.judge(|rows| Ok(self.rerun(&inputs.select(rows.iter().copied()))?.outputs))?;
        let Finding::Changed(row, output) = finding else {
            return Ok(Standing::Ours(paid(&columns[width..]), columns));
        };
        if recheck.now.iter().all(Rows::is_empty) {
            return Ok(Standing::Failing(remarks));
        }
        self.keep(&inputs, &outputs);
        let (name, then) = (&contents.header[columns[width + output]], then.row(rows[row])[output]);
        let now = recheck.now[row].column(output).next().map_or("fails".to_owned(), |now| format!("gives {now:?}"));
        let at = self.problem.describe_row(inputs.row(row));
        Ok(Standing::Stale(format!("has {name}={then:?} at {at}, where the simulator now {now}")))
    }

    fn rerun(&mut self, inputs: &Rows) -> Result<Answers> {
        self.runner.rerun(inputs).inspect_err(|error| {
            if !matches!(error, Error::Interrupted) {
                let advice =
                    message!["to reuse a journal without running its rows again, add ", option("trust_labels")];
                self.runner.monitor.advise(&advice);
            }
        })
    }

    fn keep(&mut self, inputs: &Rows, outputs: &Rows) {
        let runs = Paid { inputs: inputs.clone(), outputs: outputs.clone() };
        let new = runs.filter(|row, _| !self.fresh.inputs.iter().any(|kept| kept == row));
        self.fresh.append(&new.inputs, &new.outputs);
    }
}

/// Nothing if the file is no journal, or if another fit that shares the stem has it.
fn open_unless_taken(path: &Path, names: &Names, is_shared: bool) -> Result<Option<(Journal, Contents)>> {
    match Journal::open(path, names) {
        Err(Error::Simulation { fault: Fault::NotJournal(_), .. }) => Ok(None),
        Err(Error::Simulation { fault: Fault::JournalInUse(_), .. }) if is_shared => Ok(None),
        opened => opened.map(Some).map_err(with_advice),
    }
}

fn with_advice(error: Error) -> Error {
    let another = |first: &str| -> Message { message![first, "name another journal with ", option("labels")] };
    let advice = match &error {
        Error::Simulation { fault: Fault::NotJournal(_), .. } => {
            message!["to fit a labelled table, give it as ", option("data")]
        }
        Error::Simulation { fault: Fault::JournalInUse(_), .. } => another("wait for it, or "),
        Error::Simulation { fault: Fault::NowFails(_), .. } => another("mend it, or "),
        Error::Simulation { .. } => another(""),
        _ => return error,
    };
    error.advise(advice)
}
