//! GLSL and WGSL files as people have them, and their refusals.

use rand::{RngExt, SeedableRng};
use turaco_core::program::Distribution;
use turaco_core::program::signature::{Passing, Root};
use turaco_core::{Program, Rows};

use super::{assert_refused, import, run};

fn glsl(text: &str) -> Program {
    import("a.frag", text, Some("f")).unwrap_or_else(|error| panic!("{error}"))
}

fn wgsl(text: &str) -> Program {
    import("a.wgsl", text, Some("f")).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_rest_of_a_file_may_use_anything() {
    let body = "#ifdef GL_ES\nprecision mediump float;\nprecision lowp sampler3D;\n#endif\n#extension GL_OES_x : enable
        struct Surface { sampler2D map; lowp float shine; };; // ± 1 :(
        uniform Surface surface; uniform sampler2D image; varying vec2 uv; layout(location = 0) flat in int id;
        float f(float sample) { return sample * surface.shine + uv.y + iTime + gl_FragCoord.x; }
        void main() { if (uv.x < 0.) discard; gl_FragColor = texture2D(image, uv) * f(dFdx(uv.x)) + missing(); }";
    for version in ["", "#version 100\n", "#version 150\r\n", "#version 300 es\n", "// Title\n#version 330 core\n"] {
        let program = import("a.glsl", &format!("{version}{body}"), None).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(program.input_names(), ["sample", "gl_FragCoord[0]", "iTime", "surface.shine", "uv[1]"]);
        assert_eq!(run(&program, &[2.0, 100.0, 10.0, 3.0, 0.5]).0, [116.5]);
        assert_eq!(program.signature.unwrap().inputs[1].root, Root::Global("gl_FragCoord".to_owned()));
    }
}

#[test]
fn a_global_is_an_input_unless_it_keeps_its_first_value() {
    let program = glsl(
        "float a = 1., b = 2., c, d = 4.; uniform float e = 5.; vec2 g = vec2(6.); float h = 2. * e;
         void set(out float x) { x = 0.; } void main() { b *= 2.; set(d); g.x++; }
         float f() { return a + b + c + d + h + g.y; }",
    );
    assert_eq!(program.input_names(), ["b", "c", "d", "e", "g[1]"]);
    assert_eq!(run(&program, &[0.0, 0.0, 0.0, 10.0, 0.0]).0, [21.0]);
    let program = wgsl(
        "var<private> a = 1.; var<private> b = 2.; override c: f32; @group(0) @binding(0) var t: texture_2d<f32>;
         fn g() -> vec2u { b = 3.; return textureDimensions(t); } fn f() -> f32 { return a + b + c; }",
    );
    assert_eq!(program.input_names(), ["c", "b"]);
}

#[test]
fn parameters_give_the_columns_and_the_signature() {
    let mut program = glsl(
        "struct Ray { vec2 at; float t[1]; };
         float f(inout Ray ray, int n, out bool hit) { float depth = ray.t[0] * n; hit = depth > 0.; return depth; }",
    );
    assert_eq!(program.input_names(), ["ray.at[0]", "ray.at[1]", "ray.t[0]", "n"]);
    assert_eq!(program.output_names(), ["depth", "ray_out.at[0]", "ray_out.at[1]", "ray_out.t[0]", "hit"]);
    program.set_domain("n", "1.5..4").unwrap();
    assert_eq!(program.inputs[3].distribution, Distribution::Choice(vec![2.0, 3.0, 4.0]));
    let program = wgsl("fn f(x: f32, a: ptr<function, f32>, b: ptr<function, f32>) { *a = x; *b += x; }");
    assert_eq!((program.input_names().join(" "), program.output_names().join(" ")), ("x b".into(), "a b_out".into()));
    let passing: Vec<_> = program.signature.unwrap().parameters.iter().map(|parameter| parameter.passing).collect();
    assert_eq!(passing, [Passing::In, Passing::Out, Passing::InOut]);
}

#[test]
fn only_tests_of_the_inputs_add_letters() {
    let programs = [
        glsl("float f(float x) { for (int i = 0; i < 2; i++) { if (x > 0. && x < 2. || x > 5.) x += 1.; } return x; }"),
        wgsl(
            "fn f(y: f32) -> f32 { var x = y; for (var i = 0; i < 2; i++) { if (x > 0 && x < 2) || x > 5 { x += 1; } } return x; }",
        ),
    ];
    for program in programs {
        assert_eq!([-1.0, 1.5, 6.0].map(|x| run(&program, &[x]).1), ["rr", "lr", "ll"]);
    }
}

#[test]
fn a_domain_error_names_the_users_expression() {
    let program = glsl("#define HALF (0.5)\nfloat f(float x) {\n  return 1. + pow(min(x, 1.) - 2., HALF);\n}");
    let message = program.run(&Rows::from_values(vec![0.0], 1)).unwrap_err().to_string();
    assert!(message.contains("`pow(min(x, 1.) - 2., HALF)`") && message.contains("a.frag:3:"), "{message}");
}

#[test]
fn glsl_is_refused_by_name_at_the_users_line() {
    let cases = [
        ("return texture(image, vec2(x)).r;", "textures are not supported: `texture`"),
        ("return fwidth(x);", "derivatives are not supported: `fwidth`"),
        ("while (x > 1.) x /= 2.; return x;", "this loop is unbounded"),
        ("for (int i = 0; i < count; i++) x += weights[i]; return x;", "this loop is unbounded"),
        ("for (;;) {} return x;", "unbounded or too large"),
        ("if (x > 0.) discard; return x;", "`discard` is not supported"),
        ("return float(count & count / 2);", "bit operations"),
        ("return y;", "y"),
        ("return SQUARE(nothing);", "nothing"),
        ("return x +;", "expected a value"),
        ("vec3 v = vec2(x); return v.x;", "type mismatch"),
        ("return twice(x);", "unknown name `twice`"),
    ];
    let head = "#version 150\n#define SQUARE(a) (a * a)\nuniform sampler2D image; uniform int count; uniform float weights[4];";
    for (body, cause) in cases {
        assert_refused(
            import("a.frag", &format!("{head}\nfloat f(float x) {{\n{body}\n}}"), None),
            &["a.frag:5:", cause],
        );
    }
    let refused = |text: &str, cause: &str| assert_refused(import("a.frag", text, Some("f")), &[cause]);
    refused("float total; float f(float x) { total += x; return x; }", "changes the global variable `total`");
    refused("float g(float); float f(float x) { return g(x); }", "no body");
    refused("float g(float); float f(float x) { return g(x); } float g(float x) { return f(x); }", "recursion");
    refused("float f(float x) { return x; } vec2 f(in vec2 x) { return x; }", "`f(float)`, `f(vec2)`");
    refused("float f(float x) { if (x > 0.) return x; }", "without returning");
    refused("float f(float x) { float a[100000000]; return x; }", "at most 10000 numbers");
    refused("#include \"a.glsl\"\nfloat f(float x) { return x; }", "included file");
    refused("float f(float x) { return x;", "never ends");
    let macros: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    refused(&format!("{macros}M40"), "at most 1000000 tokens");
    refused(&format!("float f(float x) {{ return {}x; }}", "- ".repeat(200_000)), "at most");
}

#[test]
fn wgsl_is_refused_by_name_at_the_users_line() {
    let cases = [
        ("return textureSample(image, linear, vec2f(x)).r;", "textures are not supported"),
        ("return dpdx(x);", "derivatives are not supported"),
        ("var y = x; while y > 1 { y /= 2; } return y;", "this loop is unbounded"),
        ("return f32(bitcast<u32>(x));", "bit operations"),
        ("return y;", "`y`"),
        ("return vec2f(x);", "f32"),
    ];
    let head = "@group(0) @binding(0) var image: texture_2d<f32>;\n@group(0) @binding(1) var linear: sampler;";
    for (body, cause) in cases {
        assert_refused(
            import("a.wgsl", &format!("{head}\nfn f(x: f32) -> f32 {{\n{body}\n}}"), None),
            &["a.wgsl:4:", cause],
        );
    }
}

#[test]
fn damaged_text_is_read_or_refused_without_a_panic() {
    let random = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(17);
    let strays =
        ["", "#", "\n#if ", "\n#define ", "@if", "@else ", "::", "{", ")", "[", ";", "void ", "import ", "/*", "é"];
    for (name, text) in [("a.glsl", include_str!("features.glsl")), ("a.wgsl", include_str!("features.wgsl"))] {
        let pieces: Vec<&str> = text.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
        let outcomes = (0..300).map(|round| {
            let (mut damaged, others) = (pieces.clone(), if round % 2 == 0 { &strays[..] } else { &pieces });
            damaged[random.random_range(0..pieces.len())] = others[random.random_range(0..others.len())];
            import(name, &damaged.concat(), Some("control")).is_ok()
        });
        let read = outcomes.filter(|&is_read| is_read).count();
        assert!((10..290).contains(&read), "{read} of 300 were read");
    }
}

#[test]
fn long_chains_need_no_deep_stack() {
    let arms: String = (0..3000).map(|step| format!("if (x < {step}.) return {step}.; else ")).collect();
    assert_eq!(run(&glsl(&format!("float f(float x) {{ {arms} return -1.; }}")), &[2500.5]).0, [2501.0]);
    assert_eq!(
        run(&glsl(&format!("float f(float x) {{ return {} x; }}", "x + ".repeat(40_000))), &[0.5]).0,
        [20_000.5]
    );
}
