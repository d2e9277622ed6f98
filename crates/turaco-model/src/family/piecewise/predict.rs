//! Prediction in vector instructions. A row's result has the same bits alone and in any block.

use std::array::from_fn;
use std::cell::Cell;

use turaco_core::limits::TOLERANCE_INPUTS;
use turaco_core::simd::{dispatch, is_wide};

use super::axis::Scale;
use super::basis::{Basis, Horner, MOST_SPLITS, join};
use super::directory::{Directory, doubled};
use super::tables::{Cells, MARGIN, Piecewise};

/// Rows that are worked on side by side.
const ROWS: usize = 64;
/// Rows with coefficients of their own whose sums are kept in flight, so that none waits for its own last step.
const CHAINS: usize = 4;
const CACHE_LINE: usize = 64;
const BELOW_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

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
        let (width, lanes) = (self.axes.len(), self.basis.lanes());
        let (mut locals, mut stack) = ([[0.0]; TOLERANCE_INPUTS], vec![Dual::default(); width]);
        let mut variables = vec![Dual::default(); width + MOST_SPLITS];
        let step = |a: Dual, x: Dual, b: Dual| -> Dual {
            from_fn(|at| a[at] * x[0] + b[at] + if at == 0 { 0.0 } else { a[0] * x[at] })
        };
        for (row, gradients) in rows.chunks_exact(width).zip(gradients.chunks_exact_mut(width * self.floors.len())) {
            let cell = self.locate(row, &mut locals[..width]).0[0] as usize;
            let table = &self.table.0[self.table.1 + cell * self.units * self.basis.blocks.len()..];
            for first in (0..width).step_by(7) {
                for (axis, scale) in self.axes.iter().enumerate() {
                    let cells = if self.directory.is_some() { 1.0 } else { doubled(self.halvings[axis]) };
                    let slope =
                        |at: usize| if first + at == axis + 1 { cells * scale.slope_at(row[axis]) } else { 0.0 };
                    variables[axis] = from_fn(|at| if at == 0 { locals[axis][0] } else { slope(at) });
                }
                self.basis.variables(&mut variables, |x| step(x, x, Dual::default()));
                for (output, gradient) in gradients.chunks_exact_mut(width).enumerate() {
                    let mut sums = [Dual::default(); 1 << MOST_SPLITS];
                    for (lane, sum) in sums[..lanes].iter_mut().enumerate() {
                        let mut own = table[output * lanes + lane..].iter().step_by(self.units);
                        let next = || [*own.next().unwrap_or(&0.0), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
                        *sum = self.horner.run(&mut stack, |axis| variables[axis], next, step);
                    }
                    let value = join(&mut sums[..lanes], |a, split, b| step(a, variables[width + split], b));
                    gradient[first..].iter_mut().zip(&value[1..]).for_each(|(slope, own)| *slope = *own);
                }
            }
        }
    }

    fn run<const L: usize>(&self, rows: &[f64], outputs: &mut [f64], memory: &mut Vec<f64>) {
        let (width, count, lanes) = (self.axes.len(), self.floors.len(), self.basis.lanes());
        let kept = ((width + MOST_SPLITS + count) * L).next_multiple_of(8);
        let needed = kept + (lanes + width) * ROWS + CACHE_LINE;
        if memory.len() < needed {
            memory.resize(needed, 0.0);
        }
        let start = aligned(memory);
        let (memory, stack) = memory[start..].split_at_mut(kept);
        let (variables, values) = memory.as_chunks_mut::<L>().0.split_at_mut(width + MOST_SPLITS);
        let (values, wide) = (&mut values[..count], is_wide());
        dispatch(
            #[inline(always)]
            || {
                let (mut rows, mut outputs) = (rows, outputs);
                while let Some(results) = outputs.split_off_mut(..L * count) {
                    let block = rows.split_off(..L * width).unwrap_or_default();
                    let (cells, mut lost) = self.locate(block, &mut variables[..width]);
                    self.basis.variables(
                        variables,
                        #[inline(always)]
                        |x| from_fn(|row| x[row] * x[row]),
                    );
                    let work = Work { own: self, variables, stack, values };
                    match (self.is_whole && (L > 1 || !self.units.is_multiple_of(4)), self.units.is_multiple_of(8)) {
                        (true, _) if L == 1 => work.across_rows::<1>(),
                        (true, _) if wide => work.across_rows::<ROWS>(),
                        (true, _) => work.across_rows::<32>(),
                        (false, true) if L == 1 => work.by_row::<8, 1>(&cells),
                        (false, false) if L == 1 => work.by_row::<4, 1>(&cells),
                        (false, true) if wide => work.by_row::<8, CHAINS>(&cells),
                        (false, true) if lanes == 8 => work.by_row::<8, 2>(&cells),
                        (false, _) => work.by_row::<4, CHAINS>(&cells),
                    }
                    for (values, &floor) in values.iter().zip(&self.floors).filter(|(_, floor)| **floor > 0.0) {
                        lost = from_fn(|row| if values[row].abs() < floor { f64::NAN } else { lost[row] });
                    }
                    match count {
                        1 => interleave::<1, L>(values, &lost, results),
                        2 => interleave::<2, L>(values, &lost, results),
                        3 => interleave::<3, L>(values, &lost, results),
                        _ => (0..L * count)
                            .for_each(|at| results[at] = values[at % count][at / count] + lost[at / count]),
                    }
                }
            },
        );
    }

    /// Puts each row's coordinates within its cell in `places`. Gives its cell, and NaN if it is outside or else 0.
    #[inline(always)]
    fn locate<const L: usize>(&self, rows: &[f64], places: &mut [[f64; L]]) -> ([u32; L], [f64; L]) {
        let (mut lost, mut indices) = ([0.0; L], [0.0f64; L]);
        // With a width that the compiler knows, it shuffles whole vectors.
        match places.len() {
            1 => transpose::<1, L>(rows, places),
            2 if L > 1 => transpose::<2, L>(rows, places),
            3 if L > 1 => transpose::<3, L>(rows, places),
            4 if L > 1 => transpose::<4, L>(rows, places),
            width => (0..width).for_each(|axis| places[axis] = from_fn(|row| rows[row * width + axis])),
        }
        for ((places, &scale), &halvings) in places.iter_mut().zip(&self.axes).zip(&self.halvings) {
            let count = doubled(halvings);
            match scale {
                Scale::Linear { .. } => (0..L).for_each(|row| places[row] = scale.place(places[row])),
                Scale::Reciprocal { .. } => (0..L).for_each(|row| places[row] = scale.place(places[row])),
                Scale::Logarithm { .. } => {
                    for place in &mut *places {
                        *place = scale.place(*place);
                    }
                }
            }
            for row in 0..L {
                lost[row] = if (places[row] - 0.5).abs() <= 0.5 + MARGIN { lost[row] } else { f64::NAN };
            }
            if self.is_whole {
                (0..L).for_each(|row| places[row] -= 0.5);
                continue;
            }
            let is_even = self.directory.is_none();
            for row in 0..L {
                let digit = (clamp(places[row]) * count).floor();
                indices[row] = indices[row].mul_add(count, digit);
                if is_even {
                    places[row] = places[row] * count - digit - 0.5;
                }
            }
        }
        // Adding 2^52 leaves a whole number in the low bits, with none of the range checks of a cast.
        let mut cells = from_fn(|row| (indices[row] + doubled(52)).to_bits() as u32);
        if let Some(directory) = &self.directory {
            match places.len() {
                1 => look_up::<1, L>(directory, &mut cells, places),
                2 if L > 1 => look_up::<2, L>(directory, &mut cells, places),
                3 if L > 1 => look_up::<3, L>(directory, &mut cells, places),
                4 if L > 1 => look_up::<4, L>(directory, &mut cells, places),
                _ => look_up::<0, L>(directory, &mut cells, places),
            }
        }
        (cells, lost)
    }
}

