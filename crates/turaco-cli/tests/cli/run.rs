//! `run`, and what all commands share: files, pipes and exit codes.

use serde_json::json;

use crate::sandbox::Sandbox;

const ANSWERS: &str = "path,y\nl,2.0\nr,-6.0\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("p.t", "fun (x) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }")
        .write("x.csv", "x\n4\n-2\n");
    sandbox
}

#[test]
fn one_input_gives_its_path_and_outputs() {
    let sandbox = sandbox();
    let result = sandbox.json("turaco run p.t x=-2");
    assert_eq!((&result["path"], &result["outputs"]), (&json!("r"), &json!([-6.0])));
    assert_eq!(sandbox.ok("turaco run p.t x=4").stdout, "path: l\ny = 2.0\n");
    sandbox.write("v.t", "fun (k, v[3]) { return k * v; }");
    for values in ["v=1,2,3", "'v=[1, 2, 3]'", "'v[0]=1' v_1=2 V_2=3"] {
        assert_eq!(sandbox.json(&format!("turaco run v.t {values} k=2"))["outputs"], json!([2.0, 4.0, 6.0]));
    }
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox();
    sandbox.write("v.t", "fun (k, v[3]) { return sqrt(k) * v; }");
    sandbox.refuses("turaco run v.t k=1", "no value is given for v[0], v[1], v[2]");
    sandbox.refuses("turaco run v.t k=1 v=1,2", "`v` takes 3 values, but was given 2");
    sandbox.refuses("turaco run v.t k=1 k=2", "`k` is given twice");
    sandbox.refuses("turaco run v.t k=-1 v=1,2,3", "sqrt(k)");
    sandbox.refuses("turaco run p.t z=1", "there is no input `z`; the inputs are `x`");
    sandbox.refuses("turaco run p.t x=nan", "not a finite number");
    sandbox.refuses("turaco run p.t x", "needs an `=`");
    sandbox.refuses("turaco run absent.t x=1", "absent.t");
    sandbox.refuses("turaco run p.t --inputs absent.csv", "absent.csv");
    sandbox.refuses("turaco run p.t x=1 --threads 0", "1 or more");
    sandbox.refuses("turaco run p.t x=1 --domain x=2..1", "backwards");
    sandbox.refuses("turaco run p.t x=1 --domain 'x=loguniform(0,1)'", "must lie above 0");
    sandbox.refuses("turaco run p.t x=1 --domain x=0-1", "is no domain for `x`");
    sandbox.refuses("turaco run p.t --inputs x.csv --json", "both go to standard output");
}

#[test]
fn tables_pass_through_files_pipes_and_devices() {
    let sandbox = sandbox();
    assert_eq!(sandbox.json("turaco run p.t --inputs x.csv -o y.csv")["rows"], 2);
    assert_eq!(sandbox.read("y.csv"), ANSWERS);
    assert_eq!(sandbox.ok("cat x.csv | turaco run p.t --inputs - -o -").stdout, ANSWERS);
    sandbox.ok("echo first > log; turaco run p.t --inputs x.csv -o /dev/stdout >> log");
    assert_eq!(sandbox.read("log"), format!("first\n{ANSWERS}"));
    assert_eq!(sandbox.ok("mkfifo pipe; turaco run p.t --inputs x.csv -o pipe > /dev/null & cat pipe").stdout, ANSWERS);

    sandbox.write("q.t", "fun (y) { z = y + 1; return z; }").ok("turaco run p.t --inputs x.csv -o y.parquet");
    assert_eq!(sandbox.ok("cat y.parquet | turaco run q.t --inputs -").stdout, "path,z\n,3.0\n,-5.0\n");
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let sandbox = sandbox();
    sandbox.write("y.csv", "old").write("bad.csv", format!("x\n{}oops\n", "0.123456789\n".repeat(300_000)));
    sandbox.refuses("turaco run p.t --inputs bad.csv -o y.csv", "row 300001 (line 300002), column `x`");
    assert_eq!(sandbox.read("y.csv"), "old");
    assert_eq!(sandbox.ok("ls -A | grep -c tmp || true").stdout, "0\n");
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = sandbox();
    sandbox.refuses("turaco run p.t --inputs x.csv -o ./x.csv", "would replace x.csv");
    sandbox.refuses("ln -s p.t link; turaco run p.t --inputs x.csv -o link", "would replace p.t");
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_an_error() {
    let sandbox = sandbox();
    let outcome = sandbox
        .write("many.csv", format!("x\n{}", "4\n".repeat(100_000)))
        .ok("turaco run p.t --inputs many.csv | head -n 1");
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("path,y\n", ""));
    if cfg!(target_os = "linux") {
        sandbox.refuses("turaco run p.t x=1 > /dev/full", "No space left");
        sandbox.refuses("turaco run p.t --inputs x.csv > /dev/full", "No space left");
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let sandbox = sandbox();
    let (help, completions) = (sandbox.ok("turaco --help").stdout, sandbox.ok("turaco completions bash").stdout);
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        commands.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"run"));
    for command in commands {
        assert!(sandbox.ok(&format!("turaco {command} --help")).stdout.contains("Examples:"), "{command}");
        assert!(completions.contains(command));
    }
}

#[test]
fn a_table_is_never_written_as_a_false_spreadsheet() {
    let sandbox = sandbox();
    sandbox.refuses("turaco sample p.t --budget 5 -o rows.xlsx", "a spreadsheet cannot be written");
}
