//! How large a job may be. Each limit is well above real use, and past it the refusal is quick.

/// Lines above a table's header.
pub const TABLE_TITLE_LINES: u64 = 1000;

/// Bytes in one row of a text table.
pub const TABLE_ROW_BYTES: usize = 16 << 20;

/// Threads, and simulators that run at once.
pub const THREADS: usize = 1024;
