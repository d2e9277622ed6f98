//! Calls of the file's own functions, which are inlined, and constructors.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use turaco_core::program::signature::Passing;
use turaco_core::{Error, Result, Span};

use super::builtins::{self, BuiltIn};
use super::declarations::Kind;
use super::lowering::{Frame, Function, Lowering, Symbol, lengths_of};
use super::parser::Parser;
use super::places::Argument;
use super::syntax::{Declarator, Expression, Form, Lengths};
use super::types::{Shape, Ty, Typed};
use crate::builder::{Value, Variable, Walker};
use crate::names;
use crate::shader::text::Token;

impl Function<'_> {
    fn types(&self) -> impl Iterator<Item = &Ty> {
        self.parameters.iter().map(|(_, ty, _)| ty)
    }

    /// The cost of converting each argument, if all can be.
    fn costs(&self, arguments: &[Argument]) -> Option<Vec<u8>> {
        let cost = |((_, ty, passing), (given, _)): (&(&str, Ty, Passing), &Argument)| match passing {
            Passing::In => given.ty.conversion_cost(ty),
            Passing::Out => ty.conversion_cost(&given.ty),
            Passing::InOut => (given.ty == *ty).then_some(0),
        };
        self.parameters.iter().zip(arguments).map(cost).collect()
    }
}

fn is_variable(expression: &Expression) -> bool {
    match &expression.form {
        Form::Member(whole, _) | Form::Index(whole, _) => is_variable(whole),
        form => matches!(form, Form::Name(_)),
    }
}

