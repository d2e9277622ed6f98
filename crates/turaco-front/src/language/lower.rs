//! Runs a Turaco syntax tree on the builder.

use super::calls::{Callee, Functions};
use super::syntax::{Definition, Expression, ExpressionKind, Infix, Name, Statement, StatementKind};
use crate::builder::{Builder, Loop, Scope, Value, Variable, Walker};
use crate::names;
use turaco_core::graph::{Binary, NodeId, Unary};
use turaco_core::{Program, Result, Source, Span};

/// One inlined call.
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Definition<'a>,
    scope: Scope,
    result: Variable,
    first: Variable,
    /// Unused outside a loop, where the parser allows neither `break` nor `continue`.
    enclosing: Loop,
}

impl<'a> Frame<'a> {
    fn open(builder: &mut Builder, function: &'a Definition<'a>) -> Self {
        let (result, scope) = (builder.declare(1), builder.open());
        Self {
            function,
            scope,
            result,
            first: builder.declare(function.variables.len()),
            enclosing: Loop { whole: scope, turn: scope },
        }
    }
}

pub(super) struct Lowering<'a> {
    pub builder: Builder<'a>,
    functions: &'a Functions<'a>,
    frame: Frame<'a>,
}

impl<'a> Walker<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> Lowering<'a> {
    pub fn program(source: &'a Source, functions: &'a Functions<'a>, function: &'a Definition<'a>) -> Result<Program> {
        let mut builder = Builder::new(source);
        let frame = Frame::open(&mut builder, function);
        let mut this = Self { builder, functions, frame };
        for parameter in &function.parameters {
            let input = this.input(parameter)?;
            this.bind(parameter.name, input)?;
        }
        let result = this.run_body()?;
        let names = function.returned.iter().map(|variable| variable.map(|variable| function.variables[variable]));
        this.builder.finish_returning(&result, &names.collect::<Vec<_>>())
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.builder.source().excerpt(span)
    }

    pub fn is_paper_form(&self) -> bool {
        self.functions.file.paper_form
    }

    fn bind(&mut self, name: Name, argument: Value) -> Result<()> {
        if self.builder.get(self.frame.first.nth(name.variable), "")?.is_some() {
            let problem = format!("two parameters are named `{}`", self.text(name.span));
            return Err(self.builder.at(name.span).error(&problem, "rename one"));
        }
        self.set(name, argument);
        Ok(())
    }

    fn set(&mut self, name: Name, value: Value) {
        self.builder.set(self.frame.first.nth(name.variable), value);
    }

    fn run_body(&mut self) -> Result<Value> {
        let Frame { function, scope, result, .. } = self.frame;
        self.block(&function.body)?;
        self.builder.at(function.span).close(scope)?;
        self.builder.take_result(result)
    }

