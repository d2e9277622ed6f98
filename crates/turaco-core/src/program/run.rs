//! Exact evaluation, and the cause when it fails.

use super::{Paths, Problem};
use crate::eval::{Scalar, Tape};
use crate::graph::{Logic, Node, NodeId};
use crate::{Error, Result, Rows, message, option};

/// What running a program gives.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// One row for each input row.
    pub outputs: Rows,
    /// The path of each row.
    pub paths: Paths,
}

impl Problem {
    /// Outputs and paths. Fails at the first row that has no finite value, and names the expression at fault.
    /// Fails too where the source computes in f32, and so has other values at these rows.
    pub fn run(&self, inputs: &Rows) -> Result<Evaluation> {
        let evaluation = self.evaluate(inputs)?;
        self.check_precision_at(inputs).map(|()| evaluation)
    }

    /// [`run`](Self::run) for rows of a domain that has passed [`check_precision`](Self::check_precision).
    pub fn evaluate(&self, inputs: &Rows) -> Result<Evaluation> {
        self.check_width(inputs.width())?;
        self.check_values()?;
        let (paths, outputs, finite) = self.route_with(inputs, &self.output_nodes());
        let failed =
            |row: usize| paths.of_row[row].is_none() || !finite && outputs.row(row).iter().any(|y| !y.is_finite());
        match (0..inputs.len()).find(|&row| failed(row)) {
            Some(row) => Err(self.domain_error(inputs.row(row))),
            None => Ok(Evaluation { outputs, paths }),
        }
    }

    /// Fails with the cause unless it [has values](Self::has_values).
    pub fn check_values(&self) -> Result<()> {
        let name = &self.source.name;
        let cause = match self.graph.find_unknown(&self.output_nodes()).map(|id| self.graph.span(id)) {
            None if self.has_prior() => return Ok(()),
            None => format!("{name} has no program to run"),
            Some(_) if self.source.text.is_empty() => format!("{name} has no values, since it calls `unknown`"),
            Some(span) => {
                let line = self.source.line(span);
                format!("{name} has no values, since only labels can tell its `unknown` on line {line}")
            }
        };
        Err(Error::options(message![cause, "; fit it with labels from ", option("data"), " or ", option("simulator")]))
    }

    /// Fails unless rows of this width have a value for each input.
    pub fn check_width(&self, width: usize) -> Result<()> {
        if width == self.inputs.len() {
            return Ok(());
        }
        Err(Error::Columns { what: "inputs", expected: self.input_names(), actual: width })
    }

    /// Fails unless each row of `inputs` has a value for each input, and a row of `outputs` with one for each output.
    pub fn check_labels(&self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        self.check_width(inputs.width())?;
        if outputs.width() != self.outputs.len() {
            return Err(Error::Columns { what: "outputs", expected: self.output_names(), actual: outputs.width() });
        }
        Error::check_count("rows of labels", inputs.len(), outputs.len())
    }

    /// Explains why `row` has no finite value, following only the branches that it takes.
    pub fn domain_error(&self, row: &[f64]) -> Error {
        let values = Tape::new(&self.graph, &self.graph.ids().collect::<Vec<_>>()).run(&mut Scalar(row));
        let value = |id: NodeId| values[id.index()];
        let broken = |id: &NodeId| !value(*id).is_finite();
        let met = self.sites.iter().filter(|site| value(site.reached) == 1.0).map(|site| site.condition);
        let Some(mut culprit) = met.chain(self.output_nodes()).find(broken) else {
            return Error::Domain(format!("the program has no finite value at {}", self.describe_row(row)));
        };
        let cause = |id: NodeId| match self.graph.node(id) {
            Node::Select(condition, then, _) if value(condition) == 1.0 => Some(then),
            Node::Select(condition, _, otherwise) if value(condition) == 0.0 => Some(otherwise),
            Node::Logic(op, a, b) => Some(if value(a) == f64::from(op == Logic::And) { b } else { a }),
            node => node.operands().find(broken),
        };
        while let Some(operand) = cause(culprit) {
            culprit = operand;
        }
        let (span, at) = (self.graph.span(culprit), self.describe_row(row));
        let operands: Vec<String> = self.graph.node(culprit).operands().map(|id| format!("{:?}", value(id))).collect();
        if self.graph.constant(culprit).is_some() && operands.is_empty() {
            let cause = "it gives NaN there, or raises an exception, or goes past what was read of it";
            return Error::Domain(format!("the program has no value at {at}: {cause}"));
        }
        if operands.is_empty() {
            return Error::Domain(format!("the program needs finite inputs, but was given {at}"));
        }
        let problem = format!("`{}` is {} at {at}", self.source.excerpt(span), value(culprit));
        let advice = format!("it was given {}; guard it with a branch, or narrow the range", operands.join(" and "));
        Error::Domain(self.source.annotate(span, &problem, &advice))
    }
}
