use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use turaco_analysis::{Analysis, AnalysisOptions, Strategy, Workload, analyze};
use turaco_core::{Error, Monitor, Program, Rows, Silent, program};
use turaco_learn::fit::{Learner, Training};
use turaco_workflow::compare::{CompareOptions, Comparison, Experiment, Journal, Outcome};

const LUMINANCE: &str = include_str!("../../../../examples/luminance.t");

pub fn quick() -> CompareOptions {
    CompareOptions {
        strategies: vec![Strategy::Optimal, Strategy::Frequency],
        budgets: vec![12, 40],
        trials: 2,
        learner: Learner::Paper,
        training: Training { hidden: Some(16), steps: Some(100), ..Training::default() },
        ..CompareOptions::default()
    }
}

fn analysed(text: &str, options: &AnalysisOptions) -> (Program, Analysis) {
    let program = turaco_front::parse(text).unwrap();
    let analysis = analyze(&program, options, &Silent).unwrap();
    (program, analysis)
}

/// Counts finished trials, and cancels at a limit.
struct Counter(AtomicU64, u64);

impl Monitor for Counter {
    fn advance(&self, steps: u64) {
        self.0.fetch_add(steps, Ordering::Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) >= self.1
    }
}

/// The comparison, and how many trials it had to run.
fn run(text: &str, analysis: &AnalysisOptions, options: CompareOptions, folder: &Path) -> (Comparison, u64) {
    let ((program, analysis), counter) = (analysed(text, analysis), Counter(AtomicU64::new(0), u64::MAX));
    let comparison = Experiment::new(&program, &analysis, options).unwrap().run(Some(folder), &counter).unwrap();
    (comparison, counter.0.into_inner())
}

#[test]
fn the_prediction_is_the_ratio_of_the_papers_bounds() {
    let frequencies = [("ll", 0.5), ("rl", 0.1), ("rr", 0.4)].map(|(path, f)| (program::Path::parse(path).unwrap(), f));
    let analysis =
        AnalysisOptions { beta: Some(1.0), delta: Some(0.01), frequencies: frequencies.into(), ..Default::default() };
    let strategies = vec![Strategy::Optimal, Strategy::Frequency, Strategy::Uniform, Strategy::Adaptive];
    let folder = tempfile::tempdir().unwrap();
    let (comparison, _) = run(LUMINANCE, &analysis, CompareOptions { strategies, trials: 1, ..quick() }, folder.path());

    let bound = |shares: [f64; 3]| {
        let paths = [(0.5, 0.01), (0.1, 1.21), (0.4, 9.0)].into_iter().zip(shares);
        paths.map(|((frequency, zeta), share)| frequency * ((zeta + 300f64.ln()) / share).sqrt()).sum::<f64>()
    };
    let optimal = bound([0.39287, 0.14317, 0.46396]);
    let predicted: Vec<Option<f64>> = comparison.changes.iter().map(|change| change.predicted).collect();
    assert!((predicted[0].unwrap() - optimal / bound([0.5, 0.1, 0.4])).abs() < 1e-4);
    assert!((predicted[1].unwrap() - optimal / bound([1.0 / 3.0; 3])).abs() < 1e-4);
    assert_eq!(predicted[2], None);
    let labels: Vec<usize> = comparison.results[3].paths.iter().map(|path| path.labels).collect();
    assert_eq!(labels, [20, 4, 16], "frequency at 40 labels");
}

#[test]
fn strategies_with_the_same_plan_meet_the_same_rows_and_trials_differ() {
    let folder = tempfile::tempdir().unwrap();
    let (comparison, _) = run("fun (x, y) { return sin(3 * x) * y; }", &Default::default(), quick(), folder.path());
    assert_eq!(comparison.changes[0].measured.interval, Some((1.0, 1.0)));
    assert_ne!(comparison.results[0].error, comparison.results[1].error);
}

