//! Labels and inputs from outside: simulators, labelled tables and workloads.

use crate::sandbox::Sandbox;

const PROGRAM: &str = "fun (x, w, k) { if (k > 0) { y = sin(2 * x) + 0.5 * w; } else { y = x * w + 1; } return y; }";

/// The mean error of the model `m`, against fresh rows of the program `truth`.
fn error_against(sandbox: &Sandbox, truth: &str) -> f64 {
    sandbox.ok(&format!("turaco sample {truth} --budget 2000 --strategy frequency --seed 99 -o test.csv"));
    sandbox.json("turaco eval m --data test.csv")["error"].as_f64().unwrap()
}

fn fit_to_simulator(sandbox: &Sandbox, program: &str, truth: &str, budget: usize) -> f64 {
    let fit = sandbox
        .json(&format!("turaco fit {program} --budget {budget} --simulator 'turaco run {truth} --inputs -' -o m"));
    assert_eq!((fit["labels"].as_u64(), fit["error_is_estimate"].as_bool()), (Some(budget as u64), Some(true)));
    error_against(sandbox, truth)
}

#[test]
fn a_simulator_is_learnt_as_well_as_the_program() {
    let sandbox = Sandbox::new();
    sandbox.write("other.t", sandbox.read("pipe.t").replace("3.7", "3.2").replace("2.51", "2.9").replace("64", "57"));
    for truth in ["pipe.t", "other.t"] {
        // At 60 labels two seeds of the same fit can differ threefold, so the ratio is a mean over several.
        let ratios = [0, 1, 2, 3, 4].map(|seed| {
            sandbox.ok(&format!("turaco fit {truth} --budget 60 --seed {seed} -o m"));
            let own = error_against(&sandbox, truth).max(1e-6);
            fit_to_simulator(&sandbox, &format!("pipe.t --seed {seed} --labels /dev/null"), truth, 60) / own
        });
        assert!(ratios.iter().product::<f64>().powf(0.2) < 2.0, "{truth}: {ratios:?}");
    }
}

#[test]
fn noise_is_estimated_and_averaged_out() {
    let sandbox = Sandbox::new();
    // The outputs' deviation is about 0.8, so this is 1% of it.
    let noise = "python3 -c 'import sys, random
rows = sys.stdin.read().split()[1:]
random.seed(rows[0])
print(\"y\", *(float(row.split(\",\")[1]) + random.gauss(0, 0.008) for row in rows), sep=\"\\n\")'";
    sandbox.write("p.t", PROGRAM).write("noisy.sh", format!("turaco run p.t --inputs - | {noise}"));
    let fit = sandbox.json("turaco fit p.t --budget 200 --simulator 'sh noisy.sh' -o m");
    assert!((0.004..0.016).contains(&fit["noise"][0].as_f64().unwrap()), "{fit}");
    let error = error_against(&sandbox, "p.t");
    assert!(error < 0.006, "{error}");
}

#[test]
fn a_dependence_that_the_program_lacks_is_learnt() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", PROGRAM).write("truth.t", PROGRAM.replace("return y;", "y += 0.3 * sin(2 * k); return y;"));
    let error = fit_to_simulator(&sandbox, "p.t", "truth.t", 200);
    assert!(error < 0.01, "{error}");
}

#[test]
fn a_model_of_outside_labels_never_answers_with_the_program() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x) { if (x > 0) { y = x; } else { y = 5; } return y; }").write("x.csv", "x\n-0.5\n2\n");
    sandbox.write("truth.t", "fun (x) { if (x > 0) { y = 2 * x; } else { y = 7 + x; } return y; }");
    assert!(fit_to_simulator(&sandbox, "p.t", "truth.t", 40) < 1e-3);
    sandbox.ok("turaco predict m --inputs x.csv -o y.csv");
    assert_eq!((&sandbox.cells("y.csv", "y")[1][..], &sandbox.cells("y.csv", "flag")[1][..]), ("", "outside-domain"));
    sandbox.refuses("turaco eval m", "--data");
}

