//! Messages that name options as data, so that each interface spells them its own way.

use std::fmt::{self, Display};

/// How an interface writes an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `--target-error`, as on the command line.
    Flag,
    /// `target_error`, as a Python keyword or the field of a Rust struct.
    Keyword,
}

/// Text with options in it. Make one with [`message!`](crate::message!), or from a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message(Vec<Piece>);

/// A part of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Shown as it is.
    Text(String),
    /// An option by its name in snake case, alone or with a value.
    Option(&'static str, Option<String>),
    /// An option that holds a value for each name, with one name and its value.
    Entry(&'static str, String, String),
}

/// Names an option, such as `target_error`.
pub fn option(name: &'static str) -> Piece {
    Piece::Option(name, None)
}

/// Names an option with a value in words: `--precision f64`, or `precision="f64"`.
pub fn option_set(name: &'static str, value: impl Display) -> Piece {
    Piece::Option(name, Some(value.to_string()))
}

/// Names one entry of an option: `--domain x=0..1`, or `domain={"x": "0..1"}`.
pub fn option_entry(name: &'static str, key: impl Display, value: impl Display) -> Piece {
    Piece::Entry(name, key.to_string(), value.to_string())
}

/// Joins options, and anything that can be displayed, into a [`Message`].
///
/// ```
/// use turaco_core::{Spelling, message, option, option_set};
///
/// let advice = message![option("max_cost"), " is ", 5, "; try ", option_set("learner", "mlp")];
/// assert_eq!(advice.spelled(Spelling::Flag), "--max-cost is 5; try --learner mlp");
/// assert_eq!(advice.spelled(Spelling::Keyword), "`max_cost` is 5; try `learner=\"mlp\"`");
/// ```
#[macro_export]
macro_rules! message {
    ($($piece:expr),+ $(,)?) => {
        $crate::Message::from_iter([$($crate::Piece::from($piece)),+])
    };
}

impl Message {
    /// The text for one interface.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let spell = |piece: &Piece| match (piece, spelling) {
            (Piece::Text(text), _) => text.clone(),
            (Piece::Option(name, None), Spelling::Flag) => format!("--{}", name.replace('_', "-")),
            (Piece::Option(name, Some(value)), Spelling::Flag) => format!("--{} {value}", name.replace('_', "-")),
            (Piece::Entry(name, key, value), Spelling::Flag) => format!("--{} {key}={value}", name.replace('_', "-")),
            (Piece::Entry(name, key, value), Spelling::Keyword) => format!("`{name}={{{key:?}: {value:?}}}`"),
            (Piece::Option(name, None), Spelling::Keyword) => format!("`{name}`"),
            (Piece::Option(name, Some(value)), Spelling::Keyword) => format!("`{name}={value:?}`"),
        };
        self.0.iter().map(spell).collect()
    }

    /// This message, and then another.
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }
}

impl Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.spelled(Spelling::Keyword))
    }
}

impl<T: Display> From<T> for Piece {
    fn from(text: T) -> Self {
        Self::Text(text.to_string())
    }
}

impl FromIterator<Piece> for Message {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        Self(pieces.into_iter().collect())
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
