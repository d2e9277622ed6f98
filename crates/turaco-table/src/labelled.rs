//! Inputs with their true outputs, of which some may be blank.

use std::path::Path;

use turaco_core::names::{list, quote};
use turaco_core::{Error, Monitor, Problem, Result, Rows};

use crate::columns::{Columns, Gaps};
use crate::frame::{Frame, Values};
use crate::gaps::LeftOut;
use crate::sheet::{Origin, Sheet, Table};

/// Which rows of a table are of use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Those with every input and at least one output.
    Labelled,
    /// Those with every input, since they have been run. The table may lack the outputs.
    Run,
}

/// Finite input rows, each with its true outputs.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// In the problem's order. A word is its code.
    pub inputs: Rows,
    /// Their labels, which are NaN where an output is blank.
    pub outputs: Rows,
    /// Where each row came from.
    pub origins: Vec<Origin>,
    /// How many rows lacked an input, or every output.
    pub left_out: usize,
}

impl Labelled {
    pub(crate) fn empty(problem: &Problem) -> Self {
        let (inputs, outputs) = (Rows::new(problem.inputs.len()), Rows::new(problem.outputs.len()));
        Self { inputs, outputs, origins: Vec::new(), left_out: 0 }
    }

    /// The labelled rows of some files, one after another. The monitor is told of the other rows.
    pub fn read(paths: &[impl AsRef<Path>], problem: &Problem, monitor: &dyn Monitor) -> Result<Self> {
        let tables: Vec<Table> = paths.iter().map(|path| Table::File(path.as_ref().to_owned())).collect();
        Self::from_tables(&tables, problem, Wanted::Labelled, monitor)
    }

    /// The same for arrays in memory.
    pub fn from_rows(inputs: &Rows, outputs: &Rows, problem: &Problem, monitor: &dyn Monitor) -> Result<Self> {
        Self::from_tables(&[Table::of_rows(inputs, outputs, problem)?], problem, Wanted::Labelled, monitor)
    }

    /// The wanted rows of any tables.
    pub fn from_tables(tables: &[Table], problem: &Problem, wanted: Wanted, monitor: &dyn Monitor) -> Result<Self> {
        let mut columns = Columns::of(problem, &problem.column_names(), Gaps::KeepText);
        if wanted == Wanted::Run {
            columns.required = problem.inputs.len();
        }
        let mut labelled = Self::empty(problem);
        for table in tables {
            let mut sheet = Sheet::read(table, &columns, monitor)?;
            for (heading, name) in problem.aliases.iter().filter(|(heading, _)| !sheet.has(heading)) {
                if matches!(table, Table::File(_)) && sheet.has(name) {
                    let (table, heading) = (sheet.name.display(), quote(heading));
                    monitor.note(&format!("{table} has no column {heading}, so `{name}` is read under its own name"));
                }
            }
            let mut strays = sheet.texts.iter().filter(|text| !sheet.selection.holds_words(text.column));
            strays.find_map(|text| sheet.fault(text)).map_or(Ok(()), Err)?;
            let order: Vec<usize> = (0..columns.names.len()).collect();
            labelled.left_out += drop_gaps(&mut sheet, order.split_at(problem.inputs.len()), wanted, monitor)?;
            labelled.append(sheet, &order);
        }
        Ok(labelled)
    }

    /// Fails unless the rows are as wide as the problem's, and each output has a value in some row.
    pub fn check(&self, problem: &Problem) -> Result<()> {
        problem.check_labels(&self.inputs, &self.outputs)?;
        match (0..self.outputs.width()).find(|&output| self.outputs.column(output).all(f64::is_nan)) {
            Some(blank) => Err(Error::Data(format!("no row has a value for {}", quote(&problem.outputs[blank].name)))),
            None => Ok(()),
        }
    }

    /// `order` has the sheet's column for each input, and then for each output.
    pub(crate) fn append(&mut self, sheet: Sheet, order: &[usize]) {
        let (inputs, outputs) = order.split_at(self.inputs.width());
        let mut labels = sheet.rows.select_columns(outputs);
        labels.values_mut().iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
        self.inputs.append(&sheet.rows.select_columns(inputs));
        self.outputs.append(&labels);
        self.origins.extend(sheet.origins);
    }
}

impl Table {
    /// Arrays of a problem's inputs and outputs, in which a word is its code.
    pub fn of_rows(inputs: &Rows, outputs: &Rows, problem: &Problem) -> Result<Self> {
        problem.check_labels(inputs, outputs)?;
        let numbers = |rows: &Rows, column| Values::Numbers(rows.column(column).collect());
        let cells = problem.inputs.iter().enumerate().map(|(column, input)| {
            let word = |code: f64| input.word(code).map_or_else(|| format!("{code:?}"), str::to_owned);
            match input.words.is_empty() {
                true => numbers(inputs, column),
                false => Values::Text(inputs.column(column).map(word).collect()),
            }
        });
        let cells = cells.chain((0..outputs.width()).map(|column| numbers(outputs, column)));
        // An alias may be another column's name, so each column goes under the heading that will be looked for.
        let heading =
            |name: String| problem.aliases.iter().find(|alias| alias.1 == name).map_or(name, |alias| alias.0.clone());
        Ok(Self::Frame(Frame(problem.column_names().into_iter().map(heading).zip(cells).collect())))
    }
}

/// Leaves out the rows that are not wanted, tells of them and of blank outputs, and counts them.
pub(crate) fn drop_gaps(
    sheet: &mut Sheet,
    (inputs, outputs): (&[usize], &[usize]),
    wanted: Wanted,
    monitor: &dyn Monitor,
) -> Result<usize> {
    let mut left_out = LeftOut::default();
    let is_kept = |(row, origin): (&[f64], &Origin)| {
        let is_blank = |column: &&usize| !row[**column].is_finite();
        let is_unlabelled = wanted == Wanted::Labelled && outputs.iter().all(|column| is_blank(&column));
        let gap = inputs.iter().find(is_blank).or(outputs.first().filter(|_| is_unlabelled));
        let name = |column: usize| &sheet.selection.names[column];
        gap.inspect(|&&column| left_out.add(format_args!("{}, column `{}`", origin.row(), name(column)))).is_none()
    };
    let keep: Vec<bool> = sheet.rows.iter().zip(&sheet.origins).map(is_kept).collect();
    sheet.retain(&keep);
    if wanted == Wanted::Labelled || left_out.count > 0 {
        left_out.report(&sheet.name, sheet.rows.len(), monitor)?;
    }
    let is_blank = |row: &[f64], column: usize| !row[column].is_finite();
    let partial = sheet.rows.iter().filter(|row| outputs.iter().any(|&column| is_blank(row, column))).count();
    if wanted == Wanted::Labelled && partial > 0 {
        let blank = outputs.iter().filter(|&&column| sheet.rows.iter().any(|row| is_blank(row, column)));
        let names = list(blank.map(|&column| &sheet.selection.names[column]));
        let (table, all) = (sheet.name.display(), sheet.rows.len());
        monitor
            .note(&format!("{table}: {partial} of {all} rows have no value for {names}; their other outputs are used"));
    }
    Ok(left_out.count)
}
