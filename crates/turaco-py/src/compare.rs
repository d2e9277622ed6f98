//! Comparisons, whose trials may run on an executor.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyIterator;
use turaco_analysis::analyze;
use turaco_cli::options::CompareArgs;
use turaco_core::{Error, Monitor, Program, Result};
use turaco_workflow::compare::{Experiment, Journal};
use turaco_workflow::report;

use crate::convert::{from_json, to_json};
use crate::data::{Keywords, setting};
use crate::job::{self, Job};
use crate::keywords::parse;

/// Runs `work` on the experiment that the keywords describe. A worker builds the same one from the same keywords.
fn with_experiment(
    program: &Program,
    (keywords, recorded): Keywords<'_>,
    work: impl FnOnce(&Experiment<'_>, &Job<'_>) -> Result<String> + Send,
) -> PyResult<String> {
    let options: CompareArgs = parse(&keywords)?;
    job::run(keywords.py(), |job| {
        let analysis = analyze(program, &setting(&options.analysis, recorded, program, job)?, job)?;
        work(&Experiment::new(program, &analysis, options.options())?, job)
    })
}

pub fn run_trial(program: &Program, keywords: Keywords<'_>, trial: &str) -> PyResult<String> {
    with_experiment(program, keywords, |experiment, job| Ok(to_json(&experiment.run_job(from_json(trial)?, job)?)))
}

/// `runner` takes the trials to run, and yields lists of their outcomes.
pub fn compare(
    program: &Program,
    keywords: Keywords<'_>,
    folder: Option<PathBuf>,
    runner: Option<Py<PyAny>>,
) -> PyResult<String> {
    with_experiment(program, keywords, |experiment, job| {
        let comparison = match runner {
            None => experiment.run(folder.as_deref(), job)?,
            Some(runner) => {
                let mut journal = Journal::open(experiment, folder.as_deref(), job)?;
                collect(&runner, &mut journal, job)?;
                experiment.summarise(&journal)?
            }
        };
        folder.iter().try_for_each(|folder| report::write_comparison(experiment, &comparison, folder, job))?;
        Ok(to_json(&comparison))
    })
}

fn collect(runner: &Py<PyAny>, journal: &mut Journal, job: &Job<'_>) -> Result<()> {
    let fail = |raised| job.fail(raised, |cause| Error::Training(format!("a trial failed: {cause}")));
    let trials: Vec<String> = journal.pending().iter().map(to_json).collect();
    Python::attach(|py| {
        let outcomes = runner.bind(py).call1((trials,)).and_then(|outcomes| PyIterator::from_object(&outcomes));
        for finished in outcomes.map_err(fail)? {
            for outcome in finished.and_then(|finished| finished.extract::<Vec<String>>()).map_err(fail)? {
                journal.record(from_json(&outcome)?)?;
            }
            job.check()?;
        }
        Ok(())
    })
}
