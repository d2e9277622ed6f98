//! The simulator's protocol and its journal, with small shell commands as simulators.
#![cfg(unix)]

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use turaco_core::{LabelSource, Problem, Program, Rows, Silent};
use turaco_learn::fit::FitOptions;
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
            program: turaco_front::parse("fun (x in [0, 1e6]) { y = x; return y; }").unwrap(),
            options,
            notes: Notes::default(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The labels at x = 1, 2, … `count`, of which only those that are not known are asked for.
    fn label(&self, line: &str, count: u32) -> Result<(Vec<f64>, Tally), String> {
        let command = Command::new(line);
        let served = Labeller::new(&command, &self.options, &self.notes).and_then(|mut labeller| {
            labeller.serve(&self.program, &FitOptions::default(), |source| fill(source, count))
        });
        served.map_err(|error| error.to_string())
    }

    /// The outputs' names, and what the fit after that starts from.
    fn discover(&self, line: &str) -> Result<(Vec<String>, Vec<f64>, Tally), String> {
        let (command, first) = (Command::new(line), Rows::from_values(vec![1.0, 2.0], 1));
        let discover = || {
            let mut labeller = Labeller::new(&command, &self.options, &self.notes)?;
            let names = labeller.find_outputs(&self.program, &first)?;
            let problem = Problem::black_box("box", &["x"], &names)?;
            let known = |source: &mut dyn LabelSource| Ok(source.known().unwrap().1.values().to_vec());
            labeller.serve(&problem, &FitOptions::default(), known).map(|(known, tally)| (names, known, tally))
        };
        discover().map_err(|error: turaco_core::Error| error.to_string())
    }

    fn journalled(&self) -> Vec<String> {
        fs::read_to_string(self.path("journal")).unwrap_or_default().lines().skip(2).map(String::from).collect()
    }
}

fn fill(source: &mut dyn LabelSource, count: u32) -> turaco_core::Result<Vec<f64>> {
    let mut known = source.known().map_or(Vec::new(), |(x, y)| x.column(0).zip(y.column(0)).collect());
    let new: Vec<f64> = (1..=count).map(f64::from).filter(|x| known.iter().all(|row| row.0 != *x)).collect();
    known.extend(new.iter().copied().zip(source.label(&Rows::from_values(new.clone(), 1))?.column(0)));
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(known.into_iter().map(|row| row.1).collect())
}

