//! Functions that only labels can tell.

use super::{Builder, Value};
use turaco_core::Result;
use turaco_core::graph::{Binary, Node};

impl Builder<'_> {
    /// Some function of these numbers. Its place in the source tells it from others, so a helper or a loop that calls
    /// it again has the same function.
    pub fn unknown(&mut self, arguments: &[Value]) -> Result<Value> {
        self.unknown_named(f64::from(self.span.start), arguments)
    }

    /// The same, for a front end that has its own numbers to tell the functions apart.
    pub fn unknown_named(&mut self, name: f64, arguments: &[Value]) -> Result<Value> {
        let place = self.number(name);
        let mut leaves: Vec<_> = arguments.iter().flat_map(Value::leaves).collect();
        self.check_extent(leaves.len(), 1)?;
        if leaves.is_empty() {
            leaves.push(self.number(0.0));
        }
        let mut call = place;
        for leaf in leaves {
            let argument = self.as_number(&leaf.into())?;
            call = self.binary(Binary::Unknown, call, argument);
        }
        Ok(call.into())
    }

    /// Every condition must be computed for a row that has no label.
    pub(super) fn refuse_unknown_conditions(&self) -> Result<()> {
        let (program, graph) = (&self.program, &self.program.graph);
        let roots = [program.output_nodes(), program.routing_nodes(), Vec::from_iter(program.constraint)].concat();
        if graph.find_unknown(&roots).is_none() {
            return Ok(());
        }
        let mut is_unknown = vec![false; graph.len()];
        for id in graph.cone(&roots, |id| graph.node(id)) {
            let node = graph.node(id);
            is_unknown[id.index()] = matches!(node, Node::Binary(Binary::Unknown, ..))
                || node.operands().any(|operand| is_unknown[operand.index()]);
            if is_unknown[id.index()] && node.is_truth() {
                let problem = "this branches on a value of `unknown`, which only labels can tell";
                let advice = "test the inputs instead, or let the `unknown` stand for the whole result";
                return Err(self.source.error(graph.span(id), problem, advice));
            }
        }
        Ok(())
    }
}
