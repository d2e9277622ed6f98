//! The page of one fit.

use maud::{Markup, html};

use super::axis::Axis;
use super::chart::{COLOURS, Chart, colour};
use super::page::{self, ERROR_MEANING, PATHS, figure};
use super::{landscape, text};
use turaco_analysis::Analysis;
use turaco_core::{Program, Result, Rows};
use turaco_learn::fit::Fit;
use turaco_model::{Model, Predictor, Request, Truth, Verdict};
use turaco_tolerance::StandIn;

const POINTS: usize = 1000;
const OUTPUTS: usize = 4;

/// One self-contained HTML page: the paths, predicted against true values, and the function if it can be drawn.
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
        p { (ERROR_MEANING) " " (basis) }
        h2 { "Paths" }
        (paths(program, fit))
        (Scatter::new(program, analysis, fit, &names)?.section(program))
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
    let scatter = Scatter::of(model, (inputs.select(shown()), outputs.select(shown())), true, &names)?;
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

fn paths(program: &Program, fit: &Fit) -> Markup {
    let (summary, measured) = (&fit.summary, fit.model.truth == Truth::Program);
    let error = |error: Option<f64>| error.map_or_else(|| "unmeasured".to_owned(), text::number);
    let header = html! {
        th { "Path" } th { "Frequency" } th { "Complexity" } th { "Labels" } th { "Share" }
        @if measured { th { "Error" } }
        th { "Estimated error" } th.words { "Conditions" }
    };
    let rows = html! {
        @for (index, path) in summary.paths.iter().take(PATHS).enumerate() {
            tr {
                (page::path_cell(index, &path.path))
                td { (text::percent(path.frequency)) }
                td { (page::complexity(path.complexity)) }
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

/// Predictions beside true values, for the rows that the surrogate answers.
struct Scatter<'a> {
    names: &'a [String],
    fresh: bool,
    truths: Rows,
    predicted: Rows,
    /// Each answered row, with the index of its path's colour.
    rows: Vec<(usize, usize)>,
}

impl<'a> Scatter<'a> {
    fn new(program: &Program, analysis: &Analysis, fit: &Fit, names: &'a [String]) -> Result<Self> {
        let fresh = fit.model.truth == Truth::Program;
        let (inputs, truths) = if fresh {
            let inputs = analysis.test_rows(program, POINTS, turaco_core::random::derive(0, "report"))?;
            let truths = program.run(&inputs)?.outputs;
            (inputs, truths)
        } else {
            let shown = (0..fit.inputs.len()).step_by(fit.inputs.len().div_ceil(POINTS).max(1));
            (fit.inputs.select(shown.clone()), fit.outputs.select(shown))
        };
        Self::of(&fit.model, (inputs, truths), fresh, names)
    }

    fn of(model: &Model, (inputs, truths): (Rows, Rows), fresh: bool, names: &'a [String]) -> Result<Self> {
        let prediction = Predictor::new(model)?.predict(&inputs, Request::default())?;
        let colours = page::path_colours(&model.problem.route(&inputs), names);
        let answered = (0..inputs.len()).filter(|&row| prediction.flags[row].is_none());
        let rows = answered.map(|row| (row, colours[row].unwrap_or(COLOURS.len()))).collect();
        Ok(Self { names, fresh, truths, predicted: prediction.outputs, rows })
    }

    fn section(&self, program: &Program) -> Markup {
        let (outputs, flagged) = (&program.outputs, self.truths.len() - self.rows.len());
        html! {
            h2 { "Predicted against true" }
            p {
                @if self.fresh {
                    "On " (text::count(self.truths.len(), "fresh row")) "."
                } @else {
                    "On " (self.truths.len()) " of the labels that the surrogate was fitted to, so new rows will lie "
                    "further from the line."
                }
                @if flagged > 0 { " The surrogate flags " (flagged) " of them, which are not drawn." }
                @if outputs.len() > OUTPUTS { " These are the first " (OUTPUTS) " of " (outputs.len()) " outputs." }
            }
            div.figures.pairs {
                @for (index, output) in outputs.iter().take(OUTPUTS).enumerate() { (self.figures(index, &output.name)) }
            }
        }
    }

    /// A good surrogate's points all lie on the diagonal, so the second chart magnifies what is left.
    fn figures(&self, output: usize, name: &str) -> Markup {
        let pair = |&(row, _): &(usize, usize)| (self.truths.row(row)[output], self.predicted.row(row)[output]);
        let pairs: Vec<(f64, f64)> = self.rows.iter().map(pair).collect();
        let misses: Vec<(f64, f64)> = pairs.iter().map(|&(truth, predicted)| (truth, predicted - truth)).collect();
        let axis = |label: &str| Axis::linear(label, pairs.iter().flat_map(|pair| [pair.0, pair.1]));
        let (x, miss) =
            (axis("true"), Axis::linear("predicted − true", misses.iter().flat_map(|miss| [miss.1, -miss.1])));
        let (low, high) = (x.value(0.0), x.value(1.0));
        let draw = |caption: &str, y: Axis, points: &[(f64, f64)], ideal: [(f64, f64); 2]| {
            let chart = Chart { x: x.clone(), y };
            let content = html! {
                polyline points=(chart.points(ideal)) stroke="currentColor" opacity="0.5" {}
                g fill-opacity="0.6" {
                    @for (&point, &(_, index)) in points.iter().zip(&self.rows) { (chart.dot(point, 2.0, colour(index))) }
                }
            };
            figure(caption, &chart.draw(caption, &content), &page::path_legend(self.names))
        };
        html! {
            (draw(name, axis("predicted"), &pairs, [(low, low), (high, high)]))
            (draw(&format!("Error of {name}"), miss, &misses, [(low, 0.0), (high, 0.0)]))
        }
    }
}
