//! What every learner hands back.

use turaco_core::graph::Graph;
use turaco_model::{Answer, Network};

#[derive(Clone, Debug, Default)]
pub(crate) struct Served {
    /// One for each output, or none if the stratum is untrained.
    pub answers: Vec<Answer>,
    /// Each output's expected mean absolute error in the user's units, from the training labels alone.
    pub errors: Option<Vec<f64>>,
    /// A few words on the networks.
    pub learner: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Learnt {
    /// The program's graph, with the networks' inputs added.
    pub graph: Graph,
    pub networks: Vec<Network>,
    pub strata: Vec<Served>,
}
