//! Values and derivatives at many rows, with one row in each lane so that any width of layer fills the vectors.

use std::cell::Cell;

use pulp::bytemuck::{cast_slice, cast_slice_mut, pod_align_to_mut};
use pulp::{Arch, Simd, WithSimd};

use super::{Layer, Mlp};
use crate::product::{self, Factors};

/// Units of the last hidden layer that are computed and used up at a time, so that they stay in the nearest cache.
const STRIP: usize = 48;

thread_local! {
    /// Kept between calls, so that a single row does not pay for an allocation.
    static MEMORY: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

impl Mlp {
    /// Writes a row of `outputs` for each row of `inputs`. A row's result does not depend on the rows beside it.
    ///
    /// # Panics
    /// If the slices hold different numbers of rows.
    pub fn predict(&self, inputs: &[f64], outputs: &mut [f64]) {
        Arch::new().dispatch(Job { mlp: self, inputs, outputs, gradients: None });
    }

    /// As [`Mlp::predict`], and also writes the derivatives as `[row][output][input]`.
    pub fn gradient(&self, inputs: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        assert_eq!(gradients.len(), outputs.len() * self.inputs());
        Arch::new().dispatch(Job { mlp: self, inputs, outputs, gradients: Some(gradients) });
    }
}

struct Job<'a> {
    mlp: &'a Mlp,
    inputs: &'a [f64],
    outputs: &'a mut [f64],
    gradients: Option<&'a mut [f64]>,
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let rows = self.outputs.len() / self.mlp.outputs();
        assert_eq!(self.inputs.len(), rows * self.mlp.inputs());
        if rows <= S::F64_LANES {
            self.run::<S, 1>(simd, rows);
        } else if S::REGISTER_COUNT >= 32 {
            self.run::<S, 4>(simd, rows);
        } else {
            self.run::<S, 2>(simd, rows);
        }
    }
}

/// One unit's values at a block of rows.
type Column<S, const V: usize> = [<S as Simd>::f64s; V];

impl Job<'_> {
    /// Works on `V` vectors of rows at a time.
    #[inline(always)]
    fn run<S: Simd, const V: usize>(mut self, simd: S, rows: usize) {
        let (mlp, lanes) = (self.mlp, V * S::F64_LANES);
        let (width, outputs) = (mlp.inputs(), mlp.outputs());
        let (last, hidden) = mlp.layers.split_last().expect("a network has a layer");
        let kept = if self.gradients.is_some() { hidden.len() } else { hidden.len().saturating_sub(1) };
        let widest = hidden[..kept].iter().map(Layer::outputs).fold(width, usize::max);
        let strip = STRIP.min(last.inputs());
        let slopes = if self.gradients.is_some() { hidden.iter().map(Layer::outputs).sum() } else { 0 };
        let columns = 2 * widest + strip + outputs + slopes;
        let mut memory = MEMORY.take();
        memory.resize(memory.len().max((columns + 1) * lanes), 0.0);
        let aligned = pod_align_to_mut::<f64, S::f64s>(&mut memory).1;
        let (mut values, rest) = aligned.as_chunks_mut::<V>().0[..columns].split_at_mut(widest);
        let (mut next, rest) = rest.split_at_mut(widest);
        let (strip, rest) = rest.split_at_mut(strip);
        let (results, slopes) = rest.split_at_mut(outputs);

        for first in (0..rows).step_by(lanes) {
            let count = lanes.min(rows - first);
            for (input, column) in values[..width].iter_mut().enumerate() {
                let column: &mut [f64] = cast_slice_mut(column);
                for (lane, cell) in column[..count].iter_mut().enumerate() {
                    *cell = self.inputs[(first + lane) * width + input];
                }
            }
            let mut sloped = 0;
            for layer in &hidden[..kept] {
                let (from, to) = (&values[..layer.inputs()], &mut next[..layer.outputs()]);
                multiply::<S, V>(simd, weights(layer, 0, 0), Start::Biases(&layer.biases), from, to);
                let slopes = slopes.get_mut(sloped..sloped + layer.outputs());
                mlp.activation.apply(flat_mut::<S, V>(to), slopes.map(flat_mut::<S, V>));
                sloped += layer.outputs();
                std::mem::swap(&mut values, &mut next);
            }
            if let Some(layer) = hidden.get(kept) {
                let (from, mut start) = (&values[..layer.inputs()], Start::Biases(&last.biases));
                for unit in (0..layer.outputs()).step_by(STRIP) {
                    let strip = &mut strip[..STRIP.min(layer.outputs() - unit)];
                    let biases = Start::Biases(&layer.biases[unit..]);
                    multiply::<S, V>(simd, weights(layer, unit, 0), biases, from, strip);
                    mlp.activation.apply(flat_mut::<S, V>(strip), None);
                    multiply::<S, V>(simd, weights(last, 0, unit), start, strip, results);
                    start = Start::Target;
                }
            } else {
                let from = &values[..last.inputs()];
                multiply::<S, V>(simd, weights(last, 0, 0), Start::Biases(&last.biases), from, results);
            }
            scatter::<S, V>(results, &mut self.outputs[first * outputs..], outputs, count);

            let Some(gradients) = self.gradients.as_deref_mut() else { continue };
            for output in 0..outputs {
                for (column, &weight) in values.iter_mut().zip(&last.weights[output * last.inputs()..]) {
                    *column = [simd.splat_f64s(weight); V];
                }
                let mut sloped = slopes.len();
                for layer in hidden.iter().rev() {
                    sloped -= layer.outputs();
                    let (from, to) = (&mut values[..layer.outputs()], &mut next[..layer.inputs()]);
                    for (value, slope) in from.as_flattened_mut().iter_mut().zip(slopes[sloped..].as_flattened()) {
                        *value = simd.mul_f64s(*value, *slope);
                    }
                    let transposed = Factors::columns(&layer.weights, layer.inputs());
                    multiply::<S, V>(simd, transposed, Start::Zero, from, to);
                    std::mem::swap(&mut values, &mut next);
                }
                let gradients = &mut gradients[(first * outputs + output) * width..];
                scatter::<S, V>(&values[..width], gradients, outputs * width, count);
            }
        }
        MEMORY.set(memory);
    }
}

