//! A program's text, and errors that point into it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last.
    pub end: u32,
}

impl Span {
    /// The smallest span that holds both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// A program's text, with the name that messages call it by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The file's name without its folder, which must not leak into models and reports.
    pub name: String,
    /// Empty for a problem that was not read from text.
    pub text: String,
}

impl Source {
    /// The name is usually a file's.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// The text of a span, or nothing if the span lies outside this source.
    pub fn excerpt(&self, span: Span) -> &str {
        self.text.get(self.range(span)).unwrap_or_default()
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        1 + self.text[..self.range(span).start].matches('\n').count()
    }

    /// `problem`, the line with a caret under `span`, and `advice` on what to do.
    pub fn annotate(&self, span: Span, problem: &str, advice: &str) -> String {
        let caret = AnnotationKind::Primary.span(self.range(span)).label((!advice.is_empty()).then_some(advice));
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(caret);
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(problem).element(snippet)])
    }

    /// An error that shows the line, with a caret under the span.
    pub fn error(&self, span: Span, problem: &str, advice: &str) -> Error {
        Error::Source(self.annotate(span, problem, advice))
    }

    fn range(&self, span: Span) -> std::ops::Range<usize> {
        let start = self.text.floor_char_boundary(span.start as usize);
        start..self.text.ceil_char_boundary(span.end as usize).max(start)
    }
}
