//! Prediction on a GPU, by running the WGSL export. Needs the cargo feature `gpu`.

mod device;

pub use device::{Device, Pipeline, WORKGROUP};

use crate::{Export, ExportOptions, ExportSummary, Flagged, Target, export};
use turaco_core::{Error, Monitor, Result, Rows, message, option_set};
use turaco_model::Model;
use turaco_model::{Prediction, Predictor, Request};

/// The most numbers in a batch. Its buffers and its count of workgroups are within what every adapter allows.
const BATCH_NUMBERS: usize = 1 << 22;

/// An exported WGSL surrogate, ready to run.
pub struct Shader {
    pipeline: Pipeline,
    inputs: usize,
    outputs: usize,
}

impl Shader {
    /// Fails if the export is for another target, or needs declarations from a user's shader.
    pub fn new(device: &Device, export: &Export) -> Result<Self> {
        let ExportSummary { target, ref core_function, inputs, outputs, .. } = export.summary;
        if target != Target::Wgsl {
            return Err(Error::options(format!("a GPU runs an export to wgsl, not one to {}", target.name())));
        }
        let source = format!(
            "{}
@group(0) @binding(0) var<storage, read> batch_inputs: array<array<f32, {inputs}>>;
@group(0) @binding(1) var<storage, read_write> batch_results: array<array<f32, {outputs} + 1>>;

@compute @workgroup_size({WORKGROUP})
fn main(@builtin(global_invocation_id) batch_id: vec3<u32>) {{
    if batch_id.x < arrayLength(&batch_inputs) {{
        var batch_row: array<f32, {outputs}>;
        batch_results[batch_id.x][{outputs}] = f32({core_function}(batch_inputs[batch_id.x], &batch_row));
        for (var j = 0; j < {outputs}; j++) {{
            batch_results[batch_id.x][j] = batch_row[j];
        }}
    }}
}}",
            String::from_utf8_lossy(&export.bytes)
        );
        Ok(Self { pipeline: device.compile_wgsl(&source)?, inputs, outputs })
    }

    /// The outputs of each row, and what the function returned for it: 0 unless the row is flagged.
    pub fn run(&self, inputs: &Rows) -> Result<(Rows, Vec<u8>)> {
        Error::check_count("inputs in each row", self.inputs, inputs.width())?;
        let (stride, mut outputs, mut flags) = (self.outputs + 1, Vec::new(), Vec::with_capacity(inputs.len()));
        for batch in inputs.values().chunks(BATCH_NUMBERS / stride.max(self.inputs) * self.inputs) {
            let (rows, batch) = (batch.len() / self.inputs, batch.iter().map(|&x| x as f32).collect::<Vec<_>>());
            for row in self.pipeline.run(&batch, rows * stride, rows)?.chunks_exact(stride) {
                outputs.extend(row[..self.outputs].iter().copied().map(f64::from));
                flags.push(row[self.outputs] as u8);
            }
        }
        Ok((Rows::from_values(outputs, self.outputs), flags))
    }
}

/// Answers as a [`Predictor`] does, but in f32 on the GPU. Flagged rows are answered on the CPU.
pub struct GpuPredictor {
    shader: Shader,
    predictor: Predictor,
    summary: ExportSummary,
}

impl GpuPredictor {
    pub fn new(device: &Device, model: &Model, monitor: &dyn Monitor) -> Result<Self> {
        // The original's signature may name structs and uniforms that only the user's shader declares.
        let mut model = model.clone();
        model.problem.signature = None;
        let export = export(
            &model,
            &ExportOptions { flagged: Some(Flagged::Nan), ..ExportOptions::new(Target::Wgsl) },
            monitor,
        )?;
        Ok(Self { shader: Shader::new(device, &export)?, predictor: Predictor::new(&model)?, summary: export.summary })
    }

    /// How far the shader is from the model.
    pub fn summary(&self) -> &ExportSummary {
        &self.summary
    }

    pub fn predict(&self, inputs: &Rows, request: Request) -> Result<Prediction> {
        let program = self.predictor.problem();
        program.check_width(inputs.width())?;
        if request.gradients {
            return Err(Error::options(message![
                "gradients are computed on the CPU; leave out ",
                option_set("device", "gpu")
            ]));
        }
        let (mut outputs, codes) = self.shader.run(inputs)?;
        // A shader need not notice NaN, and rounding to f32 can bring a row into the domain.
        let in_range =
            |row: usize| inputs.row(row).iter().zip(&program.inputs).all(|(&x, input)| input.distribution.contains(x));
        let answered = |row: usize| codes[row] == 0 && in_range(row) && outputs.row(row).iter().all(|y| y.is_finite());
        let left: Vec<usize> = (0..inputs.len()).filter(|&row| !answered(row)).collect();
        let rest = self.predictor.predict(&inputs.select(left.iter().copied()), Request { paths: false, ..request })?;
        let mut flags = vec![None; inputs.len()];
        for (index, row) in left.into_iter().enumerate() {
            outputs.row_mut(row).copy_from_slice(rest.outputs.row(index));
            flags[row] = rest.flags[index];
        }
        Ok(Prediction { outputs, flags, gradients: None, paths: request.paths.then(|| program.route(inputs)) })
    }
}
