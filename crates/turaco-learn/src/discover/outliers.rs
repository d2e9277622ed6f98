//! Labels that nothing around them accounts for. A real peak or jump shows in its neighbours, and an outlier does not.

use std::collections::BTreeSet;

use rayon::prelude::*;
use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_nn::neighbours::nearest;

use super::expert::{Care, Opinion, thinned};
use super::split::Scene;
use crate::constants::{
    ABSURD, FEWEST_FOR_OUTLIERS, MOST_SCREENED_OUTPUTS, MOST_SUSPECTS, OUTLIER_RATIOS, SCREENED_LABELS,
};
use crate::gp::{Observations, Scout};
use crate::learner::{average, quantile};
use crate::task::Task;

/// The labels to leave out, as `(planned stratum, row, output)`.
pub(super) fn find(task: &Task) -> BTreeSet<(usize, usize, usize)> {
    let (scout, width, mut jobs) = (Scout::new(task), task.problem.outputs.len(), Vec::new());
    for (planned, data) in task.labels.planned.iter().enumerate() {
        for (_, rows) in task.partition.cells(planned, &data.inputs, task.labels.distinct(planned)) {
            let mut outputs: Vec<usize> = (0..width).collect();
            if width > MOST_SCREENED_OUTPUTS {
                let known = |output: usize| {
                    rows.iter().map(move |&row| data.outputs.row(row)[output]).filter(|y| y.is_finite())
                };
                outputs.retain(|&output| !absurd(&known(output).collect::<Vec<_>>()).1.is_empty());
                outputs = thinned(&outputs, MOST_SCREENED_OUTPUTS);
            }
            jobs.extend(outputs.into_iter().map(|output| (planned, rows.clone(), output)));
        }
    }
    let find = |(planned, rows, output): (usize, Vec<usize>, usize)| {
        let scene = Scene { task, planned, scout: &scout, margins: Vec::new() };
        let all = scene.labels(output, &rows);
        let marked = sentinels(task, &all);
        let labels = all.select((0..all.len()).filter(|label| marked.binary_search(label).is_err()));
        let others = outliers(&scene, output, &labels).into_iter().map(|label| labels.origins[label].1);
        let rows: Vec<usize> = marked.iter().map(|&label| all.origins[label].1).chain(others).collect();
        rows.into_iter().map(move |row| (planned, row, output))
    };
    jobs.into_par_iter().flat_map_iter(find).collect()
}

/// The labels that hold a code for a failed run, such as 0 or -999: one value, far from all the others, at rows that do not
/// lie together.
fn sentinels(task: &Task, labels: &Observations) -> Vec<usize> {
    let (places, (low, high)) = (task.cube.places(&labels.inputs), extent(labels.values.iter().copied()));
    let marked = |code: f64| {
        let (own, rest): (Vec<usize>, Vec<usize>) = (0..labels.len()).partition(|&label| labels.values[label] == code);
        let mut values: Vec<f64> = rest.iter().map(|&label| labels.values[label]).collect();
        let gap = values.iter().map(|value| (value - code).abs()).fold(f64::INFINITY, f64::min);
        let spread = absurd(&values).0;
        values.arrange_by(f64::total_cmp);
        values.dedup();
        if own.len() < 3 || 3 * own.len() > rest.len() || 2 * values.len() < rest.len() || gap < 0.5 * spread {
            return Vec::new();
        }
        let near = nearest(&places.select(thinned(&own, MOST_SUSPECTS)), &places, 4);
        let alike =
            average(near.iter().flat_map(|near| &near[1..]).map(|found| f64::from(labels.values[found.0] == code)));
        if alike.is_some_and(|share| share < 0.15 + 1.5 * own.len() as f64 / labels.len() as f64) {
            own
        } else {
            Vec::new()
        }
    };
    let mut found = [marked(low), marked(high)].concat();
    found.arrange();
    found
}

/// The width that holds most values, and those that lie absurdly far outside it.
fn absurd(values: &[f64]) -> (f64, Vec<usize>) {
    let [low, middle, high] = [0.1, 0.5, 0.9].map(|level| quantile(values.iter().copied(), level));
    let far = (0..values.len()).filter(|&label| high > low && (values[label] - middle).abs() > ABSURD * (high - low));
    (high - low, far.collect())
}

