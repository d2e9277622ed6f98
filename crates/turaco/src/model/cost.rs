//! The work that one row takes, counted in operations: an addition, a multiplication or a comparison is one.

use turaco_nn::kernel::{Profile, Term};
use turaco_nn::{Activation, Kernel, Mlp};

use super::routing::{Routing, networks_of};
use super::{Body, Link, Model, Network};
use crate::graph::{Binary, Graph, Node, NodeId, Unary};
use crate::{Program, Result};

/// A division or a square root.
const SLOW: u64 = 4;
/// An exponential, a logarithm, a sine or the like: about the operations in its polynomial.
const ELEMENTARY: u64 = 20;

impl Model {
    /// Operations for the costliest row that is not flagged, routing included.
    pub fn cost(&self) -> Result<u64> {
        self.check()?;
        Ok(self.cost_with(&Routing::new(self)?))
    }

    pub(super) fn cost_with(&self, routing: &Routing) -> u64 {
        let graph = &self.program.graph;
        let networks: Vec<u64> = self.networks.iter().map(|network| network.cost(graph)).collect();
        let groups = routing.groups.iter().map(|answers| networks_of(answers).iter().map(|&at| networks[at]).sum());
        let conditions: Vec<NodeId> = routing.conditions().collect();
        routing_cost(&self.program, &conditions) + routing.forks.len() as u64 + groups.max().unwrap_or(0)
    }
}

impl Program {
    /// Operations that the exact program takes, in the unit of [`Model::cost`], with both sides of each branch.
    pub fn cost(&self) -> u64 {
        cone_cost(&self.graph, &self.output_nodes())
    }

    /// The most that a model with this many regions spends on a row before it reaches a network.
    pub fn routing_cost(&self, regions: usize) -> u64 {
        let conditions: Vec<NodeId> = self.sites.iter().map(|site| site.condition).collect();
        routing_cost(self, &conditions) + (regions * conditions.len()) as u64
    }
}

impl Network {
    /// Operations for one row, in the unit of [`Model::cost`], from the program's inputs to the scaled outputs.
    pub fn cost(&self, graph: &Graph) -> u64 {
        let links = self.outputs.iter().map(|output| match output.link {
            Link::Identity => 2,
            Link::Exp | Link::NegativeExp => 3 + ELEMENTARY,
        });
        cone_cost(graph, &self.inputs) + self.body.cost() + links.sum::<u64>()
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

fn routing_cost(program: &Program, conditions: &[NodeId]) -> u64 {
    let roots: Vec<NodeId> = conditions.iter().copied().chain(program.constraint).collect();
    2 * program.inputs.len() as u64 + cone_cost(&program.graph, &roots)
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

fn cone_cost(graph: &Graph, roots: &[NodeId]) -> u64 {
    nodes_cost(graph, graph.cone(roots, |id| graph.folded(id)))
}

/// Operations of these nodes alone, without their operands.
pub(crate) fn nodes_cost(graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> u64 {
    let cost = |id| match graph.folded(id) {
        Node::Input(_) | Node::Number(_) | Node::Truth(_) => 0,
        Node::Compare(..) | Node::Logic(..) | Node::Not(_) | Node::Select(..) => 1,
        Node::Unary(Unary::Neg | Unary::Floor, _) | Node::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) => 1,
        Node::Unary(Unary::Sqrt, _) | Node::Binary(Binary::Div, ..) => SLOW,
        Node::Unary(Unary::Sin | Unary::Cos | Unary::Tan | Unary::Asin | Unary::Acos | Unary::Atan, _)
        | Node::Unary(Unary::Sinh | Unary::Cosh | Unary::Tanh | Unary::Exp | Unary::Ln | Unary::Log1p, _)
        | Node::Binary(Binary::Atan2, ..) => ELEMENTARY,
        Node::Binary(Binary::Pow, ..) => 2 * ELEMENTARY,
    };
    nodes.into_iter().map(cost).sum()
}
