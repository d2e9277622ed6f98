//! Which labels must be left out together. Leaving one out says nothing while its twin, or its neighbour on a line of a
//! grid, stays in.

use rustc_hash::{FxHashMap, FxHashSet};
use turaco_core::Rows;
use turaco_core::sort::Arrange;
use turaco_model::Spread;
use turaco_nn::neighbours::nearest;

use super::Cube;
use crate::constants::{COPY_DISTANCE, LEVEL_WIDTH, MOST_LEVELS, MOST_TWINS, ROWS_PER_LEVEL, TWIN_DISTANCE};

/// Lists of labels. A label that is in none is left out alone.
#[derive(Default)]
pub(crate) struct Folds {
    /// Labels that are far nearer to each other than a new row would be to any.
    pub twins: Vec<Vec<usize>>,
    /// Each input that was swept, with the labels at each of its levels in rising order.
    pub sweeps: Vec<(usize, Vec<Vec<usize>>)>,
    /// Whether the levels form no grid, so that they are rather the settings of a few cases that each have many rows.
    pub is_record: bool,
}

impl Folds {
    /// `fresh` are places at which the model will be asked. Only the first `leaders` labels are searched for twins.
    pub fn new(cube: &Cube, places: &Rows, fresh: &Rows, leaders: usize) -> Self {
        let mut gaps: Vec<f64> = nearest(fresh, places, 1).iter().flatten().map(|found| found.1).collect();
        gaps.arrange_by(f64::total_cmp);
        let radius = TWIN_DISTANCE * gaps.get(gaps.len() / 2).copied().unwrap_or(0.0);
        let mut is_taken = vec![false; places.len()];
        let fold = |near: Vec<(usize, f64)>| {
            let near = near.into_iter().filter(|found| found.1 <= radius).map(|found| found.0);
            near.filter(|&label| !std::mem::replace(&mut is_taken[label], true)).collect::<Vec<_>>()
        };
        let near = nearest(&places.select(0..leaders.min(places.len())), places, MOST_TWINS);
        let twins = near.into_iter().map(fold).filter(|fold| !fold.is_empty()).collect();
        let mut sweeps = sweeps(cube, places);
        // With two levels, nothing lies between them to validate.
        sweeps.retain(|(_, levels)| levels.len() > 2);
        let is_record = sweeps.iter().map(|own| own.1.len() as f64).product::<f64>() > 8.0 * places.len() as f64;
        Self { twins, sweeps, is_record }
    }

    pub fn is_trivial(&self) -> bool {
        self.sweeps.is_empty() && self.twins.iter().all(|fold| fold.len() == 1)
    }
}

/// Where inputs were changed one at a time from a base row: each of those inputs, with its place in that row.
pub(super) fn star(cube: &Cube, places: &Rows) -> Vec<(usize, f64)> {
    let base = |column: usize| {
        let mut values: Vec<f64> = places.column(column).collect();
        values.arrange_by(f64::total_cmp);
        let longest = values.chunk_by(|a, b| b - a < COPY_DISTANCE).max_by_key(|run| run.len())?;
        (longest.len() < values.len() && longest.len() > 2).then_some((column, longest[0]))
    };
    let bases: Vec<(usize, f64)> =
        (0..places.width()).filter(|&column| cube.is_continuous(column)).filter_map(base).collect();
    let changed =
        |row: &[f64]| bases.iter().filter(|&&(column, base)| (row[column] - base).abs() > LEVEL_WIDTH).count();
    if bases.len() > 1 && places.iter().all(|row| changed(row) < 2) { bases } else { Vec::new() }
}

/// Each continuous input that takes only a few values, with the rows at each.
pub(super) fn sweeps(cube: &Cube, places: &Rows) -> Vec<(usize, Vec<Vec<usize>>)> {
    if !star(cube, places).is_empty() {
        return Vec::new();
    }
    let distinct = places.iter().map(|row| cell(row.iter().copied(), LEVEL_WIDTH)).collect::<FxHashSet<_>>().len();
    let most = MOST_LEVELS.min((distinct as f64 / ROWS_PER_LEVEL) as usize);
    let levels = |column: usize| {
        let mut levels: Vec<(f64, Vec<usize>)> = Vec::new();
        for (row, u) in places.column(column).enumerate() {
            match levels.iter_mut().find(|level| (level.0 - u).abs() < LEVEL_WIDTH) {
                Some(level) => level.1.push(row),
                None => levels.push((u, vec![row])),
            }
            if levels.len() > most {
                return None;
            }
        }
        levels.arrange_by(|a, b| a.0.total_cmp(&b.0));
        Some((column, levels.into_iter().map(|level| level.1).collect()))
    };
    (0..places.width()).filter(|&column| cube.is_continuous(column)).filter_map(levels).collect()
}

/// The rows that repeat an earlier one, in inputs and in outputs. They would pass for proof that there is no noise.
/// There are none where repeated runs often differ, as counts do: equal ones are then evidence like any other.
pub(crate) fn copies(places: &Rows, outputs: &Rows) -> FxHashSet<usize> {
    let known = |output: usize| outputs.column(output).filter(|y| y.is_finite()).collect::<Vec<_>>();
    let units: Vec<f64> = (0..outputs.width()).map(|output| Spread::of(known(output).into_iter()).unit).collect();
    let (mut seen, mut answers) = (FxHashSet::default(), FxHashMap::<Vec<u64>, (usize, usize)>::default());
    let mut is_new = |row: usize| {
        let place = cell(places.row(row).iter().copied(), COPY_DISTANCE);
        let answer = cell(outputs.row(row).iter().zip(&units).map(|(y, unit)| y / unit), COPY_DISTANCE);
        let (is_new, (runs, distinct)) = (seen.insert((place.clone(), answer)), answers.entry(place).or_default());
        (*runs, *distinct) = (*runs + 1, *distinct + usize::from(is_new));
        is_new
    };
    let copies: FxHashSet<usize> = (0..places.len()).filter(|&row| !is_new(row)).collect();
    let repeated = answers.values().filter(|own| own.0 > 1);
    if 4 * repeated.clone().filter(|own| own.1 > 1).count() > repeated.count() { FxHashSet::default() } else { copies }
}

pub(super) fn cell(values: impl Iterator<Item = f64>, width: f64) -> Vec<u64> {
    values.map(|value| ((value / width).round() + 0.0).to_bits()).collect()
}
