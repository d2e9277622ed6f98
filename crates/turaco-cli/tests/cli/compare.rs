use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::Sandbox;

const QUICK: &str = "turaco compare luminance.t --learner paper --hidden 16 --steps 200 --budgets 12,40";

#[test]
fn it_writes_a_row_for_each_trial_and_prints_the_changes() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok(&format!("{QUICK} --trials 3 -o new/folder")).stdout;
    assert!(sandbox.read("new/folder/results.csv").starts_with("strategy,budget,trial,error\noptimal,12,0,0."));
    assert!(sandbox.read("new/folder/report.html").contains("Change in error from optimal"));

    let errors = sandbox.numbers("new/folder/results.csv", "error");
    assert_eq!(errors.len(), 4 * 2 * 3);
    let ratio = (0..6).map(|row| errors[row] / errors[12 + row]).product::<f64>().powf(1.0 / 6.0);
    let line = printed.lines().find(|line| line.starts_with("uniform")).unwrap();
    assert_eq!(line.split_whitespace().nth(1).unwrap(), format!("{:+.1}%", 100.0 * (ratio - 1.0)));
}

#[test]
fn a_killed_comparison_resumes_to_the_same_results_on_other_threads() {
    let sandbox = Sandbox::new();
    let line = format!("{QUICK} --trials 8");
    sandbox.ok(&format!("{line} --threads 1 -o whole"));
    let mut child = sandbox.command(&format!("exec {line} -o cut")).stdout(Stdio::null()).spawn().unwrap();
    while sandbox.path("cut/trials.jsonl").metadata().map_or(0, |file| file.len()) == 0 {
        assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(sandbox.ok(&format!("{line} --threads 3 -o cut")).stderr.contains("of 64 trials are already in"));
    assert_eq!(sandbox.read("cut/trials.jsonl").lines().count(), 64);
    assert_eq!(sandbox.read("cut/results.csv"), sandbox.read("whole/results.csv"));
    assert_eq!(sandbox.read("cut/report.html"), sandbox.read("whole/report.html"));
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.refuses("turaco compare pipe.t --budgets 10,0 -o out", "1 or more");
    sandbox.refuses("turaco compare pipe.t --budgets 10,99999999999 -o out", "the budget must be from 1");
    sandbox.refuses("turaco compare pipe.t --trials 99999999 -o out", "at most 100000 fits");
    sandbox.refuses("turaco compare pipe.t --strategies best -o out", "optimal");
    sandbox.refuses("turaco compare pipe.t -o luminance.t", "-o names a folder");
    assert!(!sandbox.path("out").exists());
    sandbox.refuses(&format!("{QUICK} --lr 1e30 -o out"), "diverged");
    sandbox.write("results.csv", "sun,glow\n0.5,1\n-0.5,0\n");
    sandbox.refuses(&format!("{QUICK} --workload results.csv -o ."), "would replace results.csv");
}

#[test]
fn fit_writes_a_report() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco fit daylight.t --budget 30 -o model.safetensors --report page.html");
    assert!(sandbox.read("page.html").contains("Predicted against true"));
}
