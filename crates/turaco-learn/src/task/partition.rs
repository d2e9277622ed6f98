//! The borders and the region of failures that the labels have shown so far.

use rustc_hash::FxHashMap;
use turaco_core::Rows;
use turaco_nn::classifier::normal_level;

use crate::constants::RISK_OF_FAILURE;
use crate::design::Surface;

#[derive(Default)]
pub(crate) struct Partition {
    /// Each comes before those inside it.
    pub borders: Vec<Border>,
    /// Rows from the distribution of each planned stratum that has a border.
    pub populations: FxHashMap<usize, Rows>,
    /// The simulator fails on its positive side.
    pub failures: Option<Surface>,
}

/// Where a function breaks, though no condition of a program does.
#[derive(Clone)]
pub(crate) struct Border {
    /// The planned stratum that it cuts, and the sides of other borders that it lies within.
    pub planned: usize,
    pub within: Vec<bool>,
    pub surface: Surface,
    /// The output that shows it.
    pub output: usize,
    /// The planned stratum whose function holds on the positive side, if this is a program's border that is misplaced.
    pub joins: Option<usize>,
    /// The side of each label that has shown one, by its row in the planned stratum.
    pub members: FxHashMap<usize, bool>,
    pub doubt: Doubt,
}

/// What it costs that a border's place is not known.
#[derive(Clone, Default)]
pub(crate) struct Doubt {
    /// The deviation of the surface's value where that is near zero.
    pub width: f64,
    /// How far a row on the wrong side is off in each output, in the user's units.
    pub jumps: Vec<f64>,
    /// What that adds to the mean error over the whole distribution, in units.
    pub error: f64,
}

impl Border {
    /// Some rows of the planned stratum, on the negative side and on the positive. A label's value outweighs its place.
    pub fn part(&self, inputs: &Rows, rows: &[usize]) -> [Vec<usize>; 2] {
        let sides = self.surface.sides(&inputs.select(rows.iter().copied()));
        let side = |at: usize| self.members.get(&rows[at]).copied().unwrap_or(sides[at]);
        [false, true].map(|wanted| (0..rows.len()).filter(|&at| side(at) == wanted).map(|at| rows[at]).collect())
    }
}

impl Partition {
    /// Whether the strata are still as they were planned.
    pub fn is_empty(&self) -> bool {
        self.failures.is_none() && self.borders.is_empty()
    }

    fn border(&self, planned: usize, within: &[bool]) -> Option<&Border> {
        self.borders.iter().find(|border| border.planned == planned && border.within == within)
    }

    /// The borders that a stratum lies along, the outermost first.
    pub fn along(&self, planned: usize, sides: &[bool]) -> Vec<&Border> {
        (0..sides.len()).filter_map(|depth| self.border(planned, &sides[..depth])).collect()
    }

    /// The numbers of those rows of a planned stratum that lie on the given sides of its borders.
    pub fn on_sides(&self, planned: usize, sides: &[bool], rows: &Rows) -> Vec<usize> {
        let mut kept: Vec<usize> = (0..rows.len()).collect();
        for (border, side) in self.along(planned, sides).into_iter().zip(sides) {
            let mut own = border.surface.sides(&rows.select(kept.iter().copied())).into_iter();
            kept.retain(|_| own.next() == Some(*side));
        }
        kept
    }

    /// Each whole cell of a planned stratum: the sides that lead to it, and those of its labels' `rows` that belong there.
    pub fn cells(&self, planned: usize, inputs: &Rows, rows: Vec<usize>) -> Vec<(Vec<bool>, Vec<usize>)> {
        let (mut pending, mut cells) = (vec![(Vec::new(), rows)], Vec::new());
        while let Some((sides, rows)) = pending.pop() {
            match self.border(planned, &sides).map(|border| border.part(inputs, &rows)) {
                Some(parts) => pending.extend(
                    [false, true].into_iter().zip(parts).map(|(side, rows)| ([&sides[..], &[side]].concat(), rows)),
                ),
                None => cells.push((sides, rows)),
            }
        }
        cells
    }

    /// What the borders' doubts add to the mean error, in units.
    pub fn border_error(&self) -> f64 {
        self.borders.iter().map(|border| border.doubt.error).sum()
    }

    /// The rows at which a run is worth its risk.
    pub fn likely_to_run(&self, rows: &Rows) -> Rows {
        let Some(region) = &self.failures else { return rows.clone() };
        let (values, deviations) = (region.values(rows), region.deviations(rows));
        rows.select((0..rows.len()).filter(|&row| normal_level(values[row] / deviations[row]) < RISK_OF_FAILURE))
    }
}
