//! A whole table in memory, with the text that stood among its numbers, and without the rows that sum it up.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use turaco_core::names::{count_matches, quote};
use turaco_core::rows::extent;
use turaco_core::{Error, Monitor, Result, Rows};

use crate::block::{Block, Place, Text};
use crate::columns::{Columns, Selection};
use crate::frame::Frame;
use crate::gaps::LeftOut;
use crate::number;
use crate::reader::Reader;

/// The first word of a cell that marks a row at the end of a table as its summary.
const SUMMARIES: [&str; 16] = [
    "total", "totals", "grand", "sum", "subtotal", "mean", "average", "avg", "median", "min", "max", "minimum",
    "maximum", "std", "stdev", "count",
];

/// How near a rounded total is to its column's sum, as a share of the sum of the sizes.
const TOTAL_ROUNDING: f64 = 1e-4;

/// Among fewer rows, one may be the sum of the others by chance.
const FEWEST_SUMMED: usize = 4;

/// A table of labelled rows.
#[derive(Clone, Debug)]
pub enum Table {
    /// CSV or Parquet. `-` is standard input.
    File(PathBuf),
    /// Columns in memory.
    Frame(Frame),
}

/// Where a row came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Nothing for a table in memory.
    pub file: Option<Arc<Path>>,
    /// Its row and line.
    pub place: Place,
}

impl Origin {
    /// The row as its own table counts it.
    pub(crate) fn row(&self) -> String {
        match self.file {
            Some(_) => self.place.to_string(),
            None => format!("the row at index {}", self.place.row - 1),
        }
    }

    pub(crate) fn table(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new(Frame::NAME))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.table().display(), self.row())
    }
}

pub(crate) struct Sheet {
    pub(crate) name: PathBuf,
    pub(crate) selection: Selection,
    pub(crate) rows: Rows,
    /// In the order of their rows.
    pub(crate) texts: Vec<Text>,
    pub(crate) origins: Vec<Origin>,
}

impl Sheet {
    pub(crate) fn read(table: &Table, columns: &Columns, monitor: &dyn Monitor) -> Result<Self> {
        let mut sheet = match table {
            Table::Frame(frame) => {
                let (selection, block) = frame.read(columns)?;
                let mut sheet = Self::new(Path::new(Frame::NAME), selection);
                sheet.append(block, None);
                sheet
            }
            Table::File(path) => {
                let mut reader = Reader::open(path, columns.clone())?;
                let (mut sheet, file) = (Self::new(reader.name(), reader.selection().clone()), reader.name().into());
                monitor.stage("reading rows", 0);
                while let Some(block) = reader.next_block()? {
                    monitor.check()?;
                    monitor.advance(block.rows.len() as u64);
                    sheet.append(block, Some(&file));
                }
                sheet
            }
        };
        sheet.texts.sort_by_key(|text| text.row);
        sheet.drop_summaries(monitor);
        Ok(sheet)
    }

    fn new(name: &Path, selection: Selection) -> Self {
        let rows = Rows::new(selection.names.len());
        Self { name: name.to_owned(), selection, rows, texts: Vec::new(), origins: Vec::new() }
    }

    fn append(&mut self, block: Block, file: Option<&Arc<Path>>) {
        let before = self.rows.len();
        self.origins.extend((0..block.rows.len()).map(|row| Origin { file: file.cloned(), place: block.place(row) }));
        self.texts.extend(block.texts.into_iter().map(|text| Text { row: before + text.row, ..text }));
        self.rows.append(&block.rows);
    }

    /// Whether the table has a column of this heading.
    pub(crate) fn has(&self, heading: &str) -> bool {
        count_matches(&[heading.to_owned()], &self.selection.header) > 0
    }

    pub(crate) fn texts_of(&self, column: usize) -> impl Iterator<Item = &Text> {
        self.texts.iter().filter(move |text| text.column == column)
    }

    /// Whether any cell of a column holds something.
    pub(crate) fn is_filled(&self, column: usize) -> bool {
        self.rows.column(column).any(|value| !value.is_nan()) || self.texts_of(column).next().is_some()
    }

    /// Keeps the rows for which `keep` is true.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        let kept: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
        if kept.len() < self.rows.len() {
            self.texts.retain_mut(|text| kept.binary_search(&text.row).map(|row| text.row = row).is_ok());
            self.origins = kept.iter().map(|&row| self.origins[row].clone()).collect();
            self.rows = self.rows.select(kept);
        }
    }

    /// Leaves out lines of text alone, such as units or a footnote, and totals or averages at the end.
    fn drop_summaries(&mut self, monitor: &dyn Monitor) {
        let mut keep = vec![true; self.rows.len()];
        let has_number = |row: &[f64]| self.number_columns().any(|column| row[column].is_finite());
        if self.rows.iter().any(has_number) {
            let is_prose = |texts: &&[Text]| {
                let row = self.rows.row(texts[0].row);
                !has_number(row) && !texts.iter().any(|text| number::is_ambiguous(&text.text))
            };
            self.texts.chunk_by(|a, b| a.row == b.row).filter(is_prose).for_each(|texts| keep[texts[0].row] = false);
        }
        for row in (0..keep.len()).rev() {
            if keep[row] && !self.is_called_summary(row) && !self.is_sum(row, &keep) {
                break;
            }
            keep[row] = false;
        }
        let mut left_out = LeftOut::default();
        (0..keep.len()).filter(|&row| !keep[row]).for_each(|row| left_out.add(self.origins[row].row()));
        if left_out.count > 0 {
            monitor.note(&format!("{}: {}", self.name.display(), left_out.describe("of totals or notes")));
        }
        self.retain(&keep);
    }

    fn number_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.width()).filter(|&column| !self.selection.holds_words(column))
    }

    /// A word that other rows have too, as in `poor`, `average` and `good`, is data.
    fn is_called_summary(&self, row: usize) -> bool {
        let own = &self.texts[self.texts.partition_point(|text| text.row < row)..];
        own.iter().take_while(|own| own.row == row).any(|own| {
            let word = own.text.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
            let is_same = |text: &&Text| text.column == own.column && text.text == own.text;
            SUMMARIES.contains(&word.to_lowercase().as_str()) && self.texts.iter().filter(is_same).count() == 1
        })
    }

    /// Whether each of the row's numbers is the sum of those above it, and two or more lie outside their range.
    fn is_sum(&self, row: usize, keep: &[bool]) -> bool {
        let mut beyond = 0;
        for column in self.number_columns() {
            let total = self.rows.row(row)[column];
            let above =
                self.rows.column(column).take(row).zip(keep).filter(|(value, keep)| **keep && value.is_finite());
            let above = above.map(|(value, _)| value);
            let size: f64 = above.clone().map(f64::abs).sum();
            if (total - above.clone().sum::<f64>()).abs() > TOTAL_ROUNDING * size {
                return false;
            }
            let (low, high) = extent(above);
            beyond += usize::from(total < low || total > high);
        }
        row >= FEWEST_SUMMED && beyond >= 2
    }

    /// Why a text cannot stand among numbers. Nothing for one such as `None`, which is a gap there.
    pub(crate) fn fault(&self, Text { row, column, text }: &Text) -> Option<Error> {
        let cause = number::parse(text.as_bytes(), None).err()?;
        Some(Error::Data(format!("{}, column {}: {cause}", self.origins[*row], quote(&self.selection.names[*column]))))
    }
}
