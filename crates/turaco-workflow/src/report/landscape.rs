//! Pictures of a function of one or two inputs: its values, its paths and the surrogate's error.

use maud::{Markup, html};

use super::axis::{Axis, extent, rounded};
use super::chart::{COLOURS, Chart, PLOT, colour};
use super::image::{ERROR_RAMP, Ramp, VALUE_RAMP, data_url, rgb};
use super::page::{figure, path_colours, path_legend, shown, shown_remark};
use turaco_core::eval::Tape;
use turaco_core::program::{Input, Paths};
use turaco_core::{Result, Rows};
use turaco_learn::fit::Fit;
use turaco_model::{Predictor, Request, Truth};

const CURVE_POINTS: usize = 600;
/// Pixels along each side of a map.
const SIDE: usize = 300;
const OUTPUTS: usize = 3;
/// The most numbers that are predicted at once, of which only the drawn outputs are kept.
const BLOCK_NUMBERS: usize = 1 << 20;
const LABEL_DOTS: usize = 500;
/// How many powers of ten below the worst error a picture tells apart.
const ERROR_DECADES: i32 = 4;
/// More boundaries than this along one input would hide the curve.
const BOUNDARIES: usize = 40;
const NO_VALUE: [u8; 3] = [200, 203, 208];

/// The inputs that vary, if they are few enough to draw.
pub(super) fn drawn_inputs(inputs: &[Input]) -> Option<Vec<usize>> {
    let varies = |&column: &usize| inputs[column].distribution.bounds().0 < inputs[column].distribution.bounds().1;
    let columns: Vec<usize> = (0..inputs.len()).filter(varies).collect();
    (1..=2).contains(&columns.len()).then_some(columns)
}

/// The section of a page, or nothing for more than two inputs. `paths` names the page's paths in colour order.
pub(super) fn section(fit: &Fit, paths: &[String], remark: &str) -> Result<Markup> {
    let Some(columns) = drawn_inputs(&fit.model.problem.inputs) else { return Ok(html! {}) };
    let landscape = Landscape::new(fit, columns, paths)?;
    let outputs = fit.model.problem.outputs.len();
    Ok(html! {
        h2 { "The function" }
        p {
            (remark) " Dots mark the labels" @if paths.len() > 1 { ", and lines where paths meet" } "."
            (shown_remark(outputs, OUTPUTS))
        }
        div.figures {
            @if landscape.axes.len() == 2 { (landscape.path_map()) }
            @for output in 0..landscape.outputs.len() {
                @if landscape.axes.len() == 2 { (landscape.maps(output)) } @else { (landscape.curves(output)) }
            }
        }
    })
}

/// A model and its program on an even grid, whose first input runs fastest and whose second falls.
struct Landscape<'a> {
    fit: &'a Fit,
    names: &'a [String],
    columns: Vec<usize>,
    /// Those that are drawn. `predicted` and `truth` have a column for each.
    outputs: Vec<usize>,
    axes: Vec<Axis>,
    grid: Rows,
    paths: Paths,
    /// NaN where the surrogate flags the row.
    predicted: Rows,
    /// Nothing where the labels came from outside, since the program's own values then mean nothing.
    truth: Option<Rows>,
}

