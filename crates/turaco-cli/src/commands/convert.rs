//! `turaco convert`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use turaco_core::file;

use crate::console::Console;
use crate::options::ProgramArgs;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco convert examples/shaders/srgb.glsl --function encode
  turaco convert examples/drag.py --function drag_coefficient --domain reynolds=1..1e5 -o drag.t";

/// Prints a GLSL, WGSL, FPCore or Python function as Turaco source
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Where to write the source [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let program = self.program.load(console)?;
        program.check_precision(&program.inputs)?;
        let source = turaco_front::print_program(&program);
        let result = json!({ "source": source, "inputs": program.input_names(), "outputs": program.output_names() });
        let Some(output) = self.output.as_deref().filter(|output| !file::is_standard(output)) else {
            return console.result(&result, || source.trim_end().to_owned());
        };
        console.prepare_output(output, &self.program.with_files([]))?;
        file::write_bytes(output, source.as_bytes())?;
        console.result(&result, || format!("wrote {}", text::file(output)))
    }
}
