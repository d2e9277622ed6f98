//! Trained networks that belong to no model yet, so that they can be made side by side and compared.

use std::sync::Arc;

use turaco_core::Rows;
use turaco_core::graph::Graph;
use turaco_model::routing::networks_of;
use turaco_model::{Answer, Network};

/// A network with a graph of its own, which computes its inputs from the model's.
#[derive(Clone, Debug)]
pub struct PortableNetwork {
    /// Holds the network's inputs.
    pub graph: Graph,
    /// Its inputs are nodes of `graph`.
    pub network: Network,
}

impl PortableNetwork {
    /// A copy of one of a model's networks.
    pub fn new(network: &Network, graph: &Graph) -> Self {
        let mut own = Graph::default();
        Self { network: Network { inputs: own.import(graph, &network.inputs), ..network.clone() }, graph: own }
    }

    /// The same network, reading its inputs from `graph`.
    pub fn install(&self, graph: &mut Graph) -> Network {
        Network { inputs: graph.import(&self.graph, &self.network.inputs), ..self.network.clone() }
    }

    /// See [`Network::cost`].
    pub fn cost(&self) -> u64 {
        self.network.cost(&self.graph)
    }

    /// The outputs in the user's units, computed in `f64`.
    pub fn predict(&self, inputs: &Rows) -> Rows {
        self.network.predict(&self.graph, inputs)
    }
}

/// A function from a row of inputs to a row of outputs.
#[derive(Clone, Debug, Default)]
pub struct StandIn {
    /// Stand-ins for different strata may share a network.
    pub networks: Vec<Arc<PortableNetwork>>,
    /// One for each output. They count among `networks`.
    pub answers: Vec<Answer>,
}

impl StandIn {
    /// Adds a network, and gives its index.
    pub(crate) fn add(&mut self, network: Arc<PortableNetwork>) -> usize {
        self.networks.push(network);
        self.networks.len() - 1
    }

    /// Operations for one row, without routing.
    pub fn cost(&self) -> u64 {
        networks_of(&self.answers).into_iter().map(|network| self.networks[network].cost()).sum()
    }

    /// The outputs, with each network computed by `run`, such as [`PortableNetwork::predict`].
    pub fn predict(&self, inputs: &Rows, run: impl Fn(&PortableNetwork, &Rows) -> Rows) -> Rows {
        let results: Vec<Rows> = self.networks.iter().map(|network| run(network, inputs)).collect();
        let value = |row: usize, answer: Answer| match answer {
            Answer::Constant(value) => value,
            Answer::Network { network, output } => results[network].row(row)[output],
        };
        let values = (0..inputs.len()).flat_map(|row| self.answers.iter().map(move |&answer| value(row, answer)));
        Rows::from_values(values.collect(), self.answers.len())
    }
}

impl From<PortableNetwork> for StandIn {
    /// Answers with each of the network's outputs.
    fn from(network: PortableNetwork) -> Self {
        let answers = (0..network.network.outputs.len()).map(|output| Answer::Network { network: 0, output });
        Self { answers: answers.collect(), networks: vec![Arc::new(network)] }
    }
}
