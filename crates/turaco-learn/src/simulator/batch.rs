//! What a simulator must provide, and how it hands in labels.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use turaco_core::program::Input;
use turaco_core::{Fault, Monitor, Problem, Result, Rows};
use turaco_table::{Columns, Gaps};

/// Columns that `run` and `predict` write beside the outputs.
const NO_OUTPUTS: [&str; 2] = ["path", "flag"];

/// A way to get labels: an outside command, a function, or a cluster.
pub trait Backend: Sync {
    /// Delivers a row of outputs for each input row, in order and as early as it can. It may be called from several
    /// threads at once, and should call [`Batch::check`] while it waits.
    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()>;
}

/// The columns of a simulator's rows. With no program, the outputs are not known until its first answer.
#[derive(Default)]
pub struct Names {
    inputs: Vec<String>,
    outputs: OnceLock<Vec<String>>,
    /// The columns that were not taken for outputs, since the first answer had words in them.
    pub(super) passed_over: OnceLock<Vec<String>>,
    /// Has the inputs' words, and the headings that stand for names.
    problem: Problem,
}

impl Names {
    pub(super) fn new(problem: &Problem) -> Self {
        let own = Problem { inputs: problem.inputs.clone(), aliases: problem.aliases.clone(), ..Problem::default() };
        Self { inputs: problem.input_names(), problem: own, ..Self::default() }
    }

    /// The inputs, with their words.
    pub(super) fn domain(&self) -> &[Input] {
        &self.problem.inputs
    }

    /// How to read some of the columns from a table.
    pub(super) fn reading(&self, names: &[String], gaps: Gaps) -> Columns {
        Columns::of(&self.problem, names, gaps)
    }

    /// The inputs' names, in the order of a row.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// While this is nothing, a backend must call [`Names::learn`] before it delivers.
    pub fn outputs(&self) -> Option<&[String]> {
        self.outputs.get().map(Vec::as_slice)
    }

    /// Takes the outputs from an answer's columns of numbers, which may also repeat the inputs.
    pub fn learn(&self, numbers: &[String], words: &[String]) -> Result<&[String]> {
        let is_output = |name: &&String| !self.inputs.contains(name) && !NO_OUTPUTS.contains(&name.as_str());
        self.passed_over.get_or_init(|| words.iter().filter(is_output).cloned().collect());
        let outputs: Vec<String> = numbers.iter().filter(is_output).cloned().collect();
        if outputs.is_empty() { Err(Fault::NoOutputs.into()) } else { Ok(self.set(outputs)) }
    }

    pub(super) fn set(&self, outputs: Vec<String>) -> &[String] {
        self.outputs.get_or_init(|| outputs)
    }

    pub(super) fn columns(&self) -> Vec<String> {
        [self.inputs(), self.outputs().unwrap_or_default()].concat()
    }
}

/// One run of a simulator.
pub struct Batch<'a> {
    /// Takes the index of the first row, and the outputs from there on.
    accept: &'a dyn Fn(usize, &Rows) -> Result<()>,
    monitor: &'a dyn Monitor,
    names: &'a Arc<Names>,
    timeout: Option<Duration>,
    last_delivery: Instant,
    expected: usize,
    delivered: usize,
    pub(super) remarks: String,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        expected: usize,
        names: &'a Arc<Names>,
        timeout: Option<Duration>,
        monitor: &'a dyn Monitor,
        accept: &'a dyn Fn(usize, &Rows) -> Result<()>,
    ) -> Self {
        let (last_delivery, remarks) = (Instant::now(), String::new());
        Self { accept, monitor, names, timeout, last_delivery, expected, delivered: 0, remarks }
    }

    /// The columns of the rows.
    pub fn names(&self) -> Arc<Names> {
        self.names.clone()
    }

    /// Hands in the next rows of outputs. One with a value that is not finite has failed.
    pub fn deliver(&mut self, outputs: &Rows) -> Result<()> {
        let width = self.names.outputs().ok_or(Fault::NoOutputs)?.len();
        if outputs.width() != width {
            return Err(Fault::Outputs { expected: width, actual: outputs.width() }.into());
        }
        let (first, due) = (self.delivered, outputs.len().min(self.expected.saturating_sub(self.delivered)));
        let mut rows = outputs.select(0..due);
        // A run that lacks one output has gone wrong, so its others are not to be trusted.
        (0..due).filter(|&row| has_failed(outputs.row(row))).for_each(|row| rows.row_mut(row).fill(f64::NAN));
        // Blank lines after the last answer are no answers.
        let surplus = outputs.iter().skip(due).filter(|row| !row.iter().all(|value| value.is_nan())).count();
        (self.delivered, self.last_delivery) = (first + due + surplus, Instant::now());
        if surplus > 0 {
            return Err(self.miscount().into());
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
        let Some(timeout) = self.timeout.filter(|&timeout| self.last_delivery.elapsed() > timeout) else {
            return Ok(());
        };
        Err(Fault::Timeout { seconds: timeout.as_secs_f64(), expected: self.expected, actual: self.delivered }.into())
    }

    /// Keeps what the simulator said, to be shown if it or one of its rows fails.
    pub fn remark(&mut self, text: &str) {
        self.remarks = text.trim_end().to_owned();
    }

    /// Whether rows were added or dropped, so that none can be trusted to belong to its input.
    pub(super) fn is_misaligned(&self, finished: bool) -> bool {
        self.delivered > self.expected || (finished && self.delivered < self.expected)
    }

    pub(super) fn miscount(&self) -> Fault {
        Fault::Rows { expected: self.expected, actual: self.delivered }
    }
}

pub(super) fn has_failed(outputs: &[f64]) -> bool {
    !outputs.iter().all(|value| value.is_finite())
}
