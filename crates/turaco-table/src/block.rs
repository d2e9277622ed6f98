//! What a reader of any format gives.

use std::fmt;
use std::path::Path;

use turaco_core::{Error, Rows};

/// Where a row stands, counted from 1: among the rows of data, and among the lines of a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Among the rows of data.
    pub row: u64,
    /// In a text file.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "row {}", self.row)?;
        self.line.map_or(Ok(()), |line| write!(formatter, " (line {line})"))
    }
}

/// Some rows that follow one another in a table.
#[derive(Clone, Debug)]
pub struct Block {
    /// The wanted columns of each.
    pub rows: Rows,
    pub(super) rows_before: u64,
    /// Empty where the format has no lines.
    pub(super) lines: Vec<u64>,
    pub(super) texts: Vec<Text>,
}

/// A cell that holds neither a number nor a known word.
#[derive(Clone, Debug)]
pub(super) struct Text {
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) text: String,
}

impl Block {
    /// Where one of its rows is in the file.
    pub fn place(&self, row: usize) -> Place {
        Place { row: self.rows_before + row as u64 + 1, line: self.lines.get(row).copied() }
    }
}

pub(super) fn table_error(name: &Path, cause: impl fmt::Display) -> Error {
    Error::Data(format!("{}: {cause}", name.display()))
}

pub(super) fn cell_error(name: &Path, place: Place, column: Option<&str>, cause: &str) -> Error {
    let column = column.map(|column| format!(", column `{column}`")).unwrap_or_default();
    table_error(name, format_args!("{place}{column}: {cause}"))
}
