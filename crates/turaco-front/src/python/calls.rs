//! Functions: their definitions, and calls, which are inlined.

use std::rc::Rc;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, ExprCall, ExprLambda, Parameters, Stmt, StmtFunctionDef};

use super::object::{Arguments, Function, Object};
use super::refusal::{Flow, Stop};
use super::scope::{Frame, Mentions, Namespace};
use super::{Context, Reader, span};
use crate::builder::{Scope, Variable};
use turaco_core::Span;
use turaco_core::limits::RECURSION;

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    Block(&'a [Stmt]),
    Expression(&'a Expr),
}

/// A `def` or a `lambda`.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub span: Span,
    pub parameters: Option<&'a Parameters>,
    pub body: Body<'a>,
}

/// What the reader keeps of each definition.
pub(super) struct Defined<'a> {
    definition: Definition<'a>,
    namespace: Rc<Namespace>,
    /// Its calls that have not ended.
    depth: usize,
}

/// A call that is being inlined.
pub(super) struct Call {
    pub scope: Scope,
    pub result: Variable,
    /// The function and its arguments: all that its result can depend on.
    pub given: Vec<Object>,
    /// The list that a generator function fills.
    pub yielded: Option<Object>,
}

impl<'a> Definition<'a> {
    pub fn of(def: &'a StmtFunctionDef) -> Self {
        Self { name: &def.name, span: span(&def.name), parameters: Some(&def.parameters), body: Body::Block(&def.body) }
    }

    pub fn of_lambda(name: &'a str, lambda: &'a ExprLambda) -> Self {
        Self {
            name,
            span: span(lambda),
            parameters: lambda.parameters.as_deref(),
            body: Body::Expression(&lambda.body),
        }
    }

    pub fn visit(&self, visitor: &mut impl Visitor<'a>) {
        match self.body {
            Body::Block(statements) => visitor.visit_body(statements),
            Body::Expression(result) => visitor.visit_expr(result),
        }
    }

    pub fn named_parameters(&self) -> impl Iterator<Item = &'a ruff_python_ast::ParameterWithDefault> + use<'a> {
        self.parameters.into_iter().flat_map(Parameters::iter_non_variadic_params)
    }
}

fn is_option(object: &Object) -> bool {
    matches!(object, Object::Either(ways) if ways.iter().any(|way| matches!(way.1, Object::Text(_) | Object::Foreign(_))))
}

impl<'a> Reader<'a> {
    pub fn function_definition(&mut self, def: &'a StmtFunctionDef) -> Flow<()> {
        self.decorated(def).and_then(|function| self.store(&def.name, function))
    }

    pub fn decorated(&mut self, def: &'a StmtFunctionDef) -> Flow<Object> {
        let decorators = def.decorator_list.iter().map(|decorator| self.evaluate(&decorator.expression));
        let decorators = decorators.collect::<Flow<Vec<_>>>()?;
        let mut function = self.closure(Definition::of(def))?;
        for (decorator, syntax) in decorators.iter().zip(&def.decorator_list).rev() {
            function = match self.at(syntax).attempt(|this| this.call(decorator, vec![function].into()))? {
                Ok(decorated) => decorated,
                Err(_) => {
                    return self.at(syntax).unsupported("this decorator, which could change the function's values,");
                }
            };
        }
        Ok(function)
    }

    pub fn lambda(&mut self, lambda: &'a ExprLambda) -> Flow<Object> {
        self.closure(Definition::of_lambda("lambda", lambda))
    }

    /// Defaults are evaluated now, as in Python. One that cannot be read matters only if it is used.
    fn closure(&mut self, definition: Definition<'a>) -> Flow<Object> {
        let defaults = definition.named_parameters().map(|parameter| {
            let default =
                parameter.default.as_ref().map(|default| self.attempt(|this| this.evaluate(default))).transpose()?;
            Ok(default.map(|default| default.unwrap_or_else(Object::Unread)))
        });
        let (defaults, home) = (defaults.collect::<Flow<_>>()?, self.context.frame.clone());
        Ok(self.function_of(definition, home, defaults))
    }

