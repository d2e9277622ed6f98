//! The simulator's protocol and its journal, with small shell commands as simulators.
#![cfg(unix)]

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use turaco_core::LabelSource;
use turaco_core::{Program, Rows, Silent};
use turaco_learn::simulator::{Command, JournalFile, Labeller, SimulatorOptions, Tally};

use crate::table::Notes;

const DOUBLE: &str = "awk 'NR == 1 { print \"y\"; next } { print 2 * $1 }'";

struct Lab {
    folder: TempDir,
    program: Program,
    options: SimulatorOptions,
    notes: Notes,
}

impl Lab {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = SimulatorOptions::new(JournalFile::Named(folder.path().join("journal")));
        Self {
            folder,
            program: turaco_front::parse("fun (x) { y = x; return y; }").unwrap(),
            options,
            notes: Notes::default(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Labels x = 1, 2, … `count`.
    fn label(&self, line: &str, count: u32) -> Result<(Vec<f64>, Tally), String> {
        let command = Command::new(line, &self.program);
        let mut labeller =
            Labeller::new(&self.program, &command, &self.options, &self.notes).map_err(|error| error.to_string())?;
        let outputs = labeller.label(&Rows::from_values((1..=count).map(f64::from).collect(), 1));
        Ok((outputs.map_err(|error| error.to_string())?.into_values(), labeller.tally()))
    }

    fn journalled(&self) -> Vec<String> {
        fs::read_to_string(self.path("journal")).unwrap_or_default().lines().skip(2).map(String::from).collect()
    }
}

fn doubles(count: u32) -> Vec<f64> {
    (1..=count).map(|x| f64::from(2 * x)).collect()
}

#[test]
fn a_failed_row_is_reported_and_shifts_no_other() {
    for failure in ["", "NaN", "inf"] {
        let lab = Lab::new();
        let line = format!(
            "echo diverged >&2; awk 'NR == 1 {{ print \"y\"; next }} {{ print $1 == 3 ? \"{failure}\" : 2 * $1 }}'"
        );
        let (mut outputs, _) = lab.label(&line, 10).unwrap();
        assert!(std::mem::replace(&mut outputs[2], 6.0).is_nan());
        assert_eq!(outputs, doubles(10));
        assert!(
            lab.notes.text().contains("row 3 (x=3.0)") && lab.notes.text().contains("diverged"),
            "{}",
            lab.notes.text()
        );
        assert_eq!(lab.label(&line, 10).unwrap().1.simulated, 0, "a failure was paid for too");
    }
}

#[test]
fn a_dropped_or_added_row_is_refused_and_never_journalled() {
    for filter in ["sed 4d", "sed 4p"] {
        let lab = Lab::new();
        assert!(lab.label(&format!("{DOUBLE} | {filter}"), 10).unwrap_err().contains("cannot be matched"));
        assert_eq!(lab.journalled(), [""; 0]);
    }
}

#[test]
fn a_crash_shows_its_error_output_and_keeps_whole_rows_only() {
    let lab = Lab::new();
    let message = lab.label("printf 'y\\n2\\n4\\n6.12'; echo 'no licence' >&2; exit 3", 5).unwrap_err();
    assert!(message.contains("exit status: 3") && message.contains("no licence"), "{message}");
    assert_eq!(lab.journalled(), ["1.0,2.0", "2.0,4.0"]);
}

#[test]
fn output_that_breaks_the_protocol_is_named() {
    let faults = [
        ("echo z; echo 1", "there is no column `y`"),
        ("echo y; echo 2; echo converged", "row 2 (line 3), column `y`: `converged` is not a number"),
        ("true", "it is empty"),
        ("no-such-simulator", "not found"),
        ("echo y; echo nan; echo nan", "failed on every one of its 2 rows"),
    ];
    for (line, cause) in faults {
        let message = Lab::new().label(line, 2).unwrap_err();
        assert!(message.contains(cause), "{line} gave: {message}");
    }
}

#[test]
fn large_batches_fill_no_pipe() {
    let mut lab = Lab::new();
    lab.options.batch_rows = Some(100_000);
    let line = "awk 'NR == 1 { print \"y\"; next } { print 2 * $1; print \"working on\", $1 > \"/dev/stderr\" }'";
    assert!(lab.label(line, 100_000).unwrap().0 == doubles(100_000));
}

#[test]
fn jobs_run_at_once_and_keep_the_order() {
    let mut lab = Lab::new();
    (lab.options.jobs, lab.options.timeout) = (3, Some(60.0));
    let meeting = lab.path("meeting");
    // No batch answers until three have started.
    let line = format!("echo >> {0}; until [ $(wc -l < {0}) -ge 3 ]; do sleep 0.01; done; {DOUBLE}", meeting.display());
    assert_eq!(lab.label(&line, 10).unwrap().0, doubles(10));
}

#[test]
fn the_time_limit_ends_the_simulator() {
    let mut lab = Lab::new();
    lab.options.timeout = Some(0.2);
    assert!(lab.label("echo y; sleep 600", 2).unwrap_err().contains("time limit"));
}

#[test]
fn a_torn_last_line_is_paid_for_again() {
    let lab = Lab::new();
    lab.label(DOUBLE, 6).unwrap();
    let text = fs::read_to_string(lab.path("journal")).unwrap();
    fs::write(lab.path("journal"), text.strip_suffix("2.0\n").unwrap()).unwrap();
    let (outputs, tally) = lab.label(DOUBLE, 8).unwrap();
    assert_eq!((outputs, tally.reused, tally.simulated, lab.journalled().len()), (doubles(8), 5, 3, 8));
}

#[test]
fn another_simulator_or_program_is_never_reused_silently() {
    let mut lab = Lab::new();
    let (script, settings, log) = (lab.path("solve.sh"), lab.path("settings"), lab.path("log"));
    [(&script, format!("echo ran >> $2; {DOUBLE}")), (&settings, "1".into()), (&log, "".into())]
        .into_iter()
        .for_each(|(path, text)| fs::write(path, text).unwrap());
    let line = format!("sh {} {} {}", script.display(), settings.display(), log.display());
    lab.label(&line, 4).unwrap();
    assert_eq!(lab.label(&line, 4).unwrap().1.reused, 4, "the simulator's own log is no part of it");
    assert!(lab.label(DOUBLE, 4).unwrap_err().contains("the command has changed"));

    fs::write(&settings, "2").unwrap();
    assert!(lab.label(&line, 4).unwrap_err().contains("settings has changed"));
    fs::write(&script, DOUBLE).unwrap();
    assert!(lab.label(&line, 4).unwrap_err().contains("solve.sh has changed"));
    lab.options.trust_journal = true;
    assert_eq!(lab.label(&line, 4).unwrap().1.reused, 4);

    (lab.options.trust_journal, lab.program) = (false, turaco_front::parse("fun (x) { y = -x; return y; }").unwrap());
    assert!(lab.label(&line, 4).unwrap_err().contains("the program has changed"));
    assert_eq!(lab.journalled().len(), 4);
}

#[test]
fn each_simulator_gets_its_own_default_journal() {
    let mut lab = Lab::new();
    lab.options.journal = JournalFile::Beside(lab.path("model"));
    let other = format!("{DOUBLE} | cat");
    let reused = [DOUBLE, &other, DOUBLE, &other].map(|line| lab.label(line, 3).unwrap().1.reused);
    assert_eq!(reused, [0, 0, 3, 3]);
    assert!(lab.path("model.labels.csv").exists() && lab.path("model.labels-2.csv").exists());
    assert!(lab.notes.text().contains("starting a new journal"));
}

#[test]
fn a_journal_serves_one_fit_at_a_time() {
    let lab = Lab::new();
    let command = Command::new(DOUBLE, &lab.program);
    let first = Labeller::new(&lab.program, &command, &lab.options, &Silent).unwrap();
    assert!(lab.label(DOUBLE, 1).unwrap_err().contains("another fit is using"));
    drop(first);
    assert_eq!(lab.label(DOUBLE, 1).unwrap().0, [2.0]);
}

#[test]
fn a_file_that_is_no_journal_is_left_alone() {
    let lab = Lab::new();
    fs::write(lab.path("journal"), "x,y\n1,5").unwrap();
    assert!(lab.label(DOUBLE, 1).unwrap_err().contains("is not a journal"));
    assert_eq!(fs::read_to_string(lab.path("journal")).unwrap(), "x,y\n1,5");
}
