//! A frame through the exported shader on wgpu, checked against the CPU's picture.

use anyhow::{Result, ensure};
use turaco_core::{Monitor, Rows, file};
use turaco_export::{Export, ExportOptions, Flagged, Target, export};
use turaco_model::Model;

use super::Study;
use crate::frame::{Frame, blacken_gaps};
use crate::picture::{GAIN, Picture};

/// A shader whose picture is further than this from the CPU's, in decibels, is wrong by more than f32 explains.
const LEAST_AGREEMENT: f64 = 40.0;

pub fn render(
    study: &Study,
    scene: &str,
    model: &Model,
    frame: &Frame,
    on_cpu: &Picture,
    truth: &Picture,
) -> Result<String> {
    study.progress.note("exporting the default learner's model");
    let options = ExportOptions { flagged: Some(Flagged::Guess), ..ExportOptions::new(Target::Wgsl) };
    let (export, folder) = (export(model, &options, &study.progress)?, &study.settings.folder);
    file::write_bytes(&folder.join(format!("{scene}.wgsl")), &export.bytes)?;
    let (adapter, outputs) = match run(&export, &frame.inputs)? {
        Run::Done { adapter, outputs } => (adapter, outputs),
        Run::Impossible(cause) => {
            study.progress.note(&format!("skipping the render on wgpu: {cause}"));
            return Ok(format!("The [exported shader]({scene}.wgsl) was not run: {cause}"));
        }
    };
    let (picture, shaded) = (frame.compose(&blacken_gaps(outputs)), frame.shaded());
    let panels = [picture.clone(), picture.difference(on_cpu, GAIN)];
    Picture::grid(&panels, 2).save(&folder.join(format!("{scene}-wgpu.png")))?;
    let agreement = picture.psnr(on_cpu, &shaded);
    ensure!(agreement >= LEAST_AGREEMENT, "the exported shader's {scene} is only {agreement:.1} dB from the CPU's");
    Ok(format!(
        "The default learner's model as [WGSL]({scene}.wgsl), run by wgpu on {adapter}, is {agreement:.1} dB from the \
         CPU's picture and {:.1} dB from ground truth.\n\n\
         ![The shader's picture, and its difference from the CPU's]({scene}-wgpu.png)",
        picture.psnr(truth, &shaded),
    ))
}

enum Run {
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    Done {
        adapter: String,
        outputs: Rows,
    },
    Impossible(String),
}

#[cfg(feature = "gpu")]
fn run(export: &Export, inputs: &Rows) -> Result<Run> {
    use turaco_export::gpu::{Device, Shader};

    Ok(match Device::open() {
        Ok(device) => {
            Run::Done { adapter: device.name().into(), outputs: Shader::new(&device, export)?.run(inputs)?.0 }
        }
        Err(cause) => Run::Impossible(cause.to_string()),
    })
}

#[cfg(not(feature = "gpu"))]
fn run(_: &Export, _: &Rows) -> Result<Run> {
    Ok(Run::Impossible("the renderer was built without its `gpu` feature".into()))
}
