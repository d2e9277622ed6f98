//! Calls, and the inlining of the user's own functions.

use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall, Keyword};

use super::library::{self, Sequence};
use super::namespace::{Body, Callable, Namespace};
use super::{Exits, Frame, Lowering, Object, span};
use crate::builder::Value;
use crate::names;
use turaco_core::{Result, Span};

impl<'a> Lowering<'a> {
    pub fn call(&mut self, call: &'a ExprCall) -> Result<Value> {
        let place = span(call);
        match self.resolve(&call.func)? {
            Object::Function(function, home) => {
                let arguments = self.match_arguments(function, call)?;
                self.inline(function, home, arguments, place)
            }
            Object::Library(name) => {
                if !library::knows(&name) {
                    let advice = "call functions of `math` or NumPy on numbers, or functions in this file";
                    return Err(self.refuse(&*call.func, &format!("`{name}`"), advice));
                }
                let arguments = self.positional(call)?;
                library::call(self.builder.at(place), &name, &arguments)
            }
            Object::Value(_) => Err(self.refuse(call, "calling a value", "for a product, write `*`")),
        }
    }

    fn positional(&mut self, call: &'a ExprCall) -> Result<Vec<Value>> {
        // `zip`'s `strict` changes no value.
        let matters = |keyword: &&Keyword| keyword.arg.as_ref().is_none_or(|name| name.as_str() != "strict");
        if let Some(keyword) = call.arguments.keywords.iter().find(matters) {
            return Err(self.refuse(keyword, "a keyword argument to a library function", "pass it by position"));
        }
        self.evaluate_all(&call.arguments.args)
    }

    /// Something to loop over. A `range` stays a rule, since it may be longer than a tuple may be.
    pub fn sequence(&mut self, expression: &'a Expr) -> Result<Sequence> {
        if let Expr::Call(call) = expression
            && matches!(self.resolve(&call.func)?, Object::Library(name) if name == "builtins.range")
        {
            let arguments = self.positional(call)?;
            return Sequence::range(self.builder.at(span(call)), &arguments);
        }
        let value = self.evaluate(expression)?;
        library::items(self.builder.at(span(expression)), &value)?;
        Ok(Sequence::Tuple(value))
    }

    /// For each parameter, the argument that the call gives it.
    fn match_arguments(&mut self, function: Callable<'a>, call: &'a ExprCall) -> Result<Vec<Option<Value>>> {
        let parameters: Vec<_> =
            function.parameters.into_iter().flat_map(|all| all.iter_non_variadic_params()).collect();
        let mut arguments: Vec<_> = self.evaluate_all(&call.arguments.args)?.into_iter().map(Some).collect();
        let positions = function.parameters.map_or(0, |all| all.posonlyargs.len() + all.args.len());
        self.refuse_variadic(function)?;
        self.builder.at(span(call)).check_arity(function.name, positions.min(arguments.len()), arguments.len())?;
        arguments.resize(parameters.len(), None);
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref().ok_or_else(|| self.refuse(keyword, "`**`", "name each argument"))?;
            let position = parameters.iter().position(|parameter| parameter.name().as_str() == name.as_str());
            let Some(position) = position.filter(|&position| arguments[position].is_none()) else {
                let problem = format!("`{}` has no parameter `{name}` left to fill", function.name);
                return Err(self.builder.at(span(keyword)).error(&problem, "check the function's parameters"));
            };
            arguments[position] = Some(self.evaluate(&keyword.value)?);
        }
        Ok(arguments)
    }

    fn refuse_variadic(&self, function: Callable) -> Result<()> {
        match function.parameters.and_then(|all| all.vararg.as_ref().or(all.kwarg.as_ref())) {
            Some(rest) => Err(self.refuse(&**rest, "a variable number of arguments", "name each parameter")),
            None => Ok(()),
        }
    }

    /// Runs a function that `home` defines. A parameter without an argument takes its default.
    pub fn inline(
        &mut self,
        function: Callable<'a>,
        home: Rc<Frame<'a>>,
        arguments: Vec<Option<Value>>,
        call: Span,
    ) -> Result<Value> {
        if self.inlining.contains(&function.span) {
            return Err(names::recursion(self.builder.source(), function.name, call));
        }
        self.refuse_variadic(function)?;
        self.builder.spend(4 + self.inlining.len() / 16)?;
        let values = self.within(home.clone(), |this| this.prepare(function, arguments, call))?;
        let namespace = self.namespaces.entry(function.span.start);
        let namespace = namespace.or_insert_with(|| Rc::new(Namespace::of_function(&function))).clone();
        let (result, scope) = (self.builder.declare(1), self.builder.open());
        let frame = Frame { first: self.builder.declare(namespace.variables), namespace, parent: Some(home) };
        let exits = std::mem::replace(&mut self.exits, Exits { function: Some((scope, result)), enclosing: None });
        self.inlining.push(function.span);
        self.within(Rc::new(frame), |this| {
            values.into_iter().try_for_each(|(name, value)| this.set(name, call, value))?;
            match function.body {
                Body::Block(statements) => this.block(statements),
                Body::Expression(body) => this.evaluate(body).map(|value| this.builder.set(result, value)),
            }
        })?;
        self.inlining.pop();
        self.exits = exits;
        self.builder.at(function.span).close(scope)?;
        self.builder.take_result(result)
    }

    /// Checks the decorators and fills in the defaults, both of which belong to the frame that defines the function.
    fn prepare(
        &mut self,
        function: Callable<'a>,
        arguments: Vec<Option<Value>>,
        call: Span,
    ) -> Result<Vec<(&'a str, Value)>> {
        for decorator in function.decorators {
            let name = decorator.expression.as_call_expr().map_or(&decorator.expression, |call| &call.func);
            if !matches!(self.resolve(name), Ok(Object::Library(name)) if library::keeps_values(&name)) {
                return Err(self.refuse(
                    decorator,
                    "this decorator",
                    "it could change the function's values; remove it",
                ));
            }
        }
        let parameters = function.parameters.into_iter().flat_map(|all| all.iter_non_variadic_params());
        let values = parameters.zip(arguments).map(|(parameter, argument)| {
            let name = parameter.name().as_str();
            match (argument, &parameter.default) {
                (Some(value), _) => Ok((name, value)),
                (None, Some(default)) => Ok((name, self.evaluate(default)?)),
                (None, None) => {
                    let problem = format!("`{}` needs a value for `{name}`", function.name);
                    Err(self.builder.at(call).error(&problem, "pass one"))
                }
            }
        });
        values.collect()
    }
}
