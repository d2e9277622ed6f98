//! The unlabelled rows that a fit may ask for.

use rustc_hash::FxHashSet;
use turaco_analysis::Design;
use turaco_core::{Result, Rows, random};

use crate::labels::{bits, find_rows};
use crate::task::Task;

/// Draws rows from the distribution, or from a source's own pool, and never one that has been asked for.
#[derive(Default)]
pub(super) struct RowPool {
    /// The source's pool, and each planned stratum's rows of it that are not yet used, in a random order.
    table: Option<(Rows, Vec<Vec<usize>>)>,
    asked: FxHashSet<Vec<u64>>,
    draws: usize,
}

impl RowPool {
    pub fn of_table(task: &Task, inputs: &Rows) -> Self {
        Self { table: Some((inputs.clone(), task.shuffled_by_planned(inputs))), ..Self::default() }
    }

    /// Up to `count` rows of a stratum. Fewer means that it is running out.
    pub fn draw(&mut self, task: &Task, stratum: usize, count: usize, design: Design) -> Result<Rows> {
        self.draws += 1;
        let data = &task.labels.strata[stratum];
        if let Some((inputs, unused)) = &mut self.table {
            let unused = &mut unused[data.planned];
            let rows =
                inputs.select(unused.iter().copied().take(if data.sides.is_empty() { count } else { usize::MAX }));
            let rows = rows.select(task.partition.on_sides(data.planned, &data.sides, &rows).into_iter().take(count));
            unused.rotate_left(rows.len());
            return Ok(rows);
        }
        // Recorded rows are drawn again, so as many more are drawn as have been asked for.
        let again = if task.analysis.workload().is_some() { data.paid() } else { 0 };
        let seed = random::derive(task.options.seed, &format!("offer {}", self.draws));
        let rows = task.draw(stratum, count + again, design, seed)?;
        // The first round keeps its repeats, since a strategy's counts are exact.
        let mut seen = FxHashSet::default();
        let mut is_new = |row: Vec<u64>| !self.asked.contains(&row) && seen.insert(row);
        let fresh = (0..rows.len()).filter(|&row| self.asked.is_empty() || is_new(bits(rows.row(row))));
        Ok(rows.select(fresh.take(count)))
    }

    /// Those of some rows that have not been asked for, each once.
    pub fn unasked(&self, rows: &Rows) -> Rows {
        let mut seen = FxHashSet::default();
        rows.select(
            (0..rows.len())
                .filter(|&row| !self.asked.contains(&bits(rows.row(row))) && seen.insert(bits(rows.row(row)))),
        )
    }

    /// Takes out rows that have been asked for. Of a table's repeated rows, it takes as many as were asked for.
    pub fn remove(&mut self, rows: &Rows) {
        let Some((inputs, unused)) = &mut self.table else { return self.asked.extend(rows.iter().map(bits)) };
        let found = find_rows(rows, inputs, unused.iter().flatten().copied());
        let found: FxHashSet<usize> = found.into_iter().flatten().collect();
        unused.iter_mut().for_each(|rows| rows.retain(|row| !found.contains(row)));
    }
}
