//! Guards and intervals in each target.

use turaco_core::Rows;
use turaco_core::graph::Node;
use turaco_core::program::Bounds;
use turaco_export::{ExportOptions, Flagged, Precision, Target};
use turaco_model::{
    Answer, Body, Guarantee, IntervalPredictor, Intervals, Link, Model, Network, OutputScale, Predictor, Request, Truth,
};
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::{Profile, Term};

use super::targets::{run, run_batch, run_interval};
use super::{column, exported, for_each, for_each_form, options, refusal};
use crate::model::{assert_close, doubtful, imitating, sample};

const ROWS: [f64; 6] = [-0.5, 0.5, 0.55, 0.9, -1.0, 2.0];
const FLAGS: [u8; 6] = [0, 0, 4, 5, 2, 1];
const CASES: [(Truth, Flagged); 3] =
    [(Truth::Outside, Flagged::Nan), (Truth::Outside, Flagged::Guess), (Truth::Program, Flagged::Exact)];
const WITH_INTERVALS: [Target; 3] = [Target::C, Target::Rust, Target::Onnx];

#[test]
fn every_target_carries_the_guards_and_those_that_can_the_interval() {
    for (truth, flagged) in CASES {
        let (model, rows) = (doubtful(truth), column(&ROWS));
        let request = Request { extrapolate: flagged == Flagged::Guess, ..Request::default() };
        let prediction = Predictor::new(&model).unwrap().predict(&rows, request).unwrap();
        let expected = IntervalPredictor::new(&model).unwrap().around(&rows, &prediction, 0.8).unwrap();
        for_each_form(|target, precision| {
            let interval = WITH_INTERVALS.contains(&target).then_some(0.8);
            let export =
                exported(&model, &ExportOptions { flagged: Some(flagged), interval, ..options(target, precision) });
            let (outcome, tolerance) = (run(&export, &rows), if precision == Precision::F64 { 1e-14 } else { 1e-6 });
            assert_eq!(outcome.flags, FLAGS);
            assert_close(outcome.outputs.values(), prediction.outputs.values(), tolerance);
            if interval.is_some() {
                let (flags, low, high) = run_interval(&export, &rows);
                assert_eq!(flags, FLAGS);
                assert_close(low.values(), expected.low.values(), tolerance);
                assert_close(high.values(), expected.high.values(), tolerance);
            }
        });
    }
}

#[test]
fn a_batch_carries_the_guards_and_the_header_tells_of_them() {
    let mut model = doubtful(Truth::Outside);
    // With no network, the batch runs across its rows.
    model.regions[0].answers = vec![Answer::Constant(1.0)];
    let export = exported(&model, &ExportOptions { interval: Some(0.95), ..ExportOptions::new(Target::C) });
    assert_eq!(run_batch(&export, &column(&ROWS.repeat(20)), "-O1").flags, FLAGS.repeat(20));
    let header = String::from_utf8(export.header.unwrap()).unwrap();
    let parts =
        ["4  no-data", "5  simulator-fails", "int surrogate_interval(const double *in, double *low, double *high);"];
    assert!(parts.iter().all(|part| header.contains(part)), "{header}");
}

#[test]
fn a_stand_in_exports_its_tolerance_and_what_has_no_interval_is_refused() {
    let mut model = imitating("fun (x) { return x, x; }", "fun (x) { return 3 * x, -x; }");
    let asked = |target| ExportOptions { interval: Some(0.5), ..ExportOptions::new(target) };
    assert!(refusal(&model, &asked(Target::C)).contains("has no intervals"));
    assert!(refusal(&doubtful(Truth::Outside), &asked(Target::Wgsl)).contains("c, rust and onnx"));
    for (units, low) in [(Some(vec![2.0, 4.0]), [1.0, -1.5]), (None, [1.0, -2.0 / 3.0])] {
        let (error, worst, unresolved, arguments) = Default::default();
        model.guarantee = Some(Guarantee {
            tolerance: 0.25,
            units,
            single: false,
            error,
            worst,
            checked_rows: 1,
            unresolved,
            seed: 0,
            arguments,
        });
        for_each(WITH_INTERVALS, |target| {
            let ends = run_interval(&exported(&model, &asked(target)), &column(&[0.5, 2.0]));
            assert_close(ends.1.values(), &[low[0], low[1], f64::NAN, f64::NAN], 1e-15);
            assert_close(ends.2.values(), &[3.0 - low[0], -1.0 - low[1], f64::NAN, f64::NAN], 1e-15);
        });
    }
}

/// A difference of two kernels, about `2 x exp(-x²)`, whose weights cancel so that f32 leaves no digit of it.
fn cancelling(model: &mut Model, scale: OutputScale) -> Network {
    let (weights, centres) = (vec![5e6, -5e6, 0.0, 0.0], vec![1e-7, -1e-7, 0.5, -0.5]);
    let term =
        Term { multiplier: None, powers: Vec::new(), radial: vec![0], profile: Profile::Gaussian, weights, centres };
    let inputs = vec![model.problem.graph.push(Node::Input(0))];
    Network { inputs, body: Body::Kernel(KernelExpansion { terms: vec![term] }), outputs: vec![scale] }
}

#[test]
fn in_f32_a_new_network_keeps_its_bounds_and_the_interval_allows_for_it() {
    let mut model = imitating("fun (x) { return x; }", "fun (x) { return x; }");
    let bounds = Bounds { low: Some(0.0), high: None };
    model.networks = vec![
        cancelling(&mut model, OutputScale { bounds, ..OutputScale::new(0.3, 1.0, Link::Identity) }),
        cancelling(&mut model, OutputScale::new(-20.0, 1.0, Link::Exp)),
    ];
    let deviations = vec![vec![Answer::Network { network: 1, output: 0 }]];
    model.intervals = Some(Intervals { deviations, tails: vec![Intervals::NORMAL] });
    (model.problem.outputs[0].bounds, model.regions[0].estimated_error) = (bounds, Some(0.01));
    let export = exported(&model, &ExportOptions { interval: Some(0.9), ..options(Target::C, Precision::F32) });
    assert_eq!(export.summary.replaced_networks, 1);
    let rows = sample(&model.problem, 2000, 9);
    assert!(run(&export, &rows).outputs.values().iter().all(|&y| y >= 0.0));
    let (_, low, high) = run_interval(&export, &rows);
    let truths = Rows::from_values(rows.column(0).map(|x| (0.3 + 2.0 * x * (-x * x).exp()).max(0.0)).collect(), 1);
    let ends = low.values().iter().zip(high.values());
    let held = truths.values().iter().zip(ends).filter(|(y, (low, high))| low <= y && y <= high).count();
    assert!((1750..1900).contains(&held), "{held}");
}
