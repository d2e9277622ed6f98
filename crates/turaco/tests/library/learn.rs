//! The two learners of dense networks, on functions whose values are known.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::{Error, Monitor, Result, Rows, Silent};
use turaco_learn::PROGRESS;
use turaco_learn::dense::compact::{self, Goal};
use turaco_learn::dense::{DenseNetwork, TrainingData, paper};
use turaco_learn::fit::{Loss, Training};
use turaco_model::{Link, Network};

#[derive(Clone, Copy, Debug)]
enum Learner {
    Paper,
    Compact(Goal),
}

const COMPACT: Learner = Learner::Compact(Goal { error: Some(1e-3), max_cost: None });

/// Labelled rows, and 500 others to test on.
struct Problem {
    features: Rows,
    labels: Rows,
    fresh: Rows,
    truths: Rows,
    logarithmic: Vec<bool>,
}

impl Problem {
    /// `row` turns two numbers from -1 to 1 into features and labels.
    fn new<const N: usize, const K: usize>(count: usize, row: impl Fn(f64, f64) -> ([f64; N], [f64; K])) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let [(features, labels), (fresh, truths)] = [count, 500].map(|count| {
            let rows = (0..count).map(|_| row(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0)));
            let (features, labels): (Vec<_>, Vec<_>) = rows.unzip();
            (Rows::from_values(features.concat(), N), Rows::from_values(labels.concat(), K))
        });
        Self { features, labels, fresh, truths, logarithmic: vec![false; N] }
    }

    fn wave(count: usize) -> Self {
        Self::new(count, |a, b| ([a, b], [(2.0 * a).sin() * b + a * a]))
    }

    fn data(&self) -> TrainingData<'_> {
        let Self { features, labels, fresh, logarithmic, .. } = self;
        TrainingData { name: "lr", features, labels, region: fresh, logarithmic }
    }

    fn train_with(&self, learner: Learner, training: &Training, monitor: &dyn Monitor) -> Result<DenseNetwork> {
        match learner {
            Learner::Paper => paper::train(&self.data(), training, 1, monitor),
            Learner::Compact(goal) => compact::train(&self.data(), training, goal, 1, monitor),
        }
    }

    fn train(&self, learner: Learner) -> DenseNetwork {
        self.train_with(learner, &Training::default(), &Silent).unwrap()
    }

    /// The mean absolute error of one output on the fresh rows.
    fn error(&self, trained: &DenseNetwork, output: usize) -> f64 {
        let predicted = trained.predict(&self.fresh);
        predicted.column(output).zip(self.truths.column(output)).map(|(a, b)| (a - b).abs()).sum::<f64>() / 500.0
    }
}

fn network(trained: &DenseNetwork, features: u32) -> (Network, Graph) {
    let mut graph = Graph::default();
    let features: Vec<NodeId> = (0..features).map(|column| graph.push(Node::Input(column))).collect();
    (trained.network(&mut graph, &features), graph)
}

#[test]
fn any_scale_and_offset_is_learnt_and_constants_are_exact() {
    let problem = Problem::new(100, |a, b| {
        let y = (2.0 * a).sin() * b + a * a;
        ([1e-12 * a, 7.0, 1e12 + 1e3 * b], [1e12 * y, 0.1, 1e-12 * y + 1e-5, 1e200 * y])
    });
    for (learner, tolerance) in [(Learner::Paper, 0.03), (COMPACT, 2e-3)] {
        let trained = problem.train(learner);
        for (output, unit) in [(0, 1e12), (1, 0.0), (2, 1e-12), (3, 1e200)] {
            assert!(problem.error(&trained, output) <= tolerance * unit, "output {output} of {learner:?}");
        }
        assert_eq!([trained.constant(0), trained.constant(1)], [None, Some(0.1)]);
        assert_eq!(network(&trained, 3).0.inputs.len(), 2);
    }
}

#[test]
fn a_handful_of_labels_gives_a_finite_network() {
    for (count, learner) in [1, 2, 3].into_iter().flat_map(|count| [(count, Learner::Paper), (count, COMPACT)]) {
        let problem = Problem::wave(count);
        let trained = problem.train(learner);
        assert!(problem.error(&trained, 0) < 2.0, "{count} labels for {learner:?}");
        let errors = match learner {
            Learner::Paper => paper::held_out_errors(&problem.data(), &Training::default(), 0, &Silent).unwrap(),
            Learner::Compact(_) => trained.errors,
        };
        assert_eq!(errors.map(|errors| errors[0].is_finite()), (count > 1).then_some(true));
    }
}

#[test]
fn labels_that_no_feature_explains_give_their_mean() {
    let problem = Problem::new(400, |a, _| ([3.0], [5.0 + a]));
    for learner in [Learner::Paper, COMPACT] {
        let mean = problem.labels.column(0).sum::<f64>() / 400.0;
        assert!((problem.train(learner).predict(&problem.fresh).row(0)[0] - mean).abs() < 1e-12);
    }
}

#[test]
fn held_out_errors_are_near_the_true_ones() {
    let (problem, training) = (Problem::wave(300), Training::default());
    let (compact, wide) = (problem.train(COMPACT), problem.train(Learner::Paper));
    let estimate = paper::held_out_errors(&problem.data(), &training, 1, &Silent).unwrap();
    for (estimate, trained) in [(compact.errors.clone(), compact), (estimate, wide)] {
        let ratio = estimate.unwrap()[0] / problem.error(&trained, 0);
        assert!(0.3 < ratio && ratio < 5.0, "{ratio}");
    }
}

