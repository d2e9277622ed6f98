//! Every export is built and run. Shaders need the feature `gpu`.

mod black_box;
mod intervals;
mod modes;
mod narrow;
#[cfg(feature = "gpu")]
mod shaders;
mod stand_ins;
mod targets;

use turaco_core::graph::{Binary, Node, Unary};
use turaco_core::{Rows, Silent};
use turaco_export::{Export, ExportOptions, Flagged, Precision, Target, export};
use turaco_model::Model;
use turaco_model::{Answer, Predictor, Request, Truth};

use self::targets::{TARGETS, run, run_batch, run_with};
use crate::model::{BRANCHY, KINDS, Kind, assert_close, imitating, random_model, region, sample};

const ROOT_OR_LINE: &str = "fun (x in [-4, 4]) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }";

fn options(target: Target, precision: Precision) -> ExportOptions {
    ExportOptions { precision: Some(precision), ..ExportOptions::new(target) }
}

fn exported(model: &Model, options: &ExportOptions) -> Export {
    export(model, options, &Silent).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(model: &Model, options: &ExportOptions) -> String {
    export(model, options, &Silent).map(drop).unwrap_err().to_string()
}

fn column(values: &[f64]) -> Rows {
    Rows::from_values(values.to_vec(), 1)
}

/// Runs the checks side by side. A failed one's thread is named after its case.
fn for_each<T: Copy + Send + std::fmt::Debug>(cases: impl IntoIterator<Item = T>, check: impl Fn(T) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            let check = &check;
            std::thread::Builder::new().name(format!("{case:?}")).spawn_scoped(scope, move || check(case)).unwrap();
        }
    });
}

fn for_each_target(check: impl Fn(Target) + Sync) {
    for_each(TARGETS.iter().copied(), check);
}

/// Each target in each precision that it has.
fn for_each_form(check: impl Fn(Target, Precision) + Sync) {
    let forms = TARGETS.iter().flat_map(|&target| Precision::ALL.iter().map(move |&precision| (target, precision)));
    let forms = forms.filter(|(target, precision)| !target.is_shader() || *precision == Precision::F32);
    for_each(forms, |(target, precision)| check(target, precision));
}

fn has_gradient(target: Target) -> bool {
    [Target::C, Target::Rust].contains(&target)
}

#[test]
fn every_kind_of_network_gives_the_models_values_and_gradients_in_every_target() {
    for kind in KINDS {
        let model = random_model(BRANCHY, kind);
        let rows = sample(&model.problem, 300, 5);
        let expected =
            Predictor::new(&model).unwrap().predict(&rows, Request { gradients: true, ..Request::default() }).unwrap();
        for_each_form(|target, precision| {
            let gradient = has_gradient(target);
            let export = exported(&model, &ExportOptions { gradient, ..options(target, precision) });
            let tolerance = if precision == Precision::F64 { 1e-13 } else { 2e-5 };
            assert!(export.summary.deviation.worst < tolerance && export.summary.replaced_networks == 0);
            let outcome = run(&export, &rows);
            assert_eq!(outcome.flags, [0; 300]);
            assert_close(outcome.outputs.values(), expected.outputs.values(), tolerance);
            if gradient {
                let outcome = run_with(&export, &rows, true, "-O1");
                assert_close(outcome.outputs.values(), expected.outputs.values(), tolerance);
                assert_close(outcome.gradients.values(), expected.gradients.as_ref().unwrap().values(), tolerance);
            }
        });
    }
}

#[test]
fn c_survives_fast_maths_and_units_that_are_far_away() {
    let model = random_model("fun (x, y) { return x + y; }", Kind::Kernel);
    let rows = Rows::from_values([0.3, 1e-3, 5.0, 30.0, 52.0, 53.0, 55.0, 1e3].map(|x| [x, 0.5]).concat(), 2);
    let expected =
        Predictor::new(&model).unwrap().predict(&rows, Request { extrapolate: true, ..Request::default() }).unwrap();
    let export = exported(&model, &ExportOptions { flagged: Some(Flagged::Guess), ..ExportOptions::new(Target::C) });
    for flags in ["-O3", "-O3 -ffast-math -march=native"] {
        assert_close(run_with(&export, &rows, false, flags).outputs.values(), expected.outputs.values(), 1e-12);
    }
}

