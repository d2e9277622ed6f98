//! `turaco convert`, and imported functions under the other commands.

use crate::sandbox::Sandbox;

const SHADER: &str = "float f(vec2 v, out float size) { size = length(v); return v.x > 0. ? v.y : size; }";

#[test]
fn a_converted_function_runs_as_the_original_does() {
    let sandbox = Sandbox::new();
    sandbox.write("f.glsl", SHADER).write("f.wgsl", "fn f(v: vec2f) -> f32 { return max(v.x, v.y); }");
    let cases = [
        ("f.glsl", "v=-3,4"),
        ("f.wgsl", "v=-3,4"),
        ("kepler.fpcore", "mean=1 eccentricity=0.5"),
        ("drag.py --function drag", "speed=3 diameter=0.001"),
    ];
    for (program, row) in cases {
        sandbox.ok(&format!("turaco convert {program} -o converted.t"));
        assert_eq!(sandbox.read("converted.t"), sandbox.ok(&format!("turaco convert {program}")).stdout);
        let [original, converted] = [program, "converted.t"].map(|it| sandbox.json(&format!("turaco run {it} {row}")));
        assert_eq!(original, converted);
    }
    assert_eq!(sandbox.json("turaco run f.glsl v=-3,4")["outputs"], serde_json::json!([5.0, 5.0]));
    sandbox.refuses("turaco convert f.glsl -o f.glsl", "f.glsl");
    assert_eq!(sandbox.read("f.glsl"), SHADER);
}

#[test]
fn a_shader_takes_folders_macros_and_further_files() {
    let (sandbox, helper) = (Sandbox::new(), "float g(float x) { return x * K; }");
    std::fs::create_dir(sandbox.path("lib")).unwrap();
    sandbox.write("lib/g.glsl", helper).write("h.glsl", "float h(float x) { return x + 1.; }");
    sandbox.write("f.glsl", "#include <g.glsl>\n#ifdef ON\nfloat f(float x) { return fract(h(g(x * x))); }\n#endif");
    let all = "f.glsl --function f -I lib -D ON -D K=1000. --with h.glsl";
    assert_eq!(sandbox.json(&format!("turaco run {all} x=0.25"))["outputs"][0], 0.5);
    sandbox.refuses("turaco run f.glsl x=1", "name the folder that holds it with --include");
    sandbox.refuses("turaco run f.glsl --include lib --function f x=1", "`f` is hidden by `#ifdef ON`");
    for command in ["convert", "analyze", "fit -o m.safetensors", "fit --budget 20 -o m.safetensors"] {
        sandbox.refuses(&format!("turaco {command} {all} --domain x=29..31"), "f32 and f64 disagree");
    }
    sandbox.refuses(&format!("turaco run {all} x=30.1"), "f32 and f64 disagree");
    sandbox.refuses(&format!("turaco convert {all} -o lib/g.glsl"), "would replace");
    assert_eq!(sandbox.read("lib/g.glsl"), helper);
}

#[test]
fn an_input_without_a_range_asks_for_one_only_where_it_is_needed() {
    let sandbox = Sandbox::new();
    sandbox.write("open.fpcore", "(FPCore (x y) :pre (< 0 y 1) (* x y))");
    assert_eq!(sandbox.json("turaco run open.fpcore x=8 y=0.5")["outputs"][0], 4.0);
    assert!(sandbox.ok("turaco convert open.fpcore --domain x=1..2").stdout.contains("x in [1, 2], y in [0, 1]"));
    sandbox.refuses("turaco fit open.fpcore --budget 20 -o m.safetensors", "--domain");
    let fit = sandbox.json("turaco fit open.fpcore --domain x=1..2 --budget 20 -o m.safetensors");
    assert!(fit["error"].as_f64().unwrap() < 1e-4, "{fit}");
}

#[test]
fn a_range_makes_a_python_default_an_input() {
    let sandbox = Sandbox::new();
    sandbox.write("scale.py", "def scale(x, by=2):\n    return x * by\n");
    assert_eq!(sandbox.json("turaco run scale.py x=3")["outputs"][0], 6.0);
    assert_eq!(sandbox.json("turaco run scale.py --domain by=0..9 x=3 by=5")["outputs"][0], 15.0);
}
