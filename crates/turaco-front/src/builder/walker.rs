//! The constructs whose parts a front end builds at the builder's call.

use super::{Builder, Scope, Value};
use turaco_core::graph::{Logic, NodeId};
use turaco_core::{Result, Span, limits};

/// A loop that has made this many turns gets the blame when the program outgrows the limits.
const MANY_TURNS: usize = 100;

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub whole: Scope,
    pub turn: Scope,
}

/// A front end.
pub(crate) trait Walker<'a>: Sized {
    fn builder(&mut self) -> &mut Builder<'a>;

    /// Walks one level deeper into the syntax, within the limits.
    #[inline]
    fn descend<T>(&mut self, span: Span, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let builder = self.builder().at(span);
        builder.spend(1)?;
        if builder.depth >= limits::CALL_NESTING {
            let problem = format!("expressions, blocks and calls may nest at most {} deep", limits::CALL_NESTING);
            return Err(builder.error(&problem, "keep inner parts in variables"));
        }
        builder.depth += 1;
        let result = walk(self);
        self.builder().depth -= 1;
        result
    }

    /// A conditional expression. `side` builds the value for a condition that holds, or does not.
    fn conditional(
        &mut self,
        condition: NodeId,
        mut side: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let result = self.builder().declare(1);
        let mut build = |walker: &mut Self, holds: bool| -> Result<()> {
            if walker.builder().is_live() {
                let value = side(walker, holds)?;
                walker.builder().set(result, value);
            }
            Ok(())
        };
        let branch = self.builder().fork(condition);
        build(self, true)?;
        let branch = self.builder().otherwise(branch);
        build(self, false)?;
        self.builder().join(branch)?;
        self.builder().take_result(result)
    }

    /// `left && right` or `left || right`. The right side counts only where the left leaves the answer open.
    fn short_circuit(
        &mut self,
        op: Logic,
        left: NodeId,
        right: impl FnOnce(&mut Self) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let builder = self.builder();
        if builder.decided(left) == Some(op == Logic::Or) {
            return Ok(left);
        }
        let (outer, span) = (builder.flow.unskipped, builder.span);
        let open = if op == Logic::And { left } else { builder.not(left) };
        builder.flow.unskipped = builder.logic(Logic::And, outer, open);
        let right = right(self)?;
        self.builder().flow.unskipped = outer;
        Ok(self.builder().at(span).logic(op, left, right))
    }

    /// Builds one turn of a loop after another, until `turn` returns false or every run has left the loop.
    fn unroll(&mut self, span: Span, mut turn: impl FnMut(&mut Self, Loop, usize) -> Result<bool>) -> Result<()> {
        let (whole, mut turns, mut open_turns) = (self.builder().open(), 0, 0);
        let mut goes_on = true;
        while goes_on && self.builder().is_live() {
            let (reached, scope) = (self.builder().flow.reached, self.builder().open());
            let built = turn(self, Loop { whole, turn: scope }, turns).and_then(|more| {
                goes_on = more;
                self.builder().at(span).close(scope)
            });
            let builder = self.builder().at(span);
            // A constant test also makes a new node at each turn, but one that holds for every input.
            let is_open = builder.flow.reached != reached && builder.decided(builder.flow.reached).is_none();
            (turns, open_turns) = (turns + 1, open_turns + usize::from(is_open));
            let problem = match built {
                Ok(()) if open_turns > limits::OPEN_TURNS && builder.is_live() => format!(
                    "this loop is unbounded or too long: its end depends on the inputs for more than {} turns",
                    limits::OPEN_TURNS
                ),
                Err(_) if builder.is_exhausted() && turns > MANY_TURNS => {
                    format!("this loop is unbounded or too large to unroll: it passes the limits after {turns} turns")
                }
                _ => {
                    built?;
                    continue;
                }
            };
            return Err(builder.error(&problem, "bound it by a small constant count"));
        }
        self.builder().at(span).close(whole)
    }

    /// The test of a `while` loop: leaves the loop unless `condition` holds.
    fn leave_unless(&mut self, condition: NodeId, scopes: Loop) -> Result<()> {
        let builder = self.builder();
        let branch = builder.fork(condition);
        let branch = builder.otherwise(branch);
        if builder.is_live() {
            builder.jump(scopes.whole);
        }
        builder.join(branch)
    }

    /// Builds something that is no part of a run, such as a range or a constraint, so its branches add no letters.
    fn aside<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.builder().flow.is_aside, true);
        let result = build(self);
        self.builder().flow.is_aside = outer;
        result
    }

    /// Builds something only for its result, such as its type. Whatever it does is undone, even if it fails.
    fn rehearse<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (unskipped, scope) = (self.builder().flow.unskipped, self.builder().open());
        let result = self.aside(build);
        self.builder().flow.unskipped = unskipped;
        self.builder().abandon(scope);
        result
    }

    /// Narrows the inputs to those that satisfy `condition`, if they get here.
    fn assume(&mut self, condition: NodeId) {
        let builder = self.builder();
        let here = builder.here();
        let elsewhere = builder.not(here);
        let holds = builder.logic(Logic::Or, elsewhere, condition);
        let all = builder.logic(Logic::And, builder.program.constraint.unwrap_or(builder.flow.always), holds);
        builder.program.constraint = (builder.decided(all) != Some(true)).then_some(all);
    }
}