impl<'a> Landscape<'a> {
    fn new(fit: &'a Fit, columns: Vec<usize>, names: &'a [String]) -> Result<Self> {
        let program = &fit.model.problem;
        let axes: Vec<Axis> = columns.iter().map(|&column| Axis::of_input(&program.inputs[column])).collect();
        let side = if axes.len() == 1 { CURVE_POINTS } else { SIDE };
        let mut row: Vec<f64> = program.inputs.iter().map(|input| input.distribution.bounds().0).collect();
        let mut grid = Rows::new(row.len());
        for index in 0..side.pow(axes.len() as u32) {
            for ((axis, &column), step) in axes.iter().zip(&columns).zip([index % side, side - 1 - index / side]) {
                row[column] = axis.value((step as f64 + 0.5) / side as f64);
            }
            grid.push(&row);
        }
        let (predictor, outputs) = (Predictor::new(&fit.model)?, shown(program.outputs.len(), OUTPUTS));
        let mut predicted = Rows::new(outputs.len());
        for block in grid.values().chunks(BLOCK_NUMBERS.div_ceil(program.outputs.len()) * grid.width()) {
            let prediction = predictor.predict_values(block, Request::default())?;
            let mut drawn = prediction.outputs.select_columns(&outputs);
            for (row, _) in prediction.flags.iter().enumerate().filter(|(_, flag)| flag.is_some()) {
                drawn.row_mut(row).fill(f64::NAN);
            }
            predicted.append(&drawn);
        }
        let nodes: Vec<_> = outputs.iter().filter_map(|&output| program.outputs[output].node).collect();
        let truth = (fit.model.truth == Truth::Program).then(|| Tape::new(&program.graph, &nodes).run_rows(&grid));
        Ok(Self { fit, names, columns, outputs, axes, paths: program.route(&grid), grid, predicted, truth })
    }

    fn name(&self, output: usize) -> &str {
        &self.fit.model.problem.outputs[self.outputs[output]].name
    }

    /// The true values where they are known, and else the surrogate's, with a caption that says which.
    fn values(&self, output: usize) -> (String, Vec<f64>) {
        let name = self.name(output);
        let caption = if self.truth.is_some() { name.to_owned() } else { format!("{name}, by the surrogate") };
        (caption, self.truth.as_ref().unwrap_or(&self.predicted).column(output).collect())
    }

    /// Absolute errors in the output's own units, their caption, and the range that is worth showing.
    fn errors(&self, output: usize) -> Option<(String, Vec<f64>, Axis)> {
        let pairs = self.truth.as_ref()?.column(output).zip(self.predicted.column(output));
        let errors: Vec<f64> = pairs.map(|(truth, predicted)| (truth - predicted).abs()).collect();
        let worst = extent(errors.iter().copied()).map(|range| range.1).filter(|&worst| worst > 0.0).unwrap_or(1e-16);
        let axis = Axis::logarithmic("absolute error", [worst / 10f64.powi(ERROR_DECADES), worst]);
        Some((format!("Error of {}", self.name(output)), errors, axis))
    }

    fn labels(&self) -> impl Iterator<Item = (&[f64], &[f64])> {
        self.fit.inputs.iter().zip(self.fit.outputs.iter()).step_by(self.fit.inputs.len().div_ceil(LABEL_DOTS).max(1))
    }

    fn curves(&self, output: usize) -> Markup {
        let ((caption, values), name) = (self.values(output), self.name(output));
        let label = |(inputs, outputs): (&[f64], &[f64])| (inputs[self.columns[0]], outputs[self.outputs[output]]);
        let labels = || self.labels().map(label).filter(|label| label.1.is_finite());
        let heights = values.iter().copied().chain(labels().map(|label| label.1));
        let chart = Chart { x: self.axes[0].clone(), y: Axis::linear(name, heights) };
        let content = html! {
            (self.line(&chart, &values))
            g opacity="0.6" { @for label in labels() { (chart.dot(label, 1.6, "currentColor")) } }
        };
        html! {
            (figure(&caption, &chart.draw(&caption, &content), &path_legend(self.names)))
            @if let Some((caption, errors, y)) = self.errors(output) {
                @let chart = Chart { x: self.axes[0].clone(), y };
                (figure(&caption, &chart.draw(&caption, &self.line(&chart, &errors)), &path_legend(self.names)))
            }
        }
    }

