//! From a shape to the columns that a covariance reads, as nodes of the graph.

use rustc_hash::FxHashMap;
use turaco_nn::kernel::{Points, Power, TermShape};

use super::group::Group;
use turaco_analysis::shape::{Kind, Monomial, Side, Sign, Term, Variable, Variables, WHOLE};
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_core::{Problem, Rows};

/// Which smooth arguments are read on a logarithmic scale.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Logs {
    /// Those declared so, and products of several variables.
    Declared,
    /// All that are positive.
    Positive,
}

#[derive(Clone, Debug)]
pub(super) struct Features {
    pub graph: Graph,
    pub nodes: Vec<NodeId>,
    /// For each column, whether it takes more than two values.
    pub continuous: Vec<bool>,
    pub shapes: Vec<TermShape>,
    tape: Tape,
}

impl PartialEq for Features {
    fn eq(&self, other: &Self) -> bool {
        self.shapes == other.shapes && self.graph.clone().import(&other.graph, &other.nodes) == self.nodes
    }
}

impl Features {
    pub fn at(&self, inputs: &Rows) -> Rows {
        self.tape.run_rows(inputs)
    }
}

pub(crate) fn points(rows: &Rows) -> Points<'_> {
    Points { values: rows.values(), width: rows.width(), count: rows.len() }
}

pub(super) struct Builder<'a> {
    pub problem: &'a Problem,
    pub graph: &'a mut Graph,
    pub group: &'a Group,
    pub variables: &'a Variables,
    pub logs: Logs,
}

/// A node that has no value on some of the group's rows.
pub(super) struct Undefined;

#[derive(Default)]
pub(super) struct Columns {
    nodes: Vec<NodeId>,
    continuous: Vec<bool>,
    /// By the unscaled node and whether it is centred. Nothing where it does not vary.
    known: FxHashMap<(NodeId, bool), Option<usize>>,
}

impl Columns {
    /// The node as a column: mapped onto [-1, 1] if `centred`, else only divided by its usual size.
    pub fn add(
        &mut self,
        node: NodeId,
        centred: bool,
        graph: &mut Graph,
        sample: &Rows,
    ) -> Result<Option<usize>, Undefined> {
        if let Some(&known) = self.known.get(&(node, centred)) {
            return Ok(known);
        }
        let values = Tape::new(graph, &[node]).run_rows(sample).into_values();
        let (low, high) = extent(values.iter().copied());
        let size = if centred {
            high / 2.0 - low / 2.0
        } else {
            values.iter().map(|x| x.abs()).sum::<f64>() / values.len() as f64
        };
        if !values.iter().all(|x| x.is_finite()) || !size.is_finite() {
            return Err(Undefined);
        }
        let column = (low < high && size.is_normal()).then(|| {
            let middle = graph.number(low / 2.0 + high / 2.0);
            let moved = if centred { graph.binary(Binary::Sub, node, middle) } else { node };
            let factor = graph.number(size.recip());
            self.nodes.push(graph.binary(Binary::Mul, moved, factor));
            self.continuous.push(values.iter().any(|&x| low < x && x < high));
            self.nodes.len() - 1
        });
        self.known.insert((node, centred), column);
        Ok(column)
    }

    pub fn finish(self, graph: &Graph, shapes: Vec<TermShape>) -> Features {
        let mut own = Graph::default();
        let nodes = own.import(graph, &self.nodes);
        Features { tape: Tape::new(&own, &nodes), graph: own, nodes, continuous: self.continuous, shapes }
    }
}

