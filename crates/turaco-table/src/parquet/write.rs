//! Writing Parquet, one row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type};
use rustc_hash::FxHashMap;

use crate::{Cells, Column};

/// A row group is held in memory until it has this many cells.
const GROUP_CELLS: usize = 1 << 20;

enum Pending {
    Numbers(Vec<f64>),
    /// Paths and flags repeat, so equal cells share their bytes.
    Text {
        values: Vec<ByteArray>,
        shared: FxHashMap<String, ByteArray>,
    },
}

pub(crate) struct ParquetWriter<'a> {
    file: SerializedFileWriter<&'a mut (dyn Write + Send)>,
    columns: Vec<Pending>,
    rows: usize,
}

impl<'a> ParquetWriter<'a> {
    pub(crate) fn new(out: &'a mut (dyn Write + Send), columns: &[Column]) -> io::Result<Self> {
        let mut properties =
            WriterProperties::builder().set_compression(Compression::SNAPPY).set_dictionary_enabled(false);
        let (mut fields, mut pending) = (Vec::new(), Vec::new());
        for column in columns {
            let field = match column {
                Column::Number(name) => {
                    pending.push(Pending::Numbers(Vec::new()));
                    Type::primitive_type_builder(name, Physical::DOUBLE).with_repetition(Repetition::OPTIONAL)
                }
                Column::Text(name) => {
                    pending.push(Pending::Text { values: Vec::new(), shared: FxHashMap::default() });
                    // The least and the greatest path tell a reader little, and finding them compares every cell twice.
                    let path = ColumnPath::from(name.as_str());
                    properties = properties.set_column_dictionary_enabled(path.clone(), true);
                    properties = properties.set_column_statistics_enabled(path, EnabledStatistics::None);
                    let field = Type::primitive_type_builder(name, Physical::BYTE_ARRAY);
                    field.with_repetition(Repetition::REQUIRED).with_logical_type(Some(LogicalType::String))
                }
            };
            fields.push(Arc::new(field.build().map_err(cause)?));
        }
        let schema = Type::group_type_builder("schema").with_fields(fields).build().map_err(cause)?;
        let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build())).map_err(cause)?;
        Ok(Self { file, columns: pending, rows: 0 })
    }

    pub(crate) fn write(&mut self, rows: usize, cells: &[Cells<'_>]) -> io::Result<()> {
        let mut columns = self.columns.iter_mut();
        for cells in cells {
            for (index, column) in columns.by_ref().take(cells.width()).enumerate() {
                column.extend(cells, index, rows);
            }
        }
        self.rows += rows;
        if self.rows * self.columns.len() >= GROUP_CELLS { self.write_group().map_err(cause) } else { Ok(()) }
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group().map_err(cause)?;
        }
        self.file.close().map(drop).map_err(cause)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for pending in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema was made from these columns");
            match pending {
                Pending::Numbers(values) => {
                    // A level of 0 marks a null, which has no value.
                    let levels: Vec<i16> = values.iter().map(|value| i16::from(!value.is_nan())).collect();
                    values.retain(|value| !value.is_nan());
                    column.typed::<DoubleType>().write_batch(values, Some(&levels), None)?;
                    values.clear();
                }
                Pending::Text { values, shared } => {
                    column.typed::<ByteArrayType>().write_batch(values, None, None)?;
                    values.clear();
                    shared.clear();
                }
            }
            column.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

impl Pending {
    fn extend(&mut self, cells: &Cells<'_>, index: usize, rows: usize) {
        match (self, cells) {
            (Self::Numbers(values), Cells::Numbers(numbers) | Cells::Inputs(numbers, _)) => {
                values.extend(numbers.values().chunks_exact(numbers.width()).take(rows).map(|row| row[index]));
            }
            (Self::Text { values, shared }, Cells::Text(cell)) => {
                // An empty string points at no memory, and glibc takes a hundred times as long to compare such a one.
                let empty = ByteArray::from(" ").slice(0, 0);
                values.extend((0..rows).map(cell).map(|text| {
                    let known = if text.is_empty() { Some(&empty) } else { shared.get(text) };
                    known.cloned().unwrap_or_else(|| shared.entry(text.into()).or_insert(text.into()).clone())
                }));
            }
            (Self::Text { values, .. }, Cells::Inputs(codes, inputs)) => {
                let word = |code| ByteArray::from(inputs[index].word(code).unwrap_or_default());
                values.extend(codes.column(index).take(rows).map(word));
            }
            _ => panic!("cells must match the table's columns"),
        }
    }
}

/// Keeps the kind of an input or output error, by which callers know a closed pipe.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}
