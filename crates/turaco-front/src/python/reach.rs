//! What a statement of the top level may have changed, if the reader could not follow it.

use std::collections::BTreeSet;
use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, ExprContext, Parameter, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::object::Object;
use super::refusal::{Flow, Place};
use super::scope::Frame;
use super::{Reader, span};

/// Packages whose functions leave their arguments as they are.
const PURE_PACKAGES: &str = "json logging math matplotlib scipy.integrate scipy.interpolate scipy.optimize \
    scipy.stats typing warnings";
/// Functions of `builtins` and of the other known packages that do so.
const PURE_FUNCTIONS: &str = "DataFrame Series abs allclose arange array asarray bisect bisect_left bisect_right bool \
    column_stack dict enumerate float format full geomspace gradient hstack input int interp isinstance len linspace \
    list logspace meshgrid ones open polyfit polyval print range repr reversed savetxt set sorted str trapezoid tuple \
    vstack zeros zip";
/// Those that do so with one positional argument. NumPy takes a later one for the place of the result.
const PURE_OF_ONE: &str = "all any argmax argmin argsort concatenate copy cos cumsum diff exp log log10 max mean \
    median min prod round sin sqrt stack std sum tan tanh unique var";
/// Methods that change no list, dict or array, whoever has them.
const PURE_METHODS: &str = "add_subplot axhline axvline bar errorbar fill_between format get grid hist items join keys \
    legend loglog plot read savefig scatter semilogx semilogy set_title set_xlabel set_xlim set_xscale set_ylabel \
    set_ylim set_yscale show tight_layout tolist values write";
/// Built-ins and attributes through which code can set any name.
const REFLECTING: (&str, &str) =
    ("eval exec globals locals vars", "__closure__ __code__ __defaults__ __dict__ __globals__ __kwdefaults__ modules");

/// Packages that are taken to be installed.
const KNOWN: [&str; 14] = [
    "__future__",
    "bisect",
    "collections",
    "dataclasses",
    "functools",
    "json",
    "logging",
    "math",
    "matplotlib",
    "numpy",
    "pandas",
    "scipy",
    "typing",
    "warnings",
];

pub(super) fn is_known(name: &str) -> bool {
    KNOWN.contains(&name.split('.').next().unwrap_or_default())
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

/// Whether a call of a library's function is known to leave its arguments as they are.
pub(super) fn is_pure<'k>(name: &str, positional: usize, mut keywords: impl Iterator<Item = &'k str>) -> bool {
    let (last, is_built_in) = (name.rsplit('.').next().unwrap_or_default(), name.starts_with("builtins."));
    let is_inside = |package| name.strip_prefix(package).is_some_and(|rest| rest.starts_with('.'));
    let is_listed = lists(PURE_FUNCTIONS, last) || lists(PURE_OF_ONE, last) && (positional <= 1 || is_built_in);
    (PURE_PACKAGES.split(' ').any(is_inside) || is_listed && (is_built_in || is_known(name)))
        && !keywords.any(|keyword| keyword == "out" || keyword.starts_with("overwrite"))
}

/// `a.b.c` as its names.
fn path(expression: &Expr) -> Option<Vec<&str>> {
    match expression {
        Expr::Name(name) => Some(vec![&name.id]),
        Expr::Attribute(attribute) => path(&attribute.value).map(|start| [&start[..], &[&attribute.attr]].concat()),
        _ => None,
    }
}

/// What some code uses and does, by its text.
#[derive(Default)]
pub(super) struct Reach<'a> {
    paths: Vec<Vec<&'a str>>,
    calls: Vec<&'a ExprCall>,
    pub globals: Vec<&'a str>,
    nonlocals: Vec<&'a str>,
    /// The names whose attributes it sets.
    owners: Vec<&'a str>,
    /// The names that it binds to a new object, those that it binds to any other, and those that it changes as by `+=`.
    fresh: Vec<&'a str>,
    aliases: Vec<&'a str>,
    updated: Vec<&'a str>,
    sets_items: bool,
    reflects: bool,
    /// Whether the bodies of functions are passed over, since defining one does not run it.
    is_shallow: bool,
}

