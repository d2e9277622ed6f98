//! The numbers that steer the learners, each with its reason. Errors are in deviations of an output unless stated.
//!
//! A solver's own tolerances and step sizes are beside it, in `turaco-nn`.

// Errors.

/// Rounding in an `f64` solve stops the error about here, so no work is spent on less.
pub const NEGLIGIBLE_ERROR: f64 = 2e-7;
/// A compact network need do no better than this, which is about where `f32` ends.
pub const COMPACT_ERROR: f64 = 1e-5;
/// The mean magnitude of a standard normal variable, and so the error of answering with the mean.
pub const MEAN_MAGNITUDE: f64 = 0.8;
/// Fresh rows on which a fit from the program's own labels is measured, to within a few percent.
pub const TEST_ROWS: usize = 10_000;
/// Unlabelled rows that stand for a stratum or a group: enough to see its ranges, and quick to draw.
pub const REFERENCE_ROWS: usize = 512;

// Rounds of labels.

/// The most labels that a fit to a target takes when it has no budget, so that it ends.
pub const TARGET_BUDGET: usize = 10_000;
/// A fit to a target may stop early, so it splits the paths as for this many labels.
pub const TARGET_PLAN: usize = 300;
/// The first round is chosen blind, so it takes only about this part of the budget, and need not pass this many labels.
pub const FIRST_ROUND: (f64, f64) = (0.27, 60.0);
/// Each round has this many times the labels of the one before. Smaller rounds cost solves and gain little.
pub const ROUND_GROWTH: f64 = 1.33;
/// A round that only fills the space is as good whole as in parts, so past [`PICKED_LABELS`] growth rises to this.
pub const FASTEST_GROWTH: f64 = 8.0;
/// A fit to a target overshoots it by up to a round, so it grows by these: up to [`PICKED_LABELS`], and past them.
pub const TARGET_GROWTH: (f64, f64) = (1.25, 1.6);
/// With fewer labels than these, in all and for each stratum, a first round could guide nothing.
pub const FIRST_LABELS: (usize, usize) = (8, 3);
/// Labels beyond a polynomial's coefficients that the first round buys, to check that outside labels agree with it.
pub const CHECKING_LABELS: usize = 3;
/// Up to this many labels, the acquisition function picks each. Past it, filling the space does about as well.
pub const PICKED_LABELS: usize = 1000;
/// Rows that a round draws to pick from, and the fewest for a stratum, so that none goes unseen.
pub const DRAWN_ROWS: (usize, usize) = (1200, 16);
/// Rows on which the acquisition function is computed, at the least. The work of each pick is their square.
pub const SHORTLIST: usize = 400;
/// The part of the shortlist that is drawn evenly. The rest follows the posterior deviation, to find rare hard rows.
pub const EVEN_SHARE: f64 = 0.4;
/// Only this many processes, those with the largest errors, guide a round, since each holds a matrix over the shortlist.
pub const MOST_GUIDES: usize = 32;
/// Rows drawn for each one taken, where new rows only keep away from old ones. More would crowd the corners.
pub const DRAWN_PER_ROW: usize = 8;
/// Past this many distances to old rows, which take about a second, new rows simply fill the space.
pub const MOST_DISTANCES: usize = 100_000_000;

// Gaussian processes.

/// More routing values than this are more of a burden than a help.
pub const MOST_ROUTING_VALUES: usize = 16;
/// The program's own labels fit a polynomial with no more coefficients than this so soon that nothing else is tried.
pub const SMALL_POLYNOMIAL: usize = 12;
/// A polynomial with at most this many coefficients costs less written out than summed over centres.
pub const MOST_COEFFICIENTS: u32 = 64;
/// Hyperparameters are tuned from the first of these counts of labels, and hypotheses are dropped from the second.
pub const FEWEST_LABELS: (usize, usize) = (4, 20);
/// Up to this many labels a step of L-BFGS costs next to nothing, and a hypothesis that trails may only lack labels.
pub const CHEAP_LABELS: usize = 80;
/// Hypotheses are compared on at most this many labels. Strata that each have as many also gain nothing by sharing.
pub const AMPLE_LABELS: usize = 400;
/// The winner is tuned on at most this many labels, since each step is cubic in them.
pub const TUNING_LABELS: usize = 1200;
/// The exact solve is cubic too. Past this many labels the process is sparse, with this many centres.
pub const EXACT_LABELS: usize = 2400;
/// A lead in log likelihood that chance alone may give.
pub const CHANCE_LEAD: f64 = 12.0;
/// A step that raises the log likelihood by less than this for each label ends the tuning.
pub const LEAST_GAIN: f64 = 0.002;
/// What a hyperparameter must add to the log likelihood, and the labels that it needs. Both would be about one, as in
/// Akaike's criterion, if it had no prior.
pub const HYPERPARAMETER_PRICE: f64 = 0.7;
/// A process shared by different traces costs the most, so it is dropped once it is this many times worse everywhere.
pub const CLEARLY_WORSE: f64 = 3.0;
/// The weight of the leave-one-out error in an estimate, and how much each hyperparameter for each label widens it.
/// With these the estimate matches the true error, on average, over the programs in `benches/tuning`.
pub const ESTIMATE_CALIBRATION: (f64, f64) = (0.3, 3.0);
/// The part of its error by which a term may change so that it takes fewer centres.
pub const COMPRESSION_LOSS: f64 = 0.2;

