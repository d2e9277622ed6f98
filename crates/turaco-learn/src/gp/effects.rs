//! What a function does with each input, found by running it with inputs swapped between rows.

use turaco_core::Rows;
use turaco_core::sort::Arrange;

use crate::constants::{MOST_PAIRED, PROBED_ROWS};
use crate::design::Cube;

/// Sizes are root mean squares, in the function's own units.
pub(super) struct Effects {
    /// For each input, how much the function changes with it.
    pub totals: Vec<f64>,
    /// For each input, how far the function is from a straight line along its axis.
    pub bends: Vec<f64>,
    /// For pairs of the inputs that matter most, how far their effects are from adding up. The largest is first.
    pub pairs: Vec<(usize, usize, f64)>,
    /// For each continuous input `x`, `x ∂f/∂x` at each row.
    pub elasticities: Vec<Vec<f64>>,
}

impl Effects {
    /// `logarithmic` tells the axis of each input.
    pub fn of(function: &dyn Fn(&Rows) -> Vec<f64>, cube: &Cube, sample: &Rows, logarithmic: &[bool]) -> Self {
        let count = PROBED_ROWS.min(sample.len());
        let own = sample.select(0..count);
        // A stride, since the rows of a space-filling sample are alike at powers of two.
        let other = sample.select((0..count).map(|row| (7 * row + count + 3) % sample.len()));
        let changed = |columns: &[usize], value: &dyn Fn(usize, f64, f64) -> f64| {
            let mut rows = own.clone();
            for (row, &column) in (0..count).flat_map(|row| columns.iter().map(move |column| (row, column))) {
                rows.row_mut(row)[column] = value(column, own.row(row)[column], other.row(row)[column]);
            }
            function(&rows)
        };
        let size = |difference: &dyn Fn(usize) -> f64| {
            let squares = (0..count).map(|row| difference(row).powi(2)).filter(|square| square.is_finite());
            (squares.sum::<f64>() / count as f64).sqrt()
        };
        let (base, columns) = (function(&own), 0..sample.width());
        let swapped: Vec<Vec<f64>> = columns.clone().map(|column| changed(&[column], &|_, _, other| other)).collect();
        let totals: Vec<f64> = swapped.iter().map(|new| size(&|row| new[row] - base[row]) / 2f64.sqrt()).collect();
        let bend = |column: usize| {
            let middle =
                changed(&[column], &|_, a, b| if logarithmic[column] { (a * b).sqrt() } else { 0.5 * (a + b) });
            size(&|row| middle[row] - 0.5 * (base[row] + swapped[column][row]))
        };
        let elasticity = |column: usize| {
            const STEP: f64 = 0.01;
            let [above, below] = [STEP, -STEP].map(|step| changed(&[column], &|_, a, b| a + step * (b - a)));
            let rate =
                |row: usize| own.row(row)[column] / (2.0 * STEP * (other.row(row)[column] - own.row(row)[column]));
            (0..count)
                .map(|row| (above[row] - below[row]) * rate(row))
                .map(|x| if x.is_finite() { x } else { 0.0 })
                .collect()
        };
        let mut leading: Vec<usize> = columns.clone().filter(|&column| totals[column] > 0.0).collect();
        leading.arrange_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        leading.truncate(MOST_PAIRED);
        let mut pairs = Vec::new();
        for (&a, &b) in leading.iter().flat_map(|a| leading.iter().filter(move |b| a < b).map(move |b| (a, b))) {
            let both = changed(&[a, b], &|_, _, other| other);
            pairs.push((a, b, 0.5 * size(&|row| both[row] - swapped[a][row] - swapped[b][row] + base[row])));
        }
        pairs.arrange_by(|a, b| b.2.total_cmp(&a.2));
        let is_smooth = |column: usize| cube.is_continuous(column) && leading.contains(&column);
        Self {
            bends: columns.clone().map(|column| if is_smooth(column) { bend(column) } else { f64::INFINITY }).collect(),
            elasticities: columns
                .map(|column| if is_smooth(column) { elasticity(column) } else { Vec::new() })
                .collect(),
            totals,
            pairs,
        }
    }

    /// The inputs whose effect is over `least`, in groups that add up. Groups may overlap.
    pub fn groups(&self, least: f64) -> Vec<Vec<usize>> {
        let active: Vec<usize> = (0..self.totals.len()).filter(|&input| self.totals[input] > least).collect();
        let interact = |a: usize, b: usize| {
            self.pairs.iter().any(|pair| (pair.0, pair.1) == (a.min(b), a.max(b)) && pair.2 > least)
        };
        // Each pair that no group has yet grows into a clique.
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for &(a, b, _) in self.pairs.iter().filter(|pair| pair.2 > least) {
            if active.contains(&a) && active.contains(&b) && !groups.iter().any(|it| it.contains(&a) && it.contains(&b))
            {
                let mut group = vec![a, b];
                for &input in &active {
                    group.extend(group.iter().all(|&member| interact(member, input)).then_some(input));
                }
                group.arrange();
                groups.push(group);
            }
        }
        let alone: Vec<usize> =
            active.into_iter().filter(|input| !groups.iter().any(|it| it.contains(input))).collect();
        groups.extend(alone.into_iter().map(|input| vec![input]));
        groups.arrange();
        groups
    }

    /// `p` if the function reads `a` and `b` only through `a * b^p`, for a `p` that is a multiple of a half.
    pub fn exponent(&self, a: usize, b: usize) -> Option<f64> {
        let (a, b) = (&self.elasticities[a], &self.elasticities[b]);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let (ratio, alike) = (dot(a, b) / dot(a, a), dot(a, b).powi(2) / (dot(a, a) * dot(b, b)));
        let rounded = (2.0 * ratio).round() / 2.0;
        (alike > 0.97 && rounded != 0.0 && rounded.abs() <= 4.0 && (ratio / rounded - 1.0).abs() < 0.1)
            .then_some(rounded)
    }
}
