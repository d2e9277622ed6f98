//! What a caller can choose about a fit.

use serde::{Deserialize, Serialize};
use turaco_analysis::{Design, Strategy};
use turaco_core::{Error, Result, choices, limits, message, option, option_set};
use turaco_nn::Loss;

choices! {
    /// Which families of models may serve a fit.
    #[derive(Default, Deserialize)]
    Learner {
        /// Gaussian processes, and compact networks where they are expected to do better.
        #[default]
        Auto "auto",
        /// Gaussian processes, with covariances shaped like the program.
        Kernel "kernel",
        /// A compact smooth network for each path.
        Mlp "mlp",
        /// The paper's recipe.
        Paper "paper",
    }
}

/// What a caller can choose about a fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitOptions {
    /// Needed unless the labels are a table or there is a target.
    pub budget: Option<usize>,
    /// By default adaptive, and optimal for the paper's learner.
    pub strategy: Option<Strategy>,
    /// Which families of models may serve.
    pub learner: Learner,
    /// Changes to the recipe of a dense network.
    pub training: Training,
    /// Stop once the estimated error is below this.
    pub target_error: Option<f64>,
    /// Makes errors and the target shares of each true value.
    #[serde(default)]
    pub relative: bool,
    /// Keeps a rough program's own values from a fit to outside labels, which then reads only its branches and shape.
    #[serde(default)]
    pub shape_only: bool,
    /// Leaves the model without intervals, which saves time where only its error is wanted.
    #[serde(default)]
    pub skip_intervals: bool,
    /// The most work that a row may take, in the unit of [`Model::cost`](turaco_model::Model::cost).
    pub max_cost: Option<u64>,
    /// The same seed gives the same model, on any number of threads.
    pub seed: u64,
}

impl FitOptions {
    /// The strategy, with its default filled in.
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

/// Changes to the recipe of a dense network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Units in a hidden layer.
    pub hidden: Option<usize>,
    /// Steps of the optimiser.
    pub steps: Option<usize>,
    /// Rows in each step of Adam.
    pub batch: Option<usize>,
    /// Adam's step size.
    pub learning_rate: Option<f64>,
    /// What training minimises.
    pub loss: Option<Loss>,
}

impl Training {
    /// Call this before paying for labels.
    pub fn check(&self) -> Result<()> {
        let counts = [("hidden", self.hidden), ("steps", self.steps), ("batch", self.batch)];
        if let Some((name, _)) = counts.into_iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::invalid(name, "at least 1", 0));
        }
        Error::check_limit("hidden", limits::HIDDEN_UNITS, self.hidden.unwrap_or(0))?;
        match self.learning_rate.filter(|rate| !(rate.is_finite() && *rate > 0.0)) {
            Some(rate) => Err(Error::invalid("lr", "a positive number", rate)),
            None => Ok(()),
        }
    }

    /// The name of the first option that is set.
    fn first_change(&self) -> Option<&'static str> {
        let Self { hidden, steps, batch, learning_rate, loss } = self;
        let set = [hidden.is_some(), steps.is_some(), batch.is_some(), learning_rate.is_some(), loss.is_some()];
        ["hidden", "steps", "batch", "lr", "loss"].into_iter().zip(set).find_map(|(name, set)| set.then_some(name))
    }
}
