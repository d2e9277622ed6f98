//! Delimited text, as people and spreadsheets save it.
//!
//! Cells are split here and not by a CSV library because a number is parsed where it lies, which finds its end for free.

mod cells;
mod header;
mod read;
mod records;
mod unnamed;
mod write;

pub use read::TextReader;
pub use unnamed::answer_columns;
pub use write::{write_header, write_rows};
