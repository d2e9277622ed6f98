//! `turaco export`

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use turaco_core::{Error, file};
use turaco_export::{ExportOptions, ExportSummary, Flagged, Precision, Target, export};
use turaco_model::Model;

use crate::console::Console;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco export pipe.safetensors --to c -o pipe.c
  turaco export pipe.safetensors --to rust --name friction --gradient -o friction.rs
  turaco export pipe.safetensors --to onnx --precision f32 -o pipe.onnx
  turaco export shade.safetensors --to glsl -o shade.glsl";

/// Writes a surrogate as one file that needs no Turaco
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model that `fit` wrote
    model: PathBuf,

    /// The language or format to write
    #[arg(long, value_name = "TARGET", ignore_case = true, value_parser = one_of(Target::ALL, Target::name))]
    to: Target,

    /// The file to write; - is standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// The function's name [default: an imported shader function's own, or else surrogate]
    #[arg(long)]
    name: Option<String>,

    /// The type of the numbers [default: f64, and f32 for a shader]
    #[arg(long, ignore_case = true, value_parser = one_of(Precision::ALL, Precision::name))]
    precision: Option<Precision>,

    /// Adds a function that also gives the derivatives, for C and Rust
    #[arg(long)]
    gradient: bool,

    /// What a flagged row holds: NaN, the exact program's value, or the surrogate's guess
    /// [default: nan, and exact where the export replaces an imported shader function]
    #[arg(long, value_name = "VALUE", ignore_case = true, value_parser = one_of(Flagged::ALL, Flagged::name))]
    flagged: Option<Flagged>,

    /// Short for --flagged guess
    #[arg(long, conflicts_with = "flagged")]
    extrapolate: bool,

    /// Fixes the rows that measure the export, and any training for f32
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        console.prepare_output(&self.output, &[&self.model])?;
        let options = ExportOptions {
            target: self.to,
            name: self.name.clone(),
            precision: self.precision,
            gradient: self.gradient,
            flagged: self.flagged.or(self.extrapolate.then_some(Flagged::Guess)),
            seed: self.seed,
        };
        let export = export(&Model::load(&self.model)?, &options, console)?;
        file::write_bytes(&self.output, &export.bytes)?;
        console.result(&export.summary, || {
            let ExportSummary { function, precision, cost, .. } = &export.summary;
            let (file, precision) = (text::file(&self.output), precision.name());
            format!(
                "wrote `{function}` to {file}: {precision}, {cost} operations a row\n{}",
                describe_deviation(&export.summary)
            )
        })
    }
}

pub(super) fn describe_deviation(summary: &ExportSummary) -> String {
    let (mean, worst) = (text::number(summary.deviation.mean), text::number(summary.deviation.worst));
    let rows = text::count(summary.deviation.rows as u64, "row");
    let mut line = format!("deviation from the model on {rows}, in standard deviations: mean {mean}, worst {worst}");
    if summary.replaced_networks > 0 {
        line += &format!(
            "\nretrained {} for f32, with no new labels",
            text::count(summary.replaced_networks as u64, "network")
        );
    }
    line
}

/// Lists the choices in the help and in completions.
fn one_of<T>(choices: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + Send + Sync + FromStr<Err = Error> + 'static,
{
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice))).try_map(|name| name.parse())
}
