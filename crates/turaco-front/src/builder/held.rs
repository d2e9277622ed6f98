//! Variables that hold a front end's own objects, for a language that has more than numbers and vectors.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use super::variables::State;
use super::{Builder, Variable};
use turaco_core::Span;
use turaco_core::graph::NodeId;

/// An object, or a choice between two that the front end has yet to merge.
#[derive(Clone, Debug)]
pub(crate) enum Held {
    One(Rc<dyn Any>),
    Choice(Rc<Choice>),
}

#[derive(Debug)]
pub(crate) struct Choice {
    condition: NodeId,
    span: Span,
    /// Nothing for a side on which the variable was not set.
    sides: [Option<Held>; 2],
    merged: OnceCell<Box<dyn Any>>,
}

impl Held {
    pub fn new(object: impl Any) -> Self {
        Self::One(Rc::new(object))
    }

    pub(super) fn choice(condition: NodeId, span: Span, sides: [Option<Self>; 2]) -> Self {
        Self::Choice(Rc::new(Choice { condition, span, sides, merged: OnceCell::new() }))
    }

    /// Nothing for a choice that has not been settled.
    pub fn get<T: Any>(&self) -> Option<&T> {
        match self {
            Self::One(object) => object.downcast_ref(),
            Self::Choice(choice) => choice.merged.get()?.downcast_ref(),
        }
    }

    pub fn sides(&self) -> Option<(NodeId, Span, [Option<&Self>; 2])> {
        let Self::Choice(choice) = self else { return None };
        Some((choice.condition, choice.span, choice.sides.each_ref().map(Option::as_ref)))
    }

    /// Records the object that a choice amounts to.
    pub fn settle(&self, merged: impl Any) {
        if let Self::Choice(choice) = self {
            choice.merged.get_or_init(|| Box::new(merged));
        }
    }
}

impl Builder<'_> {
    pub fn hold(&mut self, variable: Variable, held: Held) {
        *self.variables.state_mut(variable) = State::Held(held);
    }

    pub fn held(&self, variable: Variable) -> Option<Held> {
        self.variables.state(variable).held()
    }

    /// Declares a variable that no scope ends, such as the content of a list.
    pub fn declare_lasting(&mut self, held: Held) -> Variable {
        self.steps += 1;
        self.variables.add_lasting(State::Held(held))
    }

    /// Treats a lasting variable as older than every open branch, because the other sides will find it too.
    pub fn backdate(&mut self, variable: Variable) {
        self.variables.backdate(variable);
    }
}
