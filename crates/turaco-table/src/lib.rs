//! CSV and Parquet tables, streamed in blocks and matched by column name.

#![deny(missing_docs)]

mod block;
mod choices;
mod columns;
mod csv;
mod frame;
mod gaps;
mod labelled;
mod number;
mod outline;
mod parquet;
mod reader;
mod sheet;
mod stream;
mod writer;

use std::path::Path;

pub use block::{Block, Place};
pub use columns::{Columns, Gaps};
pub use csv::{TextReader, answer_columns, write_header, write_rows};
pub use frame::{Frame, Values};
pub use gaps::{LeftOut, complete_rows, scan};
pub use labelled::{Labelled, Wanted};
pub use outline::Outline;
pub use reader::Reader;
pub use sheet::{Origin, Table};
pub use stream::transform;
pub use writer::{Cells, Column, Writer, write, write_rows_to, write_samples};

use turaco_core::{Result, Rows};

/// The named columns of a whole table, in that order. Every cell must be a finite number.
pub fn read(path: &Path, names: &[String]) -> Result<Rows> {
    Reader::open(path, Columns::new(names, Gaps::Refuse))?.read_all()
}
