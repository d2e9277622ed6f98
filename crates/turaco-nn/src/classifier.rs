//! A Bayes point machine: the posterior over linear functions whose signs separate two classes, by expectation
//! propagation (Minka, 2001). The weights' prior is the standard normal.

use faer::Mat;
use turaco_core::Rows;
use turaco_core::simd::dispatch;

use crate::linalg::{Cholesky, column, dot};

/// The variance of a blur on each row's value, without which the solve loses its digits as the classes close in.
const BLUR: f64 = 1e-10;
const SWEEPS: usize = 12;
/// The part of each update that is taken after the first sweep. Whole steps can swing where a row is misclassed.
const DAMPING: f64 = 0.7;

#[derive(Clone)]
pub struct Classifier {
    /// The posterior mean.
    pub weights: Vec<f64>,
    precision: Cholesky,
    /// The log probability of the classes under the prior.
    pub evidence: f64,
    /// For each row, the chance that its value is positive, going by the other rows.
    pub left_out: Vec<f64>,
}

/// The Gaussian factor `exp(shift f - precision f² / 2)` that stands for one row.
#[derive(Clone, Copy, Default)]
struct Site {
    precision: f64,
    shift: f64,
    log_scale: f64,
}

/// The standard normal distribution function.
pub fn normal_level(z: f64) -> f64 {
    0.5 * libm::erfc(-z * std::f64::consts::FRAC_1_SQRT_2)
}

impl Classifier {
    /// `chances` tell, strictly between 0 and 1, how likely each row is to be of the positive class. Nothing if the
    /// iteration breaks down.
    pub fn new(features: &Rows, chances: &[f64]) -> Option<Self> {
        dispatch(
            #[inline(always)]
            || Self::propagate(features, chances),
        )
    }

    #[inline(always)]
    fn propagate(features: &Rows, chances: &[f64]) -> Option<Self> {
        let width = features.width();
        let (mut covariance, mut mean) = (Mat::<f64>::identity(width, width), vec![0.0; width]);
        let (mut sites, mut left_out) = (vec![Site::default(); chances.len()], vec![0.5; chances.len()]);
        let mut pulled = vec![0.0; width];
        for sweep in 0..SWEEPS {
            for (index, (row, site)) in features.iter().zip(&mut sites).enumerate() {
                for (at, cell) in pulled.iter_mut().enumerate() {
                    *cell = dot(covariance.col_as_slice(at), row);
                }
                let (variance, value) = (dot(&pulled, row).max(1e-3 * BLUR), dot(&mean, row));
                let cavity = 1.0 / variance - site.precision;
                if cavity <= 0.0 {
                    continue;
                }
                let (m, v) = ((value / variance - site.shift) / cavity, 1.0 / cavity);
                left_out[index] = normal_level(m / (v + BLUR).sqrt());
                let new = site.moved(m, v, chances[index], if sweep == 0 { 1.0 } else { DAMPING });
                let (more, push) = (new.precision - site.precision, new.shift - site.shift);
                let gain = 1.0 / (1.0 + more * variance);
                *site = new;
                mean.iter_mut().zip(&pulled).for_each(|(mean, pull)| *mean += gain * (push - more * value) * pull);
                for at in (0..width).filter(|_| (more * variance).abs() > 1e-9) {
                    let factor = more * gain * pulled[at];
                    covariance.col_as_slice_mut(at).iter_mut().zip(&pulled).for_each(|(cell, by)| *cell -= factor * by);
                }
            }
        }
        // Solved afresh, since the updates above gather rounding.
        let (mut precision, mut shifts) = (Mat::<f64>::identity(width, width), vec![0.0; width]);
        for (row, site) in features.iter().zip(&sites) {
            for (at, &x) in row.iter().enumerate() {
                shifts[at] += site.shift * x;
                precision
                    .col_as_slice_mut(at)
                    .iter_mut()
                    .zip(row)
                    .for_each(|(cell, y)| *cell += site.precision * x * y);
            }
        }
        let precision = Cholesky::new(precision)?;
        let weights = precision.solve(&shifts);
        let evidence = sites.iter().map(|site| site.log_scale).sum::<f64>() + 0.5 * dot(&weights, &shifts)
            - precision.diagonal().map(f64::ln).sum::<f64>();
        evidence.is_finite().then_some(Self { weights, precision, evidence, left_out })
    }

    /// For each row, a vector whose products with the others' are the posterior covariances of their values.
    pub fn spreads(&self, features: &Rows) -> Rows {
        let mut spreads = features.clone();
        let (width, count) = (features.width(), features.len());
        self.precision.forward(faer::MatMut::from_column_major_slice_mut(spreads.values_mut(), width, count));
        spreads
    }

    /// Turns standard normal numbers into weights that are drawn from the posterior.
    pub fn sample(&self, mut normals: Vec<f64>) -> Vec<f64> {
        self.precision.backward(column(&mut normals));
        normals.iter().zip(&self.weights).map(|(change, mean)| mean + change).collect()
    }
}

impl Site {
    /// A step towards the factor that gives the cavity, of mean `m` and variance `v`, the moments that the row does.
    #[inline(always)]
    fn moved(self, m: f64, v: f64, chance: f64, step: f64) -> Self {
        let deviation = (v + BLUR).sqrt();
        let z = m / deviation;
        let mass = chance * normal_level(z) + (1.0 - chance) * normal_level(-z);
        let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
        let slope = (2.0 * chance - 1.0) * density / (mass * deviation);
        // A factor that would widen the posterior only moves it, which keeps the posterior proper.
        let curvature = (slope * (slope + z / deviation)).clamp(0.0, 0.999 / v);
        let mix = |old: f64, new: f64| old + step * (new / (1.0 - curvature * v) - old);
        let (precision, shift) = (mix(self.precision, curvature), mix(self.shift, slope + m * curvature));
        let narrowed = 1.0 + precision * v;
        let log_scale = mass.ln()
            + 0.5 * narrowed.ln()
            + 0.5 * (precision * m * m - 2.0 * m * shift - shift * shift * v) / narrowed;
        Self { precision, shift, log_scale }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_lands_in_the_gap_with_the_evidence_of_its_angle() {
        let places = [-0.9, -0.5, 0.1, 0.2, 0.3, 0.6, 0.9];
        let features = Rows::from_values(places.iter().flat_map(|&x| [1.0, x]).collect(), 2);
        let chances = places.map(|x| if x > 0.25 { 1.0 - 1e-9 } else { 1e-9 });
        let classifier = Classifier::new(&features, &chances).unwrap();
        assert!((-classifier.weights[0] / classifier.weights[1] - 0.25).abs() < 0.02, "{:?}", classifier.weights);
        // The weights' direction is uniform, and those that separate lie in one sector.
        let exact = ((0.3f64.atan() - 0.2f64.atan()) / std::f64::consts::TAU).ln();
        assert!((classifier.evidence - exact).abs() < 0.5, "{} against {exact}", classifier.evidence);
    }
}
