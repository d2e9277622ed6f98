//! Shaders have the values that their specifications give them, or are refused.

use turaco_core::{Program, Rows};

use super::{assert_gives, assert_refused, import, run};

fn read(name: &str, text: &str) -> Program {
    import(name, text, Some("f")).unwrap_or_else(|error| panic!("{error}"))
}

/// `f` is a function of `x` with this body, after `head`.
#[track_caller]
fn glsl(head: &str, body: &str, x: f64, expected: f64) {
    assert_gives(&read("a.glsl", &format!("{head}\nfloat f(float x) {{ {body} }}")), &[x], &[expected], 1e-12);
}

#[track_caller]
fn wgsl(value: &str, x: f64, expected: f64) {
    assert_gives(&read("a.wgsl", &format!("fn f(x: f32) -> f32 {{ return f32({value}); }}")), &[x], &[expected], 0.0);
}

#[test]
fn a_target_is_computed_once() {
    let start = "float a[3] = float[3](1., 2., 3.); int i = 0;";
    glsl("", &format!("{start} a[i++] += x; return 100. * i + 10. * a[0] + a[1];"), 2.0, 132.0);
    glsl("", &format!("{start} a[++i]--; return 100. * i + 10. * a[1] + a[2];"), 0.0, 113.0);
    let doubles = "void g(inout float y) { y *= 2.; }";
    glsl(doubles, &format!("{start} g(a[i++]); return 100. * i + 10. * a[0] + a[1];"), 0.0, 122.0);
    glsl("", "mat4 m = mat4(1); m[3].zx = vec2(x, 5); return 10. * m[3][2] + m[3][0];", 2.0, 25.0);
}

#[test]
fn continue_goes_to_the_test() {
    glsl("", "int i = 0; float s = 0.; do { i++; if (i == 3) continue; s += x; } while (i < 3); return s;", 1.5, 3.0);
    glsl("", "for (int i = 0; i < 3; i++) { switch (i) { case 1: continue; } x *= 2.; } return x;", 1.0, 4.0);
}

#[test]
fn the_first_length_is_the_outermost() {
    for declaration in ["float a[2][3]", "float[2][3] a", "float[3] a[2]", "float a[][] = {{1, 2, 3}, {4, 5, 6}}"] {
        glsl("", &format!("{declaration}; return 10. * a.length() + a[0].length();"), 0.0, 23.0);
    }
    let names = read("a.glsl", "float f(float a[2][1]) { return a[1][0]; }").input_names();
    assert_eq!(names, ["a[0][0]", "a[1][0]"]);
}

#[test]
fn arguments_are_copied_in_and_out() {
    glsl("void g(inout float a, inout float b) { a += 1.; b += 1.; }", "g(x, x); return x;", 2.0, 3.0);
    glsl("void g(float a, out float b) { b = 1.; b += a; }", "g(x, x); return x;", 2.0, 3.0);
    glsl("void g(out int a) { a = 3; }", "g(x); return x / 2;", 0.0, 1.5);
}

#[test]
fn a_skipped_side_has_no_effect() {
    let head = "bool g(inout float y) { y += 1.; return true; }\n#define T x > .7 && g(y)\n#define U x > .7 || g(y)";
    for (x, expected) in [(0.5, 10.0), (0.9, 1.0)] {
        glsl(head, "float y = 0.; bool a = T; float first = y; y = 0.; a = U; return first + 10. * y;", x, expected);
    }
    let program = read("a.glsl", &format!("{head}\nfloat f(float x) {{ float y = x; T; return y; }}"));
    assert_eq!([0.5, 0.9].map(|x| run(&program, &[x]).1), ["r", "l"]);
}

#[test]
fn types_decide_operators_and_overloads() {
    glsl("", "return (true ? 1 : 2.) / 2 + 7 / 2;", 0.0, 3.5);
    let head = "float g(float a) { return 1.; } float h() { return g(0); } float g(int a) { return 2.; }";
    glsl(head, "return 10. * h() + g(0);", 0.0, 12.0);
    glsl("vec2 pow(vec2 a, float b) { return a; }", "return pow(x, 2) + pow(vec2(x), 2).x;", 3.0, 12.0);
    glsl("", "float y = 1.; switch (int(x)) { case 0: float y = 5.; case 1: y = 7.; } return y;", 1.0, 1.0);
    glsl("", "double a = 16777217.0lf; return float(a - 16777216.0lf);", 0.0, 1.0);
}

#[test]
fn constants_have_the_digits_of_f32() {
    glsl("", "return 2. * fract(1000000.1) + x;", 0.0, 0.25);
    glsl("", "return 2. * mod(1., .1) + dot(vec2(1e8, 1), vec2(1)) - 1e8;", 0.0, 0.0);
    let program = read("a.wgsl", "fn f(x: f32) -> f32 { var a = 1000000.1; return 2 * fract(a) + x; }");
    assert_gives(&program, &[0.0], &[0.25], 0.0);
}

