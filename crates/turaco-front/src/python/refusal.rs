//! The ways in which reading stops short.

use std::rc::Rc;

use super::Reader;
use turaco_core::{Error, Span};

pub(super) type Flow<T> = Result<T, Stop>;

pub(super) enum Stop {
    /// No run gets past this point: each has returned, left a loop or raised.
    Left,
    /// This part cannot be read. With a live function, the rest still can.
    Refused(Rc<Refusal>),
    Failed(Box<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub unit: usize,
    pub span: Span,
}

pub(super) struct Refusal {
    pub place: Place,
    pub problem: String,
    pub advice: String,
}

impl Refusal {
    /// The problem, as the end of a longer sentence.
    pub fn detail(&self) -> String {
        if self.problem.is_empty() { String::new() } else { format!(": {}", self.problem) }
    }
}

impl Reader<'_> {
    pub fn refusal(&self, problem: impl Into<String>, advice: &str) -> Rc<Refusal> {
        Rc::new(Refusal { place: self.place, problem: problem.into(), advice: advice.to_owned() })
    }

    pub fn refuse<T>(&self, problem: impl Into<String>, advice: &str) -> Flow<T> {
        Err(Stop::Refused(self.refusal(problem, advice)))
    }

    /// For what only a running interpreter could do.
    pub fn unsupported<T>(&self, what: &str) -> Flow<T> {
        match self.live {
            Some(_) => self.refuse(format!("{what} cannot be read"), ""),
            None => self.refuse(format!("{what} is not supported in a file that is not run"), super::RUN_IT),
        }
    }

    pub fn error(&self, refusal: &Refusal) -> Error {
        self.units[refusal.place.unit].source.error(refusal.place.span, &refusal.problem, &refusal.advice)
    }
}
