//! The problem that labelled tables pose when there is no program.

use turaco_core::names::{list, match_columns, quote};
use turaco_core::program::words_of;
use turaco_core::{Error, Monitor, Problem, Result, message, option, option_entry};

use crate::block::table_error;
use crate::choices::{is_choice, words_of_column};
use crate::columns::{Columns, Gaps};
use crate::labelled::{Labelled, Wanted, drop_gaps};
use crate::sheet::{Sheet, Table};

/// Columns that `predict` writes beside the outputs. An output of such a name gets a suffix, as a program's does.
const TAKEN_NAMES: [&str; 2] = ["path", "flag"];

/// What a user says of a function that has no program.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// What models and reports call it.
    pub name: String,
    /// The columns that are outputs. Every other column of a table is an input.
    pub outputs: Vec<String>,
    /// Columns that are neither.
    pub ignore: Vec<String>,
    /// Inputs with their ranges, as [`Problem::set_domain`] takes them.
    pub domain: Vec<(String, String)>,
    /// Headings, each with the name to give its column.
    pub aliases: Vec<(String, String)>,
}

impl Outline {
    /// The problem of some tables, and their rows. Only the inputs in `domain`, and those with words, have ranges.
    ///
    /// With no table, or with rows that were run and no outputs named, it is [`Outline::problem`].
    pub fn read(&self, tables: &[Table], wanted: Wanted, monitor: &dyn Monitor) -> Result<(Problem, Labelled)> {
        if tables.is_empty() || (wanted == Wanted::Run && self.outputs.is_empty() && !self.domain.is_empty()) {
            let problem = self.problem()?;
            return Labelled::from_tables(tables, &problem, wanted, monitor).map(|labelled| (problem, labelled));
        }
        let (mut sheets, inputs) = self.sheets(tables, wanted, monitor)?;
        let outputs = sheets[0].selection.names[..self.outputs.len()].to_vec();
        let mut problem = Problem::black_box(&self.name, &inputs, &outputs)?;
        let orders = sheets.iter().map(|sheet| self.order(sheet, &inputs)).collect::<Result<Vec<_>>>()?;
        let mut choices = Vec::new();
        for column in 0..inputs.len() + outputs.len() {
            let own = sheets.iter().zip(&orders).map(|(sheet, order)| (sheet, order[column]));
            choices.extend(is_choice(own, column < inputs.len())?.then_some(column));
        }
        let mut labelled = Labelled::empty(&problem);
        for (sheet, order) in sheets.iter_mut().zip(&orders) {
            // Until the words have their codes, any number marks a cell as filled.
            let columns: Vec<usize> = choices.iter().map(|&choice| order[choice]).collect();
            for text in sheet.texts.iter().filter(|text| columns.contains(&text.column)) {
                sheet.rows.row_mut(text.row)[text.column] = 0.0;
            }
            labelled.left_out += drop_gaps(sheet, order.split_at(inputs.len()), wanted, monitor)?;
        }
        // A word whose rows have all been left out is one that the model has not seen.
        for &choice in &choices {
            let own = sheets.iter().zip(&orders).flat_map(|(sheet, order)| sheet.texts_of(order[choice]));
            let words = words_of_column(&inputs[choice], &own.collect::<Vec<_>>(), monitor)?;
            for (sheet, order) in sheets.iter_mut().zip(&orders) {
                for text in sheet.texts.iter().filter(|text| text.column == order[choice]) {
                    sheet.rows.row_mut(text.row)[text.column] = words.partition_point(|word| *word < text.text) as f64;
                }
            }
            problem.inputs[choice].set_words(words)?;
        }
        sheets.into_iter().zip(&orders).for_each(|(sheet, order)| labelled.append(sheet, order));
        self.apply(&mut problem)?;
        Ok((problem, labelled))
    }

    /// The problem whose inputs are those of `domain`. If no outputs are named it has none, and a simulator's first
    /// answer names them.
    pub fn problem(&self) -> Result<Problem> {
        if self.domain.is_empty() {
            let domain = option_entry("domain", "x", "0..1");
            return Err(Error::options(message!["with no program, give each input a range, as in ", domain]));
        }
        if !self.ignore.is_empty() {
            let both = message![option("data"), " with ", option("outputs")];
            return Err(Error::options(message![option("ignore"), " is for a table, given as "].then(both)));
        }
        let inputs: Vec<&String> = self.domain.iter().map(|(name, _)| name).collect();
        let mut problem = Problem::black_box(&self.name, &inputs, &self.outputs)?;
        self.apply(&mut problem).map(|()| problem)
    }

