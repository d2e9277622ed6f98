//! Python's statements.

use ruff_python_ast::{Expr, Stmt, StmtFor, StmtIf, StmtWhile};

use super::namespace::Binding;
use super::{Lowering, span};
use crate::builder::{Loop, Value, Walker};
use turaco_core::{Result, Span};

impl<'a> Lowering<'a> {
    pub fn block(&mut self, statements: &'a [Stmt]) -> Result<()> {
        for statement in statements {
            if !self.builder.is_live() {
                break;
            }
            self.descend(span(statement), |this| this.execute(statement))?;
        }
        Ok(())
    }

    fn execute(&mut self, statement: &'a Stmt) -> Result<()> {
        let (place, exits) = (span(statement), self.exits);
        match statement {
            // The namespace already knows what these define.
            Stmt::Pass(_) | Stmt::Import(_) | Stmt::ImportFrom(_) | Stmt::FunctionDef(_) => {}
            Stmt::Assign(assign) if assign.value.is_lambda_expr() => {}
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value)?;
                assign.targets.iter().try_for_each(|target| self.assign(target, value.clone()))?;
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = assign.value.as_ref().filter(|value| !value.is_lambda_expr()) {
                    let value = self.evaluate(value)?;
                    self.assign(&assign.target, value)?;
                }
            }
            Stmt::AugAssign(assign) => {
                let (old, operand) = (self.evaluate(&assign.target)?, self.evaluate(&assign.value)?);
                let value = self.operate(assign.op, &old, &operand, place)?;
                self.assign(&assign.target, value)?;
            }
            Stmt::Expr(bare) if bare.value.is_literal_expr() => {}
            Stmt::Expr(bare) => _ = self.evaluate(&bare.value)?,
            Stmt::If(branches) => self.branches(branches)?,
            Stmt::For(each) if each.orelse.is_empty() && !each.is_async => self.each(each)?,
            Stmt::While(repeat) if repeat.orelse.is_empty() => self.repeat(repeat)?,
            Stmt::Return(result) if let (Some(value), Some((scope, variable))) = (&result.value, exits.function) => {
                let value = self.evaluate(value)?;
                self.builder.set(variable, value);
                self.builder.at(place).jump(scope);
            }
            Stmt::Break(_) if let Some(scopes) = exits.enclosing => self.builder.jump(scopes.whole),
            Stmt::Continue(_) if let Some(scopes) = exits.enclosing => self.builder.jump(scopes.turn),
            _ => {
                let keyword = self.builder.source().excerpt(place).split(|c: char| !c.is_alphabetic()).next();
                let keyword = keyword.unwrap_or_default();
                let (what, advice) = match statement {
                    Stmt::For(_) | Stmt::While(_) => ("a loop with `else`".to_owned(), "use a variable as a flag"),
                    Stmt::Return(_) => ("`return` without a value".to_owned(), "return a number or a tuple"),
                    Stmt::Raise(_) | Stmt::Assert(_) => {
                        (format!("`{keyword}`"), "remove the check, and give the valid range as the domain")
                    }
                    _ => (format!("`{keyword}` here"), "use assignments, `if`, `for`, `while` and `return`"),
                };
                let head = Span { end: place.start + keyword.len() as u32, ..place };
                return Err(self.builder.at(head).error(&format!("{what} is not supported"), advice));
            }
        }
        Ok(())
    }

    pub fn assign(&mut self, target: &'a Expr, value: Value) -> Result<()> {
        let targets = match target {
            Expr::Name(name) => return self.set(&name.id, span(name), value),
            Expr::Tuple(targets) => &targets.elts,
            Expr::List(targets) => &targets.elts,
            _ => {
                return Err(self.refuse(
                    target,
                    "assigning to this",
                    "assign to a name; build a list in one expression",
                ));
            }
        };
        let items = self.builder.at(span(target)).unpack(&value, targets.len())?;
        targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item.clone()))
    }

    pub fn set(&mut self, name: &str, place: Span, value: Value) -> Result<()> {
        match self.frame.namespace.bindings.get(name) {
            Some(Binding::Variable(number)) => self.builder.set(self.frame.first.nth(*number), value),
            _ => return Err(self.unsettled(name, place, place)),
        }
        Ok(())
    }

    fn branches(&mut self, branches: &'a StmtIf) -> Result<()> {
        let later = branches.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let mut open = Vec::new();
        for (test, body) in [(Some(&*branches.test), &branches.body)].into_iter().chain(later) {
            match test {
                Some(test) if self.builder.is_live() => {
                    let holds = self.condition(test)?;
                    let branch = self.builder.fork(holds);
                    self.block(body)?;
                    open.push(self.builder.otherwise(branch));
                }
                _ => self.block(body)?,
            }
        }
        open.into_iter().rev().try_for_each(|branch| self.builder.join(branch))
    }

    fn each(&mut self, each: &'a StmtFor) -> Result<()> {
        let sequence = self.sequence(&each.iter)?;
        self.unroll(span(&*each.iter), |this, scopes, turn| {
            let Some(item) = sequence.get(&mut this.builder, turn) else { return Ok(false) };
            this.assign(&each.target, item)?;
            this.loop_body(&each.body, scopes)
        })
    }

    fn repeat(&mut self, repeat: &'a StmtWhile) -> Result<()> {
        self.unroll(span(&*repeat.test), |this, scopes, _| {
            let holds = this.condition(&repeat.test)?;
            this.leave_unless(holds, scopes)?;
            this.loop_body(&repeat.body, scopes)
        })
    }

    fn loop_body(&mut self, body: &'a [Stmt], scopes: Loop) -> Result<bool> {
        let outer = self.exits.enclosing.replace(scopes);
        self.block(body)?;
        self.exits.enclosing = outer;
        Ok(true)
    }
}
