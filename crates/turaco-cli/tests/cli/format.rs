//! Models and journals of each format, which every later version must open. Never write `tests/format-*` or
//! `tests/journal-*` anew to pass these.

use crate::sandbox::Sandbox;

/// Kernels have large weights that cancel, which magnifies the last digits in which processors differ.
const TOLERANCE: f64 = 1e-6;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp '{}'/tests/format-[12]/* .", env!("CARGO_MANIFEST_DIR")));
    sandbox
}

#[test]
fn each_learners_model_opens_and_predicts_as_it_did() {
    let sandbox = sandbox();
    for learner in ["kernel", "mlp", "paper", "piecewise"] {
        sandbox.ok(&format!("turaco predict {learner}.safetensors --inputs inputs.csv --gradient -o now.csv"));
        let (then, now) = (sandbox.read(&format!("{learner}.csv")), sandbox.read("now.csv"));
        let [then, now] = [&then, &now].map(|table| table.split([',', '\n']).collect::<Vec<_>>());
        assert_eq!(then.len(), now.len());
        for (then, now) in then.into_iter().zip(now) {
            match (then.parse::<f64>(), now.parse::<f64>()) {
                (Ok(a), Ok(b)) => assert!((a - b).abs() <= TOLERANCE * a.abs().max(1.0), "{learner}: {a} became {b}"),
                _ => assert_eq!(then, now, "{learner}"),
            }
        }
        sandbox.ok(&format!("turaco export {learner}.safetensors --to c -o model.c"));
    }
}

#[test]
fn each_command_names_the_fault_of_a_cut_corrupt_or_newer_file() {
    let sandbox = sandbox();
    let bytes = std::fs::read(sandbox.path("kernel.safetensors")).unwrap();
    let (mut corrupt, mut newer, key) = (bytes.clone(), bytes.clone(), br#"\"format\":1"#);
    corrupt[bytes.len() * 3 / 4] ^= 1;
    newer[bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() - 1] = b'3';
    let faults = [(&bytes[..bytes.len() - 1], "cut short"), (&corrupt, "is corrupt"), (&newer, "has format 3")];
    for (content, cause) in faults.into_iter().chain([(&b""[..], "not a model file")]) {
        for command in ["predict bad --inputs inputs.csv", "eval bad", "export bad --to c -o model.c"] {
            sandbox.write("bad", content).refuses(&format!("turaco {command}"), cause);
        }
    }
}

#[test]
fn a_journal_resumes_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp '{}'/tests/journal-1/* .", env!("CARGO_MANIFEST_DIR")));
    for (name, rows, failed) in [("continuous", 30, 2), ("discrete", 50, 0)] {
        let journal = sandbox.read(&format!("{name}.labels.csv"));
        let fit = format!("turaco fit {name}.t --budget {rows} --simulator 'sh simulator.sh' -o {name}.safetensors");
        for (option, rechecked) in [("--trust-labels", 0), ("", 2)] {
            let summary = sandbox.json(&format!("rm -f ran; {fit} {option}"));
            let tally = ["reused", "simulated", "rechecked"].map(|count| &summary["simulator"][count]);
            assert_eq!(tally, [rows, 0, rechecked], "{name}");
            assert_eq!([&summary["labels"], &summary["failed_rows"]], [rows - failed, failed], "{name}");
            assert!(summary["error"].as_f64().unwrap() < 1e-3, "{summary}");
            assert_eq!(sandbox.path("ran").exists(), rechecked > 0);
            assert!(sandbox.read(&format!("{name}.labels.csv")) == journal, "{name}");
        }
    }
}
