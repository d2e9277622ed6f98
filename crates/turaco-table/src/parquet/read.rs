//! Streaming a Parquet file's row groups.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use super::column::{self, Failure, Meaning};
use crate::block::{Text, cell_error, table_error};
use crate::columns::Selection;
use crate::number::Mark;
use crate::{Block, Columns, Place};
use turaco_core::{Error, Result, Rows, message, option};

const BLOCK_CELLS: usize = 1 << 18;

struct Source {
    /// Among the file's columns, and in the rows that we give.
    index: usize,
    slot: usize,
    descriptor: ColumnDescPtr,
    meaning: Meaning,
}

pub(crate) struct ParquetReader {
    name: PathBuf,
    file: SerializedFileReader<File>,
    pub(crate) selection: Selection,
    sources: Vec<Source>,
    next_group: usize,
    /// One for each source, in the row group being read.
    readers: Vec<ColumnReader>,
    rows_left: usize,
    rows: u64,
}

impl ParquetReader {
    pub(crate) fn new(name: &Path, file: File, columns: &Columns) -> Result<Self> {
        let file = guarded(name, || SerializedFileReader::new(file).map_err(|error| unreadable(name, &error)))?;
        let stored = file.metadata().file_metadata().schema_descr().columns();
        let header: Vec<String> = stored.iter().map(|column| column.path().string()).collect();
        let selection = columns.select(&header).map_err(|cause| table_error(name, cause))?;
        let mut sources = Vec::new();
        for (index, slot) in selection.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, (*slot)?))) {
            let Some(meaning) = Meaning::of(&stored[index]) else {
                let error = table_error(
                    name,
                    format_args!("column `{}` holds dates, lists or the like, not numbers", selection.names[slot]),
                );
                let is_optional = slot >= columns.names.len();
                return Err(if is_optional {
                    error.advise(message!["leave it out with ", option("ignore")])
                } else {
                    error
                });
            };
            sources.push(Source { index, slot, descriptor: stored[index].clone(), meaning });
        }
        Ok(Self {
            name: name.to_owned(),
            file,
            selection,
            sources,
            next_group: 0,
            readers: Vec::new(),
            rows_left: 0,
            rows: 0,
        })
    }

    pub(crate) fn next_block(&mut self) -> Result<Option<Block>> {
        guarded(&self.name.clone(), || {
            while self.rows_left == 0 {
                if self.next_group == self.file.num_row_groups() {
                    return Ok(None);
                }
                self.open_group().map_err(|error| unreadable(&self.name, &error))?;
            }
            self.read_block().map(Some)
        })
    }

    fn open_group(&mut self) -> parquet::errors::Result<()> {
        let group = self.file.get_row_group(self.next_group)?;
        self.readers = self
            .sources
            .iter()
            .map(|source| group.get_column_reader(source.index))
            .collect::<parquet::errors::Result<_>>()?;
        self.rows_left = usize::try_from(group.metadata().num_rows())?;
        self.next_group += 1;
        Ok(())
    }

    fn read_block(&mut self) -> Result<Block> {
        let (selection, mut texts) = (&self.selection, Vec::new());
        let width = selection.names.len();
        let count = self.rows_left.min(BLOCK_CELLS.div_ceil(width.max(1)));
        let mut rows = Rows::filled(count, width, f64::NAN);
        for (reader, source) in self.readers.iter_mut().zip(&self.sources) {
            let column = source.slot;
            let text = |row: usize, cell: &[u8]| {
                let (value, text) = selection.read(column, cell, Some(Mark::Point))?;
                texts.extend(text.map(|text| Text { row, column, text }));
                Ok(value)
            };
            let values =
                column::read(reader, &source.descriptor, source.meaning, count, text).map_err(
                    |failure| match failure {
                        Failure::File(error) => unreadable(&self.name, &error),
                        Failure::Cell { row, cause } => {
                            let place = Place { row: self.rows + row as u64 + 1, line: None };
                            cell_error(&self.name, place, Some(&selection.names[column]), &cause)
                        }
                    },
                )?;
            for (row, value) in rows.values_mut().chunks_mut(width).zip(values) {
                row[column] =
                    if source.meaning == Meaning::Text { value } else { selection.read_number(column, value) };
            }
        }
        let rows_before = self.rows;
        (self.rows, self.rows_left) = (self.rows + count as u64, self.rows_left - count);
        Ok(Block { rows, rows_before, lines: Vec::new(), texts })
    }
}

fn unreadable(name: &Path, error: &ParquetError) -> Error {
    table_error(name, format_args!("the Parquet file is cut, corrupt or of a kind that cannot be read ({error})"))
}

/// The Parquet library asserts some things about a file that a corrupt one breaks.
fn guarded<T>(name: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(table_error(name, "the Parquet file is corrupt")))
}
