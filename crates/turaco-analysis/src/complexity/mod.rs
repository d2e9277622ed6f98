//! How hard each path's function is to learn: the paper's ζ, from the tilde of its power series.

mod calculus;
mod published;
mod rules;
mod series;
mod sound;
mod taylor;
#[cfg(test)]
mod tests;

use calculus::Size;
use published::Published;
use rayon::prelude::*;
use serde::Serialize;
use sound::{Axis, Sound};

use super::PathInfo;
use turaco_core::program::Input;
use turaco_core::{Problem, Source, Span};

/// Terms kept exactly, by the most nodes that all paths together may have. Fewer terms only loosen the bound.
const TERMS_BY_NODES: [(usize, usize); 3] = [(4_000, 24), (12_000, 8), (100_000, 4)];
/// The most characters of an expression to quote.
const LONGEST_QUOTE: usize = 60;

/// The point about which a path's function is expanded, and the rules that bound it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Measure {
    /// About the centre of the path's own region, with each output in units of its spread.
    Regional,
    /// About zero at a given scale, as in the paper.
    Origin {
        /// The scale.
        beta: f64,
    },
    /// The same under the paper's rules as published, which are not a bound.
    Published {
        /// The scale.
        beta: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    NoSeries,
    Overflow,
    Unknown,
}

/// The expression that makes a path's complexity unbounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Divergence {
    /// Where the source computes it.
    pub span: Span,
    cause: Cause,
}

impl Divergence {
    /// Such as "the series of `ln(x)` on line 3 is not known to converge".
    pub fn describe(&self, source: &Source) -> String {
        let words = source.excerpt(self.span).split_whitespace().collect::<Vec<_>>().join(" ");
        let expression = match words.char_indices().nth(LONGEST_QUOTE) {
            _ if words.is_empty() => "an expression".to_owned(),
            Some((end, _)) => format!("`{}…` on line {}", &words[..end], source.line(self.span)),
            None => format!("`{words}` on line {}", source.line(self.span)),
        };
        match self.cause {
            Cause::NoSeries => format!("the series of {expression} is not known to converge"),
            Cause::Unknown => format!("only labels can tell {expression}"),
            Cause::Overflow => format!("the bound overflows at {expression}"),
        }
    }
}

/// Fills in each path's complexity, or why it has none. Without a prior there is nothing to measure.
pub(super) fn measure(program: &Problem, inputs: &[Input], paths: &mut [PathInfo], measure: Measure) {
    let Some(last_output) = program.output_nodes().pop().map(|node| program.graph.span(node)) else { return };
    let nodes = paths.len() * program.graph.len();
    let keep = TERMS_BY_NODES.iter().find(|&&(most, _)| nodes <= most).map_or(0, |&(_, keep)| keep);
    let primes = series::primes(inputs.len());
    let sizes_of = |path: &PathInfo| {
        let decisions = program.decide(&path.path).unwrap_or_default();
        let axes: Vec<Axis> = match measure {
            Measure::Published { beta } => return calculus::sizes(Published { beta }, program, &decisions),
            Measure::Origin { beta } => vec![Axis { centre: 0.0, scale: beta, is_logarithmic: false }; inputs.len()],
            Measure::Regional => inputs.iter().zip(&path.region).map(|(input, &range)| axis(input, range)).collect(),
        };
        calculus::sizes(Sound { axes: &axes, primes: &primes, keep }, program, &decisions)
    };
    let sizes: Vec<Result<Vec<Size>, Divergence>> = paths.par_iter().map(sizes_of).collect();
    let bounded: Vec<(f64, &[Size])> =
        paths.iter().zip(&sizes).filter_map(|(path, sizes)| Some((path.frequency, sizes.as_deref().ok()?))).collect();
    let spreads: Vec<f64> = (0..program.outputs.len()).map(|output| spread(&bounded, output)).collect();
    let term = |(size, &spread): (&Size, &f64)| match measure {
        Measure::Regional if size.variation.slope == 0.0 => 0.0,
        Measure::Regional if spread == 0.0 => size.variation.slope / size.variation.value,
        Measure::Regional => size.variation.slope / spread,
        Measure::Origin { .. } => size.variation.slope + size.centre.abs(),
        Measure::Published { .. } => size.variation.slope + size.centre,
    };
    for (path, sizes) in paths.iter_mut().zip(&sizes) {
        let complexity = sizes.as_ref().map_err(|divergence| *divergence).and_then(|sizes| {
            let complexity = sizes.iter().zip(&spreads).map(term).sum::<f64>().powi(2);
            if complexity.is_finite() {
                Ok(complexity)
            } else {
                Err(Divergence { span: last_output, cause: Cause::Overflow })
            }
        });
        (path.complexity, path.divergence) = (complexity.ok(), complexity.err());
    }
}

fn axis(input: &Input, (low, high): (f64, f64)) -> Axis {
    let is_logarithmic = input.distribution.is_logarithmic();
    let (low, high) = if is_logarithmic { (low.ln(), high.ln()) } else { (low, high) };
    Axis { centre: low / 2.0 + high / 2.0, scale: high / 2.0 - low / 2.0, is_logarithmic }
}

/// An output's standard deviation, were it linear on each path with the variation that its bound allows.
fn spread(paths: &[(f64, &[Size])], output: usize) -> f64 {
    let total: f64 = paths.iter().map(|(frequency, _)| frequency).sum();
    let weighted =
        paths.iter().filter(|path| path.0 > 0.0).map(|(frequency, sizes)| (frequency / total, sizes[output]));
    let mean: f64 = weighted.clone().map(|(weight, size)| weight * size.centre).sum();
    let deviation = |size: Size| (size.centre - mean).hypot(size.variation.value / 3f64.sqrt());
    weighted.fold(0.0, |spread, (weight, size)| spread.hypot(weight.sqrt() * deviation(size)))
}
