//! Exports of fits to a tolerance.

use turaco::Goal;

use super::*;
use crate::tolerance::{goal, of_program};

/// One polynomial; an even grid; uneven cells around a pole, with three outputs; and two regions.
const SOURCES: [&str; 4] = [
    "fun (x ~ loguniform(1, 100), y in [0, 1]) { return ln(x) * exp(y); }",
    "fun (x in [0, 60]) { return sin(x); }",
    "fun (x in [0, 1], y in [0, 1]) { return atan(0.01 / (x - 0.3)) + y, sin(3 * x * y), x; }",
    "fun (x in [0, 1], y in [0, 1]) { if (x * x + y < 0.8) { z = sin(x + y); } else { z = 3 + x * y; } return z; }",
];

#[test]
fn each_form_gives_the_models_values_flags_and_gradients_in_every_target() {
    for source in SOURCES {
        let model = of_program(source, &Goal { precision: Some(Precision::F32), ..goal(1e-3) }).model;
        let mut rows = sample(&model.problem, 2000, 5);
        rows.row_mut(7)[0] = 200.0;
        rows.row_mut(8)[0] = 0.3;
        let expected =
            Predictor::new(&model).unwrap().predict(&rows, Request { gradients: true, ..Request::default() }).unwrap();
        let truth = model.problem.run(&rows).unwrap().outputs;
        let flags: Vec<u8> = expected.flags.iter().map(|flag| flag.map_or(0, |flag| flag as u8)).collect();
        for_each_form(|target, precision| {
            let (gradient, flagged) = (has_gradient(target) && precision == Precision::F64, Some(Flagged::Exact));
            let export = exported(&model, &ExportOptions { gradient, flagged, ..options(target, precision) });
            let outcome = run_with(&export, &rows, gradient, "-O2");
            assert_eq!(outcome.flags, flags, "{source}");
            if precision == Precision::F64 {
                assert_close(outcome.outputs.values(), expected.outputs.values(), 1e-12);
            }
            if gradient {
                assert_close(outcome.gradients.values(), expected.gradients.as_ref().unwrap().values(), 1e-9);
            }
            let units = &model.guarantee.as_ref().unwrap().units.clone().unwrap();
            for row in (0..rows.len()).filter(|&row| flags[row] == 0) {
                for ((own, truth), unit) in outcome.outputs.row(row).iter().zip(truth.row(row)).zip(units) {
                    assert!((own - truth).abs() <= 1e-3 * unit, "{own} is not {truth} in {source}");
                }
            }
        });
    }
}

#[test]
fn a_batch_in_c_gives_what_single_calls_do() {
    let learnt = KINDS.map(|kind| random_model(BRANCHY, kind));
    for model in SOURCES.map(|source| of_program(source, &goal(1e-7)).model).into_iter().chain(learnt) {
        // A count that leaves a part of a block over, and rows of every flag.
        let mut rows = sample(&model.problem, 2077, 6);
        for (row, x) in [-9.0, 0.3, f64::NAN, f64::INFINITY, 1e300].into_iter().enumerate() {
            rows.row_mut(40 * row)[0] = x;
        }
        let export = exported(&model, &ExportOptions::new(Target::C));
        let single = run(&export, &rows);
        for_each(["-O0", "-O3 -march=native"], |flags| {
            let batch = run_batch(&export, &rows, flags);
            assert_eq!(batch.flags, single.flags);
            assert_close(batch.outputs.values(), single.outputs.values(), 1e-12);
        });
    }
}

#[test]
fn gradients_follow_the_function() {
    let model = of_program(SOURCES[0], &goal(1e-10)).model;
    let request = Request { gradients: true, ..Request::default() };
    let prediction = Predictor::new(&model).unwrap().predict(&Rows::from_values(vec![7.0, 0.4], 2), request).unwrap();
    assert_close(prediction.gradients.unwrap().values(), &[0.4f64.exp() / 7.0, 7f64.ln() * 0.4f64.exp()], 1e-7);
}

#[test]
fn f32_is_refused_where_it_would_break_the_tolerance() {
    let model = of_program(SOURCES[1], &goal(1e-9)).model;
    assert!(refusal(&model, &ExportOptions::new(Target::Wgsl)).contains("cannot export in f32"));
}
