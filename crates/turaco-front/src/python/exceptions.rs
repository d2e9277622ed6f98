//! `raise`, `try` and `with`. A row at which an exception leaves the function is outside the domain.

use std::rc::Rc;

use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtRaise, StmtTry, WithItem};

use super::number::{Flavour, Number};
use super::object::Object;
use super::refusal::{Flow, Stop};
use super::{Context, Reader};
use crate::builder::Scope;
use turaco_core::graph::{Logic, NodeId};

/// The full names of an exception's class and of its ancestors, its own first.
pub(super) type Classes = Rc<[String]>;

/// Python's own exceptions, each with its base.
const BUILT_IN: [(&str, &str); 17] = [
    ("BaseException", ""),
    ("Exception", "BaseException"),
    ("ArithmeticError", "Exception"),
    ("AssertionError", "Exception"),
    ("AttributeError", "Exception"),
    ("LookupError", "Exception"),
    ("NameError", "Exception"),
    ("RuntimeError", "Exception"),
    ("StopIteration", "Exception"),
    ("TypeError", "Exception"),
    ("ValueError", "Exception"),
    ("OverflowError", "ArithmeticError"),
    ("ZeroDivisionError", "ArithmeticError"),
    ("IndexError", "LookupError"),
    ("KeyError", "LookupError"),
    ("UnboundLocalError", "NameError"),
    ("NotImplementedError", "RuntimeError"),
];

/// Context managers that change no value.
const HARMLESS: [&str; 2] = ["numpy.errstate", "warnings.catch_warnings"];

/// An `except` clause that is in force.
pub(super) struct Handler {
    catches: Vec<String>,
    scope: Scope,
    /// The exceptions that have been seen to come here.
    caught: std::cell::RefCell<Vec<Classes>>,
    outer: Option<Rc<Handler>>,
}

/// Empty unless it is one of Python's own exceptions.
pub(super) fn built_in(name: &str) -> Classes {
    let find = |name: &str| BUILT_IN.iter().find(|class| class.0 == name);
    std::iter::successors(find(name), |class| find(class.1)).map(|class| format!("builtins.{}", class.0)).collect()
}

impl<'a> Reader<'a> {
    fn handler(&self, classes: &[String]) -> Option<Rc<Handler>> {
        let mut handlers = std::iter::successors(self.context.handler.as_ref(), |handler| handler.outer.as_ref());
        handlers.find(|handler| handler.catches.iter().any(|class| classes.contains(class))).cloned()
    }

    pub fn throw<T>(&mut self, classes: &Classes, message: &str) -> Flow<T> {
        if let Some(handler) = self.handler(classes) {
            handler.caught.borrow_mut().push(classes.clone());
            self.builder.jump(handler.scope);
            return Err(Stop::Left);
        }
        let (refusal, here) = (self.refusal(message, ""), self.builder.here());
        self.first_raise.get_or_insert(refusal);
        self.raises.push(here);
        self.lose()
    }

    /// An exception that Python itself raises. In a file that is not run, it is most likely a slip, and so is refused.
    pub fn throw_error<T>(&mut self, class: &str, message: &str) -> Flow<T> {
        let classes = built_in(class);
        let is_slip = matches!(class, "TypeError" | "UnboundLocalError" | "IndexError")
            && !self.builder.is_guarded()
            && !self.is_in_library();
        if is_slip && self.live.is_none() && self.handler(&classes).is_none() {
            return self.refuse(message, "");
        }
        self.throw_from_python(&classes, message)
    }

    /// Many such exceptions lie on paths that no input can take. They narrow the domain only if a probe meets them.
    pub fn throw_from_python<T>(&mut self, classes: &Classes, message: &str) -> Flow<T> {
        if self.handler(classes).is_some() || self.is_probed() {
            return self.throw(classes, message);
        }
        let refusal = self.refusal(message, "");
        self.first_raise.get_or_insert(refusal);
        self.lose()
    }

    /// An operation of Python raises where `condition` holds, which depends on `subject`. Mostly the graph's value is not
    /// finite there, and that is enough. The test is made only if a handler waits for it, or if a probe meets it.
    pub fn may_throw(
        &mut self,
        flavour: Flavour,
        subject: &Number,
        class: &str,
        condition: impl FnOnce(&mut Self) -> Flow<NodeId>,
    ) -> Flow<()> {
        let is_awaited = self.context.handler.is_some() && self.handler(&built_in(class)).is_some();
        let is_odd = match subject.node() {
            Some(id) => {
                is_awaited
                    || flavour == Flavour::Python && self.probes_meet(id, |value| value == 0.0 || !value.is_finite())
            }
            None => subject.constant().is_none_or(|value| value == 0.0 || !value.is_finite()),
        };
        if flavour == Flavour::Numpy || !is_odd || subject.node().is_some_and(|id| self.is_unknown(id)) {
            return Ok(());
        }
        let condition = condition(self)?;
        if is_awaited && flavour == Flavour::Mixed && self.builder.decided(condition) != Some(false) {
            return self
                .refuse("this raises for a number of Python, but not for one of NumPy", "convert it with `float`");
        }
        self.throw_where(condition, class)
    }

