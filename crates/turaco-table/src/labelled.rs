//! Tables in which a row with a gap is named and left out, so that one failed run does not stop a fit.

use std::fmt::Display;
use std::path::Path;

use super::block::table_error;
use super::{Columns, Gaps, Reader};
use turaco_core::{Monitor, Program, Result, Rows};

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

    /// Whether the row is complete. If not, it is counted.
    fn admits(&mut self, row: &[f64], names: &[String], place: impl Display) -> bool {
        let gap = row.iter().position(|value| !value.is_finite());
        gap.inspect(|&gap| self.add(format_args!("{place}, column `{}`", names[gap]))).is_none()
    }

    /// Tells of the gaps in a table, and fails if nothing else was in it.
    fn report(&self, table: &Path, kept: usize, monitor: &dyn Monitor) -> Result<()> {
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

/// Streams the complete rows of a table through `visit`, tells the monitor of the others, and counts those.
pub fn scan(
    path: &Path,
    names: &[String],
    monitor: &dyn Monitor,
    mut visit: impl FnMut(&Rows) -> Result<()>,
) -> Result<usize> {
    let mut reader = Reader::open(path, Columns::new(names, Gaps::Keep))?;
    let (mut left_out, mut kept) = (LeftOut::default(), 0);
    monitor.stage("reading rows", 0);
    while let Some(mut block) = reader.next_block()? {
        monitor.check()?;
        monitor.advance(block.rows.len() as u64);
        if !block.rows.values().iter().all(|value| value.is_finite()) {
            let complete = |&row: &usize| left_out.admits(block.rows.row(row), names, block.place(row));
            block.rows = block.rows.select((0..block.rows.len()).filter(complete));
        }
        kept += block.rows.len();
        visit(&block.rows)?;
    }
    left_out.report(reader.name(), kept, monitor)?;
    Ok(left_out.count)
}

/// The complete rows of an array in memory. The monitor is told of the others, under the array's name.
pub fn complete_rows(name: &str, rows: &Rows, columns: &[String], monitor: &dyn Monitor) -> Result<Rows> {
    let mut left_out = LeftOut::default();
    let is_complete = |&row: &usize| left_out.admits(rows.row(row), columns, format_args!("the row at index {row}"));
    let complete = rows.select((0..rows.len()).filter(is_complete));
    left_out.report(Path::new(name), complete.len(), monitor)?;
    Ok(complete)
}

/// Each row of inputs followed by its outputs.
pub fn join(inputs: &Rows, outputs: &Rows, program: &Program) -> Result<Rows> {
    program.check_labels(inputs, outputs)?;
    let values = inputs.iter().zip(outputs.iter()).flat_map(|(x, y)| x.iter().chain(y)).copied();
    Ok(Rows::from_values(values.collect(), inputs.width() + outputs.width()))
}

/// Each row's inputs and then its outputs, which are NaN where a table lacks them.
pub fn read_known(paths: &[impl AsRef<Path>], program: &Program) -> Result<Rows> {
    let columns = Columns { names: program.column_names(), required: program.inputs.len(), gaps: Gaps::Keep };
    let mut rows = Rows::new(columns.names.len());
    for path in paths {
        rows.append(&Reader::open(path.as_ref(), columns.clone())?.read_all()?);
    }
    Ok(rows)
}

/// Finite input rows, each with its true outputs.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// In the program's order.
    pub inputs: Rows,
    /// Their labels.
    pub outputs: Rows,
    /// How many rows had a gap.
    pub left_out: usize,
}

impl Labelled {
    fn empty(program: &Program) -> Self {
        Self { inputs: Rows::new(program.inputs.len()), outputs: Rows::new(program.outputs.len()), left_out: 0 }
    }

    /// The complete rows of some tables, one after another.
    pub fn read(paths: &[impl AsRef<Path>], program: &Program, monitor: &dyn Monitor) -> Result<Self> {
        let (mut labelled, names) = (Self::empty(program), program.column_names());
        for path in paths {
            let left_out = scan(path.as_ref(), &names, monitor, |rows| {
                rows.iter().for_each(|row| labelled.push(row));
                Ok(())
            })?;
            labelled.left_out += left_out;
        }
        Ok(labelled)
    }

    /// The complete rows of arrays in memory.
    pub fn from_rows(inputs: &Rows, outputs: &Rows, program: &Program, monitor: &dyn Monitor) -> Result<Self> {
        let complete = complete_rows("data", &join(inputs, outputs, program)?, &program.column_names(), monitor)?;
        let mut labelled = Self { left_out: inputs.len() - complete.len(), ..Self::empty(program) };
        complete.iter().for_each(|row| labelled.push(row));
        Ok(labelled)
    }

    fn push(&mut self, row: &[f64]) {
        let (inputs, outputs) = row.split_at(self.inputs.width());
        self.inputs.push(inputs);
        self.outputs.push(outputs);
    }
}
