//! The command line, with one file for each command.

mod analyze;
mod compare;
mod completions;
mod convert;
mod eval;
mod export;
mod fit;
mod fit_text;
mod predict;
mod run;
mod sample;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use turaco_core::limits;

use crate::console::Console;
use crate::options::positive_count;

const EXAMPLES: &str = "\
Examples:
  turaco fit examples/pendulum.t --tolerance 1e-6 -o pendulum.safetensors
  turaco fit examples/pipe.t --budget 300 -o pipe.safetensors
  turaco predict pipe.safetensors --inputs rows.csv -o predictions.csv
  turaco export pipe.safetensors --to c -o pipe.c

`turaco COMMAND --help` shows each command's options and examples.";

/// Turns a numeric function into a faster stand-in that holds a tolerance, or a costly one into a surrogate
#[derive(Parser)]
#[command(name = "turaco", bin_name = "turaco", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Prints the result as one JSON object
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,

    /// Shows no progress and no notes
    #[arg(long, short, global = true, help_heading = "General")]
    pub quiet: bool,

    /// How many threads to use; no result depends on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = positive_count, help_heading = "General")]
    threads: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Analyze(analyze::Args),
    Sample(sample::Args),
    Fit(Box<fit::Args>),
    Compare(compare::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    Export(export::Args),
    Convert(convert::Args),
    Completions(completions::Args),
}

impl Cli {
    pub fn run(&self, console: &Console) -> Result<()> {
        if let Some(threads) = self.threads {
            ensure!(threads <= limits::THREADS, "--threads may be at most {}", limits::THREADS);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
            pool.map_err(|cause| anyhow::anyhow!("cannot start {threads} threads: {cause}; lower --threads"))?;
        }
        match &self.command {
            Command::Run(args) => args.run(console),
            Command::Analyze(args) => args.run(console),
            Command::Sample(args) => args.run(console),
            Command::Fit(args) => args.run(console),
            Command::Compare(args) => args.run(console),
            Command::Predict(args) => args.run(console),
            Command::Eval(args) => args.run(console),
            Command::Export(args) => args.run(console),
            Command::Convert(args) => args.run(console),
            Command::Completions(args) => args.run(console),
        }
    }
}