fn outliers(scene: &Scene, output: usize, labels: &Observations) -> Vec<usize> {
    let count = labels.len();
    if count < FEWEST_FOR_OUTLIERS {
        return Vec::new();
    }
    let ((spread, absurd), places) = (absurd(&labels.values), scene.task.cube.places(&labels.inputs));
    let (mut suspects, neighbours) = (absurd.clone(), (2 * places.width() + 2).clamp(4, 12));
    let near = |labels: &[usize]| {
        let found = labels.iter().zip(nearest(&places.select(labels.iter().copied()), &places, neighbours + 1));
        found
            .map(|(&own, near)| near.into_iter().map(|it| it.0).filter(|&other| other != own).collect())
            .collect::<Vec<Vec<usize>>>()
    };
    let screened = thinned(&(0..count).collect::<Vec<_>>(), SCREENED_LABELS);
    // Each fit leaves out the suspects so far, which may have hidden lesser ones.
    let (mut misses, mut surprises, mut is_suspect) = (vec![0.0; count], vec![0.0; count], vec![false; count]);
    for pass in 0..4 {
        suspects.iter().for_each(|&label| is_suspect[label] = true);
        let listed: Vec<usize> =
            screened.iter().copied().filter(|&label| !is_suspect[label]).chain(suspects.iter().copied()).collect();
        let (own, clean): (_, Vec<usize>) =
            (labels.select(listed.iter().copied()), (0..listed.len() - suspects.len()).collect());
        let opinion =
            Opinion::new(&mut scene.scout.clone(), &own, &clean, spread.max(f64::MIN_POSITIVE.sqrt()), Care::Usual);
        for ((&label, forecast), miss) in listed.iter().zip(&opinion.forecasts).zip(opinion.misses(&own)) {
            (misses[label], surprises[label]) = (miss, forecast.surprise(labels.values[label]).abs());
        }
        let clean = &listed[..clean.len()];
        let usual = quantile(clean.iter().map(|&label| misses[label].abs()), 0.75);
        let stands_out =
            |&label: &usize| misses[label].abs() > (5.0 * usual).max(1e-3 * spread) && surprises[label] > 3.0;
        let new: Vec<usize> = clean.iter().copied().filter(stands_out).take(MOST_SUSPECTS).collect();
        let is_worst = |(label, near): &(&usize, Vec<usize>)| {
            near.iter().all(|&other| is_suspect[other] || surprises[other] <= surprises[**label])
        };
        let new: Vec<usize> = new.iter().zip(near(&new)).filter(is_worst).map(|(&label, _)| label).collect();
        if new.is_empty() || pass == 3 || suspects.len() + new.len() > count / 8 + 1 {
            break;
        }
        suspects.extend(new);
    }

    let clean = || (0..count).filter(|&label| !is_suspect[label]);
    let usual = quantile(clean().map(|label| misses[label].abs()).filter(|&miss| miss > 0.0), 0.6);
    let extremes = [1.0 / count as f64, 1.0 - 1.0 / count as f64]
        .map(|level| quantile(clean().map(|label| labels.values[label]), level));
    let is_outlier = |label: usize, near: &[usize], is_suspect: &[bool]| {
        let miss = misses[label];
        let agrees = |&&other: &&usize| misses[other] / miss > 0.2;
        if near.iter().take(3).filter(agrees).count() > usize::from(absurd.contains(&label)) {
            return false;
        }
        let cleared = near.iter().filter(|&&other| !is_suspect[other]);
        let rising = cleared.clone().map(|&other| misses[other] * miss.signum()).fold(0.0, f64::max);
        let local = quantile(cleared.map(|&other| misses[other].abs()), 0.8).max(rising);
        // With no neighbour beyond it, a label may be the only one past a jump.
        let outward = |other: usize| {
            (0..places.width())
                .map(|axis| {
                    let away: f64 = near.iter().map(|&each| places.row(label)[axis] - places.row(each)[axis]).sum();
                    away * (places.row(other)[axis] - places.row(label)[axis])
                })
                .sum::<f64>()
        };
        let is_outermost = near.iter().all(|&other| outward(other) < 0.0);
        let is_extreme = |&other: &usize| {
            !is_suspect[other]
                && if miss > 0.0 { labels.values[other] >= extremes[1] } else { labels.values[other] <= extremes[0] }
        };
        let is_summit = spread > 0.0 && near.iter().take(neighbours / 2).any(is_extreme);
        let (least, small, outermost, summit) = OUTLIER_RATIOS;
        let factors = [
            (miss.abs() < if is_outermost { spread } else { 0.3 * spread }, small),
            (is_outermost, outermost),
            (is_summit, summit),
        ];
        let ratio = factors.iter().filter(|factor| factor.0).fold(least, |ratio, factor| ratio * factor.1);
        let is_told = !is_outermost || spread > 0.0;
        is_told && surprises[label] > least && miss.abs() > ratio * local.max(usual).max(0.0)
    };
    suspects.truncate(MOST_SUSPECTS.max(count / 8).min(16 * MOST_SUSPECTS));
    // The least go first, since each that is cleared may account for a greater one, as up a steep slope.
    suspects.arrange_by(|&a, &b| misses[a].abs().total_cmp(&misses[b].abs()));
    let mut remains = is_suspect.clone();
    suspects.iter().zip(near(&suspects)).for_each(|(&label, near)| remains[label] = is_outlier(label, &near, &remains));
    suspects.retain(|&label| remains[label]);
    // One that another path accounts for lies past a border that the program has misplaced.
    for neighbour in if suspects.is_empty() { Vec::new() } else { scene.neighbours() } {
        let own = labels.select(suspects.iter().copied());
        let mut theirs =
            scene.opinion_of(neighbour, output, &mut scene.scout.clone(), &own, Care::Usual).misses(&own).into_iter();
        suspects.retain(|&label| theirs.next().is_none_or(|miss| miss.abs() > 0.02 * misses[label].abs()));
    }
    suspects
}