#[test]
fn every_operator_means_in_each_target_what_it_means_here() {
    let source = "fun (x in [-0.9, 0.9], y in [-3, 3], n in {-2, 0, 1, 3}) {
      if (!(x <= 0.5 || y == 0) && y != 1) { s = x - (y - x); } else { s = -(x - y) / (2 * (y + 4)); }
      return s, sin(y), cos(y), tan(x), asin(x), acos(x), atan(y), sinh(y), cosh(y), tanh(40 * y), exp(y), ln(y + 4),
        log1p(x), 1e9 * log1p(1e-9 * x), sqrt(x + 1), floor(y), atan2(x, y), y ^ 3, (y - 4) ^ -2, (x + 0.9) ^ 1.5, 2 ^ y,
        (y - 4) ^ n, (x * x) ^ (n + 2), x - -2 * y, x + -y * -x, log2(y + 4), log10(y + 4), hypot(x, y + 4),
        mod(y, 0.7), mod(x, -0.37), [2, -1, 7, 0.5, 3, 4, 9][y + 3.5];
    }";
    let model = imitating(source, source);
    let graph = &model.problem.graph;
    let nodes: Vec<Node> = graph.ids().map(|id| graph.node(id)).collect();
    assert!(Unary::ALL.iter().all(|op| nodes.iter().any(|node| matches!(node, Node::Unary(used, _) if used == op))));
    assert!(
        Binary::COMPUTED.iter().all(|op| nodes.iter().any(|node| matches!(node, Node::Binary(used, ..) if used == op)))
    );
    let mut rows = sample(&model.problem, 200, 0);
    [[0.0, 0.0, -2.0], [0.5, 0.0, 0.0], [-0.5, 0.0, 1.0], [0.0, -1.0, 3.0], [0.25, 1.0, 0.0]]
        .iter()
        .for_each(|row| rows.push(row));
    let expected = model.problem.run(&rows).unwrap().outputs;
    for_each_form(|target, precision| {
        // The shading languages promise little of their inverse functions.
        let tolerance = if target.is_shader() {
            1e-3
        } else if precision == Precision::F32 {
            1e-5
        } else {
            1e-14
        };
        assert_close(
            run(&exported(&model, &options(target, precision)), &rows).outputs.values(),
            expected.values(),
            tolerance,
        );
    });
}

#[test]
fn routing_is_exact_at_thresholds() {
    let source = "fun (x in [-1, 1], k in {0.1, 0.7}) {
      if (x > 0.1234567891) { y = 1; } else if (x <= -0.3) { y = 2; } else if (x < -0.1) { y = 3; }
      else if (x >= 0.1) { y = 4; } else if (k <= 0.1) { y = 5; } else if (k < 0.7) { y = 6; } else { y = 7; }
      return y;
    }";
    let mut model = imitating(source, "fun (x, k) { return x; }");
    let paths = ["l", "rl", "rrl", "rrrl", "rrrrl", "rrrrrl", "rrrrrr"].iter().zip(1..);
    model.regions = paths.map(|(path, value)| region(path, vec![Answer::Constant(f64::from(value))])).collect();
    for_each_form(|target, precision| {
        let beside = |x: f64| match precision {
            Precision::F64 => [x.next_down(), x, x.next_up()],
            Precision::F32 => [(x as f32).next_down(), x as f32, (x as f32).next_up()].map(f64::from),
        };
        let xs = [0.1234567891, -0.3, -0.1, 0.1].into_iter().flat_map(beside).chain([0.1234568, -1.0, 1.0]);
        let rows = Rows::from_values(xs.flat_map(|x| [x, 0.1, x, 0.7]).collect(), 2);
        let outcome = run(&exported(&model, &options(target, precision)), &rows);
        assert_eq!(outcome.outputs, model.problem.run(&rows).unwrap().outputs);
        assert!(outcome.flags.iter().all(|&flag| flag == 0));
    });
}

