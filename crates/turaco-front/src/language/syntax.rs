//! Turaco text as a tree. Runs of operators and of `else if` are lists, so only brackets make the tree deep.

use crate::builder::Relation;
use turaco_core::Span;
use turaco_core::graph::{Binary, Logic};

pub(super) struct File<'a> {
    pub functions: Vec<Definition<'a>>,
    /// Whether a `return` follows a function's closing brace, as in the paper.
    pub paper_form: bool,
    /// Whether `+ - * / ^` stands between two operands anywhere, which the paper's form cannot have.
    pub has_infix: bool,
}

pub(super) struct Definition<'a> {
    pub name: Option<&'a str>,
    /// The name, or else the keyword.
    pub span: Span,
    pub parameters: Vec<Parameter>,
    /// The function's variables, by number.
    pub variables: Vec<&'a str>,
    pub body: Vec<Statement>,
    /// For each value of the last `return`, its variable if it is one.
    pub returned: Vec<Option<usize>>,
    /// The name of each function that it calls.
    pub calls: Vec<Span>,
}

pub(super) struct Parameter {
    pub name: Name,
    pub dimensions: Vec<Expression>,
    pub range: Option<Range>,
}

pub(super) struct Range {
    pub kind: RangeKind,
    pub arguments: Vec<Expression>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RangeKind {
    Uniform,
    LogUniform,
    Normal,
    Choice,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    pub variable: usize,
    pub span: Span,
}

pub(super) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub(super) enum StatementKind {
    Assign { name: Name, indices: Vec<Expression>, update: Option<Binary>, value: Expression },
    Unpack { names: Vec<Name>, value: Expression },
    Zeros { name: Name, dimensions: Vec<Expression> },
    If { arms: Vec<(Expression, Vec<Statement>)>, otherwise: Vec<Statement> },
    Iterate { counter: Name, from: Expression, to: Expression, body: Vec<Statement> },
    Repeat { count: Expression, body: Vec<Statement> },
    Return(Expression),
    Break,
    Continue,
    Assume(Expression),
    Print(Expression),
    Skip,
}

pub(super) struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Infix {
    Arithmetic(Binary),
    Relation(Relation),
    Logic(Logic),
}

pub(super) enum ExpressionKind {
    Number(f64),
    Variable(usize),
    Vector(Vec<Expression>),
    Index(Box<Expression>, Vec<Expression>),
    /// The function's name, and its arguments.
    Call(Span, Vec<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    /// Operators that apply from left to right.
    Chain(Box<Expression>, Vec<(Infix, Expression)>),
    /// `condition ? then : otherwise`.
    Conditional(Box<[Expression; 3]>),
}
