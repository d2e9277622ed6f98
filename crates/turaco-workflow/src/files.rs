//! Checks, before any work, that what a job writes replaces nothing that it reads or that has been paid for.

use std::path::{Path, PathBuf};

use turaco_core::{Error, Result, file};
use turaco_learn::simulator::{Command, JournalFile, is_journal};

/// Fails unless `output` can be written, and is neither one of the job's other files nor a journal.
pub fn check_output(output: &Path, others: &[PathBuf]) -> Result<()> {
    check_apart(output, others)?;
    if is_journal(output) {
        return Err(refusal(output, "a journal of paid labels"));
    }
    file::check_writable(output)
}

/// [`check_output`] for each file that a fit writes, which must also spare its journal and its simulator's files.
pub fn check_fit_files(
    outputs: &[&Path],
    mut inputs: Vec<PathBuf>,
    journal: &JournalFile,
    command: Option<&Command>,
) -> Result<()> {
    if let JournalFile::Named(path) = journal {
        check_apart(path, &inputs)?;
    }
    inputs.extend(journal.paths());
    for output in outputs {
        check_output(output, &inputs)?;
        if command.is_some_and(|command| command.names(output)) {
            return Err(refusal(output, "a file that the simulator's command names"));
        }
        inputs.push(output.to_path_buf());
    }
    Ok(())
}

fn check_apart(output: &Path, others: &[PathBuf]) -> Result<()> {
    match others.iter().find(|other| file::is_same_file(output, other)) {
        Some(other) => Err(refusal(output, &format!("{}, which is also used here", other.display()))),
        None => Ok(()),
    }
}

fn refusal(output: &Path, victim: &str) -> Error {
    Error::options(format!("writing {} would replace {victim}; choose another name", output.display()))
}
