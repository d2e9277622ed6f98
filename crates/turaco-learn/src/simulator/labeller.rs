//! Serves a fit's requests for labels: from the journal where it can, and otherwise in batches.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;

use super::journal::Journal;
use super::{Backend, Batch, JournalFile};
use turaco_core::LabelSource;
use turaco_core::{Error, Monitor, Program, Result, Rows, limits};
use turaco_table::LeftOut;

/// A simulator that holds its answers back loses a batch to a crash, while one that is slow to start pays for each.
/// So a request is cut into at most this many batches for each job, of at least this many rows.
const BATCHES_PER_JOB: usize = 20;
const SMALL_BATCH: usize = 25;

/// A simulator's log has changed by the time that this many deliveries are in, whenever in a row it writes.
const WATCHED_DELIVERIES: usize = 3;

/// How a simulator is run.
#[derive(Clone, Debug)]
pub struct SimulatorOptions {
    /// Where its labels are kept.
    pub journal: JournalFile,
    /// Reuse a journal although the program or the simulator has changed.
    pub trust_journal: bool,
    /// Batches that run at once.
    pub jobs: usize,
    /// The most rows that it is given at once. By default that follows the budget and the jobs.
    pub batch_rows: Option<usize>,
    /// The most seconds that a batch may go without giving a row.
    pub timeout: Option<f64>,
}

impl SimulatorOptions {
    /// One job, with no timeout.
    pub fn new(journal: JournalFile) -> Self {
        Self { journal, trust_journal: false, jobs: 1, batch_rows: None, timeout: None }
    }
}

/// Where a fit's rows came from. Failed rows count too.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// Rows that the simulator ran.
    pub simulated: usize,
    /// Rows that the journal already held.
    pub reused: usize,
    /// The journal's file.
    pub journal: Option<String>,
}

/// Makes a [`Backend`] into the [`LabelSource`] of one fit.
pub struct Labeller<'a> {
    program: &'a Program,
    backend: &'a dyn Backend,
    monitor: &'a dyn Monitor,
    jobs: usize,
    batch_rows: Option<usize>,
    timeout: Option<Duration>,
    ledger: Mutex<Ledger>,
    /// Counts over all requests so far.
    rows_asked: usize,
    batches_run: usize,
    any_success: bool,
}

/// What the jobs share.
struct Ledger {
    journal: Option<Journal>,
    tally: Tally,
    deliveries: usize,
    /// Of the request being served: its outputs, its first error, and what the simulator said of a failed row.
    outputs: Rows,
    error: Option<Error>,
    remarks: String,
}

impl<'a> Labeller<'a> {
    /// Opens and locks the journal.
    pub fn new(
        program: &'a Program,
        backend: &'a dyn Backend,
        options: &SimulatorOptions,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let SimulatorOptions { jobs, batch_rows, .. } = *options;
        if !(1..=limits::THREADS).contains(&jobs) {
            return Err(Error::invalid("jobs", format!("from 1 to {}", limits::THREADS), jobs));
        }
        if batch_rows == Some(0) {
            return Err(Error::invalid("batch_rows", "at least 1", 0));
        }
        let duration = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
        let invalid = |seconds| Error::invalid("timeout", "a positive number of seconds", seconds);
        let timeout = options.timeout.map(|seconds| duration(seconds).ok_or_else(|| invalid(seconds))).transpose()?;
        let journal = Journal::open(&options.journal, program, backend.identity(), options.trust_journal, monitor)?;
        let tally =
            Tally { journal: journal.as_ref().map(|journal| journal.path().display().to_string()), ..Tally::default() };
        let ledger =
            Ledger { journal, tally, deliveries: 0, outputs: Rows::default(), error: None, remarks: String::new() };
        let ledger = Mutex::new(ledger);
        Ok(Self {
            program,
            backend,
            monitor,
            jobs,
            batch_rows,
            timeout,
            ledger,
            rows_asked: 0,
            batches_run: 0,
            any_success: false,
        })
    }

    /// Where the rows have come from so far.
    pub fn tally(&self) -> Tally {
        self.ledger().tally.clone()
    }

