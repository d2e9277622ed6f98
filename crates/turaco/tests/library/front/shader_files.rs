//! Shaders in several files: `#include`, macros from outside, Bevy's `#import` and WESL's `import`.

use std::path::PathBuf;

use tempfile::TempDir;
use turaco::{Language, Program, ReadOptions, Result, Silent};

use super::{assert_refused, run};

struct Folder(TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is a file, and then words such as `-Ifolder`, `-DNAME`, `+file` and a function's name.
    fn load(&self, line: &str) -> Result<Program> {
        let (mut words, mut options) = (line.split(' '), ReadOptions::default());
        let file = self.path(words.next().unwrap());
        for word in words {
            match word.split_at(if word.starts_with('-') { 2 } else { usize::from(word.starts_with('+')) }) {
                ("-I", folder) => options.include.push(self.path(folder)),
                ("-D", definition) => options.define.push(definition.to_owned()),
                ("+", other) => options.with.push(self.path(other)),
                _ => options.function = Some(word.to_owned()),
            }
        }
        turaco::load_with(&file, &options, &Silent)
    }

    /// Also checks that the program's source alone gives the same, and names no folder.
    #[track_caller]
    fn check(&self, line: &str, row: &[f64], expected: f64) {
        let program = self.load(line).unwrap_or_else(|error| panic!("{error}"));
        let stored = serde_json::to_string(&program.source).unwrap();
        assert!(!stored.contains(self.0.path().to_str().unwrap()));
        let (name, language) = (&program.signature.as_ref().unwrap().name, Language::of(&program.source.name));
        let again = turaco::read(&serde_json::from_str(&stored).unwrap(), language, Some(name)).unwrap();
        assert_eq!([run(&program, row).0, run(&again, row).0], [[expected]; 2], "{line}");
    }
}

#[test]
fn includes_are_found_beside_the_file_and_then_in_the_folders() {
    let folder = Folder::new(&[
        ("app/main.glsl", "#include \"k.glsl\"\n#include <sub/g.glsl>\nfloat f(float x) { return K * g(x); }"),
        ("app/k.glsl", "#define K 2."),
        ("lib/k.glsl", "#define K 3."),
        ("lib/sub/g.glsl", "#include \"../h.glsl\"\n#include \"../h.glsl\"\nfloat g(float x) { return h(x) + 1.; }"),
        ("lib/h.glsl", "#include \"sub/g.glsl\"\nfloat h(float x) {\n  return sqrt(x);\n}"),
    ]);
    folder.check("app/main.glsl -Ilib", &[16.0], 10.0);
    folder.check("app/main.glsl -Ilib h", &[16.0], 4.0);
    assert_refused(folder.load("app/main.glsl"), &["`sub/g.glsl` was not found", "main.glsl:2:", "with `include`"]);
    assert_refused(folder.load("app/main.glsl -Inone"), &["is not a folder"]);
    let program = folder.load("app/main.glsl -Ilib").unwrap();
    let message = program.run(&turaco::Rows::from_values(vec![-1.0], 1)).unwrap_err().to_string();
    assert!(message.contains("`sqrt(x)` is NaN") && message.contains("h.glsl:3:"), "{message}");
}

#[test]
fn a_file_is_pasted_each_time_unless_it_says_once() {
    let main =
        "float f(float x) {\n#include \"step\"\n#include \"step\"\n#include \"once\"\n#include \"once\"\nreturn x; }";
    let folder = Folder::new(&[("a.glsl", main), ("step", "x *= 2.;"), ("once", "#pragma once\nx += 1.;")]);
    folder.check("a.glsl", &[1.0], 5.0);
}

#[test]
fn several_files_and_javascript_modules_are_one_shader() {
    let folder = Folder::new(&[
        (
            "common.glsl.js",
            "export default /* glsl */`\n#define HALF(a) (a / 2.)\nfloat g(float x) { return x + 1.; }\n`;",
        ),
        ("part.glsl.js", "export default `float f(float x) { return HALF(g(x)); }`;"),
        ("whole.frag", "#include <common>\n#include <part>"),
        ("built.glsl.js", "export default `float f(float x) { return ${k}; }`;"),
        ("other.glsl", "float g(float x) { return x; }"),
    ]);
    folder.check("part.glsl.js +common.glsl.js", &[3.0], 2.0);
    folder.check("whole.frag f", &[3.0], 2.0);
    assert_refused(folder.load("part.glsl.js"), &["unknown name `HALF`", "add the file"]);
    assert_refused(folder.load("built.glsl.js"), &["only JavaScript can tell"]);
    assert_refused(folder.load("part.glsl.js +common.glsl.js +other.glsl"), &["defined twice", "other.glsl:1:"]);
}

