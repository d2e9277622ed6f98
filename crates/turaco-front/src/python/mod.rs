//! Python, by partial evaluation.
//!
//! The reader is an interpreter in which a number may depend on the inputs, and is then a node of the graph. All else is
//! worked out as it goes. For a live function a [`Host`] does that work, and supplies the source of what is called. A file
//! is never run: there the reader does it alone, and refuses what it cannot.

mod arrays;
mod calls;
mod containers;
mod exceptions;
mod expressions;
mod host;
mod library;
mod loops;
mod merge;
mod modules;
mod names;
mod number;
mod object;
mod operators;
mod ports;
mod probes;
mod reach;
mod refusal;
mod routing;
mod scope;
mod statements;
mod unread;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use host::Host;
use ruff_python_ast::{Comprehension, Expr, ExprGenerator, ModModule, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;

use self::calls::{Call, Defined, Definition};
use self::exceptions::{Classes, Handler};
use self::host::{Answers, Callee};
use self::object::Object;
use self::ports::Outputs;
use self::probes::Probes;
use self::refusal::{Flow, Place, Refusal, Stop};
use self::scope::{Frame, Namespace};
use super::builder::{Builder, Loop, Variable, Walker};
use turaco_core::graph::NodeId;
use turaco_core::limits::{PROBED_OPERATIONS, UNROLLING_STEPS};
use turaco_core::{Error, Program, Result, Source, Span};

const RUN_IT: &str = "to let Python run the file, add `--run`, or `run=True` in Python";

/// Names an object of the running interpreter.
type Handle = u32;

/// A function of a running interpreter, with what is known of its inputs.
pub struct Live<'a> {
    /// The interpreter.
    pub host: &'a dyn Host,
    /// Ranges by name, as `--domain` has them.
    pub domain: &'a [(String, String)],
    /// Whether every input has one.
    pub has_ranges: bool,
    /// Rows, one after another, that an earlier reading got wrong or gave no value.
    pub rows: &'a [f64],
}

/// What came of reading a live function.
pub struct Reading {
    /// It calls `unknown` for each part that could not be read.
    pub program: Program,
    /// The place and the cause of each such part.
    pub unread: Vec<String>,
    /// Whether code was left out that no row of this domain seemed to need. Another domain needs another reading.
    pub is_partial: bool,
}

/// The files that it imports are looked for beside `path`.
pub(super) fn read(source: &Source, path: Option<&Path>, function: Option<&str>, varying: &[&str]) -> Result<Program> {
    let texts = Texts::default();
    let body = texts.parse(source)?;
    let attempt = |cuts_loops: bool| {
        let mut reader = Reader { cuts_loops, ..Reader::new(&texts, source, body, None) };
        reader.units[0].folder = path.and_then(|path| std::path::absolute(path).ok()?.parent().map(Path::to_owned));
        let outputs = reader.read_file(function, varying);
        (reader.has_long_loop, reader.finish(outputs))
    };
    // A loop is cut short only if there is no other way.
    match attempt(false) {
        (true, Err(_)) => attempt(true).1,
        (_, whole) => whole,
    }
    .map(|reading| reading.program)
}

/// `source` holds the function's own text, if it has any.
pub(super) fn read_live(source: &Source, live: &Live) -> Result<Reading> {
    let texts = Texts::default();
    let mut reader = Reader::new(&texts, source, texts.parse(source)?, Some(live));
    let outputs = reader.call_live(live);
    reader.finish(outputs)
}

fn span(node: &impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

/// Keeps each text and its syntax for as long as the reading lasts.
#[derive(Default)]
struct Texts {
    sources: Arena<Source>,
    trees: Arena<ModModule>,
}

impl Texts {
    fn parse(&self, source: &Source) -> Result<&[Stmt]> {
        super::check_depth(source, b"\n\r")?;
        let parsed = ruff_python_parser::parse_module(&source.text).map_err(|error| {
            source.error(span(&error.location), &format!("this is not valid Python: {}", error.error), "")
        })?;
        Ok(&self.trees.alloc(parsed.into_syntax()).body)
    }
}

/// One text: a file, a live function, or a model of a library. The first is the program's own source.
struct Unit<'a> {
    source: &'a Source,
    body: &'a [Stmt],
    is_library: bool,
    folder: Option<PathBuf>,
    /// The libraries of `from library import *`.
    stars: Vec<String>,
    /// Set by such an import of a module that is not known, which may replace any built-in.
    hidden_names: Option<Rc<Refusal>>,
}

