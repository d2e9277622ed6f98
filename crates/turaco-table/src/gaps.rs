//! Tables in which a row with a gap is named and left out, so that one failed run does not stop a fit.

use std::fmt::Display;
use std::path::Path;

use super::block::table_error;
use super::{Columns, Gaps, Reader};
use turaco_core::program::UNSEEN_WORD;
use turaco_core::{Monitor, Problem, Result, Rows};

/// A count of rows that were left out, with the first few named.
#[derive(Clone, Debug, Default)]
pub struct LeftOut {
    /// How many there are.
    pub count: usize,
    named: Vec<String>,
}

impl LeftOut {
    const NAMED: usize = 10;

    /// Counts one more, by its name in a message.
    pub fn add(&mut self, row: impl Display) {
        self.count += 1;
        if self.named.len() < Self::NAMED {
            self.named.push(row.to_string());
        }
    }

    /// Such as `left out 2 rows that failed: row 3; row 7`.
    pub fn describe(&self, reason: &str) -> String {
        let rows = if self.count == 1 { "row" } else { "rows" };
        let more = match self.count - self.named.len() {
            0 => String::new(),
            more => format!("; and {more} more"),
        };
        format!("left out {} {rows} {reason}: {}{more}", self.count, self.named.join("; "))
    }

    /// Whether the row has every input. If not, it is counted.
    fn admits(&mut self, row: &[f64], problem: &Problem, place: impl Display) -> bool {
        let mut cells = problem.inputs.iter().zip(row);
        let gap =
            cells.find(|&(input, &value)| !value.is_finite() || (value == UNSEEN_WORD && !input.words.is_empty()));
        gap.inspect(|(input, _)| self.add(format_args!("{place}, column `{}`", input.name))).is_none()
    }

    /// Tells of the gaps in a table, and fails if nothing else was in it.
    pub(super) fn report(&self, table: &Path, kept: usize, monitor: &dyn Monitor) -> Result<()> {
        let gaps = self.describe("with a missing, NaN or infinite value");
        match (kept, self.count) {
            (0, 0) => return Err(table_error(table, "the table has no rows")),
            (0, _) => return Err(table_error(table, format_args!("no row is complete; {gaps}"))),
            (_, 0) => {}
            _ => monitor.note(&format!("{}: {gaps}", table.display())),
        }
        Ok(())
    }
}

/// Streams the complete rows of a table of inputs through `visit`, tells the monitor of the others, and counts those.
pub fn scan(
    path: &Path,
    problem: &Problem,
    monitor: &dyn Monitor,
    mut visit: impl FnMut(&Rows) -> Result<()>,
) -> Result<usize> {
    let mut reader = Reader::open(path, Columns::of(problem, &problem.input_names(), Gaps::Keep))?;
    let (mut left_out, mut kept) = (LeftOut::default(), 0);
    monitor.stage("reading rows", 0);
    while let Some(mut block) = reader.next_block()? {
        monitor.check()?;
        monitor.advance(block.rows.len() as u64);
        if !block.rows.values().iter().all(|&value| value.is_finite() && value != UNSEEN_WORD) {
            let complete = |&row: &usize| left_out.admits(block.rows.row(row), problem, block.place(row));
            block.rows = block.rows.select((0..block.rows.len()).filter(complete));
        }
        kept += block.rows.len();
        visit(&block.rows)?;
    }
    left_out.report(reader.name(), kept, monitor)?;
    Ok(left_out.count)
}

/// The complete rows of an array of inputs. The monitor is told of the others, under the array's name.
pub fn complete_rows(name: &str, rows: &Rows, problem: &Problem, monitor: &dyn Monitor) -> Result<Rows> {
    let mut left_out = LeftOut::default();
    let is_complete = |&row: &usize| left_out.admits(rows.row(row), problem, format_args!("the row at index {row}"));
    let complete = rows.select((0..rows.len()).filter(is_complete));
    left_out.report(Path::new(name), complete.len(), monitor)?;
    Ok(complete)
}
