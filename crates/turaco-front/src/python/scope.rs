//! Python's scopes: which names are a function's own, and where each one's value is kept.

use std::cell::RefCell;
use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Alias, ExceptHandler, Expr, ExprContext, Parameters, Pattern, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Handle;
use crate::builder::Variable;

/// The names of a function or a comprehension.
#[derive(Default)]
pub(super) struct Namespace {
    pub positions: FxHashMap<Box<str>, usize>,
    /// Whether each may be read after the call has ended, by an inner function or a generator.
    pub is_enclosed: Vec<bool>,
    globals: FxHashSet<Box<str>>,
    pub yields: bool,
}

/// A module, one inlined call, or one comprehension.
pub(super) struct Frame {
    /// The text that its code is in.
    pub unit: usize,
    pub kind: FrameKind,
}

pub(super) enum FrameKind {
    Module(RefCell<FxHashMap<Box<str>, Variable>>),
    /// The closure and the globals of this live function.
    Foreign(Handle),
    Local {
        namespace: Rc<Namespace>,
        variables: Vec<Variable>,
        parent: Rc<Frame>,
    },
}

/// What some code does with names. The bodies of inner functions count only towards `enclosed`.
#[derive(Default)]
pub(super) struct Mentions<'a> {
    pub stored: Vec<&'a str>,
    pub globals: Vec<&'a str>,
    nonlocals: Vec<&'a str>,
    enclosed: FxHashSet<&'a str>,
    yields: bool,
    functions: usize,
    generators: usize,
    is_in_target: bool,
}

/// The name that an import gives a value.
pub(super) fn bound_name(alias: &Alias) -> &str {
    alias.asname.as_ref().unwrap_or(&alias.name).split('.').next().unwrap_or_default()
}

impl<'a> Mentions<'a> {
    fn store(&mut self, name: Option<&'a str>) {
        self.stored.extend(name.filter(|_| self.functions == 0 && !self.is_in_target));
    }
}

impl<'a> Visitor<'a> for Mentions<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let inner = match statement {
            Stmt::FunctionDef(def) => Some(def.name.as_str()),
            Stmt::ClassDef(class) => Some(class.name.as_str()),
            _ => None,
        };
        self.store(inner);
        match statement {
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.store(Some(bound_name(alias)))),
            Stmt::ImportFrom(import) => import.names.iter().for_each(|alias| self.store(Some(bound_name(alias)))),
            Stmt::Global(names) if self.functions == 0 => {
                self.globals.extend(names.names.iter().map(|name| name.as_str()))
            }
            Stmt::Nonlocal(names) if self.functions == 0 => {
                self.nonlocals.extend(names.names.iter().map(|name| name.as_str()))
            }
            Stmt::AnnAssign(assign) if assign.value.is_none() => return,
            _ => {}
        }
        self.functions += usize::from(inner.is_some());
        visitor::walk_stmt(self, statement);
        self.functions -= usize::from(inner.is_some());
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) => {
                self.store(Some(name.id.as_str()).filter(|_| name.ctx != ExprContext::Load));
                self.enclosed.extend(Some(name.id.as_str()).filter(|_| self.functions + self.generators > 0));
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => self.yields |= self.functions == 0,
            _ => {}
        }
        let (function, generator) =
            (usize::from(expression.is_lambda_expr()), usize::from(expression.is_generator_expr()));
        (self.functions, self.generators) = (self.functions + function, self.generators + generator);
        visitor::walk_expr(self, expression);
        (self.functions, self.generators) = (self.functions - function, self.generators - generator);
    }

    fn visit_comprehension(&mut self, clause: &'a ruff_python_ast::Comprehension) {
        self.is_in_target = true;
        self.visit_expr(&clause.target);
        self.is_in_target = false;
        std::iter::once(&clause.iter).chain(&clause.ifs).for_each(|part| self.visit_expr(part));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        self.store(clause.name.as_ref().map(|name| name.as_str()));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.store(pattern.as_match_as().and_then(|capture| capture.name.as_ref()).map(|name| name.as_str()));
        visitor::walk_pattern(self, pattern);
    }
}

impl Namespace {
    /// `mentions` are those of the body.
    pub fn of_function(parameters: Option<&Parameters>, mentions: &Mentions) -> Self {
        let parameters = parameters.into_iter().flat_map(Parameters::iter).map(|parameter| parameter.name().as_str());
        let is_own = |name: &&str| !mentions.globals.contains(name) && !mentions.nonlocals.contains(name);
        let own = Self::of(parameters.chain(mentions.stored.iter().copied().filter(is_own)), mentions);
        Self { globals: mentions.globals.iter().map(|&name| name.into()).collect(), yields: mentions.yields, ..own }
    }

    pub fn of_comprehension(element: &[&Expr], clauses: &[ruff_python_ast::Comprehension]) -> Self {
        let (mut targets, mut rest) = (Mentions::default(), Mentions::default());
        clauses.iter().for_each(|clause| targets.visit_expr(&clause.target));
        clauses.iter().for_each(|clause| rest.visit_comprehension(clause));
        element.iter().for_each(|part| rest.visit_expr(part));
        Self::of(targets.stored.iter().copied(), &rest)
    }

    fn of<'n>(names: impl Iterator<Item = &'n str>, mentions: &Mentions) -> Self {
        let mut namespace = Self::default();
        for name in names {
            namespace.positions.entry(name.into()).or_insert_with(|| {
                namespace.is_enclosed.push(mentions.enclosed.contains(name));
                namespace.is_enclosed.len() - 1
            });
        }
        namespace
    }
}

impl Frame {
    pub fn module(unit: usize) -> Rc<Self> {
        Rc::new(Self { unit, kind: FrameKind::Module(RefCell::default()) })
    }

    /// That of a module's name.
    pub fn global(&self, name: &str) -> Option<Variable> {
        if let FrameKind::Module(names) = &self.kind { names.borrow().get(name).copied() } else { None }
    }

    /// A module's names, in order.
    pub fn globals(&self) -> Vec<(Box<str>, Variable)> {
        let FrameKind::Module(names) = &self.kind else { return Vec::new() };
        let mut all: Vec<_> = names.borrow().iter().map(|(name, variable)| (name.clone(), *variable)).collect();
        all.sort_by_key(|(_, variable)| *variable);
        all
    }

    /// The live function whose code this is.
    pub fn foreign(&self) -> Option<Handle> {
        match &self.kind {
            FrameKind::Module(_) => None,
            FrameKind::Foreign(function) => Some(*function),
            FrameKind::Local { parent, .. } => parent.foreign(),
        }
    }

    /// The variable of a local name, or else the frame that has the globals.
    pub fn find<'f>(self: &'f Rc<Self>, name: &str) -> Result<Variable, &'f Rc<Self>> {
        let (mut frame, mut is_global) = (self, false);
        while let FrameKind::Local { namespace, variables, parent, .. } = &frame.kind {
            is_global |= namespace.globals.contains(name);
            if let Some(&position) = namespace.positions.get(name).filter(|_| !is_global) {
                return Ok(variables[position]);
            }
            frame = parent;
        }
        Err(frame)
    }
}
