//! Variables, with a log of what each open branch or scope has changed. A branch costs only as much as it assigns.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Builder, Held, Value};
use turaco_core::graph::NodeId;
use turaco_core::{Result, Span};

/// Variables from here on are not on the stack.
const LASTING: usize = 1 << (usize::BITS - 1);

/// A position on the stack of variables, or among the lasting ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variable(usize);

impl Variable {
    /// The variable declared `offset` places after this one.
    pub fn nth(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }

    pub fn is_lasting(self) -> bool {
        self.0 >= LASTING
    }
}

/// A variable that differs between two sides of a branch is an error only if it is read.
#[derive(Clone, Debug, Default)]
pub(super) enum State {
    #[default]
    Unset,
    Set(Value),
    /// Set on one side only of the branch at this place.
    Partial(Span),
    /// Of two shapes after the branch at this place.
    Conflict(Span, Rc<str>),
    Held(Held),
}

impl State {
    pub fn held(&self) -> Option<Held> {
        if let Self::Held(held) = self { Some(held.clone()) } else { None }
    }
}

pub(super) type States = BTreeMap<Variable, State>;

struct Log {
    /// Variables from here on were declared after the log began, and die before it ends.
    floor: usize,
    /// Lasting variables from here on can be found only by runs that get this far, so they need no merging.
    lasting_floor: usize,
    old: States,
}

#[derive(Default)]
pub(super) struct Variables {
    states: Vec<State>,
    /// Each with whether it counts as older than every log.
    lasting: Vec<(State, bool)>,
    logs: Vec<Log>,
}

impl Variables {
    pub fn state(&self, variable: Variable) -> &State {
        if variable.is_lasting() { &self.lasting[variable.0 - LASTING].0 } else { &self.states[variable.0] }
    }

    fn unlogged(&mut self, variable: Variable) -> &mut State {
        if variable.is_lasting() { &mut self.lasting[variable.0 - LASTING].0 } else { &mut self.states[variable.0] }
    }

    pub fn add_lasting(&mut self, state: State) -> Variable {
        self.lasting.push((state, false));
        Variable(LASTING + self.lasting.len() - 1)
    }

    pub fn backdate(&mut self, variable: Variable) {
        self.lasting[variable.0 - LASTING].1 = true;
    }

    pub fn depth(&self) -> usize {
        self.logs.len()
    }

    pub fn state_mut(&mut self, variable: Variable) -> &mut State {
        let is_older = |log: &Log| match variable.0.checked_sub(LASTING) {
            Some(position) => position < log.lasting_floor || self.lasting[position].1,
            None => variable.0 < log.floor,
        };
        if self.logs.last().is_some_and(|log| is_older(log) && !log.old.contains_key(&variable)) {
            let old = self.state(variable).clone();
            self.logs.last_mut().and_then(|log| log.old.insert(variable, old));
        }
        self.unlogged(variable)
    }

    /// Starts a log, and returns its depth.
    pub fn begin(&mut self) -> usize {
        self.logs.push(Log { floor: self.states.len(), lasting_floor: self.lasting.len(), old: States::new() });
        self.logs.len() - 1
    }

    /// Ends the last log, puts back what it changed, and returns the states that it had reached.
    pub fn undo(&mut self) -> States {
        let mut log = self.logs.pop().expect("a log is open");
        self.states.truncate(log.floor);
        for (variable, state) in &mut log.old {
            std::mem::swap(state, self.unlogged(*variable));
        }
        log.old
    }

    /// Undoes the log at `depth`, and all later ones.
    pub fn undo_since(&mut self, depth: usize) {
        while self.logs.len() > depth {
            self.undo();
        }
    }

    /// The present state of all that has changed since the log at `depth` began, and the number of logs read.
    pub fn changes_since(&mut self, depth: usize) -> (States, usize) {
        // The runs that leave here take the lasting variables with them, as they are now.
        self.logs[depth..].iter_mut().for_each(|log| log.lasting_floor = self.lasting.len());
        let logs = &self.logs[depth..];
        let changed = logs
            .iter()
            .flat_map(|log| log.old.range(..Variable(logs[0].floor)).chain(log.old.range(Variable(LASTING)..)));
        (changed.map(|(&variable, _)| (variable, self.state(variable).clone())).collect(), logs.len())
    }
}

