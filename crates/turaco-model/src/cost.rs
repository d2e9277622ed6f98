//! The work that one row takes, counted in operations: an addition, a multiplication or a comparison is one.

use turaco_nn::kernel::{Profile, Term};
use turaco_nn::{Activation, Kernel, Mlp};

use super::routing::{Routing, networks_of};
use super::{Body, Link, Model, Network};
use turaco_core::Result;
use turaco_core::graph::{ELEMENTARY, Graph, NodeId, SLOW};

impl Model {
    /// Operations for the costliest row that is not flagged, routing included.
    pub fn cost(&self) -> Result<u64> {
        self.check()?;
        Ok(self.cost_with(&Routing::new(self)?))
    }

    pub(super) fn cost_with(&self, routing: &Routing) -> u64 {
        let graph = &self.problem.graph;
        let networks: Vec<u64> = self.networks.iter().map(|network| network.cost(graph)).collect();
        let groups = routing.groups.iter().map(|answers| networks_of(answers).iter().map(|&at| networks[at]).sum());
        let conditions: Vec<NodeId> = routing.conditions().collect();
        self.problem.conditions_cost(&conditions) + routing.forks.len() as u64 + groups.max().unwrap_or(0)
    }
}

impl Network {
    /// Operations for one row, in the unit of [`Model::cost`], from the program's inputs to the scaled outputs.
    pub fn cost(&self, graph: &Graph) -> u64 {
        let links = self.outputs.iter().map(|output| match output.link {
            Link::Identity => 2,
            Link::Exp | Link::NegativeExp => 3 + ELEMENTARY,
        });
        graph.cone_cost(&self.inputs) + self.body.cost() + links.sum::<u64>()
    }
}

impl Body {
    /// Operations for one row, in the unit of [`Model::cost`], from the network's inputs to its raw outputs.
    pub fn cost(&self) -> u64 {
        match self {
            Self::Mlp(mlp) => mlp_cost(mlp),
            Self::Kernel(Kernel { terms }) => terms.iter().map(term_cost).sum(),
        }
    }
}

fn mlp_cost(mlp: &Mlp) -> u64 {
    let activation = match mlp.activation {
        Activation::Relu => 1,
        Activation::Rational => 5 + SLOW,
    };
    let hidden: usize = mlp.layers.iter().rev().skip(1).map(|layer| layer.biases.len()).sum();
    mlp.layers.iter().map(|layer| 2 * layer.weights.len() as u64).sum::<u64>() + hidden as u64 * activation
}

fn term_cost(term: &Term) -> u64 {
    let powers: u64 = term.powers.iter().map(|power| 2 + u64::from(power.degree)).sum();
    let profile = match term.profile {
        _ if term.radial.is_empty() => 0,
        Profile::Gaussian => ELEMENTARY + 1,
        Profile::Matern => ELEMENTARY + SLOW + 5,
    };
    term.weights.len() as u64 * (powers + 3 * term.radial.len() as u64 + profile + 1) + 2
}
