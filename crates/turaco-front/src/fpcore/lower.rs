//! Runs an FPCore expression on the builder.

use rustc_hash::FxHashMap;

use super::rounding::Rounding;
use super::syntax::{Datum, Kind, Properties};
use super::{Core, operators};
use crate::builder::{Builder, Value, Variable, Walker};
use crate::names;
use turaco_core::graph::{Logic, NodeId};
use turaco_core::program::Distribution;
use turaco_core::{Error, Program, Result, Source, Span};

pub(super) struct Lowering<'a> {
    pub builder: Builder<'a>,
    /// The cores that can be called, except those that are being inlined.
    callable: FxHashMap<&'a str, Option<&'a Core<'a>>>,
    variables: FxHashMap<&'a str, Variable>,
    /// Each name bound, with the variable that it hid.
    hidden: Vec<(&'a str, Option<Variable>)>,
    rounding: Rounding,
    /// The results that are in `binary32`.
    single: Vec<NodeId>,
}

impl<'a> Walker<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

/// `x`, or `(x dimension...)`, perhaps after `!` and properties.
struct Argument<'a> {
    name: &'a str,
    dimensions: &'a [Datum<'a>],
    properties: Properties<'a>,
}

/// `[name expression...]`.
type Binding<'a> = (&'a str, &'a [Datum<'a>]);

impl<'a> Lowering<'a> {
    pub fn program(source: &'a Source, cores: &'a [Core<'a>], core: &'a Core<'a>) -> Result<Program> {
        let callable = cores.iter().filter_map(|core| Some((core.identifier?, Some(core)))).collect();
        let builder = Builder::for_import(source);
        let mut this = Self {
            builder,
            callable,
            variables: FxHashMap::default(),
            hidden: Vec::new(),
            rounding: Rounding::default(),
            single: Vec::new(),
        };
        let (mut is_integer, mut inputs) = (Vec::new(), Vec::new());
        let rounding = this.rounding.with(&mut this.builder, core.properties)?;
        for datum in core.arguments {
            let argument = this.argument(datum)?;
            let lengths = argument.dimensions.iter().map(|dimension| this.count(dimension, "an input's length"));
            let lengths = lengths.collect::<Result<Vec<_>>>()?;
            let input = this.builder.at(datum.span).input(argument.name, &lengths, &Distribution::Unknown)?;
            let own = rounding.with(&mut this.builder, argument.properties)?;
            is_integer.extend(input.leaves().iter().map(|_| own.is_integer()));
            inputs.push((argument.name, input.clone(), own, datum.span));
            if this.bind(argument.name, input).1.is_some() {
                return Err(this.builder.error(&format!("two arguments are named `{}`", argument.name), "rename one"));
            }
        }
        if let Some(precondition) = core.properties.get(":pre") {
            let holds = this.aside(|this| this.condition(precondition))?;
            this.apply_precondition(holds, &is_integer)?;
        }
        // The precondition speaks of real numbers, and the body of rounded ones.
        for (name, input, own, span) in inputs {
            this.builder.at(span);
            let rounded = this.under(own, |this| this.round(&input))?;
            this.bind(name, rounded);
        }
        let result = this.under(rounding, |this| this.evaluate(core.body))?;
        this.single.sort_unstable();
        this.single.dedup();
        Ok(Program { single: this.single, ..this.builder.finish_returning(&result, &returned(core.body))? })
    }

    fn under<T>(&mut self, rounding: Rounding, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.rounding, rounding);
        build(self).inspect(|_| self.rounding = outer)
    }

    /// Truth values stay as they are.
    fn round(&mut self, value: &Value) -> Result<Value> {
        let Self { builder, rounding, single, .. } = self;
        builder.broadcast([value], &mut |builder, [x]| {
            let rounded = if builder.is_truth(x) { x } else { rounding.apply(builder, x) };
            single.extend(rounding.is_single().then_some(rounded));
            Ok(rounded)
        })
    }

    /// Each operation rounds its result. What only moves numbers does not.
    fn operate(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        if let ("+" | "-" | "*" | "/", [first, rest @ ..]) = (name, arguments)
            && rest.len() > 1
        {
            return rest.iter().try_fold(first.clone(), |all, next| self.operate(name, &[all, next.clone()]));
        }
        let value = operators::apply(&mut self.builder, name, arguments)?;
        if matches!(name, "array" | "ref" | "dim" | "size") { Ok(value) } else { self.round(&value) }
    }

    fn malformed(&mut self, datum: &Datum, form: &str) -> Error {
        self.builder.at(datum.span).error("this is not valid FPCore", &format!("write `{form}`"))
    }

