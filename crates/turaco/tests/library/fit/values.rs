//! What the surrogate answers.

use rand::{RngExt, SeedableRng};
use turaco_analysis::{AnalysisOptions, Workload, analyze};
use turaco_core::Silent;
use turaco_learn::fit::{FitOptions, Learner, ProgramLabels, Training};

use super::{Case, budget, predict};

#[test]
fn each_example_keeps_its_accuracy() {
    // The errors at 60 and 300 labels. Another processor rounds differently and so picks other labels, just as other
    // seeds do. Each bound is therefore two to four times the worst of several geometric means of three seeds.
    let bounds = [
        ("daylight", [3e-8, 5e-8]),
        ("lighting", [1.5e-5, 3e-8]),
        ("luminance", [1e-14, 1e-14]),
        ("option", [2.5e-4, 1e-6]),
        ("pendulum", [1.1e-2, 1.5e-5]),
        ("pipe", [3e-3, 2e-5]),
        ("shader", [5e-6, 5e-8]),
        ("transistor", [1.2e-7, 5e-8]),
    ];
    for (name, bounds) in bounds {
        let case = Case::example(name);
        for (labels, bound) in [60, 300].into_iter().zip(bounds) {
            let error = |seed| case.fit(&FitOptions { seed, ..budget(labels) }).summary.error.unwrap();
            let mean = (0..3).map(error).product::<f64>().cbrt();
            assert!(mean < bound, "{name} at {labels} labels: {mean:e}");
        }
    }
}

#[test]
fn gradients_are_in_the_users_units() {
    let fit = Case::new("fun (x in [0, 1000], y in [0, 0.001]) { return 2*x + 3*y; }").fit(&budget(20));
    let gradient = predict(&fit, &[400.0, 0.0003]).gradients.unwrap().into_values();
    assert!((gradient[0] - 2.0).abs() < 1e-8 && (gradient[1] - 3.0).abs() < 1e-4, "{gradient:?}");
}

#[test]
fn gradients_match_differences_of_the_surrogate() {
    let sources = [
        "fun (x, y) { return x*x + 3*y; }",
        "fun (x ~ loguniform(0.01, 1), y) { return x ^ 0.7 * exp(sin(2*y)) / (1 + x); }",
        "fun (x in [0, 1], y) { return sqrt(x + 0.01) * cos(x + 2*y) + max(y, 0); }",
    ];
    for (source, learner) in
        sources.into_iter().flat_map(|source| Learner::ALL.iter().map(move |&learner| (source, learner)))
    {
        let training = Training { steps: (learner == Learner::Paper).then_some(200), ..Training::default() };
        let fit = Case::new(source).fit(&FitOptions { learner, training, ..budget(40) });
        let at = [0.4137, 0.3271];
        for (input, slope) in predict(&fit, &at).gradients.unwrap().values().iter().enumerate() {
            let step = if learner == Learner::Paper { 1e-7 } else { 1e-3 };
            let [high, low] = [step, -step].map(|step| {
                let mut moved = at;
                moved[input] += step;
                predict(&fit, &moved).outputs.values()[0]
            });
            let difference = (high - low) / (2.0 * step);
            assert!((slope - difference).abs() < 1e-4, "{source}, {learner:?}: {slope} against {difference}");
        }
    }
}

#[test]
fn an_untaken_branch_does_not_poison_the_result() {
    let case = Case::new("fun (x in [-3, 3]) { if (x > 0) { y = sqrt(x); } else { y = 3*x; } return y; }");
    let answer = predict(&case.fit(&budget(30)), &[-2.0]);
    assert!((answer.outputs.values()[0] + 6.0).abs() < 1e-9);
    assert!((answer.gradients.unwrap().values()[0] - 3.0).abs() < 1e-9);
}

