//! The inputs and outputs of the function that is the program.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Number, Parameter, Stmt};
use rustc_hash::FxHashMap;

use super::namespace::{Body, Callable};
use super::{Lowering, span};
use turaco_core::program::Distribution;
use turaco_core::{Program, Result};

/// What a function's body shows of its inputs and outputs.
#[derive(Default)]
struct Clues<'a> {
    /// The least length that each name must have, to be unpacked or indexed as it is.
    lengths: FxHashMap<&'a str, usize>,
    /// The first statement that assigns each name, after which the name says nothing of the input.
    assigned: FxHashMap<&'a str, u32>,
    returned: Option<&'a Expr>,
    statement_end: u32,
}

impl<'a> Clues<'a> {
    fn needs(&mut self, tuple: &'a Expr, length: usize) {
        if let Expr::Name(name) = tuple
            && self.assigned.get(name.id.as_str()).is_none_or(|&end| span(name).start < end)
        {
            let least = self.lengths.entry(&name.id).or_default();
            *least = length.max(*least);
        }
    }
}

impl<'a> Visitor<'a> for Clues<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.statement_end = span(statement).end;
        match statement {
            Stmt::FunctionDef(_) => return,
            Stmt::Return(result) => self.returned = result.value.as_deref(),
            Stmt::Assign(assign) if let [Expr::Tuple(names)] = &assign.targets[..] => {
                self.needs(&assign.value, names.len())
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx.is_store() => _ = self.assigned.entry(&name.id).or_insert(self.statement_end),
            Expr::Subscript(item) if let Expr::NumberLiteral(index) = &*item.slice => {
                if let Number::Int(index) = &index.value {
                    self.needs(&item.value, index.as_usize().unwrap_or(usize::MAX).saturating_add(1));
                }
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

/// The dimensions in an annotation such as `tuple[float, float]`.
fn annotated_dimensions(annotation: &Expr) -> Vec<usize> {
    let Some(Expr::Tuple(items)) = annotation.as_subscript_expr().map(|generic| &*generic.slice) else {
        return Vec::new();
    };
    let is_tuple = |generic: &Expr| match generic {
        Expr::Name(name) => name.id.eq_ignore_ascii_case("tuple"),
        _ => generic.as_attribute_expr().is_some_and(|attribute| attribute.attr.as_str() == "Tuple"),
    };
    match (&items.elts[..], annotation.as_subscript_expr()) {
        ([first, ..], Some(generic))
            if is_tuple(&generic.value) && !items.iter().any(Expr::is_ellipsis_literal_expr) =>
        {
            [vec![items.len()], annotated_dimensions(first)].concat()
        }
        _ => Vec::new(),
    }
}

impl<'a> Lowering<'a> {
    /// A parameter with a default is a constant, unless it is in `varying` or no parameter would be an input.
    pub fn program(mut self, function: Callable<'a>, varying: &[&str]) -> Result<Program> {
        let mut clues = Clues::default();
        match function.body {
            Body::Block(statements) => clues.visit_body(statements),
            Body::Expression(result) => {
                clues.returned = Some(result);
                clues.visit_expr(result);
            }
        }
        let parameters = || function.parameters.into_iter().flat_map(|all| all.iter_non_variadic_params());
        let is_named = |name: &str| varying.iter().any(|column| column.split('[').next() == Some(name));
        let takes_all = parameters().all(|parameter| parameter.default.is_some() && !is_named(parameter.name()));
        let mut arguments = Vec::new();
        for parameter in parameters() {
            let is_input = takes_all || parameter.default.is_none() || is_named(parameter.name());
            arguments.push(is_input.then(|| self.input(&parameter.parameter, &clues)).transpose()?);
        }
        let result = self.inline(function, self.frame.clone(), arguments, function.span)?;
        let returned = match clues.returned {
            Some(Expr::Tuple(items)) => &items.elts[..],
            Some(Expr::List(items)) => &items.elts[..],
            other => other.map(std::slice::from_ref).unwrap_or_default(),
        };
        let variables: Vec<_> = returned.iter().map(|item| item.as_name_expr().map(|name| name.id.as_str())).collect();
        self.builder.finish_returning(&result, &variables)
    }

    fn input(&mut self, parameter: &Parameter, clues: &Clues) -> Result<super::Value> {
        let (name, annotation) = (parameter.name.as_str(), parameter.annotation.as_deref());
        let mut dimensions = annotation.map(annotated_dimensions).unwrap_or_default();
        if dimensions.is_empty() {
            dimensions.extend(clues.lengths.get(name));
        }
        let is_flag = annotation.and_then(Expr::as_name_expr).is_some_and(|name| name.id == "bool");
        let distribution = if is_flag { Distribution::Choice(vec![0.0, 1.0]) } else { Distribution::DEFAULT };
        self.builder.at(span(parameter)).input(name, &dimensions, &distribution)
    }
}
