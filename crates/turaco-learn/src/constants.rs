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
/// Rows drawn to measure a part of a stratum, such as one side of a border.
pub const MOST_DRAWN: usize = 16_384;
/// No estimate is under this part of what the saved model misses its own labels by. They lie where the function is hard.
pub const OWN_MISS: f64 = 0.6;
/// With fewer labels than the first of these, and the second for each input, an estimate is little more than a guess.
pub const LABELS_PER_INPUT: (usize, usize) = (12, 3);
/// The most numbers that are computed to find each input's share of the variance.
pub const MOST_SHARE_CELLS: usize = 2_000_000;
/// An estimate over this, that is not noise, says only that the labels are too few.
pub const UNEXPLAINED: f64 = 0.3;

// Where the labels lie. Distances are in the cube, whose side is 2.

/// Recorded values whose greatest is this many times their least may be spread on a logarithmic axis.
pub const WIDE_RATIO: f64 = 10.0;
/// Over a narrower range than this, a logarithmic axis is nearly the same axis.
pub const LOGARITHM_SPAN: f64 = 1.5;
/// Rows that agree to this, in inputs and outputs, are copies that were rounded differently.
pub const COPY_DISTANCE: f64 = 1e-5;
/// Labels are twins if they are nearer than this part of a new row's usual distance to a label.
pub const TWIN_DISTANCE: f64 = 0.3;
pub const MOST_TWINS: usize = 48;
/// An input was swept if its values fall, to within this, on at most so many levels with so many rows on each.
pub const LEVEL_WIDTH: f64 = 0.004;
pub const MOST_LEVELS: usize = 40;
pub const ROWS_PER_LEVEL: f64 = 2.5;
/// A sweep is too coarse if leaving out a level misses this many times more than leaving out a row, and by this much or
/// by so many times the estimate.
pub const COARSE_SWEEP: (f64, f64, f64) = (3.0, 0.1, 12.0);
/// Neighbours are sought among at most this many rows, since every pair is looked at.
pub const MOST_NEIGHBOURS: usize = 4096;
/// The support reaches this many times as far as the rows do, so that hardly any new row like them falls outside.
pub const SUPPORT_MARGIN: f64 = 1.3;
/// An input of two values is supported within this part of half their distance.
pub const SWITCH_WIDTH: f64 = 0.1;
/// A model flags rows outside the support only if they are at least this share of its ranges.
pub const LEAST_UNSUPPORTED: f64 = 0.03;
/// The share of a table's reference rows that is drawn from its summary, and not near its rows.
pub const SUMMARY_SHARE: f64 = 0.25;
/// The most normal inputs whose tails are judged, the rows at each place, and the places in deviations from the mean.
pub const FRINGE: (usize, usize, [f64; 5]) = (16, 8, [3.0, 3.5, 4.0, 4.5, 5.0]);
/// Rows at the edges of the ranges, where a model runs wild if anywhere, and their weight in an estimate.
pub const EDGE_ROWS: usize = 192;
pub const FRINGE_WEIGHT: f64 = 0.002;
/// A tail is flagged from where the error to expect passes this.
pub const TAIL_ERROR: f64 = 0.5;

// Borders, outliers and failures.

