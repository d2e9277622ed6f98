//! What a reader of either format is asked for, and what it gives.

use std::fmt;
use std::path::Path;

use turaco_core::{Error, Rows};

/// What to do about a cell that is empty, `NaN`, `n/a` or infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    /// It is an error.
    Refuse,
    /// An empty cell reads as NaN. A row with nothing in it is skipped.
    Keep,
    /// As `Keep`, but a row of empty cells counts, as it must where rows answer other rows in order.
    KeepEmptyRows,
}

/// The columns to read, in the order in which rows will hold them.
#[derive(Clone, Debug)]
pub struct Columns {
    /// In the order of the rows that are read.
    pub names: Vec<String>,
    /// Names after this many may be absent, and then read as NaN.
    pub required: usize,
    /// What a cell with no finite number means.
    pub gaps: Gaps,
}

impl Columns {
    /// All of them must be there.
    pub fn new(names: &[String], gaps: Gaps) -> Self {
        Self { names: names.to_vec(), required: names.len(), gaps }
    }
}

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
