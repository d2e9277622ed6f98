//! What a caller can choose about a fit.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use turaco_analysis::{Design, Strategy};
use turaco_core::{Error, Result, limits, message, option, option_set};

use crate::dense::Training;

/// Which families of models may serve a fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Learner {
    /// Gaussian processes, and compact networks where they are expected to do better.
    #[default]
    Auto,
    /// Gaussian processes, with covariances shaped like the program.
    Kernel,
    /// A compact smooth network for each path.
    Mlp,
    /// The paper's recipe.
    Paper,
}

impl Learner {
    pub const ALL: [Self; 4] = [Self::Auto, Self::Kernel, Self::Mlp, Self::Paper];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Kernel => "kernel",
            Self::Mlp => "mlp",
            Self::Paper => "paper",
        }
    }
}

impl FromStr for Learner {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown =
            || Error::options(format!("no learner is called `{name}`: {}", Self::ALL.map(Self::name).join(", ")));
        Self::ALL.into_iter().find(|learner| learner.name() == name).ok_or_else(unknown)
    }
}

/// What a caller can choose about a fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitOptions {
    /// Needed unless the labels are a table or there is a target.
    pub budget: Option<usize>,
    /// By default adaptive, and optimal for the paper's learner.
    pub strategy: Option<Strategy>,
    pub learner: Learner,
    pub training: Training,
    /// Stop once the estimated error is below this.
    pub target_error: Option<f64>,
    /// The most work that a row may take, in the unit of [`Model::cost`](turaco_model::Model::cost).
    pub max_cost: Option<u64>,
    pub seed: u64,
}

impl FitOptions {
    pub fn strategy(&self) -> Strategy {
        self.strategy.unwrap_or(if self.learner == Learner::Paper { Strategy::Optimal } else { Strategy::Adaptive })
    }

    /// The learner, where a recipe's settings make `auto` mean the one that has them.
    pub(crate) fn learner(&self) -> Learner {
        if self.learner == Learner::Auto && self.training != Training::default() { Learner::Mlp } else { self.learner }
    }

    /// The paper draws at random. Every other learner does better with rows that fill the space.
    pub(crate) fn design(&self) -> Design {
        if self.learner == Learner::Paper { Design::Random } else { Design::SpaceFilling }
    }

    /// Refuses what would otherwise fail after labels were paid for.
    pub(crate) fn check(&self) -> Result<()> {
        self.training.check()?;
        if self.budget == Some(0) {
            return Err(Error::invalid("budget", "at least 1", 0));
        }
        Error::check_limit("budget", limits::BUDGET, self.budget.unwrap_or(0))?;
        if let Some(target) = self.target_error.filter(|target| !(target.is_finite() && *target > 0.0)) {
            return Err(Error::invalid("target_error", "a positive number", target));
        }
        match self.training.first_change().filter(|_| self.learner == Learner::Kernel) {
            Some(name) => {
                let others = message![option(name), " is for ", option_set("learner", "mlp"), " or paper"];
                Err(Error::options(others.then(": a Gaussian process is solved, and has no steps of training")))
            }
            None => Ok(()),
        }
    }
}