impl Builder<'_> {
    /// Each term comes with whether it is optional. Nothing if a column has no value somewhere in the group.
    pub fn build(mut self, terms: &[(Term, bool)]) -> Option<Features> {
        let mut columns = Columns::default();
        let mut shapes: Vec<TermShape> = Vec::new();
        for (term, optional) in terms {
            let shape = TermShape { optional: *optional, ..self.term(term, &mut columns).ok()? };
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
        }
        Some(columns.finish(self.graph, shapes))
    }

    fn term(&mut self, term: &Term, columns: &mut Columns) -> Result<TermShape, Undefined> {
        let mut shape = TermShape::default();
        let mut multiplier = self.monomial(&term.monomial());
        let mut powers: Vec<(Variable, u32)> = Vec::new();
        for (&gate, side) in &term.gates {
            let (condition, zero) = (self.condition(gate), self.graph.number(0.0));
            match side {
                Side::Then => multiplier = self.graph.push(Node::Select(condition, multiplier, zero)),
                Side::Else => multiplier = self.graph.push(Node::Select(condition, zero, multiplier)),
                Side::Either => powers.push((gate, 1)),
            }
        }
        shape.multiplier = self.column(multiplier, false, columns)?;
        powers.extend(term.factors.iter().map(|(&variable, factor)| (variable, factor.degree as u32)));
        for (variable, degree) in powers.into_iter().filter(|power| power.1 > 0) {
            let node = self.variable(variable);
            shape.powers.extend(self.column(node, true, columns)?.map(|input| Power { input, degree }));
        }
        for argument in &term.general {
            let mut node = self.monomial(argument);
            let declared = argument.len() > 1 || argument.keys().all(|&variable| self.is_declared_log(variable));
            if self.variables.sign(argument) == Sign::Positive && (declared || self.logs == Logs::Positive) {
                node = self.logarithm(argument);
            }
            shape.radial.extend(self.column(node, true, columns)?);
        }
        Ok(shape)
    }

    fn column(&mut self, node: NodeId, centred: bool, columns: &mut Columns) -> Result<Option<usize>, Undefined> {
        columns.add(node, centred, self.graph, &self.group.sample)
    }

    fn is_declared_log(&self, variable: Variable) -> bool {
        matches!(self.variables.kind(variable), Kind::Value(id) if matches!(self.graph.node(*id),
            Node::Input(column) if self.problem.inputs[column as usize].distribution.is_logarithmic()))
    }

    fn condition(&self, gate: Variable) -> NodeId {
        let Kind::Gate(condition) = self.variables.kind(gate) else { unreachable!("only gates have sides") };
        self.group.safe_conditions.get(condition).copied().unwrap_or(*condition)
    }

    fn variable(&mut self, variable: Variable) -> NodeId {
        match self.variables.kind(variable) {
            Kind::Value(id) => *id,
            Kind::Gate(_) => {
                let condition = self.condition(variable);
                self.graph.indicator(condition)
            }
            Kind::Log(monomial) => self.logarithm(monomial),
        }
    }

    fn logarithm(&mut self, monomial: &Monomial) -> NodeId {
        let mut node = self.monomial(monomial);
        let proven = monomial.keys().all(|&variable| self.variables.extent(variable).proven_low > 0.0);
        // Its sign is then known from samples alone.
        if !proven {
            let lowest = |(&variable, &quarters): (&Variable, &i32)| match self.variables.extent(variable) {
                extent if extent.sign() != Sign::Positive => 0.0,
                extent => {
                    (if quarters > 0 { extent.low } else { extent.high }).powf(f64::from(quarters) / f64::from(WHOLE))
                }
            };
            let least = (monomial.iter().map(lowest).product::<f64>() / 4.0).max(1e-30);
            node = self.graph.at_least(node, least);
        }
        self.graph.unary(Unary::Ln, node)
    }

    fn monomial(&mut self, monomial: &Monomial) -> NodeId {
        let (mut top, mut bottom) = (Vec::new(), Vec::new());
        for (&variable, &quarters) in monomial {
            let (mut base, extent) = (self.variable(variable), self.variables.extent(variable));
            if quarters < 0 && extent.proven_low <= 0.0 || quarters % WHOLE != 0 && extent.proven_low < 0.0 {
                base = self.graph.at_least(base, if extent.sign() == Sign::Positive { extent.low / 4.0 } else { 0.0 });
            }
            let factors = if quarters > 0 { &mut top } else { &mut bottom };
            factors.extend(std::iter::repeat_n(base, (quarters.abs() / WHOLE) as usize));
            for part in [2, 1].into_iter().take_while(|part| quarters % (2 * part) != 0) {
                base = self.graph.unary(Unary::Sqrt, base);
                factors.extend((quarters.abs() & part != 0).then_some(base));
            }
        }
        let mut product =
            |factors: Vec<NodeId>| factors.into_iter().reduce(|a, b| self.graph.binary(Binary::Mul, a, b));
        let (top, bottom) = (product(top), product(bottom));
        let top = top.unwrap_or_else(|| self.graph.number(1.0));
        bottom.map_or(top, |bottom| self.graph.binary(Binary::Div, top, bottom))
    }
}
