//! A program and a table as sources of labels. The third kind is a [`Labeller`](crate::simulator::Labeller).

use rustc_hash::FxHashMap;
use turaco_core::{Error, LabelSource, Program, Result, Rows};

/// The program's own outputs.
pub struct ProgramLabels<'a>(pub &'a Program);

impl LabelSource for ProgramLabels<'_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        Ok(self.0.evaluate(inputs)?.outputs)
    }

    fn is_program(&self) -> bool {
        true
    }
}

/// Rows that were labelled elsewhere. Each is given once, so that repeated inputs give each of their labels in turn.
pub struct TableLabels<'a> {
    inputs: &'a Rows,
    outputs: &'a Rows,
    used: Vec<bool>,
}

impl<'a> TableLabels<'a> {
    /// The inputs must be finite. An output that is not known is NaN.
    pub fn new(inputs: &'a Rows, outputs: &'a Rows) -> Result<Self> {
        Error::check_count("rows of labels", inputs.len(), outputs.len())?;
        if inputs.is_empty() {
            return Err(Error::Data("the table has no complete rows to learn from".to_owned()));
        }
        Ok(Self { inputs, outputs, used: vec![false; inputs.len()] })
    }
}

impl LabelSource for TableLabels<'_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        let rows = find_rows(inputs, self.inputs, (0..self.used.len()).filter(|&row| !self.used[row]));
        let rows: Vec<usize> = rows.into_iter().flatten().collect();
        Error::check_count("of the rows in the table", inputs.len(), rows.len())?;
        rows.iter().for_each(|&row| self.used[row] = true);
        Ok(self.outputs.select(rows))
    }

    fn pool(&self) -> Option<&Rows> {
        Some(self.inputs)
    }
}

/// A row as a key, by which equal inputs are told.
pub(crate) fn bits(row: &[f64]) -> Vec<u64> {
    row.iter().map(|value| value.to_bits()).collect()
}

/// For each wanted row, the first of the rows `among` of a table that equals it and that no earlier one has taken.
pub(crate) fn find_rows(wanted: &Rows, table: &Rows, among: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let mut waiting: FxHashMap<Vec<u64>, Vec<usize>> = FxHashMap::default();
    (0..wanted.len()).rev().for_each(|place| waiting.entry(bits(wanted.row(place))).or_default().push(place));
    let mut found = vec![None; wanted.len()];
    let matches = among.filter_map(|row| Some((waiting.get_mut(&bits(table.row(row)))?.pop()?, row)));
    matches.take(wanted.len()).for_each(|(place, row)| found[place] = Some(row));
    found
}
