//! The ways in which a simulator, or its journal, stops a fit.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::ExitStatus;

use crate::Error;
use crate::names::list;

/// The cause of an [`Error::Simulation`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Fault {
    /// Its process could not be started or waited for.
    Process(std::io::Error),
    /// Its process ended with an error.
    Exit(ExitStatus),
    /// What it wrote is not the table that was asked for.
    Unreadable(Box<Error>),
    /// Its answer names no column but the inputs.
    NoOutputs,
    /// It gave no row for too long.
    Timeout {
        /// The limit.
        seconds: f64,
        /// The rows in the batch.
        expected: usize,
        /// The rows that it had answered.
        actual: usize,
    },
    /// It answered more or fewer rows than it was given.
    Rows {
        /// The rows in the batch.
        expected: usize,
        /// The rows that it had answered when that showed.
        actual: usize,
    },
    /// Its rows have the wrong number of outputs.
    Outputs {
        /// The problem's.
        expected: usize,
        /// The simulator's.
        actual: usize,
    },
    /// None of so many rows has a label.
    AllFailed(usize),
    /// It fails at the rows of this journal that were run again.
    NowFails(PathBuf),
    /// Another fit holds the lock of this journal.
    JournalInUse(PathBuf),
    /// The file that was named as the journal is something else.
    NotJournal(PathBuf),
    /// The file that was named as the journal is that of another problem.
    JournalColumns {
        /// The file.
        path: PathBuf,
        /// Its header.
        actual: Vec<String>,
    },
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Simulation { fault, remarks: String::new() }
    }
}

impl Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Process(cause) => write!(out, "the simulator could not be run: {cause}"),
            Self::Exit(status) => write!(out, "the simulator failed ({status})"),
            Self::Unreadable(cause) => {
                write!(out, "{cause}\nIt must write only CSV to standard output, and messages to standard error.")
            }
            Self::NoOutputs => {
                write!(out, "the simulator's answer has no header that names a column of numbers other than the inputs")
            }
            Self::Timeout { seconds, expected, actual } => write!(
                out,
                "the simulator reached the time limit: it gave no row for {seconds} s, after {actual} of {expected}"
            ),
            Self::Rows { expected, actual } => write!(
                out,
                "the simulator was given {expected} rows and answered {}, so its answers cannot be matched to them; it \
                 must answer each row once, in order, with an empty or NaN cell where it fails",
                if actual > expected { "more".into() } else { actual.to_string() }
            ),
            Self::Outputs { expected, actual } => {
                write!(out, "the simulator gave {actual} outputs for each row, but must give {expected}")
            }
            Self::AllFailed(rows) => write!(out, "the simulator failed on every one of its {rows} rows"),
            Self::NowFails(path) => write!(out, "the simulator fails at rows that it answered in {}", path.display()),
            Self::JournalInUse(path) => write!(out, "another fit is using {}", path.display()),
            Self::NotJournal(path) => write!(out, "{} is not a journal", path.display()),
            Self::JournalColumns { path, actual } => {
                write!(out, "{} is the journal of another problem, with the columns {}", path.display(), list(actual))
            }
        }
    }
}
