//! What each name in a module or a function stands for, found without running anything.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Decorator, Expr, ExprContext, ExprLambda, Parameters, Stmt};
use rustc_hash::FxHashMap;

use super::span;
use turaco_core::Span;

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    Block(&'a [Stmt]),
    Expression(&'a Expr),
}

/// A `def` or a `lambda`.
#[derive(Clone, Copy)]
pub(super) struct Callable<'a> {
    pub name: &'a str,
    /// Its name's place, which tells it from every other.
    pub span: Span,
    pub parameters: Option<&'a Parameters>,
    pub body: Body<'a>,
    pub decorators: &'a [Decorator],
}

#[derive(Clone)]
pub(super) enum Binding<'a> {
    /// A local variable, by number.
    Variable(usize),
    Function(Callable<'a>),
    /// An imported name in full, such as `numpy.sin`.
    Import(String),
    /// A module's name that is assigned once: the expression, or its item at this position.
    Constant(&'a Expr, Option<usize>),
    /// Only a run could tell its value, because of the code at this place.
    Unsettled(Span),
}

#[derive(Default)]
pub(super) struct Namespace<'a> {
    pub bindings: FxHashMap<&'a str, Binding<'a>>,
    /// The modules of `from module import *`.
    pub stars: Vec<&'a str>,
    pub variables: usize,
    is_module: bool,
    /// Inside the functions of a module, where only `global` can change its names.
    functions_entered: usize,
}

impl<'a> Namespace<'a> {
    pub fn of_module(body: &'a [Stmt]) -> Self {
        let mut namespace = Self { is_module: true, ..Self::default() };
        body.iter().filter(|statement| !is_main_guard(statement)).for_each(|statement| namespace.top_level(statement));
        namespace
    }

    pub fn of_function(function: &Callable<'a>) -> Self {
        let mut namespace = Self::default();
        for parameter in function.parameters.into_iter().flat_map(Parameters::iter) {
            namespace.assigned(parameter.name().as_str(), span(&parameter));
        }
        if let Body::Block(statements) = function.body {
            statements.iter().for_each(|statement| namespace.top_level(statement));
        }
        namespace
    }

    /// The variables of a comprehension.
    pub fn of_targets(targets: impl Iterator<Item = &'a Expr>) -> Self {
        let mut namespace = Self::default();
        targets.for_each(|target| namespace.visit_expr(target));
        namespace
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>, place: Span) {
        let binding = match (self.bindings.get(name), &binding) {
            (None, _) => binding,
            (Some(Binding::Import(old)), Binding::Import(new)) if old == new => return,
            (Some(_), _) => Binding::Unsettled(place),
        };
        self.bindings.insert(name, binding);
    }

    fn assigned(&mut self, name: &'a str, place: Span) {
        if self.is_module {
            self.bind(name, Binding::Unsettled(place), place);
        } else if !matches!(self.bindings.get(name), Some(Binding::Variable(_))) {
            self.bind(name, Binding::Variable(self.variables), place);
            self.variables += 1;
        }
    }

    /// A statement that is sure to run.
    fn top_level(&mut self, statement: &'a Stmt) {
        let (targets, value) = match statement {
            Stmt::FunctionDef(def) if !def.is_async => {
                let (name, span, decorators) = (def.name.as_str(), span(&def.name), &def.decorator_list[..]);
                let (parameters, body) = (Some(&*def.parameters), Body::Block(&def.body));
                self.bind(name, Binding::Function(Callable { name, span, parameters, body, decorators }), span);
                return self.enter_function(&def.body);
            }
            Stmt::Assign(assign) => (&assign.targets[..], &*assign.value),
            Stmt::AnnAssign(assign) if let Some(value) = &assign.value => {
                (std::slice::from_ref(&*assign.target), &**value)
            }
            _ => return self.visit_stmt(statement),
        };
        for target in targets {
            match (target, value) {
                (Expr::Name(name), Expr::Lambda(ExprLambda { parameters, body, .. })) => {
                    let (name, span, parameters) = (name.id.as_str(), span(name), parameters.as_deref());
                    let function = Callable { name, span, parameters, body: Body::Expression(body), decorators: &[] };
                    self.bind(name, Binding::Function(function), span);
                }
                (Expr::Name(name), _) if self.is_module => {
                    self.bind(&name.id, Binding::Constant(value, None), span(name))
                }
                (Expr::Tuple(names), _) if self.is_module && names.iter().all(Expr::is_name_expr) => {
                    for (position, name) in names.iter().filter_map(Expr::as_name_expr).enumerate() {
                        self.bind(&name.id, Binding::Constant(value, Some(position)), span(name));
                    }
                }
                _ => self.visit_expr(target),
            }
        }
        self.visit_expr(value);
    }

