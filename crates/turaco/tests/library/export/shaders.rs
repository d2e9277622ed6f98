use turaco_core::Silent;
use turaco_core::program::signature::{
    Access, Parameter, Passing, Root, ScalarType, ShaderLanguage, Signature, Step, Type,
};
use turaco_export::gpu::GpuPredictor;
use turaco_export::{ExportOptions, Target};
use turaco_model::Model;
use turaco_model::{Predictor, Request};

use super::{exported, refusal};
use crate::mesa::{DEVICE, glslang, run_glsl, run_wgsl};
use crate::model::{BRANCHY, Kind, assert_close, imitating, random_model, sample};

fn text(model: &Model, target: Target) -> String {
    String::from_utf8(exported(model, &ExportOptions::new(target)).bytes).unwrap()
}

/// Stands for `Hit shade(vec2 x, int y, inout mat2 m)`, which also reads the uniform `light.power`. Inside the domain
/// the surrogate is off by 1 in its first output.
fn shader_model(language: ShaderLanguage) -> Model {
    let source =
        "fun (x[2], y in {1, 2}, m[4], power) { return x[0] + power, 3 * y, x[1] + 0.5, m[2], m[3], m[0], m[1]; }";
    let mut model = imitating(source, &source.replace("+ power", "+ power + 1"));
    let (float, matrix) = (ScalarType::Float, Type::Matrix { columns: 2, rows: 2 });
    let parameter = |name: &str, ty, passing| Parameter { name: name.to_owned(), ty, passing };
    let part = |parameter: usize, indices: &[usize], scalar| Access {
        root: Root::Parameter(parameter),
        steps: indices.iter().map(|&index| Step::Index(index)).collect(),
        scalar,
    };
    let mut inputs = vec![part(0, &[0], float), part(0, &[1], float), part(1, &[], ScalarType::Int)];
    inputs.extend([[0, 0], [0, 1], [1, 0], [1, 1]].map(|indices| part(2, &indices, float)));
    inputs.push(Access {
        root: Root::Global("light".to_owned()),
        steps: vec![Step::Member("power".to_owned())],
        scalar: float,
    });
    let members = [("depth", float), ("count", ScalarType::Uint), ("lit", ScalarType::Bool)];
    model.problem.signature = Some(Signature {
        language,
        name: "shade".to_owned(),
        parameters: vec![
            parameter("x", Type::Vector(float, 2), Passing::In),
            parameter("shade_y0", Type::Scalar(ScalarType::Int), Passing::In),
            parameter("m", matrix, Passing::InOut),
        ],
        result: Some(Type::Struct {
            name: "Hit".to_owned(),
            members: members.map(|(name, scalar)| (name.to_owned(), Type::Scalar(scalar))).into(),
        }),
        inputs,
    });
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

#[test]
fn an_imported_function_keeps_its_signature_and_is_exact_outside_the_domain() {
    let (rows, expected) = ([0.25, 0.5, 7.0, -0.5], [1.75, 6.0, 1.0, 0.3, 7.5, 6.0, 0.0, 0.3]);
    let around = "struct Hit { float depth; uint count; bool lit; }; struct Light { float power; }; Light light;\n";
    let body = "light.power = 0.5; mat2 m = mat2(0.1, 0.2, 0.3, 0.4); Hit hit = shade(vec2(given(0), given(1)), 2, m);
        give(0, hit.depth); give(1, float(hit.count)); give(2, float(hit.lit)); give(3, m[0][0]);";
    let glsl =
        run_glsl(&(around.to_owned() + &text(&shader_model(ShaderLanguage::Glsl), Target::Glsl)), body, &rows, 2, 4);
    let around =
        "struct Hit { depth: f32, count: u32, lit: bool } struct Light { power: f32 } var<private> light: Light;\n";
    let body =
        "light.power = 0.5; var m = mat2x2f(0.1, 0.2, 0.3, 0.4); let hit = shade(vec2(given(0), given(1)), 2, &m);
        give(0, hit.depth); give(1, f32(hit.count)); give(2, f32(hit.lit)); give(3, m[0][0]);";
    let wgsl =
        run_wgsl(&(around.to_owned() + &text(&shader_model(ShaderLanguage::Wgsl), Target::Wgsl)), body, &rows, 2, 4);
    for results in [glsl, wgsl] {
        assert_close(&results.into_iter().map(f64::from).collect::<Vec<_>>(), &expected, 1e-6);
    }
}

#[test]
fn a_signature_cannot_carry_code() {
    let mut model = shader_model(ShaderLanguage::Glsl);
    model.problem.signature.as_mut().unwrap().parameters[0].name = "x) { discard; } void f(vec2 x".to_owned();
    assert!(refusal(&model, &ExportOptions::new(Target::Glsl)).contains("corrupt"));
}

#[test]
fn glsl_compiles_in_old_and_embedded_versions() {
    let functions = text(&random_model(BRANCHY, Kind::Kernel), Target::Glsl);
    for version in ["#version 150", "#version 330 core", "#version 300 es\nprecision mediump float;"] {
        glslang(&format!("{version}\n{functions}\nvoid main() {{}}"), "shader.frag", &[]);
    }
}

#[test]
fn the_gpu_predicts_as_the_cpu_does() {
    let model = random_model(BRANCHY, Kind::Kernel);
    let mut rows = sample(&model.problem, 1000, 0);
    [[3.0, 10.0, 0.0], [f64::NAN, 10.0, 0.0], [2.0 + 1e-12, 10.0, 0.0]].iter().for_each(|row| rows.push(row));
    let (gpu, cpu) = (GpuPredictor::new(&DEVICE, &model, &Silent).unwrap(), Predictor::new(&model).unwrap());
    for extrapolate in [false, true] {
        let request = Request { extrapolate, ..Request::default() };
        let (actual, expected) = (gpu.predict(&rows, request).unwrap(), cpu.predict(&rows, request).unwrap());
        assert_eq!(actual.flags, expected.flags);
        assert_close(actual.outputs.values(), expected.outputs.values(), 2e-5);
    }
    assert!(gpu.predict(&rows.select([]), Request::default()).unwrap().outputs.is_empty());
}
