//! Labels from elsewhere overrule the program.

use rand::{RngExt, SeedableRng};
use turaco_core::Rows;
use turaco_learn::fit::{FitOptions, TableLabels};

use super::{Case, budget};

const PROGRAM: &str = "fun (x in [0.5, 2], y, mode) {
    if (mode > 0) { z = 1.2 * x * exp(0.5 * y); } else { z = sin(2 * x) + 0.3 * y * y; }
    return z;
}";

fn program(x: &[f64]) -> f64 {
    if x[2] > 0.0 { 1.2 * x[0] * (0.5 * x[1]).exp() } else { (2.0 * x[0]).sin() + 0.3 * x[1] * x[1] }
}

#[test]
fn other_constants_are_learnt_as_well_as_the_programs_own() {
    let other =
        |x: &[f64]| if x[2] > 0.0 { 0.7 * x[0] * (-0.8 * x[1]).exp() } else { (2.3 * x[0]).sin() - x[1] * x[1] };
    let case = Case::new(PROGRAM);
    let error = case.error_against(&case.simulate(60, other), other);
    assert!(error < 2.0 * case.error(60).max(1e-6), "{error}");
}

#[test]
fn other_constants_are_learnt_where_the_model_reads_a_routing_value() {
    // The condition computes `d`, so a model may read it. The simulator's own `d` has other constants inside it.
    let source = |[k, m]: [f64; 2]| {
        format!(
            "fun (x in [0.5, 2], y in [0, 1], w in [0, 1]) {{
                d = sin({k} * x + y * w) + {m} * y;
                if (d > 0.9) {{ z = exp(-d * d) * cos(d) * sin(3 * d) + w; }} else {{ z = sin(2 * d) * exp(d) * atan(d) - w; }}
                return z;
            }}"
        )
    };
    let case = Case::new(&source([1.5, 0.4]));
    let own = case.fit(&budget(60)).summary;
    assert!(own.paths.iter().all(|path| path.learner.contains("with routing values")), "{own:?}");
    for (constants, bound) in [([1.5, 0.4], 1e-7), ([1.8, 0.25], 3e-3)] {
        let truth = |x: &[f64]| {
            let d = |[k, m]: [f64; 2]| (k * x[0] + x[1] * x[2]).sin() + m * x[1];
            let (routed, d) = (d([1.5, 0.4]), d(constants));
            match routed > 0.9 {
                true => (-d * d).exp() * d.cos() * (3.0 * d).sin() + x[2],
                false => (2.0 * d).sin() * d.exp() * d.atan() - x[2],
            }
        };
        let fit = case.simulate(150, truth);
        let (error, estimate) = (case.error_against(&fit, truth), fit.summary.estimated_error.unwrap());
        assert!(error < bound && error < 5.0 * estimate.max(1e-6), "{constants:?}: {error}, estimated as {estimate}");
    }
}

#[test]
fn noise_is_estimated_and_averaged_away() {
    let (case, mut generator) = (Case::new(PROGRAM), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(3));
    // Uniform noise with a deviation of 0.01.
    let fit = case.simulate(200, |x| program(x) + 0.01 * 3f64.sqrt() * generator.random_range(-1.0..1.0));
    let (noise, error) = (fit.summary.noise.as_ref().unwrap()[0], case.error_against(&fit, program));
    assert!((0.008..0.012).contains(&noise) && error < 0.004, "noise {noise}, error {error}");
    assert!(fit.summary.error_is_estimate);
}

#[test]
fn inputs_and_terms_that_the_program_lacks_are_learnt() {
    let case = Case::new(PROGRAM);
    let added = |x: &[f64]| program(x) + 0.5 * (2.0 * x[2]).sin();
    let scaled = |x: &[f64]| program(x) * (1.0 + 0.2 * x[2]);
    let crossed = |x: &[f64]| program(x) + 0.1 * x[0] * x[0] * x[1];
    for (index, truth) in [added, scaled, crossed].into_iter().enumerate() {
        let error = case.error_against(&case.simulate(150, truth), truth);
        assert!(error < 1e-3, "simulator {index}: {error}");
    }
}

#[test]
fn a_path_that_the_program_holds_constant_may_vary() {
    let case = Case::new("fun (x, y) { if (x < 0) { z = 0; } else { z = x * y; } return z; }");
    let truth = |x: &[f64]| if x[0] < 0.0 { 0.2 * (2.0 * x[0]).exp() * x[1] } else { x[0] * x[1] };
    let error = case.error_against(&case.simulate(80, truth), truth);
    assert!(error < 1e-3, "{error}");
}

#[test]
fn a_corner_where_the_simulator_fails_does_not_draw_the_budget() {
    let fit = Case::new(PROGRAM).simulate(100, |x| if x[0] > 1.8 { f64::NAN } else { program(x) });
    assert_eq!(fit.summary.labels + fit.summary.failed_rows, 100);
    assert!(fit.summary.failed_rows < 30, "{}", fit.summary.failed_rows);
    assert!(fit.inputs.iter().zip(fit.outputs.iter()).all(|(x, y)| program(x) == y[0]));
}

#[test]
fn a_table_is_used_whole_or_up_to_the_budget() {
    let case = Case::new(PROGRAM);
    let inputs = case.analysis.test_rows(&case.program, 150, 1).unwrap();
    let outputs = Rows::from_values(inputs.iter().map(program).collect(), 1);
    for (options, labels) in [(FitOptions::default(), 150), (budget(50), 50), (budget(149), 149), (budget(999), 150)] {
        let fit = case.try_fit(&mut TableLabels::new(&inputs, &outputs).unwrap(), &options).unwrap();
        assert_eq!(fit.summary.labels, labels);
        assert!(case.error_against(&fit, program) < 1e-3);
    }
}

#[test]
fn a_large_noisy_table_is_averaged_and_not_memorised() {
    let (case, mut generator) =
        (Case::new("fun (x, y) { return sin(x + y*y); }"), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(4));
    let clean = |x: &[f64]| (x[0] + x[1] * x[1]).sin();
    let inputs = case.analysis.test_rows(&case.program, 3000, 1).unwrap();
    let outputs = Rows::from_values(inputs.iter().map(|x| clean(x) + generator.random_range(-0.02..0.02)).collect(), 1);
    let options = FitOptions { learner: turaco_learn::fit::Learner::Kernel, ..FitOptions::default() };
    let error =
        case.error_against(&case.try_fit(&mut TableLabels::new(&inputs, &outputs).unwrap(), &options).unwrap(), clean);
    assert!(error < 0.003, "{error}");
}