    fn enter_function(&mut self, body: &'a [Stmt]) {
        if self.is_module {
            self.functions_entered += 1;
            self.visit_body(body);
            self.functions_entered -= 1;
        }
    }

    /// Notes that the object behind `name[i]` or `name.field` may change in place.
    fn mutated(&mut self, mut object: &'a Expr, place: Span) {
        while let Expr::Subscript(subscript) = object {
            object = &subscript.value;
        }
        if let Expr::Name(name) = object
            && let Some(binding @ Binding::Constant(..)) = self.bindings.get_mut(name.id.as_str())
        {
            *binding = Binding::Unsettled(place);
        }
    }
}

impl<'a> Visitor<'a> for Namespace<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let place = span(statement);
        match statement {
            Stmt::Global(global) if self.is_module => global.names.iter().for_each(|name| self.assigned(name, place)),
            _ if self.functions_entered > 0 => visitor::walk_stmt(self, statement),
            Stmt::FunctionDef(def) => {
                self.bind(&def.name, Binding::Unsettled(span(&def.name)), span(&def.name));
                self.enter_function(&def.body);
            }
            Stmt::ClassDef(class) => {
                self.bind(&class.name, Binding::Unsettled(span(&class.name)), span(&class.name));
                self.enter_function(&class.body);
            }
            Stmt::Import(import) => {
                for alias in &import.names {
                    let package = alias.name.split('.').next().unwrap_or_default();
                    let (name, full) = alias.asname.as_ref().map_or((package, package), |name| (name, &alias.name));
                    self.bind(name, Binding::Import(full.to_owned()), place);
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().filter(|_| import.level == 0).map_or(".", |module| module.as_str());
                for alias in &import.names {
                    if alias.name.as_str() == "*" {
                        self.stars.push(module);
                    } else {
                        let full = Binding::Import(format!("{module}.{}", alias.name));
                        self.bind(alias.asname.as_ref().unwrap_or(&alias.name), full, place);
                    }
                }
            }
            Stmt::AnnAssign(assign) if assign.value.is_none() => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let place = span(expression);
        match expression {
            _ if self.functions_entered > 0 => return,
            // These have variables of their own.
            Expr::Lambda(_) | Expr::Generator(_) | Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => return,
            Expr::Name(name) if name.ctx != ExprContext::Load => self.assigned(&name.id, place),
            Expr::Subscript(subscript) if subscript.ctx != ExprContext::Load => self.mutated(expression, place),
            Expr::Call(call) if let Expr::Attribute(method) = &*call.func => self.mutated(&method.value, place),
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

/// `if __name__ == "__main__":`, which does not run when the file is imported.
fn is_main_guard(statement: &Stmt) -> bool {
    let Stmt::If(guard) = statement else { return false };
    let Expr::Compare(test) = &*guard.test else { return false };
    let is_name = test.left.as_name_expr().is_some_and(|name| name.id == "__name__");
    is_name && *test.ops == [ruff_python_ast::CmpOp::Eq] && guard.elif_else_clauses.is_empty()
}
