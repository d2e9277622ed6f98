//! New rows that are like some given ones, and are none of them.

use rand::RngExt;
use rustc_hash::FxHashSet;
use turaco_core::random::Generator;
use turaco_core::{Rows, random};
use turaco_nn::neighbours::nearest;

use super::Cube;
use super::folds::sweeps;
use crate::constants::MOST_NEIGHBOURS;
use crate::labels::bits;

/// `count` rows, each a given row in turn that is moved at random, by about `reach` times the distance to its neighbours.
///
/// A move is a sum of the directions to those neighbours, so it keeps the rows' relations. The rows themselves seed it,
/// and so it cannot be undone without them.
pub(crate) fn scatter(cube: &Cube, rows: &Rows, count: usize, reach: f64, seed: u64) -> Rows {
    let mut seen = FxHashSet::default();
    let distinct = rows.select((0..rows.len()).filter(|&row| seen.insert(bits(rows.row(row)))).take(MOST_NEIGHBOURS));
    let secret = distinct.values().iter().fold(seed, |state, x| state.rotate_left(7) ^ x.to_bits());
    let (mut random, among) = (random::generator(secret, "scattered rows"), cube.places(&distinct));
    let own = cube.places(&rows.select(0..rows.len().min(count)));
    let near = nearest(&own, &among, (2 * own.width() + 3).min(24));
    let mut places = own.select((0..own.len()).cycle().take(count));
    spread_levels(cube, &among, &mut places, reach, &mut random);
    for index in 0..places.len() {
        let (start, near) = (own.row(index % own.len()), &near[index % own.len()]);
        for (&(other, _), normal) in near.iter().zip(normals(near.len(), &mut random)) {
            let weight = reach * normal / (near.len() as f64).sqrt();
            for column in (0..start.len()).filter(|&column| cube.is_continuous(column)) {
                places.row_mut(index)[column] += weight * (among.row(other)[column] - start[column]);
            }
        }
    }
    let mut rows = cube.rows(&places);
    keep_binary(cube, &among, &own, &mut rows);
    rows
}

/// Moves each swept input of `places` up to `reach` of halfway to the next level of `among`: a sweep stands for its
/// whole range.
pub(super) fn spread_levels(cube: &Cube, among: &Rows, places: &mut Rows, reach: f64, random: &mut Generator) {
    for (column, levels) in sweeps(cube, among).into_iter().filter(|(_, levels)| levels.len() > 2) {
        let levels: Vec<f64> = levels.iter().map(|rows| among.row(rows[0])[column]).collect();
        for row in 0..places.len() {
            let u = &mut places.row_mut(row)[column];
            let own = levels.windows(2).take_while(|pair| pair[0] + pair[1] < 2.0 * *u).count();
            let (below, above) = (levels[own.saturating_sub(1)], levels[(own + 1).min(levels.len() - 1)]);
            *u += 0.5 * reach.min(1.0) * (below - levels[own] + random.random::<f64>() * (above - below));
        }
    }
}

/// An input of two values is a switch, and keeps the one that it had.
fn keep_binary(cube: &Cube, among: &Rows, own: &Rows, rows: &mut Rows) {
    for (column, _) in sweeps(cube, among).into_iter().filter(|(_, levels)| levels.len() == 2) {
        for (row, u) in (0..rows.len()).zip(own.column(column).cycle()) {
            rows.row_mut(row)[column] = cube.axes[column].value(u, &cube.inputs[column]);
        }
    }
}

/// Standard normal numbers.
pub(crate) fn normals(count: usize, random: &mut Generator) -> Vec<f64> {
    (0..count).map(|_| random::normal(random)).collect()
}
