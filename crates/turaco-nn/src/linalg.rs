//! The few dense factorisations that the solvers need. All are sequential: networks run side by side instead.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use turaco_core::Rows;

/// Stored column by column.
pub type Matrix = Mat<f64>;

/// The lower factor `L` of a positive definite matrix `L Lᵀ`.
#[derive(Clone)]
pub struct Cholesky(Mat<f64>);

impl Cholesky {
    /// Reads only the lower triangle. Nothing if the matrix is not positive definite in floating point.
    pub fn new(mut matrix: Mat<f64>) -> Option<Self> {
        let scratch = llt::factor::cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut scratch);
        llt::factor::cholesky_in_place(matrix.as_mut(), Default::default(), Par::Seq, stack, Default::default())
            .ok()?;
        Some(Self(matrix))
    }

    /// Takes a lower triangle that is already a factor.
    pub fn from_factor(factor: Mat<f64>) -> Self {
        Self(factor)
    }

    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.0.nrows()).map(|index| self.0[(index, index)])
    }

    /// The rows of `L`, each up to the diagonal.
    pub fn rows(&self) -> Vec<Vec<f64>> {
        (0..self.0.nrows()).map(|row| (0..=row).map(|column| self.0[(row, column)]).collect()).collect()
    }

    /// Replaces `right` by `L⁻¹ right`.
    pub fn forward(&self, right: MatMut<'_, f64>) {
        triangular_solve::solve_lower_triangular_in_place(self.0.as_ref(), right, Par::Seq);
    }

    /// Replaces `right` by `L⁻ᵀ right`.
    pub fn backward(&self, right: MatMut<'_, f64>) {
        triangular_solve::solve_upper_triangular_in_place(self.0.transpose(), right, Par::Seq);
    }

    /// `(L Lᵀ)⁻¹ right`.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        self.forward(column(&mut solution));
        self.backward(column(&mut solution));
        solution
    }

    /// The lower triangle of `(L Lᵀ)⁻¹`.
    pub fn inverse(&self) -> Mat<f64> {
        let size = self.0.nrows();
        let mut inverse = Mat::zeros(size, size);
        let mut scratch = MemBuffer::new(llt::inverse::inverse_scratch::<f64>(size, Par::Seq));
        llt::inverse::inverse(inverse.as_mut(), self.0.as_ref(), Par::Seq, MemStack::new(&mut scratch));
        inverse
    }
}

/// A slice as a matrix of one column.
pub fn column(values: &mut [f64]) -> MatMut<'_, f64> {
    let rows = values.len();
    MatMut::from_column_major_slice_mut(values, rows, 1)
}

/// `sum += factor * left * right`.
pub fn add_product(sum: MatMut<'_, f64>, factor: f64, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    faer::linalg::matmul::matmul(sum, Accum::Add, left, right, factor, Par::Seq);
}

/// Adds `rows * rowsᵀ` to the lower triangle of `sum`.
pub fn add_gram(sum: MatMut<'_, f64>, rows: MatRef<'_, f64>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(sum, lower, Accum::Add, rows, whole, rows.transpose(), whole, 1.0, Par::Seq);
}

/// Summed in lanes, so that the loop vectorises.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    // Seeing the lanes summed, the compiler would split the loop above into narrow vectors.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    a_rest.iter().zip(b_rest).fold(lanes[0], |sum, (a, b)| sum + a * b)
}

/// The `x` for which the rows' products with it come nearest to `right`, by the normal equations. Nothing if they are
/// singular.
pub fn least_squares(rows: &Rows, right: &[f64]) -> Option<Vec<f64>> {
    let columns: Vec<Vec<f64>> = (0..rows.width()).map(|column| rows.column(column).collect()).collect();
    let gram = Mat::from_fn(columns.len(), columns.len(), |a, b| dot(&columns[a], &columns[b]));
    Some(Cholesky::new(gram)?.solve(&columns.iter().map(|column| dot(column, right)).collect::<Vec<_>>()))
}

/// The eigenvectors of a symmetric matrix as columns, by rising eigenvalue. Nothing if the search for them fails.
pub fn eigenvectors(matrix: MatRef<'_, f64>) -> Option<Mat<f64>> {
    Some(matrix.self_adjoint_eigen(faer::Side::Lower).ok()?.U().to_owned())
}

/// `sum += left * right`, for matrices that are stored row by row. `left` has `inner` columns.
pub fn add_row_product(sum: &mut [f64], left: &[f64], right: &[f64], inner: usize) {
    let width = right.len() / inner;
    turaco_core::simd::dispatch(
        #[inline(always)]
        || {
            // A plain loop, so that a row's result does not depend on the rows beside it.
            for (sums, factors) in sum.chunks_mut(width).zip(left.chunks(inner)) {
                for (factor, row) in factors.iter().zip(right.chunks(width)) {
                    sums.iter_mut().zip(row).for_each(|(sum, cell)| *sum = factor.mul_add(*cell, *sum));
                }
            }
        },
    );
}

/// Up to `most` unit directions along which the rows reach furthest from zero, each after the root mean square of the
/// rows along it. The widest is first, and those that are lost in its rounding are left out.
pub fn principal_axes(rows: &Rows, most: usize) -> Vec<(f64, Vec<f64>)> {
    let matrix = MatRef::from_row_major_slice(rows.values(), rows.len(), rows.width());
    // The smaller of the two Gram matrices has the same eigenvalues.
    let is_wide = rows.len() < rows.width();
    let short = if is_wide { matrix } else { matrix.transpose() };
    let mut gram = Mat::zeros(short.nrows(), short.nrows());
    add_gram(gram.as_mut(), short);
    let Some(vectors) = eigenvectors(gram.as_ref()) else { return Vec::new() };
    let mut axes: Vec<(f64, Vec<f64>)> = Vec::new();
    for own in (0..vectors.ncols()).rev().take(most) {
        let mut other = vec![0.0; short.ncols()];
        add_product(column(&mut other), 1.0, short.transpose(), vectors.get(.., own..own + 1));
        let length = dot(&other, &other).sqrt();
        let size = length / (rows.len() as f64).sqrt();
        if size <= 1e-7 * axes.first().map_or(0.0, |first| first.0) {
            break;
        }
        axes.push((
            size,
            if is_wide { other.iter().map(|x| x / length).collect() } else { vectors.col_as_slice(own).to_vec() },
        ));
    }
    axes
}
