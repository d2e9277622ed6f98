//! The acquisition function: how much a label at each point would lower the posterior deviation over all of them.

use faer::Mat;

use crate::linalg::dot;
use turaco_core::simd::dispatch;

/// Integrated variance reduction, on the weighted sum of the points' deviations.
pub struct Acquisition {
    /// The posterior covariance of each pair of points.
    covariances: Mat<f64>,
    /// The part of a label's variance that no label removes: noise and rounding.
    floors: Vec<f64>,
    weights: Vec<f64>,
    gains: Vec<f64>,
}

impl Acquisition {
    pub(super) fn new(covariances: Mat<f64>, floors: Vec<f64>, weights: Vec<f64>) -> Self {
        let mut acquisition = Self { gains: vec![0.0; weights.len()], covariances, floors, weights };
        acquisition.subtract(&vec![0.0; acquisition.weights.len()]);
        acquisition
    }

    pub fn gains(&self) -> &[f64] {
        &self.gains
    }

    /// Accounts for a label at one point. Its value is not needed: it would move the mean, and not the variance.
    pub fn observe(&mut self, point: usize) {
        let deviation = (self.covariances[(point, point)].max(0.0) + self.floors[point]).sqrt();
        let explained: Vec<f64> = self.covariances.col_as_slice(point).iter().map(|cell| cell / deviation).collect();
        self.subtract(&explained);
    }

    /// Takes `explained * explainedᵀ` off the covariances and works out the gains, in one pass over memory.
    fn subtract(&mut self, explained: &[f64]) {
        let variance = |point: usize| (self.covariances[(point, point)] - explained[point].powi(2)).max(0.0);
        let variances: Vec<f64> = (0..explained.len()).map(|point| variance(point) + self.floors[point]).collect();
        // A variance that falls by `d` lowers its deviation by about `d / (2 deviation)`.
        let rates: Vec<f64> =
            self.weights.iter().zip(&variances).map(|(weight, v)| weight / (2.0 * v.sqrt())).collect();
        let mut weighted = vec![0.0; rates.len()];
        dispatch(
            #[inline(always)]
            || {
                for (point, gain) in self.gains.iter_mut().enumerate() {
                    let (column, own) = (self.covariances.col_as_slice_mut(point), explained[point]);
                    for (((cell, other), rate), weighted) in
                        column.iter_mut().zip(explained).zip(&rates).zip(&mut weighted)
                    {
                        *cell -= own * other;
                        *weighted = *cell * rate;
                    }
                    *gain = dot(&weighted, column) / variances[point];
                }
            },
        );
    }
}