#[test]
fn a_flagged_row_is_nan_or_exact_or_a_guess() {
    let source = "fun (x in [-1, 1]) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }";
    let mut model = imitating(source, "fun (x) { return 10 * x; }");
    model.regions.push(region("l", Vec::new()));
    let (rows, nan) = (column(&[-0.5, -2.0, 0.25, 4.0]), f64::NAN);
    let cases = [
        (None, [-5.0, nan, nan, nan], [10.0, nan, nan, nan]),
        (Some(Flagged::Exact), [-5.0, -6.0, 0.5, 2.0], [10.0, 3.0, 1.0, 0.25]),
        (Some(Flagged::Guess), [-5.0, -20.0, nan, nan], [10.0, 10.0, nan, nan]),
    ];
    for_each_target(|target| {
        for (flagged, outputs, gradients) in cases {
            let gradient = has_gradient(target);
            let outcome = run_with(
                &exported(&model, &ExportOptions { flagged, gradient, ..ExportOptions::new(target) }),
                &rows,
                gradient,
                "",
            );
            assert_eq!(outcome.flags, [0, 1, 2, 1]);
            assert_close(outcome.outputs.values(), &outputs, 1e-6);
            assert_close(outcome.gradients.values(), if gradient { &gradients } else { &[] }, 0.0);
        }
    });
}

#[test]
fn an_untaken_branch_poisons_nothing() {
    let mut model = imitating(ROOT_OR_LINE, "fun (x) { return sqrt(x), 3 * x; }");
    let answer = |network| vec![Answer::Network { network, output: 0 }];
    model.regions = vec![region("l", answer(0)), region("r", answer(1))];
    for_each_target(|target| {
        let gradient = has_gradient(target);
        let export = exported(&model, &ExportOptions { gradient, ..ExportOptions::new(target) });
        let outcome = run_with(&export, &column(&[-2.0, 4.0]), gradient, "-O2");
        assert_close(outcome.outputs.values(), &[-6.0, 2.0], 1e-6);
        assert_close(outcome.gradients.values(), if gradient { &[3.0, 0.25] } else { &[] }, 0.0);
    });
}

#[test]
fn nan_in_an_input_a_condition_or_a_result_is_flagged() {
    let source = "fun (x) { if (x < 0.9 && ln(x + 0.999999) < 0) { y = 1; } else { y = 2; } return y; }";
    let mut model = imitating(source, "fun (x) { return sqrt(0.999999 - x); }");
    model.regions.push(region("l", vec![Answer::Constant(1.0)]));
    for target in [Target::C, Target::Rust, Target::Onnx] {
        let outcome = run(&exported(&model, &ExportOptions::new(target)), &column(&[-0.5, 0.5, -1.0, 1.0, f64::NAN]));
        assert_eq!(outcome.flags, [0, 0, 1, 1, 1]);
    }
}

#[test]
fn constants_that_are_zero_or_one_in_f32_alone_are_kept() {
    let source = "fun (x in [0, 1], y in [0, 1]) {
      if (x * 1.00000002 > 1) { z = 1; } else { z = 2; }
      return 1e47 * (1e-47 * sin(3 * x) + 2e-47 - y * 1e-48), 1e8 * (y / 0.99999999 - y), z;
    }";
    let mut model = imitating(source, source);
    model.regions.push(region("l", vec![Answer::Constant(7.0); 3]));
    let rows = Rows::from_values(vec![0.5, 0.25, 0.99999999, 0.5], 2);
    let outcome = run(&exported(&model, &ExportOptions::new(Target::Onnx)), &rows);
    assert_close(outcome.outputs.values(), &[1.5f64.sin() + 1.975, 0.25, 2.0, 7.0, 7.0, 7.0], 1e-7);
}