/// From the variables of `L` rows to each output's values.
struct Work<'a, const L: usize> {
    own: &'a Evaluator,
    variables: &'a [[f64; L]],
    stack: &'a mut [f64],
    values: &'a mut [[f64; L]],
}

impl<const L: usize> Work<'_, L> {
    /// One polynomial for all rows, `R` of which fill the vector registers.
    #[inline(always)]
    fn across_rows<const R: usize>(self) {
        let Self { own, variables, stack, values } = self;
        let (table, lanes) = (&own.table.0[own.table.1..], own.basis.lanes());
        let (sums, stack) = stack.as_chunks_mut::<R>().0.split_at_mut(lanes);
        for part in 0..L / R {
            let variable = |index: usize| &variables[index].as_chunks::<R>().0[part];
            for (output, values) in values.iter_mut().enumerate() {
                for (lane, sum) in sums[..lanes].iter_mut().enumerate() {
                    let mut at = output * lanes + lane;
                    *sum = own.horner.run(
                        stack,
                        variable,
                        #[inline(always)]
                        || {
                            at += own.units;
                            [table[at - own.units]; R]
                        },
                        multiply_add,
                    );
                }
                values.as_chunks_mut::<R>().0[part] = join(
                    &mut sums[..lanes],
                    #[inline(always)]
                    |a, split, b| multiply_add(a, variable(own.axes.len() + split), b),
                );
            }
        }
    }

    /// Each row's own coefficients, `V` to an instruction, for `C` rows at a time.
    #[inline(always)]
    fn by_row<const V: usize, const C: usize>(self, cells: &[u32; L]) {
        let Self { own, variables, stack, values } = self;
        let (table, parts) = (own.table.0[own.table.1..].as_chunks::<V>().0, own.units / V);
        let (size, lanes) = (parts * own.basis.blocks.len(), own.basis.lanes());
        let (stack, mut sums) = (stack.as_chunks_mut::<V>().0.as_chunks_mut::<C>().0, [[0.0; V]; L]);
        for (part, values) in values.chunks_mut(V / lanes).enumerate() {
            for (group, (sums, cells)) in
                sums.as_chunks_mut::<C>().0.iter_mut().zip(cells.as_chunks::<C>().0).enumerate()
            {
                let (rows, mut at) = (cells.map(|cell| &table[cell as usize * size..][..size]), part);
                *sums = own.horner.run(
                    stack,
                    #[inline(always)]
                    |axis| variables[axis].as_chunks::<C>().0[group].map(|x| [x; V]),
                    #[inline(always)]
                    || {
                        at += parts;
                        rows.map(|row| row[at - parts])
                    },
                    #[inline(always)]
                    |a, x, b| from_fn(|row| multiply_add(a[row], &x[row], b[row])),
                );
            }
            let splits = variables[own.axes.len()..].first_chunk().expect("each split has a variable");
            match lanes {
                1 => join_rows::<V, 1, L>(&sums, splits, values),
                2 => join_rows::<V, 2, L>(&sums, splits, values),
                4 => join_rows::<V, 4, L>(&sums, splits, values),
                _ => join_rows::<V, V, L>(&sums, splits, values),
            }
        }
    }
}

