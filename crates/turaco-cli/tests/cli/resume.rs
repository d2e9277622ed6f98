//! Fits that start from paid labels, fits that are killed, and simulators that must end with them.
#![cfg(unix)]

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::Sandbox;

/// Logs each input that it is paid for. Once it has been paid for `STALL` in all, it says so and waits to be killed.
const SIMULATOR: &str = r#"
import fcntl, math, os, sys, time
alive = open("alive", "a")
fcntl.flock(alive, fcntl.LOCK_SH)
print("y")
for line in sys.stdin.readlines()[1:]:
    with open("paid", "a+") as paid:
        fcntl.flock(paid, fcntl.LOCK_EX)
        paid.seek(0)
        stall = len(paid.readlines()) >= int(os.environ.get("STALL", 1000))
        if not stall:
            paid.write(line)
    if stall:
        open("stalled", "w").close()
        time.sleep(600)
    x, w = map(float, line.split(","))
    print(math.sin(3 * x) * w if x > 0 else x + w * w)
"#;

const FIT: &str = "turaco fit p.t --budget 40 --simulator 'python3 simulator.py | cat' -o m.safetensors";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x, w) { if (x > 0) { y = sin(x) * w; } else { y = x + w * w; } return y; }");
    sandbox.write("simulator.py", SIMULATOR);
    sandbox
}

/// The model must be that of the simulator, with its output times `factor`.
#[track_caller]
fn assert_close(sandbox: &Sandbox, factor: f64) {
    sandbox.write("x.csv", "x,w\n0.4,0.5\n-0.5,0.3\n").ok("turaco predict m.safetensors --inputs x.csv -o y.csv");
    let (found, truths) = (sandbox.numbers("y.csv", "y"), [1.2f64.sin() * 0.5, -0.41]);
    assert!(found.iter().zip(truths).all(|(y, truth)| (y - factor * truth).abs() < 0.01), "{found:?}");
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what} never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Starts a fit, and returns once its simulator has stalled with `paid` labels in the journal.
fn stalled_fit(sandbox: &Sandbox, paid: usize, jobs: usize) -> Child {
    let _ = std::fs::remove_file(sandbox.path("stalled"));
    let mut command = sandbox.command(&format!("exec {FIT} --trust-labels --jobs {jobs}"));
    let fit = command.env("STALL", paid.to_string()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the stall", || {
        sandbox.path("stalled").exists() && sandbox.read("m.labels.csv").lines().count() == paid + 2
    });
    fit
}

fn wait_for_simulators_to_end(sandbox: &Sandbox) {
    wait_until("the simulators' end", || std::fs::File::open(sandbox.path("alive")).unwrap().try_lock().is_ok());
}

#[test]
fn a_fit_that_is_killed_again_and_again_pays_for_no_label_twice() {
    let sandbox = sandbox();
    for (paid, jobs) in [(0, 1), (1, 1), (9, 2), (20, 1), (27, 3), (39, 1)] {
        let mut fit = stalled_fit(&sandbox, paid, jobs);
        fit.kill().unwrap();
        fit.wait().unwrap();
        wait_for_simulators_to_end(&sandbox);
        assert!(!sandbox.path("m.safetensors").exists());
    }
    let result = sandbox.json(&format!("{FIT} --trust-labels"));
    assert_eq!(
        (result["simulator"]["reused"].as_u64(), result["simulator"]["simulated"].as_u64()),
        (Some(39), Some(1))
    );
    assert_eq!(sandbox.read("paid").lines().count(), 40);
    assert_close(&sandbox, 1.0);
    assert_eq!(sandbox.json("turaco fit p.t --data m.labels.csv -o again")["labels"], 40);
}

#[test]
fn ctrl_c_ends_the_simulator_and_says_where_the_labels_are() {
    let sandbox = sandbox();
    let fit = stalled_fit(&sandbox, 5, 2);
    sandbox.refuses(FIT, "another fit is using m.labels.csv");
    sandbox.ok(&format!("kill -INT {}", fit.id()));
    let output = fit.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(130) && said.contains("5 labels") && said.contains("m.labels.csv"), "{said}");
    wait_for_simulators_to_end(&sandbox);
    assert_eq!(sandbox.json(FIT)["simulator"]["reused"], 5);
}

