//! Tables for `study.md`.

use turaco_workflow::compare::Estimate;

pub fn table<Header: AsRef<str>>(header: &[Header], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
    let rows: String = rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|---|{}\n{rows}", header.join(" | "), "--:|".repeat(header.len() - 1))
}

/// A name and its cells.
pub fn row(name: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(name.into()).chain(cells).collect()
}

/// A value, with its interval in brackets if it has one.
pub fn estimate(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    let interval = estimate.interval.map(|(low, high)| format!(" ({} to {})", show(low), show(high)));
    show(estimate.value) + &interval.unwrap_or_default()
}

/// A ratio of errors as a change.
pub fn change(ratio: Estimate) -> String {
    estimate(ratio, Estimate::percent)
}