/// Each `W` lanes of a row's sums are one output's.
#[inline(always)]
fn join_rows<const V: usize, const W: usize, const L: usize>(
    sums: &[[f64; V]; L],
    splits: &[[f64; L]; MOST_SPLITS],
    values: &mut [[f64; L]],
) {
    for (output, values) in values.iter_mut().enumerate().take(V / W) {
        for row in 0..L {
            let mut lanes: [f64; W] = sums[row].as_chunks().0[output];
            values[row] = join(
                &mut lanes,
                #[inline(always)]
                |a, split, b| a.mul_add(splits[split][row], b),
            );
        }
    }
}

#[inline(always)]
fn multiply_add<const N: usize>(a: [f64; N], x: &[f64; N], b: [f64; N]) -> [f64; N] {
    let mut sum = b;
    for at in 0..N {
        sum[at] = a[at].mul_add(x[at], b[at]);
    }
    sum
}

/// From indices in the first grid to cells, and from places to coordinates. `AXES` is 0 for any count of axes.
#[inline(always)]
fn look_up<const AXES: usize, const L: usize>(directory: &Directory, cells: &mut [u32; L], places: &mut [[f64; L]]) {
    let (entries, axes) = (&directory.entries[directory.root().first..], if AXES > 0 { AXES } else { places.len() });
    let mut centres = [[0.0; AXES]; L];
    for row in 0..L {
        let cell = directory.descend(entries[cells[row] as usize], |axis| clamp(places[axis][row]));
        let centre = &directory.centres[cell * axes..][..axes];
        cells[row] = cell as u32;
        if AXES > 0 {
            centres[row].copy_from_slice(centre);
        } else {
            places.iter_mut().zip(centre).for_each(|(places, centre)| places[row] -= centre);
        }
    }
    let places = &mut places[..AXES];
    for row in 0..L {
        for axis in 0..AXES {
            places[axis][row] -= centres[row][axis];
        }
    }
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

#[inline(always)]
fn interleave<const WIDTH: usize, const L: usize>(columns: &[[f64; L]], lost: &[f64; L], rows: &mut [f64]) {
    let (rows, columns) = (&mut rows.as_chunks_mut::<WIDTH>().0[..L], &columns[..WIDTH]);
    for row in 0..L {
        for output in 0..WIDTH {
            rows[row][output] = columns[output][row] + lost[row];
        }
    }
}

/// NaN becomes 0, so that any row has some cell.
#[inline(always)]
fn clamp(place: f64) -> f64 {
    let place = if place > 0.0 { place } else { 0.0 };
    if place < BELOW_ONE { place } else { BELOW_ONE }
}
