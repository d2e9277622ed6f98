//! Builds each export with its own tools, and runs it.

use std::fs;
use std::process::Command;

use turaco_core::Rows;
use turaco_export::{Export, ExportSummary, Precision, Target};

#[cfg(feature = "gpu")]
pub const TARGETS: &[Target] = Target::ALL;
#[cfg(not(feature = "gpu"))]
pub const TARGETS: &[Target] = &[Target::C, Target::Rust, Target::Onnx];

pub struct Outcome {
    pub outputs: Rows,
    /// What the function returned.
    pub flags: Vec<u8>,
    pub gradients: Rows,
}

/// Its arguments name the outputs to write after the flag.
const RUN_ONNX: &str = "
import sys, numpy, onnx, onnxruntime
onnx.checker.check_model('export', full_check=True)
nodes = onnx.load('export').graph.node
assert len({node.name for node in nodes}) == len(nodes)
session = onnxruntime.InferenceSession('export')
kind = numpy.float32 if session.get_inputs()[0].type == 'tensor(float)' else numpy.float64
assert kind == numpy.float32 or all(node.op_type != 'Cos' for node in nodes)
x = numpy.fromfile('rows').reshape(-1, session.get_inputs()[0].shape[1]).astype(kind)
covered, flag, *tables = session.run(['covered', 'flag', *sys.argv[1:]], {'x': x})
assert tables[0].dtype == kind and covered.dtype == bool and numpy.array_equal(covered, flag == 0)
for part in x[:0], x[:1]:
    assert session.run(None, {'x': part})[0].shape == (len(part), tables[0].shape[1])
numpy.column_stack([flag, *tables]).astype(numpy.float64).tofile('results')
";