#[test]
fn macros_come_from_outside_and_hidden_code_is_named() {
    let text = "#ifndef N\n#define N 2\n#endif\n#define M 1\n#if defined(SHEEN) && N > 0\nfloat g(float x) { return x * N; }\n#endif
        #ifdef TOP\nfloat f(float x) { return g(x); }\n#endif";
    let folder = Folder::new(&[("a.glsl", text), ("a.t", "fun (x) { return x; }")]);
    folder.check("a.glsl -DSHEEN g", &[3.0], 6.0);
    folder.check("a.glsl -DSHEEN -DTOP -DN=2+3 f", &[3.0], 9.0);
    assert_refused(folder.load("a.glsl f"), &["`f` is hidden by `#ifdef TOP`", "a.glsl:8:", "with `define`"]);
    for line in ["a.glsl", "a.glsl -DTOP f"] {
        assert_refused(folder.load(line), &["`g` is hidden by `#if defined(SHEEN) && N > 0`"]);
    }
    assert_refused(folder.load("a.glsl -DM=2"), &["replaces the value that was given for `M`"]);
    assert_refused(folder.load("a.glsl -D2x"), &["NAME=VALUE"]);
    assert_refused(folder.load("a.t -DN"), &["neither C nor a shader"]);
}

#[test]
fn bevys_imports_are_followed_as_far_as_they_are_needed() {
    let main = "#define_import_path game::main
        #import game::{\n  light::{shade as lit, Light},\n  consts,\n}\n#import engine::maths::PI\n#import missing::thing
        #import \"near.wgsl\"::half
        const K = 100.;
        fn saturate(x: f32) -> f32 { return 0.; }
        fn f(x: f32) -> f32 { let lit = lit(Light(x)); { let K = 1.; } return lit + K + consts::K + half(PI) + game::consts::K; }
        fn g() -> f32 { return thing; }
        fn h() -> f32 {\n#if LEVEL == 1\nreturn 1.;\n#else ifdef FAST\nreturn f32(#{FAST}u);\n#else\nreturn #SCALE;\n#endif\n}
        #ifdef EXTRA\nfn extra() -> f32 { return 1.; }\n#endif";
    let light = "#define_import_path game::light\nstruct Light { K: f32 }\nconst K = 2.;
        @group(#{GROUP}) @binding(0) var<uniform> gain: f32;\nfn shade(light: Light) -> f32 { return saturate(light.K) * K * gain; }";
    let folder = Folder::new(&[
        ("game-1.0/Cargo.toml", ""),
        ("game-1.0/src/a/main.wgsl", main),
        ("game-1.0/src/near.wgsl", "fn half(x: f32) -> f32 { return x / 2; }"),
        ("game-1.0/src/b/any.wgsl", light),
        ("game-1.0/src/b/other.wgsl", "#define_import_path game::consts\nconst K = 1000.;"),
        ("engine-1.0/src/m.wgsl", "#define_import_path engine::maths\nconst PI = 3.;"),
        ("engine-2.0/src/m.wgsl", "#define_import_path engine::maths\nconst PI = 5.;"),
    ]);
    let line = |rest: &str| format!("game-1.0/src/a/main.wgsl {rest}");
    folder.check(&line("f"), &[0.5, 7.0], 2108.5);
    folder.check(&line("f -Iengine-2.0"), &[0.5, 7.0], 2109.5);
    folder.check(&line("f +engine-2.0/src/m.wgsl"), &[0.5, 7.0], 2109.5);
    assert_eq!(folder.load(&line("f")).unwrap().input_names(), ["x", "gain"]);
    for (definition, expected) in [("LEVEL=1", 1.0), ("FAST=4", 4.0), ("SCALE=-2.5", -2.5)] {
        folder.check(&line(&format!("h -D{definition}")), &[], expected);
    }
    assert_refused(folder.load(&line("h")), &["`SCALE` has no value", "with `define`"]);
    assert_refused(folder.load(&line("g")), &["the module `missing` was not found", "main.wgsl:", "with `include`"]);
    assert_refused(folder.load(&line("extra")), &["hidden by `#ifdef EXTRA`"]);
}

#[test]
fn wesl_is_linked_by_paths_and_conditions() {
    let main = "import package::util::{scale, Pair};\nimport super::util as near;\n@if(FAR) import far::value;
        fn f(x: f32, @if(FAR) y: array<f32, 2>) -> f32 {
            @if(A && !B) let k = 1.; @elif(B) let k = 2.; @else let k = f32(constants::N);
            @if(A) if x > 0 { return -1.; } else { return -2.; }
            for (var scale = 0; scale < 1; scale++) {}
            return scale(Pair(x, k)) + near::scale;
        }
        @if(FAR) { fn g() -> f32 { return value; } }";
    let util = "struct Pair { a: f32, @location(0) @if(C) c: vec2<f32>, b: f32 }\nfn scale(p: Pair) -> f32 { return p.a * p.b; }";
    let folder = Folder::new(&[
        ("app/package.json", ""),
        ("app/shaders/sub/main.wesl", main),
        ("app/shaders/sub/util.wesl", "const scale = 100.;"),
        ("app/shaders/util.wesl", util),
        ("app/node_modules/far/package.wesl", "const value = 9.;"),
    ]);
    let line = |rest: &str| format!("app/shaders/sub/main.wesl {rest}");
    folder.check(&line("-DN=5"), &[3.0], 115.0);
    folder.check(&line("-DB -DA=false"), &[3.0], 106.0);
    folder.check(&line("-DA"), &[3.0], -1.0);
    folder.check(&line("-DFAR g"), &[], 9.0);
    assert_refused(folder.load(&line("g")), &["`g` is hidden by `@if(FAR)`"]);
    assert_refused(folder.load(&line("-DB -DC")), &["expected `vec2<f32>`", "main.wesl:5:"]);
}
