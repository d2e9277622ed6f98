//! The strata that the learners read: the plan's, cut along the borders that were found.

use turaco_core::Rows;
use turaco_core::program::Reach;

use super::Discoveries;
use super::border::{Border, Cell};
use crate::constants::{MOVED_CENTRES, REFERENCE_ROWS};
use crate::design::scatter;
use crate::labels::StratumData;
use crate::task::Task;

/// Each whole cell: the sides that lead to it, and those of `rows` that belong in it.
pub(super) fn leaves(cell: &Cell, inputs: &Rows, rows: Vec<usize>) -> Vec<(Vec<bool>, Vec<usize>)> {
    let Some(border) = cell else { return vec![(Vec::new(), rows)] };
    let parts = [false, true].into_iter().zip(&border.cells).zip(border.part(inputs, &rows));
    let within = |((side, cell), rows)| {
        leaves(cell, inputs, rows).into_iter().map(move |(sides, rows)| ([vec![side], sides].concat(), rows))
    };
    parts.flat_map(within).collect()
}

impl Discoveries {
    /// The borders that a stratum lies along, the outermost first.
    pub fn borders(&self, planned: usize, sides: &[bool]) -> Vec<&Border> {
        let mut cell = self.cells.get(planned).unwrap_or(&None);
        let next = |&side: &bool| {
            let border = cell.as_deref()?;
            cell = &border.cells[usize::from(side)];
            Some(border)
        };
        sides.iter().map_while(next).collect()
    }

    /// The numbers of those rows of a planned stratum that lie on the given sides of its borders.
    pub fn on_sides(&self, planned: usize, sides: &[bool], rows: &Rows) -> Vec<usize> {
        let mut kept: Vec<usize> = (0..rows.len()).collect();
        for (border, side) in self.borders(planned, sides).into_iter().zip(sides) {
            let mut own = border.sides(&rows.select(kept.iter().copied())).into_iter();
            kept.retain(|_| own.next() == Some(*side));
        }
        kept
    }

    pub fn strata(&self, task: &Task) -> Vec<StratumData> {
        let mut strata = Vec::new();
        for (planned, whole) in task.labels.planned.iter().enumerate() {
            for (sides, rows) in
                leaves(self.cells.get(planned).unwrap_or(&None), &whole.inputs, task.labels.distinct(planned))
            {
                let mut data = StratumData {
                    inputs: Rows::new(whole.inputs.width()),
                    outputs: Rows::new(whole.outputs.width()),
                    sides,
                    ..whole.clone()
                };
                for row in rows {
                    let known = |(output, &y): (usize, &f64)| {
                        if task.labels.is_left_out(planned, row, output) { f64::NAN } else { y }
                    };
                    data.record(
                        whole.inputs.row(row),
                        &whole.outputs.row(row).iter().enumerate().map(known).collect::<Vec<_>>(),
                    );
                }
                if !data.sides.is_empty() {
                    self.cut(task, &mut data);
                }
                // No one will ask for a row where the simulator fails.
                let answered = self.failures.as_ref().map(|region| {
                    let values = region.values(&data.reference);
                    data.reference.select((0..values.len()).filter(|&row| values[row] <= 0.0))
                });
                data.reference = answered.filter(|rows| !rows.is_empty()).unwrap_or(data.reference);
                strata.push(data);
            }
        }
        strata
    }

    /// Narrows a copy of a planned stratum to the sides that it names.
    fn cut(&self, task: &Task, data: &mut StratumData) {
        let (planned, sides) = (data.planned, data.sides.clone());
        let within = |rows: &Rows| rows.select(self.on_sides(planned, &sides, rows));
        let (population, own) = (&self.populations[planned], within(&self.populations[planned]));
        let part = (own.len() as f64).max(0.5) / population.len() as f64;
        (data.frequency, data.share) = (part * data.frequency, part * data.share);
        (data.fringe, data.failed, data.reference) =
            (within(&data.fringe), within(&data.failed), own.select(0..own.len().min(2 * REFERENCE_ROWS)));
        if own.len() < REFERENCE_ROWS / 8 && !data.inputs.is_empty() {
            let near = scatter(&task.cube, &data.inputs, REFERENCE_ROWS, MOVED_CENTRES[0], task.options.seed);
            data.reference.append(&within(&near.select(task.by_planned(&near).swap_remove(planned))));
        }
        if data.reference.is_empty() {
            data.reference = population.select([0]);
        }
        if let Reach::Path(path) = &mut data.reach {
            sides.iter().for_each(|&side| path.push(side));
        }
        let borders = self.borders(planned, &sides);
        let joined = borders.iter().zip(&sides).find_map(|(border, &side)| border.joins.filter(|_| side));
        data.stands_alone = borders.iter().any(|border| border.joins.is_none());
        data.decisions = task.labels.planned[joined.unwrap_or(planned)].decisions.clone();
    }
}
