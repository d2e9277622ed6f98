//! Branches, and jumps to the end of a function, a loop or one turn of a loop.
//!
//! Both sides of a branch are built, one after the other, and the variables that differ become choices. Code that no
//! input can reach is dead: a front end asks [`Builder::is_live`] and skips it.

use std::collections::BTreeSet;

use super::Builder;
use super::variables::States;
use turaco_core::graph::{Logic, NodeId};
use turaco_core::program::Site;
use turaco_core::{Result, Span};

pub(super) struct Flow {
    /// Holds for the inputs that get to this point.
    pub reached: NodeId,
    /// Holds unless a `&&` or `||` has cut this point off. It stays out of `reached`, which the path must settle.
    pub unskipped: NodeId,
    /// Jumps to scopes that are still open, in the order in which a run meets them.
    jumps: Vec<Jump>,
    pub always: NodeId,
    pub letters_for_constants: bool,
    /// Whether the code being built is no part of a run.
    pub is_aside: bool,
}

impl Flow {
    pub fn new(always: NodeId) -> Self {
        Self {
            reached: always,
            unskipped: always,
            jumps: Vec::new(),
            always,
            letters_for_constants: true,
            is_aside: false,
        }
    }
}

struct Jump {
    target: usize,
    /// Whether the jump is taken, given that no earlier one was, within the constructs closed since it was made.
    when: NodeId,
    reached: NodeId,
    changes: States,
    span: Span,
}

/// A stretch of code that [`Builder::jump`] can leave.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    depth: usize,
    reached: NodeId,
    first_jump: usize,
}

/// A branch whose `then` side is being built.
#[must_use]
pub(crate) struct Then {
    condition: NodeId,
    outer: Scope,
    span: Span,
}

/// A branch whose `else` side is being built.
#[must_use]
pub(crate) struct Otherwise {
    branch: Then,
    /// How the `then` side ended. If no run gets to its end, the `else` side simply carries on.
    then_end: Option<(States, NodeId)>,
    first_jump: usize,
}

/// Code that runs only where a condition holds, and is no branch.
#[must_use]
pub(crate) struct Guard {
    condition: NodeId,
    outer: Scope,
    unskipped: NodeId,
}

/// A point that the building can go back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    scope: Scope,
    unskipped: NodeId,
    sites: usize,
}

