//! The goals of `fit`, its exit code 3, and its verdict on speed.

use crate::sandbox::Sandbox;

#[test]
fn a_fit_with_no_goal_holds_the_default_tolerance() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x in [0, 20]) { y = exp(x); return y; }");
    let result = sandbox.json("turaco fit p.t -o m --report m.html");
    assert!(result["tolerance"] == 1e-4 && result["met"] == true && result["worst"].as_f64().unwrap() <= 1e-4);
    assert!(sandbox.read("m.html").contains("Worst error"));

    let told = sandbox.ok("turaco fit p.t --tolerance 1e-8 --relative -o m").stdout;
    assert!(told.lines().next().unwrap().contains("than the program") && told.contains("of the true value"), "{told}");
    let inputs: Vec<f64> = (0..=200).map(|step| f64::from(step) / 10.0).collect();
    sandbox.write("x.csv", inputs.iter().fold("x\n".to_owned(), |text, x| format!("{text}{x}\n")));
    sandbox.ok("turaco predict m --inputs x.csv -o y.csv");
    assert!(sandbox.cells("y.csv", "flag").iter().all(String::is_empty));
    assert!(sandbox.numbers("y.csv", "y").iter().zip(inputs).all(|(y, x)| (y / x.exp() - 1.0).abs() <= 1e-8));
}

#[test]
fn a_goal_that_is_missed_saves_the_model_and_exits_with_3() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x in [0, 1], z in [0, 1]) { y = sin(300 * x * z); return y; }");
    for (goal, cause) in [("--target-error 1e-6 --budget 20", "misses the target"), ("--max-size 8kB", "tolerance")] {
        let outcome = sandbox.run(&format!("rm -f m; turaco fit p.t {goal} -o m --json --quiet"));
        assert!(outcome.code == Some(3) && outcome.stderr.contains(cause), "{goal}: {}", outcome.stderr);
        assert!(outcome.stdout.contains("\"met\": false"));
        sandbox.ok("printf 'x,z\\n0.5,0.5\\n' | turaco predict m --inputs -");
    }
    assert!(sandbox.path("m").metadata().unwrap().len() <= 8000);
}

#[test]
fn options_that_contradict_the_goal_are_refused() {
    let sandbox = Sandbox::new();
    let cases = [
        ("--tolerance 1e-3 --budget 9", "--budget does not apply"),
        ("--tolerance 1e-3 --target-error 1e-3", "--target-error does not apply"),
        ("--learner mlp", "give --budget or --target-error"),
        ("--tolerance 1e-3 --frequencies l=1", "--frequencies does not apply"),
        ("--tolerance 1e-3 --simulator cat", "--tolerance is for a fit to a tolerance"),
        ("--budget 9 --max-size 1MB", "--max-size is for a fit to a tolerance"),
        ("--tolerance 1e-3 --bounds friction=0..", "--bounds does not apply to a fit to a tolerance"),
        ("--budget 9 --precision f32", "--precision is for a fit to a tolerance"),
        ("--tolerance 0", "--tolerance must be from 1e-12"),
        ("--max-size 16", "not 16 bytes"),
        ("--max-size 1GB", "256 MiB"),
    ];
    cases.into_iter().for_each(|(options, cause)| sandbox.refuses(&format!("turaco fit pipe.t {options} -o m"), cause));
}
