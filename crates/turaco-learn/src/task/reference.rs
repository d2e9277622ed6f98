//! Rows without labels, which stand for what the model will be asked.

use rand::RngExt;
use rand::seq::SliceRandom;
use turaco_analysis::Design;
use turaco_core::program::Distribution;
use turaco_core::{Problem, Result, Rows, random};

use super::Task;
use crate::constants::{EDGE_ROWS, FRINGE, LEAST_UNSUPPORTED, MANY_OUTPUTS, MOST_DRAWN, REFERENCE_ROWS, SUMMARY_SHARE};
use crate::design::{Support, scatter};

impl Task<'_> {
    /// Whether a part of the ranges that is worth a flag lies outside the support.
    pub(super) fn leaves_gaps(&self) -> bool {
        let ranges = Problem { inputs: self.analysis.inputs().to_vec(), ..Problem::default() };
        let mut random = random::generator(self.options.seed, "gaps");
        let levels = ranges
            .inputs
            .iter()
            .cycle()
            .take(ranges.inputs.len() * REFERENCE_ROWS * usize::from(self.support.is_some()));
        let values = levels.map(|input| input.distribution.quantile(random.random()));
        let rows = Rows::from_values(values.collect(), ranges.inputs.len());
        (self.supported(&rows).len() as f64) < (1.0 - LEAST_UNSUPPORTED) * rows.len() as f64
    }

    /// Those of the rows that lie in the support.
    fn supported(&self, rows: &Rows) -> Rows {
        self.support
            .as_ref()
            .filter(|_| self.guards_support)
            .map_or_else(|| rows.clone(), |own| own.holding(&self.cube, rows))
    }

    /// Rows of a planned stratum that the model will answer, where `evidence` is all that it can go by.
    pub(super) fn reference(&self, planned: usize, evidence: &Rows, is_table: bool) -> Result<Rows> {
        let (drawn, seed) = (&self.labels.planned[planned].reference, random::derive(self.options.seed, "like rows"));
        let own = |rows: &Rows| rows.select(self.by_planned(rows).swap_remove(planned));
        let (mut rows, mut like) = (Rows::new(drawn.width()), drawn.clone());
        let count = if self.analysis.workload().is_some() { 4 * REFERENCE_ROWS } else { drawn.len() };
        if self.analysis.workload().is_none() {
            if !self.guards_support {
                return Ok(drawn.clone());
            }
            let many = self.analysis.draw(self.problem, &self.plan, planned, MOST_DRAWN, Design::SpaceFilling, seed)?;
            (rows, like) = (self.supported(&many), own(evidence));
        } else if let Some(support) = self.support.as_ref().filter(|_| is_table) {
            // Gaps that are too small to flag are answered, so the estimate must see them too.
            let share = (SUMMARY_SHARE * count as f64) as usize;
            rows = own(&self.supported(&support.mixture.draw(&self.cube.inputs, share, seed)));
        }
        // On a thin path only a short move stays on it.
        for reach in [if is_table { 1.0 } else { 0.4 }, 0.1, 0.01] {
            if 2 * rows.len() < count && !like.is_empty() {
                rows.append(&own(&self.supported(&scatter(&self.cube, &like, count - rows.len(), reach, seed))));
            }
        }
        let mut order: Vec<usize> = (0..rows.len().min(count)).collect();
        if self.analysis.workload().is_some() {
            order.shuffle(&mut random::generator(seed, "order"));
        }
        Ok(if rows.is_empty() { drawn.clone() } else { rows.select(order) })
    }

    pub(super) fn fringe(&self, planned: usize) -> Rows {
        let (reference, (most, copies, reaches)) = (&self.labels.planned[planned].reference, FRINGE);
        let normals = self.cube.inputs.iter().enumerate().filter_map(|(column, input)| match input.distribution {
            Distribution::Normal { mean, deviation } => Some((column, mean, deviation)),
            _ => None,
        });
        let mut rows = Rows::new(reference.width());
        for (column, mean, deviation) in normals.take(most) {
            for z in reaches.into_iter().flat_map(|z| [-z, z]) {
                for mut row in reference.iter().take(copies).map(<[f64]>::to_vec) {
                    row[column] = mean + z * deviation;
                    rows.push(&row);
                }
            }
        }
        if !self.exact {
            let mut random = random::generator(self.options.seed, "edges");
            let mut places = self.cube.places(&reference.select(0..reference.len().min(EDGE_ROWS)));
            let is_bounded = |column: usize| {
                self.cube.is_continuous(column)
                    && !matches!(self.cube.inputs[column].distribution, Distribution::Normal { .. })
            };
            for (place, column) in places.values_mut().iter_mut().zip((0..reference.width()).cycle()) {
                if is_bounded(column) && random.random() {
                    *place = 0.998 * place.signum();
                }
            }
            rows.append(&self.supported(&self.cube.rows(&places)));
        }
        rows.select(self.by_planned(&rows).swap_remove(planned))
    }

    /// Each output that is blank in a part of the domain where others are known, with the support of its own labels.
    pub fn partial_supports(&self) -> Vec<(usize, Support)> {
        let strata = &self.labels.strata;
        let support = |output: usize| {
            let (mut known, mut reference) = (Rows::new(self.cube.inputs.len()), Rows::new(self.cube.inputs.len()));
            for data in strata {
                known.append(&data.inputs.select(data.known(output)));
                reference.append(&data.reference.select(0..(data.frequency * data.reference.len() as f64) as usize));
            }
            if known.is_empty() || 10 * known.len() > 9 * strata.iter().map(|data| data.inputs.len()).sum::<usize>() {
                return None;
            }
            let support = Support::new(&self.cube, &known, self.options.seed);
            let held = support.holding(&self.cube, &reference).len() as f64;
            (held < (1.0 - 2.0 * LEAST_UNSUPPORTED) * reference.len() as f64).then_some((output, support))
        };
        (0..self.labels.units.len().min(MANY_OUTPUTS.1)).filter_map(support).collect()
    }
}
