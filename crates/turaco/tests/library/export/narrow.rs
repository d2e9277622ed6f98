use turaco_core::Rows;
use turaco_export::{ExportOptions, Precision, Target};
use turaco_model::Model;
use turaco_model::{Answer, Body, Predictor, Request};
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::{Profile, Term};

use super::targets::{TARGETS, run};
use super::{exported, options, refusal};
use crate::model::{imitating, region, sample};

/// The fourth difference of a Gaussian over a small step: a tame function, whose weights are 1e8 times its size.
fn cancelling(source: &str, feature: &str) -> Model {
    let mut model = imitating(source, feature);
    let (weights, centres) = ([1e8, -4e8, 6e8, -4e8, 1e8].to_vec(), [-0.02, -0.01, 0.0, 0.01, 0.02].to_vec());
    let term =
        Term { multiplier: None, powers: Vec::new(), radial: vec![0], profile: Profile::Gaussian, weights, centres };
    model.networks[0].body = Body::Kernel(KernelExpansion { terms: vec![term] });
    model
}

/// The mean difference of the export, as really run, in standard deviations of the model's output.
fn true_deviation(model: &Model, options: &ExportOptions, rows: &Rows) -> (f64, turaco_export::ExportSummary) {
    let (export, count) = (exported(model, options), rows.len() as f64);
    let own = Predictor::new(model).unwrap().predict(rows, Request::default()).unwrap().outputs.into_values();
    let mean = own.iter().sum::<f64>() / count;
    let deviation = (own.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / count).sqrt();
    let missed: f64 = run(&export, rows).outputs.values().iter().zip(&own).map(|(a, b)| (a - b).abs()).sum();
    (missed / count / deviation, export.summary)
}

#[test]
fn weights_that_cancel_are_replaced_and_the_printed_deviation_is_true() {
    let model = cancelling("fun (x) { return x; }", "fun (x) { return x; }");
    let rows = sample(&model.problem, 2000, 9);
    for &target in TARGETS {
        let (deviation, summary) = true_deviation(&model, &options(target, Precision::F32), &rows);
        assert_eq!(summary.replaced_networks, 1);
        assert!(deviation < 6e-4 && (deviation / summary.deviation.mean - 1.0).abs() < 0.2, "{deviation} {summary:?}");
    }
    let (deviation, summary) = true_deviation(&model, &ExportOptions::new(Target::C), &rows);
    assert!(summary.replaced_networks == 0 && deviation < 1e-7 && deviation < 3.0 * summary.deviation.mean);
}

#[test]
fn a_path_too_rare_for_random_rows_is_still_made_safe() {
    let source = "fun (x, y) { if (y > 0.999999) { z = x; } else { z = y; } return z; }";
    let mut model = cancelling(source, "fun (x, y) { return x, y; }");
    model.regions =
        [("l", 0), ("r", 1)].map(|(path, network)| region(path, vec![Answer::Network { network, output: 0 }])).into();
    let rows = Rows::from_values((0..100).flat_map(|step| [f64::from(step) / 50.0 - 1.0, 1.0]).collect(), 2);
    assert!(true_deviation(&model, &options(Target::C, Precision::F32), &rows).0 < 1e-3);
}

#[test]
fn a_model_of_recorded_rows_is_measured_on_those() {
    // Far from the line x = y this is a needle that no small network follows. On the line it is tame.
    let mut model = cancelling("fun (x, y) { return x; }", "fun (x, y) { return x + 1000 * (x - y); }");
    let line =
        |count: u32| Rows::from_values((0..count).flat_map(|step| [(f64::from(step) * 0.618).fract(); 2]).collect(), 2);
    model.reference = Some(turaco_model::Reference::Rows(line(900)));
    let (deviation, summary) = true_deviation(&model, &options(Target::C, Precision::F32), &line(1500));
    assert!(deviation < 6e-4 && summary.deviation.rows == 300, "{deviation} {summary:?}");
}

#[test]
fn what_f32_cannot_hold_is_refused_with_the_cause() {
    for (source, cause) in [
        ("fun (x in [0, 1e6]) { y = 1e30 * x * x; return y; }", "`y` reaches 1.0e42, which overflows"),
        ("fun (x in [0, 1e40]) { y = 1e-40 * x; return y; }", "`x` reaches 1.0e40"),
        ("fun (x) { y = 1e9 + x; return y; }", "`y` is too small, or varies too little"),
        ("fun (x) { y = 1e-60 * x; return y; }", "`y` is too small"),
        ("fun (x in [1e9, 1000000001]) { y = x - 1e9; return y; }", "`x` is too small, or varies too little"),
    ] {
        let (model, message) = (imitating(source, source), "cannot export in f32");
        let refusal = refusal(&model, &ExportOptions::new(Target::Glsl));
        assert!(refusal.contains(message) && refusal.contains(cause), "{refusal}");
        assert!(exported(&model, &ExportOptions::new(Target::C)).summary.deviation.worst < 1e-15);
    }
    let source = "fun (x) { if (1e9 + x > 1e9) { y = 1; } else { y = x; } return y; }";
    let mut model = imitating(source, "fun (x) { return x; }");
    model.regions.push(region("l", vec![Answer::Constant(1.0)]));
    assert!(refusal(&model, &ExportOptions::new(Target::Wgsl)).contains("conditions overflow or lose their digits"));
}