impl<'a> Visitor<'a> for Reach<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(def) if self.is_shallow => {
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                return self.visit_parameters(&def.parameters);
            }
            Stmt::Global(global) => self.globals.extend(global.names.iter().map(|name| name.as_str())),
            Stmt::Nonlocal(outer) => self.nonlocals.extend(outer.names.iter().map(|name| name.as_str())),
            Stmt::AugAssign(assign) if let Expr::Name(name) = &*assign.target => {
                self.updated.push(&name.id);
                self.paths.push(vec![&name.id]);
                return self.visit_expr(&assign.value);
            }
            Stmt::Assign(assign)
                if let ([Expr::Name(name)], Expr::NumberLiteral(_) | Expr::BinOp(_) | Expr::UnaryOp(_)) =
                    (&assign.targets[..], &*assign.value) =>
            {
                self.fresh.push(&name.id);
                return self.visit_expr(&assign.value);
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_parameter(&mut self, parameter: &'a Parameter) {
        self.aliases.push(&parameter.name);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx != ExprContext::Load => return self.aliases.push(&name.id),
            Expr::Call(call) => self.calls.push(call),
            Expr::Subscript(item) => self.sets_items |= item.ctx != ExprContext::Load,
            Expr::Attribute(attribute) => {
                self.reflects |= lists(REFLECTING.1, &attribute.attr);
                if attribute.ctx != ExprContext::Load {
                    self.owners.extend(attribute.value.as_name_expr().map(|name| name.id.as_str()));
                    self.sets_items = true;
                    return self.visit_expr(&attribute.value);
                }
            }
            _ => {}
        }
        match path(expression) {
            Some(path) => {
                self.reflects |= lists(REFLECTING.0, path[0]) || path[1..].iter().any(|part| lists(REFLECTING.1, part));
                self.paths.push(path);
            }
            None => visitor::walk_expr(self, expression),
        }
    }
}

impl Reach<'_> {
    fn changes_in_place(&self) -> bool {
        let is_shared = |name| {
            self.is_shallow
                || !self.fresh.contains(name)
                || [&self.aliases, &self.globals, &self.nonlocals].iter().any(|names| names.contains(name))
        };
        self.sets_items || self.updated.iter().any(is_shared)
    }
}

impl<'a> Reader<'a> {
    /// Spoils the mutable objects that a statement can reach, itself or through the code that it names, unless all of
    /// that code is known to change none. `definers` has the statements so far that set each of the module's names.
    pub fn spoil_reach(
        &mut self,
        module: &Rc<Frame>,
        statement: &'a Stmt,
        definers: &FxHashMap<&str, Vec<&'a Stmt>>,
        place: Place,
    ) -> Flow<()> {
        let mut first = Reach { is_shallow: true, ..Reach::default() };
        first.visit_stmt(statement);
        let (mut code, mut objects, mut next) = (vec![(module.clone(), first)], Vec::new(), 0);
        let (mut statements, mut functions, mut storages) =
            (FxHashSet::default(), FxHashSet::default(), BTreeSet::new());
        let (mut changes, mut reflects, refusal) = (false, false, self.changed_at(place));
        while let Some((frame, reach)) = code.pop() {
            changes |= reach.changes_in_place() || !reach.calls.iter().all(|call| self.is_pure(&frame, &reach, call));
            reflects |= reach.reflects;
            let mut named: Vec<(Rc<Frame>, &Stmt)> = Vec::new();
            for path in &reach.paths {
                let found = self.resolve(&frame, path).map(|found| found.0);
                let is_unread = found.as_ref().is_none_or(|found| matches!(found, Object::Unread(_)));
                let own = definers.get(path[0]).filter(|_| frame.unit == module.unit).into_iter().flatten();
                let own = own.filter(|&&definer| is_unread || std::ptr::eq(definer, statement));
                named.extend(own.map(|&definer| (module.clone(), definer)));
                objects.extend(found);
            }
            for name in &reach.owners {
                if let (Some((Object::Library(_), _)), Err(home)) = (self.resolve(&frame, &[name]), frame.find(name)) {
                    self.unsettle(home, name, place)?;
                }
            }
            for name in reach.globals.iter().chain(&reach.nonlocals) {
                match frame.find(name) {
                    Ok(variable) => self.hold(variable, Object::Unread(refusal.clone())),
                    Err(home) if reach.globals.contains(name) => self.unsettle(home, name, place)?,
                    Err(_) => {}
                }
            }
            while let Some(object) = objects.get(next).cloned() {
                next += 1;
                match &object {
                    Object::Library(name) => changes |= !is_known(name) && !name.starts_with("builtins."),
                    Object::Method(_) | Object::Iterator(_) => changes = true,
                    Object::Unread(cause) => named.extend(self.statement_at(module, cause.place)),
                    // It is used as a whole, so any of its names may be set.
                    Object::Module(other) => {
                        for (name, variable) in other.globals() {
                            objects.push(self.content(variable));
                            self.unsettle(other, &name, place)?;
                        }
                    }
                    Object::Function(function) if !functions.insert(Rc::as_ptr(function)) => continue,
                    Object::Function(function) if !self.units[function.home.unit].is_library => {
                        let (definition, mut inner) = (self.definition(function), Reach::default());
                        definition.parameters.into_iter().for_each(|all| inner.visit_parameters(all));
                        definition.visit(&mut inner);
                        code.push((function.home.clone(), inner));
                    }
                    // `parts` leaves out the functions that a closure holds, such as the one that a cache wraps.
                    Object::Function(function) => objects.extend(self.captured(&function.home)),
                    _ => {}
                }
                if object.storage().is_none_or(|storage| storages.insert(storage)) {
                    objects.extend(self.parts(&object).into_iter().filter(|part| !matches!(part, Object::Number(_))));
                }
            }
            for (home, definer) in named.into_iter().filter(|named| statements.insert(std::ptr::from_ref(named.1))) {
                let mut inner = Reach::default();
                inner.visit_stmt(definer);
                code.push((home, inner));
            }
        }
        if changes || reflects {
            self.spoil(&Object::tuple(objects), &refusal);
        }
        let modules: Vec<_> = self.files.values().chain([module]).filter(|_| reflects).cloned().collect();
        modules
            .iter()
            .try_for_each(|all| all.globals().iter().try_for_each(|(name, _)| self.unsettle(all, name, place)))
    }

