//! How a simulator is run, and where its labels are kept.

use std::path::PathBuf;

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
