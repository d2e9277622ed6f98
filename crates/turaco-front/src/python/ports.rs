//! The inputs and outputs of the function that is the program.

use rand::RngExt;
use rand::seq::SliceRandom;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};
use rustc_hash::FxHashMap;

use super::calls::{Body, Definition};
use super::host::only_definition;
use super::number::{Flavour, Kind};
use super::object::{Arguments, Object};
use super::refusal::{Flow, Stop};
use super::{Live, Reader, span};
use crate::builder::Value;
use turaco_core::program::Distribution;
use turaco_core::{Rows, random};

/// Rows from the domain that follow the reading.
const PROBES: usize = 64;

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
                if let ruff_python_ast::Number::Int(index) = &index.value {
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

impl<'a> Clues<'a> {
    fn of(definition: Option<Definition<'a>>) -> Self {
        let mut clues = Self::default();
        if let Some(definition) = definition {
            clues.returned = if let Body::Expression(result) = definition.body { Some(result) } else { None };
            definition.visit(&mut clues);
        }
        clues
    }

    /// For each value in the last `return`, the name of its variable.
    fn output_names(&self) -> Vec<Option<String>> {
        let returned = self.returned.map(|all| super::object::elements(all).unwrap_or(std::slice::from_ref(all)));
        returned.unwrap_or_default().iter().map(|item| item.as_name_expr().map(|name| name.id.to_string())).collect()
    }
}

/// The program's result, and a name for those of its parts that have one.
pub(super) struct Outputs {
    pub value: Value,
    pub names: Vec<Option<String>>,
}

impl<'a> Reader<'a> {
    /// A parameter with a default is a constant, unless it is in `varying` or no parameter would be an input.
    pub fn call_in_file(&mut self, function: &Object, definition: Definition<'a>, varying: &[&str]) -> Flow<Outputs> {
        let (clues, mut arguments) = (Clues::of(Some(definition)), Arguments::default());
        let is_named = |name: &str| varying.iter().any(|column| column.split('[').next() == Some(name));
        let takes_all =
            definition.named_parameters().all(|parameter| parameter.default.is_some() && !is_named(parameter.name()));
        let mut positions = definition.parameters.map_or(0, |all| all.posonlyargs.len() + all.args.len());
        for (position, parameter) in definition.named_parameters().enumerate() {
            let name = parameter.name().as_str();
            if !(takes_all || parameter.default.is_none() || is_named(name)) {
                positions = 0;
                continue;
            }
            let input = self.at(parameter).input(name, "any", Some(definition), &clues)?;
            if position < positions {
                arguments.positional.push(input)
            } else {
                arguments.named.push((name.into(), input))
            }
        }
        let result = self.at_span(definition.span).call(function, arguments)?;
        self.outputs(&result, &clues)
    }

    /// The host says which parameters are inputs.
    pub fn call_live(&mut self, live: &Live) -> Flow<Outputs> {
        let (entry, definition) = (self.ask("entry", &[])?, only_definition(self.units[0].body));
        let (clues, mut arguments) = (Clues::of(definition), Arguments::default());
        self.at_span(definition.map(|definition| definition.span).unwrap_or_default());
        for parameter in entry.items()[1].items() {
            let [Object::Text(name), by_keyword, kind, fixed] = parameter.items() else {
                return self.unsupported("this parameter");
            };
            let value =
                if kind.text().is_empty() { fixed.clone() } else { self.input(name, kind.text(), definition, &clues)? };
            if by_keyword.is(&true.into()) {
                arguments.named.push((name.clone(), value))
            } else {
                arguments.positional.push(value)
            }
        }
        live.domain.iter().try_for_each(|(name, range)| self.builder.program_mut().set_domain(name, range))?;
        self.probes.rows = Some(self.probe_rows(live.rows));
        let result = self.call(&entry.items()[0], arguments)?;
        if let (Object::Unknown(_), Some(refusal), []) =
            (&result, self.unread.first(), &self.builder.program().sites[..])
        {
            return Err(Stop::Refused(refusal.clone()));
        }
        self.outputs(&result, &clues)
    }

    /// A Latin hypercube, and then the rows that an earlier reading got wrong.
    fn probe_rows(&self, missed: &[f64]) -> Rows {
        let (inputs, mut random) = (&self.builder.program().inputs, random::generator(0, "probes"));
        let mut rows = Rows::filled(PROBES, inputs.len(), 0.0);
        for (column, input) in inputs.iter().enumerate() {
            let mut strata: Vec<usize> = (0..PROBES).collect();
            strata.shuffle(&mut random);
            for (row, stratum) in strata.into_iter().enumerate() {
                rows.row_mut(row)[column] =
                    input.distribution.quantile((stratum as f64 + random.random::<f64>()) / PROBES as f64);
            }
        }
        missed.chunks_exact(inputs.len().max(1)).for_each(|row| rows.push(row));
        rows
    }

    /// `kind` is `float`, `int` or `bool` for one number, or `any` if the function's text is to tell.
    fn input(&mut self, name: &str, kind: &str, definition: Option<Definition<'a>>, clues: &Clues) -> Flow<Object> {
        let own = definition
            .and_then(|definition| definition.named_parameters().find(|parameter| parameter.name().as_str() == name));
        let annotation = own.and_then(|parameter| parameter.annotation()).filter(|_| kind == "any");
        let mut dimensions = annotation.map(annotated_dimensions).unwrap_or_default();
        if dimensions.is_empty() && kind == "any" {
            dimensions.extend(clues.lengths.get(name));
        }
        let is_flag = kind == "bool" || annotation.and_then(Expr::as_name_expr).is_some_and(|name| name.id == "bool");
        let distribution = if is_flag { Distribution::Choice(vec![0.0, 1.0]) } else { Distribution::DEFAULT };
        let value = self.builder.input(name, &dimensions, &distribution)?;
        Ok(match &value {
            Value::Scalar(id) if kind == "bool" => {
                let holds = self.builder.truthy(*id);
                self.boolean(holds).into()
            }
            _ => self.input_object(&value, if kind == "int" || is_flag { Kind::WHOLE } else { Kind::Float }),
        })
    }

    fn input_object(&self, value: &Value, kind: Kind) -> Object {
        match value {
            Value::Scalar(id) => self.number(*id, kind, Flavour::Python).into(),
            Value::Vector(items) => Object::tuple(items.iter().map(|item| self.input_object(item, kind)).collect()),
        }
    }

    fn outputs(&mut self, result: &Object, clues: &Clues) -> Flow<Outputs> {
        let mut names = clues.output_names();
        let keys = match result {
            Object::Dict(storage) => {
                self.content(*storage).items().iter().map(|pair| pair.items()[0].clone()).collect()
            }
            Object::Tuple(tuple) if let Some(class) = tuple.class => {
                self.look_up("attribute", &Object::Foreign(class), "_fields")?.items().to_vec()
            }
            _ => Vec::new(),
        };
        if !keys.is_empty() {
            // One name alone would stand for the whole result.
            names = keys
                .iter()
                .map(|key| Some(key.text().to_owned()).filter(|name| !name.is_empty()))
                .chain([None])
                .collect();
        }
        let numbers = self.each_way(result, &mut |this, result| match result {
            Object::None => {
                let refusal =
                    this.refusal("this function can end without returning a value", "end every path with `return`");
                if this.live.is_none() {
                    return Err(Stop::Refused(refusal));
                }
                this.first_raise.get_or_insert(refusal);
                this.lose()
            }
            Object::Unknown(_) => this.unknown_outputs(result),
            _ => this.numbers(result),
        })?;
        Ok(Outputs { value: self.value(&numbers)?, names })
    }

    /// Only a call can tell the shape of a result that is wholly unknown.
    fn unknown_outputs(&mut self, unknown: &Object) -> Flow<Object> {
        let names = self.builder.program().inputs.iter().map(|input| input.name.as_str().into()).collect();
        let row = |row: &[f64]| Object::tuple(row.iter().map(|&x| super::number::Number::float(x).into()).collect());
        let rows = self.probes.rows.iter().flat_map(Rows::iter).map(row).collect();
        let example = self.ask("example", &[Object::tuple(names), Object::tuple(rows)])?;
        let example = self.numbers(&example)?;
        self.shaped_like(&example, unknown)
    }

    fn shaped_like(&mut self, example: &Object, unknown: &Object) -> Flow<Object> {
        match example {
            Object::Tuple(tuple) => {
                tuple.items.iter().map(|item| self.shaped_like(item, unknown)).collect::<Flow<_>>().map(Object::tuple)
            }
            _ => {
                let own = self.unknown_of(std::slice::from_ref(unknown));
                self.numbers(&own)
            }
        }
    }

    /// An object as a number, or as tuples of them.
    fn numbers(&mut self, object: &Object) -> Flow<Object> {
        self.deeper_here(|this| {
            this.each_way(object, &mut |this, object| {
                let items = match object {
                    Object::Dict(_) => this.call_method(object, "values", Vec::new())?,
                    Object::Array(array) if !array.shape.is_empty() => object.clone(),
                    Object::Tuple(_) | Object::List(_) | Object::Iterator(_) | Object::Range(_) => object.clone(),
                    _ => return this.scalar(object).map(|number| this.as_float(&number).into()),
                };
                this.builder.spend(super::merge::TUPLE_STEPS)?;
                this.items(&items)?.iter().map(|item| this.numbers(item)).collect::<Flow<_>>().map(Object::tuple)
            })
        })
    }

    /// A row that has raised, or that went past what was read, holds NaN.
    fn value(&mut self, numbers: &Object) -> Flow<Value> {
        match numbers {
            Object::Number(number) => {
                let (value, none) = (self.numeric(number), self.builder.number(f64::NAN));
                Ok(self.builder.select(self.valueless, none, value).into())
            }
            Object::Tuple(tuple) => {
                let items = tuple.items.iter().map(|item| self.value(item)).collect::<Flow<_>>()?;
                Ok(self.builder.vector(items)?)
            }
            _ => self.refuse(
                "shape mismatch: the result has one shape on some paths, and another on others",
                "give it the same shape on all",
            ),
        }
    }
}
