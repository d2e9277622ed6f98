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
pub use labelled::{Labelled, LeftOut, scan};
pub use reader::{Block, Columns, Gaps, Place, Reader};
pub use stream::transform;
pub use writer::{Cells, Column, Writer, write, write_rows_to};

use crate::{Result, Rows};

/// The named columns of a whole table, in that order. Every cell must be a finite number.
pub fn read(path: &Path, names: &[String]) -> Result<Rows> {
    let (mut reader, mut rows) = (Reader::open(path, Columns::new(names, Gaps::Refuse))?, Rows::new(names.len()));
    while let Some(block) = reader.next_block()? {
        rows.append(&block.rows);
    }
    Ok(rows)
}