impl<'a> Unit<'a> {
    fn new(source: &'a Source, body: &'a [Stmt], is_library: bool) -> Self {
        Self { source, body, is_library, folder: None, stars: Vec::new(), hidden_names: None }
    }
}

/// Where names are looked up, and where jumps go.
#[derive(Clone)]
struct Context {
    frame: Rc<Frame>,
    call: Option<Rc<Call>>,
    enclosing: Option<Loop>,
    handler: Option<Rc<Handler>>,
    /// In an `except` clause, what it may have caught.
    caught: Rc<[Classes]>,
}

impl Context {
    fn of(frame: Rc<Frame>) -> Self {
        Self { frame, call: None, enclosing: None, handler: None, caught: Rc::default() }
    }
}

struct Reader<'a> {
    builder: Builder<'a>,
    live: Option<&'a Live<'a>>,
    context: Context,
    /// The user's code that is being read. Errors point here, even from inside a library.
    place: Place,

    texts: &'a Texts,
    units: Vec<Unit<'a>>,
    definitions: Vec<Defined<'a>>,
    /// By unit and offset.
    definition_at: FxHashMap<(usize, u32), usize>,
    generators: Vec<&'a ExprGenerator>,
    comprehensions: FxHashMap<*const Comprehension, Rc<Namespace>>,
    model_files: FxHashMap<usize, Rc<Frame>>,
    models: FxHashMap<Box<str>, Option<Object>>,

    files: FxHashMap<PathBuf, Rc<Frame>>,
    /// What is left for all the statements at the top of files.
    top_level_steps: usize,
    /// The last variable that those made. The function must not change it, or any before it.
    sealed: Option<Variable>,

    /// For the content of an array or a dict, those of the copies that stand for its views.
    views: BTreeMap<Variable, Vec<Variable>>,
    /// The contents that a cache may give out again.
    cached: BTreeSet<Variable>,

    callees: FxHashMap<Handle, Callee>,
    live_functions: FxHashMap<Handle, (Object, Definition<'a>)>,
    received: FxHashMap<Handle, Object>,
    /// The host's answers: those that running code may change, and those that last.
    answers: [Answers; 2],
    /// Attributes that the function has set on the interpreter's objects.
    attributes: FxHashMap<Handle, FxHashMap<Box<str>, Variable>>,
    /// Whether a global is among them, which code that the interpreter runs would not see.
    has_set_globals: bool,
    probes: Probes,

    /// Holds for the rows that have no value.
    valueless: NodeId,
    /// Each holds for the rows at which one exception leaves the function.
    raises: Vec<NodeId>,
    /// What to say if no row has a value.
    first_raise: Option<Rc<Refusal>>,
    /// Conditions of loops that end on convergence. No path depends on them.
    unrouted: FxHashSet<NodeId>,
    unread: Vec<Rc<Refusal>>,
    /// Those that have become calls of `unknown`, which their positions tell apart.
    unknowns: Vec<Object>,
    is_partial: bool,
    has_long_loop: bool,
    cuts_loops: bool,
}

