//! Source text to programs.

mod examples;
mod fpcore;
#[cfg(feature = "gpu")]
mod generated_glsl;
mod language;
#[cfg(feature = "gpu")]
mod originals;
mod printing;
mod python;
mod random;
mod refusals;
mod shader_files;
mod shader_meaning;
mod shaders;

use turaco_core::{Program, Rows};

/// The outputs and the path at one input.
fn run(program: &Program, row: &[f64]) -> (Vec<f64>, String) {
    let mut rows = Rows::new(row.len());
    rows.push(row);
    let evaluation = program.run(&rows).unwrap_or_else(|error| panic!("{error}"));
    (evaluation.outputs.row(0).to_vec(), evaluation.paths.get(0).unwrap().to_string())
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(a, e): (&f64, &f64)| (a - e).abs() <= tolerance * e.abs().max(1.0);
    assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(close), "{actual:?} is not {expected:?}");
}

#[track_caller]
fn assert_refused(result: turaco_core::Result<Program>, parts: &[&str]) {
    let message = result.map(|_| ()).expect_err("the program was accepted").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} is not in:\n{message}");
}

pub fn parse(text: &str) -> Program {
    turaco_front::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// Reads text in the language of a file's name.
fn import(name: &str, text: &str, function: Option<&str>) -> turaco_core::Result<Program> {
    turaco_front::read(&turaco_core::Source::new(name, text), turaco_front::Language::of(name), function)
}

/// Checks that a program, and the Turaco source that it converts to, both give these values.
#[track_caller]
fn assert_gives(program: &Program, row: &[f64], outputs: &[f64], tolerance: f64) {
    let actual = run(program, row).0;
    assert_close(&actual, outputs, tolerance);
    assert_eq!(run(&parse(&turaco_front::print_program(program)), row).0, actual);
}

pub fn example(name: &str) -> Program {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name);
    turaco_front::load(&path, None, &turaco_core::Silent).unwrap_or_else(|error| panic!("{error}"))
}
