//! Rows whose labels would place a border, or tell a real peak from an outlier.

use rand::RngExt;
use rustc_hash::FxHashSet;
use turaco_analysis::apportion;
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;
use turaco_core::{Rows, random};
use turaco_nn::linalg::dot;
use turaco_nn::neighbours::nearest;

use crate::constants::{BORDER_CHECKS, CROSSINGS, MOST_NEIGHBOURS, PROBE_DISTANCE};
use crate::design::{Cube, normals};
use crate::task::{Border, Task};

/// Remembers what has been put to the test.
#[derive(Default)]
pub(crate) struct Probes {
    /// The outliers around which rows have been run, as `(planned stratum, row)`.
    probed: FxHashSet<(usize, usize)>,
    /// For each planned stratum, the rows that have been run just inside its own borders.
    checks: Vec<usize>,
}

impl Probes {
    /// At most `most` rows just inside the program's own borders, on paths that have had few of them.
    pub fn checking_rows(&mut self, task: &Task, most: usize) -> Rows {
        let (mut rows, strata) = (Rows::new(task.cube.inputs.len()), &task.labels.planned);
        let mut random = random::generator(task.options.seed.wrapping_add(task.labels.paid() as u64), "checks");
        self.checks.resize(strata.len(), 0);
        let mut order: Vec<usize> =
            (0..strata.len()).filter(|&at| self.checks[at] < BORDER_CHECKS && strata[at].inputs.len() > 2).collect();
        order.arrange_by(|&a, &b| {
            self.checks[a].cmp(&self.checks[b]).then(strata[b].frequency.total_cmp(&strata[a].frequency))
        });
        for planned in order.into_iter().take(most) {
            self.checks[planned] += 1;
            rows.append(&inside_border(task, planned, 1, &mut random));
        }
        task.partition.likely_to_run(&rows)
    }

    /// Rows around at most `most` outliers that have had none yet.
    pub fn outlier_rows(&mut self, task: &Task, most: usize) -> Rows {
        let (mut rows, mut random) =
            (Rows::new(task.cube.inputs.len()), random::generator(task.options.seed, "probes"));
        let new = task
            .labels
            .outlier_rows()
            .into_iter()
            .filter(|&own| !self.probed.contains(&own))
            .take(most)
            .collect::<Vec<_>>();
        for (planned, row) in new {
            self.probed.insert((planned, row));
            rows.append(&around(&task.cube, &task.labels.planned[planned].inputs, row, &mut random));
        }
        task.partition.likely_to_run(&rows)
    }
}

/// Up to `count` rows along the discovered borders, shared among them by what their doubts cost.
pub(crate) fn border_rows(task: &Task, count: usize) -> Rows {
    let (partition, mut rows) = (&task.partition, Rows::new(task.cube.inputs.len()));
    if partition.borders.is_empty() || count == 0 {
        return rows;
    }
    let mut random = random::generator(task.options.seed.wrapping_add(task.labels.paid() as u64), "border rows");
    let shares: Vec<f64> = partition.borders.iter().map(|border| border.doubt.error.max(1e-30).sqrt()).collect();
    for (border, count) in partition.borders.iter().zip(apportion::at_random(&shares, count, &mut random)) {
        // A side may be so thin that only its labels lie on it.
        let mut among = Rows::new(rows.width());
        for all in [&partition.populations[&border.planned], &task.labels.planned[border.planned].inputs] {
            among.append(
                &all.select(partition.on_sides(border.planned, &border.within, all).into_iter().take(MOST_NEIGHBOURS)),
            );
        }
        rows.append(&on_border(border, &task.cube, &among, count, &mut random));
    }
    partition.likely_to_run(&rows)
}