/// Runs a command in a folder with the files `export`, `rows` and `main`, and reads its `results`.
fn natively(export: &Export, rows: &Rows, main: (&str, String), command: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let rows: Vec<u8> = rows.values().iter().flat_map(|x| x.to_ne_bytes()).collect();
    for (file, bytes) in [("export", export.bytes.as_slice()), ("rows", &rows), (main.0, main.1.as_bytes())] {
        fs::write(folder.path().join(file), bytes).unwrap();
    }
    let output = Command::new("sh").args(["-c", command]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    let bytes = fs::read(folder.path().join("results")).unwrap();
    bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect()
}

fn c_command(flags: &str) -> String {
    let strict = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Wdouble-promotion -Werror";
    format!("cc {strict} {flags} -c -x c export && cc main.c export.o -lm && ./a.out <rows >results")
}

/// All rows in one call of an export in C and f64.
pub fn run_batch(export: &Export, rows: &Rows, flags: &str) -> Outcome {
    let (ExportSummary { core_function: name, inputs, outputs, .. }, count) = (&export.summary, rows.len());
    let main = format!(
        "#include <stdio.h>
        void {name}_batch(size_t rows, const double *in, double *out, int *flags);
        static double x[{count} * {inputs}], y[{count} * ({outputs} + 1)];
        static int flags[{count}];
        int main(void) {{
            if (!fread(x, sizeof x, 1, stdin)) return 1;
            {name}_batch({count}, x, y + {count}, flags);
            for (int row = 0; row < {count}; row++) y[row] = flags[row];
            fwrite(y, sizeof y, 1, stdout);
        }}"
    );
    let values = natively(export, rows, ("main.c", main), &c_command(flags));
    let flags = values[..count].iter().map(|&flag| flag as u8).collect();
    Outcome { flags, outputs: Rows::from_values(values[count..].to_vec(), *outputs), gradients: Rows::default() }
}

/// `flags` are the C compiler's.
pub fn run_with(export: &Export, rows: &Rows, gradient: bool, flags: &str) -> Outcome {
    let ExportSummary { inputs, outputs, .. } = export.summary;
    call(export, rows, gradient.then_some(("gradient", inputs * outputs)), flags)
}

/// The flags, the low ends and the high ones.
pub fn run_interval(export: &Export, rows: &Rows) -> (Vec<u8>, Rows, Rows) {
    let outcome = call(export, rows, Some(("interval", export.summary.outputs)), "-O1");
    (outcome.flags, outcome.outputs, outcome.gradients)
}

/// `other` names a function that fills a second array, and gives that one's length.
fn call(export: &Export, rows: &Rows, other: Option<(&str, usize)>, flags: &str) -> Outcome {
    let ExportSummary { target, precision, core_function: ref name, inputs, outputs, .. } = export.summary;
    let ((suffix, slopes), narrow) = (other.unwrap_or(("gradient", 0)), precision == Precision::F32);
    let (width, count) = (1 + outputs + slopes, rows.len());
    let natively = |main: (&str, String), command: &str| natively(export, rows, main, command);
    let values = match target {
        Target::C => {
            let number = if narrow { "float" } else { "double" };
            let call =
                if other.is_some() { format!("{name}_{suffix}(x, y, y + {outputs})") } else { format!("{name}(x, y)") };
            let main = format!(
                "#include <stdio.h>
                int {name}(const {number} *in, {number} *out);
                int {name}_{suffix}(const {number} *in, {number} *out, {number} *gradient);
                int main(void) {{
                    double given[{inputs}], results[{width}];
                    {number} x[{inputs}], y[{width}];
                    while (fread(given, sizeof given, 1, stdin)) {{
                        for (int k = 0; k < {inputs}; k++) x[k] = given[k];
                        results[0] = {call};
                        for (int k = 1; k < {width}; k++) results[k] = y[k - 1];
                        fwrite(results, sizeof results, 1, stdout);
                    }}
                }}"
            );
            natively(("main.c", main), &c_command(flags))
        }
        Target::Rust => {
            let number = precision.name();
            let call = if other.is_some() {
                format!("{name}_{suffix}(&x, &mut y, &mut slopes)")
            } else {
                format!("{name}(&x, &mut y)")
            };
            let main = format!(
                r#"pub mod export {{ include!("export"); }}
                fn main() {{
                    let (rows, mut results) = (std::fs::read("rows").unwrap(), Vec::new());
                    for row in rows.as_chunks::<8>().0.chunks({inputs}) {{
                        let x = std::array::from_fn(|k| f64::from_ne_bytes(row[k]) as {number});
                        let (mut y, mut slopes) = ([0.0; {outputs}], [0.0 as {number}; {slopes}]);
                        let _ = (&mut slopes, export::{name});
                        results.push(f64::from(export::{call}));
                        results.extend(y.into_iter().chain(slopes).map(f64::from));
                    }}
                    std::fs::write("results", results.into_iter().flat_map(f64::to_ne_bytes).collect::<Vec<_>>()).unwrap();
                }}"#
            );
            natively(("main.rs", main), "rustc --edition 2021 -D warnings main.rs && ./main")
        }
        Target::Onnx => {
            let tables = if other.is_some() { "low high" } else { "y" };
            natively(("main.py", RUN_ONNX.to_owned()), &format!("python3 main.py {tables}"))
        }
        Target::Glsl | Target::Wgsl => run_shader(export, rows),
    };
    assert_eq!(values.len(), count * width);
    let part = |start: usize, len: usize| values.chunks(width).flat_map(|row| &row[start..][..len]).copied().collect();
    Outcome {
        flags: values.iter().step_by(width).map(|&flag| flag as u8).collect(),
        outputs: Rows::from_values(part(1, outputs), outputs),
        gradients: Rows::from_values(part(1 + outputs, slopes), slopes),
    }
}

pub fn run(export: &Export, rows: &Rows) -> Outcome {
    run_with(export, rows, false, "-O1")
}

#[cfg(feature = "gpu")]
fn run_shader(export: &Export, rows: &Rows) -> Vec<f64> {
    use crate::mesa::{DEVICE, run_glsl};

    let ExportSummary { target, core_function: ref name, inputs, outputs, .. } = export.summary;
    if target == Target::Wgsl {
        let shader = turaco_export::gpu::Shader::new(&DEVICE, export).unwrap_or_else(|error| panic!("{error}"));
        let (outputs, flags) = shader.run(rows).unwrap();
        return outputs.iter().zip(flags).flat_map(|(row, flag)| [&[f64::from(flag)], row].concat()).collect();
    }
    let body = format!(
        "float x[{inputs}], y[{outputs}];
        for (int k = 0; k < {inputs}; k++) x[k] = given(k);
        give(0, float({name}(x, y)));
        for (int k = 0; k < {outputs}; k++) give(k + 1, y[k]);"
    );
    let rows: Vec<f32> = rows.values().iter().map(|&x| x as f32).collect();
    run_glsl(str::from_utf8(&export.bytes).unwrap(), &body, &rows, inputs, 1 + outputs)
        .into_iter()
        .map(f64::from)
        .collect()
}

#[cfg(not(feature = "gpu"))]
fn run_shader(_: &Export, _: &Rows) -> Vec<f64> {
    unreachable!("shaders run under the feature `gpu`")
}
