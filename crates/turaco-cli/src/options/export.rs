//! The options of an export.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use turaco_core::{Monitor, Result, file};
use turaco_export::{ExportOptions, ExportSummary, Flagged, Precision, Target, export};
use turaco_model::Model;

use super::values::{level, one_of};

/// How every header that Turaco writes begins.
const OWN_HEADER: &[u8] = b"// A surrogate of";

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

    /// Adds the interval that holds this share of new runs, for C, Rust and ONNX
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    interval: Option<f64>,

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
    /// Exports a model to its file, and C's header beside it. Gives the header's path too, if it was written.
    pub fn write(&self, model: &Model, monitor: &dyn Monitor) -> Result<(ExportSummary, Option<PathBuf>)> {
        let options = ExportOptions {
            target: self.to,
            name: self.name.clone(),
            precision: self.precision,
            gradient: self.gradient,
            interval: self.interval,
            flagged: self.flagged.or(self.extrapolate.then_some(Flagged::Guess)),
            seed: self.seed,
        };
        turaco_workflow::check_output(&self.output, &[])?;
        let export = export(model, &options, monitor)?;
        file::write_bytes(&self.output, &export.bytes)?;
        let path = self.output.with_extension("h");
        let Some(header) = export.header.filter(|_| !file::is_stream(&self.output) && path != self.output) else {
            return Ok((export.summary, None));
        };
        if path.exists() && !fs::read(&path).is_ok_and(|old| old.starts_with(OWN_HEADER)) {
            monitor.note(&format!("wrote no header, since {} is there and is not Turaco's", path.display()));
            return Ok((export.summary, None));
        }
        file::write_bytes(&path, &header).map(|()| (export.summary, Some(path)))
    }
}