    fn block(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            if !self.builder.is_live() {
                break;
            }
            self.descend(statement.span, |this| this.execute(statement))?;
        }
        Ok(())
    }

    fn execute(&mut self, statement: &Statement) -> Result<()> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Assign { name, indices, update, value } => {
                self.assign(*name, indices, *update, value, span)?
            }
            StatementKind::Unpack { names, value } => {
                let value = self.evaluate(value)?;
                for (name, item) in names.iter().zip(self.builder.at(span).unpack(&value, names.len())?) {
                    self.set(*name, item.clone());
                }
            }
            StatementKind::Zeros { name, dimensions } => {
                let (lengths, mut zeros) = (self.dimensions(dimensions)?, Value::from(self.builder.number(0.0)));
                for &length in lengths.iter().rev() {
                    zeros = self.builder.at(span).repeated(&zeros, length)?;
                }
                self.set(*name, zeros);
            }
            StatementKind::If { arms, otherwise } => self.branches(arms, otherwise)?,
            StatementKind::Iterate { counter, from, to, body } => {
                let (from, to) = (self.integer(from, "a loop's bound")?, self.integer(to, "a loop's bound")?);
                self.iterate(Some(*counter), from, to, body, span)?;
            }
            StatementKind::Repeat { count, body } => match self.integer(count, "a loop's count")? {
                count @ 0.. => self.iterate(None, 0, count, body, span)?,
                _ => return Err(self.builder.error("a loop's count cannot be negative", "use 0 or more")),
            },
            StatementKind::Return(value) => {
                let value = self.evaluate(value)?;
                self.builder.set(self.frame.result, value);
                self.builder.at(span).jump(self.frame.scope);
            }
            StatementKind::Break => self.builder.jump(self.frame.enclosing.whole),
            StatementKind::Continue => self.builder.jump(self.frame.enclosing.turn),
            StatementKind::Assume(condition) => {
                let condition = self.aside(|this| this.condition(condition))?;
                self.assume(condition);
            }
            StatementKind::Print(value) => _ = self.aside(|this| this.evaluate(value))?,
            StatementKind::Skip => {}
        }
        Ok(())
    }

    fn assign(
        &mut self,
        name: Name,
        indices: &[Expression],
        update: Option<Binary>,
        value: &Expression,
        span: Span,
    ) -> Result<()> {
        let mut value = self.evaluate(value)?;
        if indices.is_empty() && update.is_none() {
            self.set(name, value);
            return Ok(());
        }
        let whole = self.variable(name)?;
        let (old, positions) = self.component(whole, indices)?;
        if let Some(op) = update {
            value = self.builder.at(span).arithmetic(op, &old, &value)?;
        }
        if positions.is_empty() {
            self.set(name, value);
            return Ok(());
        }
        self.builder.at(span).set_component(self.frame.first.nth(name.variable), &positions, value)
    }

    fn branches(&mut self, arms: &[(Expression, Vec<Statement>)], otherwise: &[Statement]) -> Result<()> {
        let mut open = Vec::new();
        for (condition, body) in arms {
            if !self.builder.is_live() {
                break;
            }
            let holds = self.condition(condition)?;
            let branch = self.builder.fork(holds);
            self.block(body)?;
            open.push(self.builder.otherwise(branch));
        }
        self.block(otherwise)?;
        open.into_iter().rev().try_for_each(|branch| self.builder.join(branch))
    }

    fn iterate(&mut self, counter: Option<Name>, from: i64, to: i64, body: &[Statement], span: Span) -> Result<()> {
        let (outer, turns) = (self.frame.enclosing, self.builder.turns(from, to)?);
        if turns > 0 {
            self.unroll(span, |this, scopes, turn| {
                if let Some(counter) = counter {
                    let count = this.builder.number(from as f64 + turn as f64);
                    this.set(counter, count.into());
                }
                this.frame.enclosing = scopes;
                this.block(body).map(|()| turn + 1 < turns)
            })?;
        }
        self.frame.enclosing = outer;
        Ok(())
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let span = expression.span;
        self.descend(span, |this| match &expression.kind {
            ExpressionKind::Number(number) => Ok(this.builder.number(*number).into()),
            ExpressionKind::Variable(variable) => this.variable(Name { variable: *variable, span }),
            ExpressionKind::Vector(items) if items.len() == 1 && this.is_paper_form() => this.evaluate(&items[0]),
            ExpressionKind::Vector(items) => {
                let items = this.evaluate_all(items)?;
                this.builder.at(span).vector(items)
            }
            ExpressionKind::Index(whole, indices) => {
                let whole = this.evaluate(whole)?;
                indices.iter().try_fold(whole, |whole, index| {
                    let at = this.evaluate(index)?;
                    match this.builder.at(index.span).as_number(&at)? {
                        at if this.builder.constant(at).is_none() => this.builder.look_up(&whole, at),
                        _ => Ok(this.item(whole, &at)?.0),
                    }
                })
            }
            ExpressionKind::Call(name, arguments) => this.call(this.text(*name), arguments, span),
            ExpressionKind::Negate(operand) => {
                let operand = this.evaluate(operand)?;
                this.builder.at(span).map([&operand], |builder, [x]| builder.unary(Unary::Neg, x))
            }
            ExpressionKind::Not(operand) => {
                let operand = this.condition(operand)?;
                Ok(this.builder.at(span).not(operand).into())
            }
            ExpressionKind::Chain(first, rest) => this.chain(first, rest),
            ExpressionKind::Conditional(parts) => {
                let condition = this.condition(&parts[0])?;
                this.conditional(condition, |this, holds| this.evaluate(&parts[if holds { 1 } else { 2 }]))
            }
        })
    }

    fn evaluate_all(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn condition(&mut self, expression: &Expression) -> Result<NodeId> {
        let value = self.evaluate(expression)?;
        self.builder.at(expression.span).as_condition(&value)
    }

    pub fn integer(&mut self, expression: &Expression, role: &str) -> Result<i64> {
        let value = self.evaluate(expression)?;
        self.builder.at(expression.span).as_integer(&value, role)
    }

    fn variable(&mut self, Name { variable, span }: Name) -> Result<Value> {
        let Frame { function, first, .. } = self.frame;
        let name = function.variables[variable];
        if let Some(value) = self.builder.at(span).get(first.nth(variable), name)? {
            return Ok(value);
        }
        match name {
            "pi" => Ok(self.builder.number(std::f64::consts::PI).into()),
            "true" | "false" => Ok(self.builder.truth(name == "true").into()),
            _ => {
                let is_set = |number: &usize| matches!(self.builder.get(first.nth(*number), ""), Ok(Some(_)));
                let known = (0..function.variables.len()).filter(is_set).map(|number| function.variables[number]);
                let fallback = if name.contains('.') {
                    "take a component with an index, as in `v[0]`"
                } else {
                    "assign it before this point, or make it a parameter"
                };
                Err(self.builder.error(&format!("unknown name `{name}`"), &names::suggest(name, known, fallback)))
            }
        }
    }

    /// The component that `indices` pick, and the positions that lead to it.
    fn component(&mut self, mut value: Value, indices: &[Expression]) -> Result<(Value, Vec<i64>)> {
        let mut positions = Vec::new();
        for index in indices {
            let at = self.evaluate(index)?;
            self.builder.at(index.span);
            let (item, position) = self.item(value, &at)?;
            value = item;
            positions.extend(position);
        }
        Ok((value, positions))
    }

    /// The item at a constant index, and its position. In the paper's form a number is a vector of one, and has none.
    fn item(&mut self, value: Value, index: &Value) -> Result<(Value, Option<i64>)> {
        match self.builder.as_integer(index, "an index")? {
            0 if self.is_paper_form() && matches!(value, Value::Scalar(_)) => Ok((value, None)),
            position => Ok((self.builder.item(&value, position)?, Some(position))),
        }
    }

    fn chain(&mut self, first: &Expression, rest: &[(Infix, Expression)]) -> Result<Value> {
        let (mut left, mut left_span) = (self.evaluate(first)?, first.span);
        for (operator, right) in rest {
            let span = left_span.to(right.span);
            left = match *operator {
                Infix::Arithmetic(op) => {
                    let right = self.evaluate(right)?;
                    self.builder.at(span).arithmetic(op, &left, &right)?
                }
                Infix::Relation(relation) => {
                    let (a, b) = (self.builder.at(left_span).as_number(&left)?, self.evaluate(right)?);
                    let b = self.builder.at(right.span).as_number(&b)?;
                    self.builder.at(span).compare(relation, a, b).into()
                }
                Infix::Logic(op) => {
                    let left = self.builder.at(left_span).as_condition(&left)?;
                    self.short_circuit(op, left, |this| this.condition(right))?.into()
                }
            };
            left_span = span;
        }
        Ok(left)
    }

    fn call(&mut self, name: &str, arguments: &[Expression], span: Span) -> Result<Value> {
        let values = self.evaluate_all(arguments)?;
        let helper = match self.functions.callee(name) {
            Callee::BuiltIn(function) => return self.builder.at(span).call(function, name, &values),
            Callee::Helper(position) => &self.functions.file.functions[position],
        };
        self.builder.at(span).check_arity(name, helper.parameters.len(), values.len())?;
        let caller = std::mem::replace(&mut self.frame, Frame::open(&mut self.builder, helper));
        for ((parameter, value), given) in helper.parameters.iter().zip(values).zip(arguments) {
            self.check_argument(parameter, &value, given)?;
            self.bind(parameter.name, value)?;
        }
        let result = self.run_body();
        self.frame = caller;
        result
    }
}
