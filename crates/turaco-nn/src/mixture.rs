//! A Gaussian mixture that sums up some rows, found by splitting them for as long as that pays.

use faer::Mat;
use serde::{Deserialize, Serialize};
use turaco_core::Rows;

use crate::linalg::{Cholesky, dot, principal_axes};

/// Rows are scaled to about [-1, 1], and no component is thinner than this. So none tells a row's own place.
const THINNEST: f64 = 0.02;
/// A component has at least this many rows, and this many for each column, so that its mean hides each of them.
const FEWEST_ROWS: (usize, usize) = (10, 4);
/// The most components, and the most numbers in their factors, since a prediction pays for each.
const MOST: (usize, usize) = (16, 1200);
/// Lloyd's iterations in one split.
const ITERATIONS: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// Its share of the rows.
    pub weight: f64,
    pub mean: Vec<f64>,
    /// The rows of the covariance's Cholesky factor, each up to the diagonal and without its leading zeros.
    pub factor: Vec<Vec<f64>>,
}

impl Component {
    /// With too few rows or too many columns for a whole covariance, the columns are taken as independent.
    fn of(rows: &Rows, weight: f64) -> Self {
        let (width, count) = (rows.width(), rows.len() as f64);
        let mean: Vec<f64> = (0..width).map(|column| rows.column(column).sum::<f64>() / count).collect();
        let covariance = |a: usize, b: usize| {
            let sum: f64 = rows.iter().map(|row| (row[a] - mean[a]) * (row[b] - mean[b])).sum();
            sum / (count - 1.0).max(1.0) + if a == b { THINNEST * THINNEST } else { 0.0 }
        };
        let is_whole = rows.len() >= 3 * width && width * (width + 1) / 2 <= MOST.1;
        let factor = match is_whole.then(|| Cholesky::new(Mat::from_fn(width, width, covariance))).flatten() {
            Some(factor) => factor.rows(),
            None => (0..width).map(|column| vec![covariance(column, column).sqrt()]).collect(),
        };
        Self { weight, mean, factor }
    }

    /// Whether it can be drawn from, in so many columns.
    pub fn is_sound(&self, width: usize) -> bool {
        let fits = self.factor.iter().zip(1..).all(|(row, most)| (1..=most).contains(&row.len()));
        let finite = self.mean.iter().chain(self.factor.iter().flatten()).all(|x| x.is_finite());
        fits && finite && self.weight > 0.0 && self.mean.len() == width && self.factor.len() == width
    }

    /// The row that lies at these standard normal numbers.
    pub fn row(&self, normals: &[f64]) -> Vec<f64> {
        let value =
            |(column, row): (usize, &Vec<f64>)| self.mean[column] + dot(row, &normals[column + 1 - row.len()..]);
        self.factor.iter().enumerate().map(value).collect()
    }

    /// The square of the Mahalanobis distance.
    pub fn distance(&self, row: &[f64]) -> f64 {
        let mut normals = Vec::with_capacity(row.len());
        for (column, factors) in self.factor.iter().enumerate() {
            let explained = dot(factors, &normals[column + 1 - factors.len()..]);
            normals.push((row[column] - self.mean[column] - explained) / factors[factors.len() - 1]);
        }
        dot(&normals, &normals)
    }

    fn log_density(&self, row: &[f64]) -> f64 {
        self.weight.ln() - 0.5 * self.distance(row) - self.factor.iter().map(|row| row[row.len() - 1].ln()).sum::<f64>()
    }

    fn numbers(&self) -> usize {
        self.factor.iter().map(Vec::len).sum()
    }
}

/// Each component with its own rows.
pub fn fit(rows: &Rows) -> Vec<(Component, Rows)> {
    let (mut pending, mut done) =
        (std::collections::VecDeque::from([(Component::of(rows, 1.0), rows.clone())]), vec![]);
    let most = MOST.0.min(MOST.1 / pending[0].0.numbers().max(1));
    while let Some(part) = pending.pop_front() {
        match (pending.len() + done.len() + 1 < most).then(|| split(&part.0, &part.1)).flatten() {
            Some(halves) => pending.extend(halves),
            None => done.push(part),
        }
    }
    done
}

/// The best two halves, if they raise the likelihood by more than the Bayesian information criterion asks.
fn split(whole: &Component, rows: &Rows) -> Option<[(Component, Rows); 2]> {
    let fewest = FEWEST_ROWS.0.max(FEWEST_ROWS.1 * rows.width());
    let halves = |is_first: &dyn Fn(&[f64]) -> bool| {
        let parts = [true, false].map(|side| rows.select((0..rows.len()).filter(|&at| is_first(rows.row(at)) == side)));
        let share = |part: &Rows| whole.weight * part.len() as f64 / rows.len() as f64;
        parts
            .iter()
            .all(|part| part.len() >= fewest)
            .then(|| parts.map(|part| (Component::of(&part, share(&part)), part)))
    };
    let likelihood =
        |component: &Component, rows: &Rows| rows.iter().map(|row| component.log_density(row)).sum::<f64>();
    let centred = rows.iter().flat_map(|row| row.iter().zip(&whole.mean).map(|(x, mean)| x - mean));
    let axes = principal_axes(&Rows::from_values(centred.collect(), rows.width()), 3);
    let tries = axes.iter().filter_map(|(_, axis)| {
        let mut parts = halves(&|row| dot(row, axis) < dot(&whole.mean, axis))?;
        for _ in 0..ITERATIONS {
            let Some(next) = halves(&|row| parts[0].0.log_density(row) > parts[1].0.log_density(row)) else { break };
            parts = next;
        }
        Some((parts.iter().map(|(component, rows)| likelihood(component, rows)).sum::<f64>(), parts))
    });
    let (best, parts) = tries.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let price = 0.5 * (whole.numbers() + rows.width() + 1) as f64 * (rows.len() as f64).ln();
    // Among many rows every small gain is significant, but it is not worth a component.
    (best - likelihood(whole, rows) > price + 0.1 * rows.len() as f64).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn even(count: u32) -> impl Iterator<Item = [f64; 2]> {
        (0..count).map(|row| [0.754_877_666, 0.569_840_291].map(|step| 2.0 * (f64::from(row) * step).fract() - 1.0))
    }

    #[test]
    fn a_filled_box_is_one_component_and_two_clusters_are_two() {
        let whole = fit(&Rows::from_values(even(300).flatten().collect(), 2));
        assert_eq!(whole.len(), 1);
        // A uniform variable on [-1, 1] has a variance of a third.
        assert!((whole[0].0.distance(&[1.0, 0.0]) - 3.0).abs() < 0.15);
        assert!((whole[0].0.distance(&whole[0].0.row(&[0.6, -0.8])) - 1.0).abs() < 1e-12);
        let clusters =
            even(90).zip([-0.7, 0.7, 0.7].into_iter().cycle()).flat_map(|(row, at)| row.map(|x| at + x / 5.0));
        let mut weights: Vec<f64> =
            fit(&Rows::from_values(clusters.collect(), 2)).iter().map(|it| it.0.weight).collect();
        weights.sort_by(f64::total_cmp);
        assert_eq!(weights, [1.0 / 3.0, 2.0 / 3.0]);
    }
}
