//! `turaco export`

use std::path::PathBuf;

use anyhow::Result;
use turaco_export::ExportSummary;
use turaco_model::Model;

use crate::console::Console;
use crate::options::ExportArgs;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco export pipe.safetensors --to c -o pipe.c
  turaco export pipe.safetensors --to rust --name friction --gradient -o friction.rs
  turaco export pipe.safetensors --to onnx --precision f32 -o pipe.onnx
  turaco export pipe.safetensors --to c --interval 0.95 -o pipe.c
  turaco export shade.safetensors --to glsl -o shade.glsl";

/// Writes a surrogate as one file that needs no Turaco
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model that `fit` wrote
    model: PathBuf,

    #[command(flatten)]
    export: ExportArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        console.prepare_output(&self.export.output, std::slice::from_ref(&self.model))?;
        let (summary, header) = self.export.write(&Model::load(&self.model)?, console)?;
        console.result(&summary, || {
            let ExportSummary { function, precision, cost, .. } = &summary;
            let (file, precision) = (text::file(&self.export.output), precision.name());
            let file = header.iter().fold(file, |file, header| format!("{file} and {}", header.display()));
            format!(
                "wrote `{function}` to {file}: {precision}, {cost} operations a row\n{}",
                describe_deviation(&summary)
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
