//! The hypotheses that come near the leader. With few labels the lead is partly chance, so their mean errs less than
//! the leader does, and how far they differ tells what its own posterior cannot.

use super::group::Group;
use super::regression::Regression;
use super::tuning::{Observations, TunedHypothesis};
use crate::constants::{CLEARLY_WORSE, MOST_RIVALS, RIVAL_TEMPERATURE};
use crate::learner::average;
use crate::task::Task;

/// Mixes into `leader`, which is the first of the ranking, those of its rivals that `pack` succeeds on.
pub(super) fn blend(
    leader: &mut Regression,
    ranking: &[TunedHypothesis],
    (observations, group, task): (&Observations, &Group, &Task),
    pack: impl Fn(&mut Regression) -> bool,
) {
    let temperature = RIVAL_TEMPERATURE.0 + RIVAL_TEMPERATURE.1 * observations.len() as f64;
    let weight = |tuned: &TunedHypothesis| ((ranking[0].score - tuned.score) / temperature).exp();
    let solve =
        |tuned: &TunedHypothesis| Some((weight(tuned), Regression::new(tuned, observations, group, task, true)?));
    let near = ranking[1..].iter().filter(|tuned| weight(tuned) > 1e-3);
    let rivals: Vec<(f64, Regression)> = near.filter_map(solve).take(MOST_RIVALS.0).collect();
    let bar = CLEARLY_WORSE * leader.least_error();
    for (member, &stratum) in group.members.iter().enumerate() {
        let (rows, count) = (task.labels.strata[stratum].judged(), task.labels.strata[stratum].reference.len());
        let own = leader.predict(&rows);
        let difference = |(weight, rival): &(f64, Regression)| {
            // A rival that runs wild far from the labels says nothing of the leader.
            let most = 100.0 * group.unit(&task.labels);
            let sizes: Vec<f64> = rival
                .predict(&rows)
                .iter()
                .zip(&own)
                .map(|(theirs, own)| weight * (theirs - own).abs().min(most))
                .collect();
            Some((average((0..count).map(|row| sizes[row] * group.weight(&task.labels, own[row])))?, sizes))
        };
        if let Some((mean, sizes)) = rivals.iter().filter_map(difference).max_by(|a, b| a.0.total_cmp(&b.0)) {
            let estimate = &mut leader.estimates[member];
            estimate.error = estimate.error.hypot(mean);
            estimate.expected.iter_mut().zip(sizes).for_each(|(expected, size)| *expected = expected.hypot(size));
        }
    }
    // Modes are many, and each rival would add its cost to every one.
    if group.is_mode {
        return;
    }
    let link = leader.output.link;
    let joins = |(weight, mut rival): (f64, Regression)| {
        (weight > 0.1 && rival.output.link == link && pack(&mut rival) && rival.least_error() < bar)
            .then_some((weight, rival))
    };
    leader.rivals = rivals.into_iter().filter_map(joins).take(MOST_RIVALS.1).collect();
}
