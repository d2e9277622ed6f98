//! How labels are counted, split and saved.

use turaco_analysis::Strategy;
use turaco_core::{Rows, Silent};
use turaco_learn::fit::{FitOptions, Learner, ProgramLabels, Training, propose};

use super::{Case, Function, budget};

#[test]
fn a_fixed_strategy_gives_each_path_exactly_its_count() {
    let case = Case::example("transistor");
    for strategy in [Strategy::Optimal, Strategy::Frequency, Strategy::Uniform, Strategy::Flat] {
        let fit = case.fit(&FitOptions { strategy: Some(strategy), ..budget(47) });
        let planned = case.analysis.plan(strategy, 47).unwrap().strata.into_iter().map(|stratum| stratum.samples);
        assert!(fit.summary.paths.iter().map(|path| path.samples).eq(planned), "{strategy}");
    }
}

#[test]
fn the_adaptive_strategy_spends_the_budget_and_spares_a_constant_path() {
    let case = Case::new("fun (x, y) { if (x < 0) { z = 0; } else { z = sin(3*x + y) * cos(2*y); } return z; }");
    for labels in [1, 2, 3, 5, 9, 14, 61] {
        let mut simulator = Function(|x: &[f64]| x[0].max(0.0), 0);
        let fit = case.try_fit(&mut simulator, &budget(labels)).unwrap();
        assert_eq!((fit.summary.labels, simulator.1), (labels, labels));
    }
    assert_eq!(case.fit(&budget(60)).summary.paths.iter().map(|path| path.samples).collect::<Vec<_>>(), [1, 59]);
}

#[test]
fn a_path_with_one_label_has_a_finite_model_and_no_estimate() {
    let fit = Case::example("pipe").fit(&FitOptions { strategy: Some(Strategy::Uniform), ..budget(3) });
    assert!(fit.summary.error.unwrap().is_finite());
    assert!(fit.summary.paths.iter().all(|path| path.samples == 1 && path.estimated_error.is_none()));
}

#[test]
fn fewer_labels_than_paths_still_give_a_model() {
    let summary = Case::example("luminance").fit(&budget(2)).summary;
    assert!(summary.labels == 2 && summary.error.unwrap().is_finite());
}

#[test]
fn a_target_stops_early_and_is_met() {
    for (name, target) in [("pipe", 1e-3), ("option", 1e-2), ("transistor", 1e-3)] {
        let summary = Case::example(name).fit(&FitOptions { target_error: Some(target), ..budget(1000) }).summary;
        assert!(summary.labels < 150 && summary.error.unwrap() < 2.0 * target, "{name}: {summary:?}");
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let case = Case::example("option");
    let bytes = |threads: usize, seed: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| case.fit(&FitOptions { seed, ..budget(50) }).model.to_bytes().unwrap())
    };
    assert!(bytes(1, 7) == bytes(3, 7) && bytes(1, 7) != bytes(1, 8));
}

#[test]
fn more_labels_than_the_exact_solve_takes_do_no_harm() {
    let case = Case::new("fun (x, y) { return sin(2*x + y*y) / (2 + x); }");
    let error = case.fit(&FitOptions { strategy: Some(Strategy::Flat), ..budget(3000) }).summary.error.unwrap();
    assert!(error < 1e-6, "{error}");
}

#[test]
fn max_cost_bounds_the_work_or_names_the_cause() {
    let case = Case::example("pipe");
    for (learner, bound) in [(Learner::Auto, 1e-3), (Learner::Kernel, 4e-3), (Learner::Mlp, 1e-3)] {
        let fit = case.fit(&FitOptions { learner, max_cost: Some(900), ..budget(100) });
        assert!(
            fit.model.cost().unwrap() <= 900 && fit.summary.error.unwrap() < bound,
            "{learner:?}: {:?}",
            fit.summary
        );
    }
    let refusal = case
        .try_fit(&mut ProgramLabels(&case.program), &FitOptions { max_cost: Some(3), ..budget(100) })
        .err()
        .unwrap();
    assert!(refusal.to_string().starts_with("`max_cost` is 3, but routing alone"), "{refusal}");
    let training = Training { steps: Some(1), ..Training::default() };
    let wide = FitOptions { learner: Learner::Paper, training, max_cost: Some(900), ..budget(100) };
    let refusal = case.try_fit(&mut ProgramLabels(&case.program), &wide).err().unwrap().to_string();
    assert!(refusal.contains("the cheapest model found takes") && refusal.contains("`hidden`"), "{refusal}");
}

#[test]
fn max_cost_charges_only_the_routing_that_the_model_does() {
    let case = Case::new("fun (x) { y = x; repeat (60) { if (y > 0.3) { y = y - 0.05; } } return y + sin(x); }");
    let plain = case.fit(&budget(80)).model.cost().unwrap();
    assert!(case.fit(&FitOptions { max_cost: Some(plain), ..budget(80) }).model.cost().unwrap() <= plain);
}

#[test]
fn new_rows_go_where_the_labels_leave_most_to_learn() {
    let case = Case::new("fun (x, y) { if (x < 0) { z = x + y; } else { z = sin(5*x + y) * cos(4*y); } return z; }");
    let options = FitOptions { shape_only: true, ..budget(30) };
    let sample = |old: &Rows, labels: &Rows| propose(&case.program, &case.analysis, (old, labels), &options, &Silent);
    let old = sample(&Rows::new(2), &Rows::new(1)).unwrap();
    let labels = [Rows::filled(old.len(), 1, f64::NAN), case.program.run(&old).unwrap().outputs];
    let [blind, informed] = labels.map(|labels| sample(&old, &labels).unwrap());
    assert!(informed.column(0).filter(|&x| x >= 0.0).count() >= 27);
    for new in [blind, informed] {
        assert!(new.len() == 30 && new.iter().all(|row| old.iter().all(|known| known != row)));
    }
}

#[test]
fn a_few_discrete_rows_do_not_take_the_whole_budget() {
    let summary = Case::new("fun (m in {0, 1, 2}, n in {1, 5}) { return sin(m * n + m); }").fit(&budget(60)).summary;
    assert!(summary.labels < 30 && summary.error.unwrap() < 1e-3, "{summary:?}");
}
