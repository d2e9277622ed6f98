//! How a simulator is run, and where its labels are kept.

use std::path::{Path, PathBuf};

/// How a simulator is run.
#[derive(Clone, Debug)]
pub struct SimulatorOptions {
    /// Where its labels are kept.
    pub journal: JournalFile,
    /// Reuse a journal without running any of its rows again.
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

/// Where the journal is kept.
#[derive(Clone, Debug)]
pub enum JournalFile {
    /// A file that the user named. Another simulator's labels in it move to a file beside it. A device is only written.
    Named(PathBuf),
    /// `STEM.labels.csv`, or `STEM.labels-2.csv` and so on where that holds another simulator's labels.
    Beside(PathBuf),
    /// As `Beside`, for a stem that unrelated fits share: a journal that is in use is passed over too.
    Shared(PathBuf),
    /// No journal is kept.
    None,
}

impl JournalFile {
    /// The files that a fit may read or make.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Named(path) => vec![path.clone()],
            Self::Beside(stem) | Self::Shared(stem) => {
                (1..=existing(stem).len() + 1).map(|number| numbered(stem, number)).collect()
            }
            Self::None => Vec::new(),
        }
    }
}

/// The name of a stem's journal of this number, from 1.
pub(super) fn numbered(stem: &Path, number: usize) -> PathBuf {
    let mut path = stem.as_os_str().to_owned();
    path.push(if number == 1 { ".labels.csv".into() } else { format!(".labels-{number}.csv") });
    path.into()
}

/// A stem's journals up to the first that is absent, so that deleting the first gives a fresh start.
pub(super) fn existing(stem: &Path) -> Vec<PathBuf> {
    (1..).map(|number| numbered(stem, number)).take_while(|path| path.exists()).collect()
}
