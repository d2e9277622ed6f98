//! Paths, complexities, plans and draws.

mod complexity;
mod paper;
mod plans;
mod search;
mod workload;

use turaco_analysis::{Analysis, AnalysisOptions, Design, Plan};
use turaco_core::program::Path;
use turaco_core::{Program, Rows, Silent};

use crate::front::{assert_close, example, parse};

fn path(name: &str) -> Path {
    Path::parse(name).unwrap()
}

#[track_caller]
fn analyze_with(program: &Program, options: &AnalysisOptions) -> Analysis {
    turaco_analysis::analyze(program, options, &Silent).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn analyze(program: &Program) -> Analysis {
    analyze_with(program, &AnalysisOptions::default())
}

#[track_caller]
fn assert_refused(program: &Program, options: &AnalysisOptions, cause: &str) {
    let message =
        turaco_analysis::analyze(program, options, &Silent).map(drop).expect_err("it was accepted").to_string();
    assert!(message.contains(cause), "{cause:?} is not in:\n{message}");
}

fn at_beta(beta: f64) -> AnalysisOptions {
    AnalysisOptions { beta: Some(beta), ..AnalysisOptions::default() }
}

fn by_hand(weights: &[(&str, f64)]) -> AnalysisOptions {
    let frequencies = weights.iter().map(|&(name, weight)| (path(name), weight)).collect();
    AnalysisOptions { frequencies, ..AnalysisOptions::default() }
}

fn names(analysis: &Analysis) -> Vec<&str> {
    analysis.paths.iter().map(|info| info.path.as_str()).collect()
}

fn frequencies(analysis: &Analysis) -> Vec<f64> {
    analysis.paths.iter().map(|info| info.frequency).collect()
}

fn shares(plan: &Plan) -> Vec<f64> {
    plan.strata.iter().map(|stratum| stratum.share).collect()
}

fn samples(plan: &Plan) -> Vec<usize> {
    plan.strata.iter().map(|stratum| stratum.samples).collect()
}

/// Draws from a stratum, and checks that it serves each row.
#[track_caller]
fn draw(program: &Program, analysis: &Analysis, plan: &Plan, stratum: usize, count: usize, design: Design) -> Rows {
    let rows = analysis.draw(program, plan, stratum, count, design, 5).unwrap();
    let paths = program.route(&rows);
    assert!((0..rows.len()).all(|row| plan.stratum_of(paths.get(row).unwrap()) == Some(stratum)));
    let is_inside = |row: &[f64]| row.iter().zip(analysis.inputs()).all(|(&x, input)| input.distribution.contains(x));
    assert!(rows.iter().all(is_inside));
    rows
}

/// The Kolmogorov–Smirnov test at a level of about 1e-3, that values are uniform on [0, 1].
#[track_caller]
fn assert_uniform(values: impl Iterator<Item = f64>) {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let distance =
        values.iter().enumerate().map(|(rank, x)| (x - (rank as f64 + 0.5) / count).abs()).fold(0.0, f64::max);
    assert!(distance < 1.95 / count.sqrt(), "the distance from uniform is {distance} over {count} values");
}

fn fraction(rows: &Rows, holds: impl Fn(&[f64]) -> bool) -> f64 {
    rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
}

fn distinct(rows: &Rows) -> std::collections::HashSet<Vec<u64>> {
    rows.iter().map(|row| row.iter().map(|value| value.to_bits()).collect()).collect()
}
