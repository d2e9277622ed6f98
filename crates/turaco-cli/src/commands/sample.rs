//! `turaco sample`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use turaco_table::Wanted;

use crate::console::Console;
use crate::options::{OutlineArgs, PlanArgs, ProgramArgs};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco sample examples/pipe.t --budget 300 -o training.csv
  turaco sample examples/pipe.t --budget 40 --no-labels -o to-run.csv
  turaco sample examples/pipe.t --budget 20 --no-labels --data measured.csv -o more.csv
  turaco sample --domain mach=0.2..0.9 --domain 'wing={plain,swept}' --budget 40 -o to-run.csv
  turaco sample --data measured.csv --outputs lift,drag --budget 20 -o more.csv";

/// Writes a training set, or the inputs to label elsewhere
#[derive(clap::Args)]
#[command(mut_arg("path", |arg| arg.required(false).required_unless_present_any(["domain", "data"])))]
#[command(after_help = EXAMPLES, mut_arg("budget", |arg| arg.required(true).help("How many rows to write")))]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Where to write them; - is standard output
    #[arg(long, short, value_name = "TABLE", default_value = "-")]
    output: PathBuf,

    /// Writes the inputs alone, as it does with no program
    #[arg(long)]
    no_labels: bool,

    /// Rows that have been run already, with or without their outputs. Only new points that add to them are written. Repeats
    #[arg(long, value_name = "TABLE")]
    data: Vec<PathBuf>,

    #[command(flatten)]
    plan: PlanArgs,

    #[command(flatten)]
    outline: OutlineArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let inputs = self.data.iter().map(PathBuf::as_path).chain(self.plan.analysis.workload());
        console.prepare_output(&self.output, &self.program.with_files(inputs))?;
        let (problem, known) = self.outline.read(&self.program, &self.data, Wanted::Run, console)?;
        let setting = self.plan.analysis.options(&problem, console)?;
        let rows = turaco_workflow::sample(&problem, known.as_ref(), &setting, &self.plan.options(), console)?;
        let labels = (problem.has_values() && !self.no_labels).then(|| problem.run(&rows)).transpose()?;
        turaco_table::write_samples(&self.output, &problem, &rows, labels.as_ref().map(|run| &run.outputs))?;
        let result = json!({ "rows": rows.len(), "labels": labels.map_or(0, |_| rows.len()) });
        console.result(&result, || format!("wrote {} to {}", text::count(rows.len(), "row"), text::file(&self.output)))
    }
}
