//! A covariance at a set of points: a kernel centred on each, and the matrices of their values.

use faer::Mat;

use super::predict::{LANES, lanes};
use super::{Covariance, KernelExpansion, Power, Term};
use turaco_core::simd::dispatch;

/// Rows of `width` columns.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub values: &'a [f64],
    pub width: usize,
    pub count: usize,
}

impl<'a> Points<'a> {
    pub(super) fn column(self, index: usize) -> impl Iterator<Item = f64> + 'a {
        (0..self.count).map(move |row| self.values[row * self.width + index])
    }

    pub(super) fn slice(self, start: usize, count: usize) -> Self {
        let count = count.min(self.count - start);
        Self { values: &self.values[start * self.width..][..count * self.width], count, ..self }
    }
}

/// Points as the terms read them. Each term has its own run of inputs: its multiplier, if it has one, then its powers'
/// columns, then its radial directions.
#[derive(Clone)]
pub(super) struct Projected {
    pub values: Vec<f64>,
    pub width: usize,
    pub count: usize,
}

impl Projected {
    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let values = rows.iter().flat_map(|&row| self.row(row)).copied().collect();
        Self { values, width: self.width, count: rows.len() }
    }
}

/// A Gaussian process's prediction, with the covariance that says how to compute its inputs.
#[derive(Clone)]
pub struct PosteriorMean {
    pub covariance: Covariance,
    /// Its terms are the covariance's, in order, and read inputs as [`Covariance::directions`] describes.
    pub expansion: KernelExpansion,
}

impl PosteriorMean {
    pub fn predict(&self, points: Points<'_>) -> Vec<f64> {
        let mut outputs = vec![0.0; points.count];
        self.expansion.predict(&self.covariance.project(points).values, &mut outputs);
        outputs
    }
}

impl Covariance {
    /// Each column after its warp.
    pub(super) fn warped(&self, points: Points<'_>) -> Vec<Vec<f64>> {
        let column = |index| match self.warp(index) {
            Some(warp) => points.column(index).map(|u| warp.apply(u)).collect(),
            None => points.column(index).collect(),
        };
        (0..points.width).map(column).collect()
    }

    pub(super) fn project(&self, points: Points<'_>) -> Projected {
        let warped = self.warped(points);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for (index, shape) in self.shapes().enumerate() {
            let plain = shape.multiplier.into_iter().chain(shape.powers.iter().map(|power| power.input));
            columns.extend(plain.map(|column| points.column(column).collect()));
            for direction in self.directions(index) {
                let along = |row: usize| direction.iter().map(|&(column, factor)| factor * warped[column][row]).sum();
                columns.push((0..points.count).map(along).collect());
            }
        }
        let values = (0..points.count).flat_map(|row| columns.iter().map(move |column| column[row])).collect();
        Projected { values, width: columns.len(), count: points.count }
    }

    /// A centre at each point, weighted so that its kernel is the covariance with that point. Centres of no weight
    /// fill out the last vector.
    pub(super) fn centre_on(&self, points: &Projected) -> KernelExpansion {
        let padded = points.count.next_multiple_of(LANES);
        let column = |input: usize, factor: f64| {
            (0..padded).map(move |row| if row < points.count { factor * points.row(row)[input] } else { 0.0 })
        };
        let mut inputs = 0..;
        let mut next = || inputs.next().expect("the range has no end");
        let terms = self.terms.iter().map(|layout| {
            let multiplier = layout.shape.multiplier.map(|_| next());
            let powers: Vec<Power> =
                layout.shape.powers.iter().map(|power| Power { input: next(), ..*power }).collect();
            let radial: Vec<usize> = layout.shape.radial.iter().map(|_| next()).collect();
            let (mut weight, mut centres) = (self.value(layout.log_weight).exp(), Vec::new());
            for (power, hyperparameter) in powers.iter().zip(layout.log_slopes.clone()) {
                // Keeps the term's size apart from its slopes, which the search then tunes more easily.
                let slope = self.value(hyperparameter).exp();
                weight /= (1.0 + slope).powi(power.degree as i32);
                centres.extend(column(power.input, slope));
            }
            centres.extend(radial.iter().flat_map(|&input| column(input, 1.0)));
            let weights = match multiplier {
                Some(input) => column(input, weight).collect(),
                None => (0..padded).map(|row| if row < points.count { weight } else { 0.0 }).collect(),
            };
            Term { multiplier, powers, radial, profile: self.profile, weights, centres }
        });
        KernelExpansion { terms: terms.collect() }
    }

    /// A kernel at each centre, with the given weight.
    pub(super) fn mean(&self, centres: &Projected, weights: &[f64]) -> PosteriorMean {
        let mut expansion = self.centre_on(centres);
        for term in &mut expansion.terms {
            term.weights.iter_mut().zip(weights).for_each(|(weight, factor)| *weight *= factor);
        }
        PosteriorMean { covariance: self.clone(), expansion }
    }

    /// Each point's covariance with itself.
    pub(super) fn diagonal(&self, points: &Projected) -> Vec<f64> {
        let own = self.centre_on(points);
        let variance = |row: usize| -> f64 {
            let x = points.row(row);
            let of_term = |term: &Term| {
                let powers = term.powers.iter().enumerate().map(|(index, power)| {
                    (1.0 + x[power.input] * term.centres[index * term.weights.len() + row]).powi(power.degree as i32)
                });
                term.multiplier_at(x) * term.weights[row] * powers.product::<f64>()
            };
            own.terms.iter().map(of_term).sum()
        };
        (0..points.count).map(variance).collect()
    }
}

/// Which entries of a matrix are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    LowerTriangle,
}

impl KernelExpansion {
    /// The weighted kernel of each of the first `centres` centres, with a column for each point.
    pub(super) fn covariances(&self, centres: usize, points: &Projected, part: Part) -> Mat<f64> {
        let mut matrix = Mat::zeros(centres.next_multiple_of(LANES), points.count);
        dispatch(
            #[inline(always)]
            || {
                for index in 0..points.count {
                    let (x, column) = (points.row(index), matrix.col_as_slice_mut(index).as_chunks_mut::<LANES>().0);
                    let skipped = if part == Part::Whole { 0 } else { index / LANES };
                    for term in &self.terms {
                        let multiplier = term.multiplier_at(x);
                        if multiplier == 0.0 {
                            continue;
                        }
                        for (chunk, cells) in column.iter_mut().enumerate().skip(skipped) {
                            let value = term.kernel_values(x, chunk * LANES).value;
                            *cells = lanes(
                                #[inline(always)]
                                |lane| multiplier.mul_add(value[lane], cells[lane]),
                            );
                        }
                    }
                }
            },
        );
        matrix.truncate(centres, points.count);
        matrix
    }
}
