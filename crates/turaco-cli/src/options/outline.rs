//! Options that stand in for a program: which columns of a table are its outputs.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use turaco_core::names::{split_list, unquote};
use turaco_core::{Monitor, Problem, file};
use turaco_table::{Labelled, Outline, Table, Wanted};

use super::program::ProgramArgs;

#[derive(Args)]
#[command(next_help_heading = "With no program")]
pub struct OutlineArgs {
    /// The columns that are outputs. Every other column of --data is an input. Repeats
    #[arg(long, value_name = "NAME,...", conflicts_with = "path")]
    outputs: Vec<String>,

    /// Columns of --data that are neither inputs nor outputs. Repeats
    #[arg(long, value_name = "NAME,...")]
    ignore: Vec<String>,
}

impl OutlineArgs {
    /// The program, or else the problem that the tables and the ranges pose; and the tables' rows, if there are tables.
    pub fn read(
        &self,
        program: &ProgramArgs,
        data: &[PathBuf],
        wanted: Wanted,
        monitor: &dyn Monitor,
    ) -> Result<(Problem, Option<Labelled>)> {
        let tables: Vec<Table> = data.iter().cloned().map(Table::File).collect();
        let (problem, labelled) = if program.path.is_some() {
            let problem = program.load(monitor)?;
            let labelled = Labelled::from_tables(&tables, &problem, wanted, monitor)?;
            (problem, labelled)
        } else {
            ensure!(!program.has_code_options(), "--function, -I and -D need a program");
            let names = |lists: &[String]| lists.iter().flat_map(|list| split_list(list)).map(unquote).collect();
            let table = data.first().map(|path| path.file_name().filter(|_| !file::is_stream(path)));
            let name =
                table.map_or("a simulator".into(), |name| name.map_or("a table".into(), |name| name.to_string_lossy()));
            let outline = Outline {
                name: name.into_owned(),
                outputs: names(&self.outputs),
                ignore: names(&self.ignore),
                domain: program.domain.clone(),
                aliases: program.columns.column.clone(),
            };
            outline.read(&tables, wanted, monitor)?
        };
        Ok((problem, (!data.is_empty()).then_some(labelled)))
    }
}
