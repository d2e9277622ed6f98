//! Tables and names for people to read.

use std::path::Path;

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
pub use turaco_workflow::report::text::{bytes, count, number, path, percent};

/// Aligned columns under a header. Those named in `left` hold words, and the rest numbers.
pub fn table(header: &[&str], left: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).set_header(header).add_rows(rows);
    for (column, name) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if left.contains(name) { CellAlignment::Left } else { CellAlignment::Right });
    }
    table.trim_fmt()
}

/// A file's name in a message.
pub fn file(path: &Path) -> String {
    if turaco_core::file::is_standard(path) { "standard output".into() } else { path.display().to_string() }
}
