//! The one graph builder. Each front end walks its own syntax and calls this, which removes vectors, variables,
//! loops and calls.

mod flow;
mod formula;
mod functions;
mod held;
mod ports;
mod special;
mod unknown;
mod value;
mod variables;
mod walker;

pub(crate) use flow::{Mark, Scope};
pub(crate) use functions::Function;
pub(crate) use held::Held;
pub(crate) use value::Value;
pub(crate) use variables::Variable;
pub(crate) use walker::{Loop, Walker};

use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Number, Unary};
use turaco_core::{Error, Program, Result, Source, Span, limits};

/// A comparison as source text has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

pub(crate) struct Builder<'a> {
    source: &'a Source,
    program: Program,
    /// The text that new nodes and errors point to.
    span: Span,
    steps: usize,
    depth: usize,
    variables: variables::Variables,
    flow: flow::Flow,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a Source) -> Self {
        let mut program = Program::default();
        let flow = flow::Flow::new(program.graph.push(Node::Truth(true)));
        Self { source, program, span: Span::default(), steps: 0, depth: 0, variables: Default::default(), flow }
    }

    /// For code that was not written with paths in mind: a branch that no input can change adds no letter.
    pub fn for_import(source: &'a Source) -> Self {
        let mut builder = Self::new(source);
        builder.flow.letters_for_constants = false;
        builder
    }

    pub fn source(&self) -> &'a Source {
        self.source
    }

    /// What has been built so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn program_mut(&mut self) -> &mut Program {
        &mut self.program
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// Says which text is being translated.
    pub fn at(&mut self, span: Span) -> &mut Self {
        self.span = span;
        self
    }

    pub fn error(&self, problem: &str, advice: &str) -> Error {
        self.source.error(self.span, problem, advice)
    }

    /// Counts work, and refuses a program that has outgrown the limits.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.is_exhausted() { Err(self.too_large()) } else { Ok(()) }
    }

    /// The steps that may still be spent.
    pub fn allowance(&self) -> usize {
        limits::UNROLLING_STEPS.saturating_sub(self.steps)
    }

    pub fn allow(&mut self, steps: usize) {
        self.steps = limits::UNROLLING_STEPS.saturating_sub(steps);
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.steps > limits::UNROLLING_STEPS || self.program.graph.len() + self.program.sites.len() > limits::OPERATIONS
    }

    #[cold]
    fn too_large(&self) -> Error {
        let (operations, steps) = (limits::OPERATIONS, limits::UNROLLING_STEPS);
        let problem =
            format!("the program is too large once unrolled: the limits are {operations} operations and {steps} steps");
        self.error(&problem, "use fewer loop turns or fewer nested calls")
    }

    /// The number of turns of a loop from `start` up to `end`, refused at once if it cannot fit the limits.
    pub fn turns(&self, start: i64, end: i64) -> Result<usize> {
        let turns = usize::try_from(end.saturating_sub(start)).unwrap_or(0);
        if turns > limits::UNROLLING_STEPS { Err(self.too_large()) } else { Ok(turns) }
    }

    #[inline]
    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.steps += 1;
        self.program.graph.add(node, self.span)
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.program.graph.node(id)
    }

    pub fn constant(&self, id: NodeId) -> Option<f64> {
        self.program.graph.constant(id)
    }

    /// The value of a condition that no input can change.
    pub fn decided(&self, condition: NodeId) -> Option<bool> {
        self.constant(condition).filter(|value| !value.is_nan()).map(|value| value == 1.0)
    }

    pub fn is_truth(&self, id: NodeId) -> bool {
        self.program.graph.node(id).is_truth()
    }

    pub fn number(&mut self, value: f64) -> NodeId {
        self.add_node(Node::Number(Number::new(value)))
    }

    pub fn truth(&mut self, value: bool) -> NodeId {
        self.add_node(Node::Truth(value))
    }

    pub fn unary(&mut self, op: Unary, x: NodeId) -> NodeId {
        self.add_node(Node::Unary(op, x))
    }

    pub fn binary(&mut self, op: Binary, a: NodeId, b: NodeId) -> NodeId {
        self.add_node(Node::Binary(op, a, b))
    }

    pub fn compare(&mut self, relation: Relation, a: NodeId, b: NodeId) -> NodeId {
        let node = match relation {
            Relation::Less => Node::Compare(Comparison::Less, a, b),
            Relation::LessEqual => Node::Compare(Comparison::LessEqual, a, b),
            Relation::Greater => Node::Compare(Comparison::Less, b, a),
            Relation::GreaterEqual => Node::Compare(Comparison::LessEqual, b, a),
            Relation::Equal => Node::Compare(Comparison::Equal, a, b),
            Relation::NotEqual => Node::Not(self.compare(Relation::Equal, a, b)),
        };
        self.add_node(node)
    }

    /// A truth value as it is, and a number as whether it is other than 0.
    pub fn truthy(&mut self, id: NodeId) -> NodeId {
        if self.is_truth(id) {
            return id;
        }
        let zero = self.number(0.0);
        self.compare(Relation::NotEqual, id, zero)
    }

    pub fn not(&mut self, x: NodeId) -> NodeId {
        match self.program.graph.node(x) {
            Node::Not(inner) => inner,
            Node::Truth(truth) => self.truth(!truth),
            _ => self.add_node(Node::Not(x)),
        }
    }

    /// Unlike the bare node, this is decided by a constant on either side, so that dead code is known to be dead.
    pub fn logic(&mut self, op: Logic, a: NodeId, b: NodeId) -> NodeId {
        if self.decided(b) == Some(op == Logic::Or) { b } else { self.add_node(Node::Logic(op, a, b)) }
    }

    /// One of two numbers, or one of two truth values. Adds no branch.
    pub fn select(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        if then == otherwise || !self.is_truth(then) {
            return self.add_node(Node::Select(condition, then, otherwise));
        }
        if self.decided(then) == Some(true) {
            return self.logic(Logic::Or, condition, otherwise);
        }
        let fails = self.not(condition);
        let (then, otherwise) = (self.logic(Logic::And, condition, then), self.logic(Logic::And, fails, otherwise));
        self.logic(Logic::Or, then, otherwise)
    }
}
