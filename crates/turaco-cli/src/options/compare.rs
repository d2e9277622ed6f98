//! The options of a comparison.

use clap::Args;
use turaco_analysis::Strategy;
use turaco_workflow::compare::CompareOptions;

use super::analysis::AnalysisArgs;
use super::learner::LearnerArgs;
use super::values::{positive_count, strategy};

#[derive(Args)]
pub struct CompareArgs {
    /// The first is measured against each of the others
    #[arg(long, alias = "strategy", value_delimiter = ',', value_parser = strategy())]
    #[arg(default_values_t = CompareOptions::default().strategies)]
    strategies: Vec<Strategy>,

    /// The numbers of labels to try
    #[arg(long, alias = "budget", value_name = "N,N", value_delimiter = ',', value_parser = positive_count)]
    #[arg(default_values_t = CompareOptions::default().budgets)]
    budgets: Vec<usize>,

    /// Fits of each strategy at each budget
    #[arg(long, value_name = "N", value_parser = positive_count, default_value_t = CompareOptions::default().trials)]
    trials: usize,

    #[command(flatten)]
    learner: LearnerArgs,

    #[command(flatten)]
    pub analysis: AnalysisArgs,
}

impl CompareArgs {
    pub fn options(&self) -> CompareOptions {
        CompareOptions {
            strategies: self.strategies.clone(),
            budgets: self.budgets.clone(),
            trials: self.trials,
            learner: self.learner.learner,
            training: self.learner.training(),
            max_cost: self.learner.max_cost,
            seed: self.analysis.seed,
        }
    }
}