#[test]
fn an_interrupted_comparison_resumes_past_a_torn_line() {
    let (whole, cut) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let options = || CompareOptions { trials: 10, ..quick() };
    let (program, analysis) = analysed(LUMINANCE, &Default::default());
    let experiment = Experiment::new(&program, &analysis, options()).unwrap();
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let stopped = two_threads.install(|| experiment.run(Some(cut.path()), &Counter(AtomicU64::new(0), 3)));
    assert!(matches!(stopped, Err(Error::Interrupted)));

    let file = cut.path().join(Journal::FILE);
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, &text[..text.len() - 5]).unwrap();
    let (resumed, trials) = run(LUMINANCE, &Default::default(), options(), cut.path());
    assert_eq!(trials as usize, 40 - (text.lines().count() - 1));
    assert_eq!(resumed.results, run(LUMINANCE, &Default::default(), options(), whole.path()).0.results);
    assert_eq!(run(LUMINANCE, &Default::default(), options(), cut.path()).1, 0);
}

#[test]
fn trials_are_reused_only_under_the_same_settings() {
    let folder = tempfile::tempdir().unwrap();
    let new_trials = |text: &str, analysis: AnalysisOptions, options| run(text, &analysis, options, folder.path()).1;
    let workload = |last: f64| {
        let rows = (0..200)
            .flat_map(|row| [f64::from(row) / 100.0 - 1.0, if row == 77 { last } else { f64::from(row).sin() }]);
        let rows =
            Workload::from_rows(&turaco_front::parse(LUMINANCE).unwrap(), &Rows::from_values(rows.collect(), 2), 0);
        AnalysisOptions { workload: Some(Arc::new(rows.unwrap())), ..Default::default() }
    };
    let plain = AnalysisOptions::default;
    assert_eq!(new_trials(LUMINANCE, plain(), quick()), 8);
    assert_eq!(new_trials(&LUMINANCE.replace("*= 0.1", "*= 0.2"), plain(), quick()), 8);
    assert_eq!(new_trials(&LUMINANCE.replace("glow in [-1", "glow in [-2"), plain(), quick()), 8);
    assert_eq!(new_trials(LUMINANCE, AnalysisOptions { delta: Some(0.2), ..plain() }, quick()), 8);
    assert_eq!(new_trials(LUMINANCE, workload(0.1), quick()), 8);
    assert_eq!(new_trials(LUMINANCE, workload(0.2), quick()), 8);
    assert_eq!(new_trials(LUMINANCE, workload(0.1), quick()), 0);
    assert_eq!(new_trials(LUMINANCE, plain(), CompareOptions { seed: 1, ..quick() }), 8);
    let training = Training { steps: Some(101), ..quick().training };
    assert_eq!(new_trials(LUMINANCE, plain(), CompareOptions { training, ..quick() }), 8);
    assert_eq!(
        new_trials(LUMINANCE, plain(), CompareOptions { budgets: vec![40, 20, 12, 20], trials: 3, ..quick() }),
        10
    );
}

#[test]
fn jobs_run_elsewhere_give_the_local_results() {
    let (program, analysis) = analysed(LUMINANCE, &Default::default());
    let experiment = Experiment::new(&program, &analysis, quick()).unwrap();
    let worker = |job: String, options: CompareOptions| -> Outcome {
        let (program, analysis) = analysed(LUMINANCE, &Default::default());
        let experiment = Experiment::new(&program, &analysis, options).unwrap();
        let outcome = experiment.run_job(serde_json::from_str(&job).unwrap(), &Silent).unwrap();
        serde_json::from_str(&serde_json::to_string(&outcome).unwrap()).unwrap()
    };
    let mut journal = Journal::open(&experiment, None, &Silent).unwrap();
    let jobs: Vec<String> = journal.pending().iter().rev().map(|job| serde_json::to_string(job).unwrap()).collect();
    let stranger = worker(jobs[0].clone(), CompareOptions { seed: 9, ..quick() });
    assert!(journal.record(stranger).unwrap_err().to_string().contains("other options"));
    assert!(experiment.summarise(&journal).unwrap_err().to_string().contains("has not been run"));
    jobs.into_iter().for_each(|job| journal.record(worker(job, quick())).unwrap());
    assert_eq!(experiment.summarise(&journal).unwrap().results, experiment.run(None, &Silent).unwrap().results);
}