#[test]
fn constant_outputs_are_exact_with_every_learner() {
    let case = Case::new("fun (x) { if (x < 0) { y = 5; } else { y = x; } return y, 0.1; }");
    for &learner in Learner::ALL {
        let training = Training { steps: (learner == Learner::Paper).then_some(200), ..Training::default() };
        let fit = case.fit(&FitOptions { learner, training, ..budget(20) });
        assert_eq!(predict(&fit, &[-1.0]).outputs.values(), [5.0, 0.1]);
        assert!(fit.summary.error.unwrap().is_finite());
    }
}

#[test]
fn scales_offsets_and_zero_width_ranges_need_no_care() {
    let sources = [
        "fun (x in [1e-12, 3e-12], y in [1e12, 2e12]) { return 1e-12 * sin(x*y) + 1e12 * x*x; }",
        "fun (x in [1e-12, 3e-12], y in [1e12, 2e12]) { return 1e12 * exp(x*y) + y; }",
        "fun (x in [1e9, 1000000001], y in [2, 2]) { return 1e9 + 1000 * sin(3 * (x - 1e9)) * y; }",
        "fun (x in [1e6, 1000001], y in [-1000001, -1e6]) { return (x - 1e6) * (y + 1e6); }",
        "fun (t ~ normal(300, 20), m in {0, 1, 2}) { return t / 100 + m * m; }",
    ];
    for source in sources {
        let error = Case::new(source).error(60);
        assert!(error < 1e-4, "{source}: {error}");
    }
}

#[test]
fn random_polynomials_are_learnt_exactly() {
    let mut generator = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..12 {
        let mut term = || {
            let powers: String =
                ["x", "y", "z"].map(|name| format!(" * {name}^{}", generator.random_range(0..3))).concat();
            format!("({}){powers}", generator.random_range(-5.0..5.0))
        };
        let source = format!("fun (x, y in [0, 3], z in [2, 5]) {{ return {} + {} + {}; }}", term(), term(), term());
        let error = Case::new(&source).error(30);
        assert!(error < 1e-6, "{source}: {error}");
    }
}

#[test]
fn a_thousand_paths_of_added_kinks_are_learnt_from_a_hundred_labels() {
    let case =
        Case::new("fun (v[10]) { s = 0; iterate i from 0 to 10 { s += (i + 1) * abs(v[i] - i / 20); } return s; }");
    let error = case.error(100);
    assert!(error < 1e-5, "{error}");
}

#[test]
fn a_pool_of_countless_paths_fits_and_predicts() {
    let fit = Case::example("thermostat").fit(&budget(200));
    assert!(fit.summary.paths.iter().any(|path| path.path == "rest"));
    assert!(fit.summary.error.unwrap() < 0.08, "{:?}", fit.summary.error);
}

#[test]
fn divergence_names_the_path() {
    let training = Training { learning_rate: Some(1e30), ..Training::default() };
    let options = FitOptions { learner: Learner::Paper, training, ..budget(30) };
    let case = Case::example("luminance");
    let message = case.try_fit(&mut ProgramLabels(&case.program), &options).err().unwrap().to_string();
    assert!(message.contains("training diverged") && message.contains("path ll"), "{message}");
}

#[test]
fn a_recorded_column_that_is_nearly_always_zero_is_learnt() {
    let mut case =
        Case::new("fun (x, y, lamp in [0, 1]) { if (y > 0) { z = x + lamp * exp(2*x); } else { z = x*y; } return z; }");
    let mut rows = case.analysis.test_rows(&case.program, 20_000, 5).unwrap();
    (0..rows.len()).filter(|row| row % 100 != 0).for_each(|row| rows.row_mut(row)[2] = 0.0);
    let workload = Some(Workload::from_rows(&case.program, &rows, 0).unwrap().into());
    case.analysis = analyze(&case.program, &AnalysisOptions { workload, ..Default::default() }, &Silent).unwrap();
    let answer = predict(&case.fit(&budget(60)), &[0.5, 0.5, 0.5]).outputs.values()[0];
    assert!((answer - 0.5 - 0.5 * 1f64.exp()).abs() < 1e-3, "{answer}");
}
