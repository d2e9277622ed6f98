//! Prediction in vector instructions. A row's result has the same bits alone and in any block.

use std::array::from_fn;
use std::cell::Cell;

use turaco_core::simd::{dispatch, is_wide};

use super::axis::Scale;
use super::basis::Recipe;
use super::directory::{Directory, UNRESOLVED, doubled};
use super::tables::{Coefficients, MARGIN, Piecewise};

/// Rows that are worked on side by side.
const LANES: usize = 64;
/// Sums that are kept in flight, so that none waits for its own last step.
const CHAINS: usize = 4;
const CACHE_LINE: usize = 64;
const BELOW_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

thread_local! {
    /// Kept between calls, so that a single row does not pay for an allocation.
    static SLOTS: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// A piecewise polynomial, ready to run.
#[derive(Debug)]
pub struct Evaluator {
    axes: Vec<Scale>,
    recipe: Recipe,
    blocks: Vec<u32>,
    lanes: Vec<u32>,
    directory: Option<Directory>,
    table: Table,
    floors: Vec<f64>,
}

#[derive(Debug)]
enum Table {
    Single(Aligned<f32>),
    Double(Aligned<f64>),
}

/// Starts on a cache line, so that no block straddles two.
#[derive(Debug)]
struct Aligned<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    fn new(source: &[T]) -> Self {
        let mut values: Vec<T> = Vec::with_capacity(source.len() + CACHE_LINE);
        let start = values.as_ptr().align_offset(CACHE_LINE) % CACHE_LINE;
        values.resize(start, T::default());
        values.extend_from_slice(source);
        Self { values, start }
    }
}

impl Table {
    #[inline(always)]
    fn at(&self, index: usize) -> f64 {
        match self {
            Self::Single(table) => table.values[table.start + index].into(),
            Self::Double(table) => table.values[table.start + index],
        }
    }
}

impl Evaluator {
    pub fn new(piecewise: &Piecewise) -> Self {
        let (recipe, blocks, lanes) = piecewise.basis.recipe();
        let table = match (&piecewise.coefficients, &piecewise.directory) {
            (Coefficients::Single(values), Some(_)) => Table::Single(Aligned::new(values)),
            (coefficients, _) => Table::Double(Aligned::new(&coefficients.to_f64())),
        };
        let axes = piecewise.axes.iter().map(|axis| axis.scale()).collect();
        let (directory, floors) = (piecewise.directory.clone(), piecewise.floors.clone());
        Self { axes, recipe, blocks, lanes, directory, table, floors }
    }

    /// A row that has no answer gets NaN.
    pub fn predict(&self, rows: &[f64], outputs: &mut [f64]) {
        let (width, mut memory) = (self.axes.len(), SLOTS.take());
        let whole = if rows.len() < LANES * width { 0 } else { rows.len() / width / LANES * LANES };
        let (rows, outputs) = (rows.split_at(whole * width), outputs.split_at_mut(whole * self.floors.len()));
        if whole > 0 {
            self.run::<LANES>(rows.0, outputs.0, &mut memory);
        }
        if !rows.1.is_empty() {
            self.run::<1>(rows.1, outputs.1, &mut memory);
        }
        SLOTS.set(memory);
    }

    /// The same, with the derivatives as `[row][output][axis]`.
    pub fn gradient(&self, rows: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.predict(rows, outputs);
        let (width, mut gradients) = (self.axes.len(), gradients.chunks_exact_mut(self.axes.len()));
        let (mut slots, mut slopes) = (vec![[1.0]; self.recipe.slots()], vec![0.0; self.recipe.slots()]);
        dispatch(
            #[inline(always)]
            || {
                for row in rows.chunks_exact(width) {
                    let cell = self.locate(row, &mut slots).0[0] as usize;
                    self.recipe.run(&mut slots);
                    for (output, gradient) in (0..self.floors.len()).zip(&mut gradients) {
                        slopes.fill(0.0);
                        let mut term = (cell * self.floors.len() + output) * self.blocks.len() * self.lanes.len();
                        for (block, lane) in self.blocks.iter().flat_map(|&b| self.lanes.iter().map(move |&l| (b, l))) {
                            let (block, lane, coefficient) = (block as usize, lane as usize, self.table.at(term));
                            slopes[block] += coefficient * slots[lane][0];
                            slopes[lane] += coefficient * slots[block][0];
                            term += 1;
                        }
                        self.recipe.run_backward(slots.as_flattened(), &mut slopes);
                        for (axis, scale) in self.axes.iter().enumerate() {
                            let level = self.directory.as_ref().map_or(0, |own| own.levels[cell * width + axis]);
                            gradient[axis] = slopes[1 + axis] * doubled(level + 1) * scale.slope_at(row[axis]);
                        }
                    }
                }
            },
        );
    }

