//! A trained surrogate: routing, and the networks that it chooses between.

#![deny(missing_docs)]

mod assess;
mod check;
mod corrupt;
mod cost;
#[allow(missing_docs, reason = "not in the public API")]
pub mod family;
mod flag;
mod format;
mod guarantee;
mod interval;
mod jumps;
mod lower;
mod network;
mod predict;
#[allow(missing_docs, reason = "not in the public API")]
pub mod roundings;
#[allow(missing_docs, reason = "not in the public API")]
pub mod routine;
#[allow(missing_docs, reason = "not in the public API")]
pub mod routing;
mod rows;
mod scale;
mod score;
#[allow(missing_docs, reason = "not in the public API")]
pub mod slopes;
mod tensors;
mod verdict;

pub use assess::{Assessment, assess};
pub use family::Body;
pub use flag::{Flag, Gaps, Guard};
pub use format::FORMAT;
pub use guarantee::Guarantee;
pub use interval::{Interval, IntervalPredictor, Intervals, USUAL_LEVEL, USUAL_REACH, Widths};
pub use jumps::Jump;
pub use predict::{Prediction, Predictor, Request};
pub use rows::{Axis, Mixture, Reference};
pub use scale::{Link, OutputScale};
pub use score::{Errors, OutputScore, PathScore, Score, evaluate};
pub use score::{RELATIVE_FLOOR, Spread};
use serde::{Deserialize, Serialize};
pub use verdict::{Verdict, timed_rows, verdict};

use turaco_core::Problem;
use turaco_core::graph::NodeId;
use turaco_core::program::Reach;

/// A member of one family, with the features that it reads and the scaling of what it gives.
#[derive(Clone, Debug)]
pub struct Network {
    /// Number nodes of the model's graph. All scaling and warping of inputs is written there.
    pub inputs: Vec<NodeId>,
    /// From the features to raw outputs.
    pub body: Body,
    /// One for each raw output.
    pub outputs: Vec<OutputScale>,
}

/// Where a region gets one of the program's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// The same value on every row.
    Constant(f64),
    /// An output of a network.
    Network {
        /// An index into the model's networks.
        network: usize,
        /// An index into that network's outputs.
        output: usize,
    },
}

/// A stratum of the inputs, with what answers for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// The rows that it serves.
    pub reach: Reach,
    /// One for each output; none if the region is untrained, so that its rows are flagged.
    pub answers: Vec<Answer>,
    /// Their share of the input distribution.
    pub frequency: f64,
    /// The labels that it was trained on.
    pub labels: usize,
    /// From the training labels alone; nothing where there were too few to tell.
    pub estimated_error: Option<f64>,
}

/// Where the labels came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Truth {
    /// The program itself, which can therefore answer for a flagged row and judge the surrogate.
    Program,
    /// A table or a simulator. The program's own values mean nothing.
    Outside,
}

/// A row whose path is in no region is flagged as untrained.
#[derive(Clone, Debug)]
pub struct Model {
    /// Gives the domain and the routing. Its graph also holds the networks' inputs.
    pub problem: Problem,
    /// No two serve the same row.
    pub regions: Vec<Region>,
    /// Regions may share a network.
    pub networks: Vec<Network>,
    /// Where the labels came from.
    pub truth: Truth,
    /// Something where the distribution came from recorded rows.
    pub reference: Option<Reference>,
    /// If it was fitted to a tolerance. Its regions are then its own, and not the program's paths.
    pub guarantee: Option<Guarantee>,
    /// A row in the domain and on a trained path gets the flag of the first that holds for it.
    pub guards: Vec<Guard>,
    /// Nothing for a fit to a tolerance, and for a model of format 1.
    pub intervals: Option<Intervals>,
    /// Whether it was learnt for errors that are shares of each true value. A stand-in says so in its guarantee.
    pub is_relative: bool,
}

impl Model {
    /// A model that answers no row yet.
    pub fn new(problem: Problem, truth: Truth) -> Self {
        let (regions, networks, guards) = Default::default();
        Self {
            problem,
            regions,
            networks,
            truth,
            reference: None,
            guarantee: None,
            guards,
            intervals: None,
            is_relative: false,
        }
    }

    /// How it flags the rows in its ranges that it does not answer.
    pub fn gaps(&self) -> Gaps {
        Gaps::new(self.guarantee.is_some())
    }
}
