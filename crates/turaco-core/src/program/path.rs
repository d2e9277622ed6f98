//! The name of a way through a program.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One letter for each branch reached: `l` for then, `r` for else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Path(String);

impl Path {
    /// Nothing unless the text is made of `l` and `r` alone.
    pub fn parse(text: &str) -> Option<Self> {
        text.bytes().all(|letter| matches!(letter, b'l' | b'r')).then(|| Self(text.to_owned()))
    }

    /// Its letters.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the condition held, at each branch reached.
    pub fn turns(&self) -> impl ExactSizeIterator<Item = bool> + Clone {
        self.0.bytes().map(|letter| letter == b'l')
    }

    /// Whether its first turns are those of `start`.
    pub fn starts_with(&self, start: &Self) -> bool {
        self.0.starts_with(&start.0)
    }

    /// Adds a turn: `l` if the condition holds.
    pub fn push(&mut self, holds: bool) {
        self.0.push(if holds { 'l' } else { 'r' });
    }
}

impl FromIterator<bool> for Path {
    fn from_iter<I: IntoIterator<Item = bool>>(turns: I) -> Self {
        // As bytes, since pushing characters would branch on every turn.
        let letters = turns.into_iter().map(|holds| if holds { b'l' } else { b'r' }).collect();
        Self(String::from_utf8(letters).expect("the letters are ASCII"))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// The inputs that a stratum of a plan, or a region of a model, takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// The rows that take this path.
    Path(Path),
    /// The pool: every path that nothing else names and that is not listed as untrained.
    Rest,
}

impl fmt::Display for Reach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(formatter),
            Self::Rest => formatter.pad("rest"),
        }
    }
}
