//! Writing a table of either format.

use std::io::Write;
use std::path::Path;

use super::csv;
use super::parquet::ParquetWriter;
use turaco_core::file::write_atomically;
use turaco_core::program::Input;
use turaco_core::{Error, Problem, Result, Rows};

/// A column to write, by its name.
#[derive(Clone, Debug)]
pub enum Column {
    /// Holds numbers.
    Number(String),
    /// Holds words.
    Text(String),
}

impl Column {
    /// A column of numbers for each name.
    pub fn numbers(names: impl IntoIterator<Item = String>) -> impl Iterator<Item = Self> {
        names.into_iter().map(Self::Number)
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Number(name) | Self::Text(name)) = self;
        name
    }
}

/// The content of neighbouring columns, for the rows being written.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    /// As many columns as the rows are wide. NaN is written as an empty cell.
    Numbers(&'a Rows),
    /// The same for rows of these inputs, with words in place of their codes.
    Inputs(&'a Rows, &'a [Input]),
    /// As `Inputs`, for a program to read and no spreadsheet, so that a word such as `-` stays as it is.
    Arguments(&'a Rows, &'a [Input]),
    /// One column, by row.
    Text(&'a (dyn Fn(usize) -> &'a str + Sync)),
}

impl Cells<'_> {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Numbers(rows) | Self::Inputs(rows, _) | Self::Arguments(rows, _) => rows.width(),
            Self::Text(_) => 1,
        }
    }
}

enum Format<'a> {
    Text { out: &'a mut (dyn Write + Send), separator: u8 },
    Parquet(Box<ParquetWriter<'a>>),
}

/// Writes a table block by block, as CSV or Parquet.
pub struct Writer<'a> {
    format: Format<'a>,
    path: &'a Path,
}

impl Writer<'_> {
    /// Adds `rows` rows. `cells` must match the table's columns, in order.
    pub fn write(&mut self, rows: usize, cells: &[Cells<'_>]) -> Result<()> {
        match &mut self.format {
            Format::Text { out, separator } => csv::write_rows(out, *separator, rows, cells),
            Format::Parquet(writer) => writer.write(rows, cells),
        }
        .map_err(Error::file(self.path))
    }
}

/// Writes a table that `fill` streams, atomically: Parquet for `.parquet`, tabs for `.tsv`, and otherwise CSV.
pub fn write<T>(path: &Path, columns: &[Column], fill: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ["xlsx", "xls", "ods"].iter().any(|spreadsheet| extension == *spreadsheet) {
        let problem = "a spreadsheet cannot be written; name the file .csv, .tsv or .parquet";
        return Err(Error::options(format!("{}: {problem}", path.display())));
    }
    write_atomically(path, |out| {
        let format = if extension == "parquet" || extension == "pq" {
            Format::Parquet(Box::new(ParquetWriter::new(out, columns).map_err(Error::file(path))?))
        } else {
            let separator = if extension == "tsv" { b'\t' } else { b',' };
            csv::write_header(out, separator, columns.iter().map(Column::name)).map_err(Error::file(path))?;
            Format::Text { out, separator }
        };
        let mut writer = Writer { format, path };
        let value = fill(&mut writer)?;
        if let Format::Parquet(writer) = writer.format {
            writer.finish().map_err(Error::file(path))?;
        }
        Ok(value)
    })
}

/// Writes rows that are in memory, side by side under `names`.
pub fn write_rows_to(path: &Path, names: &[String], parts: &[&Rows]) -> Result<()> {
    let columns: Vec<Column> = Column::numbers(names.to_vec()).collect();
    let cells: Vec<Cells> = parts.iter().map(|rows| Cells::Numbers(rows)).collect();
    write(path, &columns, |writer| writer.write(parts.first().map_or(0, |rows| rows.len()), &cells))
}

/// Writes rows of a problem's inputs, with their outputs if there are any.
pub fn write_samples(path: &Path, problem: &Problem, inputs: &Rows, outputs: Option<&Rows>) -> Result<()> {
    let column = |Input { name, words, .. }: &Input| match words.is_empty() {
        true => Column::Number(name.clone()),
        false => Column::Text(name.clone()),
    };
    let mut columns: Vec<Column> = problem.inputs.iter().map(column).collect();
    columns.extend(Column::numbers(outputs.map_or_else(Vec::new, |_| problem.output_names())));
    let cells: Vec<Cells> =
        [Cells::Inputs(inputs, &problem.inputs)].into_iter().chain(outputs.map(Cells::Numbers)).collect();
    write(path, &columns, |writer| writer.write(inputs.len(), &cells))
}
