//! First guesses at a border, each as the side of every label.

use turaco_core::sort::Arrange;
use turaco_core::{Rows, random};
use turaco_model::{Link, Spread};
use turaco_nn::kernel::{Break, Breaks};
use turaco_nn::linalg::{dot, least_squares};
use turaco_nn::neighbours::nearest;

use super::split::Scene;
use crate::constants::{CLIMBING_STEPS, EXACT_PIECE};
use crate::design::normals;
use crate::gp::Observations;

/// No two are the same split.
pub(super) fn guesses(scene: &Scene, labels: &Observations) -> Vec<Vec<bool>> {
    let places = scene.task.cube.places(&labels.inputs);
    let mut found: Vec<Vec<bool>> = exact_piece(labels).into_iter().collect();
    for link in [Link::Identity, Link::Exp] {
        let Some(breaks) = scene.scout.breaks(labels, link) else { continue };
        let linked: Vec<f64> =
            labels.values.iter().map(|&y| if link == Link::Exp { y.abs().ln() } else { y }).collect();
        for mut sides in [widest_gap(&linked), plane(&breaks, Break::Jump, &places, scene.task.options.seed)] {
            breaks.bend(&mut sides, 0.02);
            found.push(sides);
        }
        found.extend([widest_gap(&linked), plane(&breaks, Break::Kink, &places, scene.task.options.seed)]);
    }
    let mut distinct: Vec<Vec<bool>> = Vec::new();
    for sides in found.into_iter().filter(|sides| sides.contains(&true) && sides.contains(&false)) {
        let is_same = |other: &Vec<bool>| other.iter().zip(&sides).all(|(a, b)| (a == b) == (other[0] == sides[0]));
        if !distinct.iter().any(is_same) {
            distinct.push(sides);
        }
    }
    distinct
}

/// Parts the values at the gap that is widest beside the gaps around it, and has many values to each side.
fn widest_gap(values: &[f64]) -> Vec<bool> {
    let mut sorted = values.to_vec();
    sorted.arrange_by(f64::total_cmp);
    let weight = |at: usize| (sorted[at] - sorted[at - 1]) * at.min(sorted.len() - at).min(6) as f64;
    let best = (1..sorted.len()).max_by(|&a, &b| weight(a).total_cmp(&weight(b))).unwrap_or(0);
    values.iter().map(|&value| value >= sorted[best]).collect()
}

/// The plane at which a break explains the most, by climbing from the best axis.
fn plane(breaks: &Breaks, kind: Break, places: &Rows, seed: u64) -> Vec<bool> {
    let (width, mut random) = (places.width(), random::generator(seed, "planes"));
    let along = |direction: &[f64]| places.iter().map(|place| dot(place, direction)).collect::<Vec<f64>>();
    let judge = |direction: Vec<f64>| (breaks.best(kind, &along(&direction)), direction);
    let axes = (0..width).map(|axis| (0..width).map(|at| f64::from(at == axis)).collect());
    let starts: Vec<Vec<f64>> = axes.chain((0..CLIMBING_STEPS / 2).map(|_| normals(width, &mut random))).collect();
    let Some(mut best) = starts.into_iter().map(judge).max_by(|a, b| a.0.1.total_cmp(&b.0.1)) else {
        return Vec::new();
    };
    for step in 0..if width > 1 { CLIMBING_STEPS + 8 * width.min(16) } else { 0 } {
        let (size, mut direction) = (dot(&best.1, &best.1).sqrt() * [1.0, 0.3, 0.1][step % 3], best.1.clone());
        // Odd steps move one input alone, since few inputs may matter.
        for (axis, normal) in normals(width, &mut random).into_iter().enumerate() {
            let share = if step % 2 == 0 { (width as f64).sqrt().recip() } else { f64::from(axis == step / 2 % width) };
            direction[axis] += size * share * normal;
        }
        best = Some(judge(direction)).filter(|new| new.0.1 > best.0.1).unwrap_or(best);
    }
    along(&best.1).into_iter().map(|place| place > best.0.0).collect()
}

/// The most labels that are constant or linear to their last digits, as on a floor or below a threshold.
fn exact_piece(labels: &Observations) -> Option<Vec<bool>> {
    let (spreads, unit) = (Spread::of_columns(&labels.inputs), Spread::of(labels.values.iter().copied()).unit);
    let mut places = labels.inputs.clone();
    places.values_mut().iter_mut().zip(spreads.iter().cycle()).for_each(|(x, own)| *x = (*x - own.mean) / own.unit);
    let (width, mut best) = (places.width(), (0, Vec::new()));
    let subsets = [Vec::new(), (0..width).collect()].into_iter().chain((0..width).map(|column| vec![column]));
    let near = nearest(&places, &places, width.min(12) + 1);
    for columns in subsets.filter(|columns: &Vec<usize>| columns.len() <= 12).take(14) {
        let own = places.select_columns(&columns);
        for (label, near) in near.iter().enumerate() {
            let offset =
                |other: usize| (0..columns.len()).map(|at| own.row(other)[at] - own.row(label)[at]).collect::<Vec<_>>();
            let others = near.iter().skip(1).take(columns.len()).map(|found| found.0);
            let changes: Vec<f64> = others.clone().map(|other| labels.values[other] - labels.values[label]).collect();
            let slopes = match columns.len() {
                0 => Vec::new(),
                count => least_squares(&Rows::from_values(others.flat_map(offset).collect(), count), &changes)
                    .unwrap_or_else(|| vec![0.0; count]),
            };
            let level = |at: usize| {
                labels.values[at]
                    - columns.iter().zip(&slopes).map(|(&column, slope)| slope * places.row(at)[column]).sum::<f64>()
            };
            let base = level(label);
            let sides: Vec<bool> = (0..labels.len()).map(|at| (level(at) - base).abs() < EXACT_PIECE * unit).collect();
            let surplus = sides.iter().filter(|&&side| side).count().saturating_sub(columns.len() + 2);
            if surplus > best.0 {
                best = (surplus, sides);
            }
        }
    }
    (best.0 > 0).then_some(best.1)
}
