//! What a caller can choose about a fit.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::learn::Training;
use crate::learn::kernel::Idea;
use turaco_analysis::Strategy;
use turaco_core::{Error, Result, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Learner {
    /// Chooses by budget and held-out error.
    #[default]
    Auto,
    /// Wide layers, shaped like the program and solved in closed form.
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
    /// Parts of the closed-form learner to leave out, in order to measure them.
    pub without: Vec<Idea>,
}

impl FitOptions {
    pub fn strategy(&self) -> Strategy {
        self.strategy.unwrap_or(if self.learner == Learner::Paper { Strategy::Optimal } else { Strategy::Adaptive })
    }

    /// The learner, where a recipe's settings make `auto` mean the one that has them.
    pub(super) fn learner(&self) -> Learner {
        if self.learner == Learner::Auto && self.training != Training::default() { Learner::Mlp } else { self.learner }
    }

    /// Refuses what would otherwise fail after labels were paid for.
    pub(super) fn check(&self) -> Result<()> {
        self.training.check()?;
        let problem = match (self.budget, self.target_error) {
            (Some(0), _) => "--budget must be at least 1".to_owned(),
            (Some(budget), _) if budget > limits::BUDGET => {
                format!("--budget is {budget}, but the limit is {}", limits::BUDGET)
            }
            (_, Some(target)) if !(target.is_finite() && target > 0.0) => {
                format!("--target-error must be a positive number, not {target}")
            }
            _ if self.learner == Learner::Kernel && self.training != Training::default() => {
                "--hidden, --steps, --batch, --lr and --loss are for --learner mlp or paper: kernel has no steps"
                    .to_owned()
            }
            _ => return Ok(()),
        };
        Err(Error::options(problem))
    }
}
