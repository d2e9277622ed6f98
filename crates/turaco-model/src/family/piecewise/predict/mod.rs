//! Prediction in vector instructions. A row's result has the same bits alone and in any block.

mod locate;
mod sum;

use std::array::from_fn;
use std::cell::Cell;

use turaco_core::simd::{dispatch, is_wide};

use self::locate::is_inside;
use self::sum::{Work, multiply_add};
use super::axis::Scale;
use super::basis::{Basis, Horner, MOST_SPLITS, join};
use super::directory::{Directory, doubled};
use super::tables::{Cells, Piecewise};

/// Rows that are worked on side by side. The compiler would unroll loops over fewer, and then make no vectors of them.
const ROWS: usize = 64;
const CACHE_LINE: usize = 64;

thread_local! {
    /// Kept between calls, so that a single row does not pay for an allocation.
    static MEMORY: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// A piecewise polynomial, ready to run.
#[derive(Debug)]
pub struct Evaluator {
    axes: Vec<Scale>,
    basis: Basis,
    horner: Horner,
    halvings: Vec<u8>,
    directory: Option<Directory>,
    is_whole: bool,
    /// The coefficients start here, on a cache line, so that no vector straddles two.
    table: (Vec<f64>, usize),
    units: usize,
    floors: Vec<f64>,
    has_floors: bool,
}

/// A value, and then its derivatives along some of the axes.
type Dual = [f64; 8];

fn aligned(values: &[f64]) -> usize {
    values.as_ptr().align_offset(CACHE_LINE) % CACHE_LINE
}

impl Evaluator {
    pub fn new(piecewise: &Piecewise) -> Self {
        let Piecewise { axes, basis, cells, coefficients, floors } = piecewise;
        let mut table = Vec::with_capacity(coefficients.len() + CACHE_LINE);
        let start = aligned(&table);
        table.resize(start, 0.0);
        table.extend_from_slice(coefficients);
        Self {
            axes: axes.iter().map(|axis| axis.scale()).collect(),
            basis: basis.clone(),
            horner: basis.horner(axes.len()).expect("the basis was checked"),
            halvings: cells.halvings(),
            directory: if let Cells::Uneven(directory) = cells { Some(directory.clone()) } else { None },
            is_whole: cells.is_whole(),
            table: (table, start),
            units: piecewise.units(),
            floors: floors.clone(),
            has_floors: floors.iter().any(|&floor| floor > 0.0),
        }
    }

    /// A row that has no answer gets NaN.
    pub fn predict(&self, rows: &[f64], outputs: &mut [f64]) {
        let (width, mut memory) = (self.axes.len(), MEMORY.take());
        let whole = if rows.len() < ROWS * width { 0 } else { rows.len() / width / ROWS * ROWS };
        let (rows, outputs) = (rows.split_at(whole * width), outputs.split_at_mut(whole * self.floors.len()));
        if whole > 0 {
            self.run::<ROWS>(rows.0, outputs.0, &mut memory);
        }
        if !rows.1.is_empty() {
            self.run::<1>(rows.1, outputs.1, &mut memory);
        }
        MEMORY.set(memory);
    }

    /// The same, with the derivatives as `[row][output][axis]`.
    pub fn gradient(&self, rows: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.predict(rows, outputs);
        let (width, lanes, table) = (self.axes.len(), self.basis.lanes(), &self.table.0[self.table.1..]);
        let (mut locals, mut stack) = (vec![[0.0]; width], vec![Dual::default(); width]);
        let mut variables = vec![Dual::default(); width + MOST_SPLITS];
        let rows = rows.chunks_exact(width).zip(gradients.chunks_exact_mut(width * self.floors.len()));
        dispatch(
            #[inline(always)]
            || {
                for (row, gradients) in rows {
                    let cell = self.locate(row.as_chunks().0, &mut locals).0[0] as usize;
                    for first in (0..width).step_by(7) {
                        for (axis, scale) in self.axes.iter().enumerate() {
                            let cells = if self.directory.is_some() { 1.0 } else { doubled(self.halvings[axis]) };
                            let slope = cells * scale.slope_at(row[axis]);
                            let part = |at: usize| if first + at == axis + 1 { slope } else { 0.0 };
                            variables[axis] = from_fn(|at| if at == 0 { locals[axis][0] } else { part(at) });
                        }
                        self.basis.variables(
                            &mut variables,
                            #[inline(always)]
                            |x| dual_step(x, x, Dual::default()),
                        );
                        for (output, gradient) in gradients.chunks_exact_mut(width).enumerate() {
                            let mut sums = [Dual::default(); 1 << MOST_SPLITS];
                            for (lane, sum) in sums[..lanes].iter_mut().enumerate() {
                                let mut at = cell * self.units * self.basis.blocks.len() + output * lanes + lane;
                                *sum = self.horner.run(
                                    &mut stack,
                                    |axis| variables[axis],
                                    #[inline(always)]
                                    || {
                                        at += self.units;
                                        [table[at - self.units], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
                                    },
                                    dual_step,
                                );
                            }
                            let value = join(
                                &mut sums[..lanes],
                                #[inline(always)]
                                |a, split, b| dual_step(a, variables[width + split], b),
                            );
                            gradient[first..].iter_mut().zip(&value[1..]).for_each(|(slope, own)| *slope = *own);
                        }
                    }
                }
            },
        );
    }

    fn run<const L: usize>(&self, rows: &[f64], outputs: &mut [f64], memory: &mut Vec<f64>) {
        let (width, count, lanes) = (self.axes.len(), self.floors.len(), self.basis.lanes());
        let kept = ((2 * width + MOST_SPLITS + count) * L).next_multiple_of(8);
        let needed = kept + (lanes + width + 8) * ROWS + CACHE_LINE;
        if memory.len() < needed {
            memory.resize(needed, 0.0);
        }
        let start = aligned(memory);
        let (memory, stack) = memory[start..].split_at_mut(kept);
        let (columns, memory) = memory.as_chunks_mut::<L>().0.split_at_mut(width);
        let ((variables, apart), wide) = (memory.split_at_mut(width + MOST_SPLITS), is_wide());
        dispatch(
            #[inline(always)]
            || {
                let (mut rows, mut outputs) = (rows, outputs);
                while let Some(results) = outputs.split_off_mut(..L * count) {
                    let block = rows.split_off(..L * width).unwrap_or_default();
                    // With a width that the compiler knows, it shuffles whole vectors.
                    match width {
                        _ if L == 1 || width == 1 => {}
                        2 => transpose::<2, L>(block, columns),
                        3 => transpose::<3, L>(block, columns),
                        4 => transpose::<4, L>(block, columns),
                        _ => transpose_any(block, columns.as_flattened_mut(), width),
                    }
                    let columns = if L == 1 || width == 1 { block.as_chunks().0 } else { &*columns };
                    let (cells, are_inside) = self.locate(columns, &mut variables[..width]);
                    self.basis.variables(
                        variables,
                        #[inline(always)]
                        |x| from_fn(|row| x[row] * x[row]),
                    );
                    let values = if L == 1 || count == 1 { results.as_chunks_mut().0 } else { &mut apart[..count] };
                    let work = Work { own: self, variables, stack, values };
                    match (self.is_whole && (L > 1 || !self.units.is_multiple_of(4)), self.units.is_multiple_of(8)) {
                        (true, _) if L == 1 => work.across_rows::<1>(),
                        (true, _) if wide => work.across_rows::<ROWS>(),
                        (true, _) => work.across_rows::<32>(),
                        (false, true) if L == 1 => work.by_row::<8, 1>(&cells),
                        (false, false) if L == 1 => work.by_row::<4, 1>(&cells),
                        (false, true) if wide => work.by_row::<8, 8>(&cells),
                        (false, false) if wide => work.by_row::<4, 8>(&cells),
                        (false, true) if lanes == 8 => work.by_row::<8, 2>(&cells),
                        (false, _) => work.by_row::<4, 4>(&cells),
                    }
                    match count {
                        _ if L == 1 || count == 1 => {}
                        2 => interleave::<2, L>(apart, results),
                        3 => interleave::<3, L>(apart, results),
                        _ => transpose_any(apart[..count].as_flattened(), results, L),
                    }
                    if !are_inside || self.has_floors {
                        self.withdraw(block, results, are_inside);
                    }
                }
            },
        );
    }

    /// Puts NaN in each row that is outside the box or has an output below its floor.
    #[inline(always)]
    fn withdraw(&self, rows: &[f64], results: &mut [f64], are_inside: bool) {
        for (row, results) in rows.chunks_exact(self.axes.len()).zip(results.chunks_exact_mut(self.floors.len())) {
            let is_outside = !are_inside && row.iter().zip(&self.axes).any(|(&x, scale)| !is_inside(scale.place(x)));
            if is_outside || results.iter().zip(&self.floors).any(|(value, floor)| value.abs() < *floor) {
                results.fill(f64::NAN);
            }
        }
    }
}

#[inline(always)]
fn dual_step(a: Dual, x: Dual, b: Dual) -> Dual {
    let mut sum = multiply_add(a, &[x[0]; 8], b);
    for at in 1..8 {
        sum[at] = a[0].mul_add(x[at], sum[at]);
    }
    sum
}

#[inline(always)]
fn transpose<const WIDTH: usize, const L: usize>(rows: &[f64], columns: &mut [[f64; L]]) {
    let (rows, columns) = (&rows.as_chunks::<WIDTH>().0[..L], &mut columns[..WIDTH]);
    for row in 0..L {
        for axis in 0..WIDTH {
            columns[axis][row] = rows[row][axis];
        }
    }
}

/// Inlined, its addresses would be worked out on every call of its caller.
#[inline(never)]
fn transpose_any(rows: &[f64], columns: &mut [f64], width: usize) {
    for (index, column) in columns.chunks_exact_mut(rows.len() / width).enumerate() {
        column.iter_mut().zip(rows.chunks_exact(width)).for_each(|(cell, row)| *cell = row[index]);
    }
}

#[inline(always)]
fn interleave<const WIDTH: usize, const L: usize>(columns: &[[f64; L]], rows: &mut [f64]) {
    let (rows, columns) = (&mut rows.as_chunks_mut::<WIDTH>().0[..L], &columns[..WIDTH]);
    for row in 0..L {
        for output in 0..WIDTH {
            rows[row][output] = columns[output][row];
        }
    }
}
