//! Names that only inactive code declares, so that an error can name the condition that hides one.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use turaco_core::{Error, Source, Span, message, option};

use super::tokens::Token;

#[derive(Default)]
pub(crate) struct Hidden {
    tests: FxHashMap<Rc<str>, Span>,
    first_function: Option<Rc<str>>,
    /// The condition of the code that was noted last, and the brackets that it has left open.
    open: (Span, isize),
}

impl Hidden {
    /// Takes a line or a declaration. A name is declared after a type or a keyword, outside the code's own brackets.
    pub fn note(&mut self, tokens: &[Token], test: Span) {
        if let [mark, rest @ ..] = tokens
            && mark.is("#")
        {
            if let [keyword, name, ..] = rest
                && keyword.is("define")
            {
                self.tests.entry(name.text.clone()).or_insert(test);
            }
            return;
        }
        let mut depth = if self.open.0 == test { self.open.1 } else { 0 };
        for (position, name) in tokens.iter().enumerate() {
            let declares = |it: &Token| it.is(">") || (it.is_name() && !it.is("return") && !it.is("else"));
            let next = tokens.get(position + 1).map_or("", |next| &next.text);
            if depth <= 0 && name.is_name() && (next == ":" || tokens[..position].last().is_some_and(declares)) {
                self.tests.entry(name.text.clone()).or_insert(test);
                self.first_function = self.first_function.take().or((next == "(").then(|| name.text.clone()));
            }
            depth += name.nesting();
        }
        self.open = (test, depth);
    }

    pub fn first_function(&self) -> Option<&str> {
        self.first_function.as_deref()
    }

    /// The error for a name that is not declared, if a condition is the reason.
    pub fn explain(&self, source: &Source, name: &str) -> Option<Error> {
        let test = *self.tests.get(name)?;
        let shown = source.annotate(test, &format!("`{name}` is hidden by `{}`", source.excerpt(test)), "");
        Some(Error::options(message![shown, "\nset the macros that this tests with ", option("define")]))
    }
}
