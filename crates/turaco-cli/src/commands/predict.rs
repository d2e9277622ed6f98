//! `turaco predict`

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use turaco_core::{Monitor, Program, Rows};
use turaco_model::Model;
use turaco_model::{Flag, Prediction, Predictor, Request, Truth};
use turaco_read::table::{self, Cells, Column};

use crate::console::Console;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco predict pipe.safetensors --inputs rows.csv -o predictions.csv
  turaco predict pipe.safetensors --inputs rows.parquet -o slopes.parquet --gradient
  cat rows.csv | turaco predict pipe.safetensors --inputs -";

/// Evaluates a surrogate on a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model that `fit` wrote
    model: PathBuf,

    /// A CSV or Parquet table of inputs, or - for standard input
    #[arg(long, value_name = "TABLE")]
    inputs: PathBuf,

    /// Where to write each row's path, outputs and flag; - is standard output
    #[arg(long, short, value_name = "TABLE", default_value = "-")]
    output: PathBuf,

    /// Adds the derivative of each output by each input, in columns such as dy/dx
    #[arg(long)]
    gradient: bool,

    /// Gives a flagged row the surrogate's guess, where it has one
    #[arg(long)]
    extrapolate: bool,

    /// Where to run. A GPU runs the WGSL export, in f32
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    device: Device,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Device {
    #[default]
    Cpu,
    Gpu,
}

type Predict = Box<dyn Fn(&Rows, Request) -> turaco_core::Result<Prediction> + Send + Sync>;

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        console.prepare_output(&self.output, &[&self.model, &self.inputs])?;
        let model = Model::load(&self.model)?;
        let predict = match self.device {
            Device::Cpu => on_cpu(&model)?,
            Device::Gpu if self.gradient => bail!("gradients are computed on the CPU; leave out --device gpu"),
            Device::Gpu => on_gpu(&model, console)?,
        };
        let request = Request { extrapolate: self.extrapolate, gradients: self.gradient, paths: true };
        let (names, columns) = (model.problem.input_names(), self.columns(&model.problem));
        let (mut outside, mut untrained) = (0, 0);
        let rows = table::transform((&self.inputs, &names), (&self.output, &columns), console, |rows, writer| {
            let prediction = predict(rows, request)?;
            let (flags, paths) = (&prediction.flags, prediction.paths.unwrap_or_default());
            outside += flags.iter().filter(|&&flag| flag == Some(Flag::OutsideDomain)).count() as u64;
            untrained += flags.iter().filter(|&&flag| flag == Some(Flag::UntrainedPath)).count() as u64;
            let (path, flag) = (|row| paths.name(row), |row: usize| flags[row].map_or("", Flag::name));
            let mut cells = vec![Cells::Text(&path), Cells::Numbers(&prediction.outputs), Cells::Text(&flag)];
            cells.extend(prediction.gradients.as_ref().map(Cells::Numbers));
            writer.write(rows.len(), &cells)
        })?;
        if outside + untrained > 0 {
            let content = match model.truth {
                _ if self.extrapolate => "they hold the surrogate's guess, where it has one",
                Truth::Program => "they hold the exact program's values",
                Truth::Outside => "they are empty, unless you ask for a guess with --extrapolate",
            };
            let kinds = [(outside, "outside the domain"), (untrained, "on an untrained path")].into_iter();
            let kinds = kinds.filter(|&(rows, _)| rows > 0);
            let kinds: Vec<_> = kinds.map(|(rows, kind)| format!("{} as {kind}", text::count(rows, "row"))).collect();
            console.note(&format!("flagged {}; {content}", kinds.join(" and ")));
        }
        let result = json!({ "rows": rows, "outside_domain": outside, "untrained_path": untrained });
        console.result(&result, || format!("wrote {} to {}", text::count(rows, "row"), text::file(&self.output)))
    }

    fn columns(&self, program: &Program) -> Vec<Column> {
        let mut columns = vec![Column::Text("path".into())];
        columns.extend(Column::numbers(program.output_names()));
        columns.push(Column::Text("flag".into()));
        for output in program.outputs.iter().filter(|_| self.gradient) {
            columns.extend(Column::numbers(
                program.inputs.iter().map(|input| format!("d{}/d{}", output.name, input.name)),
            ));
        }
        columns
    }
}

fn on_cpu(model: &Model) -> Result<Predict> {
    let predictor = Predictor::new(model)?;
    Ok(Box::new(move |rows, request| predictor.predict(rows, request)))
}

#[cfg(feature = "gpu")]
fn on_gpu(model: &Model, console: &Console) -> Result<Predict> {
    let device = turaco_export::gpu::Device::open()?;
    let predictor = turaco_export::gpu::GpuPredictor::new(&device, model, console)?;
    console.note(&format!("running on {}; {}", device.name(), super::export::describe_deviation(predictor.summary())));
    Ok(Box::new(move |rows, request| predictor.predict(rows, request)))
}

#[cfg(not(feature = "gpu"))]
fn on_gpu(_: &Model, _: &Console) -> Result<Predict> {
    bail!("this build of turaco cannot use a GPU; install it with `--features gpu`, or leave out --device gpu")
}