/// The labels that a quick process reads, and the steps of L-BFGS that it takes.
pub const SCOUTED_LABELS: usize = 300;
pub const SCOUT_STEPS: usize = 20;
/// The deviation that is granted to equal labels, so that their likelihood is finite.
pub const FLAT_DEVIATION: f64 = 1e-9;
/// Labels that keep to a line within this are taken to lie on it exactly.
pub const EXACT_PIECE: f64 = 1e-8;
/// No border is sought where the learner's error is under the first of these, or so many times less than a plain
/// process's.
pub const SEARCHED_ERROR: (f64, f64) = (1e-5, 200.0);
/// Random steps by which the direction of a plane is improved.
pub const CLIMBING_STEPS: usize = 48;
/// The most steps of expectation-maximisation for a new border.
pub const SETTLING_STEPS: usize = 6;
/// A new border must lead one smooth function by this log likelihood, and by this for each label.
pub const BORDER_LEAD: (f64, f64) = (8.0, 0.05);
/// Unless that lead is very large, it must also cut the error of leaving a label out to this fraction.
pub const BORDER_GAIN: f64 = 0.7;
/// A border with this lead is not tried again.
pub const SURE_LEAD: f64 = 80.0;
/// Borders lie inside each other to at most this depth.
pub const DEEPEST_BORDER: usize = 5;
/// Fewer labels than this on a side may be outliers, and fewer failures may be chance.
pub const FEWEST_ON_A_SIDE: usize = 3;
/// A program's border is moved only if its path misses the labels past it by this many times more than the rest.
pub const JOIN_CONTRAST: f64 = 20.0;
/// The other paths that are tried as the true function past a program's border.
pub const MOST_JOINED: usize = 3;
/// Rows that are run just inside each of a program's paths, to see whether its simulator switches elsewhere.
pub const BORDER_CHECKS: usize = 3;
/// The degrees that a border's polynomial may have past the first, each with the factor by which its terms fall off.
pub const SURFACE_DEGREES: [(usize, f64); 4] = [(2, 0.5), (3, 0.3), (5, 0.35), (7, 0.7)];
pub const SURFACE_TERMS: usize = 70;
/// The most labels that a border's surface is fitted to.
pub const CLASSIFIED_LABELS: usize = 800;
/// No label is surer of its side than this, so that one wrong label cannot ruin a border.
pub const LEAST_CHANCE: f64 = 1e-6;
/// A label that is this many deviations from both sides' forecasts belongs to neither.
pub const STRANGE: f64 = 50.0;
/// Within this many deviations of a border, an interval holds the other side's value too. Nine in ten of the rows that
/// lie on the wrong side are that near.
pub const BORDER_BAND: f64 = 1.4;
/// Borders that add less than this to the error get no more labels. Simulators tend to fail on the very line.
pub const SETTLED_BORDER: f64 = 3e-5;
/// Places along a border among which its next labels are picked.
pub const CROSSINGS: usize = 300;
/// A round's labels go to the borders in this many turns, and at most this share of them does.
pub const BORDER_TURNS: (usize, f64) = (6, 0.9);
/// With fewer labels, no one of them can be told to be wrong.
pub const FEWEST_FOR_OUTLIERS: usize = 12;
/// A label that is this many times farther from the median than most labels are spread would wreck any process.
pub const ABSURD: f64 = 10.0;
/// An outlier misses by this many times more than its neighbours do. The other three multiply that: for a small miss, for
/// a label with no neighbour beyond it, and for one beside the greatest or the least of the others.
pub const OUTLIER_RATIOS: (f64, f64, f64, f64) = (7.0, 4.0, 5.0, 10.0);
/// The most labels and outputs that are screened for outliers that are not absurd, and the most suspects in one pass.
pub const SCREENED_LABELS: usize = 20_000;
pub const MOST_SCREENED_OUTPUTS: usize = 8;
pub const MOST_SUSPECTS: usize = 256;
/// Rows that test an outlier lie at about this part of its distance to the next label.
pub const PROBE_DISTANCE: f64 = 0.1;
/// A region of failures must lead failures at random by this log likelihood.
pub const FAILURE_LEAD: f64 = 1.5;
/// No row is run that is likelier than this to fail.
pub const RISK_OF_FAILURE: f64 = 0.2;
/// An output rests on a floor or a ceiling if at least this many labels, and this share of them, equal it.
pub const RESTING_LABELS: (usize, f64) = (5, 0.08);

// Intervals.

