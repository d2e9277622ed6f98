//! Everything that can go wrong, by who can put it right.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::{Fault, Message, Spelling, message, option};

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Each message names the cause and, where there is one, the fix. Options are displayed by their fields' names; an
/// interface that has other names for them calls [`Error::message`].
#[derive(Debug)]
pub enum Error {
    /// The program's text is wrong. The message shows the line with a caret.
    Source(String),
    /// The program has no finite value at some input.
    Domain(String),
    /// Options contradict one another, or the program.
    Options(Message),
    /// An option has a value that it cannot take.
    Invalid {
        /// Its name as a field.
        option: &'static str,
        /// What it must be.
        expected: String,
        /// What it is.
        actual: String,
    },
    /// An option is past one of the [`limits`](crate::limits).
    Limit {
        /// Its name as a field.
        option: &'static str,
        /// The most that it may be.
        limit: usize,
        /// What it is.
        actual: usize,
    },
    /// A table or array does not hold what the program needs.
    Data(String),
    /// Rows are too narrow or too wide for the problem.
    Columns {
        /// What the columns stand for, such as `inputs`.
        what: &'static str,
        /// Their names.
        expected: Vec<String>,
        /// How many columns there are.
        actual: usize,
    },
    /// Data has the wrong number of something, such as `rows of labels`.
    Count {
        /// The things that were counted.
        what: &'static str,
        /// How many there must be.
        expected: usize,
        /// How many there are.
        actual: usize,
    },
    /// A function or a simulator failed, in the words that it or its language gave.
    Simulator(String),
    /// A simulator broke the protocol, or its journal cannot be used.
    Simulation {
        /// What happened.
        fault: Fault,
        /// The end of the simulator's error output, if it had any.
        remarks: String,
    },
    /// No model could be learnt from the labels.
    Training(String),
    /// A model file is cut or corrupt.
    Model(String),
    /// A model file was written by a later version.
    Format {
        /// The newest format that this version reads.
        newest: u32,
        /// The file's.
        actual: u32,
    },
    /// The target cannot hold the model.
    Export(String),
    /// A file could not be read or written.
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Another error, with the options that would put it right.
    Advised {
        /// What went wrong.
        cause: Box<Self>,
        /// What to try.
        advice: Message,
    },
    /// The [`Monitor`](crate::Monitor) cancelled the job.
    Interrupted,
}

/// What is at fault. Python has an exception for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The program's text.
    Source,
    /// An input at which the program has no value.
    Domain,
    /// The options.
    Options,
    /// A table or an array.
    Data,
    /// The simulator.
    Simulator,
    /// The labels, from which nothing could be learnt.
    Training,
    /// A model file.
    Model,
    /// The target of an export.
    Export,
    /// The file system.
    File,
    /// Nothing: the job was cancelled.
    Interrupted,
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    pub fn file(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }

    /// [`Error::Options`], from a [`message!`] or a string.
    pub fn options(message: impl Into<Message>) -> Self {
        Self::Options(message.into())
    }

    /// [`Error::Invalid`]. `expected` follows the words "must be".
    pub fn invalid(option: &'static str, expected: impl Display, actual: impl Display) -> Self {
        Self::Invalid { option, expected: expected.to_string(), actual: actual.to_string() }
    }

    /// Fails with [`Error::Limit`] if the option's value is above the limit.
    pub fn check_limit(option: &'static str, limit: usize, actual: usize) -> Result<()> {
        if actual <= limit { Ok(()) } else { Err(Self::Limit { option, limit, actual }) }
    }

    /// Fails with [`Error::Count`] unless the two agree.
    pub fn check_count(what: &'static str, expected: usize, actual: usize) -> Result<()> {
        if actual == expected { Ok(()) } else { Err(Self::Count { what, expected, actual }) }
    }

    /// Adds the fix, after a semicolon. The kind stays the same.
    pub fn advise(self, advice: Message) -> Self {
        Self::Advised { cause: Box::new(self), advice }
    }

    /// What is at fault.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Source(_) => ErrorKind::Source,
            Self::Domain(_) => ErrorKind::Domain,
            Self::Options(_) | Self::Invalid { .. } | Self::Limit { .. } => ErrorKind::Options,
            Self::Data(_) | Self::Columns { .. } | Self::Count { .. } => ErrorKind::Data,
            Self::Simulator(_) | Self::Simulation { .. } => ErrorKind::Simulator,
            Self::Training(_) => ErrorKind::Training,
            Self::Model(_) | Self::Format { .. } => ErrorKind::Model,
            Self::Export(_) => ErrorKind::Export,
            Self::File { .. } => ErrorKind::File,
            Self::Advised { cause, .. } => cause.kind(),
            Self::Interrupted => ErrorKind::Interrupted,
        }
    }

    /// The text, with options as one interface spells them.
    pub fn message(&self, spelling: Spelling) -> String {
        match self {
            Self::Source(text)
            | Self::Domain(text)
            | Self::Data(text)
            | Self::Simulator(text)
            | Self::Training(text)
            | Self::Model(text)
            | Self::Export(text) => text.clone(),
            Self::Simulation { fault, remarks } if remarks.is_empty() => fault.to_string(),
            Self::Simulation { fault, remarks } => format!("{fault}\nThe simulator said:\n{remarks}"),
            Self::Options(message) => message.spelled(spelling),
            Self::Invalid { option: name, expected, actual } => {
                message![option(name), " must be ", expected, ", not ", actual].spelled(spelling)
            }
            Self::Limit { option: name, limit, actual } => {
                message![option(name), " is ", actual, ", but the limit is ", limit].spelled(spelling)
            }
            Self::Columns { what, expected, actual } => {
                let (count, names) = (expected.len(), expected.join(", "));
                format!("the rows have {actual} columns, but the program has {count} {what}: {names}")
            }
            Self::Count { what, expected, actual } => format!("expected {expected} {what}, but found {actual}"),
            Self::Format { newest, actual } => {
                format!(
                    "the model has format {actual}, but this version of Turaco reads formats 1 to {newest}; a newer one may read it"
                )
            }
            Self::File { path, cause } => format!("{}: {cause}", path.display()),
            Self::Advised { cause, advice } => format!("{}; {}", cause.message(spelling), advice.spelled(spelling)),
            Self::Interrupted => "interrupted".to_owned(),
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message(Spelling::Keyword))
    }
}

impl std::error::Error for Error {}
