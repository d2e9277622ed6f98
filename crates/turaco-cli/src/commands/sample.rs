//! `turaco sample`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::console::Console;
use crate::options::{PlanArgs, ProgramArgs};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco sample examples/pipe.t --budget 300 -o training.csv
  turaco sample examples/pipe.t --budget 40 --no-labels -o to-run.csv
  turaco sample examples/pipe.t --budget 20 --no-labels --data measured.csv -o more.csv";

/// Writes a training set, or the inputs to label elsewhere
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("budget", |arg| arg.required(true).help("How many rows to write")))]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Where to write them; - is standard output
    #[arg(long, short, value_name = "TABLE", default_value = "-")]
    output: PathBuf,

    /// Writes the inputs alone
    #[arg(long)]
    no_labels: bool,

    /// Rows that have been run already, with or without their outputs. Only new points that add to them are written. Repeats
    #[arg(long, value_name = "TABLE")]
    data: Vec<PathBuf>,

    #[command(flatten)]
    plan: PlanArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let inputs =
            self.data.iter().chain([&self.program.path]).map(PathBuf::as_path).chain(self.plan.analysis.workload());
        console.prepare_output(&self.output, &inputs.collect::<Vec<_>>())?;
        let program = self.program.load(console)?;
        let known = (!self.data.is_empty()).then(|| turaco_table::read_known(&self.data, &program)).transpose()?;
        let rows = turaco_workflow::sample(
            &program,
            known.as_ref(),
            &self.plan.analysis.options(&program, console)?,
            &self.plan.options(),
            console,
        )?;
        if self.no_labels {
            turaco_table::write_rows_to(&self.output, &program.input_names(), &[&rows])?;
        } else {
            turaco_table::write_rows_to(&self.output, &program.column_names(), &[&rows, &program.run(&rows)?.outputs])?;
        }
        let result = json!({ "rows": rows.len(), "labels": if self.no_labels { 0 } else { rows.len() } });
        console.result(&result, || format!("wrote {} to {}", text::count(rows.len(), "row"), text::file(&self.output)))
    }
}