impl<'a> Walker<'a> for Reader<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> Reader<'a> {
    fn new(texts: &'a Texts, source: &'a Source, body: &'a [Stmt], live: Option<&'a Live<'a>>) -> Self {
        let mut builder = Builder::for_import(source);
        Self {
            valueless: builder.truth(false),
            builder,
            live,
            context: Context::of(Frame::module(0)),
            place: Place::default(),
            texts,
            units: vec![Unit::new(source, body, false)],
            definitions: Vec::new(),
            definition_at: FxHashMap::default(),
            generators: Vec::new(),
            comprehensions: FxHashMap::default(),
            model_files: FxHashMap::default(),
            models: FxHashMap::default(),
            files: FxHashMap::default(),
            top_level_steps: UNROLLING_STEPS,
            sealed: None,
            callees: FxHashMap::default(),
            live_functions: FxHashMap::default(),
            received: FxHashMap::default(),
            answers: Default::default(),
            attributes: FxHashMap::default(),
            has_set_globals: false,
            views: BTreeMap::new(),
            cached: BTreeSet::new(),
            probes: Probes::default(),
            raises: Vec::new(),
            first_raise: None,
            unrouted: FxHashSet::default(),
            unread: Vec::new(),
            unknowns: Vec::new(),
            is_partial: false,
            has_long_loop: false,
            cuts_loops: false,
        }
    }

    fn add_unit(&mut self, source: Source, is_library: bool) -> Result<usize> {
        super::check_tokens(&source, turaco_core::limits::SOURCE_TOKENS)?;
        let source = self.texts.sources.alloc(source);
        self.units.push(Unit::new(source, self.texts.parse(source)?, is_library));
        Ok(self.units.len() - 1)
    }

    fn read_file(&mut self, wanted: Option<&str>, varying: &[&str]) -> Flow<Outputs> {
        let mut functions: Vec<(&str, Definition)> = Vec::new();
        for statement in self.units[0].body {
            let (targets, value) = match statement {
                Stmt::FunctionDef(def) if !def.is_async => {
                    functions.push((&def.name, Definition::of(def)));
                    continue;
                }
                Stmt::Assign(assign) => (&assign.targets[..], Some(&*assign.value)),
                Stmt::AnnAssign(assign) => (std::slice::from_ref(&*assign.target), assign.value.as_deref()),
                _ => continue,
            };
            let named = targets
                .iter()
                .filter_map(|target| Some((target.as_name_expr()?.id.as_str(), value.and_then(Expr::as_lambda_expr)?)));
            functions.extend(named.map(|(name, lambda)| (name, Definition::of_lambda(name, lambda))));
        }
        let last: FxHashMap<&str, u32> =
            functions.iter().map(|(name, definition)| (*name, definition.span.start)).collect();
        functions.retain(|(name, definition)| last[name] == definition.span.start);
        let definition = super::names::choose_function(self.builder.source(), functions, wanted)?;
        let module = self.context.frame.clone();
        self.top_level(&module)?;
        self.sealed = Some(self.lasting(Object::None));
        if let Some(Object::Unread(cause)) = module.global(definition.name).map(|function| self.content(function))
            && !cause.problem.is_empty()
        {
            return Err(Stop::Refused(cause));
        }
        let function = self.at_span(definition.span).global(&module, definition.name)?;
        self.call_in_file(&function, definition, varying)
    }

    fn finish(mut self, outputs: Flow<Outputs>) -> Result<Reading> {
        let Outputs { value, names } = match outputs {
            Ok(outputs) if self.builder.decided(self.valueless) != Some(true) => outputs,
            Err(Stop::Failed(error)) => return Err(*error),
            Err(Stop::Refused(refusal)) => return Err(self.error(&refusal)),
            _ => {
                let none = || Error::Source(format!("{} has no value at any input", self.builder.source().name));
                return Err(self.first_raise.as_ref().map_or_else(none, |refusal| self.error(refusal)));
            }
        };
        self.settle_routing();
        let mut seen = FxHashSet::default();
        let describe = |refusal: &Rc<Refusal>| {
            let source = self.units[refusal.place.unit].source;
            format!("{}, line {}: {}", source.name, source.line(refusal.place.span), refusal.problem)
        };
        let unread = self.unread.iter().map(describe).filter(|note| seen.insert(note.clone())).collect();
        let names: Vec<Option<&str>> = names.iter().map(Option::as_deref).collect();
        let program = routing::without_waste(self.builder.finish_returning(&value, &names)?);
        Ok(Reading {
            unread: if program.has_values() { Vec::new() } else { unread },
            program,
            is_partial: self.is_partial,
        })
    }

    /// Says which code is being read. The graph's nodes point into the program's own source alone.
    fn at_span(&mut self, span: Span) -> &mut Self {
        let unit = self.context.frame.unit;
        if !self.units[unit].is_library {
            self.place = Place { unit, span };
        }
        if unit == 0 {
            self.builder.at(span);
        }
        self
    }

    fn at(&mut self, node: &impl Ranged) -> &mut Self {
        self.at_span(span(node))
    }

    /// Reads one level deeper into the syntax, within the limits.
    fn deeper<T>(&mut self, node: &impl Ranged, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.at(node).deeper_here(read)
    }

    fn deeper_here<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.live.is_some() && self.builder.program().graph.len() > PROBED_OPERATIONS {
            let problem =
                format!("the function is too large once unrolled: the limit is {PROBED_OPERATIONS} operations");
            return Err(self.builder.error(&problem, "use fewer loop turns").into());
        }
        self.descend(self.builder.span(), |this| Ok(read(this)))?
    }

    fn within<T>(&mut self, context: Context, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = std::mem::replace(&mut self.context, context);
        let result = read(self);
        self.context = outer;
        result
    }
}