fn counts(tally: &Tally) -> [usize; 3] {
    [tally.reused, tally.rechecked, tally.simulated]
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
fn a_journal_outlives_any_change_that_keeps_its_labels() {
    let mut lab = Lab::new();
    lab.label(DOUBLE, 10).unwrap();
    lab.program = turaco_front::parse("fun (x in [0, 99]) { y = -x; return y; }").unwrap();
    let (outputs, tally) = lab.label(&format!("{DOUBLE} | cat"), 15).unwrap();
    assert_eq!((outputs, counts(&tally), lab.journalled().len()), (doubles(15), [10, 2, 5], 15));
    lab.options.trust_journal = true;
    assert_eq!(counts(&lab.label("exit 1", 15).unwrap().1), [15, 0, 0]);
}

#[test]
fn a_stale_journal_is_set_aside_and_its_checks_are_the_first_new_labels() {
    let lab = Lab::new();
    let scaled = |factor: f64| DOUBLE.replace("2 * $1", &format!("{factor} * sqrt($1 + 0.1)"));
    lab.label(&scaled(1.0), 10).unwrap();
    for (number, factor) in [(1, 2.0), (2, 2.02)] {
        let before = fs::read(lab.path("journal")).unwrap();
        let (outputs, tally) = lab.label(&scaled(factor), 10).unwrap();
        assert!(outputs.iter().zip(1..).all(|(y, x)| (y - factor * (f64::from(x) + 0.1).sqrt()).abs() < 1e-4));
        assert_eq!((counts(&tally), lab.journalled().len()), ([0, 1, 10], 10));
        assert_eq!(fs::read(lab.path(&format!("journal.stale-{number}.csv"))).unwrap(), before);
    }
    assert!(lab.notes.text().contains("where the simulator now gives"), "{}", lab.notes.text());
}

#[test]
fn a_change_shows_among_zeros_and_on_either_path() {
    let mut lab = Lab::new();
    lab.program =
        turaco_front::parse("fun (x in [0, 99]) { y = x; if (x > 18 && x < 22) { y = 0; } return y; }").unwrap();
    for formula in ["($1 == 7 ? K : 0)", "($1 == 19 || $1 == 20 || $1 == 21 ? K : $1)"] {
        let line = |k: &str| DOUBLE.replace("2 * $1", &formula.replace('K', k));
        lab.label(&line("0.5"), 40).unwrap();
        assert_eq!(lab.label(&line("1"), 40).unwrap().1.reused, 0, "{formula}");
    }
}

#[test]
fn noise_is_no_change_even_from_a_fixed_seed() {
    for seed in ["7", "$$"] {
        let lab = Lab::new();
        let line =
            format!("awk -v seed={seed} 'NR == 1 {{ srand(seed); print \"y\"; next }} {{ print K * $1 + rand() }}'");
        lab.label(&line.replace('K', "20"), 30).unwrap();
        // One journal in a thousand is refused by chance, so this takes the better of two.
        let reused = [(); 2].map(|()| lab.label(&line.replace('K', "20"), 30).unwrap().1.reused);
        assert!(reused.contains(&30), "{}", lab.notes.text());
        assert_eq!(lab.label(&line.replace('K', "40"), 30).unwrap().1.reused, 0);
    }
}

#[test]
fn a_broken_simulator_leaves_the_journal_as_it_was() {
    let lab = Lab::new();
    lab.label(DOUBLE, 5).unwrap();
    assert!(lab.label("exit 4", 9).unwrap_err().contains("exit status: 4"));
    assert!(lab.notes.text().contains("trust_labels"));
    assert!(lab.label(&DOUBLE.replace("2 * $1", "\"nan\""), 9).unwrap_err().contains("fails at rows that it answered"));
    assert_eq!(counts(&lab.label(DOUBLE, 5).unwrap().1), [5, 2, 0]);
}

#[test]
fn rows_outside_the_ranges_are_kept_but_neither_used_nor_run() {
    let mut lab = Lab::new();
    lab.label(DOUBLE, 20).unwrap();
    lab.program.set_range("x", 0.0, 6.5).unwrap();
    let (outputs, tally) = lab.label(&DOUBLE.replace("{ print 2", "$1 > 6.5 { exit 1 } { print 2"), 6).unwrap();
    assert_eq!((outputs, tally.reused, lab.journalled().len()), (doubles(6), 6, 20));
    assert!(lab.notes.text().contains("left out 14 outside the ranges"));
}

#[test]
fn columns_may_change_their_order_but_not_their_names() {
    let mut lab = Lab::new();
    fs::write(lab.path("journal"), "# turaco journal 1 {}\nx,z,y\n1,-1,2\n").unwrap();
    assert!(lab.label(DOUBLE, 2).unwrap_err().contains("journal of another problem"));
    lab.program = Problem::black_box("box", &["x"], &["y", "z"]).unwrap();
    let (outputs, tally) = lab.label("awk 'NR == 1 { print \"y,z\"; next } { print 2 * $1 \",\" (-$1) }'", 2).unwrap();
    assert_eq!((outputs, tally.reused), (doubles(2), 1));
    assert_eq!(lab.journalled(), ["1,-1,2", "2.0,-2.0,4.0"]);
}

#[test]
fn a_batch_that_is_taken_out_leaves_the_rows_after_it() {
    let mut lab = Lab::new();
    (lab.options.jobs, lab.options.timeout) = (2, Some(60.0));
    let journal = lab.path("journal");
    let wait = |row: &str| format!("until grep -q '^{row}' {}; do sleep 0.01; done", journal.display());
    let (early, late) = (format!("echo 2; {}", wait("4.0")), format!("{}; echo 6; echo 8", wait("1.0")));
    let line = format!("read x; read x; echo y; if [ $x = 1.0 ]; then {early}; else {late}; fi");
    assert!(lab.label(&line, 4).unwrap_err().contains("cannot be matched"));
    let (outputs, tally) = lab.label(DOUBLE, 4).unwrap();
    assert_eq!((outputs, counts(&tally)), (doubles(4), [2, 2, 2]));
}

#[test]
fn each_simulator_gets_its_own_default_journal() {
    let mut lab = Lab::new();
    lab.options.journal = JournalFile::Beside(lab.path("model"));
    let other = DOUBLE.replace("2 *", "3 *");
    let reused = [DOUBLE, &other, DOUBLE, &other].map(|line| lab.label(line, 3).unwrap().1.reused);
    assert_eq!(reused, [0, 0, 3, 3]);
    assert!(lab.path("model.labels.csv").exists() && lab.path("model.labels-2.csv").exists());
    assert!(lab.notes.text().contains("starting a new journal"));
    lab.options.trust_journal = true;
    assert_eq!(lab.label("exit 1", 3).unwrap().0, [3.0, 6.0, 9.0], "the one that was used last is trusted");
}

#[test]
fn the_outputs_are_named_by_the_first_answer_or_the_journal() {
    let mut lab = Lab::new();
    let line =
        "echo starting; awk 'NR == 1 { print \"x,lift (N),state,drag\"; next } { print $1 \",\" 2 * $1 \",ok,7\" }'";
    for (trust, line, expected) in [(false, line, [0, 0, 2]), (false, line, [2, 2, 0]), (true, "exit 1", [2, 0, 0])] {
        lab.options.trust_journal = trust;
        let (names, known, tally) = lab.discover(line).unwrap();
        assert_eq!((names, known), (vec!["lift (N)".into(), "drag".into()], vec![2.0, 7.0, 4.0, 7.0]));
        assert_eq!((counts(&tally), lab.journalled().len()), (expected, 2));
    }
    lab.options.trust_journal = false;
    let (names, _, tally) = lab.discover(DOUBLE).unwrap();
    assert_eq!((names, counts(&tally)), (vec!["y".into()], [0, 0, 2]));
    for line in ["cat", "echo 1; echo 2", "true"] {
        assert!(Lab::new().discover(line).unwrap_err().contains("no header that names a column"), "{line}");
    }
    assert!(Lab::new().discover("exit 5").unwrap_err().contains("exit status: 5"));
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_paid_for_that_cannot_be_journalled() {
    let mut lab = Lab::new();
    let line = format!("touch {}; {DOUBLE}", lab.path("ran").display());
    lab.options.journal = JournalFile::Named("/dev/full".into());
    assert!(lab.label(&line, 3).unwrap_err().contains("No space left") && !lab.path("ran").exists());
    lab.options.journal = JournalFile::Named("/dev/null".into());
    let (outputs, tally) = lab.label(&line, 3).unwrap();
    assert_eq!((outputs, tally.journal), (doubles(3), None));
}

#[test]
fn a_journal_serves_one_fit_at_a_time() {
    let mut lab = Lab::new();
    let (command, stem) = (Command::new(DOUBLE), lab.path("model"));
    let mut first =
        Labeller::new(&command, &SimulatorOptions::new(JournalFile::Beside(stem.clone())), &Silent).unwrap();
    let meanwhile = |_: &mut dyn LabelSource| {
        lab.options.journal = JournalFile::Beside(stem.clone());
        assert!(lab.label(DOUBLE, 1).unwrap_err().contains("another fit is using"));
        lab.options.journal = JournalFile::Shared(stem);
        Ok(lab.label(DOUBLE, 1).unwrap().1.journal.unwrap())
    };
    let (journal, _) = first.serve(&Lab::new().program, &FitOptions::default(), meanwhile).unwrap();
    assert!(journal.ends_with("model.labels-2.csv"));
}

#[test]
fn a_file_that_is_no_journal_is_left_alone() {
    let lab = Lab::new();
    fs::write(lab.path("journal"), "x,y\n1,5").unwrap();
    assert!(lab.label(DOUBLE, 1).unwrap_err().contains("is not a journal"));
    assert_eq!(fs::read_to_string(lab.path("journal")).unwrap(), "x,y\n1,5");
}
