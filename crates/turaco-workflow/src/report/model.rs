//! The page of one fit.

use maud::{Markup, html};

use super::page::{self, ERROR_MEANING, PATHS};
use super::scatter::{Basis, POINTS, Scatter};
use super::{coverage, findings, landscape, text};
use turaco_analysis::Analysis;
use turaco_core::{Program, Result};
use turaco_learn::fit::Fit;
use turaco_model::{Truth, Verdict};
use turaco_tolerance::StandIn;

/// One self-contained HTML page: the paths, predicted against true values, the intervals' coverage, and the function if it can be drawn.
pub fn fit_page(program: &Program, analysis: &Analysis, fit: &Fit) -> Result<String> {
    let summary = &fit.summary;
    let names: Vec<String> = summary.paths.iter().map(|path| path.path.clone()).collect();
    let error = summary.error.map_or_else(|| "unmeasured".to_owned(), text::number);
    let facts = [
        (if summary.error_is_estimate { "Estimated error" } else { "Error" }, error),
        ("Labels", summary.labels.to_string()),
        ("Inputs", program.inputs.len().to_string()),
        ("Outputs", program.outputs.len().to_string()),
    ];
    let basis = match summary.error_is_estimate {
        true => "It is estimated from the labels, since there are no others to measure it on.",
        false => "It is measured on fresh rows, which had no part in the fit.",
    };
    let body = html! {
        (page::facts(&facts))
        p { (if summary.relative { "Error is the mean share of each true value that is missed." } else { ERROR_MEANING }) " " (basis) }
        (findings::section(fit))
        @if program.has_prior() || summary.paths.len() > 1 {
            h2 { "Paths" }
            (paths(fit))
        }
        (Scatter::new(program, analysis, fit, &names)?.section(program))
        (coverage::section(fit))
        (landscape::section(fit, &names, "Errors are in each output's own units.")?)
    };
    Ok(page::page(program, "Surrogate of", &body))
}

/// The page of a fit to a tolerance: its figures, its regions, and predicted against true values.
pub fn stand_in_page(problem: &Program, stand_in: &StandIn, speed: Option<&Verdict>) -> Result<String> {
    let StandIn { model, summary, inputs, outputs, .. } = stand_in;
    let facts = [
        ("Tolerance", text::number(summary.tolerance)),
        ("Worst error", text::number(summary.worst)),
        ("Unresolved", text::percent(summary.unresolved)),
        ("Size", text::bytes(summary.bytes as u64)),
        ("Labels", summary.labels.to_string()),
    ];
    let unit =
        if summary.relative { "shares of each true value" } else { "in units of each output's standard deviation" };
    let regions = html! {
        @for (index, path) in summary.paths.iter().take(PATHS).enumerate() {
            tr { (page::path_cell(index, &path.path)) td { (text::percent(path.frequency)) } td.words { (path.learner) } }
        }
    };
    let names: Vec<String> = summary.paths.iter().map(|path| path.path.clone()).collect();
    let is_defined = |&row: &usize| outputs.row(row).iter().all(|value| value.is_finite());
    let shown = || (0..inputs.len()).filter(is_defined).take(POINTS);
    let scatter = Scatter::of(model, (inputs.select(shown()), outputs.select(shown())), Basis::Fresh, &names)?;
    let body = html! {
        (page::facts(&facts))
        @if let Some(speed) = speed { p { (speed) } }
        p {
            "Errors are " (unit) ". The worst is the greatest that was found on an answered row"
            @if !summary.worst_input.is_empty() { ", at " (problem.describe_row(&summary.worst_input)) }
            ". Unresolved is the share of the inputs that are flagged and left to the original."
        }
        h2 { "Regions" }
        (page::table(&html! { th { "Path" } th { "Frequency" } th.words { "Stand-in" } }, &regions))
        (scatter.section(problem))
    };
    Ok(page::page(problem, "Stand-in for", &body))
}

fn paths(fit: &Fit) -> Markup {
    // The model's problem also has the borders that were learnt.
    let program = &fit.model.problem;
    let (summary, measured) = (&fit.summary, fit.model.truth == Truth::Program);
    let error = |error: Option<f64>| error.map_or_else(|| "unmeasured".to_owned(), text::number);
    let header = html! {
        th { "Path" } th { "Frequency" } @if program.has_prior() { th { "Complexity" } } th { "Labels" } th { "Share" }
        @if measured { th { "Error" } }
        th { "Estimated error" } th.words { "Conditions" }
    };
    let rows = html! {
        @for (index, path) in summary.paths.iter().take(PATHS).enumerate() {
            tr {
                (page::path_cell(index, &path.path))
                td { (text::percent(path.frequency)) }
                @if program.has_prior() { td { (page::complexity(path.complexity)) } }
                td title=(path.learner) { (path.samples) }
                td { (text::percent(path.samples as f64 / summary.labels.max(1) as f64)) }
                @if measured { td { (error(path.error)) } }
                td { (error(path.estimated_error)) }
                (page::conditions_cell(program, &path.path))
            }
        }
    };
    html! {
        (page::table(&header, &rows))
        @if summary.paths.len() > PATHS { p { "These are the first " (PATHS) " of " (summary.paths.len()) "." } }
    }
}
