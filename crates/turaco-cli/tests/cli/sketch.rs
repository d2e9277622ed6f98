//! Programs that leave parts to `unknown`, and programs with a period.

use crate::sandbox::Sandbox;

const INPUTS: &str = "fun (x, a in [1, 4], b in [1, 4], c in [0, 3], w)";
const SKETCH: &str = "if (w > 0) { y = x * unknown(a / b) + unknown(c); } else { y = unknown(x + 2 * w); } return y;";
const TRUTH: &str = "if (w > 0) { y = x * sin(2 * a / b) + cos(2 * c); } else { y = sin(2 * x + 4 * w); } return y;";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sketch.t", format!("{INPUTS} {{ {SKETCH} }}")).write("truth.t", format!("{INPUTS} {{ {TRUTH} }}"));
    sandbox
}

#[test]
fn a_sketch_is_learnt_faster_than_its_branches_alone_and_then_goes_anywhere() {
    let sandbox = sandbox();
    let all = "unknown(x, a, b, c, w)";
    sandbox.write("bare.t", format!("{INPUTS} {{ y = w > 0 ? {all} : {all}; return y; }}"));
    sandbox.ok("turaco sample truth.t --budget 500 --strategy frequency --seed 9 -o test.csv");
    let [bare, sketch] = ["bare", "sketch"].map(|name| {
        sandbox.ok(&format!("turaco fit {name}.t --budget 80 --simulator 'turaco run truth.t --inputs -' -o {name}"));
        sandbox.json(&format!("turaco eval {name} --data test.csv"))["error"].as_f64().unwrap()
    });
    assert!(sketch < 0.01 && 10.0 * sketch < bare, "{sketch} against {bare}");
    assert!(
        sandbox.json("turaco fit sketch.t --data test.csv --budget 99 --report r.html -o m")["error"].as_f64()
            < Some(0.01)
    );
    for target in ["c", "rust", "onnx", "glsl", "wgsl"] {
        sandbox.ok(&format!("turaco export sketch --to {target} -o exported.{target}"));
    }
    sandbox.refuses("turaco export sketch --to c --flagged exact -o exact.c", "--flagged");
}

#[test]
fn a_sketch_gives_inputs_and_a_shape_but_no_labels() {
    let sandbox = sandbox();
    let cause = "only labels can tell its `unknown` on line 1; fit it with labels from --data or --simulator";
    for command in ["run sketch.t x=0 a=1 b=1 c=0 w=1", "fit sketch.t -o m", "fit sketch.t --budget 9 -o m"] {
        sandbox.refuses(&format!("turaco {command}"), cause);
    }
    sandbox.refuses("turaco compare sketch.t --budgets 10,20 -o results", cause);
    assert!(sandbox.ok("turaco analyze sketch.t").stdout.contains("only labels can tell `unknown(a / b)`"));
    sandbox.ok("turaco sample sketch.t --budget 20 -o x.csv");
    assert_eq!((sandbox.read("x.csv").lines().next(), sandbox.numbers("x.csv", "w").len()), (Some("x,a,b,c,w"), 20));
}

#[test]
fn a_sketch_is_printed_with_each_call_whole() {
    let sandbox = Sandbox::new();
    let call = format!("unknown({}, unknown(x))", (0..20).map(|at| format!("v[{at}]")).collect::<Vec<_>>().join(", "));
    sandbox.write(
        "p.t",
        "fun g(z) { return unknown(z); } fun (x, v[20]) { return unknown(v, g(x)) + g(x) * unknown(x); }",
    );
    sandbox.ok("turaco convert p.t -o q.t; turaco convert q.t -o r.t");
    let printed = sandbox.read("q.t");
    assert!(printed.contains(&call.replace("unknown(x)", "t1")) && printed.contains("t1 * unknown(x)"), "{printed}");
    assert_eq!(printed, sandbox.read("r.t"));
}

#[test]
fn no_condition_may_read_an_unknown() {
    let sandbox = Sandbox::new();
    let bodies = [
        "if (2 * u > x) { u = 1; }",
        "u = max(u, 0);",
        "u = select(u > 0, x, 1);",
        "assume(u > 0);",
        "repeat (3) { if (u < 0) { break; } u += 1; }",
    ];
    for body in bodies {
        sandbox.write("p.t", format!("fun (x) {{ u = unknown(x); {body} return u; }}"));
        sandbox.refuses("turaco analyze p.t", "branches on a value of `unknown`");
    }
    sandbox.write("p.t", "fun unknown(z) { return 2 * z; } fun (x) { return max(unknown(x), 0); }");
    assert_eq!(sandbox.json("turaco run p.t x=0.25")["outputs"][0], 0.5);
}

#[test]
fn the_ends_of_an_angle_agree_unless_the_labels_differ_there() {
    let sandbox = Sandbox::new();
    let program = "fun (t in [0, 2 * pi], r in [0, 1]) { y = exp(r * cos(t)) * sin(2 * t + r); return y; }";
    sandbox.write("p.t", program).write("drift.t", program.replace("return", "y += 0.2 * t; return"));
    sandbox.write("ends.csv", format!("t,r\n0,0.6\n{},0.6\n", std::f64::consts::TAU));
    let ends = |options: &str| {
        sandbox.ok(&format!("turaco fit p.t {options} -o m && turaco predict m --inputs ends.csv -o y.csv"));
        sandbox.numbers("y.csv", "y")
    };
    let (truth, own) = (0.6f64.exp() * 0.6f64.sin(), ends("--budget 60"));
    assert!((own[0] - own[1]).abs() < 1e-7 && (own[0] - truth).abs() < 0.02, "{own:?}");
    let drifting = ends("--budget 120 --simulator 'turaco run drift.t --inputs -'");
    assert!((drifting[1] - drifting[0] - 0.2 * std::f64::consts::TAU).abs() < 0.05, "{drifting:?}");
}
