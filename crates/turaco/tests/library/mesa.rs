//! Runs shaders on whatever adapter there is, which on a machine with no GPU is Mesa's software driver.

use std::process::Command;
use std::sync::LazyLock;

use turaco_export::gpu::{Device, WORKGROUP};

pub static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::open().unwrap());

/// Runs `body` once for each row of `inputs`. It reads `given(k)` and calls `give(k, value)` for `results` values of `k`.
pub fn run_wgsl(declarations: &str, body: &str, inputs: &[f32], width: usize, results: usize) -> Vec<f32> {
    let rows = inputs.len() / width;
    let source = format!(
        "{declarations}
@group(0) @binding(0) var<storage, read> test_inputs: array<f32>;
@group(0) @binding(1) var<storage, read_write> test_results: array<f32>;
var<private> test_row: i32;
fn given(k: i32) -> f32 {{ return test_inputs[test_row * {width} + k]; }}
fn give(k: i32, value: f32) {{ test_results[test_row * {results} + k] = value; }}
@compute @workgroup_size({WORKGROUP})
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
    test_row = i32(id.x);
    if test_row < {rows} {{ {body} }}
}}"
    );
    let pipeline = DEVICE.compile_wgsl(&source).unwrap_or_else(|error| panic!("{error}"));
    pipeline.run(inputs, rows * results, rows).unwrap()
}

/// As [`run_wgsl`]. glslang compiles the shader, so naga plays no part.
pub fn run_glsl(declarations: &str, body: &str, inputs: &[f32], width: usize, results: usize) -> Vec<f32> {
    let rows = inputs.len() / width;
    let source = format!(
        "#version 450
{declarations}
layout(local_size_x = {WORKGROUP}) in;
layout(std430, binding = 0) readonly buffer TestInputs {{ float test_inputs[]; }};
layout(std430, binding = 1) buffer TestResults {{ float test_results[]; }};
float given(int k) {{ return test_inputs[int(gl_GlobalInvocationID.x) * {width} + k]; }}
void give(int k, float value) {{ test_results[int(gl_GlobalInvocationID.x) * {results} + k] = value; }}
void main() {{
    if (gl_GlobalInvocationID.x < {rows}u) {{ {body} }}
}}"
    );
    let folder = glslang(&source, "shader.comp", &["-V", "-o", "shader.spv"]);
    let bytes = std::fs::read(folder.path().join("shader.spv")).unwrap();
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)).collect();
    // SAFETY: glslang has just validated the shader, which has the pipeline's bindings and checks its row.
    unsafe { DEVICE.compile_spirv(&words) }.unwrap().run(inputs, rows * results, rows).unwrap()
}

/// Fails on a warning too. Returns the folder that it ran in.
pub fn glslang(source: &str, file: &str, options: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), source).unwrap();
    let output = Command::new("glslangValidator").args(options).arg(file).current_dir(&folder).output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !log.contains("WARNING"), "{log}");
    folder
}