impl<'a> Lowering<'a> {
    pub fn function(&mut self, declaration: usize) -> Result<Rc<Function<'a>>> {
        if let Some(known) = self.functions.get(&declaration) {
            return Ok(known.clone());
        }
        let written = &self.file.declarations[declaration];
        let header = Parser::new(self.file.source, written.header_and_body().0).header()?;
        let caller = std::mem::replace(&mut self.frame, Frame::new(declaration));
        let function = self.rehearse(|this| {
            let mut resolve = |ty, declarator: &Declarator<'a>| {
                this.base_type(ty).and_then(|base| this.declared_type(&base, declarator))
            };
            let result = resolve(
                &header.result,
                &Declarator { name: "", span: written.name().span, lengths: Vec::new(), value: None },
            )?;
            let parameters =
                header.parameters.iter().map(|(passing, ty, it)| Ok((it.name, resolve(ty, it)?, *passing)));
            let parameters = parameters.collect::<Result<_>>()?;
            Ok(Rc::new(Function {
                declaration,
                parameters,
                result,
                body: OnceCell::new(),
                is_running: Cell::new(false),
            }))
        });
        self.frame = caller;
        function.inspect(|function| _ = self.functions.insert(declaration, function.clone()))
    }

    pub fn call(
        &mut self,
        name: &'a Token,
        lengths: &Lengths<'a>,
        written: &[Expression<'a>],
        span: Span,
    ) -> Result<Typed> {
        let (name, file) = (&*name.text, self.file);
        let overloads: Vec<_> = file.named(name).filter(|(_, declaration)| !declaration.is_data()).collect();
        if overloads.is_empty() {
            if let Some((feature, advice)) = builtins::refusal(name) {
                return Err(self.builder.error(&format!("{feature} are not supported: `{name}`"), advice));
            }
            if let Some(ty) = self.named_type(name)? {
                let arguments = written.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>>>()?;
                return self.construct(&ty, lengths, &arguments, span);
            }
        }
        let built_in = BuiltIn::named(name, written.len());
        if overloads.is_empty() && built_in.is_none() {
            return Err(builtins::miscounted(&self.builder, name, written.len()).unwrap_or_else(|| self.unknown(name)));
        }
        let outputs = overloads.iter().flat_map(|(_, declaration)| declaration.written());
        let outputs: Vec<_> = outputs.chain((name == "modf").then_some(1)).collect();
        let mut arguments = Vec::new();
        for (position, argument) in written.iter().enumerate() {
            let place =
                (outputs.contains(&position) && is_variable(argument)).then(|| self.place(argument)).transpose()?;
            let value = if let Some(place) = &place { self.load(place) } else { self.evaluate(argument) };
            arguments.push((value?, place));
        }
        self.builder.at(span).spend(overloads.len())?;
        // An overload whose types are unknown cannot be the one that is meant, unless no other is.
        let (mut candidates, mut unreadable) = (Vec::new(), None);
        for (index, _) in overloads.into_iter().filter(|(_, it)| it.parameters().count() == written.len()) {
            match self.function(index) {
                Ok(function) => candidates.extend(function.costs(&arguments).map(|costs| (function, costs))),
                Err(error) => unreadable = Some(error),
            }
        }
        self.builder.at(span);
        // Those after the caller are not visible to it. They serve all the same where files come in another order.
        let is_visible = |function: &Function| function.declaration <= self.frame.declaration;
        let mut visible: Vec<_> = candidates.iter().filter(|(function, _)| is_visible(function)).collect();
        let has_exact = visible.iter().any(|(_, costs)| costs.iter().all(|&cost| cost == 0));
        if let Some(built_in) = built_in
            && !has_exact
            && (visible.is_empty() || built_in.is_exact(&arguments))
        {
            match self.built_in(built_in, name, &arguments, span) {
                Err(_) if !candidates.is_empty() => {}
                result => return result,
            }
        }
        if visible.is_empty() {
            visible.extend(&candidates);
        }
        let is_best = |(function, costs): &&&(Rc<Function>, Vec<u8>)| {
            let beats = |other: &[u8]| costs != other && costs.iter().zip(other).all(|(own, other)| own <= other);
            visible.iter().all(|(rival, other)| rival.types().eq(function.types()) || beats(other))
        };
        let Some((best, _)) = visible.iter().find(is_best) else {
            let count = if visible.is_empty() { "no" } else { "more than one" };
            return Err(unreadable
                .filter(|_| visible.is_empty())
                .unwrap_or_else(|| self.no_overload(count, name, &arguments)));
        };
        let mut definitions = candidates.iter().map(|(function, _)| function).filter(|function| {
            file.declarations[function.declaration].kind == Kind::Function && function.types().eq(best.types())
        });
        let place = |function: &Function| file.declarations[function.declaration].name().span;
        match (definitions.next(), definitions.next()) {
            (Some(function), None) => self.apply(function, &arguments, span),
            (_, Some(second)) => {
                Err(self.builder.at(place(second)).error("this function is defined twice", "remove one"))
            }
            (None, _) => Err(file.hidden.explain(file.source, name).unwrap_or_else(|| {
                self.builder.at(place(best)).error("this function has no body", "add the file that defines it")
            })),
        }
    }

    pub fn no_overload(&self, count: &str, name: &str, arguments: &[Argument]) -> Error {
        let types: Vec<_> = arguments.iter().map(|(given, _)| given.ty.to_string()).collect();
        self.builder.error(&format!("{count} function `{name}` takes ({})", types.join(", ")), "convert the arguments")
    }

    /// Copies the arguments in, and those that are written back out from left to right.
    fn apply(&mut self, function: &Function<'a>, arguments: &[Argument], span: Span) -> Result<Typed> {
        let first = self.builder.declare(arguments.len());
        let variables: Vec<_> = (0..arguments.len()).map(|position| first.nth(position)).collect();
        for (((_, ty, passing), (given, _)), &variable) in function.parameters.iter().zip(arguments).zip(&variables) {
            let value = if *passing == Passing::Out { self.zero(ty)? } else { self.coerce(given, ty, span)? };
            self.builder.set(variable, value);
        }
        let result = self.inline(function, &variables, span)?;
        for (((name, ty, passing), argument), &variable) in function.parameters.iter().zip(arguments).zip(&variables) {
            if let Some(value) = self.builder.get(variable, name)?.filter(|_| *passing != Passing::In) {
                self.write_back(argument, Typed { value, ty: ty.clone() }, span)?;
            }
        }
        self.builder.release(first);
        Ok(result)
    }

    pub fn write_back(&mut self, (_, place): &Argument, value: Typed, span: Span) -> Result<()> {
        let place =
            place.as_ref().ok_or_else(|| self.builder.error("this call writes to what is no variable", "pass one"))?;
        let value = self.coerce(&value, &place.ty, span)?;
        self.store(place, value)
    }

    pub fn inline(&mut self, function: &Function<'a>, parameters: &[Variable], call: Span) -> Result<Typed> {
        let (source, written) = (self.file.source, &self.file.declarations[function.declaration]);
        let body = match function.body.get() {
            Some(body) => body,
            None => Parser::new(source, written.header_and_body().1)
                .statement()
                .map(|it| function.body.get_or_init(|| it))?,
        };
        self.builder.at(call).spend(4)?;
        if function.is_running.replace(true) {
            return Err(names::recursion(source, &written.name().text, call));
        }
        let (result, scope, mut frame) =
            (self.builder.declare(1), self.builder.open(), Frame::new(function.declaration));
        frame.exit = Some((scope, result, function.result.clone()));
        for ((name, ty, _), &variable) in function.parameters.iter().zip(parameters) {
            frame.bind(name, Symbol::Variable(variable, ty.clone()));
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        let outcome = self.run(body);
        self.frame = caller;
        function.is_running.set(false);
        outcome?;
        self.builder.at(call).close(scope)?;
        if function.result == Ty::Void {
            self.zero(&Ty::Void).map(|nothing| self.builder.set(result, nothing))?;
        }
        Ok(Typed { value: self.builder.take_result(result)?, ty: function.result.clone() })
    }

    fn construct(&mut self, ty: &Ty, lengths: &Lengths<'a>, arguments: &[Typed], span: Span) -> Result<Typed> {
        let implied = [vec![arguments.len()], arguments.first().map(lengths_of).unwrap_or_default()].concat();
        let ty = self.array_type(ty, &lengths.iter().collect::<Vec<_>>(), &implied)?;
        let Ty::Basic(scalar, shape) = ty else {
            let parts = ty.parts();
            self.builder.at(span).check_arity(&ty.to_string(), parts.len(), arguments.len())?;
            let items = arguments.iter().zip(&parts).map(|(given, part)| self.coerce(given, part, span));
            let items = items.collect::<Result<_>>()?;
            return Ok(Typed { value: self.builder.vector(items)?, ty });
        };
        let (mut leaves, width) = (Vec::new(), ty.extent().0);
        let is_resized =
            matches!((shape, arguments), (Shape::Matrix(..), [Typed { ty: Ty::Basic(_, Shape::Matrix(..)), .. }]));
        for given in arguments {
            let from = given.ty.scalar().filter(|_| leaves.len() < width);
            let from = from.ok_or_else(|| self.mismatch(span, &given.ty, &format!("a missing part of a `{ty}`")))?;
            for leaf in
                given.value.leaves().into_iter().take(if is_resized { usize::MAX } else { width - leaves.len() })
            {
                leaves.push(self.numbers.convert(self.builder.at(span), &leaf.into(), from, scalar)?);
            }
        }
        let builder = self.builder.at(span);
        if leaves.len() != 1 && !is_resized && leaves.len() < width {
            let problem = format!("a `{ty}` takes {width} numbers, but is given {}", leaves.len());
            return Err(builder.error(&problem, &format!("pass 1 or {width}")));
        }
        let value = match shape {
            Shape::Scalar => leaves.remove(0),
            Shape::Vector(_) if leaves.len() == 1 => builder.repeated(&leaves[0], width)?,
            Shape::Vector(_) => builder.vector(leaves)?,
            Shape::Matrix(columns, rows) => {
                let [zero, one] = [0.0, 1.0].map(|number| Value::from(builder.number(number)));
                let (size, diagonal) = match (&arguments[0].ty, &leaves[..]) {
                    (&Ty::Basic(_, Shape::Matrix(columns, rows)), _) if is_resized => ((columns, rows), &one),
                    (_, [diagonal]) => ((0, 0), diagonal),
                    _ => ((columns, rows), &one),
                };
                let entry = |column: usize, row: usize| match column < size.0 && row < size.1 {
                    true => leaves[column * size.1 + row].clone(),
                    false => Value::clone(if column == row { diagonal } else { &zero }),
                };
                let columns =
                    (0..columns).map(|column| builder.vector((0..rows).map(|row| entry(column, row)).collect()));
                columns.collect::<Result<_>>().and_then(|columns| builder.vector(columns))?
            }
        };
        Ok(Typed { value, ty })
    }
}
