//! CSV and Parquet tables, streamed in blocks and matched by column name.

#![deny(missing_docs)]

mod block;
mod csv;
mod labelled;
mod parquet;
mod reader;
mod stream;
mod writer;

use std::path::Path;

pub use block::{Block, Columns, Gaps, Place};
pub use csv::{TextReader, number_columns, write_header, write_rows};
pub use labelled::LeftOut;
pub use labelled::{Labelled, complete_rows, join, read_known, scan};
pub use reader::Reader;
pub use stream::transform;
pub use turaco_core::names::match_columns;
pub use writer::{Cells, Column, Writer, write, write_rows_to};

use turaco_core::{Result, Rows};

/// The named columns of a whole table, in that order. Every cell must be a finite number.
pub fn read(path: &Path, names: &[String]) -> Result<Rows> {
    Reader::open(path, Columns::new(names, Gaps::Refuse))?.read_all()
}