#[test]
fn a_fit_starts_from_every_paid_label_whatever_its_budget_and_seed() {
    let sandbox = sandbox();
    for (budget, seed, labels, runs) in [(40, 0, 40, 40), (60, 1, 60, 62), (10, 2, 60, 64)] {
        let fit = sandbox.json(&format!("{} --seed {seed}", FIT.replace("40", &budget.to_string())));
        assert_eq!((fit["labels"].as_u64(), sandbox.read("paid").lines().count()), (Some(labels), runs));
        assert_close(&sandbox, 1.0);
    }
    let narrow = sandbox.json(&format!("{FIT} --domain x=0.2..0.9"));
    assert!(narrow["labels"] == 40 && narrow["simulator"]["reused"].as_u64() > Some(5), "{narrow}");
}

#[test]
fn a_larger_budget_is_spent_in_full_by_every_strategy_with_or_without_a_program() {
    for problem in ["p.t", "--domain x=-1..1 --domain w=-1..1"] {
        for strategy in ["adaptive", "optimal", "uniform"] {
            let sandbox = sandbox();
            for budget in [12, 20, 30] {
                let fit = FIT.replace("p.t", problem).replace("40", &budget.to_string());
                assert_eq!(sandbox.json(&format!("{fit} --strategy {strategy} --trust-labels"))["labels"], budget);
                assert_eq!(sandbox.read("paid").lines().count(), budget);
            }
        }
    }
}

#[test]
fn a_journal_that_was_saved_again_is_resumed_or_named() {
    let sandbox = sandbox();
    sandbox.ok(FIT);
    let journal = sandbox.read("m.labels.csv");
    for saved in [journal.replace('\n', "\r"), format!("\u{feff}{}", journal.replace('\n', "\r\n"))] {
        let sandbox = sandbox.write("m.labels.csv", saved);
        assert_eq!(sandbox.json(&FIT.replace("40", "42"))["simulator"]["reused"], 40);
        assert_eq!(sandbox.json(FIT)["simulator"]["reused"], 42);
    }
    let untitled = journal.split_once('\n').unwrap().1;
    let said = sandbox.write("m.labels.csv", untitled).ok(FIT).stderr;
    assert!(said.contains("m.labels.csv is not a journal") && said.contains("--data"), "{said}");
    assert_eq!(sandbox.read("m.labels.csv"), untitled);
}

#[test]
fn a_changed_simulator_gives_the_new_model_however_it_is_started() {
    for (start, journal) in
        [("python3 -B -m simulator", ""), ("cd d && sh run", "--labels paid.csv"), ("PATH=d:$PATH run", "")]
    {
        let sandbox = sandbox();
        sandbox.ok("mkdir d && echo \"cd '$PWD' && python3 simulator.py\" > d/run && chmod +x d/run");
        let fit = format!("{} {journal}", FIT.replace("python3 simulator.py", start));
        sandbox.ok(&fit);
        sandbox.write("simulator.py", SIMULATOR.replace("print(math", "print(2 * (math").replace("w * w)", "w * w))"));
        assert_eq!(sandbox.json(&fit)["labels"], 40);
        assert_close(&sandbox, 2.0);
        assert_eq!(sandbox.read("paid").lines().count(), 81);
        let old = if journal.is_empty() { "m.labels.csv" } else { "paid.stale-1.csv" };
        sandbox.ok(&format!("turaco fit p.t --data {old} -o m.safetensors"));
        assert_close(&sandbox, 1.0);
    }
}

#[test]
fn a_simulator_adds_to_a_table() {
    let sandbox = sandbox();
    sandbox.ok("turaco sample p.t --budget 25 --no-labels -o x.csv");
    sandbox.ok("python3 simulator.py < x.csv | paste -d, x.csv - > table.csv; rm paid");
    let spent = sandbox.ok(&format!("{} --data table.csv", FIT.replace("40", "20")));
    assert!(spent.stderr.contains("25 rows already labelled count against --budget") && !sandbox.path("paid").exists());
    assert_eq!(sandbox.json(&format!("{FIT} --data table.csv"))["labels"], 40);
    assert_eq!([sandbox.read("paid").lines().count(), sandbox.read("m.labels.csv").lines().count()], [15, 17]);
    assert_close(&sandbox, 1.0);
    sandbox.ok("cp m.labels.csv copy.csv");
    assert_eq!(sandbox.json(&format!("{FIT} --data table.csv --data copy.csv"))["labels"], 40);
}