    fn run<const L: usize>(&self, rows: &[f64], outputs: &mut [f64], memory: &mut Vec<f64>) {
        let (width, needed) = (self.axes.len(), self.recipe.slots() * L + CACHE_LINE);
        if memory.len() < needed {
            memory.resize(needed, 0.0);
        }
        let start = memory.as_ptr().align_offset(CACHE_LINE) % CACHE_LINE;
        let slots = memory[start..].as_chunks_mut::<L>().0;
        slots[0] = [1.0; L];
        let (count, wide) = (self.floors.len(), is_wide());
        dispatch(
            #[inline(always)]
            || {
                let (mut rows, mut outputs) = (rows, outputs);
                while let Some(results) = outputs.split_off_mut(..L * count) {
                    let block = rows.split_off(..L * width).unwrap_or_default();
                    let (cells, mut lost) = self.locate(block, slots);
                    self.recipe.run(slots);
                    for (output, &floor) in self.floors.iter().enumerate() {
                        let mut values = self.output(output, &cells, slots, wide);
                        for lane in 0..L {
                            lost[lane] = if values[lane].abs() < floor { f64::NAN } else { lost[lane] };
                            values[lane] += lost[lane];
                        }
                        if count == 1 {
                            results[..L].copy_from_slice(&values);
                        } else {
                            (0..L).for_each(|lane| results[lane * count + output] = values[lane]);
                        }
                    }
                }
            },
        );
    }

    /// Puts each row's coordinates within its cell in the slots. Gives its cell, and NaN if it has no answer or else 0.
    #[inline(always)]
    fn locate<const L: usize>(&self, rows: &[f64], slots: &mut [[f64; L]]) -> ([u32; L], [f64; L]) {
        let (places, mut lost) = (&mut slots[1..=self.axes.len()], [0.0; L]);
        // With a width that the compiler knows, it shuffles whole vectors.
        match places.len() {
            1 => transpose::<1, L>(rows, places),
            2 if L > 1 => transpose::<2, L>(rows, places),
            3 if L > 1 => transpose::<3, L>(rows, places),
            4 if L > 1 => transpose::<4, L>(rows, places),
            width => (0..width).for_each(|axis| places[axis] = from_fn(|lane| rows[lane * width + axis])),
        }
        for (places, &scale) in places.iter_mut().zip(&self.axes) {
            for lane in 0..L {
                places[lane] = scale.place(places[lane]);
                lost[lane] = if (places[lane] - 0.5).abs() <= 0.5 + MARGIN { lost[lane] } else { f64::NAN };
            }
        }
        let Some(directory) = &self.directory else {
            places.as_flattened_mut().iter_mut().for_each(|place| *place = place.mul_add(2.0, -1.0));
            return ([0; L], lost);
        };
        let (root, mut indices) = (directory.root(), [0.0f64; L]);
        for (places, &[_, halvings]) in places.iter().zip(&root.halvings) {
            let count = doubled(halvings);
            (0..L).for_each(|lane| indices[lane] = indices[lane].mul_add(count, (clamp(places[lane]) * count).floor()));
        }
        let (entries, mut cells) = (&directory.entries[root.first..], [0; L]);
        for lane in 0..L {
            // Adding 2^52 leaves a whole number in the low bits, with none of the range checks of a cast.
            let entry = entries[(indices[lane] + doubled(52)).to_bits() as u32 as usize];
            cells[lane] = directory.descend(entry, |axis| clamp(places[axis][lane])) as u32;
        }
        let axes = places.len();
        for (axis, places) in places.iter_mut().enumerate() {
            let levels: [u8; L] = from_fn(|lane| directory.levels[cells[lane] as usize * axes + axis]);
            for lane in 0..L {
                let count = doubled(levels[lane]);
                places[lane] = (places[lane] * count - (clamp(places[lane]) * count).floor()).mul_add(2.0, -1.0);
            }
        }
        (cells, from_fn(|lane| if cells[lane] == UNRESOLVED as u32 { f64::NAN } else { lost[lane] }))
    }

