//! A sparse Gaussian process (subset of regressors): fewer centres than labels, chosen by pivoted Cholesky.

use faer::Mat;

use super::likelihood::JITTER;
use super::matrices::{Part, Points, Projected};
use super::{Covariance, KernelExpansion, PosteriorMean, Term};
use crate::linalg::{Cholesky, add_gram, add_product, column, dot};

/// Labels whose covariances are held in memory at a time.
const BATCH: usize = 1024;
/// Labels whose leave-one-out residuals are worked out.
const CHECKED: usize = 4096;
/// The counts of centres that a term is tried on. Each fills whole vectors.
const SMALL_SIZES: [usize; 5] = [16, 48, 112, 240, 496];
/// How many tolerances a compressed term may miss by at any one point.
const WORST_MISS: f64 = 100.0;
/// A term that never reaches this part of the tolerance is dropped.
const IDLE: f64 = 5e-3;

/// A least-squares fit of all the labels by kernels centred on some of them.
pub struct SparseFit {
    pub mean: PosteriorMean,
    /// For the first labels, each less its prediction from the others.
    pub residuals: Vec<f64>,
    centres: usize,
}

impl SparseFit {
    /// Takes at most `most` centres from among the first of `sites`, which should therefore be in no special order.
    /// Gives up once `cancelled` holds.
    pub fn new(
        covariance: &Covariance,
        sites: Points<'_>,
        points: Points<'_>,
        labels: &[f64],
        most: usize,
        cancelled: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let candidates = covariance.project(sites.slice(0, (2 * most).max(2000)));
        let (chosen, basis) = pivot(covariance, &candidates, most, covariance.noise() / labels.len() as f64);
        let (centres, count) = (candidates.select(&chosen), chosen.len());
        let centred = covariance.centre_on(&centres);
        // In this basis the prior on the weights is the identity, and the normal equations are well scaled.
        let features = |points: Points<'_>| {
            let mut covariances = centred.covariances(count, &covariance.project(points), Part::Whole);
            basis.forward(covariances.as_mut());
            covariances
        };
        let (mut normal, mut right) = (Mat::zeros(count, count), vec![0.0; count]);
        for (batch, labels) in labels.chunks(BATCH).enumerate() {
            if cancelled() {
                return None;
            }
            let features = features(points.slice(batch * BATCH, BATCH));
            add_gram(normal.as_mut(), features.as_ref());
            add_product(column(&mut right), 1.0, features.as_ref(), column(&mut labels.to_vec()).as_ref());
        }
        (0..count).for_each(|index| normal[(index, index)] += covariance.noise());
        let normal = Cholesky::new(normal)?;
        let mut weights = normal.solve(&right);
        basis.backward(column(&mut weights));
        let mean = covariance.mean(&centres, &weights);

        let checked = points.slice(0, CHECKED);
        let mut leverage = features(checked);
        normal.forward(leverage.as_mut());
        let residual = |(index, predicted): (usize, f64)| {
            let own = leverage.col_as_slice(index);
            (labels[index] - predicted) / (1.0 - dot(own, own)).max(1e-3)
        };
        Some(Self {
            residuals: mean.predict(checked).into_iter().enumerate().map(residual).collect(),
            mean,
            centres: count,
        })
    }
}

/// Where a term's new centres may lie.
#[derive(Clone, Copy)]
pub struct Sites<'a> {
    pub points: Points<'a>,
    /// If no term may keep the centres that it has: the most that it may take in their place.
    pub replacing: Option<usize>,
}

