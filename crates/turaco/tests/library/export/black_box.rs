//! A model with no program does all that another does, except to stand in for its own truth.

use turaco::{Goal, Labelled, Labels, Wanted};
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::graph::Node;
use turaco_core::{ErrorKind, Problem, Rows, Silent};
use turaco_model::{Answer, Body, Flag, Link, Model, Network, OutputScale, Predictor, Request, Truth};
use turaco_nn::{Activation, Layer, Mlp};

use super::targets::run;
use super::{exported, for_each_form, options};
use crate::model::{assert_close, region};

/// `1 + 2 a - b`, under names that would break out of a careless comment.
fn plane() -> Model {
    let mut problem = Problem::black_box("rig */ 7", &["inlet temp (K)", "b\\"], &["lift\n#error"]).unwrap();
    problem.set_domain("inlet temp (K)", "loguniform(1, 10)").unwrap();
    problem.set_range("b\\", -1.0, 1.0).unwrap();
    let layers = vec![Layer { weights: vec![2.0, -1.0], biases: vec![1.0] }];
    let network = Network {
        inputs: [0, 1].map(|column| problem.graph.push(Node::Input(column))).to_vec(),
        body: Body::Mlp(Mlp { activation: Activation::Relu, layers }),
        outputs: vec![OutputScale::new(0.0, 1.0, Link::Identity)],
    };
    let regions = vec![region("", vec![Answer::Network { network: 0, output: 0 }])];
    Model { regions, networks: vec![network], ..Model::new(problem, Truth::Outside) }
}

#[test]
fn a_model_with_no_program_is_saved_sampled_run_and_exported() {
    let model = Model::from_bytes(&plane().to_bytes().unwrap()).unwrap();
    assert!(!model.problem.has_prior() && model.problem.column_names() == plane().problem.column_names());
    let mut rows = model.test_rows(50, 0).unwrap();
    let mut expected: Vec<f64> = rows.iter().map(|row| 1.0 + 2.0 * row[0] - row[1]).collect();
    rows.push(&[11.0, 0.0]);
    expected.push(f64::NAN);

    let prediction = Predictor::new(&model).unwrap().predict(&rows, Request::default()).unwrap();
    assert_close(prediction.outputs.values(), &expected, 1e-14);
    assert_eq!(prediction.flags[49..], [None, Some(Flag::OutsideDomain)]);
    for_each_form(|target, precision| {
        let outcome = run(&exported(&model, &options(target, precision)), &rows);
        assert_close(outcome.outputs.values(), &expected, 1e-5);
    });
}

#[test]
fn a_black_box_has_one_path_and_nothing_to_run() {
    let mut model = plane();
    let analysis = analyze(&model.problem, &AnalysisOptions::default(), &Silent).unwrap();
    assert!(matches!(&analysis.paths[..], [path] if path.frequency == 1.0 && path.complexity.is_none()));
    assert_eq!(analysis.plan(Default::default(), 30).unwrap().strata[0].samples, 30);
    assert_eq!(model.problem.run(&Rows::from_values(vec![2.0, 0.0], 2)).unwrap_err().kind(), ErrorKind::Options);
    model.truth = Truth::Program;
    assert_eq!(model.check().unwrap_err().kind(), ErrorKind::Model);

    let refused = |inputs: &[&str], outputs: &[&str]| Problem::black_box("f", inputs, outputs).is_err();
    assert!(refused(&[], &["y"]) && refused(&["x"], &["x"]) && refused(&[" "], &["y"]));

    // Only a simulator can name the outputs later.
    let mut unnamed = Problem::black_box("f", &["x"], &[""; 0]).unwrap();
    unnamed.set_range("x", 0.0, 1.0).unwrap();
    let labelled = Labelled::from_tables(&[], &unnamed, Wanted::Labelled, &Silent).unwrap();
    let labels = Labels::Table { labelled: &labelled, ranges_are_set: true };
    let refusal = turaco::fit(&unnamed, labels, AnalysisOptions::default(), &Goal::budget(9), &Silent).err().unwrap();
    assert!(refusal.to_string().contains("has no outputs"), "{refusal}");
}
