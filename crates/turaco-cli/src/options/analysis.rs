//! Options that set how a program is analysed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use turaco_analysis::{AnalysisOptions, Strategy, Workload};
use turaco_core::{Monitor, Program, Result, program};
use turaco_learn::fit::FitOptions;

use super::values::{assignment, finite, positive_count, strategy};

#[derive(Args)]
pub struct PlanArgs {
    /// The most labels to use [default with a table: every row]
    #[arg(long, value_name = "N", value_parser = positive_count)]
    pub budget: Option<usize>,

    /// How labels are shared between paths [default: adaptive, which is optimal until there are labels; optimal for
    /// the paper's learner]
    #[arg(long, value_parser = strategy())]
    pub strategy: Option<Strategy>,

    #[command(flatten)]
    pub analysis: AnalysisArgs,
}

impl PlanArgs {
    pub fn options(&self) -> FitOptions {
        FitOptions { budget: self.budget, strategy: self.strategy, seed: self.analysis.seed, ..FitOptions::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisArgs {
    /// Takes the input distribution from recorded rows, in place of the program's ranges
    #[arg(long, value_name = "TABLE")]
    workload: Option<PathBuf>,

    /// Path weights by hand, such as ll=0.5,rl=0.1,rr=0.4; a path that is left out gets no samples
    #[arg(long, value_name = "PATH=WEIGHT,...", value_delimiter = ',', value_parser = weighted_path)]
    frequencies: Vec<(program::Path, f64)>,

    /// The probability with which the error bound may fail
    #[arg(long, value_name = "P", value_parser = finite, allow_negative_numbers = true)]
    delta: Option<f64>,

    /// The paper's setting: expands about 0 at scale B, and not about each path's own region
    #[arg(long, value_name = "B", value_parser = finite, allow_negative_numbers = true)]
    beta: Option<f64>,

    /// With beta, uses the paper's rules as published, which are not a bound
    #[arg(long)]
    published: bool,

    /// Fixes every random choice, at any number of threads
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "General")]
    pub seed: u64,
}

impl AnalysisArgs {
    /// Reads the workload, if there is one.
    pub fn options(&self, program: &Program, monitor: &dyn Monitor) -> Result<AnalysisOptions> {
        let workload = self.workload().map(|path| Workload::read(path, program, self.seed, monitor)).transpose()?;
        let Self { beta, published, delta, seed, .. } = *self;
        let frequencies = self.frequencies.clone();
        Ok(AnalysisOptions { beta, published, delta, frequencies, workload: workload.map(Arc::new), seed })
    }

    pub fn workload(&self) -> Option<&Path> {
        self.workload.as_deref()
    }
}

fn weighted_path(text: &str) -> std::result::Result<(program::Path, f64), String> {
    let (path, weight) = assignment(text)?;
    let parsed = program::Path::parse(&path).ok_or(format!("`{path}` is not a path, which is made of l and r"))?;
    Ok((parsed, finite(&weight)?))
}