#[test]
fn a_fixed_or_listed_value_may_arrive_as_a_float() {
    let source = "fun (g in [0.758, 0.758], k in {0.1, 0.7}) { if (k <= 0.1) { y = g; } else { y = 2; } return y; }";
    let mut model = imitating(source, "fun (g, k) { return g + k; }");
    model.regions.push(region("r", vec![Answer::Constant(2.0)]));
    let rows = [0.758f32, 0.1, 0.758, 0.7, 0.758f32.next_up(), 0.1].map(f64::from);
    let (rows, expected) = (Rows::from_values(rows.repeat(20), 2), [0.858, 2.0, f64::NAN].repeat(20));
    for_each_form(|target, precision| {
        let export = exported(&model, &options(target, precision));
        let is_batch = (target, precision) == (Target::C, Precision::F64);
        let outcome = if is_batch { run_batch(&export, &rows, "-O1") } else { run(&export, &rows) };
        assert_eq!(outcome.flags, [0, 0, 1].repeat(20));
        assert_close(outcome.outputs.values(), &expected, if precision == Precision::F64 { 1e-15 } else { 1e-6 });
    });
}

#[test]
fn a_model_with_no_network_exports() {
    let mut model = imitating("fun (x, unused) { return 5; }", "fun (x, unused) { return x; }");
    model.regions[0].answers = vec![Answer::Constant(5.0)];
    for &target in TARGETS {
        let export = exported(&model, &ExportOptions { flagged: Some(Flagged::Exact), ..ExportOptions::new(target) });
        assert_eq!(run(&export, &Rows::filled(2, 2, 0.5)).outputs.values(), [5.0; 2]);
    }
}

#[test]
fn names_stay_in_comments() {
    let mut model = imitating(
        "fun (int, double, out) { float = int + double * out; return float; }",
        "fun (a, b, c) { return a; }",
    );
    let hostile = "*/ $0 \"\n#error\r\u{2028}\u{85}\u{202e}??/ \\";
    (model.problem.source.name, model.problem.inputs[2].name) = (hostile.to_owned(), hostile.to_owned());
    for_each_target(|target| {
        let export =
            exported(&model, &ExportOptions { name: Some("Route_2".to_owned()), ..ExportOptions::new(target) });
        assert_eq!(run(&export, &Rows::filled(1, 3, 0.5)).outputs.values(), [0.5]);
    });
}

#[test]
fn what_a_target_cannot_have_is_refused() {
    let mut model = imitating(ROOT_OR_LINE, ROOT_OR_LINE);
    let named = [
        (Target::C, "expf"),
        (Target::C, "int"),
        (Target::Rust, "match"),
        (Target::Glsl, "vec3"),
        (Target::Wgsl, "loop"),
    ];
    for (target, name) in named.into_iter().chain([(Target::C, "a;b"), (Target::Glsl, "gl"), (Target::Wgsl, "a__b")]) {
        let options = ExportOptions { name: Some(name.to_owned()), ..ExportOptions::new(target) };
        assert!(refusal(&model, &options).contains("cannot be named"), "{name}");
    }
    assert!(refusal(&model, &options(Target::Glsl, Precision::F64)).contains("shaders compute in f32"));
    assert!(
        refusal(&model, &ExportOptions { gradient: true, ..ExportOptions::new(Target::Onnx) }).contains("c and rust")
    );
    model.truth = Truth::Outside;
    let exact = ExportOptions { flagged: Some(Flagged::Exact), ..ExportOptions::new(Target::C) };
    assert!(refusal(&model, &exact).contains("outside labels"));
}

#[test]
fn routing_leaves_out_what_only_the_outputs_need() {
    let source = "fun (x) { y = cosh(x); if (sin(x) < 0) { y = 2 * y; } if (atan(x) < 0.5) { y = y + 1; } return y; }";
    let mut model = imitating(source, "fun (x) { return x; }");
    model.regions.extend(["ll", "lr"].map(|path| region(path, vec![Answer::Constant(1.0)])));
    let text = String::from_utf8(exported(&model, &ExportOptions::new(Target::C)).bytes).unwrap();
    assert!(text.contains("sin(") && !text.contains("cosh(") && !text.contains("atan("), "{text}");
}
