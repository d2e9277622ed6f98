//! Numbers and names for people to read, the same on a page and in a terminal.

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
    if fraction > 0.0 && fraction < 0.00001 {
        format!("{:.1e}%", 100.0 * fraction)
    } else if fraction > 0.0 && fraction < 0.0005 {
        format!("{:.3}%", 100.0 * fraction)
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

/// A column's name, cut if it would not fit beside others.
pub fn name(name: &str) -> String {
    super::chart::shortened(name, 60)
}

/// A file's size, such as `12.3 kB`.
pub fn bytes(bytes: u64) -> String {
    let (unit, name) = if bytes < 1_000_000 { (1e3, "kB") } else { (1e6, "MB") };
    format!("{} {name}", number(bytes as f64 / unit))
}

/// Such as `1 row` or `3 rows`.
pub fn count(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
