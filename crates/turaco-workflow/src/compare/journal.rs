//! The file of finished trials, from which an interrupted comparison resumes.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Experiment, Job, Outcome};
use turaco_core::{Error, Monitor, Result};

/// The outcomes of one experiment, in memory and, given a folder, in its `trials.jsonl`.
///
/// The file holds one JSON object a line and only grows. Each line names its settings, so lines from other settings
/// are neither used nor lost.
pub struct Journal {
    settings: String,
    jobs: Vec<Job>,
    outcomes: FxHashMap<Job, Outcome>,
    file: Option<(PathBuf, File)>,
}

impl Journal {
    /// The file's name within the folder.
    pub const FILE: &str = "trials.jsonl";

    /// Creates the folder if it is missing.
    pub fn open(experiment: &Experiment, folder: Option<&Path>, monitor: &dyn Monitor) -> Result<Self> {
        let (settings, jobs) = (experiment.settings().to_owned(), experiment.jobs());
        let mut journal = Self { settings, jobs, outcomes: FxHashMap::default(), file: None };
        let Some(folder) = folder else { return Ok(journal) };
        std::fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let path = folder.join(Self::FILE);
        let (file, text) = read_and_keep_open(&path).map_err(Error::file(&path))?;
        let lines = text.split(|&byte| byte == b'\n');
        let (ours, others): (Vec<Outcome>, Vec<Outcome>) = lines
            .filter_map(|line| serde_json::from_slice::<Outcome>(line).ok())
            .partition(|outcome| outcome.settings == journal.settings);
        journal.outcomes.extend(ours.into_iter().map(|outcome| (outcome.job, outcome)));
        let (all, done) = (journal.jobs.len(), journal.jobs.len() - journal.pending().len());
        if done > 0 {
            monitor.note(&format!("{done} of {all} trials are already in {}", path.display()));
        } else if !others.is_empty() {
            monitor.note(&format!("the trials in {} had other settings, so none is reused", path.display()));
        }
        journal.file = Some((path, file));
        Ok(journal)
    }

    /// The jobs that have no outcome yet, in the order in which to start them.
    pub fn pending(&self) -> Vec<Job> {
        self.jobs.iter().copied().filter(|job| !self.outcomes.contains_key(job)).collect()
    }

    /// Fails for an outcome that was measured under other settings, as by a worker with another version.
    pub fn record(&mut self, outcome: Outcome) -> Result<()> {
        if outcome.settings != self.settings {
            let job = outcome.job;
            return Err(Error::options(format!(
                "{job} was run with another program, other options or another version"
            )));
        }
        if let Some((path, file)) = &mut self.file {
            // One write for the whole line, so that two comparisons can share the file.
            let line = serde_json::to_string(&outcome).expect("an outcome is plain data") + "\n";
            file.write_all(line.as_bytes()).map_err(Error::file(path))?;
        }
        self.outcomes.insert(outcome.job, outcome);
        Ok(())
    }

    pub(super) fn outcome(&self, job: Job) -> Option<&Outcome> {
        self.outcomes.get(&job)
    }
}

fn read_and_keep_open(path: &Path) -> std::io::Result<(File, Vec<u8>)> {
    let (mut file, mut text) = (OpenOptions::new().read(true).append(true).create(true).open(path)?, Vec::new());
    file.read_to_end(&mut text)?;
    // A crash may have cut the last line short. It no longer parses, and must not swallow the next.
    if text.last().is_some_and(|&byte| byte != b'\n') {
        file.write_all(b"\n")?;
    }
    Ok((file, text))
}
