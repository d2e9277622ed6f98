//! Values and derivatives of a network on a block of rows. Matrices are stored by column, one lane for each row.

use std::iter::repeat_n;

use faer::{MatMut, MatRef};

use crate::linalg::add_product;
use crate::{Data, Mlp};
use turaco_core::simd::dispatch;

/// Rows in a full block: enough for fast products, few enough for the Jacobian to stay in the cache.
const BLOCK: usize = 128;

pub(super) struct Block {
    /// With a last column of ones, which stands for the biases.
    inputs: Vec<f64>,
    pub targets: Vec<f64>,
    pub rows: usize,
}

impl Block {
    pub fn gather(data: Data, rows: &[u32]) -> Self {
        let transposed = |values: &[f64], width: usize| -> Vec<f64> {
            let mut columns = Vec::with_capacity((width + 1) * rows.len());
            (0..width).for_each(|index| columns.extend(rows.iter().map(|&row| values[row as usize * width + index])));
            columns
        };
        let mut inputs = transposed(data.inputs, data.input_width());
        inputs.resize(inputs.len() + rows.len(), 1.0);
        Self { inputs, targets: transposed(data.targets, data.target_width()), rows: rows.len() }
    }

    pub fn split(data: Data, rows: &[u32]) -> Vec<Self> {
        rows.chunks(BLOCK).map(|rows| Self::gather(data, rows)).collect()
    }
}

/// Memory for one network's passes, which holds the last block's until the next.
#[derive(Default)]
pub(super) struct Pass {
    rows: usize,
    /// What each layer reads, with a last column of ones, and then the outputs.
    values: Vec<Vec<f64>>,
    /// The slope of each hidden layer's activation.
    slopes: Vec<Vec<f64>>,
    /// The derivative by each layer's sums of whatever [`Pass::backward`] was given.
    deltas: Vec<Vec<f64>>,
}

impl Pass {
    /// Returns the outputs.
    pub fn forward(&mut self, net: &Mlp, block: &Block) -> &[f64] {
        let (rows, layers) = (block.rows, net.layers.len());
        self.rows = rows;
        self.values.resize(layers + 1, Vec::new());
        self.slopes.resize(layers - 1, Vec::new());
        self.values[0].clone_from(&block.inputs);
        for layer in 0..layers {
            let [read, sums] = self.values.get_disjoint_mut([layer, layer + 1]).expect("the layers differ");
            let (weights, units) = (net.layers[layer].matrix(), net.layers[layer].outputs());
            let read = matrix(read, rows).subcols(0, weights.nrows());
            add_product(repeated(sums, rows, net.layers[layer].biases.iter().copied()), 1.0, read, weights);
            if let Some(slopes) = self.slopes.get_mut(layer) {
                slopes.resize(sums.len(), 0.0);
                dispatch(
                    #[inline(always)]
                    || net.activation.apply(sums, Some(slopes)),
                );
                sums.resize(rows * (units + 1), 1.0);
            }
        }
        &self.values[layers]
    }

    /// Carries back the derivative of something by the last block's outputs.
    pub fn backward(&mut self, net: &Mlp, by_outputs: &[f64]) {
        let (rows, layers) = (self.rows, net.layers.len());
        self.deltas.resize(layers, Vec::new());
        by_outputs.clone_into(&mut self.deltas[layers - 1]);
        for layer in (1..layers).rev() {
            let [before, after] = self.deltas.get_disjoint_mut([layer - 1, layer]).expect("the layers differ");
            let weights = net.layers[layer].matrix().transpose();
            add_product(repeated(before, rows, repeat_n(0.0, weights.ncols())), 1.0, matrix(after, rows), weights);
            let slopes = &self.slopes[layer - 1];
            dispatch(
                #[inline(always)]
                || before.iter_mut().zip(slopes).for_each(|(delta, slope)| *delta *= slope),
            );
        }
    }

    /// After [`Pass::backward`], adds the derivative by each weight, summed over the rows.
    pub fn add_gradient(&self, net: &Mlp, gradient: &mut [f64]) {
        for layer in 0..net.layers.len() {
            let (inputs, units) = (net.layers[layer].inputs() + 1, net.layers[layer].outputs());
            let sum = MatMut::from_column_major_slice_mut(&mut gradient[net.span(layer)], inputs, units);
            let (values, deltas) = (matrix(&self.values[layer], self.rows), matrix(&self.deltas[layer], self.rows));
            add_product(sum, 1.0, values.transpose(), deltas);
        }
    }

    /// After [`Pass::backward`], gives the derivative by each weight at each row, with a column for each weight.
    pub fn jacobian<'a>(&self, net: &Mlp, memory: &'a mut Vec<f64>) -> MatRef<'a, f64> {
        let rows = self.rows;
        memory.resize(rows * net.parameter_count(), 0.0);
        let mut columns = memory.chunks_exact_mut(rows);
        dispatch(
            #[inline(always)]
            || {
                for (values, deltas) in self.values.iter().zip(&self.deltas) {
                    for deltas in deltas.chunks_exact(rows) {
                        for (values, column) in values.chunks_exact(rows).zip(&mut columns) {
                            for ((cell, value), delta) in column.iter_mut().zip(values).zip(deltas) {
                                *cell = value * delta;
                            }
                        }
                    }
                }
            },
        );
        matrix(memory, rows)
    }
}

fn matrix(values: &[f64], rows: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows)
}

/// A matrix in `memory` whose every row is `row`.
fn repeated(memory: &mut Vec<f64>, rows: usize, row: impl ExactSizeIterator<Item = f64>) -> MatMut<'_, f64> {
    let columns = row.len();
    memory.resize(rows * columns, 0.0);
    dispatch(
        #[inline(always)]
        || {
            for (column, value) in memory.chunks_exact_mut(rows).zip(row) {
                column.fill(value);
            }
        },
    );
    MatMut::from_column_major_slice_mut(memory, rows, columns)
}
