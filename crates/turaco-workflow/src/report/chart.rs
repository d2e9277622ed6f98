//! SVG charts. They carry their own style, so they look the same in a page and in a file of their own.

use maud::{Markup, html};

use super::axis::Axis;
use crate::compare::Curve;

/// About as wide as a phone, so that the text stays legible there.
const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 310.0;
pub(super) const PLOT: Area = Area { left: 68.0, top: 12.0, width: 314.0, height: 252.0 };
/// Room for a title above a panel, or for a legend.
const STRIP: f64 = 28.0;
/// Longer labels would leave the chart.
const LABEL_LETTERS: usize = 36;

/// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
pub(super) const COLOURS: [&str; 10] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#b8ab1e", "#7b52ab", "#8c564b", "#808890"];
/// Curves that coincide stay visible through each other's gaps.
const DASHES: [&str; 4] = ["none", "7 3", "2 3", "9 3 2 3"];

pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

/// The last colour stands for everything past the others.
pub(super) fn colour(index: usize) -> &'static str {
    COLOURS[index.min(COLOURS.len() - 1)]
}

pub(super) struct Chart {
    pub x: Axis,
    pub y: Axis,
}

impl Chart {
    /// In the drawing's units, rounded to keep pages small.
    pub fn place(&self, x: f64, y: f64) -> (f64, f64) {
        let round = |value: f64| (value * 10.0).round() / 10.0;
        let (x, y) = (self.x.position(x), self.y.position(y));
        (round(PLOT.left + PLOT.width * x), round(PLOT.top + PLOT.height * (1.0 - y)))
    }

    /// The `points` attribute of a line or polygon.
    pub fn points(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| self.place(x, y)).map(|(x, y)| format!("{x},{y} ")).collect()
    }

    pub fn dot(&self, (x, y): (f64, f64), radius: f64, colour: &str) -> Markup {
        let (x, y) = self.place(x, y);
        html! { circle cx=(x) cy=(y) r=(radius) fill=(colour) {} }
    }

    /// `content` inside the axes, as an image that scales with the page.
    pub fn draw(&self, description: &str, content: &Markup) -> Markup {
        html! { svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label=(description) { (self.frame(content)) } }
    }

    fn frame(&self, content: &Markup) -> Markup {
        let (right, bottom) = (PLOT.left + PLOT.width, PLOT.top + PLOT.height);
        let across = self.x.marks().into_iter().map(|(value, label)| (self.place(value, 1.0).0, label));
        let up = self.y.marks().into_iter().map(|(value, label)| (self.place(1.0, value).1, label));
        html! {
            g font-size="12" fill="currentColor" text-anchor="middle" {
                @for (x, label) in across {
                    line x1=(x) x2=(x) y1=(PLOT.top) y2=(bottom + 4.0) stroke="currentColor" opacity="0.14" {}
                    text x=(x) y=(bottom + 17.0) { (label) }
                }
                @for (y, label) in up {
                    line x1=(PLOT.left - 4.0) x2=(right) y1=(y) y2=(y) stroke="currentColor" opacity="0.14" {}
                    text x=(PLOT.left - 7.0) y=(y) dy="4" text-anchor="end" { (label) }
                }
                text x=(PLOT.left + PLOT.width / 2.0) y=(HEIGHT - 8.0) { (shortened(&self.x.label, LABEL_LETTERS)) }
                text transform=(format!("translate(12 {}) rotate(-90)", PLOT.top + PLOT.height / 2.0)) {
                    (shortened(&self.y.label, LABEL_LETTERS))
                }
            }
            (content)
            rect x=(PLOT.left) y=(PLOT.top) width=(PLOT.width) height=(PLOT.height)
                fill="none" stroke="currentColor" opacity="0.45" {}
        }
    }
}

pub(super) fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Log-log axes that hold the curves, and the curves with their bands.
pub(super) fn error_curves(x_label: &str, curves: &[Curve]) -> (Chart, Markup) {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    // Two trials give bands so wide that they would flatten the curves, so the axis follows bands only so far.
    let heights = points().flat_map(|(_, error)| {
        let (low, high) = error.interval.unwrap_or((error.value, error.value));
        [low.max(error.value / 3.0), high.min(error.value * 3.0)]
    });
    let x = Axis::logarithmic(x_label, points().map(|point| point.0));
    let chart = Chart { x, y: Axis::logarithmic("error", heights) };
    let content = html! {
        @for (index, curve) in curves.iter().enumerate() {
            @let bounded = curve.points.iter().filter_map(|(x, error)| Some((*x, error.interval?)));
            @let lower = bounded.clone().map(|(x, (low, _))| (x, low));
            @let upper = bounded.rev().map(|(x, (_, high))| (x, high));
            polygon points=(chart.points(lower.chain(upper))) fill=(colour(index)) stroke=(colour(index)) opacity="0.15" {}
        }
        @for (index, curve) in curves.iter().enumerate() {
            @let means = curve.points.iter().map(|(x, error)| (*x, error.value));
            (stroke(index, &chart.points(means.clone())))
            @for mean in means { (chart.dot(mean, 2.6, colour(index))) }
        }
    };
    (chart, content)
}

fn stroke(index: usize, points: &str) -> Markup {
    let dashes = DASHES[index % DASHES.len()];
    html! { polyline points=(points) fill="none" stroke=(colour(index)) stroke-width="2" stroke-dasharray=(dashes) {} }
}

/// An SVG file of error curves against the budget: one titled panel for each entry, in rows of `columns`.
/// The legend is the first panel's, so give every panel the same curves in the same order.
pub fn figure(panels: &[(String, Vec<Curve>)], columns: usize) -> String {
    let columns = columns.max(1);
    let (width, height) = (columns as f64 * WIDTH, panels.len().div_ceil(columns) as f64 * (HEIGHT + STRIP) + STRIP);
    let legend = panels.first().map_or(&[][..], |panel| &panel.1);
    let markup = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {width} {height}"))
            font-family="sans-serif" font-size="14" color="#222" {
            rect width=(width) height=(height) fill="white" {}
            @for (index, curve) in legend.iter().enumerate() {
                g transform=(format!("translate({} 18)", PLOT.left + (width - PLOT.left) * index as f64 / legend.len() as f64)) {
                    (stroke(index, "0,0 30,0"))
                    text x="36" y="5" { (curve.name) }
                }
            }
            @for (index, (title, curves)) in panels.iter().enumerate() {
                @let (chart, content) = error_curves("labels", curves);
                @let (x, y) = ((index % columns) as f64 * WIDTH, (index / columns) as f64 * (HEIGHT + STRIP) + 2.0 * STRIP);
                g transform=(format!("translate({x} {y})")) {
                    text x=(PLOT.left) y="3" font-weight="bold" { (title) }
                    (chart.frame(&content))
                }
            }
        }
    };
    markup.into_string()
}