impl Builder<'_> {
    pub fn reached(&self) -> NodeId {
        self.flow.reached
    }

    /// Holds for the inputs whose runs do what is being built.
    pub fn here(&mut self) -> NodeId {
        self.logic(Logic::And, self.flow.reached, self.flow.unskipped)
    }

    pub fn is_guarded(&self) -> bool {
        self.flow.unskipped != self.flow.always
    }

    /// How many jumps are on their way to scopes that are still open.
    pub fn jumps(&self) -> usize {
        self.flow.jumps.len()
    }

    /// Ends the runs that get here, with no jump. What they would have computed is left open.
    pub fn cut_off(&mut self) {
        self.flow.reached = self.truth(false);
    }

    pub fn mark(&self) -> Mark {
        let scope = Scope { depth: self.variables.depth(), reached: self.flow.reached, first_jump: self.jumps() };
        Mark { scope, unskipped: self.flow.unskipped, sites: self.program.sites.len() }
    }

    /// Drops the branches and scopes that were begun since. What was assigned outside them stays.
    pub fn rewind(&mut self, Mark { scope, unskipped, sites }: Mark) {
        self.abandon(scope);
        self.program.sites.truncate(sites);
        self.flow.unskipped = unskipped;
    }

    /// Starts code that may assign and jump, such as the right side of an `and`.
    pub fn guard(&mut self, condition: NodeId) -> Guard {
        let guard = Guard { condition, outer: self.open(), unskipped: self.flow.unskipped };
        self.flow.unskipped = self.logic(Logic::And, guard.unskipped, condition);
        guard
    }

    pub fn unguard(&mut self, Guard { condition, outer, unskipped }: Guard) -> Result<()> {
        let (is_live, changes) = (self.is_live(), self.end_side(condition, outer.first_jump));
        (self.flow.reached, self.flow.unskipped) = (outer.reached, unskipped);
        for index in outer.first_jump..self.flow.jumps.len() {
            self.flow.jumps[index].reached = self.logic(Logic::And, condition, self.flow.jumps[index].reached);
            let stays = self.not(self.flow.jumps[index].when);
            self.flow.reached = self.logic(Logic::And, self.flow.reached, stays);
        }
        let merged = if is_live { self.merge_changes(condition, &changes, &States::new()) } else { States::new() };
        self.commit(merged)
    }

    pub fn is_live(&self) -> bool {
        self.decided(self.flow.reached) != Some(false)
    }

    /// Records a branch, and returns the condition to choose by. Where a `&&` or `||` skips the branch, it is still
    /// counted and takes `else`.
    pub fn site(&mut self, condition: NodeId) -> NodeId {
        let condition = match self.decided(condition) {
            _ if self.flow.is_aside => return condition,
            Some(_) if !self.flow.letters_for_constants => return condition,
            Some(_) => condition,
            None => self.logic(Logic::And, self.flow.unskipped, condition),
        };
        self.program.sites.push(Site { condition, reached: self.flow.reached, span: self.span });
        condition
    }

    /// A branch between two scalars that are already built.
    pub fn choose(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let condition = self.site(condition);
        self.select(condition, then, otherwise)
    }

    pub fn open(&mut self) -> Scope {
        self.steps += 2;
        Scope { depth: self.variables.begin(), reached: self.flow.reached, first_jump: self.flow.jumps.len() }
    }

    /// Starts the `then` side of a branch.
    pub fn fork(&mut self, condition: NodeId) -> Then {
        let condition = self.site(condition);
        let outer = self.open();
        self.flow.reached = self.logic(Logic::And, outer.reached, condition);
        Then { condition, outer, span: self.span }
    }

    /// Ends the `then` side and starts the `else` side.
    pub fn otherwise(&mut self, branch: Then) -> Otherwise {
        let then_end = self.is_live().then_some(self.flow.reached);
        let changes = self.end_side(branch.condition, branch.outer.first_jump);
        let fails = self.at(branch.span).not(branch.condition);
        self.flow.reached = self.logic(Logic::And, branch.outer.reached, fails);
        if then_end.is_some() {
            self.variables.begin();
        }
        Otherwise { branch, then_end: then_end.map(|reached| (changes, reached)), first_jump: self.flow.jumps.len() }
    }

    /// Ends the `else` side.
    pub fn join(&mut self, Otherwise { branch, then_end, first_jump }: Otherwise) -> Result<()> {
        let Some((then, then_reached)) = then_end else { return Ok(()) };
        let fails = self.at(branch.span).not(branch.condition);
        let otherwise = self.end_side(fails, first_jump);
        let merged = if self.is_live() { self.merge_changes(branch.condition, &then, &otherwise) } else { then };
        self.flow.reached = if self.flow.jumps.len() == branch.outer.first_jump {
            branch.outer.reached
        } else {
            self.logic(Logic::Or, then_reached, self.flow.reached)
        };
        self.commit(merged)
    }

    /// Goes on at the end of `scope`: a `return`, `break` or `continue`.
    pub fn jump(&mut self, scope: Scope) {
        let (changes, logs) = self.variables.changes_since(scope.depth);
        self.steps += 2 + logs + changes.len();
        let Flow { reached, always: when, .. } = self.flow;
        self.flow.jumps.push(Jump { target: scope.depth, when, reached, changes, span: self.span });
        self.flow.reached = self.truth(false);
    }

    /// Ends a scope, where its jumps and its last statement meet.
    pub fn close(&mut self, scope: Scope) -> Result<()> {
        let (span, end) = (self.span, self.variables.undo());
        let mut merged = self.is_live().then_some(end);
        let own = self.take_jumps(scope);
        let leaks = self.flow.jumps.len() > scope.first_jump;
        for jump in own.into_iter().rev() {
            self.at(jump.span).spend(1)?;
            merged = Some(match merged {
                Some(later) => self.merge_changes(jump.when, &jump.changes, &later),
                None => jump.changes,
            });
            self.flow.reached =
                if leaks { self.logic(Logic::Or, jump.reached, self.flow.reached) } else { scope.reached };
        }
        self.at(span).commit(merged.unwrap_or_default())
    }

    /// Goes back to where a scope began, as if nothing had been built since.
    pub fn abandon(&mut self, scope: Scope) {
        self.variables.undo_since(scope.depth);
        self.flow.jumps.truncate(scope.first_jump);
        self.flow.reached = scope.reached;
    }

    /// Removes the jumps to `scope`. Those that go further are taken only if none of these came first.
    fn take_jumps(&mut self, scope: Scope) -> Vec<Jump> {
        let (mut own, mut counted, mut stayed) = (Vec::<Jump>::new(), 0, self.flow.always);
        for mut jump in self.flow.jumps.split_off(scope.first_jump) {
            if jump.target == scope.depth {
                own.push(jump);
                continue;
            }
            for earlier in &own[counted..] {
                let passed = self.not(earlier.when);
                stayed = self.logic(Logic::And, stayed, passed);
            }
            counted = own.len();
            jump.when = self.logic(Logic::And, stayed, jump.when);
            self.flow.jumps.push(jump);
        }
        own
    }

    fn end_side(&mut self, condition: NodeId, first_jump: usize) -> States {
        for index in first_jump..self.flow.jumps.len() {
            self.flow.jumps[index].when = self.logic(Logic::And, condition, self.flow.jumps[index].when);
        }
        self.variables.undo()
    }

    fn merge_changes(&mut self, condition: NodeId, then: &States, otherwise: &States) -> States {
        let changed: BTreeSet<_> = then.keys().chain(otherwise.keys()).copied().collect();
        let merged = changed.into_iter().map(|variable| {
            let before = self.variables.state(variable).clone();
            let [then, otherwise] = [then, otherwise].map(|side| side.get(&variable).unwrap_or(&before));
            (variable, self.merge_states(condition, then, otherwise))
        });
        merged.collect()
    }

    fn commit(&mut self, changes: States) -> Result<()> {
        let count = changes.len();
        for (variable, state) in changes {
            *self.variables.state_mut(variable) = state;
        }
        self.spend(count)
    }
}