#[test]
fn the_compact_network_is_no_larger_than_its_goal_needs() {
    let problem = Problem::wave(400);
    let [rough, fine] = [Some(1e-2), None].map(|error| problem.train(Learner::Compact(Goal { error, max_cost: None })));
    assert!(problem.error(&rough, 0) < 1e-2 && problem.error(&fine, 0) < 2e-5);
    assert!(rough.widths().iter().sum::<usize>() < fine.widths().iter().sum());

    let plane = Problem::new(30, |a, b| ([1e3 * a, 1e-3 * b], [2e3 * a + 3e-3 * b]));
    let trained = plane.train(COMPACT);
    assert!(trained.widths().is_empty() && plane.error(&trained, 0) < 1e-6);
}

#[test]
fn a_limit_on_cost_holds() {
    let problem = Problem::wave(200);
    let goal = |limit| Learner::Compact(Goal { error: None, max_cost: Some(limit) });
    let errors = [12, 90, 300].map(|limit| {
        let trained = problem.train(goal(limit));
        let (network, graph) = network(&trained, 2);
        assert!(network.cost(&graph) <= limit);
        problem.error(&trained, 0)
    });
    assert!(errors[0] > errors[1] && errors[1] > errors[2], "{errors:?}");
    assert!(problem.train(goal(3)).widths().is_empty(), "under a limit that none meets, the least network is given");
}

#[test]
fn logarithms_are_taken_where_they_help() {
    let law = |a: f64, b: f64| ([(6.0 * a).exp(), b], [-(3.0 * a + b * b).exp()]);
    for declared in [true, false] {
        let problem = Problem { logarithmic: vec![declared, false], ..Problem::new(150, law) };
        let trained = problem.train(COMPACT);
        assert!(problem.error(&trained, 0) < 0.01);
        assert_eq!(network(&trained, 2).0.outputs[0].link, Link::NegativeExp);
        // A logarithm that was only guessed must not fail where the labels never went.
        assert!(
            declared
                || trained
                    .predict(&Rows::from_values(vec![0.0, 0.0, -1.0, 0.0], 2))
                    .values()
                    .iter()
                    .all(|y| y.is_finite())
        );
    }
    let line = Problem::new(150, |a, b| ([1.1 + a, b], [2.2 + a + b]));
    assert_eq!(network(&line.train(COMPACT), 2).0.outputs[0].link, Link::Identity);
}

#[test]
fn noisy_labels_are_learnt_below_their_noise() {
    let (mut problem, mut random) = (Problem::wave(400), Xoshiro256PlusPlus::seed_from_u64(2));
    problem.labels.values_mut().iter_mut().for_each(|label| *label += random.random_range(-0.04..0.04));
    assert!(problem.error(&problem.train(COMPACT), 0) < 0.01);
}

#[test]
fn each_option_changes_the_network_and_a_seed_fixes_it() {
    let problem = Problem::wave(60);
    let base = Training { hidden: Some(5), steps: Some(30), ..Training::default() };
    let changes = [
        Training { hidden: Some(6), ..base },
        Training { steps: Some(20), ..base },
        Training { batch: Some(7), ..base },
        Training { learning_rate: Some(0.01), ..base },
        Training { loss: Some(Loss::Absolute), ..base },
        Training { loss: Some(Loss::Squared), ..base },
    ];
    for learner in [Learner::Paper, COMPACT] {
        let train = |training: &Training| problem.train_with(learner, training, &Silent).unwrap();
        let usual = train(&base);
        assert!(!usual.widths().is_empty() && usual.widths().iter().all(|&width| width == 5));
        let differs = |training| train(training).predict(&problem.fresh) != usual.predict(&problem.fresh);
        // One of the losses is the learner's own.
        assert_eq!(changes.iter().filter(|training| differs(training)).count(), changes.len() - 1);
    }
}

#[test]
fn bad_options_and_divergence_name_their_cause() {
    let problem = Problem::wave(20);
    let cases = [
        (Training { learning_rate: Some(1e30), ..Training::default() }, "path lr: training diverged"),
        (Training { learning_rate: Some(1e30), steps: Some(1), ..Training::default() }, "training diverged"),
        (Training { learning_rate: Some(f64::NAN), ..Training::default() }, "`lr` must be a positive number"),
        (Training { batch: Some(0), ..Training::default() }, "`batch` must be at least 1"),
        (Training { hidden: Some(usize::MAX), ..Training::default() }, "the limit is"),
    ];
    for ((training, cause), learner) in cases.iter().flat_map(|case| [(case, Learner::Paper), (case, COMPACT)]) {
        let message = problem.train_with(learner, training, &Silent).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn progress_adds_up_and_can_be_cancelled() {
    struct Counter(AtomicU64, bool);
    impl Monitor for Counter {
        fn advance(&self, steps: u64) {
            self.0.fetch_add(steps, Relaxed);
        }
        fn cancelled(&self) -> bool {
            self.1
        }
    }
    for learner in [Learner::Paper, COMPACT] {
        let (problem, counter) = (Problem::wave(20), Counter(AtomicU64::new(0), false));
        problem.train_with(learner, &Training::default(), &counter).unwrap();
        assert_eq!(counter.0.load(Relaxed), PROGRESS);
        let endless = Training { steps: Some(usize::MAX), ..Training::default() };
        assert!(matches!(problem.train_with(learner, &endless, &Counter(counter.0, true)), Err(Error::Interrupted)));
    }
}
