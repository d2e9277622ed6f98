//! Least squares on a set of points, factorised once for all the cells that share it.

use std::f64::consts::PI;

use turaco_core::Rows;
use turaco_nn::linalg::{Cholesky, Matrix, add_gram, add_product, dot};

use super::terms::{Terms, total};

/// The share of angles beyond each end, which puts some points exactly on the faces.
const ON_FACES: f64 = 0.03;
/// Errors peak at corners, so up to this many are among the points.
pub const MOST_CORNERS: usize = 64;
/// Points that fill only part of a cell leave some combinations of terms free. These penalties on the lowest and the
/// highest degree, for each point, keep them small.
const RIDGE: (f64, f64) = (1e-14, 1e-9);
/// Solves of what the last one left, which win back the digits that the penalties and the normal equations lose.
const PARTIAL_PASSES: usize = 3;
const MOST_LEVERAGE: f64 = 0.9;

pub struct Design {
    /// `[term, point]`
    matrix: Matrix,
    factor: Cholesky,
    passes: usize,
}

/// Points of `[-1, 1]` that crowd toward the faces as Chebyshev nodes do, which keeps the fit stable at any degree.
pub fn nodes(axes: usize, count: usize) -> Rows {
    let corners = (1usize << axes.min(16)).min(MOST_CORNERS);
    let level = |index: usize, axis: usize| f64::from(sobol_burley::sample(index as u32, axis as u32, 0));
    let node = |index: usize, axis: usize| match index.checked_sub(corners) {
        None if corners == 1 << axes.min(16) => (index >> axis & 1) as f64 * 2.0 - 1.0,
        None => (level(index, axis) - 0.5).signum(),
        Some(index) => libm::cos(PI * (level(index, axis) * (1.0 + 2.0 * ON_FACES) - ON_FACES).clamp(0.0, 1.0)),
    };
    let values = (0..corners + count).flat_map(|index| (0..axes).map(move |axis| node(index, axis)));
    Rows::from_values(values.collect(), axes)
}

impl Design {
    /// `partial` says that the points may leave part of the cube empty. Nothing if they cannot tell the terms apart.
    pub fn new(terms: &Terms, points: &Rows, partial: bool) -> Option<Self> {
        let (matrix, mut gram) = (terms.matrix(points), Matrix::zeros(terms.count(), terms.count()));
        add_gram(gram.as_mut(), matrix.as_ref());
        let highest = total(&terms.degrees[terms.count() - 1]).max(1) as f64;
        for (term, degrees) in terms.degrees.iter().enumerate().filter(|_| partial) {
            let rise = libm::pow(RIDGE.1 / RIDGE.0, total(degrees) as f64 / highest);
            gram[(term, term)] += points.len() as f64 * RIDGE.0 * rise;
        }
        Some(Self { matrix, factor: Cholesky::new(gram)?, passes: if partial { PARTIAL_PASSES } else { 1 } })
    }

    /// Arithmetic operations to make a design, with its inflation.
    pub fn operations(terms: usize, points: usize) -> f64 {
        2.0 * (terms * terms) as f64 * points as f64
    }

    /// For each point, how much larger an error is expected nearby than at the point, toward which the fit leans.
    pub fn inflation(&self) -> Vec<f64> {
        const COLUMNS: usize = 512;
        let points = self.matrix.ncols();
        let part = |first: usize| {
            let mut whitened = self.matrix.subcols(first, COLUMNS.min(points - first)).to_owned();
            self.factor.forward(whitened.as_mut());
            let columns = (0..whitened.ncols()).map(|point| whitened.col_as_slice(point));
            columns.map(|column| (1.0 - dot(column, column).min(MOST_LEVERAGE)).sqrt().recip()).collect::<Vec<_>>()
        };
        (0..points).step_by(COLUMNS).flat_map(part).collect()
    }

    /// The coefficients as `[term, output]`, and the residuals as `[point, output]`.
    pub fn solve(&self, values: &Rows) -> (Matrix, Matrix) {
        let ((terms, points), outputs) = (self.matrix.shape(), values.width());
        // Without their common part, values keep the digits of their differences. A constant is then exact.
        let mut coefficients =
            Matrix::from_fn(terms, outputs, |term, at| if term == 0 { values.row(0)[at] } else { 0.0 });
        let mut residuals = Matrix::from_fn(points, outputs, |point, at| values.row(point)[at] - values.row(0)[at]);
        for _ in 0..self.passes {
            let mut step = Matrix::zeros(terms, outputs);
            add_product(step.as_mut(), 1.0, self.matrix.as_ref(), residuals.as_ref());
            self.factor.forward(step.as_mut());
            self.factor.backward(step.as_mut());
            add_product(residuals.as_mut(), -1.0, self.matrix.transpose(), step.as_ref());
            coefficients += step;
        }
        (coefficients, residuals)
    }
}

/// The values of polynomials at some points, a row for each point.
pub fn evaluate(terms: &Terms, coefficients: &Matrix, points: &Rows) -> Rows {
    const POINTS: usize = 256;
    let mut values = Vec::with_capacity(points.len() * coefficients.ncols());
    for first in (0..points.len()).step_by(POINTS) {
        let matrix = terms.matrix(&points.select(first..points.len().min(first + POINTS)));
        for column in (0..matrix.ncols()).map(|point| matrix.col_as_slice(point)) {
            values.extend((0..coefficients.ncols()).map(|output| dot(column, coefficients.col_as_slice(output))));
        }
    }
    Rows::from_values(values, coefficients.ncols())
}