/// `count` rows on or about a border. `rows` lie on both sides of it.
///
/// Half go where the posterior is widest, and half anywhere along it, in case the polynomial is too plain. Each lies on a
/// surface that is drawn from the posterior, so that two rows at one place still cut its width twice.
fn on_border(border: &Border, cube: &Cube, rows: &Rows, count: usize, random: &mut Generator) -> Rows {
    let (surface, sides) = (&border.surface, border.surface.sides(rows));
    let [below, above] =
        [false, true].map(|side| cube.places(&rows.select((0..rows.len()).filter(|&row| sides[row] == side))));
    if below.is_empty() || above.is_empty() {
        return Rows::new(rows.width());
    }
    let mut any = |among: &Rows| {
        among.select((0..CROSSINGS / 3).map(|_| random.random_range(0..among.len())).collect::<Vec<_>>())
    };
    let partners =
        |from: &Rows, among: &Rows| among.select(nearest(from, among, 1).into_iter().map(|found| found[0].0));
    let (mut starts, mut ends) = (any(&below), any(&above));
    let (low, high) = (any(&below), any(&above));
    [&low, &partners(&high, &below)].into_iter().for_each(|more| starts.append(more));
    [&partners(&low, &above), &high].into_iter().for_each(|more| ends.append(more));

    let mean = &surface.classifier.weights;
    let mut spreads =
        surface.classifier.spreads(&surface.features(&surface.crossings(cube, starts.clone(), ends.clone(), |_| mean)));
    let mut picked = Vec::new();
    for turn in 0..count {
        let variance = |row: usize| dot(spreads.row(row), spreads.row(row));
        let widest = (0..spreads.len()).max_by(|&a, &b| variance(a).total_cmp(&variance(b))).unwrap_or(0);
        let pick = if turn % 2 == 0 { widest } else { random.random_range(0..spreads.len()) };
        // A label at the median takes away 2/π of the variance there.
        let (own, shrink) = (spreads.row(pick).to_vec(), 0.4 / variance(pick).max(f64::MIN_POSITIVE));
        for row in 0..spreads.len() {
            let along = shrink * dot(spreads.row(row), &own);
            spreads.row_mut(row).iter_mut().zip(&own).for_each(|(x, own)| *x -= along * own);
        }
        picked.push(pick);
    }
    let drawn: Vec<Vec<f64>> = (0..count)
        .map(|_| surface.classifier.sample(normals(mean.len(), random).iter().map(|z| 0.8 * z).collect()))
        .collect();
    // The segments are lengthened, so that they cross the drawn surfaces too.
    let (mut starts, mut ends) = (starts.select(picked.iter().copied()), ends.select(picked));
    for (start, end) in starts.values_mut().iter_mut().zip(ends.values_mut()) {
        let step = 0.5 * (*end - *start);
        (*start, *end) = ((*start - step).clamp(-1.0, 1.0), (*end + step).clamp(-1.0, 1.0));
    }
    surface.crossings(cube, starts, ends, |row| &drawn[row])
}

/// Two rows that are much nearer to a label than any other label is.
fn around(cube: &Cube, labels: &Rows, label: usize, random: &mut Generator) -> Rows {
    let places = cube.places(labels);
    let mut probes = places.select([label; 2]);
    let gap = nearest(&probes, &places, 2)[0].last().map_or(0.0, |found| found.1);
    for (x, normal) in probes.values_mut().iter_mut().zip(normals(2 * places.width(), random)) {
        *x += PROBE_DISTANCE * gap * normal / (places.width() as f64).sqrt();
    }
    cube.rows(&probes)
}

/// Up to `count` rows just inside a planned stratum, where it meets others. They show whether a simulator switches where
/// its program does.
fn inside_border(task: &Task, planned: usize, count: usize, random: &mut Generator) -> Rows {
    let (cube, strata) = (&task.cube, &task.labels.planned);
    let mut others = Rows::new(cube.inputs.len());
    for data in strata.iter().filter(|data| data.planned != planned) {
        others.append(&cube.places(&data.reference.select(0..data.reference.len().min(128))));
    }
    let own = &strata[planned].reference;
    let starts = cube.places(&own.select((0..count).map(|_| random.random_range(0..own.len())).collect::<Vec<_>>()));
    let ends = others.select(nearest(&starts, &others, 1).into_iter().map(|found| found[0].0));
    let is_outside = |rows: &Rows| {
        let mut outside = vec![true; rows.len()];
        task.by_planned(rows)[planned].iter().for_each(|&row| outside[row] = false);
        outside
    };
    // It stops short, since the two need not agree on the very line.
    let mut places = cube.bisect((starts.clone(), ends), 9, is_outside);
    places.values_mut().iter_mut().zip(starts.values()).for_each(|(place, start)| *place += 1e-3 * (start - *place));
    cube.rows(&places)
}
