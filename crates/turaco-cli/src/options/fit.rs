//! The options of a fit, apart from what names its program, its labels and its model.

use std::path::PathBuf;

use clap::Args;
use turaco_core::program::Bounds;
use turaco_core::{Error, Result, message, option};
use turaco_export::Precision;
use turaco_learn::fit::FitOptions;
use turaco_learn::simulator::{JournalFile, SimulatorOptions};
use turaco_workflow::Goal;

use super::analysis::PlanArgs;
use super::learner::LearnerArgs;
use super::values::{bounds, bytes, finite, one_of, positive_count};

pub const OUTSIDE: &str = "Outside labels";

#[derive(Args)]
pub struct FitArgs {
    /// Finds the fastest stand-in whose worst error is at most this, in each output's standard deviations
    /// [default: 1e-4, unless there is a budget, a target or outside labels]
    #[arg(long, value_name = "E", value_parser = finite, allow_negative_numbers = true)]
    tolerance: Option<f64>,

    /// Makes errors, targets and tolerances shares of each true value
    #[arg(long)]
    relative: bool,

    /// With outside labels, reads only a program's branches and shape, and never tries its values as a rough model
    #[arg(long)]
    shape_only: bool,

    /// A range that a learnt model's predictions of an output never leave: y=0.., y=..1 or y=0..1. Repeats
    #[arg(long, value_name = "NAME=RANGE", value_parser = bounds)]
    bounds: Vec<(String, Bounds)>,

    /// The most bytes in a model that is fitted to a tolerance, such as 500kB [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_size: Option<usize>,

    /// With f32, the tolerance also holds for an export in f32 [default: f64, and f32 for a shader function]
    #[arg(long, ignore_case = true, value_parser = one_of(Precision::ALL, Precision::name))]
    precision: Option<Precision>,

    /// About how long one call of the function takes; a fit to a tolerance calls a slow one less often
    /// [default: 1e-6 for compiled code, and 1e-5 for Python]
    #[arg(long, value_name = "SECONDS", value_parser = finite, allow_negative_numbers = true)]
    call_time: Option<f64>,

    /// Stops once the estimated mean error is below this, in each output's standard deviations
    #[arg(long, value_name = "E", value_parser = finite, allow_negative_numbers = true)]
    target_error: Option<f64>,

    /// Also writes an HTML page with the errors, and predicted against true values
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    pub plan: PlanArgs,

    #[command(flatten)]
    learner: LearnerArgs,

    /// The journal of a simulator's paid labels, from all of which a fit starts
    #[arg(long, value_name = "FILE", help_heading = OUTSIDE)]
    pub labels: Option<PathBuf>,

    /// Reuses the journal without first running two of its rows again
    #[arg(long, help_heading = OUTSIDE)]
    trust_labels: bool,

    /// A simulator's batches that run at once [default: 1]
    #[arg(long, value_name = "N", value_parser = positive_count, help_heading = OUTSIDE)]
    pub jobs: Option<usize>,

    /// Rows in a simulator's batch [default: 25 or more]
    #[arg(long, value_name = "N", value_parser = positive_count, help_heading = OUTSIDE)]
    batch_rows: Option<usize>,

    /// The longest that a simulator's batch, or a compiled function, may go without giving a row
    /// [default: no limit, and 10 for a compiled function]
    #[arg(long, value_name = "SECONDS", value_parser = finite, help_heading = OUTSIDE)]
    pub timeout: Option<f64>,
}

impl FitArgs {
    pub fn goal(&self) -> Goal {
        let Self { tolerance, relative, max_size, precision, call_time, target_error, shape_only, .. } = *self;
        let LearnerArgs { learner, max_cost, .. } = self.learner;
        let training = self.learner.training();
        let learning = FitOptions { learner, training, target_error, max_cost, shape_only, ..self.plan.options() };
        let bounds = self.bounds.clone();
        Goal { learning, tolerance, relative, bounds, max_size, precision, call_time, arguments: String::new() }
    }

    /// `unnamed` is the journal unless one is named.
    pub fn simulator(&self, unnamed: JournalFile) -> SimulatorOptions {
        let Self { trust_labels, jobs, batch_rows, timeout, .. } = *self;
        let journal = self.labels.clone().map_or(unnamed, JournalFile::Named);
        SimulatorOptions { journal, trust_journal: trust_labels, jobs: jobs.unwrap_or(1), batch_rows, timeout }
    }

    /// For a fit with no simulator: refuses a simulator's options. A compiled function has a timeout too.
    pub fn check_without_simulator(&self, is_compiled: bool) -> Result<()> {
        let given = [
            ("labels", self.labels.is_some()),
            ("trust_labels", self.trust_labels),
            ("jobs", self.jobs.is_some()),
            ("batch_rows", self.batch_rows.is_some()),
            ("timeout", self.timeout.is_some() && !is_compiled),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given) {
            Some((name, _)) => Err(Error::options(message![option(name), " needs ", option("simulator")])),
            None => Ok(()),
        }
    }
}
