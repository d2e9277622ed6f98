//! `fit`, `predict`, `eval` and `sample`, with the program's own labels.

use crate::sandbox::Sandbox;

const THREE_PATHS: &str =
    "fun (x) { if (x < -0.5) { y = sin(x); } else if (x < 0.5) { y = x * x; } else { y = exp(x); } return y; }";

/// Fits `source`, and predicts `table` with gradients into `y.csv`.
fn predicted(source: &str, options: &str, table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", source).write("x.csv", table).ok(&format!("turaco fit p.t {options} -o m"));
    sandbox.ok("turaco predict m --inputs x.csv -o y.csv --gradient");
    sandbox
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn a_fit_reports_what_eval_finds() {
    let sandbox = Sandbox::new();
    let fit = sandbox.json("turaco fit pipe.t --budget 60 -o m");
    let samples: u64 = fit["paths"].as_array().unwrap().iter().map(|path| path["samples"].as_u64().unwrap()).sum();
    assert_eq!((fit["labels"].as_u64(), samples, fit["error_is_estimate"].as_bool()), (Some(60), 60, Some(false)));
    let eval = sandbox.json("turaco eval m --seed 1");
    let (reported, found) = (fit["error"].as_f64().unwrap(), eval["error"].as_f64().unwrap());
    assert!(reported < 0.01 && (0.8..1.25).contains(&(found / reported)), "{reported} and {found}");
    assert_eq!(eval["paths"].as_array().unwrap().len(), 3);
    assert!(sandbox.ok("turaco eval m").stdout.contains("The worst input is reynolds="));
}

#[test]
fn gradients_are_in_the_users_units() {
    let sandbox = predicted(
        "fun (x in [0, 1000], y in [0, 0.001]) { z = 2*x + 3*y; return z; }",
        "--budget 30",
        "y,x\n0.0005,400\n",
    );
    assert_eq!(sandbox.read("y.csv").lines().next(), Some("path,z,flag,dz/dx,dz/dy"));
    assert_near(&[sandbox.numbers("y.csv", "dz/dx"), sandbox.numbers("y.csv", "dz/dy")].concat(), &[2.0, 3.0], 0.01);
}

#[test]
fn gradients_match_differences_of_the_surrogate() {
    for learner in ["kernel", "mlp", "paper --steps 200"] {
        let table = "x,y\n0.3,0.2\n0.299999,0.2\n0.300001,0.2\n";
        let sandbox =
            predicted("fun (x, y) { z = x*x + 3*y; return z; }", &format!("--budget 40 --learner {learner}"), table);
        let values = sandbox.numbers("y.csv", "z");
        assert_near(&sandbox.numbers("y.csv", "dz/dx")[..1], &[(values[2] - values[1]) / 2e-6], 1e-3);
    }
}

#[test]
fn an_untaken_branch_poisons_nothing() {
    let sandbox = predicted(
        "fun (x in [-3, 3]) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }",
        "--budget 30",
        "x\n-2\n",
    );
    assert_near(&[sandbox.numbers("y.csv", "y"), sandbox.numbers("y.csv", "dy/dx")].concat(), &[-6.0, 3.0], 1e-5);
}

#[test]
fn a_constant_is_exact() {
    let sandbox =
        predicted("fun (x in [-2, 2]) { if (x < 0) { y = 5; } else { y = x; } return y; }", "--budget 20", "x\n-1\n");
    assert_eq!(sandbox.numbers("y.csv", "y"), [5.0]);
    assert!(sandbox.json("turaco eval m")["error"].as_f64().unwrap() < 1e-4);
}

#[test]
fn a_starved_fit_is_usable() {
    let sandbox = predicted(THREE_PATHS, "--budget 2", "x\n-0.7\n0\n0.7\n");
    assert!(sandbox.numbers("y.csv", "y").iter().all(|value| value.is_finite()));
    let fit = sandbox.json("turaco fit p.t --budget 3 --strategy uniform -o m");
    assert!(fit["paths"].as_array().unwrap().iter().all(|path| path["estimated_error"].is_null()), "{fit}");
}

#[test]
fn a_path_without_samples_is_flagged() {
    let sandbox = predicted(THREE_PATHS, "--budget 20 --frequencies l=1,rr=1", "x\n-0.7\n0.25\n");
    assert_eq!(sandbox.cells("y.csv", "flag"), ["", "untrained-path"]);
    assert_eq!(sandbox.numbers("y.csv", "y")[1], 0.0625);
    let told = sandbox.ok("turaco fit p.t --budget 20 --frequencies l=1,rr=1 -o m").stdout;
    assert!(told.contains("No labels went to 1 path (rl)"), "{told}");
}

#[test]
fn a_row_outside_the_domain_is_flagged_and_exact_without_the_source() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", "reynolds,roughness\n100,0.001\n").ok("turaco fit pipe.t --budget 40 -o m && rm pipe.t");
    let outcome = sandbox.ok("turaco predict m --inputs x.csv");
    assert_eq!(outcome.stdout, "path,friction,flag\nl,0.64,outside-domain\n");
    assert!(outcome.stderr.contains("flagged 1 row as outside the domain"));
    sandbox.ok("turaco predict m --inputs x.csv --extrapolate -o y.csv");
    assert!(sandbox.numbers("y.csv", "friction") != [0.64] && sandbox.cells("y.csv", "flag") == ["outside-domain"]);
}

