//! `turaco analyze`

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn column(result: &Value, key: &str) -> Value {
    result["paths"].as_array().unwrap().iter().map(|path| path[key].clone()).collect()
}

#[test]
fn the_split_of_section_2() {
    let line = "turaco analyze luminance.t --beta 1 --frequencies ll=0.5,rl=0.1,rr=0.4 --budget 1000";
    let result = Sandbox::new().json(line);
    assert_eq!(column(&result, "path"), json!(["ll", "rl", "rr"]));
    assert_eq!(column(&result, "samples"), json!([393, 143, 464]));
    assert_eq!(result["absent"], json!([{ "start": "lr", "is_whole": true, "reason": "impossible" }]));
}

#[test]
fn published_rules_are_labelled_as_no_bound() {
    let sandbox = Sandbox::new();
    let table = sandbox.ok("turaco analyze shader.t --beta 1 --published").stdout;
    assert!(table.contains("not a bound") && table.contains("6210"), "{table}");
    sandbox.refuses("turaco analyze shader.t --published", "--beta");
}

#[test]
fn an_unbounded_complexity_is_null_and_explained() {
    let result = Sandbox::new().json("turaco analyze pipe.t --beta 1");
    assert_eq!(column(&result, "complexity"), json!([null, null, null]));
    assert!(result["paths"][0]["divergence"].as_str().unwrap().contains("`64 / reynolds` on line 3"));
}

#[test]
fn many_paths_leave_the_listing_short() {
    let sandbox = Sandbox::new();
    for line in ["turaco analyze thermostat.t", "turaco analyze thermostat.t --budget 200"] {
        let table = sandbox.ok(line).stdout;
        assert!(table.lines().count() < 50 && table.contains("Pooled in `rest`"), "{table}");
    }
}

#[test]
fn one_path_is_shown_as_source_that_runs() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco analyze luminance.t --path rr > day.t");
    assert_eq!(sandbox.json("turaco run day.t sun=0.5 glow=0.25")["outputs"], json!([0.625]));
    assert!(sandbox.ok("turaco analyze luminance.t --path lr").stdout.contains("Cannot occur"));
    sandbox.refuses("turaco analyze luminance.t --path up", "made of l and r");
}

#[test]
fn paths_that_compute_the_same_function_are_told() {
    let sandbox = Sandbox::new();
    sandbox.write("same.t", "fun (x, y) { if (x < 0) { a = y; } else { a = x * y; } b = y * y; return a, b; }");
    let shapes = column(&sandbox.json("turaco analyze same.t"), "shape");
    assert_ne!(shapes[0][0]["function"], shapes[1][0]["function"]);
    assert_eq!((&shapes[0][1], &shapes[0][1]["inputs"]), (&shapes[1][1], &json!(["y"])));
}

#[test]
fn a_workload_gives_the_frequencies() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "glow,sun\n1,-1\n2,-0.5\n3,-0.5\n4,0.5\n");
    let result = sandbox.json("turaco analyze luminance.t --workload rows.csv");
    assert_eq!(column(&result, "frequency"), json!([0.75, 0.25]));
    let table = sandbox.ok("turaco analyze luminance.t --workload rows.csv --budget 9").stdout;
    assert!(table.contains("Not in the workload: rl") && table.contains("only 4 distinct rows"), "{table}");
}
