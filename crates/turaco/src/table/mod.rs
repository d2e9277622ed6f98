//! CSV and Parquet tables, streamed in blocks and matched by column name.

mod csv;
mod labelled;
mod parquet;
mod reader;
mod stream;
mod writer;

use std::path::Path;

pub use crate::names::match_columns;
pub(crate) use csv::{TextReader, write_header, write_rows};
pub(crate) use labelled::LeftOut;
pub use labelled::{Labelled, complete_rows, join, read_known, scan};
pub(crate) use reader::{Block, Columns, Gaps, Place, Reader};
pub use stream::transform;
pub use writer::{Cells, Column, Writer, write, write_rows_to};

use crate::{Result, Rows};

/// The named columns of a whole table, in that order. Every cell must be a finite number.
pub fn read(path: &Path, names: &[String]) -> Result<Rows> {
    Reader::open(path, Columns::new(names, Gaps::Refuse))?.read_all()
}
