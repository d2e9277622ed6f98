//! Options that set how a surrogate is learnt.

use clap::Args;
use turaco_learn::fit::{Learner, Loss, Training};

use super::values::{finite, one_of};

#[derive(Args)]
#[command(next_help_heading = "Learner")]
pub struct LearnerArgs {
    /// kernel is a Gaussian process, mlp a compact smooth network, and paper the paper's recipe
    #[arg(long, default_value = "auto", value_parser = one_of(Learner::ALL, Learner::name))]
    pub learner: Learner,

    /// Units in a hidden layer
    #[arg(long, value_name = "N")]
    hidden: Option<usize>,

    /// Training steps
    #[arg(long, value_name = "N")]
    steps: Option<usize>,

    /// Rows in a training step
    #[arg(long, value_name = "N")]
    batch: Option<usize>,

    /// Adam's learning rate
    #[arg(long, value_name = "RATE", value_parser = finite, allow_negative_numbers = true)]
    lr: Option<f64>,

    /// What training minimises
    #[arg(long, value_parser = one_of(Loss::ALL, Loss::name))]
    loss: Option<Loss>,

    /// The most operations that a row may take, routing included
    #[arg(long, value_name = "OPERATIONS")]
    pub max_cost: Option<u64>,
}

impl LearnerArgs {
    pub fn training(&self) -> Training {
        let Self { hidden, steps, batch, lr, loss, .. } = *self;
        Training { hidden, steps, batch, learning_rate: lr, loss }
    }
}
