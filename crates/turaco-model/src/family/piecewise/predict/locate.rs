//! From rows to their cells, and their coordinates there.

use super::super::axis::Scale;
use super::super::directory::{Directory, doubled};
use super::super::tables::MARGIN;
use super::Evaluator;

const BELOW_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

impl Evaluator {
    /// Fills in each row's coordinates within its cell. Gives the cells, and whether all rows are inside the box.
    #[inline(always)]
    pub(super) fn locate<const L: usize>(&self, columns: &[[f64; L]], locals: &mut [[f64; L]]) -> ([u64; L], bool) {
        let (mut are_inside, mut cells) = (true, [0; L]);
        for (((column, locals), &scale), &halvings) in
            columns.iter().zip(&mut *locals).zip(&self.axes).zip(&self.halvings)
        {
            let grid = (halvings, self.directory.is_none());
            // Each kind has a loop of its own, with no branch in it.
            are_inside &= match (scale, self.is_whole) {
                (Scale::Linear { .. }, true) => centre(column, scale, locals),
                (Scale::Reciprocal { .. }, true) => centre(column, scale, locals),
                (Scale::Logarithm { .. }, true) => centre(column, scale, locals),
                (Scale::Linear { .. }, false) => step_into(column, scale, grid, locals, &mut cells),
                (Scale::Reciprocal { .. }, false) => step_into(column, scale, grid, locals, &mut cells),
                (Scale::Logarithm { .. }, false) => step_into(column, scale, grid, locals, &mut cells),
            };
        }
        if let Some(directory) = &self.directory {
            match locals.len() {
                1 => look_up::<1, L>(directory, &mut cells, locals),
                2 if L > 1 => look_up::<2, L>(directory, &mut cells, locals),
                3 if L > 1 => look_up::<3, L>(directory, &mut cells, locals),
                4 if L > 1 => look_up::<4, L>(directory, &mut cells, locals),
                _ => look_up::<5, L>(directory, &mut cells, locals),
            }
        }
        (cells, are_inside)
    }
}

/// The coordinates of one axis where there is one cell. Says whether all are inside.
#[inline(always)]
fn centre<const L: usize>(column: &[f64; L], scale: Scale, locals: &mut [f64; L]) -> bool {
    let mut outside = 0;
    for row in 0..L {
        let place = scale.place(column[row]);
        locals[row] = place - 0.5;
        outside |= u64::from(!is_inside(place));
    }
    outside == 0
}

/// Adds one axis to each row's index in a grid. Leaves its coordinate if that grid is the only one, and else its place.
#[inline(always)]
fn step_into<const L: usize>(
    column: &[f64; L],
    scale: Scale,
    (halvings, is_even): (u8, bool),
    locals: &mut [f64; L],
    cells: &mut [u64; L],
) -> bool {
    let (count, mut outside) = (doubled(halvings), 0);
    let (stretch, share) = if is_even { (count, 1.0) } else { (1.0, 0.0) };
    for row in 0..L {
        let place = scale.place(column[row]);
        let digit = (clamp(place) * count).floor();
        // Adding 2^52 leaves a whole number in the low bits, with none of the range checks of a cast.
        cells[row] = cells[row] << halvings | (digit + doubled(52)).to_bits() & u64::from(u32::MAX);
        locals[row] = (digit + 0.5).mul_add(-share, place * stretch);
        outside |= u64::from(!is_inside(place));
    }
    outside == 0
}

#[inline(always)]
pub(super) fn is_inside(place: f64) -> bool {
    (place - 0.5).abs() <= 0.5 + MARGIN
}

/// From indices in the first grid to cells, and from places to coordinates. `AXES` is 5 for any count of axes.
#[inline(always)]
fn look_up<const AXES: usize, const L: usize>(directory: &Directory, cells: &mut [u64; L], places: &mut [[f64; L]]) {
    let (entries, axes) = (&directory.entries[directory.root().first..], places.len());
    // No index is past its table. Saying so with `min` leaves the loops without branches.
    let (Some(last_entry), mut signs) = (entries.len().checked_sub(1), 0) else { return };
    for cell in &mut *cells {
        *cell = entries[last_entry.min(*cell as usize)] as u64;
        signs |= *cell as i64;
    }
    for row in 0..if signs < 0 { L } else { 0 } {
        cells[row] = directory.descend(cells[row] as i32, |axis| clamp(places[axis][row])) as u64;
    }
    if AXES > 4 {
        for (row, &cell) in cells.iter().enumerate() {
            let centre = &directory.centres[cell as usize * axes..][..axes];
            places.iter_mut().zip(centre).for_each(|(places, centre)| places[row] -= centre);
        }
        return;
    }
    let (all, mut centres) = (directory.centres.as_chunks::<AXES>().0, [[0.0; AXES]; L]);
    let Some(last_cell) = all.len().checked_sub(1) else { return };
    for row in 0..L {
        centres[row] = all[last_cell.min(cells[row] as usize)];
    }
    let places = &mut places[..AXES];
    for row in 0..L {
        for axis in 0..AXES {
            places[axis][row] -= centres[row][axis];
        }
    }
}

/// NaN becomes 0, so that any row has some cell.
#[inline(always)]
fn clamp(place: f64) -> f64 {
    let place = if place > 0.0 { place } else { 0.0 };
    if place < BELOW_ONE { place } else { BELOW_ONE }
}
