//! Whether some labels are better explained by a border than by one smooth function.

use rayon::prelude::*;
use turaco_core::sort::Arrange;

use super::expert::{Care, Opinion, thinned};
use super::guesses::guesses;
use super::split::{Cell, Scene, Split, Verdict};
use crate::constants::{
    BORDER_GAIN, BORDER_LEAD, FEWEST_ON_A_SIDE, JOIN_CONTRAST, MOST_SCREENED_OUTPUTS, SCOUTED_LABELS, SEARCHED_ERROR,
    SETTLING_STEPS,
};
use crate::gp::Observations;
use crate::learner::{average, quantile};

/// The border for some rows, if they have one. `errors` are the learner's on them. Only the outermost border may be a
/// program's own that is misplaced.
pub(super) fn cell(scene: &Scene, held: Cell, rows: &[usize], errors: Option<Vec<f64>>, is_outermost: bool) -> Cell {
    let (units, may_join) = (&scene.task.labels.units, is_outermost && scene.task.labels.planned.len() > 1);
    let mut errors: Vec<f64> =
        errors.unwrap_or_else(|| units.clone()).iter().zip(units).map(|(error, unit)| error / unit).collect();
    // A process can bend itself round a step between equal labels, and then thinks that it is exact.
    for (output, error) in errors.iter_mut().enumerate().take(MOST_SCREENED_OUTPUTS) {
        *error = if has_plateau(&scene.labels(output, rows).values) { 1.0 } else { *error };
    }
    let mut outputs: Vec<usize> = (0..units.len()).filter(|&output| errors[output] > SEARCHED_ERROR.0).collect();
    outputs.arrange_by(|&a, &b| errors[b].total_cmp(&errors[a]));
    outputs.truncate(if units.len() > MOST_SCREENED_OUTPUTS { 1 } else { 2 });
    let mut split =
        held.as_ref().map_or(outputs, |split| vec![split.border.output]).into_iter().find_map(|output| {
            let plausible =
                if errors[output] > SEARCHED_ERROR.0 { SEARCHED_ERROR.1 * errors[output] * units[output] } else { 0.0 };
            search(scene, (output, rows), held.as_deref().cloned(), may_join, plausible)
        })?;
    if rows.len() > SCOUTED_LABELS {
        split.settle(scene, &scene.labels(split.border.output, rows), SETTLING_STEPS, Care::Usual);
    }
    Some(Box::new(split))
}

/// Whether many of the values, but not all, are one and the same.
fn has_plateau(values: &[f64]) -> bool {
    let count = |level: f64| {
        let own = quantile(values.iter().copied(), level);
        values.iter().filter(|&&value| value == own).count()
    };
    [0.25, 0.5, 0.75].map(count).into_iter().any(|count| 4 * count > values.len().max(8) && count < values.len())
}

/// The best border in one output of some rows, if it clearly pays. `held` is one that was found before, which need only
/// pay. `may_join` allows it to be a program's border that is misplaced. Labels that one smooth function misses by more
/// than `plausible` get no other border, since the learner knows a shape that explains them.
fn search(
    scene: &Scene,
    (output, rows): (usize, &[usize]),
    held: Option<Split>,
    may_join: bool,
    plausible: f64,
) -> Option<Split> {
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

    let lead = |own: &Verdict, split: &Split, rival: &Opinion| {
        let fewest = if scene.task.exact || split.border.joins.is_some() {
            1
        } else {
            FEWEST_ON_A_SIDE - usize::from(scene.task.is_open)
        };
        // Another path's labels may explain some of these better only because they are more.
        let is_distinct = split.border.joins.is_none() || own.contrast > JOIN_CONTRAST;
        if is_distinct && own.fewest >= fewest && own.strays <= 1 + labels.len() / 40 {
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
        .filter_map(|(_, sides, joins)| Some((Split::new(scene, &labels, &sides, output, joins)?, needed)));
    let refine = |(mut split, needed): (Split, f64)| {
        let mut verdict = split.step(scene, &labels, Care::Brief)?;
        for _ in 1..SETTLING_STEPS {
            if verdict.is_settled && needed > 0.0 && verdict.score > whole.score {
                break;
            }
            let next = split.step(scene, &labels, Care::Usual)?;
            let is_spent =
                next.is_settled || next.score > verdict.score.max(whole.score) - 0.25 * (next.score - whole.score);
            verdict = next;
            if is_spent {
                break;
            }
        }
        Some((lead(&verdict, &split, &whole) - needed, split, needed))
    };
    let found: Vec<_> = new.chain(held.map(|split| (split, 0.0))).filter_map(refine).collect();
    // A program's border that has moved comes first, since that keeps what the program tells of both sides.
    let order = |a: &(f64, Split, f64), b: &(f64, Split, f64)| {
        a.1.border.joins.is_some().cmp(&b.1.border.joins.is_some()).then(a.0.total_cmp(&b.0))
    };
    let (_, mut split, needed) = found.into_iter().filter(|own| own.0 > 0.0).max_by(order)?;

    // A function that is merely steep or warped also gains from a cut, until it is given the learner's extensions.
    let (rival, verdict) = rayon::join(
        || Opinion::new(&mut scout, &labels, &all, unit, Care::Full),
        || split.step(scene, &labels, Care::Full),
    );
    split.lead = lead(&verdict?, &split, &rival);
    let gain = if needed > 0.0 && split.lead < 4.0 * needed { BORDER_GAIN } else { 1.5 };
    (split.lead > needed && verdict?.miss < gain * miss(&rival)).then_some(split)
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