/// An interval's size is scaled by this many of the nearest left-out labels, and by this many that miss as is usual.
pub const CALIBRATING_LABELS: (usize, f64) = (24, 3.0);
/// The least and the most mean errors that the 95% interval reaches. Normal errors take the first.
pub const INTERVAL_REACH: (f64, f64) = (2.45, 3.5);
/// The most terms in the surface that gives a deviation, and the most such surfaces for a stratum's outputs.
pub const DEVIATION_TERMS: usize = 40;
pub const DEVIATION_SURFACES: usize = 10;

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
/// A target is confirmed on at least this many new labels, and this share of those so far.
pub const CONFIRMING_LABELS: (usize, f64) = (16, 0.12);
/// One confirmation raises later estimates by at most this, since the learner then also sees the rows that it missed.
pub const MOST_DISTRUST: f64 = 3.0;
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
/// How a posterior's error is corrected. These match the true error best over the calibrated families of
/// `benches/generated.py`: a factor for all, the weight of the left-out labels' own error, what each hyperparameter for
/// each label adds, and the power by which it grows where those labels miss by less than expected.
pub const ESTIMATE_CALIBRATION: (f64, f64, f64, f64) = (1.12, 0.15, 0.55, 1.4);
/// Hyperparameters count this many times where a learner has found its own shape, and chosen its labels by that.
pub const SELF_CHOSEN: f64 = 1.7;
/// For a sweep: one more factor, and the power by which it grows where whole levels miss by more than single labels.
/// Where levels miss by a whole unit, the last is the least error.
pub const SWEEP_CALIBRATION: (f64, f64, f64) = (1.25, 0.85, 0.4);
/// The part of its error by which a term may change so that it takes fewer centres.
pub const COMPRESSION_LOSS: f64 = 0.2;
/// A private model's centres lie about this part of the way to the labels' neighbours: the first that keeps its accuracy.
/// A term has at most so many.
pub const MOVED_CENTRES: [f64; 3] = [0.5, 0.1, 0.02];
pub const MOST_MOVED_CENTRES: usize = 1000;
/// The labels whose twins are held out of a sparse process, to judge it.
pub const HELD_FROM_SPARSE: usize = 400;
/// The hypotheses that are packed in turn, until one keeps its accuracy.
pub const MOST_FALLBACKS: usize = 3;
/// The hypotheses that are set beside the leader, and those of them that are averaged in.
pub const MOST_RIVALS: (usize, usize) = (7, 4);
/// A rival's weight falls by a factor of e for each this much log likelihood, and this much for each label. Both would be
/// less if any hypothesis were true.
pub const RIVAL_TEMPERATURE: (f64, f64) = (3.0, 0.18);
/// A search that explains little starts again from length scales that are this many times shorter.
pub const SHORTER_LENGTHS: [f64; 2] = [3.0, 7.0];
/// The hypotheses that are kept from round to round where the labels suggest new ones, and those of any one shape.
pub const MOST_RANKED: usize = 4;
pub const MOST_VARIANTS: usize = 3;
/// The most times in a round that the leader is asked for simpler shapes.
pub const EXPLORATIONS: usize = 3;
/// Rows at which a process is probed for its shape.
pub const PROBED_ROWS: usize = 64;
/// An effect under each of these multiples of the error is in turn taken to be none.
pub const EFFECT_LEVELS: [f64; 3] = [0.5, 2.0, 8.0];
/// The most inputs that are tried in pairs, and the most parts in a sum that is discovered.
pub const MOST_PAIRED: usize = 12;
pub const MOST_PARTS: usize = 12;
/// A shape is reported only from a process with less error than the first, and an effect under the second is none.
pub const MOST_TELLING_ERROR: f64 = 0.2;
pub const CLEAR_EFFECT: f64 = 1e-3;
/// More outputs than the first are learnt through modes if they share them closely, and more than the second if loosely.
pub const MANY_OUTPUTS: (usize, usize) = (7, 32);
/// The most modes, and those that guide the labels.
pub const MOST_MODES: usize = 24;
pub const LEADING_MODES: usize = 4;
/// Modes are left out once they are together this part of the error.
pub const NEGLIGIBLE_MODES: f64 = 0.25;

/// How model selection spends steps of L-BFGS in one pass. Margins are in log likelihood for each label.
pub struct Effort {
    pub steps_for_all: usize,
    /// Hypotheses within this of the leader get more steps.
    pub near: f64,
    pub steps_for_near: usize,
    pub steps_for_new: usize,
    /// For another profile or link, which soon shows its worth.
    pub steps_for_change: usize,
    /// Hypotheses further than this from the leader are dropped.
    pub hopeless: f64,
}

/// Up to [`CHEAP_LABELS`], steps are cheap and few hypotheses are dropped.
pub const EXPLORING: Effort =
    Effort { steps_for_all: 8, near: 0.5, steps_for_near: 20, steps_for_new: 25, steps_for_change: 6, hopeless: 1.5 };
/// Past that, steps are costly and the hyperparameters are already near their best.
pub const REFINING: Effort =
    Effort { steps_for_all: 3, near: 0.1, steps_for_near: 8, steps_for_new: 15, steps_for_change: 4, hopeless: 0.3 };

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
