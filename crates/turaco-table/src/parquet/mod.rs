//! Parquet, through the column readers and writers of the reference implementation.

mod column;
mod read;
mod write;

pub(super) use read::ParquetReader;
pub(super) use write::ParquetWriter;
