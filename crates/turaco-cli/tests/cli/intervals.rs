//! Intervals and guards, on a model that is given them here, so that the right values are known.

use turaco_core::graph::{Comparison, Node};
use turaco_model::{Answer, Flag, Guard, Intervals, Model};

use crate::sandbox::Sandbox;

/// `old` has no intervals. `model` gives 7 ± 1.96 at 95%, and has no data above 0.5.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp '{}'/tests/format-1/kernel.safetensors old", env!("CARGO_MANIFEST_DIR")));
    sandbox.write("f.t", "fun (x in [0, 1]) { y = 7; return y; }").ok("turaco fit f.t --budget 5 -o model");
    let mut model = Model::load(&sandbox.path("model")).unwrap();
    let deviations = vec![vec![Answer::Constant(1.0)]];
    model.intervals = Some(Intervals { deviations, tails: vec![Intervals::NORMAL] });
    let graph = &mut model.problem.graph;
    let (x, least) = (graph.push(Node::Input(0)), graph.number(0.5));
    model.guards = vec![Guard { condition: graph.push(Node::Compare(Comparison::Less, least, x)), flag: Flag::NoData }];
    model.save(&sandbox.path("model")).unwrap();
    sandbox.write("rows.csv", "x,y\n0.1,8\n0.2,9\n0.3,6\n0.4,7\n0.9,7\n");
    sandbox
}

#[test]
fn predict_gives_the_ends_and_counts_the_flags_and_eval_the_coverage() {
    let sandbox = sandbox();
    let counts = sandbox.json("turaco predict model --inputs rows.csv --interval 0.95 -o out.csv");
    assert_eq!([&counts["rows"], &counts["no_data"], &counts["simulator_fails"]], [5, 1, 0]);
    assert!(sandbox.read("out.csv").starts_with("path,y,flag,y_low,y_high\n"));
    assert_eq!(sandbox.cells("out.csv", "flag")[3..], ["", "no-data"]);
    let [low, high] = ["y_low", "y_high"].map(|column| sandbox.numbers("out.csv", column));
    assert!((low[0] - 5.040036).abs() < 1e-6 && (high[0] - 8.959964).abs() < 1e-6, "{low:?} {high:?}");
    assert_eq!([low[4], high[4]], [7.0; 2]);

    sandbox.write("ends.t", "fun (y_low, y_high) { width = y_high - y_low; return width; }");
    sandbox.ok("turaco predict model --inputs rows.csv --interval 0.95 -o out.parquet");
    sandbox.ok("turaco run ends.t --inputs out.parquet -o widths.csv");
    assert_eq!(sandbox.numbers("widths.csv", "width")[0], high[0] - low[0]);
    assert_eq!(sandbox.json("turaco eval model --data rows.csv")["coverage"], 0.75);
}

#[test]
fn a_bad_level_and_a_model_without_intervals_are_refused() {
    let sandbox = sandbox();
    assert!(sandbox.run("turaco predict model --inputs rows.csv --interval 95").stderr.contains("between 0 and 1"));
    sandbox.refuses("turaco predict old --inputs rows.csv --interval 0.9", "has no intervals");
    sandbox.refuses("turaco export old --to c --interval 0.9 -o old.c", "has no intervals");
    assert!(sandbox.json("turaco eval old")["coverage"].is_null());
}
