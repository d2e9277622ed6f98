//! Forward selection of centres by orthogonal least squares, with a ridge that keeps the weights from cancelling.

use faer::Mat;

use super::predict::LANES;
use super::{KernelExpansion, Points, Term};
use crate::linalg::{Cholesky, column, dot};
use turaco_core::simd::dispatch;

/// When to stop adding centres, and how much their weights may cancel.
#[derive(Clone, Copy, Debug)]
pub struct SelectionLimits {
    /// The relative error with which each kernel will be computed.
    pub rounding: f64,
    /// A root-mean-square error that is good enough, the rounding included.
    pub error: f64,
    pub most_centres: usize,
}

/// Centres in the order in which they help most. Any first few of them give a least-squares fit.
pub struct ForwardSelection {
    offered: KernelExpansion,
    chosen: Vec<usize>,
    /// For each step, the part of each offered kernel along that step's direction: a row of `R` in `A = Q R`.
    factor: Vec<Vec<f64>>,
    /// The part of the targets along each step's direction.
    projections: Vec<f64>,
    errors: Vec<f64>,
}

impl ForwardSelection {
    /// Fits `targets` with the kernels of `offered`. The error at each point counts `weights` times.
    ///
    /// This is modified Gram–Schmidt. The normal equations would be quicker, but would lose half of the digits, and
    /// neighbouring kernels differ only in the last half.
    pub fn new(
        offered: KernelExpansion,
        points: Points<'_>,
        targets: &[f64],
        weights: &[f64],
        limits: SelectionLimits,
        cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let rows = targets.len();
        let mut columns = offered.columns(points, weights);
        let mut residuals: Vec<f64> = targets.iter().zip(weights).map(|(target, weight)| target * weight).collect();
        // Rounding adds to the error in step with each kernel's size, just as a ridge would. A ridge is one more row
        // for each column, which no other column touches until that one is chosen.
        let ridges: Vec<f64> = columns.iter().map(|cells| limits.rounding * dot(cells, cells).sqrt()).collect();
        let mut gains: Vec<f64> =
            columns.iter().zip(&ridges).map(|(cells, &ridge)| gain(cells, ridge, &residuals)).collect();
        let error = |residuals: &[f64]| (dot(residuals, residuals) / rows as f64).sqrt();
        let (chosen, factor, projections, errors) = (Vec::new(), Vec::new(), Vec::new(), vec![error(&residuals)]);
        let mut selection = Self { offered, chosen, factor, projections, errors };
        while selection.chosen.len() < limits.most_centres && error(&residuals) > limits.error && !cancelled() {
            let useful = (0..gains.len()).filter(|&centre| gains[centre] > 0.0);
            let Some(next) = useful.max_by(|&a, &b| gains[a].total_cmp(&gains[b])) else { break };
            let mut direction = std::mem::take(&mut columns[next]);
            direction.push(ridges[next]);
            let mut parts = vec![0.0; columns.len()];
            parts[next] = dot(&direction, &direction).sqrt();
            direction.iter_mut().for_each(|cell| *cell /= parts[next]);
            selection.projections.push(project_out(&direction, &mut residuals));
            gains[next] = 0.0;
            dispatch(
                #[inline(always)]
                || {
                    for (centre, cells) in columns.iter_mut().enumerate().filter(|(_, cells)| !cells.is_empty()) {
                        parts[centre] = project_out(&direction, cells);
                        gains[centre] = gain(cells, ridges[centre], &residuals);
                    }
                },
            );
            selection.chosen.push(next);
            selection.factor.push(parts);
            selection.errors.push(error(&residuals));
        }
        selection
    }

    /// The root-mean-square error with no centre, with one, with two and so on.
    pub fn errors(&self) -> &[f64] {
        &self.errors
    }

