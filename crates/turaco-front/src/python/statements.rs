//! Python's statements.

use ruff_python_ast::{Expr, Pattern, Singleton, Stmt, StmtAugAssign, StmtIf, StmtMatch};

use super::Reader;
use super::exceptions::built_in;
use super::object::{Object, elements};
use super::refusal::{Flow, Stop};
use crate::builder::Scope;
use turaco_core::graph::{Logic, NodeId};

impl<'a> Reader<'a> {
    /// In a live function, a statement that cannot be read makes the function's result unknown from there on.
    pub fn block(&mut self, statements: &'a [Stmt]) -> Flow<()> {
        for statement in statements {
            let execute = |this: &mut Self| this.deeper(statement, |this| this.execute(statement));
            if self.live.is_none() || self.is_in_library() {
                execute(self)?;
            } else if let Err(refusal) = self.attempt(execute)? {
                let Some(call) = self.context.call.clone() else { return Err(Stop::Refused(refusal)) };
                let result = self.give_up(refusal.clone(), &call.given)?;
                call.given.iter().for_each(|object| self.spoil(object, &refusal));
                return self.give_back(result);
            }
            self.check_live()?;
        }
        Ok(())
    }

    pub fn jump<T>(&mut self, scope: Scope) -> Flow<T> {
        self.builder.jump(scope);
        Err(Stop::Left)
    }

    fn give_back(&mut self, result: Object) -> Flow<()> {
        let Some(call) = self.context.call.clone() else { return self.refuse("`return` is outside a function", "") };
        self.hold(call.result, result);
        self.jump(call.scope)
    }

