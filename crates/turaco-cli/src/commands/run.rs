//! `turaco run`

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use turaco_core::{Program, Rows};
use turaco_table::{Cells, Column};

use crate::console::Console;
use crate::options::{ProgramArgs, assignment, finite};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco run examples/pipe.t reynolds=3000 roughness=0.001
  turaco run shader.glsl --function shade normal=0,0,1 roughness=0.5
  turaco run examples/pipe.t --inputs rows.csv -o exact.csv";

/// Evaluates a program exactly, on one input or a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// A value for each input, such as x=0.5 or v=1,2,3
    #[arg(value_name = "NAME=VALUE", value_parser = named_values, conflicts_with_all = ["inputs", "output"])]
    values: Vec<(String, Vec<f64>)>,

    /// A CSV or Parquet table of inputs, or - for standard input
    #[arg(long, value_name = "TABLE")]
    inputs: Option<PathBuf>,

    /// Where to write each row's path and outputs [default: standard output]
    #[arg(long, short, value_name = "TABLE", requires = "inputs")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let program = self.program.load(console)?;
        match &self.inputs {
            Some(inputs) => self.run_table(&program, inputs, console),
            None => self.run_row(&program, console),
        }
    }

    fn run_row(&self, program: &Program, console: &Console) -> Result<()> {
        let mut inputs = Rows::new(program.inputs.len());
        inputs.push(&program.input_row(&self.values)?);
        let evaluation = program.run(&inputs)?;
        let (path, outputs, names) = (evaluation.paths.name(0), evaluation.outputs.row(0), program.output_names());
        console.result(&json!({ "path": path, "outputs": outputs, "names": names }), || {
            let lines = names.iter().zip(outputs).map(|(name, value)| format!("{name} = {value:?}\n"));
            format!(
                "path: {}\n{}",
                if path.is_empty() { text::path(path) } else { path.into() },
                lines.collect::<String>()
            )
        })
    }

    fn run_table(&self, program: &Program, inputs: &Path, console: &Console) -> Result<()> {
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        console.prepare_output(output, &self.program.with_files([inputs]))?;
        let columns: Vec<Column> =
            [Column::Text("path".into())].into_iter().chain(Column::numbers(program.output_names())).collect();
        let rows = turaco_table::transform((inputs, program), (output, &columns), console, |rows, writer| {
            let evaluation = program.run(rows)?;
            writer.write(
                rows.len(),
                &[Cells::Text(&|row| evaluation.paths.name(row)), Cells::Numbers(&evaluation.outputs)],
            )
        })?;
        console.result(&json!({ "rows": rows }), || {
            format!("wrote {} to {}", text::count(rows, "row"), text::file(output))
        })
    }
}

fn named_values(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, values) = assignment(text)?;
    let values = values.replace(['[', ']', '(', ')'], "");
    Ok((name, values.split(',').map(finite).collect::<Result<_, _>>()?))
}
