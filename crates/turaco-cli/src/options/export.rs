//! The options of an export.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use turaco_core::{Error, Monitor, Result, file};
use turaco_export::{ExportOptions, ExportSummary, Flagged, Precision, Target, export};
use turaco_model::Model;

#[derive(Args)]
pub struct ExportArgs {
    /// The language or format to write
    #[arg(long, value_name = "TARGET", ignore_case = true, value_parser = one_of(Target::ALL, Target::name))]
    to: Target,

    /// The file to write; - is standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,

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

impl ExportArgs {
    /// Exports a model to its file.
    pub fn write(&self, model: &Model, monitor: &dyn Monitor) -> Result<ExportSummary> {
        let options = ExportOptions {
            target: self.to,
            name: self.name.clone(),
            precision: self.precision,
            gradient: self.gradient,
            flagged: self.flagged.or(self.extrapolate.then_some(Flagged::Guess)),
            seed: self.seed,
        };
        file::check_writable(&self.output)?;
        let export = export(model, &options, monitor)?;
        file::write_bytes(&self.output, &export.bytes)?;
        Ok(export.summary)
    }
}

/// Lists the choices in the help and in completions.
fn one_of<T>(choices: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + Send + Sync + FromStr<Err = Error> + 'static,
{
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice))).try_map(|name| name.parse())
}
