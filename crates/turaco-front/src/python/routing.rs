//! The branches and the domain that a program is left with.

use super::Reader;
use turaco_core::Program;
use turaco_core::graph::{Graph, Logic, Node};
use turaco_core::program::Decisions;

impl Reader<'_> {
    /// A row must find its path and its domain without running a loop to convergence. So a branch that depends on such a
    /// loop adds no letter, and an exception that does leaves its rows in the domain, with no value.
    pub fn settle_routing(&mut self) {
        let program = self.builder.program_mut();
        let (graph, mut is_late) = (&program.graph, Vec::<bool>::with_capacity(program.graph.len()));
        for id in graph.ids() {
            is_late
                .push(self.unrouted.contains(&id) || graph.node(id).operands().any(|operand| is_late[operand.index()]));
        }
        if !self.unrouted.is_empty() {
            // Whether a site is reached must follow from the conditions of the sites that are kept.
            let mut is_settled = vec![false; graph.len()];
            program.sites.iter().for_each(|site| is_settled[site.condition.index()] = !is_late[site.condition.index()]);
            for id in graph.ids() {
                let is_logic = matches!(graph.node(id), Node::Truth(_) | Node::Not(_) | Node::Logic(..));
                is_settled[id.index()] |=
                    is_logic && graph.node(id).operands().all(|operand| is_settled[operand.index()]);
            }
            program.sites.retain(|site| is_settled[site.reached.index()] && !is_late[site.condition.index()]);
        }
        for raises in std::mem::take(&mut self.raises).into_iter().filter(|raises| !is_late[raises.index()]) {
            let holds = self.builder.not(raises);
            let earlier = self.builder.program().constraint;
            self.builder.program_mut().constraint =
                Some(earlier.map_or(holds, |earlier| self.builder.logic(Logic::And, earlier, holds)));
        }
    }
}

/// Drops the nodes that nothing needs, such as those of tests that were only looked at.
pub(super) fn without_waste(mut program: Program) -> Program {
    let roots = [program.output_nodes(), program.routing_nodes(), Vec::from_iter(program.constraint)].concat();
    let mut graph = Graph::default();
    let mut copies = program.specialise(&Decisions::default(), &roots, &mut graph).into_iter();
    program.outputs.iter_mut().for_each(|output| output.node = copies.next());
    for node in program.sites.iter_mut().flat_map(|site| [&mut site.reached, &mut site.condition]) {
        *node = copies.next().unwrap_or(*node);
    }
    Program { graph, constraint: copies.next(), ..program }
}