#[test]
fn a_seed_fixes_the_bytes_at_any_thread_count() {
    let sandbox = Sandbox::new();
    let model = |options: &str| {
        sandbox.ok(&format!("turaco fit pipe.t --budget 50 {options} -o m"));
        std::fs::read(sandbox.path("m")).unwrap()
    };
    let first = model("--seed 7 --threads 1");
    assert!(first == model("--seed 7 --threads 2") && first != model("--seed 8"));
}

#[test]
fn a_sample_follows_the_plan_and_holds_the_programs_values() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "turaco sample pipe.t --budget 50 --strategy optimal -o d.csv && turaco run pipe.t --inputs d.csv -o y.csv",
    );
    assert_eq!(sandbox.cells("d.csv", "friction"), sandbox.cells("y.csv", "friction"));
    let paths = sandbox.cells("y.csv", "path");
    for path in sandbox.json("turaco analyze pipe.t --budget 50 --strategy optimal")["paths"].as_array().unwrap() {
        assert_eq!(path["samples"], paths.iter().filter(|name| path["path"] == **name).count());
    }
}

#[test]
fn a_very_rare_path_is_sampled() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x) { if (x > 0.5 && x < 0.500000001) { y = 1 + x; } else { y = sin(x); } return y; }");
    sandbox.ok("turaco sample p.t --budget 10 --strategy uniform -o d.csv");
    assert_eq!(sandbox.numbers("d.csv", "x").iter().filter(|&&x| x > 0.5 && x < 0.500000001).count(), 5);
}

#[test]
fn mistakes_are_named_and_leave_the_old_model() {
    let sandbox = Sandbox::new();
    sandbox.write("m", "old");
    sandbox.refuses("turaco fit pipe.t --budget 30 --learner paper --lr 1e30 -o m", "training diverged");
    sandbox.refuses("turaco fit pipe.t --simulator cat -o m", "budget");
    sandbox.refuses("turaco fit pipe.t --budget 0 -o m", "1 or more");
    sandbox.refuses("turaco fit pipe.t --budget 9 --learner forest -o m", "possible values: auto, kernel, mlp, paper");
    sandbox.refuses("turaco fit pipe.t --budget 9 --frequencies lx=1 -o m", "`lx` is not a path");
    sandbox.refuses("turaco fit pipe.t --budget 9 --jobs 2 -o m", "--simulator");
    sandbox.refuses("turaco fit pipe.t --budget 9 -o pipe.t", "would replace pipe.t");
    sandbox.refuses("turaco fit pipe.t --budget 9 -o m --report m", "would replace m");
    sandbox.refuses("turaco predict m --inputs pipe.t", "model");
    sandbox.refuses("turaco fit pipe.t --budget 9 -o n && turaco fit n --budget 9 -o m", "n is a binary file");
    assert_eq!(sandbox.read("m"), "old");
}
