//! What a simulator must provide, and how it hands in labels.

use std::time::{Duration, Instant};

use super::Identity;
use turaco_core::{Error, Monitor, Result, Rows};

/// A way to get labels: an outside command, a function, or a cluster.
pub trait Backend: Sync {
    /// It is asked again during a fit, to see what running has changed.
    fn identity(&self) -> Identity;

    /// Delivers a row of outputs for each input row, in order and as early as it can. It may be called from several
    /// threads at once, and should call [`Batch::check`] while it waits.
    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()>;
}

/// One run of a simulator.
pub struct Batch<'a> {
    /// Takes the index of the first row, and the outputs from there on.
    accept: &'a dyn Fn(usize, &Rows) -> Result<()>,
    monitor: &'a dyn Monitor,
    timeout: Option<Duration>,
    last_delivery: Instant,
    expected: usize,
    width: usize,
    delivered: usize,
    pub(super) remarks: String,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        (expected, width): (usize, usize),
        timeout: Option<Duration>,
        monitor: &'a dyn Monitor,
        accept: &'a dyn Fn(usize, &Rows) -> Result<()>,
    ) -> Self {
        let (last_delivery, remarks) = (Instant::now(), String::new());
        Self { accept, monitor, timeout, last_delivery, expected, width, delivered: 0, remarks }
    }

    /// Hands in the next rows of outputs. One with a value that is not finite has failed.
    pub fn deliver(&mut self, outputs: &Rows) -> Result<()> {
        if outputs.width() != self.width {
            let (given, needed) = (outputs.width(), self.width);
            return Err(Error::Simulator(format!(
                "the simulator gave {given} outputs for each row, but the program has {needed}"
            )));
        }
        let (first, due) = (self.delivered, outputs.len().min(self.expected.saturating_sub(self.delivered)));
        let mut rows = outputs.select(0..due);
        for row in (0..due).filter(|&row| !outputs.row(row).iter().all(|value| value.is_finite())) {
            rows.row_mut(row).fill(f64::NAN);
        }
        // Blank lines after the last answer are no answers.
        let surplus = outputs.iter().skip(due).filter(|row| !row.iter().all(|value| value.is_nan())).count();
        (self.delivered, self.last_delivery) = (first + due + surplus, Instant::now());
        if surplus > 0 {
            return Err(self.miscount());
        }
        (self.accept)(first, &rows)
    }

    /// Whether every row has its answer.
    pub fn is_complete(&self) -> bool {
        self.delivered >= self.expected
    }

    /// Fails once the fit is interrupted or the time limit has passed.
    pub fn check(&self) -> Result<()> {
        self.monitor.check()?;
        match self.timeout.filter(|&timeout| self.last_delivery.elapsed() > timeout) {
            Some(timeout) => Err(Error::Simulator(format!(
                "the simulator reached the time limit: it gave no row for {} s, after {} of {}",
                timeout.as_secs_f64(),
                self.delivered,
                self.expected
            ))),
            None => Ok(()),
        }
    }

    /// Keeps what the simulator said, to be shown if it or one of its rows fails.
    pub fn remark(&mut self, text: &str) {
        self.remarks = text.trim_end().to_owned();
    }

    /// Whether rows were added or dropped, so that none can be trusted to belong to its input.
    pub(super) fn is_misaligned(&self, finished: bool) -> bool {
        self.delivered > self.expected || (finished && self.delivered < self.expected)
    }

    pub(super) fn miscount(&self) -> Error {
        let given = if self.delivered > self.expected { "more".into() } else { self.delivered.to_string() };
        Error::Simulator(format!(
            "the simulator was given {} rows and answered {given}, so its answers cannot be matched to them; it must \
             answer each row once, in order, with an empty or NaN cell where it fails",
            self.expected
        ))
    }
}
