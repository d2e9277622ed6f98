//! Whether some labels are better explained by a border than by one smooth function.

use rayon::prelude::*;
use turaco_core::sort::Arrange;

use super::border::{Border, Scene, Verdict};
use super::expert::{Care, Opinion, thinned};
use super::guesses::guesses;
use crate::constants::{BORDER_GAIN, BORDER_LEAD, FEWEST_ON_A_SIDE, SCOUTED_LABELS, SETTLING_STEPS};
use crate::gp::Observations;
use crate::learner::average;

/// The best border in one output of some rows, if it clearly pays. `held` is one that was found before, which need only
/// pay. `may_join` allows it to be a program's border that is misplaced. Labels that one smooth function misses by more
/// than `plausible` get no other border, since the learner knows a shape that explains them.
pub(super) fn search(
    scene: &Scene,
    (output, rows): (usize, &[usize]),
    held: Option<Border>,
    may_join: bool,
    plausible: f64,
) -> Option<Border> {
    let labels = scene.labels(output, &thinned(rows, SCOUTED_LABELS));
    let (all, unit): (Vec<usize>, _) = ((0..labels.len()).collect(), scene.task.labels.units[output]);
    if labels.len() < 3 * FEWEST_ON_A_SIDE || labels.values.iter().all(|&value| value == labels.values[0]) {
        return None;
    }
    let mut scout = scene.scout.clone();
    let whole = Opinion::new(&mut scout, &labels, &all, unit, Care::Usual);
    let miss = |opinion: &Opinion| average(opinion.misses(&labels).into_iter().map(f64::abs)).unwrap_or(0.0);
    let is_open = miss(&whole) < plausible || held.is_some();
    let mut starts = if may_join { joins(scene, output, &labels, &whole) } else { Vec::new() };
    starts.extend(is_open.then(|| guesses(scene, &labels)).into_iter().flatten().map(|sides| (sides, None)));

    let lead = |own: &Verdict, border: &Border, rival: &Opinion| {
        let fewest = if scene.task.exact || border.joins.is_some() {
            1
        } else {
            FEWEST_ON_A_SIDE - usize::from(scene.task.is_open)
        };
        if own.fewest >= fewest && own.strays <= 1 + labels.len() / 40 {
            rival.score - own.score
        } else {
            f64::NEG_INFINITY
        }
    };
    let needed = BORDER_LEAD.0 + BORDER_LEAD.1 * labels.len() as f64;
    // Fitting a surface is the costly part, so the guesses are first ranked by their sides alone.
    let rough = |(sides, joins): (Vec<bool>, Option<usize>)| {
        let side = |wanted: bool| {
            let own: Vec<usize> = all.iter().copied().filter(|&label| sides[label] == wanted).collect();
            Opinion::new(&mut scene.scout.clone(), &labels, &own, unit, Care::Usual).score
        };
        (if joins.is_some() { f64::NEG_INFINITY } else { side(false) + side(true) }, sides, joins)
    };
    let mut starts: Vec<_> = starts.into_par_iter().map(rough).collect();
    starts.arrange_by(|a, b| a.0.total_cmp(&b.0));
    let count = 3 + starts.iter().filter(|start| start.2.is_some()).count();
    let hopeful = starts
        .into_iter()
        .take(count)
        .filter(|start| start.0 < whole.score + 0.2 * labels.len() as f64)
        .collect::<Vec<_>>();
    let new = hopeful
        .into_par_iter()
        .filter_map(|(_, sides, joins)| Some((Border::new(scene, &labels, &sides, output, joins)?, needed)));
    let refine = |(mut border, needed): (Border, f64)| {
        let mut verdict = border.step(scene, &labels, Care::Brief)?;
        for _ in 1..SETTLING_STEPS {
            if verdict.is_settled && needed > 0.0 && verdict.score > whole.score {
                break;
            }
            let next = border.step(scene, &labels, Care::Usual)?;
            let is_spent =
                next.is_settled || next.score > verdict.score.max(whole.score) - 0.25 * (next.score - whole.score);
            verdict = next;
            if is_spent {
                break;
            }
        }
        Some((lead(&verdict, &border, &whole) - needed, border, needed))
    };
    let found: Vec<_> = new.chain(held.map(|border| (border, 0.0))).filter_map(refine).collect();
    let (_, mut border, needed) = found.into_iter().filter(|own| own.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))?;

    // A function that is merely steep or warped also gains from a cut, until it is given the learner's extensions.
    let (rival, verdict) = rayon::join(
        || Opinion::new(&mut scout, &labels, &all, unit, Care::Full),
        || border.step(scene, &labels, Care::Full),
    );
    border.lead = lead(&verdict?, &border, &rival);
    let gain = if needed > 0.0 && border.lead < 4.0 * needed { BORDER_GAIN } else { 1.5 };
    (border.lead > needed && verdict?.miss < gain * miss(&rival)).then_some(border)
}

/// For the other strata that explain some labels far better than their own stratum does: those labels.
fn joins(scene: &Scene, output: usize, labels: &Observations, whole: &Opinion) -> Vec<(Vec<bool>, Option<usize>)> {
    let guess = |other: usize| {
        let theirs = scene.opinion_of(other, output, &mut scene.scout.clone(), labels, Care::Usual);
        let is_theirs = |label: usize| {
            let [theirs, own] = [&theirs, whole].map(|opinion| opinion.forecasts[label]);
            theirs.log_density(labels.values[label]) > own.log_density(labels.values[label]) + 2.0
        };
        let sides: Vec<bool> = (0..labels.len()).map(is_theirs).collect();
        let count = sides.iter().filter(|&&side| side).count();
        (count > 0 && 2 * count < sides.len()).then_some((sides, Some(other)))
    };
    scene.neighbours().into_iter().filter_map(guess).collect()
}