impl Builder<'_> {
    /// Declares `count` variables without values, and returns the first.
    pub fn declare(&mut self, count: usize) -> Variable {
        let first = self.variables.states.len();
        self.steps += count / 8;
        self.variables.states.resize(first + count, State::Unset);
        Variable(first)
    }

    /// Drops a variable and all that were declared after it.
    pub fn release(&mut self, first: Variable) {
        self.variables.states.truncate(first.0);
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        *self.variables.state_mut(variable) = State::Set(value);
    }

    /// Replaces the component at `indices` of a variable that has a value.
    pub fn set_component(&mut self, variable: Variable, indices: &[i64], value: Value) -> Result<()> {
        let State::Set(whole) = self.variables.state(variable) else {
            return Err(self.error("this vector has no value yet", "give the whole vector a value first"));
        };
        let old = indices.iter().try_fold(whole.clone(), |outer, &index| self.item(&outer, index))?.extent();
        let new = value.extent();
        if new != old {
            let width = whole.extent().0;
            self.check_extent(width - old.0 + new.0, indices.len() + new.1)?;
            self.steps += width / 4;
        }
        self.steps += (old.0 + new.0) / 4;
        if let State::Set(whole) = self.variables.state_mut(variable) {
            let place = indices.iter().fold(whole, |outer, &index| match outer {
                Value::Vector(items) => {
                    self.steps += if Rc::strong_count(items) > 1 { items.len() / 8 } else { 0 };
                    &mut Rc::make_mut(items)[index as usize]
                }
                Value::Scalar(_) => outer,
            });
            *place = value;
        }
        Ok(())
    }

    /// A variable's value, or nothing if no side of any branch has set it. Messages call it `name`.
    pub fn get(&self, variable: Variable, name: &str) -> Result<Option<Value>> {
        match self.variables.state(variable) {
            State::Unset | State::Held(_) => Ok(None),
            State::Set(value) => Ok(Some(value.clone())),
            State::Partial(branch) => {
                let line = self.source.line(*branch);
                let problem = format!("`{name}` is set on only one side of the branch on line {line}");
                Err(self.error(&problem, "set it on both sides, or before the branch"))
            }
            State::Conflict(branch, shapes) => {
                let line = self.source.line(*branch);
                let problem = format!("shape mismatch: after the branch on line {line}, `{name}` is {shapes}");
                Err(self.error(&problem, "give it the same shape on both sides"))
            }
        }
    }

    /// The value that a function or a conditional expression has left in `result`, which is then dropped.
    pub fn take_result(&mut self, result: Variable) -> Result<Value> {
        let state = self.variables.state(result).clone();
        self.release(result);
        match state {
            State::Set(value) => Ok(value),
            State::Unset | State::Partial(_) | State::Held(_) => {
                Err(self.error("this function can end without returning a value", "end every path with `return`"))
            }
            State::Conflict(branch, shapes) => {
                let problem = format!("shape mismatch: the result is {shapes}");
                Err(self.source.error(branch, &problem, "give it the same shape on both sides"))
            }
        }
    }

    /// The state of a variable where two sides of a branch meet.
    pub(super) fn merge_states(&mut self, condition: NodeId, then: &State, otherwise: &State) -> State {
        self.steps += 1;
        match (then, otherwise) {
            (State::Held(_), _) | (_, State::Held(_)) => {
                State::Held(Held::choice(condition, self.span, [then.held(), otherwise.held()]))
            }
            (State::Set(a), State::Set(b)) => self.merge(condition, a, b).map(State::Set).unwrap_or_else(|| {
                let shapes = format!("{} on one side and {} on the other", self.describe(a), self.describe(b));
                State::Conflict(self.span, shapes.into())
            }),
            (State::Unset, State::Unset) => State::Unset,
            (State::Partial(_) | State::Conflict(..), _) => then.clone(),
            (_, State::Partial(_) | State::Conflict(..)) => otherwise.clone(),
            (State::Unset, State::Set(_)) | (State::Set(_), State::Unset) => State::Partial(self.span),
        }
    }
}
