//! Comparisons, whose trials may run on an executor.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyIterator;
use turaco_analysis::analyze;
use turaco_core::{Error, Monitor, Program, Result};
use turaco_workflow::compare::{CompareOptions, Experiment, Journal};
use turaco_workflow::report;

use crate::convert::{OrRaise, from_json, to_json};
use crate::job::{self, Job};
use crate::options::Keywords;

/// Runs `work` on the experiment that the keywords describe. A worker builds the same one from the same keywords.
fn with_experiment(
    program: &Program,
    keywords: &Keywords<'_, '_>,
    work: impl FnOnce(&Experiment<'_>, &Job<'_>) -> Result<String> + Send,
) -> PyResult<String> {
    let (setting, fit, defaults) = (keywords.setting()?, keywords.fit()?, CompareOptions::default());
    let strategies =
        keywords.get::<Vec<String>>("strategies")?.map(|names| names.into_iter().map(|name| name.parse().or_raise()));
    let options = CompareOptions {
        strategies: strategies.map_or(Ok(defaults.strategies), Iterator::collect)?,
        budgets: keywords.or_default("budgets")?,
        trials: keywords.or_default("trials")?,
        learner: fit.learner,
        training: fit.training,
        max_cost: fit.max_cost,
        seed: fit.seed,
    };
    job::run(keywords.0.py(), |job| {
        let analysis = analyze(program, &setting.read(program, job)?, job)?;
        work(&Experiment::new(program, &analysis, options)?, job)
    })
}

pub fn run_trial(program: &Program, keywords: &Keywords<'_, '_>, trial: &str) -> PyResult<String> {
    with_experiment(program, keywords, |experiment, job| Ok(to_json(&experiment.run_job(from_json(trial)?, job)?)))
}

/// `runner` takes the trials to run, and yields lists of their outcomes.
pub fn compare(program: &Program, keywords: &Keywords<'_, '_>, runner: Option<Py<PyAny>>) -> PyResult<String> {
    let folder: Option<PathBuf> = keywords.get("output")?;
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
