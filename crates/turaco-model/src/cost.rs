//! The work that one row takes, counted in operations: an addition, a multiplication or a comparison is one.

use turaco_core::Result;
use turaco_core::graph::{Graph, NodeId};

use super::family::Family;
use super::routine::{Builder, GIVEN};
use super::routing::{Routing, networks_of};
use super::{Body, Model, Network, OutputScale};

impl Model {
    /// Operations for the costliest row that is not flagged, routing and guards included. Intervals are extra.
    pub fn cost(&self) -> Result<u64> {
        self.check()?;
        Ok(self.cost_with(&Routing::new(self)?))
    }

    pub(super) fn cost_with(&self, routing: &Routing) -> u64 {
        let graph = &self.problem.graph;
        let mut networks = vec![0; self.networks.len()];
        networks_of(&routing.groups.concat()).into_iter().for_each(|at| networks[at] = self.networks[at].cost(graph));
        let groups = routing.groups.iter().map(|answers| networks_of(answers).iter().map(|&at| networks[at]).sum());
        let conditions: Vec<NodeId> =
            routing.conditions().chain(self.guards.iter().map(|guard| guard.condition)).collect();
        self.problem.conditions_cost(&conditions) + conditions.len() as u64 + groups.max().unwrap_or(0)
    }
}

impl Network {
    /// Operations for one row, in the unit of [`Model::cost`], from the program's inputs to the scaled outputs.
    pub fn cost(&self, graph: &Graph) -> u64 {
        graph.cone_cost(&self.inputs) + self.body.scaled_cost(&self.outputs)
    }
}

impl Body {
    /// Operations for one row, in the unit of [`Model::cost`], from the network's inputs to its raw outputs.
    pub fn cost(&self) -> u64 {
        self.scaled_cost(&[])
    }

    /// Counted on the lowering, whose loops stay loops, so this takes about as long as copying the weights.
    fn scaled_cost(&self, scales: &[OutputScale]) -> u64 {
        let mut builder = Builder::counting(self.features());
        let features = builder.elements(GIVEN);
        let mut outputs: Vec<NodeId> =
            self.lower(&mut builder, &features, "", false).iter().map(|raw| raw.value).collect();
        for (output, scale) in outputs.iter_mut().zip(scales) {
            *output = scale.lower(&mut builder, *output).0;
        }
        builder.finish(&outputs).cost()
    }
}
