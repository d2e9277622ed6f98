//! `turaco predict`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Map, Value};
use turaco_core::{LabelSource, Monitor, Program, Rows};
use turaco_model::Model;
use turaco_model::{Flag, Interval, IntervalPredictor, Prediction, Predictor, Request, Truth};
use turaco_table::{Cells, Column};

use crate::console::Console;
use crate::options::{ColumnArgs, OriginalArgs, level};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco predict pipe.safetensors --inputs rows.csv -o predictions.csv
  turaco predict pipe.safetensors --inputs rows.parquet -o slopes.parquet --gradient
  turaco predict pipe.safetensors --inputs rows.csv --interval 0.95
  turaco predict wetbulb.safetensors --inputs rows.csv --original examples/wetbulb.c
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

    /// Adds the ends of the interval that holds this share of new runs, in columns such as y_low and y_high
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    interval: Option<f64>,

    /// Gives a flagged row the surrogate's guess, where it has one
    #[arg(long, conflicts_with = "original")]
    extrapolate: bool,

    /// Where to run. A GPU runs the WGSL export, in f32
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    device: Device,

    #[command(flatten)]
    headings: ColumnArgs,

    #[command(flatten)]
    original: OriginalArgs,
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
        let files = [&self.model, &self.inputs].into_iter().chain(&self.original.original);
        console.prepare_output(&self.output, &files.cloned().collect::<Vec<_>>())?;
        let mut model = Model::load(&self.model)?;
        self.headings.apply(&mut model.problem)?;
        let mut original = self.original.open(&model, console)?;
        if let Some(original) = &mut original {
            turaco_workflow::confirm_original(&model, original)?;
        }
        let predict = match self.device {
            Device::Cpu => on_cpu(&model)?,
            Device::Gpu if self.gradient => bail!("gradients are computed on the CPU; leave out --device gpu"),
            Device::Gpu => on_gpu(&model, console)?,
        };
        let intervals =
            self.interval.map(|level| IntervalPredictor::new(&model).map(|own| (own, level))).transpose()?;
        let request = Request { extrapolate: self.extrapolate, gradients: self.gradient, paths: true };
        let columns = self.columns(&model.problem);
        let mut counts = BTreeMap::<Flag, u64>::new();
        let rows = turaco_table::transform(
            (&self.inputs, &model.problem),
            (&self.output, &columns),
            console,
            |rows, writer| {
                let mut prediction = predict(rows, request)?;
                let interval = intervals.as_ref().map(|(own, level)| own.around(rows, &prediction, *level));
                let mut interval = interval.transpose()?;
                if let Some(original) = &mut original {
                    fall_back(rows, &mut prediction, interval.as_mut(), original)?;
                }
                let ends = interval.as_ref().map(side_by_side);
                let (flags, paths) = (&prediction.flags, prediction.paths.unwrap_or_default());
                flags.iter().flatten().for_each(|flag| *counts.entry(*flag).or_default() += 1);
                let (path, flag) = (|row| paths.name(row), |row: usize| flags[row].map_or("", Flag::name));
                let mut cells = vec![Cells::Text(&path), Cells::Numbers(&prediction.outputs), Cells::Text(&flag)];
                cells.extend(prediction.gradients.as_ref().map(Cells::Numbers));
                cells.extend(ends.as_ref().map(Cells::Numbers));
                writer.write(rows.len(), &cells)
            },
        )?;
        if !counts.is_empty() {
            let content = match model.truth {
                _ if self.extrapolate => "they hold the surrogate's guess, where it has one",
                _ if original.is_some() => "they hold the original's values",
                Truth::Program => "they hold the exact program's values",
                _ if model.problem.c_signature.is_some() => {
                    "they are empty, unless you name the function's file with --original"
                }
                Truth::Outside => "they are empty, unless you ask for a guess with --extrapolate",
            };
            let kinds =
                counts.iter().map(|(flag, &rows)| format!("{} as {}", text::count(rows, "row"), flag.meaning()));
            console.note(&format!("flagged {}; {content}", kinds.collect::<Vec<_>>().join(" and ")));
        }
        let count = |flag: Flag| (flag.name().replace('-', "_"), counts.get(&flag).copied().unwrap_or(0).into());
        let result: Map<String, Value> =
            [("rows".to_owned(), rows.into())].into_iter().chain(Flag::ALL.map(count)).collect();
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
        for output in program.outputs.iter().filter(|_| self.interval.is_some()) {
            columns.extend(Column::numbers(["low", "high"].map(|end| format!("{}_{end}", output.name))));
        }
        columns
    }
}

/// The two ends of each output in turn.
fn side_by_side(Interval { low, high }: &Interval) -> Rows {
    let ends = low.values().iter().zip(high.values()).flat_map(|(&low, &high)| [low, high]);
    Rows::from_values(ends.collect(), 2 * low.width())
}

/// Gives flagged rows the original's values, which leave no doubt. It has no derivatives to give.
fn fall_back(
    rows: &Rows,
    prediction: &mut Prediction,
    interval: Option<&mut Interval>,
    original: &mut dyn LabelSource,
) -> turaco_core::Result<()> {
    let flagged: Vec<usize> = (0..rows.len()).filter(|&row| prediction.flags[row].is_some()).collect();
    let values = original.label(&rows.select(flagged.iter().copied()))?;
    let ends = interval.into_iter().flat_map(|Interval { low, high }| [low, high]);
    for table in ends.chain([&mut prediction.outputs]) {
        flagged.iter().zip(values.iter()).for_each(|(&row, values)| table.row_mut(row).copy_from_slice(values));
    }
    Ok(())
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
