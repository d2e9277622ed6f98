//! From the leaves of a tree to the directory that finds them.

use rustc_hash::FxHashMap;
use turaco_model::family::piecewise::{Directory, Grid};

use super::cell::Cell;

/// How often the first grid halves the cube at most. Its entries then still fit the second cache.
const ROOT_HALVINGS: u32 = 16;
/// The first grid may have this many more halvings than it takes to count the cells, and a later one this many.
const SPARE_HALVINGS: [u32; 2] = [6, 1];
const LATER_HALVINGS: u32 = 8;
/// The first grid grows no further once this small a share of rows needs a second.
const RARE: f64 = 2e-3;

/// How often the first grid halves each axis, and the share of rows that it does not bring to their cell.
pub fn root_halvings(cells: &[&Cell], axes: usize) -> (Vec<u8>, f64) {
    let count: f64 = cells.iter().map(|cell| cell.weight).sum();
    let most = ((count as usize).max(1).ilog2() + SPARE_HALVINGS[0]).min(ROOT_HALVINGS);
    halvings(cells, vec![0; axes], most, RARE)
}

/// Halves further, one axis at a time, wherever the most rows are in cells that are finer still.
fn halvings(cells: &[&Cell], mut levels: Vec<u8>, most: u32, enough: f64) -> (Vec<u8>, f64) {
    let mass = |is_finer: &dyn Fn(&Cell) -> bool| -> f64 {
        cells.iter().filter(|cell| is_finer(cell)).map(|cell| cell.mass().max(f64::MIN_POSITIVE)).sum()
    };
    let whole = mass(&|_| true).max(f64::MIN_POSITIVE);
    for left in (0..=most).rev() {
        let finer = mass(&|cell| cell.levels.iter().zip(&levels).any(|(own, level)| own > level)) / whole;
        if finer <= enough || left == 0 {
            return (levels, finer);
        }
        let masses = (0..levels.len()).map(|axis| mass(&|cell| cell.levels[axis] > levels[axis]));
        let axis = crate::measure::greatest(masses).0;
        levels[axis] += 1;
    }
    unreachable!("the last turn returns")
}

/// The entries that a cell overlaps, of a grid that halves a box from the levels `above` to `below`.
pub fn covered_entries(cell: &Cell, above: &[u8], below: &[u8]) -> Vec<usize> {
    let mut indices = vec![0];
    for axis in (0..above.len()).filter(|&axis| below[axis] > above[axis]) {
        let (level, part, own) = (cell.levels[axis], cell.parts[axis] as usize, below[axis] - above[axis]);
        let first = (part << below[axis] >> level) & ((1 << own) - 1);
        let count = 1 << below[axis].saturating_sub(level).min(own);
        indices = indices.iter().flat_map(|index| (first..first + count).map(move |at| index << own | at)).collect();
    }
    indices
}

/// Cell `n` of the directory is the `n`th of these, counting from 1. What they leave out is cell 0.
pub fn directory(cells: &[&Cell], axes: usize) -> Directory {
    let centres = cells.iter().flat_map(|cell| (0..axes).map(|axis| cell.place(axis, 0.0)));
    let centres = std::iter::repeat_n(0.5, axes).chain(centres).collect();
    let directory = Directory { grids: Vec::new(), entries: Vec::new(), centres };
    let mut builder = Builder { cells, directory, known: FxHashMap::default() };
    builder.grid(&(0..cells.len()).collect::<Vec<_>>(), &vec![0; axes], &root_halvings(cells, axes).0);
    builder.directory
}

struct Builder<'a> {
    cells: &'a [&'a Cell],
    directory: Directory,
    /// Cells that are long on one axis and thin on another give many entries the same grid.
    known: FxHashMap<(Vec<[u8; 2]>, Vec<i32>), i32>,
}

impl Builder<'_> {
    /// The entry for a grid that halves a box from the levels `above` to `below`. `members` overlap the box.
    fn grid(&mut self, members: &[usize], above: &[u8], below: &[u8]) -> i32 {
        let halvings = above
            .iter()
            .zip(below)
            .map(|(&above, below)| if above == *below { [0, 0] } else { [above, below - above] });
        let mut grid = Grid { first: 0, halvings: halvings.collect() };
        let mut overlapping = vec![Vec::new(); grid.entries()];
        for &member in members {
            let entries = covered_entries(self.cells[member], above, below);
            entries.into_iter().for_each(|entry| overlapping[entry].push(member));
        }
        let entries: Vec<i32> = overlapping.iter().map(|members| self.entry(members, below)).collect();
        let directory = &mut self.directory;
        *self.known.entry((grid.halvings.clone(), entries)).or_insert_with_key(|(_, entries)| {
            grid.first = directory.entries.len();
            directory.entries.extend(entries);
            directory.grids.push(grid);
            -(directory.grids.len() as i32)
        })
    }

    fn entry(&mut self, members: &[usize], levels: &[u8]) -> i32 {
        match *members {
            [] => 0,
            [only] if self.cells[only].levels.iter().zip(levels).all(|(own, level)| own <= level) => 1 + only as i32,
            _ => {
                let cells: Vec<&Cell> = members.iter().map(|&member| self.cells[member]).collect();
                let most = (members.len().ilog2() + SPARE_HALVINGS[1]).clamp(3, LATER_HALVINGS);
                self.grid(members, levels, &halvings(&cells, levels.to_vec(), most, 0.0).0)
            }
        }
    }
}
