//! The work that a program takes for one row, in the unit of [`Graph::nodes_cost`](crate::graph::Graph::nodes_cost).

use super::Problem;
use crate::graph::NodeId;

impl Problem {
    /// Operations that the exact program takes, with both sides of each branch.
    pub fn cost(&self) -> u64 {
        self.graph.cone_cost(&self.output_nodes())
    }

    /// The most that a model with this many regions spends on a row before it reaches a network.
    pub fn routing_cost(&self, regions: usize) -> u64 {
        let conditions: Vec<NodeId> = self.sites.iter().map(|site| site.condition).collect();
        self.conditions_cost(&conditions) + (regions * conditions.len()) as u64
    }

    /// Operations to check that a row is in the domain, and to evaluate these conditions.
    pub fn conditions_cost(&self, conditions: &[NodeId]) -> u64 {
        let roots: Vec<NodeId> = conditions.iter().copied().chain(self.constraint).collect();
        2 * self.inputs.len() as u64 + self.graph.cone_cost(&roots)
    }
}
