//! Runs rows on a backend: in batches, side by side, and into the journal as they arrive.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::batch::has_failed;
use super::journal::Journal;
use super::{Backend, Batch, Names, SimulatorOptions};
use turaco_core::{Error, Fault, Monitor, Result, Rows, limits};

/// A simulator that holds its answers back loses a batch to a crash, while one that is slow to start pays for each.
/// So a request is cut into at most this many batches for each job, of at least this many rows.
const BATCHES_PER_JOB: usize = 20;
const SMALL_BATCH: usize = 25;

pub(super) struct Runner<'a> {
    backend: &'a dyn Backend,
    pub monitor: &'a dyn Monitor,
    pub names: Arc<Names>,
    jobs: usize,
    batch_rows: Option<usize>,
    timeout: Option<Duration>,
    /// Over all requests so far.
    pub rows_run: usize,
    batches_run: usize,
}

/// The outputs of a request, and what the simulator said in a batch where a row failed.
pub(super) struct Answers {
    pub outputs: Rows,
    pub remarks: String,
}

/// What the jobs of one request share.
struct Ledger<'a> {
    journal: Option<&'a mut Journal>,
    outputs: Vec<Vec<f64>>,
    remarks: String,
    /// The first.
    error: Option<Error>,
}

impl<'a> Runner<'a> {
    pub fn new(backend: &'a dyn Backend, options: &SimulatorOptions, monitor: &'a dyn Monitor) -> Result<Self> {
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
        Ok(Self { backend, monitor, names: Arc::default(), jobs, batch_rows, timeout, rows_run: 0, batches_run: 0 })
    }

    /// Shares the rows among the jobs.
    pub fn run(&mut self, inputs: &Rows, journal: Option<&mut Journal>) -> Result<Answers> {
        let share = inputs.len().div_ceil(self.jobs).max(1);
        self.monitor.stage("simulating", inputs.len() as u64);
        self.run_in_batches(inputs, share.div_ceil((share / SMALL_BATCH).clamp(1, BATCHES_PER_JOB)), journal)
    }

    /// Runs a journal's rows again, in one batch where that is allowed.
    pub fn rerun(&mut self, inputs: &Rows) -> Result<Answers> {
        self.monitor.stage("checking the journal", inputs.len() as u64);
        self.run_in_batches(inputs, inputs.len(), None)
    }

    /// After a failure no batch starts, but those that are running finish, since their labels are being paid for.
    fn run_in_batches(&mut self, inputs: &Rows, size: usize, journal: Option<&mut Journal>) -> Result<Answers> {
        let (size, outputs) = (self.batch_rows.unwrap_or(size), vec![Vec::new(); inputs.len()]);
        let (batches, next) = (inputs.len().div_ceil(size), AtomicUsize::new(0));
        let ledger = Mutex::new(Ledger { journal, outputs, remarks: String::new(), error: None });
        let work = || {
            while locked(&ledger).error.is_none() {
                let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < batches) else {
                    break;
                };
                let (id, rows) = (self.batches_run + index, index * size..inputs.len().min(index * size + size));
                if let Err(error) = self.monitor.check().and_then(|()| self.run_batch(id, inputs, rows, &ledger)) {
                    locked(&ledger).error.get_or_insert(error);
                }
            }
        };
        // A single job stays on the caller's thread, which some simulators need.
        std::thread::scope(|scope| {
            (1..self.jobs.min(batches)).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        (self.rows_run, self.batches_run) = (self.rows_run + inputs.len(), self.batches_run + batches);
        let Ledger { outputs, remarks, error, .. } = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
        error.map_or(Ok(()), Err)?;
        let width = self.names.outputs().ok_or(Fault::NoOutputs)?.len();
        Ok(Answers { outputs: Rows::from_values(outputs.concat(), width), remarks })
    }

    fn run_batch(&self, id: usize, request: &Rows, rows: Range<usize>, ledger: &Mutex<Ledger>) -> Result<()> {
        let inputs = request.select(rows.clone());
        let accept = |first: usize, outputs: &Rows| {
            let mut ledger = locked(ledger);
            if let Some(journal) = &mut ledger.journal {
                journal.append(id, &self.names, &inputs.select(first..first + outputs.len()), outputs)?;
            }
            ledger.outputs[rows.start + first..]
                .iter_mut()
                .zip(outputs.iter())
                .for_each(|(to, row)| *to = row.to_vec());
            self.monitor.advance(outputs.len() as u64);
            Ok(())
        };
        let mut batch = Batch::new(rows.len(), &self.names, self.timeout, self.monitor, &accept);
        let mut outcome = self.backend.run(&inputs, &mut batch);
        let ledger = &mut *locked(ledger);
        if batch.is_misaligned(outcome.is_ok()) {
            ledger.journal.iter_mut().try_for_each(|journal| journal.retract(|batch| batch == id))?;
            outcome = Err(batch.miscount().into());
        }
        ledger.journal.iter_mut().try_for_each(|journal| journal.sync())?;
        if ledger.remarks.is_empty() && ledger.outputs[rows.clone()].iter().any(|row| has_failed(row)) {
            ledger.remarks.clone_from(&batch.remarks);
        }
        outcome.map_err(|error| match error {
            Error::Simulation { fault, .. } => Error::Simulation { fault, remarks: batch.remarks },
            other => other,
        })
    }
}

fn locked<'a, 'b>(ledger: &'a Mutex<Ledger<'b>>) -> MutexGuard<'a, Ledger<'b>> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}
