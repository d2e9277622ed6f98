//! The posterior of a Gaussian process: its mean, its variance, and leave-one-out residuals.

use faer::Mat;

use super::likelihood::{Factorised, JITTER};
use super::matrices::{Part, Points, Projected};
use super::{Acquisition, Breaks, Covariance, PosteriorMean};
use crate::linalg::{Cholesky, add_product, dot};

/// What a fit on all the other labels makes of one label.
#[derive(Clone, Copy, Debug)]
pub struct LeaveOneOut {
    /// The label less its prediction.
    pub residual: f64,
    /// The deviation that the fit expects of that residual.
    pub deviation: f64,
}

pub struct Posterior {
    covariance: Covariance,
    solved: Factorised,
    pub leave_one_out: Vec<LeaveOneOut>,
}

impl Posterior {
    /// Nothing if the labels cannot be solved for.
    pub fn new(covariance: &Covariance, points: Points<'_>, labels: &[f64]) -> Option<Self> {
        // Hyperparameters tuned on some of the labels may need more jitter for all of them.
        [1.0, 1e2, 1e4, 1e7].into_iter().find_map(|factor| Self::with(covariance, points, labels, factor * JITTER))
    }

    /// As [`Posterior::new`], with less jitter where that lowers the leave-one-out error.
    pub fn with_best_jitter(covariance: &Covariance, points: Points<'_>, labels: &[f64]) -> Option<Self> {
        let error = |posterior: &Self| posterior.leave_one_out.iter().map(|label| label.residual.abs()).sum::<f64>();
        let lower =
            [0.1, 0.02].into_iter().filter_map(|factor| Self::with(covariance, points, labels, factor * JITTER));
        Self::new(covariance, points, labels).into_iter().chain(lower).min_by(|a, b| error(a).total_cmp(&error(b)))
    }

    fn with(covariance: &Covariance, points: Points<'_>, labels: &[f64], jitter: f64) -> Option<Self> {
        let solved = Factorised::new(covariance, points, labels, jitter)?;
        let inverse = solved.factor.inverse();
        let leave_one_out = solved.weights.iter().enumerate().map(|(index, weight)| {
            let precision = inverse[(index, index)];
            LeaveOneOut { residual: weight / precision, deviation: (solved.scale / precision).sqrt() }
        });
        Some(Self { covariance: covariance.clone(), leave_one_out: leave_one_out.collect(), solved })
    }

    /// As `leave_one_out`, but each label is left out with all others of its fold. Each scheme lists its folds.
    pub fn leave_out(&self, schemes: &[Vec<Vec<usize>>]) -> Vec<Vec<LeaveOneOut>> {
        let inverse = std::cell::LazyCell::new(|| self.solved.factor.inverse());
        let scheme = |folds: &Vec<Vec<usize>>| {
            let mut left_out = self.leave_one_out.clone();
            for fold in folds.iter().filter(|fold| fold.len() > 1) {
                let cell = |a: usize, b: usize| inverse[(fold[a].max(fold[b]), fold[a].min(fold[b]))];
                let Some(precision) = Cholesky::new(Mat::from_fn(fold.len(), fold.len(), cell)) else { continue };
                let weights: Vec<f64> = fold.iter().map(|&label| self.solved.weights[label]).collect();
                let (residuals, variances) = (precision.solve(&weights), precision.inverse());
                for (at, (&label, residual)) in fold.iter().zip(residuals).enumerate() {
                    left_out[label] =
                        LeaveOneOut { residual, deviation: (self.solved.scale * variances[(at, at)]).sqrt() };
                }
            }
            left_out
        };
        schemes.iter().map(scheme).collect()
    }

    pub fn breaks(&self) -> Breaks {
        let (lower, count) = (self.solved.factor.inverse(), self.solved.weights.len());
        let precision = Mat::from_fn(count, count, |a, b| lower[(a.max(b), a.min(b))]);
        Breaks { precision, weights: self.solved.weights.clone() }
    }

    pub fn mean(&self) -> PosteriorMean {
        self.covariance.mean(&self.solved.points, &self.solved.weights)
    }

    /// The variance of the labels' noise.
    pub fn noise(&self) -> f64 {
        self.solved.scale * self.covariance.noise()
    }

    /// The posterior variance of the function's value at each point.
    pub fn variances(&self, points: Points<'_>) -> Vec<f64> {
        let points = self.covariance.project(points);
        let explained = self.explained(&points);
        let left = |(index, prior): (usize, f64)| {
            let column = explained.col_as_slice(index);
            // Below this the difference is rounding.
            self.solved.scale * (prior - dot(column, column)).max(1e-16 * prior)
        };
        self.covariance.diagonal(&points).into_iter().enumerate().map(left).collect()
    }

    /// The value of a label at each of the points, where an error at each counts by its weight.
    pub fn acquisition(&self, points: Points<'_>, weights: Vec<f64>) -> Acquisition {
        let points = self.covariance.project(points);
        let explained = self.explained(&points);
        let mut matrix = self.covariance.centre_on(&points).covariances(points.count, &points, Part::Whole);
        let floor = |index: usize| self.solved.scale * JITTER * matrix[(index, index)] + self.noise();
        let floors = (0..points.count).map(floor).collect();
        add_product(matrix.as_mut(), -1.0, explained.transpose(), explained.as_ref());
        for column in 0..points.count {
            matrix.col_as_slice_mut(column).iter_mut().for_each(|cell| *cell *= self.solved.scale);
        }
        Acquisition::new(matrix, floors, weights)
    }

    /// A column for each point, whose square is the variance that the labels explain there.
    fn explained(&self, points: &Projected) -> Mat<f64> {
        let mut covariances = self.solved.centred.covariances(self.solved.points.count, points, Part::Whole);
        self.solved.factor.forward(covariances.as_mut());
        covariances
    }
}