    /// What a path stands for as far as it leads through modules, and whether that is all of it.
    fn resolve(&mut self, frame: &Rc<Frame>, path: &[&str]) -> Option<(Object, bool)> {
        let variable = frame.find(path[0]).map_or_else(|module| module.global(path[0]), Some)?;
        let mut object = self.content(variable);
        for part in &path[1..] {
            object = match &object {
                Object::Library(name) => Object::library(&format!("{name}.{part}")),
                Object::Module(other) => self.content(other.global(part)?),
                _ => return Some((object, false)),
            };
        }
        Some((object, true))
    }

    /// A call of a function whose text is at hand counts as pure, since that text is looked at too.
    fn is_pure(&mut self, frame: &Rc<Frame>, reach: &Reach, call: &ExprCall) -> bool {
        let (given, keywords) = (&call.arguments.args, &call.arguments.keywords);
        let positional = if given.iter().any(Expr::is_starred_expr) { usize::MAX } else { given.len() };
        let is_pure_as = |name: &str| {
            is_pure(name, positional, keywords.iter().map(|keyword| keyword.arg.as_ref().map_or("out", |k| k.as_str())))
        };
        let path = path(&call.func).filter(|path| !reach.aliases.contains(&path[0]));
        match (path.as_ref().and_then(|path| self.resolve(frame, path)), &*call.func) {
            (Some((Object::Library(name), _)), _) => is_pure_as(&name),
            (Some((Object::Function(function), true)), _) if !self.units[function.home.unit].is_library => true,
            (Some((Object::Function(_), true)), _) => {
                path.is_some_and(|path| path.last().is_some_and(|last| is_pure_as(&format!("numpy.{last}"))))
            }
            (None, Expr::Name(name)) if path.is_some() => {
                let stars = &self.units[frame.unit].stars;
                let is_math = super::library::function("math", &name.id).is_some() && positional == 1;
                let home = if stars.iter().all(|star| star == "math") { "builtins" } else { "numpy" };
                is_math && keywords.is_empty() || is_pure_as(&format!("{home}.{}", name.id))
            }
            (_, Expr::Attribute(method)) => {
                lists(PURE_METHODS, &method.attr)
                    || lists(PURE_OF_ONE, &method.attr) && given.is_empty() && keywords.is_empty()
            }
            _ => false,
        }
    }

    /// The statement of a file's top level that holds a place, with that file's names.
    fn statement_at(&self, module: &Rc<Frame>, place: Place) -> Option<(Rc<Frame>, &'a Stmt)> {
        let home = self.files.values().chain([module]).find(|home| home.unit == place.unit)?;
        let body = self.units[place.unit].body;
        let after = body.partition_point(|statement| span(statement).start <= place.span.start);
        Some((home.clone(), &body[after.checked_sub(1)?]))
    }
}
