//! The main job: from a program and a budget of labels to a model.

mod options;

pub use options::{FitOptions, Learner};
use serde::Serialize;

pub use crate::learn::{Loss, Training};
use crate::{Model, Result, Rows};

/// Something costly that gives the true outputs.
pub trait Simulator {
    /// One row of outputs for each input row, in order. A row with NaN in it has failed.
    fn label(&mut self, inputs: &Rows) -> Result<Rows>;
}

/// Where labels come from.
pub enum Labels<'a> {
    Program,
    /// Finite rows that are already paid for.
    Table {
        inputs: &'a Rows,
        outputs: &'a Rows,
    },
    Simulator(&'a mut dyn Simulator),
}

/// One line of a fit's table: a path, or the pool of paths that share a network.
#[derive(Clone, Debug, Serialize)]
pub struct PathSummary {
    pub path: String,
    pub frequency: f64,
    pub complexity: Option<f64>,
    pub samples: usize,
    /// A few words on the networks that serve it.
    pub learner: String,
    /// On fresh rows, where the program gave the labels.
    pub error: Option<f64>,
    pub estimated_error: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The count used.
    pub labels: usize,
    /// Nothing where it is an estimate and there were too few labels to make one.
    pub error: Option<f64>,
    pub error_is_estimate: bool,
    pub estimated_error: Option<f64>,
    /// The deviation of each output's noise in the user's units, where the labels came from outside.
    pub noise: Option<Vec<f64>>,
    pub failed_rows: usize,
    pub paths: Vec<PathSummary>,
}

pub struct Fit {
    pub model: Model,
    pub summary: Summary,
    /// The labels that were used.
    pub inputs: Rows,
    pub outputs: Rows,
}