    pub fn throw_where(&mut self, condition: NodeId, class: &str) -> Flow<()> {
        if self.handler(&built_in(class)).is_some() || self.builder.decided(condition).is_some() {
            return self.when(condition, |this| this.throw_error(class, &format!("this raises `{class}`")));
        }
        if self.probes_meet(condition, |truth| truth == 1.0) {
            let condition = self.builder.site(condition);
            self.lose_where(condition);
        }
        Ok(())
    }

    /// The rows that get here have no value.
    pub fn lose<T>(&mut self) -> Flow<T> {
        let always = self.builder.truth(true);
        self.lose_where(always);
        self.builder.cut_off();
        Err(Stop::Left)
    }

    pub fn lose_where(&mut self, condition: NodeId) {
        let here = self.builder.here();
        let lost = self.builder.logic(Logic::And, here, condition);
        self.valueless = self.builder.logic(Logic::Or, self.valueless, lost);
    }

    /// The exception's arguments only make its message, and are passed over.
    pub fn raise(&mut self, statement: &'a StmtRaise) -> Flow<()> {
        let classes = match statement.exc.as_deref() {
            _ if self.context.handler.is_none() => Classes::default(),
            Some(Expr::Call(call)) => self.classes(&call.func)?,
            Some(class) => self.classes(class)?,
            None => match &self.context.caught[..] {
                [first, rest @ ..] if rest.iter().all(|other| other == first) => first.clone(),
                _ => return self.unsupported("raising one of several exceptions again"),
            },
        };
        self.at(statement).throw(&classes, "the function raises an exception here")
    }

    fn classes(&mut self, class: &'a Expr) -> Flow<Classes> {
        let classes = match self.evaluate(class)? {
            Object::Library(name) => built_in(name.trim_start_matches("builtins.")),
            class @ Object::Foreign(_) => {
                self.look_up("ancestors", &class, "")?.items().iter().map(|name| name.text().to_owned()).collect()
            }
            _ => Classes::default(),
        };
        if classes.is_empty() { self.at(class).unsupported("this class of exception") } else { Ok(classes) }
    }

    /// Each clause is the code that follows a scope of its own, and a raise is a jump to the end of that scope.
    pub fn try_statement(&mut self, statement: &'a StmtTry) -> Flow<()> {
        let (jumps, whole) = (self.builder.jumps(), self.builder.open());
        let (mut handler, mut clauses) = (self.context.handler.clone(), Vec::new());
        for ExceptHandler::ExceptHandler(clause) in statement.handlers.iter().rev() {
            let catches = match clause.type_.as_deref() {
                None => vec!["builtins.BaseException".to_owned()],
                Some(Expr::Tuple(classes)) => {
                    classes.iter().map(|class| Ok(self.classes(class)?[0].clone())).collect::<Flow<_>>()?
                }
                Some(class) => vec![self.classes(class)?[0].clone()],
            };
            let own =
                Rc::new(Handler { catches, scope: self.builder.open(), caught: Default::default(), outer: handler });
            clauses.push((clause, own.clone()));
            handler = Some(own);
        }
        self.lively(|this| {
            this.within(Context { handler, ..this.context.clone() }, |this| this.block(&statement.body))?;
            this.block(&statement.orelse).map(|()| this.builder.jump(whole))
        })?;
        for (clause, handler) in clauses.into_iter().rev() {
            self.builder.close(handler.scope)?;
            self.lively(|this| {
                if let Some(name) = &clause.name {
                    let exception = Object::Unread(this.refusal("an exception as a value cannot be read", ""));
                    this.store(name, exception)?;
                }
                let context = Context { caught: handler.caught.take().into(), ..this.context.clone() };
                this.within(context, |this| this.block(&clause.body)).map(|()| this.builder.jump(whole))
            })?;
        }
        self.builder.close(whole)?;
        if !statement.finalbody.is_empty() && self.builder.jumps() > jumps {
            return self.at(&statement.finalbody[0]).unsupported("`finally` after a jump out of its `try`");
        }
        self.check_live()?;
        self.block(&statement.finalbody)
    }

    pub fn with_statement(&mut self, items: &'a [WithItem], body: &'a [Stmt]) -> Flow<()> {
        let Some((item, later)) = items.split_first() else { return self.block(body) };
        if let Expr::Call(call) = &item.context_expr {
            let callee = self.evaluate(&call.func)?;
            if self.library_name(&callee)?.is_some_and(|name| HARMLESS.contains(&&*name)) {
                return self.with_statement(later, body);
            }
        }
        let manager = self.evaluate(&item.context_expr)?;
        if !matches!(manager, Object::Foreign(_)) || !self.is_constant(&manager) || !self.is_probed() {
            return self.at(&item.context_expr).unsupported("this context manager");
        }
        let entered = self.ask("enter", std::slice::from_ref(&manager))?;
        let result = item.optional_vars.iter().try_for_each(|target| self.assign(target, entered.clone()));
        let result = result.and_then(|()| self.with_statement(later, body));
        self.ask("leave", &[manager]).and(result)
    }
}