    /// One stroke for each stretch of a path, so that jumps and gaps stay open.
    fn line(&self, chart: &Chart, heights: &[f64]) -> Markup {
        let (xs, colours): (Vec<f64>, _) =
            (self.grid.column(self.columns[0]).collect(), path_colours(&self.paths, self.names));
        let (rows, paths): (Vec<usize>, _) = ((0..heights.len()).collect(), &self.paths.of_row);
        let joined = |&a: &usize, &b: &usize| paths[a] == paths[b] && heights[a].is_finite() && heights[b].is_finite();
        let boundaries: Vec<usize> = (1..rows.len()).filter(|&row| paths[row - 1] != paths[row]).collect();
        html! {
            @for &row in boundaries.iter().filter(|_| boundaries.len() <= BOUNDARIES) {
                @let x = chart.place(xs[row - 1].midpoint(xs[row]), 1.0).0;
                line x1=(x) x2=(x) y1=(PLOT.top) y2=(PLOT.top + PLOT.height) stroke="currentColor" stroke-dasharray="4 3" {}
            }
            @for stretch in rows.chunk_by(joined).filter(|stretch| heights[stretch[0]].is_finite()) {
                // The first point comes twice, so that a stretch of one point shows as a dot.
                @let points = chart.points(stretch[..1].iter().chain(stretch).map(|&row| (xs[row], heights[row])));
                polyline points=(points) fill="none" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"
                    stroke=(colour(colours[stretch[0]].unwrap_or(COLOURS.len()))) {}
            }
        }
    }

    fn path_map(&self) -> Markup {
        let pale = |index: usize| rgb(colour(index)).map(|channel| channel / 2 + 110);
        let pixels = path_colours(&self.paths, self.names).into_iter().map(|index| index.map_or(NO_VALUE, pale));
        self.map(
            if self.names.len() > 1 { "Paths and labels" } else { "Labels" },
            pixels.collect(),
            true,
            &path_legend(self.names),
        )
    }

    fn maps(&self, output: usize) -> Markup {
        let (caption, values) = self.values(output);
        let (low, high) = extent(values.iter().copied()).unwrap_or_default();
        let scale = if low > 0.0 && high > 100.0 * low { Axis::logarithmic } else { Axis::linear };
        html! {
            (self.heat_map(&caption, &values, &scale("", [low, high]), &VALUE_RAMP))
            @if let Some((caption, errors, scale)) = self.errors(output) {
                (self.heat_map(&caption, &errors, &scale, &ERROR_RAMP))
            }
        }
    }

    fn heat_map(&self, caption: &str, values: &[f64], scale: &Axis, ramp: &Ramp) -> Markup {
        let pixels =
            values.iter().map(|&value| if value.is_finite() { ramp.at(scale.position(value)) } else { NO_VALUE });
        let key = html! {
            span { (rounded(scale.value(0.0), 3)) }
            span.ramp style=(ramp.css()) {}
            span { (rounded(scale.value(1.0), 3)) @if scale.is_logarithmic() { " (log scale)" } }
            @if values.iter().any(|value| !value.is_finite()) { span { "grey: flagged, or no value" } }
        };
        self.map(caption, pixels.collect(), false, &key)
    }

    fn map(&self, caption: &str, mut pixels: Vec<[u8; 3]>, with_labels: bool, key: &Markup) -> Markup {
        let paths = &self.paths.of_row;
        let differs = |a: usize, b: usize| paths.get(b).is_some_and(|path| *path != paths[a]);
        let on_boundary = |&row: &usize| differs(row, row + SIDE) || (row % SIDE + 1 < SIDE && differs(row, row + 1));
        let boundary: Vec<usize> = (0..paths.len()).filter(on_boundary).collect();
        if boundary.len() <= BOUNDARIES * SIDE {
            boundary.into_iter().for_each(|row| pixels[row] = [255; 3]);
        }
        let chart = Chart { x: self.axes[0].clone(), y: self.axes[1].clone() };
        let content = html! {
            image x=(PLOT.left) y=(PLOT.top) width=(PLOT.width) height=(PLOT.height) preserveAspectRatio="none"
                href=(data_url(SIDE, &pixels)) {}
            @for (inputs, _) in self.labels().filter(|_| with_labels) {
                (chart.dot((inputs[self.columns[0]], inputs[self.columns[1]]), 1.7, "#1d232b"))
            }
        };
        figure(caption, &chart.draw(caption, &content), key)
    }
}
