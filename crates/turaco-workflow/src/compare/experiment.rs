//! The fixed part of a comparison, and how one job is run against it.

use std::hash::Hasher;
use std::io::Write;

use twox_hash::XxHash64;

use super::{CompareOptions, Job, Outcome, PathOutcome};
use turaco_analysis::Analysis;
use turaco_core::random::derive;
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_learn::fit::{Fit, FitOptions, ProgramLabels, fit};
use turaco_model::evaluate;

const TEST_ROWS: usize = 10_000;

/// A program, its analysis, the options, and the test rows that every job meets.
pub struct Experiment<'a> {
    pub(crate) program: &'a Program,
    pub(crate) analysis: &'a Analysis,
    pub(crate) options: CompareOptions,
    pub(crate) inputs: Rows,
    truths: Rows,
    settings: String,
}

impl<'a> Experiment<'a> {
    /// Tests on 10,000 fresh rows from the analysis's distribution.
    pub fn new(program: &'a Program, analysis: &'a Analysis, options: CompareOptions) -> Result<Self> {
        let inputs = analysis.test_rows(program, TEST_ROWS, derive(options.seed, "compared rows"))?;
        Self::with_test_rows(program, analysis, options, inputs)
    }

    /// Tests on the caller's rows, which should have no part in the analysis.
    pub fn with_test_rows(
        program: &'a Program,
        analysis: &'a Analysis,
        options: CompareOptions,
        inputs: Rows,
    ) -> Result<Self> {
        let options = options.checked()?;
        // A budget that is out of range is refused before any time is spent on the others.
        options.budgets.iter().try_for_each(|&budget| analysis.plan(options.strategies[0], budget).map(drop))?;
        let truths = program.run(&inputs)?.outputs;
        let settings = digest(program, analysis, &options, &inputs);
        Ok(Self { program, analysis, options, inputs, truths, settings })
    }

    /// With the budgets in rising order, and repeats dropped.
    pub fn options(&self) -> &CompareOptions {
        &self.options
    }

    pub(super) fn settings(&self) -> &str {
        &self.settings
    }

    /// The costliest first, so that no worker is left with a long fit at the end.
    pub(super) fn jobs(&self) -> Vec<Job> {
        let CompareOptions { strategies, budgets, trials, .. } = &self.options;
        let cells = budgets.iter().rev().flat_map(|&budget| (0..*trials).map(move |trial| (budget, trial)));
        cells
            .flat_map(|(budget, trial)| strategies.iter().map(move |&strategy| Job { strategy, budget, trial }))
            .collect()
    }

    /// A job's model, which is the same on every call.
    ///
    /// Strategies share the seed of a budget and trial, so that they differ by allocation and as little as possible by
    /// luck. Other budgets and trials are independent.
    pub fn fit(&self, job: Job, monitor: &dyn Monitor) -> Result<Fit> {
        let options = FitOptions {
            budget: Some(job.budget),
            strategy: Some(job.strategy),
            learner: self.options.learner,
            training: self.options.training.clone(),
            max_cost: self.options.max_cost,
            seed: derive(self.options.seed, &format!("budget {} trial {}", job.budget, job.trial)),
            skip_intervals: true,
            ..FitOptions::default()
        };
        fit(self.program, self.analysis, &mut ProgramLabels(self.program), &options, &Quiet(monitor)).map_err(|error| {
            match error {
                Error::Training(cause) => Error::Training(format!("{job}: {cause}")),
                error => error,
            }
        })
    }

    /// Fits and scores. The monitor is only asked whether to stop.
    pub fn run_job(&self, job: Job, monitor: &dyn Monitor) -> Result<Outcome> {
        let fit = self.fit(job, monitor)?;
        let score = evaluate(&fit.model, &self.inputs, &self.truths)?;
        let paths = score.paths.into_iter().filter_map(|line| {
            Some(PathOutcome {
                labels: fit.model.regions[line.region?].labels,
                path: line.path,
                error: line.errors.error,
            })
        });
        let unscaled = score.outputs.iter().map(|output| output.error / score.outputs.len() as f64 * output.unit);
        Ok(Outcome {
            settings: self.settings.clone(),
            job,
            labels: fit.summary.labels,
            error: score.overall.error,
            unscaled_error: unscaled.sum::<f64>().min(f64::MAX),
            flagged: score.overall.flagged,
            paths: paths.collect(),
        })
    }
}

/// Keeps the progress and notes of hundreds of fits from the user.
struct Quiet<'a>(&'a dyn Monitor);

impl Monitor for Quiet<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

/// Covers everything that an outcome depends on but its job, so more strategies, budgets or trials reuse earlier ones.
///
/// It reads the debug forms because they show every field, private and future ones included.
fn digest(program: &Program, analysis: &Analysis, options: &CompareOptions, test_rows: &Rows) -> String {
    struct Digest(XxHash64);
    impl Write for Digest {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.write(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let options = CompareOptions { strategies: Vec::new(), budgets: Vec::new(), trials: 0, ..options.clone() };
    let (mut digest, version) = (Digest(XxHash64::default()), env!("CARGO_PKG_VERSION"));
    write!(digest, "{version} {program:?} {analysis:?} {options:?}").expect("a digest takes any bytes");
    test_rows.values().iter().for_each(|value| digest.0.write(&value.to_le_bytes()));
    format!("{:016x}", digest.0.finish())
}