#[inline(always)]
fn flat_mut<S: Simd, const V: usize>(columns: &mut [Column<S, V>]) -> &mut [f64] {
    cast_slice_mut(columns.as_flattened_mut())
}

/// Writes the first `count` lanes of each column into rows that lie `stride` apart.
#[inline(always)]
fn scatter<S: Simd, const V: usize>(columns: &[Column<S, V>], rows: &mut [f64], stride: usize, count: usize) {
    for (index, column) in columns.iter().enumerate() {
        for (lane, &value) in cast_slice::<_, f64>(column)[..count].iter().enumerate() {
            rows[lane * stride + index] = value;
        }
    }
}

/// A layer's weights from the given output and input onward.
#[inline(always)]
fn weights(layer: &Layer, output: usize, input: usize) -> Factors<'_, f64> {
    Factors::rows(&layer.weights[output * layer.inputs() + input..], layer.inputs())
}

/// What a product is added to.
#[derive(Clone, Copy)]
enum Start<'a> {
    Zero,
    Biases(&'a [f64]),
    Target,
}

/// `target = start + weights · source`
#[inline(always)]
fn multiply<S: Simd, const V: usize>(
    simd: S,
    weights: Factors<f64>,
    start: Start,
    source: &[Column<S, V>],
    target: &mut [Column<S, V>],
) {
    product::multiply(
        simd,
        weights,
        source,
        target,
        #[inline(always)]
        |unit, old| match start {
            Start::Zero => [simd.splat_f64s(0.0); V],
            Start::Biases(biases) => [simd.splat_f64s(biases[unit]); V],
            Start::Target => *old,
        },
        |sum, _| sum,
    );
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::Activation;

    fn plain(mlp: &Mlp, row: &[f64]) -> Vec<f64> {
        mlp.layers.iter().enumerate().fold(row.to_vec(), |row, (index, layer)| {
            let dot = |unit: usize| row.iter().zip(&layer.weights[unit * row.len()..]).map(|(x, w)| x * w).sum::<f64>();
            let sums = layer.biases.iter().enumerate().map(|(unit, bias)| bias + dot(unit));
            sums.map(|sum| match mlp.activation {
                _ if index + 1 == mlp.layers.len() => sum,
                Activation::Relu => sum.max(0.0),
                Activation::Rational => sum / 2.0 + sum * sum / (4.0 + sum * sum / 3.0),
            })
            .collect()
        })
    }

    #[test]
    fn every_instruction_set_matches_plain_sums_and_their_differences() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut numbers = |count: usize| (0..count).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
        let shapes: [&[usize]; 6] = [&[3, 2], &[0, 3, 1], &[1, 1, 1], &[2, 77, 1], &[5, 9, 35, 11], &[7, 3, 4, 5, 2]];
        for (shape, activation) in
            shapes.iter().flat_map(|shape| [Activation::Relu, Activation::Rational].map(|a| (shape, a)))
        {
            let layers = shape.windows(2).map(|n| Layer { weights: numbers(n[0] * n[1]), biases: numbers(n[1]) });
            let mlp = Mlp { activation, layers: layers.collect() };
            let (width, count) = (mlp.inputs(), mlp.outputs());
            for (rows, arch) in
                [0, 1, 7, 70].into_iter().flat_map(|n| turaco_core::simd::available().into_iter().map(move |a| (n, a)))
            {
                let (inputs, mut outputs) = (&numbers(rows * width), vec![0.0; rows * count]);
                let (mut again, mut gradients) = (outputs.clone(), vec![0.0; rows * count * width]);
                arch.dispatch(Job { mlp: &mlp, inputs, outputs: &mut outputs, gradients: None });
                arch.dispatch(Job { mlp: &mlp, inputs, outputs: &mut again, gradients: Some(&mut gradients) });
                assert_eq!(outputs, again);
                for (cell, &output) in outputs.iter().enumerate() {
                    let (row, mut alone) = (&inputs[cell / count * width..][..width], vec![0.0; count]);
                    arch.dispatch(Job { mlp: &mlp, inputs: row, outputs: &mut alone, gradients: None });
                    assert_eq!(output, alone[cell % count]);
                    assert!((output - plain(&mlp, row)[cell % count]).abs() < 1e-12, "{shape:?} on {arch:?}");
                    for input in 0..width {
                        let [above, below] = [1e-7, -1e-7].map(|step| {
                            let mut row = row.to_vec();
                            row[input] += step;
                            plain(&mlp, &row)[cell % count]
                        });
                        let slope = gradients[cell * width + input];
                        assert!((slope - (above - below) / 2e-7).abs() < 1e-6, "{shape:?} on {arch:?}");
                    }
                }
            }
        }
    }
}
