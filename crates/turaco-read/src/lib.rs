//! Reads what users bring: programs in five languages, and tables.

pub mod front;
pub mod table;
