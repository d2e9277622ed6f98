//! What a fit's labels showed, and what they cannot tell.

use maud::{Markup, html};
use turaco_learn::fit::Fit;

use super::text;

/// The most findings, inputs and outliers that are listed.
const LINES: usize = 30;

pub(super) fn section(Fit { summary, model, .. }: &Fit) -> Markup {
    let mut shares: Vec<_> = summary.shares.iter().zip(&model.problem.inputs).collect();
    shares.sort_by(|a, b| b.0.total_cmp(a.0));
    html! {
        @for caution in &summary.cautions { p { strong { "But " (sentence(caution)) } } }
        @if summary.reads_program { p { "The model reads the program's own values besides the labels." } }
        @if !summary.findings.is_empty() {
            h2 { "What the labels show" }
            ul { @for finding in summary.findings.iter().take(LINES) { li { (sentence(finding)) } } }
        }
        @if shares.len() > 1 {
            h2 { "Shares of the variance" }
            p { "Each input's share counts what it does together with the others." }
            table {
                @for (&share, input) in shares.into_iter().take(LINES) {
                    tr { th { (input.name) } td { (text::percent(share)) } td { meter value=(format!("{share:.3}")) {} } }
                }
            }
        }
        @if !summary.outliers.is_empty() {
            h2 { "Outliers" }
            p { "Nothing nearby accounts for " (text::count(summary.outliers.len(), "label")) ", which the fit left out." }
            ul {
                @for outlier in summary.outliers.iter().take(LINES) {
                    li { (outlier.output) " = " (text::number(outlier.value)) " at " (model.problem.describe_row(&outlier.input)) }
                }
            }
        }
    }
}

/// With the names between backticks as code.
fn sentence(words: &str) -> Markup {
    html! { @for (at, part) in words.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } "." }
}
