//! The label store and what fills it: tables, rows with gaps, and problems with no program.

use turaco::{Goal, Labelled, Labels};
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{Error, ErrorKind, Problem, Rows, Silent};
use turaco_learn::fit::{FitOptions, Learner, ProgramLabels, TableLabels};

use super::{Case, Function, budget, predict};

fn wave(x: &[f64]) -> f64 {
    (2.0 * x[0]).sin() * x[1].exp()
}

fn black_box(outputs: &[&str]) -> Case {
    let mut program = Problem::black_box("box", &["a", "b"], outputs).unwrap();
    ["a", "b"].into_iter().for_each(|name| program.set_domain(name, "0..1").unwrap());
    Case { analysis: analyze(&program, &AnalysisOptions::default(), &Silent).unwrap(), program }
}

#[test]
fn a_problem_with_no_program_is_fitted_with_a_smooth_prior() {
    let case = black_box(&["y"]);
    let error = case.error_against(&case.simulate(40, wave), wave);
    assert!(error < 1e-4, "{error}");
    for learner in [Learner::Mlp, Learner::Paper] {
        let fit = case.try_fit(&mut Function(wave, 0), &FitOptions { learner, ..budget(100) }).unwrap();
        assert!(case.error_against(&fit, wave) < 0.05 && fit.summary.error_is_estimate, "{learner:?}");
    }
    let refusal = case.try_fit(&mut ProgramLabels(&case.program), &budget(10)).err().unwrap();
    assert_eq!(refusal.kind(), ErrorKind::Options);
}

#[test]
fn an_output_that_is_blank_in_some_rows_costs_the_others_nothing() {
    let case = black_box(&["y", "z"]);
    let inputs = case.analysis.test_rows(&case.program, 60, 1).unwrap();
    // No row is complete.
    let row = |(index, x): (usize, &[f64])| if index % 3 == 0 { [f64::NAN, x[0] + x[1]] } else { [wave(x), f64::NAN] };
    let outputs = Rows::from_values(inputs.iter().enumerate().flat_map(row).collect(), 2);
    for options in [FitOptions::default(), budget(59)] {
        let fit = case.try_fit(&mut TableLabels::new(&inputs, &outputs).unwrap(), &options).unwrap();
        let answer = predict(&fit, &[0.4, 0.6]).outputs.into_values();
        assert!((answer[0] - wave(&[0.4, 0.6])).abs() < 1e-4 && (answer[1] - 1.0).abs() < 1e-4, "{answer:?}");
        assert_eq!((fit.summary.labels, fit.summary.failed_rows), (options.budget.unwrap_or(60), 0));
    }
    let blank = Rows::from_values(inputs.iter().flat_map(|x| [wave(x), f64::NAN]).collect(), 2);
    let dense = FitOptions { learner: Learner::Paper, ..FitOptions::default() };
    for (outputs, options, cause) in
        [(&blank, &FitOptions::default(), "no row has a value of `z`"), (&outputs, &dense, "every output")]
    {
        let refusal = case.try_fit(&mut TableLabels::new(&inputs, outputs).unwrap(), options).err().unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn a_path_with_no_complete_row_costs_the_other_paths_nothing() {
    let case = Case::new("fun (x) { if (x < 0) { y = x; } else { y = 2 * x; } z = x * x; return y, z; }");
    let inputs = case.analysis.test_rows(&case.program, 40, 1).unwrap();
    let row = |x: f64| if x < 0.0 { [x, f64::NAN] } else { [2.0 * x, x * x] };
    let outputs = Rows::from_values(inputs.column(0).flat_map(row).collect(), 2);
    let options = FitOptions { learner: Learner::Paper, ..FitOptions::default() };
    let fit = case.try_fit(&mut TableLabels::new(&inputs, &outputs).unwrap(), &options).unwrap();
    assert!(predict(&fit, &[-0.5]).flags[0].is_some());
    assert!((predict(&fit, &[0.5]).outputs.row(0)[1] - 0.25).abs() < 0.02);
}

#[test]
fn rows_of_the_wrong_width_are_refused_with_the_names_of_the_columns() {
    let Case { program, .. } = black_box(&["y"]);
    let (narrow, options) = (Rows::filled(5, 1, 0.5), AnalysisOptions::default());
    let labelled = &Labelled { inputs: narrow.clone(), outputs: narrow, origins: Vec::new(), left_out: 0 };
    let table = Labels::Table { labelled, ranges_are_set: false };
    let fitted = turaco::fit(&program, table, options.clone(), &Goal::default(), &Silent).err();
    let sampled = turaco::sample(&program, Some(labelled), &options, &budget(5), &Silent).err();
    for refusal in [fitted, sampled] {
        assert!(matches!(refusal, Some(Error::Columns { expected, actual: 1, .. }) if expected == ["a", "b"]));
    }
}

#[test]
fn a_table_gives_each_of_its_replicates_once() {
    let case = black_box(&["y"]);
    let inputs = case.analysis.test_rows(&case.program, 10, 1).unwrap().select((0..10).cycle().take(40));
    let outputs =
        Rows::from_values(inputs.iter().zip(0..).map(|(x, run)| wave(x) + 1e-4 * f64::from(run)).collect(), 1);
    let fit = case.try_fit(&mut TableLabels::new(&inputs, &outputs).unwrap(), &budget(35)).unwrap();
    let place = |(x, y): (&[f64], &[f64])| (0..40).find(|&row| inputs.row(row) == x && outputs.row(row) == y).unwrap();
    let rows: std::collections::BTreeSet<usize> = fit.inputs.iter().zip(fit.outputs.iter()).map(place).collect();
    assert_eq!(rows.len(), 35);
}