    /// The journal, if it holds any label, so that a caller can say where they are after a failure.
    pub fn saved_labels(&self) -> Option<(PathBuf, usize)> {
        let ledger = self.ledger();
        ledger
            .journal
            .as_ref()
            .filter(|journal| journal.len() > 0)
            .map(|journal| (journal.path().to_owned(), journal.len()))
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a request's outputs from the journal, and gives the rows that are still to be paid for.
    fn recall(&self, inputs: &Rows) -> Vec<usize> {
        let Ledger { journal, outputs, tally, .. } = &mut *self.ledger();
        *outputs = Rows::filled(inputs.len(), self.program.outputs.len(), f64::NAN);
        let mut unpaid = Vec::new();
        for (index, row) in inputs.iter().enumerate() {
            match journal.as_mut().and_then(|journal| journal.take(row)) {
                Some(paid) => outputs.row_mut(index).copy_from_slice(paid),
                None => unpaid.push(index),
            }
        }
        tally.reused += inputs.len() - unpaid.len();
        unpaid
    }

    /// After a failure no batch starts, but those that are running finish, since their labels are being paid for.
    fn run_all(&self, inputs: &Rows, batches: &[&[usize]]) {
        let next = AtomicUsize::new(0);
        let work = || {
            while self.ledger().error.is_none() {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(rows) = batches.get(index) else { break };
                if let Err(error) =
                    self.monitor.check().and_then(|()| self.run_one(self.batches_run + index, inputs, rows))
                {
                    self.ledger().error.get_or_insert(error);
                }
            }
        };
        // A single job stays on the caller's thread, which some simulators need.
        std::thread::scope(|scope| {
            (1..self.jobs.min(batches.len())).for_each(|_| drop(scope.spawn(work)));
            work();
        });
    }

    fn run_one(&self, id: usize, request: &Rows, rows: &[usize]) -> Result<()> {
        let inputs = request.select(rows.iter().copied());
        let accept = |first: usize, outputs: &Rows| {
            self.accept(id, &inputs.select(first..first + outputs.len()), outputs, &rows[first..])
        };
        let mut batch = Batch::new((rows.len(), self.program.outputs.len()), self.timeout, self.monitor, &accept);
        let mut outcome = self.backend.run(&inputs, &mut batch);
        let ledger = &mut *self.ledger();
        if batch.is_misaligned(outcome.is_ok()) {
            ledger.journal.iter_mut().try_for_each(|journal| journal.retract(|batch| batch == id))?;
            outcome = Err(batch.miscount());
        }
        if let Some(journal) = &mut ledger.journal {
            journal.forget_changed_state(|| self.backend.identity())?;
            journal.sync()?;
        }
        if ledger.remarks.is_empty() && rows.iter().any(|&row| has_failed(ledger.outputs.row(row))) {
            ledger.remarks.clone_from(&batch.remarks);
        }
        outcome.map_err(|error| match error {
            Error::Simulator(cause) => Error::Simulator(with_remarks(cause, &batch.remarks)),
            other => other,
        })
    }

    /// `places` are the rows of the request that the outputs answer.
    fn accept(&self, batch: usize, inputs: &Rows, outputs: &Rows, places: &[usize]) -> Result<()> {
        let ledger = &mut *self.ledger();
        ledger.deliveries += 1;
        if let Some(journal) = &mut ledger.journal {
            if ledger.deliveries <= WATCHED_DELIVERIES {
                journal.forget_changed_state(|| self.backend.identity())?;
            }
            journal.append(batch, inputs, outputs)?;
        }
        outputs.iter().zip(places).for_each(|(row, &place)| ledger.outputs.row_mut(place).copy_from_slice(row));
        ledger.tally.simulated += outputs.len();
        self.monitor.advance(outputs.len() as u64);
        Ok(())
    }

    fn report_failures(&mut self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        let mut failed = LeftOut::default();
        for row in (0..inputs.len()).filter(|&row| has_failed(outputs.row(row))) {
            failed.add(format_args!(
                "row {} ({})",
                self.rows_asked + row + 1,
                self.program.describe_row(inputs.row(row))
            ));
        }
        self.rows_asked += inputs.len();
        self.any_success |= failed.count < inputs.len();
        let remarks = std::mem::take(&mut self.ledger().remarks);
        if failed.count > 0 && !self.any_success {
            // The fault is then not in the rows, and they should be tried again once it is mended.
            self.ledger().journal.iter_mut().try_for_each(|journal| journal.retract(|_| true))?;
            let cause = format!("the simulator failed on every one of its {} rows", failed.count);
            return Err(Error::Simulator(with_remarks(cause, &remarks)));
        }
        if failed.count > 0 {
            self.monitor.note(&with_remarks(failed.describe("on which the simulator failed"), &remarks));
        }
        Ok(())
    }
}

impl LabelSource for Labeller<'_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        let unpaid = self.recall(inputs);
        let share = unpaid.len().div_ceil(self.jobs).max(1);
        let size = self.batch_rows.unwrap_or(share.div_ceil((share / SMALL_BATCH).clamp(1, BATCHES_PER_JOB)));
        let batches: Vec<&[usize]> = unpaid.chunks(size).collect();
        self.monitor.stage("simulating", unpaid.len() as u64);
        self.run_all(inputs, &batches);
        self.batches_run += batches.len();
        self.ledger().error.take().map_or(Ok(()), Err)?;
        let mut outputs = std::mem::take(&mut self.ledger().outputs);
        // A run that lacks one output has gone wrong, so its others are not to be trusted.
        let rows = outputs.values_mut().chunks_mut(self.program.outputs.len());
        rows.filter(|row| has_failed(row)).for_each(|row| row.fill(f64::NAN));
        self.report_failures(inputs, &outputs)?;
        Ok(outputs)
    }
}

fn has_failed(outputs: &[f64]) -> bool {
    !outputs.iter().all(|value| value.is_finite())
}

fn with_remarks(message: String, remarks: &str) -> String {
    if remarks.is_empty() { message } else { format!("{message}\nThe simulator said:\n{remarks}") }
}
