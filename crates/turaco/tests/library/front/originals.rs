//! Imported shader functions against the originals, which Mesa runs.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use turaco_core::Program;
use turaco_core::program::Distribution;
use turaco_core::program::signature::{Passing, Root, ScalarType, ShaderLanguage, Step, Type};

use super::{assert_gives, run};
use crate::mesa;

const ROWS: usize = 300;

fn spell(ty: &Type, glsl: bool) -> String {
    let scalar = |scalar: &ScalarType, names: [&'static str; 4]| names[*scalar as usize];
    match (ty, glsl) {
        (Type::Scalar(kind), true) => scalar(kind, ["float", "int", "uint", "bool"]).to_owned(),
        (Type::Scalar(kind), false) => scalar(kind, ["f32", "i32", "u32", "bool"]).to_owned(),
        (Type::Vector(kind, size), true) => format!("{}vec{size}", scalar(kind, ["", "i", "u", "b"])),
        (Type::Vector(kind, size), false) => format!("vec{size}<{}>", spell(&Type::Scalar(*kind), false)),
        (Type::Matrix { columns, rows }, _) => format!("mat{columns}x{rows}{}", if glsl { "" } else { "f" }),
        (Type::Struct { name, .. }, _) => name.clone(),
        (Type::Array(..), _) => unreachable!("no test passes an array"),
    }
}

/// Calls the function of the program's signature that `declarations` define, on each row.
fn run_on_mesa(program: &Program, declarations: &str, rows: &[f32]) -> Vec<f32> {
    let signature = program.signature.as_ref().unwrap();
    let glsl = signature.language == ShaderLanguage::Glsl;
    let path = |steps: &[Step]| steps.iter().map(Step::to_string).collect::<String>();
    let declare = |name: &str, ty: &Type| {
        if glsl { format!("{} {name};\n", spell(ty, true)) } else { format!("var {name}: {};\n", spell(ty, false)) }
    };
    let (mut body, mut arguments, mut results) = (String::new(), Vec::new(), Vec::new());
    results.extend(signature.result.iter().map(|ty| ("result".to_owned(), ty)));
    for (position, parameter) in signature.parameters.iter().enumerate() {
        let (name, is_written) = (format!("argument{position}"), parameter.passing != Passing::In);
        body += &declare(&name, &parameter.ty);
        arguments.push(if is_written && !glsl { format!("&{name}") } else { name.clone() });
        results.extend(is_written.then_some((name, &parameter.ty)));
    }
    for (column, access) in signature.inputs.iter().enumerate() {
        let root = match &access.root {
            Root::Parameter(position) => format!("argument{position}"),
            Root::Global(name) => name.clone(),
        };
        body += &format!(
            "{root}{} = {}(given({column}));\n",
            path(&access.steps),
            spell(&Type::Scalar(access.scalar), glsl)
        );
    }
    body.extend(signature.result.iter().map(|ty| declare("result", ty) + "result = "));
    body += &format!("{}({});\n", signature.name, arguments.join(", "));
    let scalars = results
        .iter()
        .flat_map(|(name, ty)| ty.scalars().into_iter().map(move |(steps, _)| format!("{name}{}", path(&steps))));
    let float = spell(&Type::Scalar(ScalarType::Float), glsl);
    body.extend(scalars.enumerate().map(|(column, scalar)| format!("give({column}, {float}({scalar}));\n")));
    let run = if glsl { mesa::run_glsl } else { mesa::run_wgsl };
    run(declarations, &body, rows, program.inputs.len(), program.outputs.len())
}

/// A shader's text with its uniforms and stage variables as plain globals, which a compute shader can set.
fn as_library(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("#version")).map(|line| {
        let qualifiers = ["in ", "out ", "uniform Lights", "uniform ", "layout(std140) uniform Frame {"];
        match qualifiers.into_iter().find(|qualifier| line.starts_with(qualifier)) {
            Some("uniform Lights") => line.replacen("uniform", "struct", 1),
            Some(qualifier) => line[qualifier.len()..].trim_end_matches("};").to_owned(),
            None => line
                .replace("void main(", "void unused_main(")
                .replace("@group(0) @binding(0) var<uniform>", "var<private>"),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn draw(program: &Program, low: f32, high: f32) -> Vec<f32> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(3);
    let cells =
        program.inputs.iter().cycle().take(ROWS * program.inputs.len()).map(|input| match &input.distribution {
            Distribution::Choice(values) => values[random.random_range(0..values.len())] as f32,
            _ => random.random_range(low..high),
        });
    cells.collect()
}

#[test]
fn imported_functions_equal_the_originals() {
    let cases = [
        ("../../examples/shaders/tonemap.glsl", "aces", 0.0, 2.0),
        ("../../examples/shaders/tonemap.glsl", "filmic", 0.0, 8.0),
        ("../../examples/shaders/srgb.glsl", "encode", 0.0, 0.02),
        ("../../examples/shaders/srgb.glsl", "decode(vec4)", 0.0, 0.3),
        ("../../examples/shaders/srgb.glsl", "from_hsv", 0.0, 1.0),
        ("../../examples/shaders/brdf.frag", "shade", -0.5, 1.0),
        ("../../examples/shaders/sky.glsl", "sky", -0.3, 1.5),
        ("../../examples/shaders/distance.glsl", "scene", -1.0, 1.0),
        ("../../examples/shaders/distance.glsl", "shadow", -1.0, 1.0),
        ("tests/library/front/features.glsl", "lengths", -1.0, 1.0),
        ("../../examples/shaders/water.wgsl", "surface", -2.0, 2.0),
        ("../../examples/shaders/water.wgsl", "shade", -1.0, 1.0),
        ("tests/library/front/features.glsl", "matrices", -1.0, 1.0),
        ("tests/library/front/features.glsl", "builtins", -1.0, 1.0),
        ("tests/library/front/features.glsl", "control", -1.0, 1.0),
        ("tests/library/front/features.wgsl", "control", -1.0, 1.0),
    ];
    for (file, function, low, high) in cases {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let program =
            turaco_front::load(&path, Some(function), &turaco_core::Silent).unwrap_or_else(|error| panic!("{error}"));
        let rows = draw(&program, low, high);
        let originals = run_on_mesa(&program, &as_library(&std::fs::read_to_string(path).unwrap()), &rows);
        let widen = |values: &[f32]| values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>();
        // The sky's heights are small differences of the planet's radius, which single precision rounds. Mesa's
        // `asin` and `acos` have only four digits.
        let tolerance = if matches!(function, "sky" | "builtins") { 2e-3 } else { 2e-4 };
        for (index, (row, original)) in
            rows.chunks(program.inputs.len()).zip(originals.chunks(program.outputs.len())).enumerate()
        {
            let (imported, original) = (run(&program, &widen(row)).0, widen(original));
            let close = imported.iter().zip(&original).all(|(a, b)| (a - b).abs() <= tolerance * b.abs().max(1.0));
            assert!(close, "{function} in {file} at {row:?} gives {imported:?}, but the original {original:?}");
            if index < 10 {
                assert_gives(&program, &widen(row), &imported, 0.0);
            }
        }
    }
}

#[test]
fn an_exported_function_takes_the_originals_place() {
    use turaco_export::{ExportOptions, Target, export};
    use turaco_learn::fit::{FitOptions, ProgramLabels, fit};
    let glsl = "struct Fog { float depth; vec2 tint; };\nuniform Fog fog;\n";
    let wgsl = "struct Fog { depth: f32, tint: vec2f }\n@group(0) @binding(0) var<uniform> fog: Fog;\n";
    let cases = [
        (
            "a.glsl",
            Target::Glsl,
            glsl,
            "vec2 f(float z, bool on, out float seen) {
            seen = on ? exp(-z * fog.depth) : 1.; return vec2(seen * fog.tint.y, z); }",
        ),
        (
            "a.wgsl",
            Target::Wgsl,
            wgsl,
            "fn f(z: f32, seen: ptr<function, f32>) -> Fog {
            *seen = exp(-z * fog.depth); return Fog(max(z, 0.), vec2f(z * z, fog.depth)); }",
        ),
    ];
    for (name, target, around, function) in cases {
        let (original, silent) = (format!("{around}{function}"), &turaco_core::Silent);
        let program = super::import(name, &original, None).unwrap();
        let analysis = turaco_analysis::analyze(&program, &Default::default(), silent).unwrap();
        let options = FitOptions { budget: Some(120), ..Default::default() };
        let model = fit(&program, &analysis, &mut ProgramLabels(&program), &options, silent).unwrap().model;
        let exported = export(&model, &ExportOptions::new(target), silent).unwrap().bytes;
        let replaced = format!("{around}{}", String::from_utf8(exported).unwrap());
        let rows = draw(&program, -1.0, 1.0);
        let [expected, actual] = [original, replaced].map(|text| run_on_mesa(&program, &as_library(&text), &rows));
        let error = actual.iter().zip(&expected).map(|(a, b)| (a - b).abs()).sum::<f32>() / actual.len() as f32;
        assert!(error < 0.01, "{name}: {error}");
    }
}
