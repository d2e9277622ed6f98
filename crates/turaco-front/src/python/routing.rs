//! The branches and the domain that a program is left with.

use rustc_hash::FxHashMap;

use super::Reader;
use turaco_core::Program;
use turaco_core::graph::{Graph, Logic, Node, NodeId};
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
        let mut is_settled = FxHashMap::default();
        program.sites.retain(|site| {
            let is_kept = !is_late[site.condition.index()] && follows(graph, site.reached, &mut is_settled);
            let plain = if let Node::Not(inner) = graph.node(site.condition) { inner } else { site.condition };
            is_settled.extend([site.condition, plain].map(|id| (id, true)).into_iter().filter(|_| is_kept));
            is_kept
        });
        for raises in std::mem::take(&mut self.raises).into_iter().filter(|raises| !is_late[raises.index()]) {
            let holds = self.builder.not(raises);
            let earlier = self.builder.program().constraint;
            self.builder.program_mut().constraint =
                Some(earlier.map_or(holds, |earlier| self.builder.logic(Logic::And, earlier, holds)));
        }
    }
}

/// Whether a truth value follows from the conditions of the path so far. A site needs that of its `reached`.
fn follows(graph: &Graph, id: NodeId, known: &mut FxHashMap<NodeId, bool>) -> bool {
    if let Some(&follows) = known.get(&id) {
        return follows;
    }
    let node = graph.folded(id);
    let is_logic = matches!(node, Node::Truth(_) | Node::Not(_) | Node::Logic(..));
    let follows = is_logic && node.operands().all(|operand| follows(graph, operand, known));
    *known.entry(id).or_insert(follows)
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
