//! Many outputs that share modes, with every link and with bounds.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use turaco_core::program::Bounds;
use turaco_export::{ExportOptions, Precision, Target};
use turaco_model::family::Modes;
use turaco_model::{Answer, Body, IntervalPredictor, Intervals, Link, Model, OutputScale, Predictor, Request, Truth};

use super::targets::{run, run_interval, run_with};
use super::{exported, for_each, for_each_form, has_gradient, options};
use crate::model::{Kind, assert_close, random_model, region, sample};

/// The first output is a constant, as the start of a time series is. The deviations share modes too.
fn series(outputs: usize) -> Model {
    let mut model = random_model("fun (x, y ~ loguniform(1, 10), z) { return x + y + z; }", Kind::Kernel);
    let (mut random, mut network) = (Xoshiro256PlusPlus::seed_from_u64(0), model.networks.remove(0));
    let Body::Kernel(kernel) = &network.body else { unreachable!("the kind is a kernel") };
    let mut modes = vec![kernel.clone(); 3];
    modes.iter_mut().enumerate().for_each(|(index, mode)| drop(mode.terms.remove(index)));
    network.body =
        Body::Modes(Modes { modes, loadings: (0..3 * outputs).map(|_| random.random_range(-1.0..1.0)).collect() });
    let links = [Link::Identity, Link::Exp, Link::NegativeExp, Link::Square, Link::Root];
    let bounds = [(None, None), (Some(0.4), None), (Some(-1.5), Some(1.2))].map(|(low, high)| Bounds { low, high });
    let scale = |output: usize| {
        // The slope of a root has no limit at zero, so that one stays away from it.
        let offset = if output % 5 == 4 { 1.5 } else { 0.1 };
        OutputScale {
            bounds: bounds[output % 3],
            ..OutputScale::new(offset, random.random_range(0.1..0.3), links[output % 5])
        }
    };
    network.outputs = (0..outputs).map(scale).collect();
    let mut spread = network.clone();
    spread.outputs.fill(OutputScale::new(-3.0, 0.2, Link::Exp));

    let own = |network: usize| (0..outputs).map(move |output| Answer::Network { network, output });
    model.regions = vec![region("", [Answer::Constant(2.0)].into_iter().chain(own(0).skip(1)).collect())];
    model.intervals = Some(Intervals { deviations: vec![own(1).collect()], tails: vec![Intervals::NORMAL; outputs] });
    let output = |index: usize| turaco_core::program::Output {
        name: format!("y{index}"),
        node: None,
        bounds: bounds[index % 3],
    };
    model.problem.outputs = (0..outputs).map(output).collect();
    Model { networks: vec![network, spread], truth: Truth::Outside, ..model }
}

fn check(model: &Model, target: Target, precision: Precision) -> usize {
    let (rows, gradient) = (sample(&model.problem, 40, 1), has_gradient(target));
    let expected =
        Predictor::new(model).unwrap().predict(&rows, Request { gradients: true, ..Request::default() }).unwrap();
    let interval = (!target.is_shader()).then_some(0.95);
    let export = exported(model, &ExportOptions { gradient, interval, ..options(target, precision) });
    let tolerance = if precision == Precision::F64 { 1e-12 } else { 2e-5 };
    assert_close(run(&export, &rows).outputs.values(), expected.outputs.values(), tolerance);
    if gradient {
        let gradients = run_with(&export, &rows, true, "-O2").gradients;
        assert_close(gradients.values(), expected.gradients.as_ref().unwrap().values(), tolerance);
    }
    if interval.is_some() {
        let ends = IntervalPredictor::new(model).unwrap().around(&rows, &expected, 0.95).unwrap();
        let (_, low, high) = run_interval(&export, &rows);
        assert_close(
            &[low.values(), high.values()].concat(),
            &[ends.low.values(), ends.high.values()].concat(),
            tolerance,
        );
    }
    export.bytes.len()
}

#[test]
fn modes_links_and_bounds_run_in_every_target() {
    // The outputs of the first are written one by one, and those of the second in loops.
    for model in [series(15), series(30)] {
        for_each_form(|target, precision| _ = check(&model, target, precision));
    }
}

#[test]
fn a_thousand_outputs_take_little_more_than_their_tables() {
    let model = series(1000);
    for_each([(Target::C, 400_000), (Target::Onnx, 200_000)], |(target, most)| {
        let bytes = check(&model, target, Precision::F64);
        assert!(bytes < most, "{bytes}");
    });
}
