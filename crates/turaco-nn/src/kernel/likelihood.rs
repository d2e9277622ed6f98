//! The marginal likelihood of the labels, its gradient, and the search for the hyperparameters that maximise it.

use faer::Mat;

use super::lbfgs::{Lbfgs, Objective};
use super::matrices::{Part, Points, Projected};
use super::predict::{KernelValues, LANES, Lanes, lanes, total};
use super::{Covariance, KernelExpansion, Term};
use crate::linalg::{Cholesky, dot};
use turaco_core::simd::dispatch;

/// Added to the diagonal, as a part of it. With less, rounding makes the likelihood too rough to follow.
pub(super) const JITTER: f64 = 1e-13;

/// The labels' covariance, factorised and solved.
pub(super) struct Factorised {
    pub points: Projected,
    pub centred: KernelExpansion,
    pub factor: Cholesky,
    pub weights: Vec<f64>,
    /// The process variance that maximises the likelihood: a factor on the whole covariance.
    pub scale: f64,
}

impl Factorised {
    pub fn new(covariance: &Covariance, points: Points<'_>, labels: &[f64], jitter: f64) -> Option<Self> {
        let points = covariance.project(points);
        let centred = covariance.centre_on(&points);
        let mut matrix = centred.covariances(points.count, &points, Part::LowerTriangle);
        for index in 0..points.count {
            matrix[(index, index)] = matrix[(index, index)] * (1.0 + jitter) + covariance.noise();
        }
        let factor = Cholesky::new(matrix)?;
        let weights = factor.solve(labels);
        let scale = dot(&weights, labels) / labels.len() as f64;
        // The floor keeps labels that are all zero from being infinitely probable.
        scale.is_finite().then(|| Self { points, centred, factor, weights, scale: scale.max(1e-60) })
    }

    /// Concentrated in the process variance, and less its constant.
    fn negative_log_likelihood(&self) -> f64 {
        0.5 * self.weights.len() as f64 * self.scale.ln() + self.factor.diagonal().map(f64::ln).sum::<f64>()
    }

    /// The derivative of the negative log likelihood by each entry of the lower triangle, in columns of whole vectors.
    fn sensitivity(&self) -> Mat<f64> {
        let (count, mut matrix) = (self.weights.len(), self.factor.inverse());
        for column in 0..count {
            let (cells, weight) = (matrix.col_as_slice_mut(column), self.weights[column] / self.scale);
            cells[..column].fill(0.0);
            cells[column..].iter_mut().zip(&self.weights[column..]).for_each(|(cell, other)| *cell -= weight * other);
            cells[column] *= 0.5 * (1.0 + JITTER);
        }
        matrix.resize_with(count.next_multiple_of(LANES), count, |_, _| 0.0);
        matrix
    }
}

/// Derivatives of the negative log likelihood through one term.
struct TermSlopes {
    log_weight: f64,
    log_slopes: Vec<f64>,
    /// By each point's place along each radial direction.
    places: Vec<Vec<Lanes>>,
}

impl TermSlopes {
    #[inline(always)]
    fn new(term: &Term, points: &Projected, sensitivity: &Mat<f64>) -> Self {
        let chunks = term.weights.len() / LANES;
        let (mut by_weight, mut by_slopes) = ([0.0; LANES], vec![[0.0; LANES]; term.powers.len()]);
        let mut places = vec![vec![[0.0; LANES]; chunks]; term.radial.len()];
        let mut own = vec![[0.0; LANES]; term.radial.len()];
        for index in 0..points.count {
            let (x, column) = (points.row(index), sensitivity.col_as_slice(index).as_chunks::<LANES>().0);
            let multiplier = term.multiplier_at(x);
            if multiplier == 0.0 {
                continue;
            }
            for (chunk, cells) in column.iter().enumerate().skip(index / LANES) {
                let KernelValues { value, slope } = term.kernel_values(x, chunk * LANES);
                let value = lanes(
                    #[inline(always)]
                    |lane| multiplier * cells[lane] * value[lane],
                );
                let slope = lanes(
                    #[inline(always)]
                    |lane| 2.0 * multiplier * cells[lane] * slope[lane],
                );
                by_weight = lanes(
                    #[inline(always)]
                    |lane| by_weight[lane] + value[lane],
                );
                for (row, (power, sums)) in term.powers.iter().zip(&mut by_slopes).enumerate() {
                    let factor = term.factor(row, x[power.input], chunk * LANES);
                    *sums = lanes(
                        #[inline(always)]
                        |lane| sums[lane] + value[lane] * (factor[lane] - 1.0) / factor[lane],
                    );
                }
                for (row, ((&input, own), places)) in term.radial.iter().zip(&mut own).zip(&mut places).enumerate() {
                    let (centres, x) = (term.coordinates(term.powers.len() + row, chunk * LANES), x[input]);
                    let (pull, others) = (
                        lanes(
                            #[inline(always)]
                            |lane| slope[lane] * (x - centres[lane]),
                        ),
                        places[chunk],
                    );
                    *own = lanes(
                        #[inline(always)]
                        |lane| own[lane] + pull[lane],
                    );
                    places[chunk] = lanes(
                        #[inline(always)]
                        |lane| others[lane] - pull[lane],
                    );
                }
            }
            for (own, places) in own.iter_mut().zip(&mut places) {
                places.as_flattened_mut()[index] += total(std::mem::take(own));
            }
        }
        Self { log_weight: total(by_weight), log_slopes: by_slopes.into_iter().map(total).collect(), places }
    }
}

struct Likelihood<'a> {
    covariance: &'a mut Covariance,
    points: Points<'a>,
    labels: &'a [f64],
}

