//! Boxes that hold a region of the inputs, and rows drawn from them.

use super::interval::Interval;
use super::points::{Design, Points};
use super::routing::Routing;
use turaco_core::Rows;
use turaco_core::program::{Distribution, Path, Paths};

/// One input's range in a box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub range: Interval,
    /// The same range, as levels of the input's distribution.
    pub levels: Interval,
}

impl Side {
    pub fn new(distribution: &Distribution, range: Interval) -> Self {
        Self { range, levels: distribution.levels(range.low, range.high).into() }
    }

    pub fn probability(&self) -> f64 {
        (self.levels.high - self.levels.low).max(0.0)
    }

    /// The quantile of the distribution within this range.
    pub fn at(&self, distribution: &Distribution, level: f64) -> f64 {
        distribution.quantile(self.levels.low + level * self.probability()).max(self.range.low).min(self.range.high)
    }
}

/// A box over routing's inputs.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub sides: Vec<Side>,
    /// More than 1 where the cell also stands for others that were dropped at random.
    pub weight: f64,
}

impl Cell {
    pub fn new(routing: &Routing, ranges: &[Interval], weight: f64) -> Self {
        let side = |(column, range): (usize, &Interval)| Side::new(routing.distribution(column), *range);
        Self { sides: ranges.iter().enumerate().map(side).collect(), weight }
    }

    pub fn ranges(&self) -> Vec<Interval> {
        self.sides.iter().map(|side| side.range).collect()
    }

    pub fn mass(&self) -> f64 {
        self.weight * self.sides.iter().map(Side::probability).product::<f64>()
    }
}

/// Cells that do not overlap. There is at least one.
#[derive(Clone, Debug)]
pub(super) struct Cover {
    cells: Vec<Cell>,
    /// The mass of each cell with all before it.
    cumulative: Vec<f64>,
}

impl Cover {
    pub fn new(cells: Vec<Cell>) -> Self {
        let mut total = 0.0;
        let accumulate = |cell: &Cell| {
            total += cell.mass();
            total
        };
        Self { cumulative: cells.iter().map(accumulate).collect(), cells }
    }

    pub fn whole(routing: &Routing) -> Self {
        Self::new(vec![Cell::new(routing, &routing.domain(), 1.0)])
    }

    pub fn mass(&self) -> f64 {
        self.cumulative[self.cells.len() - 1]
    }

    /// The one box that holds them all.
    pub fn hull(&self) -> Vec<Interval> {
        let mut hull = self.cells[0].ranges();
        for cell in &self.cells {
            hull.iter_mut().zip(&cell.sides).for_each(|(range, side)| *range = range.hull(side.range));
        }
        hull
    }

    fn cell_at(&self, level: f64) -> &Cell {
        let index = self.cumulative.partition_point(|&mass| mass <= level * self.mass());
        &self.cells[index.min(self.cells.len() - 1)]
    }
}

/// Rows of routing's inputs, with where each leads.
pub(super) struct Batch {
    pub rows: Rows,
    pub paths: Paths,
    /// Whether each row meets the program's constraint.
    pub admitted: Vec<bool>,
}

impl Batch {
    pub fn route(routing: &Routing, rows: Rows) -> Self {
        Self { paths: routing.program.route(&rows), admitted: routing.admits(&rows), rows }
    }

    /// For each row, whether it is admitted and takes a wanted path.
    pub fn hits(&self, wanted: impl Fn(&Path) -> bool) -> Vec<bool> {
        let wanted: Vec<bool> = self.paths.distinct.iter().map(wanted).collect();
        let rows = self.paths.of_row.iter().zip(&self.admitted);
        rows.map(|(path, &admitted)| admitted && path.is_some_and(|path| wanted[path as usize])).collect()
    }
}

/// An endless run of rows that follow the inputs' distribution within a cover.
pub(super) struct Sampler<'a> {
    routing: &'a Routing,
    cover: &'a Cover,
    pub points: Points,
    /// The rows drawn so far, which is also the next point's index.
    pub tries: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(routing: &'a Routing, cover: &'a Cover, design: Design, seed: u64) -> Self {
        Self { routing, cover, points: Points::new(design, seed), tries: 0 }
    }

    /// The dimensions of a point that are used: one for each input, and one to choose between cells.
    pub fn dimensions(&self) -> usize {
        self.routing.width() + usize::from(self.cover.cells.len() > 1)
    }

    pub fn next(&mut self, count: usize) -> Batch {
        Batch::route(self.routing, self.rows(count))
    }

    /// The next rows: `count` of them, or a batch if that is fewer.
    pub fn rows(&mut self, count: usize) -> Rows {
        let mut rows = Rows::filled(count.min(self.routing.batch()), self.routing.width(), 0.0);
        let mut levels = vec![0.0; self.dimensions()];
        for index in 0..rows.len() {
            self.points.fill(self.tries + index, 0, &mut levels);
            let (choice, levels) = levels.split_at(levels.len() - self.routing.width());
            let cell = choice.first().map_or(&self.cover.cells[0], |&level| self.cover.cell_at(level));
            for (column, value) in rows.row_mut(index).iter_mut().enumerate() {
                *value = cell.sides[column].at(self.routing.distribution(column), levels[column]);
            }
        }
        self.tries += rows.len();
        rows
    }
}
