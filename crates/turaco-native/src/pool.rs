//! Shares a batch of rows between workers, and watches them for a crash, a hang and Ctrl-C.

use std::io;
use std::ops::Range;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use turaco_core::{Monitor, Rows};

use crate::worker::{Event, Launch, TIME, Worker};

const POLL: Duration = Duration::from_millis(50);

/// Bounds on the seconds of work in one request: enough to hide its round trip, and few enough to show progress.
const REQUEST_SECONDS: (f64, f64) = (2e-4, 0.1);

/// The most numbers in one request or reply.
const REQUEST_NUMBERS: usize = 1 << 15;

/// Why a batch has no answer. A row is missing where the worker had not reached one.
pub enum Failure {
    Start(io::Error),
    Ended { row: Option<usize>, status: io::Result<ExitStatus>, last_words: String },
    Hung { row: Option<usize> },
    Overrun { parameter: usize },
    Interrupted,
}

/// An event, with the index of its worker.
type Report = (usize, Event);

pub struct Pool {
    launch: Launch,
    size: usize,
    timeout: Duration,
    /// Each with the rows that it has been sent, which are none while it starts, or nothing if it is idle.
    workers: Vec<(Worker, Option<Range<usize>>)>,
    events: (Sender<Report>, Receiver<Report>),
    /// The rows that have been answered, and the seconds that their requests took.
    history: (usize, f64),
}

impl Pool {
    /// Workers start as they are needed. Each may spend `timeout` on one row.
    pub fn new(launch: Launch, size: usize, timeout: Duration) -> Self {
        Self { launch, size, timeout, workers: Vec::new(), events: mpsc::channel(), history: (0, 0.0) }
    }

    /// The outputs of every row, and for [`TIME`] the nanoseconds that one worker took over them.
    pub fn run(&mut self, inputs: &Rows, mode: i64, monitor: &dyn Monitor) -> Result<(Rows, i64), Failure> {
        let outcome = self.share(inputs, mode, monitor);
        if outcome.is_err() {
            // The others are in the middle of their rows, and their replies must not reach the next batch.
            self.workers.clear();
            self.events = mpsc::channel();
        }
        // Ctrl-C at a terminal also reaches the workers, whose end is then no failure of theirs.
        outcome.map_err(|failure| if monitor.cancelled() { Failure::Interrupted } else { failure })
    }

    fn share(&mut self, inputs: &Rows, mode: i64, monitor: &dyn Monitor) -> Result<(Rows, i64), Failure> {
        let (width, answers, size) = (inputs.width(), self.launch.outputs, if mode == TIME { 1 } else { self.size });
        let (mut outputs, mut nanoseconds) = (Rows::filled(inputs.len(), answers, 0.0), 0);
        let (mut sent, mut done, mut since, mut polled) = (0, 0, vec![Instant::now(); size], Instant::now());
        while done < inputs.len() {
            for (index, since) in since.iter_mut().enumerate().take(self.workers.len()) {
                if self.workers[index].1.is_none() && sent < inputs.len() {
                    let rows = sent..sent + self.request_rows(inputs.len() - sent, width, size);
                    let (worker, task) = &mut self.workers[index];
                    worker.send(rows.len(), mode, &inputs.values()[rows.start * width..rows.end * width]);
                    (sent, *since, *task) = (rows.end, Instant::now(), Some(rows));
                }
            }
            if self.workers.len() < size.min(inputs.len() - done) && sent < inputs.len() {
                let worker = Worker::start(&self.launch, self.workers.len(), self.events.0.clone());
                self.workers.push((worker.map_err(Failure::Start)?, Some(0..0)));
                continue;
            }
            match self.events.1.recv_timeout(POLL) {
                Ok((index, Event::Ready)) => self.workers[index].1 = None,
                Ok((index, Event::Replied { status, outputs: values })) => {
                    let rows = self.workers[index].1.take().expect("only a request has a reply");
                    if mode != TIME && status > 0 {
                        return Err(Failure::Overrun { parameter: status as usize - 1 });
                    }
                    outputs.values_mut()[rows.start * answers..rows.end * answers].copy_from_slice(&values);
                    self.history = (self.history.0 + rows.len(), self.history.1 + since[index].elapsed().as_secs_f64());
                    (done, nanoseconds) = (done + rows.len(), nanoseconds + status);
                }
                Ok((index, Event::Ended)) => {
                    let (status, last_words) = self.workers[index].0.end();
                    return Err(Failure::Ended { row: self.row_of(index), status, last_words });
                }
                Err(_) => {}
            }
            if monitor.cancelled() {
                return Err(Failure::Interrupted);
            }
            if polled.elapsed() >= POLL {
                polled = Instant::now();
                let is_hung =
                    |(worker, task): &mut (Worker, Option<_>)| task.is_some() && worker.stalled() > self.timeout;
                if let Some(index) = self.workers.iter_mut().position(is_hung) {
                    return Err(Failure::Hung { row: self.row_of(index) });
                }
            }
        }
        Ok((outputs, nanoseconds))
    }

    /// Requests shrink toward the end of a batch, so that the workers finish together.
    fn request_rows(&self, left: usize, width: usize, workers: usize) -> usize {
        let rate = self.history.0 as f64 / self.history.1.max(1e-9);
        let [least, most] = [REQUEST_SECONDS.0, REQUEST_SECONDS.1].map(|seconds| (seconds * rate) as usize);
        let fitting = REQUEST_NUMBERS / width.max(self.launch.outputs);
        (left / (2 * workers)).clamp(least, most).min(fitting).clamp(1, left)
    }

    fn row_of(&self, index: usize) -> Option<usize> {
        let (worker, task) = &self.workers[index];
        task.clone()?.nth(worker.row()?)
    }
}
