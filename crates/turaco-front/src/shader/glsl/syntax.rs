//! The syntax tree of GLSL. Parsing needs no knowledge of names, so types are told from variables later.

use naga::{BinaryOperator, Scalar};
use turaco_core::Span;
use turaco_core::program::signature::Passing;

use crate::shader::text::Token;

pub(super) struct Expression<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

type Inner<'a> = Box<Expression<'a>>;

pub(super) enum Form<'a> {
    Literal(f64, Scalar),
    Name(&'a str),
    /// A function or a constructor, which has lengths if it makes an array.
    Call(&'a Token, Lengths<'a>, Vec<Expression<'a>>),
    /// A struct's member, or a swizzle.
    Member(Inner<'a>, &'a str),
    Length(Inner<'a>),
    Index(Inner<'a>, Inner<'a>),
    Prefix(&'a str, Inner<'a>),
    /// `++` or `--`.
    Step {
        target: Inner<'a>,
        op: BinaryOperator,
        gives_old: bool,
    },
    /// Applied from left to right. A long sum is one node, so that it needs no deep stack.
    Chain(Inner<'a>, Vec<(BinaryOperator, Expression<'a>)>),
    Conditional(Inner<'a>, Inner<'a>, Inner<'a>),
    Assign(Inner<'a>, Option<BinaryOperator>, Inner<'a>),
    Sequence(Vec<Expression<'a>>),
    /// An initialiser in braces.
    List(Vec<Expression<'a>>),
}

/// From the outermost array inward. `[]` takes its length from the values.
pub(super) type Lengths<'a> = Vec<Option<Expression<'a>>>;

pub(super) struct TypeName<'a> {
    /// For a struct that has no name, the keyword.
    pub name: &'a Token,
    /// Where this defines a struct.
    pub members: Option<Vec<Variables<'a>>>,
    pub lengths: Lengths<'a>,
}

pub(super) struct Declarator<'a> {
    /// Empty for a parameter that has none.
    pub name: &'a str,
    pub span: Span,
    pub lengths: Lengths<'a>,
    pub value: Option<Expression<'a>>,
}

pub(super) struct Variables<'a> {
    pub ty: TypeName<'a>,
    pub declarators: Vec<Declarator<'a>>,
}

pub(super) struct Header<'a> {
    pub result: TypeName<'a>,
    pub parameters: Vec<(Passing, TypeName<'a>, Declarator<'a>)>,
}

pub(super) struct Statement<'a> {
    pub action: Action<'a>,
    pub span: Span,
}

pub(super) enum Action<'a> {
    Evaluate(Expression<'a>),
    Declare(Variables<'a>),
    Block(Vec<Statement<'a>>),
    /// A chain of `else if` is one node.
    If(Vec<(Expression<'a>, Statement<'a>)>, Option<Box<Statement<'a>>>),
    /// Each case has its label, or none for `default`.
    Switch(Expression<'a>, Vec<(Option<Expression<'a>>, Vec<Statement<'a>>)>),
    Loop(Box<Loop<'a>>),
    Break,
    Continue,
    Discard,
    Return(Option<Expression<'a>>),
}

pub(super) struct Loop<'a> {
    pub start: Option<Statement<'a>>,
    pub test: Option<Expression<'a>>,
    pub step: Option<Expression<'a>>,
    pub body: Statement<'a>,
    /// For `do … while`.
    pub tests_last: bool,
}
