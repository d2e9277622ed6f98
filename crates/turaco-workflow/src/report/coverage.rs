//! How often the intervals hold the true values, against how often they should.

use maud::{Markup, html};

use super::axis::Axis;
use super::chart::{Chart, colour};
use super::page::{figure, legend};
use super::text;
use turaco_core::sort::Arrange;
use turaco_learn::fit::{Fit, Validation};
use turaco_model::{Intervals, Truth, USUAL_LEVEL};

/// The levels are the multiples of one over this.
const STEPS: u32 = 100;
/// Up to this many outputs get a curve each. More get one, and a band that holds nine in ten of their own.
const OUTPUTS: usize = 4;

/// The errors of one output in its own deviations, in rising order.
struct Misses {
    output: usize,
    sizes: Vec<f64>,
}

impl Misses {
    fn new(Validation { truths, predicted, deviations }: &Validation, output: usize) -> Self {
        let misses = truths.column(output).zip(predicted.column(output)).map(|(truth, own)| (truth - own).abs());
        let known = misses.zip(deviations.column(output)).filter(|(miss, deviation)| !(miss + deviation).is_nan());
        let mut sizes: Vec<f64> =
            known.map(|(miss, deviation)| if miss == 0.0 { 0.0 } else { miss / deviation }).collect();
        sizes.arrange_by(f64::total_cmp);
        Self { output, sizes }
    }

    fn held(&self, intervals: &Intervals, level: f64) -> f64 {
        let reach = intervals.reach(self.output, level);
        self.sizes.partition_point(|&size| size <= reach) as f64 / self.sizes.len() as f64
    }
}

/// The section of a page, or nothing where the fit could not try its intervals.
pub(super) fn section(fit: &Fit) -> Markup {
    let (Some(validation), Some(intervals)) = (&fit.validation, &fit.model.intervals) else { return html! {} };
    let outputs = &fit.model.problem.outputs;
    let all = (0..outputs.len()).map(|output| Misses::new(validation, output));
    let all: Vec<Misses> = all.filter(|misses| !misses.sizes.is_empty()).collect();
    let Some(rows) = all.iter().map(|misses| misses.sizes.len()).max() else { return html! {} };
    let mean = |level: f64| all.iter().map(|misses| misses.held(intervals, level)).sum::<f64>() / all.len() as f64;
    let quantile = |level: f64, share: f64| {
        let mut held: Vec<f64> = all.iter().map(|misses| misses.held(intervals, level)).collect();
        held.arrange_by(f64::total_cmp);
        held[(share * (held.len() - 1) as f64).round() as usize]
    };
    let chance = |level: f64| 2.0 * (level * (1.0 - level) / rows as f64).sqrt();

    let chart =
        Chart { x: Axis::linear("level asked for, %", [0.0, 100.0]), y: Axis::linear("share held, %", [0.0, 100.0]) };
    let curve = |held: &dyn Fn(f64) -> f64| -> Vec<(f64, f64)> {
        let levels = (1..STEPS).map(|step| f64::from(step) / f64::from(STEPS));
        levels.map(|level| (100.0 * level, 100.0 * held(level).clamp(0.0, 1.0))).collect()
    };
    let line = |held: &dyn Fn(f64) -> f64, index: usize| {
        html! { polyline points=(chart.points(curve(held))) fill="none" stroke=(colour(index)) stroke-width="2" {} }
    };
    let band = |low: &dyn Fn(f64) -> f64, high: &dyn Fn(f64) -> f64, fill: &str| {
        let points = chart.points(curve(low).into_iter().chain(curve(high).into_iter().rev()));
        html! { polygon points=(points) fill=(fill) opacity="0.15" {} }
    };
    let content = html! {
        (band(&|level| level - chance(level), &|level| level + chance(level), "currentColor"))
        polyline points=(chart.points([(0.0, 0.0), (100.0, 100.0)])) stroke="currentColor" opacity="0.5" {}
        @if all.len() <= OUTPUTS {
            @for (index, misses) in all.iter().enumerate() { (line(&|level| misses.held(intervals, level), index)) }
        } @else {
            (band(&|level| quantile(level, 0.05), &|level| quantile(level, 0.95), colour(0)))
            (line(&mean, 0))
        }
    };
    let key = match all.len() {
        ..=OUTPUTS => legend(all.iter().map(|misses| text::name(&outputs[misses.output].name))),
        count => legend([format!("the mean of {count} outputs, in a band that holds nine in ten of them")]),
    };
    html! {
        h2 { "Intervals" }
        p {
            "The 95% interval holds " (text::percent(mean(USUAL_LEVEL))) " of the true values, on "
            @if fit.model.truth == Truth::Program { (text::count(rows, "fresh row")) }
            @else { (text::count(rows, "label")) " that were each predicted without themselves" }
            ". Above the diagonal the intervals are wider than they need be, and below it too narrow. "
            "With this many rows, chance alone moves a curve within the grey band."
        }
        div.figures { (figure("Coverage", &chart.draw("Coverage", &content), &key)) }
    }
}
