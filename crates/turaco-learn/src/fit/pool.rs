//! The unlabelled rows that a fit may ask for.

use rustc_hash::FxHashSet;
use turaco_analysis::Design;
use turaco_core::{Result, Rows, random};

use crate::labels::{bits, find_rows};
use crate::learner::Task;

/// Draws rows from the distribution, or from a source's own pool, and never one that has been asked for.
#[derive(Default)]
pub(super) struct RowPool {
    /// The source's pool, and each stratum's rows of it that are not yet used, in a random order.
    table: Option<(Rows, Vec<Vec<usize>>)>,
    asked: FxHashSet<Vec<u64>>,
    draws: usize,
}

impl RowPool {
    pub fn of_table(task: &Task, inputs: &Rows) -> Self {
        Self { table: Some((inputs.clone(), task.shuffled_by_stratum(inputs))), ..Self::default() }
    }

    /// Up to `count` rows of a stratum. Fewer means that it is running out.
    pub fn draw(&mut self, task: &Task, stratum: usize, count: usize, design: Design) -> Result<Rows> {
        self.draws += 1;
        if let Some((inputs, unused)) = &mut self.table {
            let rows = inputs.select(unused[stratum].iter().copied().take(count));
            unused[stratum].rotate_left(rows.len());
            return Ok(rows);
        }
        // Recorded rows are drawn again, so as many more are drawn as have been asked for.
        let again = if task.analysis.workload().is_some() { task.labels.strata[stratum].paid() } else { 0 };
        let seed = random::derive(task.options.seed, &format!("offer {}", self.draws));
        let rows = task.analysis.draw(task.problem, &task.plan, stratum, count + again, design, seed)?;
        // The first round keeps its repeats, since a strategy's counts are exact.
        let mut seen = FxHashSet::default();
        let mut is_new = |row: Vec<u64>| !self.asked.contains(&row) && seen.insert(row);
        let fresh = (0..rows.len()).filter(|&row| self.asked.is_empty() || is_new(bits(rows.row(row))));
        Ok(rows.select(fresh.take(count)))
    }

    /// Takes out rows that have been asked for. Of a table's repeated rows, it takes as many as were asked for.
    pub fn remove(&mut self, rows: &Rows) {
        let Some((inputs, unused)) = &mut self.table else { return self.asked.extend(rows.iter().map(bits)) };
        let found = find_rows(rows, inputs, unused.iter().flatten().copied());
        let found: FxHashSet<usize> = found.into_iter().flatten().collect();
        unused.iter_mut().for_each(|rows| rows.retain(|row| !found.contains(row)));
    }
}