    #[inline(always)]
    fn output<const L: usize>(&self, output: usize, cells: &[u32; L], slots: &[[f64; L]], wide: bool) -> [f64; L] {
        match (&self.table, self.lanes.len()) {
            (Table::Double(table), width) if L > 1 && self.directory.is_none() => {
                let table = &table.values[table.start + output * self.blocks.len() * width..];
                if wide { self.across_rows::<L, 32>(table, slots) } else { self.across_rows::<L, 8>(table, slots) }
            }
            (Table::Single(table), 4) => self.by_row::<_, 4, L>(table, output, cells, slots),
            (Table::Single(table), _) => self.by_row::<_, 8, L>(table, output, cells, slots),
            (Table::Double(table), 4) => self.by_row::<_, 4, L>(table, output, cells, slots),
            (Table::Double(table), _) => self.by_row::<_, 8, L>(table, output, cells, slots),
        }
    }

    /// One polynomial for all rows, `R` of which fill the vector registers.
    #[inline(always)]
    fn across_rows<const L: usize, const R: usize>(&self, table: &[f64], slots: &[[f64; L]]) -> [f64; L] {
        let mut values = [0.0; L];
        for (part, values) in values.as_chunks_mut::<R>().0.iter_mut().enumerate() {
            let factors = |slot: u32| slots[slot as usize].as_chunks::<R>().0[part];
            for (group, lanes) in self.lanes.as_chunks::<CHAINS>().0.iter().enumerate() {
                let mut sums = [[0.0; R]; CHAINS];
                for (block, &slot) in self.blocks.iter().enumerate() {
                    let coefficients = &table[block * self.lanes.len() + group * CHAINS..][..CHAINS];
                    let factors = factors(slot);
                    for chain in 0..CHAINS {
                        sums[chain] = from_fn(|row| coefficients[chain].mul_add(factors[row], sums[chain][row]));
                    }
                }
                for chain in 0..CHAINS {
                    let factors = factors(lanes[chain]);
                    *values = from_fn(|row| sums[chain][row].mul_add(factors[row], values[row]));
                }
            }
        }
        values
    }

    /// Each row's own coefficients, a block of `W` to an instruction.
    #[inline(always)]
    fn by_row<T: Copy + Into<f64>, const W: usize, const L: usize>(
        &self,
        table: &Aligned<T>,
        output: usize,
        cells: &[u32; L],
        slots: &[[f64; L]],
    ) -> [f64; L] {
        let (table, count) = (table.values[table.start..].as_chunks::<W>().0, self.blocks.len());
        let own = |row: usize| &table[(cells[row] as usize * self.floors.len() + output) * count..][..count];
        let mut sums = [[0.0; W]; L];
        for first in (0..L).step_by(CHAINS) {
            let row = |chain: usize| first + chain.min(L - 1);
            let (own, mut chains) = (from_fn::<_, CHAINS, _>(|chain| own(row(chain))), [[0.0; W]; CHAINS]);
            for (block, &slot) in self.blocks.iter().enumerate() {
                let factors = &slots[slot as usize];
                for chain in 0..CHAINS.min(L) {
                    let (coefficients, factor) = (own[chain][block], factors[row(chain)]);
                    chains[chain] = from_fn(|lane| coefficients[lane].into().mul_add(factor, chains[chain][lane]));
                }
            }
            sums[first..][..CHAINS.min(L)].copy_from_slice(&chains[..CHAINS.min(L)]);
        }
        let (factors, mut values): ([&[f64; L]; W], _) = (from_fn(|lane| &slots[self.lanes[lane] as usize]), [0.0; L]);
        for row in 0..L {
            values[row] = (0..W).fold(0.0, |value, lane| sums[row][lane].mul_add(factors[lane][row], value));
        }
        values
    }
}

#[inline(always)]
fn transpose<const WIDTH: usize, const L: usize>(rows: &[f64], columns: &mut [[f64; L]]) {
    let (rows, columns) = (&rows.as_chunks::<WIDTH>().0[..L], &mut columns[..WIDTH]);
    for lane in 0..L {
        for axis in 0..WIDTH {
            columns[axis][lane] = rows[lane][axis];
        }
    }
}

/// NaN becomes 0, so that any row has some cell.
#[inline(always)]
fn clamp(place: f64) -> f64 {
    let place = if place > 0.0 { place } else { 0.0 };
    if place < BELOW_ONE { place } else { BELOW_ONE }
}
