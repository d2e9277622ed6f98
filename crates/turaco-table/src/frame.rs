//! A table that is already in memory, as named columns.

use std::path::Path;

use turaco_core::{Error, Result, Rows};

use crate::block::{Block, Text, table_error};
use crate::columns::{Columns, Selection};
use crate::number::Mark;

/// The cells of one column.
#[derive(Clone, Debug)]
pub enum Values {
    /// NaN is a gap.
    Numbers(Vec<f64>),
    /// Read as the cells of a CSV file are.
    Text(Vec<String>),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(cells) => cells.len(),
        }
    }
}

/// Columns of equal length, each under its heading.
#[derive(Clone, Debug)]
pub struct Frame(pub Vec<(String, Values)>);

impl Frame {
    /// What messages call it.
    pub(crate) const NAME: &str = "data";

    /// The wanted columns. Cells that hold no value are NaN.
    pub fn rows(&self, columns: &Columns) -> Result<Rows> {
        Ok(self.read(columns)?.1.rows)
    }

    pub(crate) fn read(&self, columns: &Columns) -> Result<(Selection, Block)> {
        let header: Vec<String> = self.0.iter().map(|(heading, _)| heading.clone()).collect();
        let refuse = |cause: String| table_error(Path::new(Self::NAME), cause);
        let (selection, count) =
            (columns.select(&header).map_err(refuse)?, self.0.first().map_or(0, |first| first.1.len()));
        let (mut rows, mut texts) = (Rows::filled(count, selection.names.len(), f64::NAN), Vec::new());
        for ((heading, values), slot) in self.0.iter().zip(&selection.slots) {
            Error::check_count("rows in each column", count, values.len())?;
            let Some(column) = *slot else { continue };
            for row in 0..count {
                let (value, text) = match values {
                    Values::Numbers(numbers) => (selection.read_number(column, numbers[row]), None),
                    Values::Text(cells) => selection
                        .read(column, cells[row].as_bytes(), Some(Mark::Point))
                        .map_err(|cause| refuse(format!("the row at index {row}, column `{heading}`: {cause}")))?,
                };
                rows.row_mut(row)[column] = value;
                texts.extend(text.map(|text| Text { row, column, text }));
            }
        }
        Ok((selection, Block { rows, rows_before: 0, lines: Vec::new(), texts }))
    }
}