impl Objective for Likelihood<'_> {
    type State = Factorised;

    fn value(&mut self, at: &[f64]) -> Option<(f64, Factorised)> {
        self.covariance
            .hyperparameters
            .iter_mut()
            .zip(at)
            .for_each(|(hyperparameter, value)| hyperparameter.value = *value);
        let solved = Factorised::new(self.covariance, self.points, self.labels, JITTER)?;
        let penalty: f64 =
            self.covariance.hyperparameters.iter().map(|hyperparameter| hyperparameter.penalty().0).sum();
        Some((solved.negative_log_likelihood() + penalty, solved))
    }

    fn gradient(&mut self, solved: &Factorised) -> Vec<f64> {
        let (covariance, count) = (&*self.covariance, self.points.count);
        let (sensitivity, warped) = (solved.sensitivity(), covariance.warped(self.points));
        let mut gradient: Vec<f64> =
            covariance.hyperparameters.iter().map(|hyperparameter| hyperparameter.penalty().1).collect();
        gradient[0] += covariance.noise() * (0..count).map(|index| sensitivity[(index, index)]).sum::<f64>();
        let mut by_warped = vec![vec![0.0; count]; warped.len()];
        for (index, (layout, term)) in covariance.terms.iter().zip(&solved.centred.terms).enumerate() {
            let slopes = dispatch(
                #[inline(always)]
                || TermSlopes::new(term, &solved.points, &sensitivity),
            );
            gradient[layout.log_weight] += slopes.log_weight;
            for ((hyperparameter, power), slope) in layout.log_slopes.clone().zip(&term.powers).zip(&slopes.log_slopes)
            {
                let normalising = slopes.log_weight / (1.0 + (-covariance.value(hyperparameter)).exp());
                gradient[hyperparameter] += f64::from(power.degree) * (slope - normalising);
            }
            let places = |direction: usize| &slopes.places[direction].as_flattened()[..count];
            for (direction, parts) in covariance.directions(index).into_iter().enumerate() {
                for (column, factor) in parts {
                    gradient[layout.log_inverse_lengths.start + direction] +=
                        factor * dot(places(direction), &warped[column]);
                    by_warped[column].iter_mut().zip(places(direction)).for_each(|(sum, slope)| *sum += factor * slope);
                }
            }
            for &(direction, later, hyperparameter) in &layout.shears {
                let rate = covariance.value(layout.log_inverse_lengths.start + direction).exp();
                gradient[hyperparameter] += rate * dot(places(direction), &warped[layout.shape.radial[later]]);
            }
        }
        for &(column, first) in &covariance.warps {
            let warp = covariance.warp(column).expect("the column is listed as warped");
            let slopes = warp.pull_back(self.points.column(column).zip(by_warped[column].iter().copied()));
            gradient[first..].iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
        }
        gradient
    }
}

/// A search for a covariance's hyperparameters, which can be left and taken up again as labels arrive.
#[derive(Clone, Debug)]
pub struct HyperparameterSearch {
    covariance: Covariance,
    optimiser: Lbfgs,
}

impl HyperparameterSearch {
    pub fn new(covariance: Covariance) -> Self {
        Self { optimiser: Lbfgs::default(), covariance }
    }

    pub fn covariance(&self) -> &Covariance {
        &self.covariance
    }

    /// Takes up to `steps` steps, and stops early once they gain less than `enough` each. Returns the negative log
    /// likelihood plus the negative log priors; infinite if the labels cannot be solved for.
    pub fn improve(&mut self, points: Points<'_>, labels: &[f64], steps: usize, enough: f64) -> f64 {
        let mut at: Vec<f64> =
            self.covariance.hyperparameters.iter().map(|hyperparameter| hyperparameter.value).collect();
        let mut likelihood = Likelihood { covariance: &mut self.covariance, points, labels };
        let objective = self.optimiser.run(&mut likelihood, &mut at, steps, enough);
        self.covariance
            .hyperparameters
            .iter_mut()
            .zip(at)
            .for_each(|(hyperparameter, value)| hyperparameter.value = value);
        objective
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Noise, Power, Profile, TermShape};

    #[test]
    fn gradient_matches_differences_for_every_kind_of_hyperparameter() {
        let values: Vec<f64> = (0..4 * 21).map(|index| (f64::from(index).powi(2) * 0.37).sin()).collect();
        let points = Points { values: &values, width: 4, count: 21 };
        let labels: Vec<f64> = values.chunks(4).map(|x| x[0] * x[1].exp() + (x[2] - x[3]).cos()).collect();
        let powers = vec![Power { input: 1, degree: 2 }];
        let shapes = vec![
            TermShape { multiplier: Some(0), powers, radial: vec![2], optional: false },
            TermShape { radial: vec![1, 2, 3], ..TermShape::default() },
        ];
        for profile in [Profile::Gaussian, Profile::Matern, Profile::Rational] {
            let plain = Covariance::new(shapes.clone(), profile, Noise::Possible);
            let mut covariance = plain.with_warps(|_| true).with_shears(|_| true);
            let nudge = |index: usize| 0.3 * (index as f64).cos();
            let at: Vec<f64> =
                (0..covariance.hyperparameters()).map(|index| covariance.value(index) + nudge(index)).collect();
            let mut likelihood = Likelihood { covariance: &mut covariance, points, labels: &labels };
            let solved = likelihood.value(&at).unwrap().1;
            for (index, slope) in likelihood.gradient(&solved).into_iter().enumerate() {
                let [high, low] = [1e-5, -1e-5].map(|step| {
                    let mut moved = at.clone();
                    moved[index] += step;
                    likelihood.value(&moved).unwrap().0
                });
                let difference = (high - low) / 2e-5;
                assert!((slope - difference).abs() < 1e-4, "hyperparameter {index}: {slope} against {difference}");
            }
        }
    }
}
