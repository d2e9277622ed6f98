//! Runs GLSL's statements on the builder.

use turaco_core::{Result, Span};

use super::lowering::Lowering;
use super::syntax::{Action, Expression, Loop, Statement};
use super::types::Ty;
use crate::builder::{Scope, Walker};
use crate::shader::control::{self, Case};

impl<'a> Lowering<'a> {
    fn block(&mut self, statements: &[Statement<'a>]) -> Result<()> {
        for statement in statements {
            if !self.builder.is_live() {
                break;
            }
            self.descend(statement.span, |this| this.execute(statement))?;
        }
        Ok(())
    }

    /// Runs a statement in a scope of its own, if any input gets to it.
    pub fn run(&mut self, statement: &Statement<'a>) -> Result<()> {
        match &statement.action {
            Action::Block(statements) => self.scoped(|this| this.block(statements)),
            _ => self.scoped(|this| this.block(std::slice::from_ref(statement))),
        }
    }

    fn execute(&mut self, statement: &Statement<'a>) -> Result<()> {
        match &statement.action {
            Action::Evaluate(value) => self.evaluate(value).map(drop),
            Action::Declare(variables) => self.declare(variables, true),
            Action::Block(_) => self.run(statement),
            Action::If(arms, otherwise) => {
                let mut open = Vec::new();
                for (test, body) in arms {
                    if !self.builder.is_live() {
                        break;
                    }
                    let holds = self.condition(test)?;
                    let branch = self.builder.fork(holds);
                    self.run(body)?;
                    open.push(self.builder.otherwise(branch));
                }
                otherwise.iter().try_for_each(|body| self.run(body))?;
                open.into_iter().rev().try_for_each(|branch| self.builder.join(branch))
            }
            Action::Switch(selector, cases) => self.switch(selector, cases),
            Action::Loop(parts) => self.scoped(|this| this.repeat(parts, statement.span)),
            Action::Break => self.jump(self.frame.break_to),
            Action::Continue => self.jump(self.frame.continue_to),
            Action::Discard => Err(self.builder.error("`discard` is not supported", "move it to the caller")),
            Action::Return(value) => {
                let (scope, result, ty) = self.frame.exit.clone().expect("statements are only in functions");
                match value {
                    Some(value) => self.evaluate_as(value, &ty).map(|value| self.builder.set(result, value))?,
                    None if ty == Ty::Void => {}
                    None => return Err(self.builder.error("this returns no value", &format!("return a `{ty}`"))),
                }
                self.builder.at(statement.span).jump(scope);
                Ok(())
            }
        }
    }

    fn jump(&mut self, scope: Option<Scope>) -> Result<()> {
        let scope = scope.ok_or_else(|| self.builder.error("this is outside any loop", "use `return`"))?;
        self.builder.jump(scope);
        Ok(())
    }

    fn repeat(&mut self, Loop { start, test, step, body, tests_last }: &Loop<'a>, span: Span) -> Result<()> {
        self.block(start.as_slice())?;
        let outer = (self.frame.break_to, self.frame.continue_to);
        self.unroll(span, |this, scopes, turns| {
            if let Some(test) = test.as_ref().filter(|_| turns > 0 || !tests_last) {
                let holds = this.condition(test)?;
                this.leave_unless(holds, scopes)?;
            }
            if !this.builder.is_live() {
                return Ok(false);
            }
            let turn = this.builder.open();
            (this.frame.break_to, this.frame.continue_to) = (Some(scopes.whole), Some(turn));
            this.run(body)?;
            this.builder.close(turn)?;
            if let Some(step) = step.as_ref().filter(|_| this.builder.is_live()) {
                this.evaluate(step)?;
            }
            Ok(true)
        })?;
        (self.frame.break_to, self.frame.continue_to) = outer;
        Ok(())
    }

    fn switch(
        &mut self,
        selector: &Expression<'a>,
        written: &[(Option<Expression<'a>>, Vec<Statement<'a>>)],
    ) -> Result<()> {
        let (span, (selector, scalar)) = (selector.span, self.index(selector)?);
        let mut cases = Vec::new();
        for (label, body) in written {
            let label = label.as_ref().map(|label| self.integer(label, "a label")).transpose()?;
            // A signed and an unsigned integer are compared by their bits.
            let label =
                label.map(|it| if scalar == naga::Scalar::U32 { (it as u32).into() } else { (it as i32).into() });
            cases.push(Case { label, body: body.as_slice(), falls_through: true });
        }
        let scope = self.builder.open();
        let outer = self.frame.break_to.replace(scope);
        control::switch(self, selector, &cases, span, |this, chosen| {
            this.scoped(|this| {
                for statement in cases[..chosen.start].iter().flat_map(|case| case.body) {
                    this.builder.spend(1)?;
                    if let Action::Declare(variables) = &statement.action
                        && this.builder.is_live()
                    {
                        this.declare(variables, false)?;
                    }
                }
                cases[chosen].iter().try_for_each(|case| this.block(case.body))
            })
        })?;
        self.frame.break_to = outer;
        self.builder.close(scope)
    }
}