    fn argument(&mut self, datum: &'a Datum<'a>) -> Result<Argument<'a>> {
        let (properties, items) = match datum.list() {
            Some([mark, rest @ ..]) if mark.symbol() == Some("!") => Properties::split(rest),
            items => Properties::split(items.unwrap_or(std::slice::from_ref(datum))),
        };
        let name = items.first().and_then(Datum::symbol).ok_or_else(|| self.malformed(datum, "x` or `(v 3)"))?;
        Ok(Argument { name, dimensions: &items[1..], properties })
    }

    /// Returns the new variable, and the one that it hides.
    fn bind(&mut self, name: &'a str, value: Value) -> (Variable, Option<Variable>) {
        let variable = self.builder.declare(1);
        self.builder.set(variable, value);
        let hidden = self.variables.insert(name, variable);
        self.hidden.push((name, hidden));
        (variable, hidden)
    }

    /// Drops the names that `build` binds.
    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (count, first) = (self.hidden.len(), self.builder.declare(0));
        let result = build(self)?;
        for (name, hidden) in self.hidden.drain(count..).rev() {
            match hidden {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(name),
            };
        }
        self.builder.release(first);
        Ok(result)
    }

    fn condition(&mut self, datum: &'a Datum<'a>) -> Result<NodeId> {
        let value = self.evaluate(datum)?;
        self.builder.at(datum.span).as_condition(&value)
    }

    fn count(&mut self, datum: &'a Datum<'a>, role: &str) -> Result<usize> {
        let value = self.evaluate(datum)?;
        let count = self.builder.at(datum.span).as_integer(&value, role)?;
        self.builder.turns(0, count)
    }

    fn evaluate(&mut self, datum: &'a Datum<'a>) -> Result<Value> {
        self.descend(datum.span, |this| match &datum.kind {
            Kind::Number(number) => {
                let number = this.builder.number(*number);
                this.round(&number.into())
            }
            Kind::Symbol(name) => this.variable(name),
            Kind::List(items) if let Some(head) = items.first().and_then(Datum::symbol) => {
                this.form(datum, head, &items[1..])
            }
            Kind::List(_) | Kind::Text(_) => Err(this.malformed(datum, "(operator argument...)")),
        })
    }

    fn variable(&mut self, name: &str) -> Result<Value> {
        let value = match self.variables.get(name) {
            Some(&variable) => self.builder.get(variable, name)?,
            None => {
                operators::constant(&mut self.builder, name).map(|constant| self.round(&constant.into())).transpose()?
            }
        };
        value.ok_or_else(|| {
            let advice = names::suggest(name, self.variables.keys().copied(), "bind it with `let`");
            self.builder.error(&format!("unknown name `{name}`"), &advice)
        })
    }

    fn form(&mut self, datum: &'a Datum<'a>, head: &'a str, rest: &'a [Datum<'a>]) -> Result<Value> {
        let (span, in_turn) = (datum.span, head.ends_with('*'));
        match (head, rest) {
            ("if", [condition, then, otherwise]) => {
                let condition = self.condition(condition)?;
                self.conditional(condition, |this, holds| this.evaluate(if holds { then } else { otherwise }))
            }
            ("and" | "or", _) => {
                let (op, start) =
                    (if head == "and" { Logic::And } else { Logic::Or }, self.builder.truth(head == "and"));
                let all =
                    rest.iter().try_fold(start, |all, next| self.short_circuit(op, all, |this| this.condition(next)));
                all.map(Value::from)
            }
            ("let" | "let*", [bindings, body]) => self.scoped(|this| {
                let bindings = this.bindings(bindings, 1)?;
                this.initialise(&bindings, in_turn)?;
                this.evaluate(body)
            }),
            ("while" | "while*", [test, bindings, body]) => self.scoped(|this| {
                let bindings = this.bindings(bindings, 2)?;
                let variables = this.initialise(&bindings, in_turn)?;
                this.unroll(span, |this, scopes, _| {
                    let holds = this.condition(test)?;
                    this.leave_unless(holds, scopes)?;
                    if this.builder.is_live() {
                        this.update(&bindings, &variables, in_turn)?;
                    }
                    Ok(true)
                })?;
                this.evaluate(body)
            }),
            ("for" | "for*" | "tensor*", [indices, bindings, body]) => self.scoped(|this| {
                let (ranges, bindings) = (this.ranges(indices)?, this.bindings(bindings, 2)?);
                let variables = this.initialise(&bindings, in_turn)?;
                let collects = head == "tensor*";
                let tensor = this.sweep(&ranges, &mut |this| {
                    this.update(&bindings, &variables, in_turn)?;
                    collects.then(|| this.evaluate(body)).transpose()
                })?;
                tensor.map_or_else(|| this.evaluate(body), Ok)
            }),
            ("tensor", [indices, body]) => {
                let ranges = self.ranges(indices)?;
                let tensor = self.sweep(&ranges, &mut |this| this.evaluate(body).map(Some))?;
                tensor.map_or_else(|| self.builder.vector(Vec::new()), Ok)
            }
            ("!", _) if let (properties, [inner]) = Properties::split(rest) => {
                let rounding = self.rounding.with(&mut self.builder, properties)?;
                self.under(rounding, |this| this.evaluate(inner))
            }
            ("digits", _) => {
                let parts = self.under(Rounding::default(), |this| {
                    rest.iter().map(|it| this.evaluate(it)).collect::<Result<Vec<_>>>()
                })?;
                self.operate(head, &parts)
            }
            ("if", _) => Err(self.malformed(datum, "(if condition then else)")),
            ("let" | "let*", _) => Err(self.malformed(datum, "(let ([name value]...) body)")),
            ("while" | "while*", _) => Err(self.malformed(datum, "(while condition ([name start next]...) body)")),
            ("for" | "for*" | "tensor*", _) => Err(self.malformed(datum, "(for ([i n]) ([name start next]...) body)")),
            ("tensor", _) => Err(self.malformed(datum, "(tensor ([i n]...) body)")),
            ("!", _) => Err(self.malformed(datum, "(! :property value... expression)")),
            _ => {
                let arguments = rest.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>>>()?;
                self.builder.at(span);
                match self.callable.get(head) {
                    Some(&Some(core)) => self.call(head, core, arguments, span),
                    Some(None) => Err(names::recursion(self.builder.source(), head, span)),
                    None => self.operate(head, &arguments),
                }
            }
        }
    }

    fn bindings(&mut self, datum: &'a Datum<'a>, expressions: usize) -> Result<Vec<Binding<'a>>> {
        let binding = |item: &'a Datum<'a>| {
            let (name, rest) = item.list()?.split_first()?;
            Some((name.symbol()?, rest)).filter(|_| rest.len() == expressions)
        };
        let form = if expressions == 1 { "([name value]...)" } else { "([name start next]...)" };
        datum.list().and_then(|items| items.iter().map(binding).collect()).ok_or_else(|| self.malformed(datum, form))
    }

    /// Binds each name to its first expression. `in_turn` lets each expression see the names before it.
    fn initialise(&mut self, bindings: &[Binding<'a>], in_turn: bool) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for group in bindings.chunks(if in_turn { 1 } else { usize::MAX }) {
            let values = group.iter().map(|(_, rest)| self.evaluate(&rest[0])).collect::<Result<Vec<_>>>()?;
            variables.extend(group.iter().zip(values).map(|((name, _), value)| self.bind(name, value).0));
        }
        Ok(variables)
    }

    fn update(&mut self, bindings: &[Binding<'a>], variables: &[Variable], in_turn: bool) -> Result<()> {
        let size = if in_turn { 1 } else { usize::MAX };
        for (group, variables) in bindings.chunks(size).zip(variables.chunks(size)) {
            let values = group.iter().map(|(_, rest)| self.evaluate(&rest[1])).collect::<Result<Vec<_>>>()?;
            variables.iter().zip(values).for_each(|(&variable, value)| self.builder.set(variable, value));
        }
        Ok(())
    }

    fn ranges(&mut self, indices: &'a Datum<'a>) -> Result<Vec<(&'a str, usize)>> {
        let ranges = self.bindings(indices, 1)?.into_iter();
        ranges.map(|(name, rest)| Ok((name, self.count(&rest[0], "a loop's count")?))).collect()
    }

    /// Calls `visit` at every combination of indices, and gathers what it returns, if anything, into a tensor.
    fn sweep(
        &mut self,
        ranges: &[(&'a str, usize)],
        visit: &mut dyn FnMut(&mut Self) -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        let Some((&(name, count), inner)) = ranges.split_first() else { return visit(self) };
        self.builder.check_extent(0, ranges.len())?;
        let mut items = Vec::new();
        for index in 0..count {
            self.builder.spend(1)?;
            let index = self.builder.number(index as f64);
            items.extend(self.scoped(|this| {
                this.bind(name, index.into());
                this.sweep(inner, visit)
            })?);
        }
        (!items.is_empty()).then(|| self.builder.vector(items)).transpose()
    }

    fn call(&mut self, name: &'a str, core: &'a Core<'a>, values: Vec<Value>, span: Span) -> Result<Value> {
        self.builder.at(span).check_arity(name, core.arguments.len(), values.len())?;
        let callers = std::mem::take(&mut self.variables);
        self.callable.insert(name, None);
        let rounding = self.rounding.with(&mut self.builder, core.properties)?;
        let result = self.scoped(|this| {
            for (datum, value) in core.arguments.iter().zip(values) {
                let argument = this.argument(datum)?;
                for (dimension, length) in argument.dimensions.iter().zip(operators::lengths(&value)) {
                    let length = this.builder.number(length as f64);
                    _ = dimension.symbol().map(|name| this.bind(name, length.into()));
                }
                let own = rounding.with(&mut this.builder, argument.properties)?;
                let value = if own == this.rounding { value } else { this.under(own, |this| this.round(&value))? };
                this.bind(argument.name, value);
            }
            this.under(rounding, |this| this.evaluate(core.body))
        });
        self.callable.insert(name, Some(core));
        self.variables = callers;
        result
    }
}

/// For each result, its variable if it is one.
fn returned<'a>(mut body: &'a Datum<'a>) -> Vec<Option<&'a str>> {
    while let Some([head, items @ ..]) = body.list() {
        match (head.symbol(), items.last()) {
            (Some("let" | "let*" | "while" | "while*" | "for" | "for*" | "!"), Some(last)) => body = last,
            (Some("array"), _) => return items.iter().map(Datum::symbol).collect(),
            _ => break,
        }
    }
    vec![body.symbol()]
}
