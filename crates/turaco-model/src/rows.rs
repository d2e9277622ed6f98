//! Inputs that follow a model's distribution.

use super::Model;
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::limits::{REFERENCE_NUMBERS, REFERENCE_ROWS, TEST_ROWS};
use turaco_core::{Error, Result, Rows, Silent};

impl Model {
    /// As many evenly spaced rows as a model keeps for reference.
    pub fn reference_from(rows: &Rows) -> Option<Rows> {
        let count = rows.len().min(REFERENCE_ROWS).min(REFERENCE_NUMBERS / rows.width().max(1));
        (count > 0).then(|| spaced(rows, count))
    }

    /// `count` fresh rows from the declared ranges or, if the model keeps reference rows, at most that many of those.
    pub fn test_rows(&self, count: usize, seed: u64) -> Result<Rows> {
        Error::check_limit("rows", TEST_ROWS, count)?;
        match &self.reference {
            Some(rows) => Ok(spaced(rows, count.min(rows.len()))),
            None => analyze(&self.problem, &AnalysisOptions::default(), &Silent)?.test_rows(&self.problem, count, seed),
        }
    }
}

fn spaced(rows: &Rows, count: usize) -> Rows {
    rows.select((0..count).map(|index| index * rows.len() / count))
}
