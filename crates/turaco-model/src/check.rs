//! What must hold of a model for prediction and export to be safe. A file is trusted with none of it.

use rustc_hash::FxHashSet;

use super::corrupt::{finite, require};
use super::family::Family;
use super::{Answer, Intervals, Model, Network, Reach, Truth};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::limits::MODEL_ROUTING;
use turaco_core::program::{Bounds, Distribution, Path};
use turaco_core::{Error, Problem, Result};

/// Past this, the quantiles of a Tukey lambda distribution overflow or lose their digits.
const GREATEST_SHAPE: f64 = 10.0;

impl Model {
    /// Fails unless the model is safe to run: every index in range, and every size in agreement.
    pub fn check(&self) -> Result<()> {
        check_problem(&self.problem)?;
        let (inputs, outputs) = (self.problem.inputs.len(), self.problem.outputs.len());
        require!(
            self.problem.c_signature.as_ref().is_none_or(|signature| signature.is_sound(inputs, outputs)),
            "its C signature does not match its inputs and outputs"
        );
        require!(
            self.truth != Truth::Program || self.problem.has_values(),
            "its labels came from a program that it lacks"
        );
        self.guarantee.iter().try_for_each(|guarantee| guarantee.check(&self.problem))?;
        self.networks.iter().try_for_each(|network| check_network(network, &self.problem.graph))?;
        let (regions, nodes) = (self.regions.len(), self.problem.graph.len() + self.problem.sites.len());
        if regions.saturating_mul(nodes) > MODEL_ROUTING {
            return Err(Error::Model(format!(
                "the model has {regions} regions in a program of {nodes} operations; their product may be at most \
                 {MODEL_ROUTING}"
            )));
        }
        let mut named = FxHashSet::default();
        for region in &self.regions {
            let path = match &region.reach {
                Reach::Path(path) => Some(path.as_str()),
                Reach::Rest => None,
            };
            require!(path.is_none_or(|path| Path::parse(path).is_some()), "a path has letters besides l and r");
            require!(named.insert(path), "two regions take the same path");
            require!(region.frequency.is_finite(), "a region's frequency is not finite");
            self.check_answers(&region.answers, "answer")?;
        }
        for guard in &self.guards {
            require!(is_truth(&self.problem.graph, guard.condition), "a guard's condition is not a truth value");
            require!(guard.flag.is_guarded(), "a guard has the flag {}", guard.flag.name());
        }
        if let Some(Intervals { deviations, tails }) = &self.intervals {
            require!(self.guarantee.is_none(), "it has both a tolerance and intervals");
            require!(deviations.len() == regions, "its intervals do not match its regions");
            deviations.iter().try_for_each(|answers| self.check_answers(answers, "deviation"))?;
            let are_sound = tails.len() == outputs && tails.iter().all(|shape| shape.abs() <= GREATEST_SHAPE);
            require!(are_sound, "its intervals lack a sound shape for some output");
        }
        self.reference.iter().try_for_each(|reference| reference.check(inputs))?;
        Ok(())
    }

    fn check_answers(&self, answers: &[Answer], noun: &str) -> Result<()> {
        let (count, outputs) = (answers.len(), self.problem.outputs.len());
        require!(count == 0 || count == outputs, "a region has {count} {noun}s for {outputs} outputs");
        let exists = |answer: &Answer| match *answer {
            Answer::Constant(value) => value.is_finite(),
            Answer::Network { network, output } => {
                self.networks.get(network).is_some_and(|network| output < network.outputs.len())
            }
        };
        require!(answers.iter().all(exists), "a region's {noun} is neither finite nor a network's output");
        Ok(())
    }
}

fn check_bounds(Bounds { low, high }: Bounds) -> Result<()> {
    let (low, high) = (low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX));
    require!(low <= high && low <= f64::MAX && f64::MIN <= high, "an output's bounds hold no finite value");
    Ok(())
}

/// Checks a node against the graph that holds its operands.
pub(super) fn check_node(node: Node, graph: &Graph, inputs: usize) -> Result<()> {
    let sound = match node {
        Node::Input(column) => (column as usize) < inputs,
        Node::Number(_) | Node::Truth(_) => true,
        Node::Unary(..) | Node::Binary(..) | Node::Compare(..) | Node::Lookup(..) => {
            node.operands().all(|id| is_number(graph, id))
        }
        Node::Logic(..) | Node::Not(_) => node.operands().all(|id| is_truth(graph, id)),
        Node::Select(condition, a, b) => is_truth(graph, condition) && is_number(graph, a) && is_number(graph, b),
    };
    require!(sound, "an operation has an operand of the wrong kind");
    Ok(())
}

fn is_number(graph: &Graph, id: NodeId) -> bool {
    id.index() < graph.len() && !graph.node(id).is_truth()
}

fn is_truth(graph: &Graph, id: NodeId) -> bool {
    id.index() < graph.len() && graph.node(id).is_truth()
}

fn check_problem(problem: &Problem) -> Result<()> {
    let graph = &problem.graph;
    require!(!problem.inputs.is_empty() && !problem.outputs.is_empty(), "it needs an input and an output");
    let numbers = problem.outputs.iter().all(|output| output.node.is_some_and(|id| is_number(graph, id)));
    require!(numbers || !problem.has_prior(), "an output is not a number");
    let mut truths = problem.routing_nodes().into_iter().chain(problem.constraint);
    require!(truths.all(|id| is_truth(graph, id)), "a condition is not a truth value");
    problem.outputs.iter().try_for_each(|output| check_bounds(output.bounds))?;
    for input in &problem.inputs {
        let sound = match &input.distribution {
            Distribution::Uniform { low, high } => finite(&[*low, *high]) && low <= high,
            Distribution::LogUniform { low, high } => 0.0 < *low && low <= high && high.is_finite(),
            Distribution::Normal { mean, deviation } => finite(&[*mean, *deviation]) && *deviation >= 0.0,
            Distribution::Choice(values) => !values.is_empty() && finite(values) && values.is_sorted(),
            Distribution::Unknown => true,
        };
        require!(sound, "the range of {:?} is empty or not finite", input.name);
    }
    Ok(())
}

fn check_network(network: &Network, graph: &Graph) -> Result<()> {
    require!(network.inputs.iter().all(|&id| is_number(graph, id)), "a network's input is not a number");
    let scaled = network.outputs.iter().all(|output| finite(&[output.offset, output.scale]));
    require!(scaled, "a network's output scale is not finite");
    network.outputs.iter().try_for_each(|output| check_bounds(output.bounds))?;
    let outputs = network.body.check(network.inputs.len())?;
    require!(outputs == network.outputs.len(), "a network has {outputs} outputs, but not as many scales");
    Ok(())
}