    fn apply(&self, problem: &mut Problem) -> Result<()> {
        self.domain.iter().try_for_each(|(name, domain)| problem.set_domain(name, domain))?;
        let mut kept = self.aliases.iter().filter(|(_, name)| !self.ignore.contains(name));
        kept.try_for_each(|(heading, name)| problem.set_alias(heading, name))?;
        for output in problem.outputs.iter_mut().filter(|output| TAKEN_NAMES.contains(&output.name.as_str())) {
            let name = format!("{}_out", output.name);
            problem.aliases.push((std::mem::replace(&mut output.name, name.clone()), name));
        }
        Ok(())
    }

    /// Reads the tables, and names the inputs: the other columns of the first, unless they are empty.
    fn sheets(&self, tables: &[Table], wanted: Wanted, monitor: &dyn Monitor) -> Result<(Vec<Sheet>, Vec<String>)> {
        if self.outputs.is_empty() {
            let cause =
                message!["with no program, say which columns of the table are outputs with ", option("outputs")];
            return Err(Error::options(cause));
        }
        let words = self.domain.iter().filter_map(|(name, domain)| Some((name.clone(), words_of(domain)?))).collect();
        let (aliases, all_but) = (self.aliases.clone(), Some(self.ignore.clone()));
        let mut columns = Columns { words, aliases, all_but, ..Columns::new(&self.outputs, Gaps::KeepText) };
        let mut sheets = vec![Sheet::read(&tables[0], &columns, monitor)?];
        let (first, names) = (&sheets[0], &sheets[0].selection.names);
        if first.rows.is_empty() {
            return Err(table_error(&first.name, "the table has no rows"));
        }
        let (inputs, empty): (Vec<usize>, Vec<usize>) =
            (self.outputs.len()..names.len()).partition(|&column| first.is_filled(column));
        if !empty.is_empty() {
            let empty = list(empty.iter().map(|&column| &names[column]));
            monitor.note(&format!("{}: left out the columns with no values: {empty}", first.name.display()));
        }
        let inputs: Vec<String> = inputs.into_iter().map(|column| names[column].clone()).collect();
        if inputs.is_empty() {
            return Err(table_error(&first.name, "no column is left to be an input"));
        }
        columns.names = names[..self.outputs.len()].to_vec();
        if wanted == Wanted::Run {
            // A later table may not have its labels yet, so it is known by its inputs.
            columns = Columns { names: [&inputs[..], &columns.names].concat(), required: inputs.len(), ..columns };
        }
        for table in &tables[1..] {
            sheets.push(Sheet::read(table, &columns, monitor)?);
        }
        // A misspelt heading would leave its column among the inputs.
        let is_alias = |name: &&String| self.aliases.iter().any(|alias| alias.1 == **name);
        let mut named =
            self.ignore.iter().filter(|name| !is_alias(name)).chain(self.aliases.iter().map(|alias| &alias.0));
        if let Some(absent) = named.find(|heading| !sheets.iter().any(|sheet| sheet.has(heading))) {
            let (absent, header) = (quote(absent), list(&sheets[0].selection.header));
            return Err(table_error(
                &sheets[0].name,
                format_args!("there is no column {absent}; the columns are {header}"),
            ));
        }
        if let Some(both) = self.ignore.iter().find(|name| self.outputs.contains(name)) {
            return Err(Error::options(message![
                quote(both),
                " is in both ",
                option("outputs"),
                " and ",
                option("ignore")
            ]));
        }
        Ok((sheets, inputs))
    }

    /// The sheet's column for each input, and then for each output.
    fn order(&self, sheet: &Sheet, inputs: &[String]) -> Result<Vec<usize>> {
        let (own, wanted) = (&sheet.selection.names, [inputs, &self.outputs].concat());
        let found = match_columns(&wanted, wanted.len(), own).map_err(|cause| table_error(&sheet.name, cause))?;
        let order: Vec<usize> = found.into_iter().flatten().collect();
        match (0..own.len()).find(|column| !order.contains(column) && sheet.is_filled(*column)) {
            Some(extra) => {
                let cause = format_args!("the first table has no values for its column {}", quote(&own[extra]));
                Err(table_error(&sheet.name, cause).advise(message!["leave it out with ", option("ignore")]))
            }
            None => Ok(order),
        }
    }
}