    pub fn function_of(
        &mut self,
        definition: Definition<'a>,
        home: Rc<Frame>,
        defaults: Vec<Option<Object>>,
    ) -> Object {
        let position = *self.definition_at.entry((home.unit, definition.span.start)).or_insert_with(|| {
            let mut mentions = Mentions::default();
            definition.visit(&mut mentions);
            let namespace = Rc::new(Namespace::of_function(definition.parameters, &mentions));
            self.definitions.push(Defined { definition, namespace, depth: 0 });
            self.definitions.len() - 1
        });
        Object::Function(Rc::new(Function { definition: position, home, defaults }))
    }

    pub fn definition(&self, function: &Function) -> Definition<'a> {
        self.definitions[function.definition].definition
    }

    pub fn call_expression(&mut self, call: &'a ExprCall) -> Flow<Object> {
        let callee = self.evaluate(&call.func)?;
        let mut arguments = Arguments::from(self.evaluate_all(&call.arguments.args)?);
        for keyword in &call.arguments.keywords {
            let value = self.evaluate(&keyword.value)?;
            match &keyword.arg {
                Some(name) => arguments.named.push((name.as_str().into(), value)),
                None => arguments.named.extend(self.keywords(&value)?),
            }
        }
        self.at(call).call(&callee, arguments)
    }

    /// The entries of a dict that `**` spreads out.
    pub fn keywords(&mut self, dict: &Object) -> Flow<Vec<(Rc<str>, Object)>> {
        let pairs = self.call_method(dict, "items", Vec::new()).and_then(|pairs| self.items(&pairs))?;
        let entry = |pair: &Object| match pair.items() {
            [Object::Text(name), value] => Ok((name.clone(), value.clone())),
            _ => self.unsupported("a keyword that depends on the inputs"),
        };
        pairs.iter().map(entry).collect()
    }

    pub fn call_method(&mut self, owner: &Object, name: &str, arguments: Vec<Object>) -> Flow<Object> {
        self.attribute(owner, name).and_then(|method| self.call(&method, arguments.into()))
    }

    pub fn call(&mut self, callee: &Object, arguments: Arguments) -> Flow<Object> {
        match callee {
            // An option that a branch has chosen, such as a name, is mostly used in several places that must agree.
            Object::Function(function)
                if !self.units[function.home.unit].is_library
                    && let Some(at) = arguments.positional.iter().position(is_option) =>
            {
                self.each_way(&arguments.positional[at], &mut |this, option| {
                    let mut arguments = arguments.clone();
                    arguments.positional[at] = option.clone();
                    this.call(callee, arguments)
                })
            }
            Object::Function(function) => self.inline(function, arguments),
            Object::Method(method) => self.call(&method.0, arguments.after(method.1.clone())),
            Object::Library(name) => self.call_named(name, arguments),
            Object::Foreign(_) => self.call_foreign(callee, arguments),
            Object::Unknown(_) => {
                Ok(self.unknown_of(&arguments.after(callee.clone()).all().cloned().collect::<Vec<_>>()))
            }
            Object::Either(_) | Object::Unread(_) | Object::Unbound => {
                self.each_way(callee, &mut |this, callee| this.call(callee, arguments.clone()))
            }
            _ => self.throw_error(
                "TypeError",
                &format!("this is of type `{}`, which cannot be called; for a product, write `*`", callee.kind()),
            ),
        }
    }

    fn inline(&mut self, function: &Rc<Function>, arguments: Arguments) -> Flow<Object> {
        let Defined { definition, ref namespace, depth } = self.definitions[function.definition];
        let (namespace, is_library) = (namespace.clone(), self.units[function.home.unit].is_library);
        let is_unseen = depth > 1 && !is_library && self.live.is_some() && !self.is_probed();
        if depth >= RECURSION || is_unseen {
            let problem =
                format!("this recursion is too deep: `{}` calls itself more than {depth} times", definition.name);
            return self.refuse(problem, "calls are inlined, so write a loop");
        }
        if namespace.yields && self.live.is_none() {
            return self.unsupported("a function with `yield`");
        }
        self.builder.spend(4)?;
        let given = std::iter::once(Object::Function(function.clone())).chain(arguments.all().cloned()).collect();
        let values = self.bind(definition, &function.defaults, arguments, is_library)?;
        let (result, scope) = (self.builder.declare(1), self.builder.open());
        let yielded = namespace.yields.then(|| self.list(Vec::new())).transpose()?;
        let call = Some(Rc::new(Call { scope, result, given, yielded: yielded.clone() }));
        let context = Context {
            frame: self.new_frame(&namespace, &function.home),
            call,
            enclosing: None,
            ..self.context.clone()
        };
        let (place, span) = (self.place, self.builder.span());
        self.definitions[function.definition].depth += 1;
        let ran = self.within(context, |this| {
            this.lively(|this| {
                let names = definition.parameters.into_iter().flat_map(Parameters::iter);
                names.zip(values).try_for_each(|(parameter, value)| this.store(parameter.name(), value))?;
                let value = match definition.body {
                    Body::Block(statements) => this.block(statements).map(|()| Object::None)?,
                    Body::Expression(body) => this.evaluate(body)?,
                };
                this.hold(result, value);
                Ok(())
            })
        });
        self.definitions[function.definition].depth -= 1;
        (self.place, _) = (place, self.builder.at(span));
        ran?;
        self.builder.close(scope)?;
        let value = self.content(result);
        self.builder.release(result);
        self.check_live()?;
        Ok(yielded.map_or(value, |list| Object::Iterator(self.lasting(list))))
    }

    /// A value for each parameter, starred ones included, in order.
    fn bind(
        &mut self,
        definition: Definition<'a>,
        defaults: &[Option<Object>],
        arguments: Arguments,
        is_library: bool,
    ) -> Flow<Vec<Object>> {
        let (name, Arguments { mut positional, named }) = (definition.name, arguments);
        let (places, only, takes_more, takes_names) = definition.parameters.map_or((0, 0, false, false), |all| {
            (all.posonlyargs.len() + all.args.len(), all.posonlyargs.len(), all.vararg.is_some(), all.kwarg.is_some())
        });
        // A model of a library's function may lack a parameter that the real one has.
        let mismatch = |this: &mut Self, problem: String| match is_library {
            true => this.unsupported(&format!("`{name}` with these arguments")),
            false => this.throw_error("TypeError", &problem),
        };
        if positional.len() > places && !takes_more {
            return mismatch(self, format!("`{name}` takes {places} arguments, but is given {}", positional.len()));
        }
        let (more, mut pairs) = (positional.split_off(places.min(positional.len())), Vec::new());
        let mut values: Vec<Option<Object>> = positional.into_iter().map(Some).collect();
        values.resize(defaults.len(), None);
        for (keyword, value) in named {
            let position = definition.named_parameters().position(|parameter| parameter.name().as_str() == &*keyword);
            match position.filter(|&position| position >= only) {
                Some(position) if values[position].is_none() => values[position] = Some(value),
                None if takes_names => pairs.push(Object::tuple(vec![Object::Text(keyword), value])),
                _ => return mismatch(self, format!("`{name}` has no parameter `{keyword}` left to fill")),
            }
        }
        let mut bound = Vec::with_capacity(values.len());
        for ((value, default), parameter) in values.into_iter().zip(defaults).zip(definition.named_parameters()) {
            match value.or_else(|| default.clone()) {
                Some(value) => bound.push(value),
                None => return mismatch(self, format!("`{name}` needs a value for `{}`", parameter.name())),
            }
        }
        if takes_more {
            bound.insert(places, Object::tuple(more));
        }
        bound.extend(takes_names.then(|| Object::Dict(self.lasting(Object::tuple(pairs)))));
        Ok(bound)
    }

    /// `super()`, which finds its class and its object by itself.
    pub fn parent(&mut self) -> Flow<Object> {
        let Some(receiver) = self.context.call.as_ref().and_then(|call| call.given.get(1).cloned()) else {
            return Err(Stop::Refused(self.refusal("`super()` is outside a method", "")));
        };
        let class = self.load("__class__")?;
        self.ask("call", &[Object::library("builtins.super"), class, receiver])
    }
}
