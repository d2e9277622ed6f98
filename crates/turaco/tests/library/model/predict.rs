use turaco_core::Rows;
use turaco_core::graph::{Comparison, Node};
use turaco_model::Model;
use turaco_model::{Answer, Flag, Prediction, Predictor, Request, Truth};

use super::{BRANCHY, KINDS, Kind, assert_close, imitating, plain, random_model, region, sample};

const ALL: Request = Request { extrapolate: false, gradients: true, paths: true };

fn predict(model: &Model, values: &[f64], request: Request) -> Prediction {
    Predictor::new(model).unwrap().predict_values(values, request).unwrap()
}

#[test]
fn batches_single_rows_and_threads_all_give_the_documented_values() {
    for kind in KINDS {
        let model = random_model(BRANCHY, kind);
        let (predictor, inputs) = (Predictor::new(&model).unwrap(), sample(&model.problem, 9001, 2));
        let prediction = predictor.predict(&inputs, ALL).unwrap();
        assert!(prediction.flags.iter().all(Option::is_none));
        assert_eq!(prediction.paths.unwrap().of_row, model.problem.route(&inputs).of_row);
        for (row, outputs) in inputs.iter().zip(prediction.outputs.iter()).step_by(37) {
            assert_close(outputs, &plain(&model, row), 1e-13);
            let mut alone = [0.0; 2];
            assert_eq!(predictor.predict_row(row, &mut alone, false).unwrap(), None);
            assert_eq!(alone, outputs);
        }
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let again = one_thread.install(|| predictor.predict(&inputs, Request::default())).unwrap();
        assert_eq!(again.outputs, prediction.outputs);
    }
}

#[test]
fn gradients_match_differences_of_the_surrogate() {
    for kind in KINDS {
        let model = random_model(BRANCHY, kind);
        let inputs = sample(&model.problem, 100, 3);
        let gradients = predict(&model, inputs.values(), ALL).gradients.unwrap();
        for (row, gradient) in inputs.iter().zip(gradients.iter()) {
            for input in 0..2 {
                let [above, below] = [1e-6, -1e-6].map(|step| {
                    let mut row = row.to_vec();
                    row[input] += step;
                    plain(&model, &row)
                });
                let differences = [0, 1].map(|output| (above[output] - below[output]) / 2e-6);
                assert_close(&[gradient[input], gradient[3 + input]], &differences, 1e-7);
            }
        }
    }
}

#[test]
fn a_flagged_row_is_exact_or_empty_and_a_guess_only_on_request() {
    let source = "fun (x in [-1, 1]) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }";
    let mut model = imitating(source, "fun (x) { return 10 * x; }");
    model.regions.push(region("l", Vec::new()));
    let rows = [-0.5, -2.0, 0.25, 4.0, f64::NAN, f64::NEG_INFINITY];
    let (outside, untrained, nan) = (Some(Flag::OutsideDomain), Some(Flag::UntrainedPath), f64::NAN);
    let flags = [None, outside, untrained, outside, outside, outside];
    let check = |model: &Model, extrapolate: bool, outputs: [f64; 6], gradients: [f64; 6]| {
        let prediction = predict(model, &rows, Request { extrapolate, ..ALL });
        assert_eq!(prediction.flags, flags);
        assert_close(prediction.outputs.values(), &outputs, 0.0);
        assert_close(prediction.gradients.unwrap().values(), &gradients, 0.0);
    };
    check(&model, false, [-5.0, -6.0, 0.5, 2.0, nan, nan], [10.0, 3.0, 1.0, 0.25, nan, nan]);
    check(&model, true, [-5.0, -20.0, 0.5, 2.0, nan, nan], [10.0, 10.0, 1.0, 0.25, nan, nan]);
    model.truth = Truth::Outside;
    check(&model, false, [-5.0, nan, nan, nan, nan, nan], [10.0, nan, nan, nan, nan, nan]);
    check(&model, true, [-5.0, -20.0, 2.5, 40.0, nan, nan], [10.0, 10.0, 10.0, 10.0, nan, nan]);
}

