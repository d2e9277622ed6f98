//! The strata that the learners read: the plan's, cut along the borders that were found.

use turaco_core::Rows;
use turaco_core::program::Reach;
use turaco_model::Spread;
use turaco_nn::neighbours::nearest;

use super::Task;
use crate::constants::{MOVED_CENTRES, PICKED_LABELS, REFERENCE_ROWS};
use crate::design::scatter;
use crate::labels::StratumData;

impl Task<'_> {
    /// Brings the strata up to date with the labels and the partition.
    pub fn arrange(&mut self) {
        let mut strata = Vec::new();
        for (planned, whole) in self.labels.planned.iter().enumerate() {
            for (sides, rows) in self.partition.cells(planned, &whole.inputs, self.labels.distinct(planned)) {
                let mut data = StratumData {
                    inputs: Rows::new(whole.inputs.width()),
                    outputs: Rows::new(whole.outputs.width()),
                    sides,
                    ..whole.clone()
                };
                for row in rows {
                    let known = |(output, &y): (usize, &f64)| {
                        if self.labels.is_left_out(planned, row, output) { f64::NAN } else { y }
                    };
                    data.record(
                        whole.inputs.row(row),
                        &whole.outputs.row(row).iter().enumerate().map(known).collect::<Vec<_>>(),
                    );
                }
                if !data.sides.is_empty() {
                    self.cut(&mut data);
                }
                // No one will ask for a row where the simulator fails.
                let answered = self.partition.failures.as_ref().map(|region| {
                    let values = region.values(&data.reference);
                    data.reference.select((0..values.len()).filter(|&row| values[row] <= 0.0))
                });
                data.reference = answered.filter(|rows| !rows.is_empty()).unwrap_or(data.reference);
                strata.push(data);
            }
        }
        self.labels.set_strata(strata);
        if self.is_open && !self.exact && !self.labels.is_relative {
            self.weigh_units();
        }
    }

    /// Labels that the fit chose crowd at the extremes, and so overstate each output's deviation. Here each counts by the
    /// share of the rows that it is nearest to.
    fn weigh_units(&mut self) {
        let mut typical = Rows::new(self.labels.units.len());
        for data in self.labels.strata.iter().filter(|data| !data.inputs.is_empty()) {
            let count = ((data.frequency * REFERENCE_ROWS as f64).ceil() as usize).min(data.reference.len());
            let labels = data.inputs.select(0..data.inputs.len().min(PICKED_LABELS));
            let near = nearest(&self.cube.places(&data.reference.select(0..count)), &self.cube.places(&labels), 1);
            typical.append(&data.outputs.select(near.iter().flatten().map(|found| found.0)));
        }
        for (output, unit) in self.labels.units.iter_mut().enumerate() {
            let known: Vec<f64> = typical.column(output).filter(|y| y.is_finite()).collect();
            // So few rows may miss a rare extreme that does belong in the deviation.
            let deviation = Spread::of(known.into_iter()).deviation;
            *unit = if deviation > 0.0 { deviation.max(0.1 * *unit) } else { *unit };
        }
    }

    /// Narrows a copy of a planned stratum to the sides that it names.
    fn cut(&self, data: &mut StratumData) {
        let (planned, sides) = (data.planned, data.sides.clone());
        let within = |rows: &Rows| rows.select(self.partition.on_sides(planned, &sides, rows));
        let (population, own) = (&self.partition.populations[&planned], within(&self.partition.populations[&planned]));
        let part = (own.len() as f64).max(0.5) / population.len() as f64;
        (data.frequency, data.share) = (part * data.frequency, part * data.share);
        (data.fringe, data.failed, data.reference) =
            (within(&data.fringe), within(&data.failed), own.select(0..own.len().min(2 * REFERENCE_ROWS)));
        if own.len() < REFERENCE_ROWS / 8 && !data.inputs.is_empty() {
            let near = scatter(&self.cube, &data.inputs, REFERENCE_ROWS, MOVED_CENTRES[0], self.options.seed);
            data.reference.append(&within(&near.select(self.by_planned(&near).swap_remove(planned))));
        }
        if data.reference.is_empty() {
            data.reference = population.select([0]);
        }
        if let Reach::Path(path) = &mut data.reach {
            sides.iter().for_each(|&side| path.push(side));
        }
        let borders = self.partition.along(planned, &sides);
        let joined = borders.iter().zip(&sides).find_map(|(border, &side)| border.joins.filter(|_| side));
        data.stands_alone = borders.iter().any(|border| border.joins.is_none());
        data.decisions = self.labels.planned[joined.unwrap_or(planned)].decisions.clone();
    }
}