impl PosteriorMean {
    /// Rewrites each term on as few centres as give its values at the points, to within `tolerance` on average.
    ///
    /// Every term has a centre at every label, but one of few directions can do with a small part of them, and one that
    /// the labels have switched off needs none. Fails if a term must give up its centres and cannot.
    pub fn compress(&mut self, points: Points<'_>, sites: Sites<'_>, tolerance: f64) -> Option<()> {
        let inputs = self.covariance.project(points);
        for (index, term) in self.expansion.terms.iter_mut().enumerate() {
            let mut values = vec![0.0; points.count];
            KernelExpansion { terms: vec![term.clone()] }.predict(&inputs.values, &mut values);
            // A term that is zero at every point may act on a rare branch that none of them takes.
            if values.iter().any(|&value| value != 0.0) && values.iter().all(|value| value.abs() < IDLE * tolerance) {
                term.weights.fill(0.0);
            }
            let active = term.weights.iter().filter(|&&weight| weight != 0.0).count();
            let replacing = sites.replacing.filter(|_| active > 0 && !term.centres.is_empty());
            let smaller = SMALL_SIZES.into_iter().take_while(|size| !term.radial.is_empty() && 2 * size <= active);
            let larger =
                replacing.into_iter().flat_map(|most| [active, 2 * active, 4 * active].map(|size| size.min(most)));
            let mut sizes: Vec<usize> = smaller.chain(larger).collect();
            sizes.dedup();
            let (alone, mut best) = (self.covariance.term_alone(index), None::<(f64, SparseFit)>);
            for size in sizes {
                let Some(fit) = SparseFit::new(&alone, sites.points, points, &values, size, &|| false) else {
                    continue;
                };
                let misses = || fit.residuals.iter().map(|residual| residual.abs());
                let miss =
                    (misses().sum::<f64>() / misses().len() as f64).max(misses().fold(0.0, f64::max) / WORST_MISS);
                let is_complete = fit.centres < size;
                if best.as_ref().is_none_or(|best| miss < best.0) {
                    best = Some((miss, fit));
                }
                if miss < tolerance || is_complete {
                    break;
                }
            }
            match best.filter(|best| best.0 < tolerance || replacing.is_some()) {
                Some((_, mut fit)) => {
                    let Term { weights, centres, .. } = fit.mean.expansion.terms.pop()?;
                    (term.weights, term.centres) = (weights, centres);
                }
                None if replacing.is_some() => return None,
                None => {}
            }
        }
        Some(())
    }
}

/// Picks, one by one, the point that those before it explain least. Returns them with their covariance's factor.
/// A variance below `unlearnable` is lost in the noise, and needs no centre.
fn pivot(covariance: &Covariance, points: &Projected, most: usize, unlearnable: f64) -> (Vec<usize>, Cholesky) {
    let (centred, prior) = (covariance.centre_on(points), covariance.diagonal(points));
    let (mut left, mut chosen) = (prior.clone(), Vec::new());
    let mut factor = Mat::<f64>::zeros(points.count, most.min(points.count).max(1));
    while chosen.len() < factor.ncols() {
        // Each step rounds what is left, and picking points for that alone would never end.
        let least = 0.1 * JITTER + 2.0 * f64::EPSILON * chosen.len() as f64;
        let open =
            (0..points.count).filter(|&index| chosen.is_empty() || left[index] > least * prior[index] + unlearnable);
        let Some(next) = open.max_by(|&a, &b| left[a].total_cmp(&left[b])) else { break };
        let mut new = centred.covariances(points.count, &points.select(&[next]), Part::Whole);
        let before = factor.get(.., ..chosen.len());
        add_product(new.as_mut(), -1.0, before, before.subrows(next, 1).transpose());
        let root = left[next].max(f64::MIN_POSITIVE).sqrt();
        for (index, (cell, new)) in
            factor.col_as_slice_mut(chosen.len()).iter_mut().zip(new.col_as_slice(0)).enumerate()
        {
            *cell = if index == next { root } else { new / root };
            left[index] -= *cell * *cell;
        }
        left[next] = 0.0;
        chosen.push(next);
    }
    let factor = Mat::from_fn(chosen.len(), chosen.len(), |row, column| factor[(chosen[row], column)]);
    (chosen, Cholesky::from_factor(factor))
}
