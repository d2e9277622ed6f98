//! A program's text, and errors that point into it.

use std::ops::Range;
use std::path::PathBuf;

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

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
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
    /// The further files of a shader, in the order in which they follow the first in the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    /// Each file that asked for another, the words that it used, and the file that it got. With these the text can be
    /// read again on any machine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<(usize, String, usize)>,
}

/// A file that a program's own file needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The file's name without its folder.
    pub name: String,
    /// Where it starts in the text.
    pub start: u32,
    /// Where it was read from, so that no output takes its place.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

impl Source {
    /// The name is usually a file's.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    /// The text of a span, or nothing if the span lies outside this source.
    pub fn excerpt(&self, span: Span) -> &str {
        self.text.get(self.range(span)).unwrap_or_default()
    }

    /// The line on which a span starts, counted from 1 in its own file.
    pub fn line(&self, span: Span) -> usize {
        1 + self.text[self.file(self.file_of(span)).1.start..self.range(span).start].matches('\n').count()
    }

    /// The number of the file in which a span starts. The program's own is 0.
    pub fn file_of(&self, span: Span) -> usize {
        self.parts.partition_point(|part| part.start <= span.start)
    }

    /// A file's name, and its stretch of the text.
    pub fn file(&self, number: usize) -> (&str, Range<usize>) {
        let end = self.parts.get(number).map_or(self.text.len() as u32, |next| next.start);
        match number.checked_sub(1).map(|part| &self.parts[part]) {
            Some(part) => (&part.name, self.range(Span { start: part.start, end })),
            None => (&self.name, self.range(Span { start: 0, end })),
        }
    }

    /// `problem`, the line with a caret under `span`, and `advice` on what to do.
    pub fn annotate(&self, span: Span, problem: &str, advice: &str) -> String {
        let ((name, file), range) = (self.file(self.file_of(span)), self.range(span));
        let range = range.start - file.start..range.end.min(file.end) - file.start;
        let caret = AnnotationKind::Primary.span(range).label((!advice.is_empty()).then_some(advice));
        let snippet = Snippet::source(&self.text[file]).path(name).annotation(caret);
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(problem).element(snippet)])
    }

    /// An error that shows the line, with a caret under the span.
    pub fn error(&self, span: Span, problem: &str, advice: &str) -> Error {
        Error::Source(self.annotate(span, problem, advice))
    }

    fn range(&self, span: Span) -> Range<usize> {
        let start = self.text.floor_char_boundary(span.start as usize);
        start..self.text.ceil_char_boundary(span.end as usize).max(start)
    }
}