    /// The fit by the first `count` centres. Terms that get none are left out.
    pub fn first(&self, count: usize) -> KernelExpansion {
        let mut solution = self.projections[..count].to_vec();
        let lower = Mat::from_fn(count, count, |row, step| self.factor[step][self.chosen[row]]);
        Cholesky::from_factor(lower).backward(column(&mut solution));
        let mut factors = vec![0.0; self.offered.terms.iter().map(|term| term.weights.len()).sum()];
        self.chosen.iter().zip(solution).for_each(|(&centre, factor)| factors[centre] = factor);
        let mut factors = factors.into_iter();
        let scaled = |term: &Term| {
            let weights = term.weights.iter().zip(&mut factors).map(|(weight, factor)| weight * factor).collect();
            Term { weights, ..term.clone() }.without_idle_centres()
        };
        KernelExpansion {
            terms: self.offered.terms.iter().map(scaled).filter(|term| !term.weights.is_empty()).collect(),
        }
    }
}

/// The fall in the sum of squares that choosing a column would bring.
#[inline(always)]
fn gain(cells: &[f64], ridge: f64, residuals: &[f64]) -> f64 {
    dot(cells, residuals).powi(2) / (dot(cells, cells) + ridge * ridge)
}

/// Takes from `cells` their part along a direction of length one that has one more row, and returns that part.
#[inline(always)]
fn project_out(direction: &[f64], cells: &mut Vec<f64>) -> f64 {
    cells.push(0.0);
    let part = dot(direction, cells);
    for (cell, along) in cells.iter_mut().zip(direction) {
        *cell -= part * along;
    }
    part
}

impl KernelExpansion {
    /// Each centre's weighted kernel at each point, times that point's factor.
    fn columns(&self, points: Points<'_>, factors: &[f64]) -> Vec<Vec<f64>> {
        let mut columns = Vec::new();
        for term in &self.terms {
            for first in (0..term.weights.len()).step_by(LANES) {
                let mut group = vec![vec![0.0; points.count]; LANES.min(term.weights.len() - first)];
                dispatch(
                    #[inline(always)]
                    || {
                        for (row, factor) in factors.iter().enumerate() {
                            let x = &points.values[row * points.width..][..points.width];
                            let factor = factor * term.multiplier_at(x);
                            for (cells, value) in group.iter_mut().zip(term.kernel_values(x, first).value) {
                                cells[row] = factor * value;
                            }
                        }
                    },
                );
                columns.append(&mut group);
            }
        }
        columns
    }
}

impl Term {
    /// Leaves out the centres whose weight is zero.
    pub fn without_idle_centres(&self) -> Self {
        let keep = |row: &[f64]| -> Vec<f64> {
            row.iter().zip(&self.weights).filter(|(_, weight)| **weight != 0.0).map(|(value, _)| *value).collect()
        };
        let centres = self.centres.chunks(self.weights.len()).flat_map(keep).collect();
        Self { weights: keep(&self.weights), centres, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Profile;

    #[test]
    fn finds_the_few_centres_that_made_the_targets_and_reports_its_true_error() {
        let centres: Vec<f64> = (0..60).map(|centre| f64::from(centre) / 2.0).collect();
        let term = |weights: Vec<f64>| Term {
            multiplier: None,
            powers: Vec::new(),
            radial: vec![0],
            profile: Profile::Gaussian,
            weights,
            centres: centres.clone(),
        };
        let values: Vec<f64> = (0..300).map(|row| f64::from(row) / 10.0).collect();
        let targets: Vec<f64> =
            values.iter().map(|x| 3.0 * (-(x - 5.0).powi(2)).exp() - 2.0 * (-(x - 20.0).powi(2)).exp()).collect();
        let (offered, points) =
            (KernelExpansion { terms: vec![term(vec![1.0; 60])] }, Points { values: &values, width: 1, count: 300 });
        let limits = SelectionLimits { rounding: 1e-14, error: 1e-10, most_centres: 20 };
        let selection = ForwardSelection::new(offered, points, &targets, &[1.0; 300], limits, &|| false);
        assert_eq!(selection.errors().len(), 3);
        assert_eq!(selection.first(2).terms[0].centres, [5.0, 20.0]);
        for (count, error) in selection.errors().iter().enumerate() {
            let mut outputs = vec![0.0; 300];
            selection.first(count).predict(&values, &mut outputs);
            let squares: f64 = outputs.iter().zip(&targets).map(|(a, b)| (a - b).powi(2)).sum();
            assert!(((squares / 300.0).sqrt() - error).abs() < 1e-12, "{count} centres");
        }
    }
}