#[test]
fn no_file_that_a_fit_reads_or_has_paid_for_is_written_over() {
    let sandbox = sandbox();
    sandbox.write("p.t.yaml", "beta: 1\n").write("table.csv", "x,w,y\n0,0,0\n");
    sandbox.ok("mkdir d && cp simulator.py d/inner.py");
    let fit = |simulator: &str, rest: &str| format!("turaco fit p.t --budget 10 --simulator '{simulator}' {rest}");
    for (simulator, rest, cause) in [
        ("python3 simulator.py", "-o m --report m.labels.csv", "would replace m.labels.csv"),
        ("python3 simulator.py", "-o m --report m", "would replace m"),
        ("python3 simulator.py", "-o paid.csv --labels paid.csv", "would replace paid.csv"),
        ("python3 simulator.py", "-o m --labels table.csv --data table.csv", "would replace table.csv"),
        ("python3 simulator.py", "-o p.t.yaml", "would replace p.t.yaml"),
        ("python3 simulator.py", "-o simulator.py", "command names"),
        ("python3 -m simulator", "-o m --report simulator.py", "command names"),
        ("cd d && python3 inner.py", "-o d/inner.py", "command names"),
    ] {
        sandbox.refuses(&fit(simulator, rest), cause);
    }
    assert!(!sandbox.path("paid").exists() && sandbox.read("simulator.py") == SIMULATOR);
    sandbox.ok(&fit("python3 simulator.py", "-o m"));
    let journal = sandbox.read("m.labels.csv");
    for command in ["fit p.t --budget 10", "sample p.t --budget 10", "convert p.t", "export m --to c"] {
        sandbox.refuses(&format!("turaco {command} -o m.labels.csv"), "a journal of paid labels");
    }
    sandbox.refuses("turaco sample p.t --budget 10 -o p.t.yaml", "would replace p.t.yaml");
    assert_eq!((sandbox.read("m.labels.csv"), sandbox.read("p.t.yaml").as_str()), (journal, "beta: 1\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_journal_that_cannot_be_written_stops_the_fit_before_it_pays_for_more() {
    let sandbox = sandbox();
    sandbox.refuses(&format!("{FIT} --labels /dev/full"), "No space left");
    assert!(!sandbox.path("paid").exists());
    // No file may pass 512 bytes, which is eight of the journal's rows.
    sandbox.refuses(&format!("trap '' XFSZ; ulimit -f 1; {FIT} --batch-rows 1"), "File too large");
    let (paid, kept) = (sandbox.read("paid").lines().count(), sandbox.read("m.labels.csv").lines().count() - 2);
    assert!(kept > 0 && paid == kept + 1, "{kept} of {paid}");
    assert_eq!(sandbox.json(FIT)["simulator"]["reused"], kept);
}

/// Another processor draws rows, and rounds labels, that differ from this one's in their last digits.
#[test]
fn a_journal_from_another_processor_is_used_whole() {
    let sandbox = sandbox();
    sandbox.ok(FIT);
    let nudge = |cell: &str| cell.parse::<f64>().map_or(cell.to_owned(), |value| (value * (1.0 - 1e-15)).to_string());
    let line = |line: &str| line.split(',').map(nudge).collect::<Vec<_>>().join(",") + "\n";
    sandbox.write("m.labels.csv", sandbox.read("m.labels.csv").lines().map(line).collect::<String>());
    let tally = &sandbox.json(FIT)["simulator"];
    assert!(tally["reused"] == 40 && tally["simulated"] == 0, "{tally}");
}

/// Windows cannot rename over a file that is open. A second name of the file would not follow such a rename.
#[test]
fn a_journal_is_mended_and_started_anew_in_place() {
    let (sandbox, fit) = (sandbox(), format!("{FIT} --labels paid.csv"));
    sandbox.ok(&format!("{fit} && ln paid.csv same.csv && truncate -s -3 paid.csv"));
    assert_eq!(sandbox.json(&fit)["simulator"]["reused"], 39);
    assert_eq!(sandbox.read("same.csv"), sandbox.read("paid.csv"));
    sandbox.write("simulator.py", SIMULATOR.replace("print(math", "print(1 + (math").replace("w * w)", "w * w))"));
    assert_eq!(sandbox.json(&fit)["simulator"]["reused"], 0);
    assert_eq!(sandbox.read("same.csv"), sandbox.read("paid.csv"));
}
