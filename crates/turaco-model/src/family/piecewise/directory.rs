//! Which cell a row is in.
//!
//! Cells come from halving the unit cube again and again, along any axis. One look into an even grid finds the cell of
//! nearly every row. Where cells are finer than the grid, its entry leads on to a smaller grid.

/// How often an axis may be halved. Cells are then still a few steps of `f32` wide.
pub const FINEST_LEVEL: u8 = 21;

/// An even grid over one box of the halved cube.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    /// Where its entries start. The last axis runs fastest.
    pub first: usize,
    /// For each axis: how often the cube was halved to give the box, and how often the grid halves the box.
    pub halvings: Vec<[u8; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Directory {
    /// The last covers the whole cube. A grid leads only to grids before it.
    pub grids: Vec<Grid>,
    /// A cell, or `-1 - n` for grid `n`.
    pub entries: Vec<i32>,
    /// `[cell][axis]`, as places.
    pub centres: Vec<f64>,
}

/// Two to a small whole power.
#[inline(always)]
pub fn doubled(level: u8) -> f64 {
    f64::from_bits((1023 + u64::from(level)) << 52)
}

impl Grid {
    pub fn entries(&self) -> usize {
        self.halvings.iter().fold(1usize, |count, [_, own]| count.saturating_mul(2usize.saturating_pow((*own).into())))
    }
}

impl Directory {
    pub fn root(&self) -> &Grid {
        &self.grids[self.grids.len() - 1]
    }

    /// Follows an entry to its cell. `place` gives the row's place on an axis, from 0 to below 1.
    #[inline(always)]
    pub fn descend(&self, mut entry: i32, place: impl Fn(usize) -> f64) -> usize {
        while entry < 0 {
            let grid = &self.grids[(-1 - entry) as usize];
            let index = grid.halvings.iter().enumerate().fold(0, |index, (axis, &[above, own])| {
                index << own | (place(axis) * doubled(above + own)) as i32 as usize & ((1 << own) - 1)
            });
            entry = self.entries[grid.first + index];
        }
        entry as usize
    }

    /// The most grids that a row meets after the first.
    pub fn depth(&self) -> usize {
        let mut depths = Vec::with_capacity(self.grids.len());
        for grid in &self.grids {
            let below = self.entries[grid.first..][..grid.entries()].iter().filter(|&&entry| entry < 0);
            depths.push(below.map(|entry| 1 + depths[(-1 - entry) as usize]).max().unwrap_or(0));
        }
        depths.pop().unwrap_or(0)
    }

    /// Whether every lookup stays inside the tables and ends.
    pub(super) fn is_sound(&self, axes: usize) -> bool {
        let (mut next, cells) = (0, self.centres.len() / axes);
        let sound = |(index, grid): (usize, &Grid)| {
            let shallow = |&[above, own]: &[u8; 2]| above.saturating_add(own) <= FINEST_LEVEL;
            if grid.first != next || grid.halvings.len() != axes || !grid.halvings.iter().all(shallow) {
                return false;
            }
            next = next.saturating_add(grid.entries());
            let exists = |&entry: &i32| if entry < 0 { (!entry as usize) < index } else { (entry as usize) < cells };
            self.entries.get(grid.first..next).is_some_and(|entries| entries.iter().all(exists))
        };
        !self.grids.is_empty()
            && self.grids.iter().enumerate().all(sound)
            && self.root().halvings.iter().all(|[above, _]| *above == 0)
            && self.centres.len() == cells * axes
            && self.centres.iter().all(|centre| (0.0..=1.0).contains(centre))
            && self.depth() <= axes * usize::from(FINEST_LEVEL)
    }
}
