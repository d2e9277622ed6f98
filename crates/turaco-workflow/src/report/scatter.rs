//! Predicted against true values.

use maud::{Markup, html};

use super::axis::Axis;
use super::chart::{COLOURS, Chart, colour};
use super::page::{self, figure};
use super::text;
use turaco_analysis::Analysis;
use turaco_core::{Program, Result, Rows};
use turaco_learn::fit::Fit;
use turaco_model::{Model, Predictor, Request, Truth};

pub(super) const POINTS: usize = 1000;
const OUTPUTS: usize = 4;

/// Which rows are drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    Fresh,
    /// Labels, each predicted without itself.
    LeftOut,
    Learnt,
}

/// Predictions beside true values, for the rows that the surrogate answers.
pub(super) struct Scatter<'a> {
    names: &'a [String],
    basis: Basis,
    truths: Rows,
    predicted: Rows,
    /// Each answered row, with the index of its path's colour.
    rows: Vec<(usize, usize)>,
}

impl<'a> Scatter<'a> {
    pub fn new(program: &Program, analysis: &Analysis, fit: &Fit, names: &'a [String]) -> Result<Self> {
        let thinned = |rows: &Rows| rows.select((0..rows.len()).step_by(rows.len().div_ceil(POINTS).max(1)));
        if fit.model.truth == Truth::Program {
            let inputs = analysis.test_rows(program, POINTS, turaco_core::random::derive(0, "report"))?;
            let truths = program.run(&inputs)?.outputs;
            return Self::of(&fit.model, (inputs, truths), Basis::Fresh, names);
        }
        let Some(validation) = &fit.validation else {
            return Self::of(&fit.model, (thinned(&fit.inputs), thinned(&fit.outputs)), Basis::Learnt, names);
        };
        let (truths, predicted) = (thinned(&validation.truths), thinned(&validation.predicted));
        let rows = (0..truths.len()).map(|row| (row, 0)).collect();
        Ok(Self { names: &[], basis: Basis::LeftOut, truths, predicted, rows })
    }

    pub fn of(model: &Model, (inputs, truths): (Rows, Rows), basis: Basis, names: &'a [String]) -> Result<Self> {
        let prediction = Predictor::new(model)?.predict(&inputs, Request::default())?;
        let colours = page::path_colours(&model.problem.route(&inputs), names);
        let answered = (0..inputs.len()).filter(|&row| prediction.flags[row].is_none());
        let rows = answered.map(|row| (row, colours[row].unwrap_or(COLOURS.len()))).collect();
        Ok(Self { names, basis, truths, predicted: prediction.outputs, rows })
    }

    pub fn section(&self, program: &Program) -> Markup {
        let (outputs, flagged) = (&program.outputs, self.truths.len() - self.rows.len());
        html! {
            h2 { "Predicted against true" }
            p {
                @let count = self.truths.len();
                @match self.basis {
                    Basis::Fresh => { "On " (text::count(count, "fresh row")) "." }
                    Basis::LeftOut => { "On " (text::count(count, "label")) ", each predicted without itself." }
                    Basis::Learnt => {
                        "On " (count) " of the labels that the surrogate was fitted to, so new rows will lie further "
                        "from the line."
                    }
                }
                @if flagged > 0 { " The surrogate flags " (flagged) " of them, which are not drawn." }
                (page::shown_remark(outputs.len(), OUTPUTS))
            }
            div.figures.pairs {
                @for index in page::shown(outputs.len(), OUTPUTS) { (self.figures(index, &text::name(&outputs[index].name))) }
            }
        }
    }

    /// A good surrogate's points all lie on the diagonal, so the second chart magnifies what is left.
    fn figures(&self, output: usize, name: &str) -> Markup {
        let pair = |&(row, _): &(usize, usize)| (self.truths.row(row)[output], self.predicted.row(row)[output]);
        let rows: Vec<_> = self.rows.iter().filter(|row| (pair(row).0 - pair(row).1).is_finite()).collect();
        let pairs: Vec<(f64, f64)> = rows.iter().copied().map(pair).collect();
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
                    @for (&point, row) in points.iter().zip(&rows) { (chart.dot(point, 2.0, colour(row.1))) }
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
