//! `turaco sample`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use turaco_analysis::Strategy;
use turaco_learn::fit::FitOptions;
use turaco_read::table;

use crate::analysis_options::AnalysisArgs;
use crate::console::Console;
use crate::learner_options::strategy;
use crate::options::{ProgramArgs, positive_count};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco sample examples/pipe.t --budget 300 -o training.csv
  turaco sample examples/pipe.t --budget 40 --no-labels -o to-run.csv
  turaco sample examples/pipe.t --budget 20 --no-labels --data measured.csv -o more.csv";

/// Writes a training set, or the inputs to label elsewhere
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// How many rows to write
    #[arg(long, value_name = "N", value_parser = positive_count)]
    budget: usize,

    /// Where to write them; - is standard output
    #[arg(long, short, value_name = "TABLE", default_value = "-")]
    output: PathBuf,

    /// Writes the inputs alone
    #[arg(long)]
    no_labels: bool,

    /// Rows that have been run already, with or without their outputs. Only new points that add to them are written. Repeats
    #[arg(long, value_name = "TABLE")]
    data: Vec<PathBuf>,

    /// How rows are shared between paths [default: adaptive, which is optimal until there are labels]
    #[arg(long, value_parser = strategy())]
    strategy: Option<Strategy>,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let inputs = self.data.iter().chain([&self.program.path]).map(PathBuf::as_path).chain(self.analysis.workload());
        console.prepare_output(&self.output, &inputs.collect::<Vec<_>>())?;
        let program = self.program.load(console)?;
        let known = (!self.data.is_empty()).then(|| table::read_known(&self.data, &program)).transpose()?;
        let options = FitOptions {
            budget: Some(self.budget),
            strategy: self.strategy,
            seed: self.analysis.seed,
            ..FitOptions::default()
        };
        let rows = turaco_workflow::sample(
            &program,
            known.as_ref(),
            &self.analysis.options(&program, console)?,
            &options,
            console,
        )?;
        if self.no_labels {
            table::write_rows_to(&self.output, &program.input_names(), &[&rows])?;
        } else {
            table::write_rows_to(&self.output, &program.column_names(), &[&rows, &program.run(&rows)?.outputs])?;
        }
        let result = json!({ "rows": rows.len(), "labels": if self.no_labels { 0 } else { rows.len() } });
        console.result(&result, || format!("wrote {} to {}", text::count(rows.len(), "row"), text::file(&self.output)))
    }
}
