//! Plain Python functions. The file is parsed and never run.

mod calls;
mod expressions;
mod library;
mod namespace;
mod ports;
mod statements;

use std::rc::Rc;

use namespace::{Binding, Callable, Namespace};
use ruff_python_ast::Expr;
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

use super::builder::{Builder, Loop, Scope, Value, Variable, Walker};
use super::names;
use turaco_core::{Error, Program, Result, Source, Span};

pub(super) fn read(source: &Source, function: Option<&str>, varying: &[&str]) -> Result<Program> {
    super::check_depth(source, b"\n\r")?;
    let parsed = ruff_python_parser::parse_module(&source.text).map_err(|error| {
        source.error(span(&error.location), &format!("this is not valid Python: {}", error.error), "")
    })?;
    let module = Rc::new(Namespace::of_module(&parsed.syntax().body));
    let mut builder = Builder::for_import(source);
    let frame = Rc::new(Frame { namespace: module.clone(), first: builder.declare(0), parent: None });
    let (namespaces, constants) = Default::default();
    let lowering = Lowering { builder, frame, exits: Exits::default(), namespaces, constants, inlining: Vec::new() };

    if let Some((name, Binding::Unsettled(place))) = function.and_then(|name| module.bindings.get_key_value(name)) {
        return Err(lowering.unsettled(name, *place, *place));
    }
    let functions = module.bindings.values().filter_map(|binding| match binding {
        Binding::Function(function) => Some((function.name, *function)),
        _ => None,
    });
    let mut functions: Vec<_> = functions.collect();
    functions.sort_by_key(|(_, function)| function.span.start);
    lowering.program(names::choose_function(source, functions, function)?, varying)
}

fn span(node: &impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

/// The module, one inlined call, or one comprehension.
struct Frame<'a> {
    namespace: Rc<Namespace<'a>>,
    first: Variable,
    /// Where names that are not its own are looked up.
    parent: Option<Rc<Frame<'a>>>,
}

/// Where the jumps of the function being inlined go.
#[derive(Clone, Copy, Default)]
struct Exits {
    function: Option<(Scope, Variable)>,
    enclosing: Option<Loop>,
}

/// What a name or a dotted name stands for.
enum Object<'a> {
    Value(Value),
    /// With the frame that defines it.
    Function(Callable<'a>, Rc<Frame<'a>>),
    /// In full, such as `math.sin` or `builtins.abs`.
    Library(String),
}

struct Lowering<'a> {
    builder: Builder<'a>,
    frame: Rc<Frame<'a>>,
    exits: Exits,
    /// By the start of each function's name.
    namespaces: FxHashMap<u32, Rc<Namespace<'a>>>,
    /// The module's constants, by the start of their expressions. Nothing while one is being worked out.
    constants: FxHashMap<u32, Option<Value>>,
    inlining: Vec<Span>,
}

impl<'a> Walker<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> Lowering<'a> {
    fn refuse(&self, node: &impl Ranged, what: &str, advice: &str) -> Error {
        self.builder.source().error(span(node), &format!("{what} is not supported"), advice)
    }

    fn unsettled(&self, name: &str, used: Span, cause: Span) -> Error {
        let source = self.builder.source();
        let problem = format!("only a run could tell what `{name}` is, because of line {}", source.line(cause));
        source.error(used, &problem, "define it once, as a number, a tuple or a plain function")
    }

    fn within<T>(&mut self, frame: Rc<Frame<'a>>, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = build(self);
        self.frame = outer;
        result
    }

    fn resolve(&mut self, expression: &'a Expr) -> Result<Object<'a>> {
        self.descend(span(expression), |this| match expression {
            Expr::Name(name) => this.look_up(&name.id, span(name)),
            Expr::Attribute(attribute) => match this.resolve(&attribute.value)? {
                Object::Library(module) => Ok(Object::Library(format!("{module}.{}", attribute.attr))),
                _ => Err(this.refuse(expression, "an attribute or method", "use numbers, tuples and plain functions")),
            },
            _ => this.evaluate(expression).map(Object::Value),
        })
    }

    fn look_up(&mut self, name: &str, used: Span) -> Result<Object<'a>> {
        let start = self.frame.clone();
        let frames = || std::iter::successors(Some(&start), |frame| frame.parent.as_ref());
        let Some((frame, binding)) = frames().find_map(|frame| Some((frame, frame.namespace.bindings.get(name)?)))
        else {
            let modules = frames().flat_map(|frame| frame.namespace.stars.iter().rev().copied()).chain(["builtins"]);
            if let Some(full) = modules.map(|module| format!("{module}.{name}")).find(|full| library::knows(full)) {
                return Ok(Object::Library(full));
            }
            let known = frames().flat_map(|frame| frame.namespace.bindings.keys().copied());
            let advice =
                names::suggest(name, known, "define or import it; of the built-ins, only those on numbers work");
            return Err(self.builder.at(used).error(&format!("unknown or unsupported name `{name}`"), &advice));
        };
        match binding {
            Binding::Variable(number) => {
                let value = self.builder.at(used).get(frame.first.nth(*number), name)?;
                let unset = || self.builder.error(&format!("`{name}` is read before it is set"), "assign it first");
                value.map(Object::Value).ok_or_else(unset)
            }
            Binding::Function(function) => Ok(Object::Function(*function, frame.clone())),
            Binding::Import(full) => Ok(Object::Library(full.clone())),
            Binding::Constant(other @ (Expr::Name(_) | Expr::Attribute(_)), None) => {
                self.within(frame.clone(), |this| this.resolve(other))
            }
            Binding::Constant(expression, position) => {
                let whole = self.within(frame.clone(), |this| this.constant(name, expression))?;
                let item = position.map(|position| self.builder.at(span(*expression)).item(&whole, position as i64));
                Ok(Object::Value(item.transpose()?.unwrap_or(whole)))
            }
            Binding::Unsettled(cause) => Err(self.unsettled(name, used, *cause)),
        }
    }

    fn constant(&mut self, name: &str, expression: &'a Expr) -> Result<Value> {
        let place = span(expression);
        match self.constants.get(&place.start) {
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => Err(self.builder.error(&format!("`{name}` is defined by itself"), "give it a number")),
            None => {
                self.constants.insert(place.start, None);
                // A function may work out a constant that it also reads on another path.
                let inlining = std::mem::take(&mut self.inlining);
                let value = self.evaluate(expression)?;
                self.inlining = inlining;
                self.constants.insert(place.start, Some(value.clone()));
                Ok(value)
            }
        }
    }
}
