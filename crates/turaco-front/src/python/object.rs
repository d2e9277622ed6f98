//! What a Python expression can stand for while a function is read.

use std::rc::Rc;

use ruff_python_ast::Expr;

use super::Handle;
use super::number::Number;
use super::refusal::Refusal;
use super::scope::Frame;
use crate::builder::Variable;
use turaco_core::graph::NodeId;

/// The mutable ones keep their content in a lasting variable of the builder, so aliases see each change, and a change
/// on one side of a branch stays there.
#[derive(Clone)]
pub(super) enum Object {
    None,
    Number(Number),
    Text(Rc<str>),
    Tuple(Rc<Tuple>),
    /// Its content is a tuple.
    List(Variable),
    /// Its content is a tuple of pairs.
    Dict(Variable),
    /// Its content is what it has yet to give.
    Iterator(Variable),
    /// A generator expression that has not started. Only an iterator holds one.
    Generator(Rc<Generator>),
    /// Start, stop and step.
    Range(Rc<[Number; 3]>),
    Slice(Rc<[Object; 3]>),
    Array(Rc<Array>),
    Function(Rc<Function>),
    /// Something to call, and its first argument.
    Method(Rc<(Object, Object)>),
    /// A file that was read.
    Module(Rc<Frame>),
    /// Known only by its full name, such as `math.sin`.
    Library(Rc<str>),
    /// An object of the running interpreter.
    Foreign(Handle),
    /// Objects of different kinds, each with the condition under which it is the one. Exactly one condition holds.
    Either(Rc<Vec<(NodeId, Object)>>),
    /// The result of a call that could not be read, of any shape, with the numbers that it may depend on.
    Unknown(Rc<Vec<NodeId>>),
    /// It may be passed on, and any other use is refused.
    Unread(Rc<Refusal>),
    /// What a variable holds before it is set.
    Unbound,
}

pub(super) struct Tuple {
    pub items: Vec<Object>,
    /// That of a named tuple.
    pub class: Option<Handle>,
}

/// A view of a NumPy array.
pub(super) struct Array {
    /// Holds a tuple of numbers.
    pub storage: Variable,
    pub offsets: Vec<usize>,
    pub shape: Vec<usize>,
    /// For `a[mask]` with a mask that depends on the inputs: all of `a`, and whether each element counts.
    pub mask: Option<Rc<[NodeId]>>,
    /// Not if it is a copy that stands for a view.
    pub is_writable: bool,
}

pub(super) struct Function {
    /// A position among the reader's definitions.
    pub definition: usize,
    /// Where the names that are not its own are looked up.
    pub home: Rc<Frame>,
    /// For each named parameter.
    pub defaults: Vec<Option<Object>>,
}

pub(super) struct Generator {
    /// A position among the reader's generator expressions.
    pub expression: usize,
    pub home: Rc<Frame>,
    /// The outermost sequence, which Python evaluates at once.
    pub first: Object,
}

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Object>,
    pub named: Vec<(Rc<str>, Object)>,
}

impl Arguments {
    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn after(mut self, first: Object) -> Self {
        self.positional.insert(0, first);
        self
    }
}

impl From<Vec<Object>> for Arguments {
    fn from(positional: Vec<Object>) -> Self {
        Self { positional, named: Vec::new() }
    }
}

impl From<Number> for Object {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Object {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Object {
    fn from(truth: bool) -> Self {
        Number::bool(truth).into()
    }
}

impl From<usize> for Object {
    fn from(count: usize) -> Self {
        Number::int(count).into()
    }
}

impl Object {
    pub fn tuple(items: Vec<Self>) -> Self {
        Self::Tuple(Rc::new(Tuple { items, class: None }))
    }

    pub fn library(name: &str) -> Self {
        Self::Library(name.into())
    }

    pub fn method(function: Self, receiver: Self) -> Self {
        Self::Method(Rc::new((function, receiver)))
    }

    /// Those of a tuple, and otherwise none.
    pub fn items(&self) -> &[Self] {
        if let Self::Tuple(tuple) = self { &tuple.items } else { &[] }
    }

    /// That of a string, and otherwise none.
    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// Where a mutable object keeps its content.
    pub fn storage(&self) -> Option<Variable> {
        match self {
            Self::List(storage) | Self::Dict(storage) | Self::Iterator(storage) => Some(*storage),
            Self::Array(array) => Some(array.storage),
            _ => None,
        }
    }

    /// Python's `is`. Equal numbers and strings count as one object.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) | (Self::Unbound, Self::Unbound) => true,
            (Self::Number(a), Self::Number(b)) => a.is(b),
            (Self::Text(a), Self::Text(b)) | (Self::Library(a), Self::Library(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Dict(a), Self::Dict(b)) => a == b,
            (Self::Iterator(a), Self::Iterator(b)) => a == b,
            (Self::Foreign(a), Self::Foreign(b)) => a == b,
            (Self::Tuple(a), Self::Tuple(b)) => Rc::ptr_eq(a, b),
            (Self::Generator(a), Self::Generator(b)) => Rc::ptr_eq(a, b),
            (Self::Range(a), Self::Range(b)) => Rc::ptr_eq(a, b),
            (Self::Slice(a), Self::Slice(b)) => Rc::ptr_eq(a, b),
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Method(a), Self::Method(b)) => Rc::ptr_eq(a, b),
            (Self::Module(a), Self::Module(b)) => Rc::ptr_eq(a, b),
            (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Unknown(a), Self::Unknown(b)) => Rc::ptr_eq(a, b),
            (Self::Unread(a), Self::Unread(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The name of its type, for messages and to find its methods.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Number(number) => number.kind_name(),
            Self::Text(_) => "str",
            Self::Tuple(_) => "tuple",
            Self::List(_) => "list",
            Self::Dict(_) => "dict",
            Self::Iterator(_) | Self::Generator(_) => "iterator",
            Self::Range(_) => "range",
            Self::Slice(_) => "slice",
            Self::Array(_) => "ndarray",
            Self::Function(_) | Self::Method(_) => "function",
            Self::Module(_) => "module",
            Self::Library(_) | Self::Foreign(_) | Self::Either(_) => "object",
            Self::Unknown(_) | Self::Unread(_) | Self::Unbound => "object",
        }
    }
}

/// The targets of a tuple or a list that is assigned to.
pub(super) fn elements(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::Tuple(tuple) => Some(&tuple.elts),
        Expr::List(list) => Some(&list.elts),
        _ => None,
    }
}