    pub fn execute(&mut self, statement: &'a Stmt) -> Flow<()> {
        match statement {
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) => Ok(()),
            Stmt::Import(import) => import.names.iter().try_for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::FunctionDef(def) if !def.is_async => self.function_definition(def),
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value)?;
                assign.targets.iter().try_for_each(|target| self.assign(target, value.clone()))
            }
            Stmt::AnnAssign(assign) => {
                let Some(value) = &assign.value else { return Ok(()) };
                self.evaluate(value).and_then(|value| self.assign(&assign.target, value))
            }
            Stmt::AugAssign(assign) => self.update(assign),
            Stmt::Delete(delete) => delete.targets.iter().try_for_each(|target| match target {
                Expr::Name(name) => self.store(&name.id, Object::Unbound),
                _ => self.unsupported("deleting an item"),
            }),
            Stmt::Expr(bare) => {
                let unread = self.unread.len();
                self.evaluate(&bare.value)?;
                // It is there for its effect, which is then not known.
                self.unread.get(unread).map_or(Ok(()), |refusal| Err(Stop::Refused(refusal.clone())))
            }
            Stmt::If(branches) => self.branches(branches),
            Stmt::Match(cases) => self.cases(cases),
            Stmt::For(each) if !each.is_async => self.for_loop(each),
            Stmt::While(repeat) => self.while_loop(repeat),
            Stmt::Return(result) => {
                let value = result.value.as_ref().map_or(Ok(Object::None), |value| self.evaluate(value))?;
                self.at(statement).give_back(value)
            }
            Stmt::Break(_) if let Some(scopes) = self.context.enclosing => self.jump(scopes.whole),
            Stmt::Continue(_) if let Some(scopes) = self.context.enclosing => self.jump(scopes.turn),
            Stmt::Raise(raise) => self.raise(raise),
            Stmt::Assert(assert) => {
                let holds = self.condition(&assert.test)?;
                let failure =
                    |this: &mut Self| this.at(statement).throw(&built_in("AssertionError"), "this assertion fails");
                self.branch(holds, |this, holds| if holds { Ok(Object::None) } else { failure(this) }).map(drop)
            }
            Stmt::Try(attempt) if !attempt.is_star => self.try_statement(attempt),
            Stmt::With(with) if !with.is_async => self.with_statement(&with.items, &with.body),
            _ => {
                let text = self.units[self.place.unit].source.excerpt(self.place.span);
                let keyword = text.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
                self.place.span.end = self.place.span.start + keyword.len() as u32;
                self.unsupported(&format!("`{keyword}` here"))
            }
        }
    }

    pub fn assign(&mut self, target: &'a Expr, value: Object) -> Flow<()> {
        match target {
            Expr::Name(name) => self.store(&name.id, value),
            Expr::Subscript(item) => {
                let (whole, key) = (self.evaluate(&item.value)?, self.evaluate(&item.slice)?);
                self.at(target).set_item(&whole, &key, &value)
            }
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value)?;
                self.at(target).set_attribute(&owner, &attribute.attr, value)
            }
            _ if let Some(targets) = elements(target) => {
                let parts = self.at(target).each_way(&value, &mut |this, value| this.unpack(value, targets))?;
                let targets =
                    targets.iter().map(|target| target.as_starred_expr().map_or(target, |starred| &starred.value));
                targets.zip(parts.items()).try_for_each(|(target, part)| self.assign(target, part.clone()))
            }
            _ => self.at(target).unsupported("assigning to this"),
        }
    }

    /// A tuple with a part for each target.
    fn unpack(&mut self, value: &Object, targets: &[Expr]) -> Flow<Object> {
        if let Object::Unknown(leaves) = value {
            return Ok(Object::tuple(targets.iter().map(|_| Object::Unknown(leaves.to_vec().into())).collect()));
        }
        let (all, star) = (self.collect(value)?, targets.iter().position(Expr::is_starred_expr));
        self.each_way(&all, &mut |this, all| match (all.items(), star) {
            (items, None) if items.len() == targets.len() => Ok(all.clone()),
            (items, Some(star)) if items.len() + 1 >= targets.len() => {
                let end = items.len() + star + 1 - targets.len();
                let rest = this.list(items[star..end].to_vec())?;
                Ok(Object::tuple([&items[..star], &[rest], &items[end..]].concat()))
            }
            (items, _) => this.throw_error(
                "ValueError",
                &format!("shape mismatch: {} names cannot take {} values", targets.len(), items.len()),
            ),
        })
    }

    /// Each part of the target is evaluated once.
    fn update(&mut self, assign: &'a StmtAugAssign) -> Flow<()> {
        let updated = |this: &mut Self, old: Object| {
            let operand = this.evaluate(&assign.value)?;
            this.at(assign).operate_in_place(assign.op, &old, &operand)
        };
        match &*assign.target {
            Expr::Subscript(item) => {
                let (whole, key) = (self.evaluate(&item.value)?, self.evaluate(&item.slice)?);
                let new = self.at(item).item(&whole, &key).and_then(|old| updated(self, old))?;
                self.set_item(&whole, &key, &new)
            }
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value)?;
                let new = self.attribute(&owner, &attribute.attr).and_then(|old| updated(self, old))?;
                self.set_attribute(&owner, &attribute.attr, new)
            }
            target => {
                let new = self.evaluate(target).and_then(|old| updated(self, old))?;
                self.assign(target, new)
            }
        }
    }

    fn branches(&mut self, branches: &'a StmtIf) -> Flow<()> {
        let later = branches.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let arms = [(Some(&*branches.test), &branches.body[..])].into_iter().chain(later);
        self.first_that_holds(arms, |this, test| match test {
            Some(test) => this.condition(test),
            None => Ok(this.builder.truth(true)),
        })
    }

    /// By a loop, so that a long chain of `elif` is not a deep one.
    fn first_that_holds<T>(
        &mut self,
        arms: impl Iterator<Item = (T, &'a [Stmt])>,
        mut condition: impl FnMut(&mut Self, T) -> Flow<NodeId>,
    ) -> Flow<()> {
        let mut open = Vec::new();
        for (test, body) in arms {
            let Some(holds) = self.lively(|this| condition(this, test))? else { break };
            match self.builder.decided(holds) {
                Some(false) => {}
                Some(true) => {
                    self.lively(|this| this.block(body))?;
                    break;
                }
                None => {
                    let branch = self.builder.fork(holds);
                    self.lively(|this| this.block(body))?;
                    open.push(self.builder.otherwise(branch));
                }
            }
        }
        Ok(open.into_iter().rev().try_for_each(|branch| self.builder.join(branch))?)
    }

    fn cases(&mut self, statement: &'a StmtMatch) -> Flow<()> {
        let subject = self.evaluate(&statement.subject)?;
        self.first_that_holds(statement.cases.iter().map(|case| (case, &case.body[..])), |this, case| {
            let fits = this.fits(&case.pattern, &subject)?;
            case.guard.as_ref().map_or(Ok(fits), |guard| this.both(fits, |this| this.condition(guard)))
        })
    }

    fn fits(&mut self, pattern: &'a Pattern, subject: &Object) -> Flow<NodeId> {
        match pattern {
            Pattern::MatchValue(value) => self.evaluate(&value.value).and_then(|value| self.equals(subject, &value)),
            Pattern::MatchSingleton(only) if only.value == Singleton::None => self.is_same(subject, &Object::None),
            Pattern::MatchSingleton(only) => self.is_same(subject, &(only.value == Singleton::True).into()),
            Pattern::MatchOr(any) => any.patterns.iter().try_fold(self.builder.truth(false), |earlier, pattern| {
                self.fits(pattern, subject).map(|fits| self.builder.logic(Logic::Or, earlier, fits))
            }),
            Pattern::MatchAs(capture) if capture.pattern.is_none() => {
                capture.name.iter().try_for_each(|name| self.store(name, subject.clone()))?;
                Ok(self.builder.truth(true))
            }
            _ => self.at(pattern).unsupported("this kind of pattern"),
        }
    }
}