#[test]
fn integers_wrap_around() {
    glsl("const uint u = 1u;", "return float(-u % 1000u);", 0.0, 295.0);
    glsl("", "return float((uint(x) - 3u) % 1000u);", 2.0, 295.0);
    glsl("", "return float(int(x) + 2147483647);", 1.0, -2147483648.0);
    let product = 123_456u32.wrapping_mul(4_000_000_001).wrapping_mul(3_000_000_001) % 1000;
    glsl("", "return float(uint(x) * 4000000001u * 3000000001u % 1000u);", 123_456.0, product.into());
    wgsl("(u32(x) - 3u) % 1000u", 2.0, 295.0);
    wgsl("u32(i32(x)) % 1000u", -1.0, 295.0);
    for x in [-77, -1, 0, 46] {
        let expected = (x & 0x5a) + (x | -16) + (3 ^ x) + !x + (x >> 2) + ((x << 28) >> 28);
        wgsl(
            "(i32(x) & 0x5a) + (i32(x) | -16) + (3 ^ i32(x)) + ~i32(x) + (i32(x) >> 2) + ((i32(x) << 28) >> 28)",
            x.into(),
            expected.into(),
        );
    }
    wgsl("dot(vec2(u32(x), 2u), vec2(4000000000u, 4u)) % 1000u", 2.0, 712.0);
    wgsl("abs(i32(x) - 2147483647) % 1000", 2.0, 645.0);
    wgsl("abs(i32(x) - 2147483647) % 1000", -1.0, -648.0);
    wgsl("7 / i32(x) + 7 % i32(x)", 0.5, 7.0);
}

#[test]
fn a_float_out_of_range_saturates_in_wgsl_and_fails_in_glsl() {
    wgsl("u32(x)", -2.5, 0.0);
    wgsl("u32(x)", 1e12, 4294967040.0);
    wgsl("i32(x)", -1e12, -2147483648.0);
    wgsl("i32(x)", -2.5, -2.0);
    glsl("", "return float(uint(x));", -0.5, 0.0);
    for body in ["float(uint(x))", "isnan(sqrt(x)) ? 0. : 1."] {
        let program = read("a.glsl", &format!("float f(float x) {{ return {body}; }}"));
        assert!(program.run(&Rows::from_values(vec![-2.5], 1)).unwrap_err().to_string().contains("is NaN at x=-2.5"));
    }
}

#[test]
fn the_specifications_macros_are_defined() {
    let names = ["GL_ES", "GL_es_profile", "GL_core_profile", "GL_compatibility_profile", "GL_FRAGMENT_PRECISION_HIGH"];
    let sum: String = names.iter().map(|name| format!("x *= 10.;\n#ifdef {name}\nx += {name};\n#endif\n")).collect();
    let versions =
        [("", 101.), ("100", 10001.), ("120", 0.), ("300 es", 11001.), ("330", 101.), ("450 compatibility", 111.)];
    for (version, expected) in versions {
        let head = if version.is_empty() { String::new() } else { format!("#version {version}") };
        glsl(&head, &format!("{sum} return x;"), 0.0, expected);
    }
    glsl("#version 330", "return __VERSION__ + __LINE__;", 0.0, 332.0);
}

#[test]
fn macros_expand_as_in_c() {
    let head = "#define x (x + 1.)\n#undef x\n#define SQ(a) a * a\n#define CALL SQ\n#define CAT(a, b) a ## b\n#define NONE() 1.
        #define abs(a) abs(a - 5.)\n#define LONG 1. + \\\n 2. // so \\\n 3.";
    glsl(head, "return CALL(x + 1.) + CAT(1, 0) + NONE() + abs(abs(x)) + LONG;", 2.0, 5.0 + 10.0 + 1.0 + 2.0 + 3.0);
    glsl("#if 0 && 1 / 0 || (2 + 3 * 4 == 14 && -1 < 0)\n#define A 1\n#elif 1 / 0\n#endif", "return A;", 0.0, 1.0);
}

#[test]
fn a_function_that_lives_on_rounding_is_refused() {
    let hashes = [
        ("a.glsl", "float f(float p) { return fract(p * p * 1000.0); }", "fract(p * p * 1000.0)"),
        ("a.glsl", "float f(float p) { return 5. + fract(sin(p * 12.9898) * 43758.5453); }", "43758.5453)"),
        ("a.glsl", "float f(float p) { return sin(p * 1e6); }", "sin(p * 1e6)"),
        ("a.glsl", "float f(float p) { return p + 1e9 - 1e9; }", "p + 1e9 - 1e9"),
        ("a.glsl", "float f(float p) { return exp(3. * p) / exp(3. * p - 1.); }", "which f32 has as inf"),
        ("a.wgsl", "fn f(p: f32) -> f32 { return fract(p * p * 1000.0); }", "fract(p * p * 1000.0)"),
        ("a.fpcore", "(FPCore f (p) :precision binary32 (- (+ p 1e9) 1e9))", "(- (+ p 1e9) 1e9)"),
    ];
    for (name, text, cause) in hashes {
        let mut program = read(name, text);
        program.set_range("p", 29.0, 31.0).unwrap();
        let analysis = turaco_analysis::analyze(&program, &Default::default(), &turaco_core::Silent);
        assert_refused(analysis.map(|_| program.clone()), &["f32 and f64 disagree", name, cause]);
        assert_refused(
            program.run(&Rows::from_values(vec![30.0], 1)).map(|_| program.clone()),
            &["f32 and f64 disagree"],
        );
    }
}

#[test]
fn ordinary_rounding_is_no_reason_to_refuse() {
    let bodies = [
        "fract(p * p * 10.)",
        "floor(p * 10.)",
        "1. / (p - .3)",
        "1e6 + p",
        "p * .1 * 10. - p",
        "1e-20 * exp(30. * p)",
    ];
    for body in bodies {
        let program = read("a.glsl", &format!("float f(float p) {{ return {body}; }}"));
        program.check_precision(&program.inputs).unwrap_or_else(|error| panic!("{error}"));
        for p in [0.0, 0.1, 0.7, 0.9, 1.0] {
            run(&program, &[p]);
        }
    }
}
