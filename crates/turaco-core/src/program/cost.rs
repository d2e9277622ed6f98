//! The work that a program takes for one row, in the unit of [`Graph::nodes_cost`](crate::graph::Graph::nodes_cost).

use super::Problem;
use crate::graph::NodeId;

impl Problem {
    /// Operations that the exact program takes, with both sides of each branch.
    pub fn cost(&self) -> u64 {
        self.graph.cone_cost(&self.output_nodes())
    }

    /// Operations to check that a row is in the domain, and to evaluate these conditions.
    pub fn conditions_cost(&self, conditions: &[NodeId]) -> u64 {
        let roots: Vec<NodeId> = conditions.iter().copied().chain(self.constraint).collect();
        2 * self.inputs.len() as u64 + self.graph.cone_cost(&roots)
    }
}