#[test]
fn a_failed_row_is_reported_and_the_rest_stay_aligned() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", "fun (x) { y = x; return y; }").write("truth.t", "fun (x) { y = 2 * x; return y; }");
    sandbox.write("s.sh", "turaco run truth.t --inputs - | sed '4s/.*/,NaN/'");
    let outcome = sandbox.ok("turaco fit p.t --budget 10 --strategy uniform --simulator 'sh s.sh' -o m --json");
    assert!(
        outcome.stderr.contains("row 3 (x=") && outcome.stdout.contains("\"failed_rows\": 1"),
        "{}",
        outcome.stderr
    );
    assert!(error_against(&sandbox, "truth.t") < 1e-3);
}

#[test]
fn nothing_is_paid_for_a_model_that_cannot_be_written() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        ("-o absent/m", "no folder"),
        ("-o m --report absent/r", "no folder"),
        ("-o m --labels m", "would replace"),
        ("-o m --hidden 0", "hidden"),
    ] {
        sandbox.refuses(&format!("turaco fit pipe.t --budget 9 --simulator 'touch ran' {options}"), cause);
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn inputs_can_be_labelled_elsewhere_and_extended() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco sample pipe.t --budget 30 --no-labels -o x.csv");
    assert_eq!(sandbox.read("x.csv").lines().next(), Some("reynolds,roughness"));
    sandbox.ok("turaco run pipe.t --inputs x.csv | paste -d, x.csv - > first.csv");
    assert_eq!(sandbox.json("turaco fit pipe.t --data first.csv -o m")["labels"], 30);
    let before = error_against(&sandbox, "pipe.t");
    for known in ["x.csv", "first.csv"] {
        sandbox.ok(&format!("turaco sample pipe.t --data {known} --budget 30 -o more.parquet"));
        assert_eq!(sandbox.json("turaco fit pipe.t --data first.csv --data more.parquet -o m")["labels"], 60);
        let after = error_against(&sandbox, "pipe.t");
        assert!(after < before / 2.0, "{known}: {before} became {after}");
    }
    assert_eq!(sandbox.json("turaco fit pipe.t --data test.csv --budget 45 -o m")["labels"], 45);
}

#[test]
fn a_nan_label_is_named_and_left_out() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco sample pipe.t --budget 40 -o - | sed '13s/[^,]*$/NaN/' > d.csv");
    let outcome = sandbox.ok("turaco fit pipe.t --data d.csv -o m --json");
    assert!(
        outcome.stderr.contains("row 12 (line 13), column `friction`") && outcome.stdout.contains("\"labels\": 39")
    );
    sandbox.refuses("turaco fit pipe.t --data d.csv -o d.csv", "would replace d.csv");
    sandbox.refuses("cut -d, -f1,2 d.csv | turaco fit pipe.t --data - -o m", "no column `friction`");
}

#[test]
fn a_workload_gives_the_frequencies_ranges_and_samples() {
    let sandbox = Sandbox::new();
    // `w` is constant, `k` follows `x`, and three rows in four take the first branch. All lie outside the declared box.
    let rows = (0..2000).map(|row| f64::from(row) / 1000.0 - 0.4995).map(|k| format!("{},3,{k}\n", 2.0 + k));
    sandbox.write("p.t", PROGRAM).write("w.csv", format!("x,w,k\n{}1,,1\n", rows.collect::<String>()));
    let analysis = sandbox.json("turaco analyze p.t --workload w.csv");
    let first = analysis["paths"].as_array().unwrap().iter().find(|path| path["path"] == "l").unwrap();
    assert!((first["frequency"].as_f64().unwrap() - 0.75).abs() < 0.02, "{analysis}");
    assert!(sandbox.ok("turaco sample p.t --workload w.csv --budget 30 -o d.csv").stderr.contains("row 2001"));
    assert!(sandbox.numbers("d.csv", "x").iter().zip(sandbox.numbers("d.csv", "k")).all(|(x, k)| *x == 2.0 + k));
    assert!(sandbox.json("turaco fit p.t --workload w.csv --budget 40 -o m")["error"].as_f64().unwrap() < 1e-3);
    assert_eq!(sandbox.json("turaco eval m --data d.csv")["flagged"], 0);
}