#[test]
fn a_row_outside_the_choices_or_the_constraint_or_without_a_path_is_outside_the_domain() {
    let source = "fun (x, k in {1, 3}) { if (ln(x + 0.5) > 0) { y = 1; } else { y = 2; } return y; }";
    let mut model = imitating(source, "fun (x, k) { return x; }");
    model.regions.push(region("l", vec![Answer::Constant(1.0)]));
    let graph = &mut model.problem.graph;
    let (x, most) = (graph.push(Node::Input(0)), graph.number(0.9));
    model.problem.constraint = Some(graph.push(Node::Compare(Comparison::Less, x, most)));
    let flags = predict(&model, &[0.8, 3.0, 0.0, 1.0, 0.0, 2.0, 0.95, 1.0, -0.75, 1.0], ALL).flags;
    assert_eq!(flags.iter().map(Option::is_some).collect::<Vec<_>>(), [false, false, true, true, true]);
}

#[test]
fn a_fixed_or_listed_value_may_arrive_as_a_float() {
    let source =
        "fun (g in [0.758, 0.758], k in {0.1, 0.7, 16777217}) { if (k <= 0.1) { y = g; } else { y = 2; } return y; }";
    let mut model = imitating(source, "fun (g, k) { return g + k; }");
    model.regions.push(region("r", vec![Answer::Constant(2.0)]));
    let [g, k] = [0.758f32, 0.1].map(f64::from);
    let prediction = predict(&model, &[g, k, 0.758, k, g.next_up(), 0.1, 0.758, 16777216.0], ALL);
    assert_eq!(prediction.flags, [None, None, Some(Flag::OutsideDomain), Some(Flag::OutsideDomain)]);
    assert_eq!(prediction.outputs.values()[..2], [0.758 + 0.1; 2]);
    assert_eq!(prediction.paths.unwrap().name(0), "l");
    assert_eq!(Predictor::new(&model).unwrap().predict_row(&[g, k], &mut [0.0], false).unwrap(), None);
}

#[test]
fn a_surrogate_with_no_finite_value_is_flagged() {
    let model = imitating("fun (x) { return x; }", "fun (x) { return sqrt(x); }");
    let prediction = predict(&model, &[0.25, -0.25], Request::default());
    assert_eq!(prediction.outputs.values(), [0.5, -0.25]);
    assert_eq!(prediction.flags, [None, Some(Flag::OutsideDomain)]);
}

#[test]
fn pooled_paths_cost_no_routing() {
    let source = "fun (x) { repeat (80) { if (x < 0) { x = sin(9 * x); } else { x = cos(9 * x); } } return x; }";
    let mut model = imitating(source, "fun (x) { return x; }");
    // Two comparisons with the range, and one weight. A scale of 1 and an offset of 0 take nothing.
    assert_eq!(model.cost().unwrap(), 2 + 2);
    let path = model.problem.route(&Rows::from_values(vec![0.3], 1)).distinct[0].clone();
    model.regions.push(region(path.as_str(), vec![Answer::Constant(7.0)]));
    assert!(model.cost().unwrap() > 80 * 20);
    assert_eq!(predict(&model, &[0.3, 0.5], ALL).outputs.values(), [7.0, 0.5]);
}

#[test]
fn a_wrong_width_names_the_inputs() {
    let predictor = Predictor::new(&random_model(BRANCHY, Kind::Kernel)).unwrap();
    let errors = [
        predictor.predict(&Rows::filled(3, 2, 0.0), ALL).map(drop),
        predictor.predict_values(&[0.0; 4], ALL).map(drop),
        predictor.predict_row(&[0.0; 4], &mut [0.0; 2], false).map(drop),
    ];
    assert!(errors.iter().all(|error| error.as_ref().unwrap_err().to_string().contains("x, re, mode")));
    assert!(predictor.predict(&Rows::new(3), ALL).unwrap().outputs.is_empty());
}

#[test]
fn cost_counts_the_operations_of_the_program() {
    assert_eq!(turaco_front::parse("fun (x, y) { return (2 * 3) * x + exp(y) / x; }").unwrap().cost(), 1 + 1 + 20 + 4);
}
