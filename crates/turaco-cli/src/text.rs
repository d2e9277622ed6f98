//! Numbers and tables for people to read.

use std::path::Path;

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};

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

/// Three significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (0.01..1e5).contains(&size) => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A fraction as a percentage, with a rare one still told from none.
pub fn percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.0005 {
        format!("{:.1e}%", 100.0 * fraction)
    } else {
        format!("{:.1}%", 100.0 * fraction)
    }
}

/// A path for a table's cell: a long one is cut in the middle, and that of a program without branches is named.
pub fn path(path: &str) -> String {
    const END: usize = 16;
    match path.len() {
        0 => "(no branches)".into(),
        len if len > 2 * END + 8 && path.is_ascii() => format!("{}…{} ({len})", &path[..END], &path[len - END..]),
        _ => path.into(),
    }
}

/// Such as `1 row` or `3 rows`.
pub fn count(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A file's name in a message.
pub fn file(path: &Path) -> String {
    if turaco::file::is_standard(path) { "standard output".into() } else { path.display().to_string() }
}