/// How model selection spends steps of L-BFGS in one pass. Margins are in log likelihood for each label.
pub struct Effort {
    pub steps_for_all: usize,
    /// Hypotheses within this of the leader get more steps.
    pub near: f64,
    pub steps_for_near: usize,
    pub steps_for_new: usize,
    /// Hypotheses further than this from the leader are dropped.
    pub hopeless: f64,
}

/// Up to [`CHEAP_LABELS`], steps are cheap and few hypotheses are dropped.
pub const EXPLORING: Effort =
    Effort { steps_for_all: 8, near: 0.5, steps_for_near: 20, steps_for_new: 25, hopeless: 1.5 };
/// Past that, steps are costly and the hyperparameters are already near their best.
pub const REFINING: Effort =
    Effort { steps_for_all: 3, near: 0.1, steps_for_near: 8, steps_for_new: 15, hopeless: 0.3 };

// Dense networks.

/// With this many labels in a stratum, a compact network trained on them may beat the Gaussian process.
pub const RIVAL_LABELS: usize = 70;
/// Below this error the Gaussian process is out of a compact network's reach.
pub const OUT_OF_REACH: f64 = 3e-4;
/// On noisy labels every held-out error is mostly the noise, and a Gaussian process is then the safer. So a compact
/// network must cut the error to this fraction.
pub const CLEARLY_BETTER: f64 = 0.6;
/// One label in this many is held out to estimate a network's error.
pub const HOLD_OUT: usize = 5;
/// Folds are added until they hold out the first of these between them, and none holds out more than the second.
pub const HELD_LABELS: (usize, usize) = (48, 4000);
/// The weights of each size that the search tries, counting only four inputs and one output. Each about doubles.
pub const NETWORK_SIZES: [usize; 10] = [25, 60, 140, 300, 620, 1300, 2800, 6000, 13_000, 28_000];
/// The most hidden layers that it tries.
pub const DEEPEST: usize = 3;
/// The search's budget of work for each label and output, and its bounds: from a fifth of a second to half a minute.
pub const WORK_PER_LABEL: f64 = 3e8;
pub const WORK: (f64, f64) = (2e10, 2.5e12);
/// Past this many labels the budget grows with their square root, so that a fit of several large paths stays quick.
pub const MANY_LABELS: f64 = 2000.0;
/// The parts of the budget for trying sizes, and for the last training on all labels. The rest goes to the winner.
pub const SEARCH_SHARES: (f64, f64) = (0.6, 0.1);
/// A larger network, or more training, counts as progress if it cuts the error to this fraction.
pub const PROGRESS_FACTOR: f64 = 0.95;
/// More training often cuts the error by this much, so a network that near the goal gets it before a larger is tried.
pub const WITHIN_REACH: f64 = 4.0;
/// A logarithm is worth a try where the greatest value is this many times the least.
pub const LOGARITHM_RATIO: f64 = 4.0;
/// It costs time in every prediction, and two trials differ by chance, so it must cut the error to this fraction.
pub const LOGARITHM_MARGIN: f64 = 0.7;
/// The width and the steps of the network that tries it, which is the least that tells the two apart.
pub const LOGARITHM_PROBE: (usize, usize) = (6, 60);
/// Levenberg–Marquardt reads at most this many labels for each weight while it is being judged. More add little.
pub const LABELS_PER_WEIGHT: usize = 12;
/// Where a step of Levenberg–Marquardt takes more work than this, Adam gets further in the same time.
pub const COSTLIEST_MARQUARDT_STEP: f64 = 4.5e9;
/// The steps, and Adam's batch, after which networks can be ranked.
pub const MARQUARDT_STEPS: usize = 150;
pub const ADAM_STEPS: usize = 4000;
pub const ADAM_BATCH: usize = 256;

// Making a model smaller.

/// Rows of a stratum that a teacher labels for its student. With as many real labels, a network needs no teacher.
pub const TEACHER_ROWS: usize = 4096;
/// The most rows that are kept from a student in order to judge it, to within a few percent.
pub const JUDGED_ROWS: usize = 2000;
/// The part of the tolerance that a student aims at, since it misses more on rows that it has not seen.
pub const STUDENT_AIM: f64 = 0.75;
/// The most choices in a teacher's features that a dense student is told of. Each is one more input.
pub const MOST_GATES: usize = 16;
/// Forward selection passes over the product of these rows and offered centres for each centre that it takes.
pub const SELECTION_ROWS: usize = 6000;
pub const OFFERED_CENTRES: usize = 1600;
pub const MOST_CENTRES: usize = 600;
/// A radial input that spreads less than this has no effect, even on weights that cancel.
pub const UNREAD: f64 = 1e-6;
/// Kernels far wider than the rows are spread need weights that cancel, so narrower ones are offered too. Each entry
/// is how far a term's inputs then spread at least, in length scales, and whether that holds for each input or only for
/// the widest, so that the others keep their proportions.
pub const NARROWER_KERNELS: [(f64, bool); 3] = [(0.4, true), (1.3, true), (1.2, false)];
