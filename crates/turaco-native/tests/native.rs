//! Real compilers and real processes, against values that Rust computes.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use proptest::prelude::*;
use tempfile::TempDir;
use turaco_core::{Error, LabelSource, Monitor, Original, Result, Rows, Silent};
use turaco_native::{Kind, NativeFunction, NativeOptions};

fn options(function: Option<&str>) -> NativeOptions {
    NativeOptions { function: function.map(str::to_owned), workers: 2, ..NativeOptions::default() }
}

fn open_with<'a>(source: &str, options: &NativeOptions, monitor: &'a dyn Monitor) -> Result<NativeFunction<'a>> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("my code.c"), source).unwrap();
    NativeFunction::open(&folder.path().join("my code.c"), options, monitor)
}

fn open(source: &str) -> NativeFunction<'static> {
    open_with(source, &options(None), &Silent).unwrap_or_else(|error| panic!("{error}"))
}

/// `count` rows of one input, evenly spaced on [0, 1).
fn steps(count: usize) -> Rows {
    Rows::from_values((0..count).map(|step| step as f64 / count as f64).collect(), 1)
}

fn one(function: &mut NativeFunction, row: &[f64]) -> Vec<f64> {
    function.label(&Rows::from_values(row.to_vec(), row.len())).unwrap().into_values()
}

#[track_caller]
fn refuses(source: &str, options: &NativeOptions, causes: &[&str]) {
    let outcome = open_with(source, options, &Silent).and_then(|mut function| function.label(&steps(64)));
    let message = outcome.err().unwrap_or_else(|| panic!("accepted: {source}")).to_string();
    assert!(causes.iter().all(|cause| message.contains(cause)), "{source}\n{message}");
}

#[test]
fn typedefs_macros_and_arrays_become_standard_types() {
    let mut function = open(
        "#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n
         #define API static inline
         enum { N = 2 }; typedef float real; typedef double pair[N]; typedef const double *in;
         API int16_t mix(const real a, const pair v, in p, bool flip, const int m[N][N + 1], pair w, long *restrict k) {
             w[0] = a * v[flip]; w[1] = *p + m[1][2]; *k = m[0][1];
             return -1;
         }
         int main(void) { return puts(\"never run\"); }",
    );
    let signature = function.signature();
    assert_eq!(
        signature.prototype("mix"),
        "short mix(float a, const double v[2], const double *p, _Bool flip, const int m[2][3], double w[2], long *k)"
    );
    let names: Vec<String> = signature.outputs().into_iter().map(|output| output.name).collect();
    assert!(signature.is_static && signature.is_sound(11, 4) && names == ["mix", "w[0]", "w[1]", "k"]);
    let mut row = [0.5, 3.0, 4.0, 0.25, 1.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    assert_eq!(one(&mut function, &row), [-1.0, 2.0, 6.25, 2.0]);
    row[6] = 2.5;
    assert!(one(&mut function, &row).iter().all(|y| y.is_nan()), "an integer takes only whole values");
}

#[test]
fn a_function_may_print_keep_scratch_space_and_share_a_name_with_the_system() {
    let function = open(
        "#include <stdio.h>\n#include <math.h>
         __attribute__((constructor)) static void hello(void) { puts(\"hello\"); fflush(stdout); }
         static double read(double x) { static volatile double scratch; scratch = x; return sqrt(scratch); }
         double pipe(double x) { printf(\"%f\\n\", x); fputs(\"noise\\n\", stderr); getchar(); return read(x); }",
    );
    let (function, config) = (std::cell::RefCell::new(function), ProptestConfig::with_cases(24));
    let config = ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..config };
    proptest!(config, |(x in prop::collection::vec(0.0..1e6f64, 0..3000))| {
        let outputs = function.borrow_mut().label(&Rows::from_values(x.clone(), 1)).unwrap();
        prop_assert_eq!(outputs.into_values(), x.iter().map(|x| x.sqrt()).collect::<Vec<_>>());
    });
    assert!(function.borrow_mut().nanoseconds(&steps(100)).unwrap().is_finite());
}

#[test]
fn rows_without_a_finite_or_written_value_fail() {
    let mut function = open(
        "#include <math.h>
         int f(double x, double *y) { if (x >= 0.75) return -1; *y = log(x) + sqrt(0.3 - x * x * 2); return 0; }",
    );
    let outputs = function.label(&steps(4)).unwrap();
    assert_eq!(outputs.iter().map(|row| row[0].is_nan()).collect::<Vec<_>>(), [true, false, true, true]);
    assert!((outputs.row(1)[1] - 0.25f64.ln() - 0.175f64.sqrt()).abs() < 1e-15);
    assert_eq!(function.label(&steps(4000)).unwrap().column(1).filter(|y| !y.is_nan()).count(), 1549);
}

#[test]
fn the_compiler_its_flags_headers_and_macros_are_the_users() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("gain.h"), "#define GAIN 3\n").unwrap();
    let options = NativeOptions {
        include: vec![folder.path().to_owned()],
        defines: vec!["rows=10".into(), "ON".into()],
        compiler: Some("env cc -std=c99 -pedantic -Wall -Werror -O1 '-DSHIFT=(100 + 0)' -lm".into()),
        ..options(Some("void g(const double v[2], double y[1]);"))
    };
    let source = "#include <gain.h>\ndouble f(double x) { return x; }
                  void g(const double *v, double *y) { *y = GAIN * v[0] + rows * v[1] + SHIFT * ON; }";
    let mut function = open_with(source, &options, &Silent).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(one(&mut function, &[1.0, 2.0]), [123.0]);
    assert!(function.name().contains("-O1") && !function.name().contains("-O3"));
    refuses(source, &NativeOptions { compiler: Some("no-such-cc".into()), ..options }, &["cannot run `no-such-cc`"]);
}

#[test]
fn what_cannot_be_served_is_named() {
    let cases = [
        ("double f(double x) { return x +; }", "my code.c:1"),
        ("double g(double); double f(double x) { return g(x); }", "undefined"),
        ("#include \"absent.h\"", "absent.h"),
        ("int main(void) { return 0; }", "defines no function"),
        ("double f(double x) { return x; } double g(double x) { return x; }", "name one of `f`, `g`"),
        ("struct s { double x; }; double f(struct s *p) { return p->x; }", "`struct s *p` cannot be passed"),
        ("typedef struct { double x; } S; S f(double x) { return (S){x}; }", "it returns `S`"),
        ("double f(int n, const double x[n]) { return x[0]; }", "no fixed length"),
        ("double f(double x, double (*g)(double)) { return g(x); }", "is a function"),
        ("double f(double x, double **y) { return x; }", "`double **y` cannot be passed"),
        ("double f(double x, ...) { return x; }", "`...`"),
        ("double f(double *x) { return *x; }", "no inputs"),
        ("void f(double x) {}", "no outputs"),
    ];
    cases.into_iter().for_each(|(source, cause)| refuses(source, &options(None), &[cause]));
    refuses("double f(double x) { return x; }", &options(Some("g")), &["does not define `g`; it has `f`"]);
}

#[test]
fn a_crash_an_exit_and_a_hang_name_their_row() {
    let at_half = |statement: &str| {
        format!(
            "#include <assert.h>\n#include <stdlib.h>\nvolatile int *nowhere, on = 1;
             double f(double x) {{ if (x == 0.5) {{ {statement}; }} return x; }}"
        )
    };
    let options = NativeOptions { timeout: Some(2.0), ..options(None) };
    refuses(&at_half("*nowhere = 1"), &options, &["`f` crashed at x=0.5 ", "SIGSEGV"]);
    refuses(&at_half("assert(x < 0.2)"), &options, &["crashed at x=0.5 ", "x < 0.2"]);
    refuses(&at_half("_Exit(0)"), &options, &["ended its process at x=0.5 "]);
    refuses(&at_half("while (on) {}"), &options, &["within 2 seconds at x=0.5;"]);
}

#[test]
fn an_answer_that_is_not_a_function_of_the_inputs_is_refused() {
    let cases = [
        ("#include <stdlib.h>\ndouble f(double x) { return x + rand() * 1e-15; }", "no random numbers"),
        ("double f(double x) { static double sum; return sum += x + 1; }", "no state"),
        ("void f(double x, double *y) { *y += x + 1; }", "reads an output before it writes it"),
        ("double f(const double *v) { return v[0] + v[1]; }", "reads past the end"),
        ("void f(double x, double *y) { y[0] = y[2] = x; }", "writes past the end of `double *y`"),
    ];
    cases.into_iter().for_each(|(source, cause)| refuses(source, &options(None), &[cause]));
}

#[test]
fn cancelling_stops_a_call_that_hangs() {
    struct Switch(AtomicBool);
    impl Monitor for Switch {
        fn cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }
    }
    let (switch, source) =
        (Switch(AtomicBool::new(false)), "volatile int on = 1; double f(double x) { while (x && on); return 7; }");
    let mut function = open_with(source, &options(None), &switch).unwrap();
    assert_eq!(one(&mut function, &[0.0]), [7.0]);
    switch.0.store(true, Ordering::Relaxed);
    assert!(matches!(function.label(&Rows::from_values(vec![1.0], 1)), Err(Error::Interrupted)));
    switch.0.store(false, Ordering::Relaxed);
    assert_eq!(one(&mut function, &[0.0]), [7.0]);
}

/// Each function gives `a * exp(b)` and `a + b`.
#[test]
fn libraries_of_cpp_fortran_and_rust_are_called() {
    let cases = [
        (
            "f.cpp",
            "#include <cmath>\n#include <iostream>\n#include <vector>
             static bool greeted = bool(std::cout << \"hello\" << std::endl);
             extern \"C\" double f(double a, double b, double *sum) {
                 std::vector<double> v{a, b}; *sum = v[0] + v[1]; return a * std::exp(b); }",
            "c++ -shared -fPIC",
            "double f(double a, double b, double *sum)",
        ),
        (
            "f.f90",
            "subroutine f(a, b, y)\n real(8), intent(in) :: a, b\n real(8), intent(out) :: y(2)\n print *, a
             y = [a * exp(b), a + b]\nend subroutine\n",
            "gfortran -shared -fPIC",
            "void f_(const double *a, const double *b, double y[2])",
        ),
        (
            "f.rs",
            "#[no_mangle] pub extern \"C\" fn f(a: i32, b: f64, sum: &mut f32) -> f64 {
                 *sum = (f64::from(a) + b) as f32; f64::from(a) * b.exp() }",
            "rustc --crate-type cdylib",
            "double f(int32_t a, double b, float *sum)",
        ),
    ];
    for (file, source, compiler, prototype) in cases {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(file), source).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{compiler} {file} -o libf.so")]).current_dir(&folder);
        assert!(command.status().unwrap().success(), "{compiler}");
        let open = |function| NativeFunction::open(&folder.path().join("libf.so"), &options(Some(function)), &Silent);
        let outputs = one(&mut open(prototype).unwrap(), &[2.0, 0.5]);
        assert!((outputs[0] - 2.0 * 0.5f64.exp()).abs() < 1e-15 && outputs[1] == 2.5, "{file}: {outputs:?}");

        let missing = open("double absent(double x)").and_then(|mut function| function.label(&steps(1)));
        assert!(missing.unwrap_err().to_string().contains("cannot call `absent`"));
        assert!(open("f").err().unwrap().to_string().contains("whole prototype"));
    }
    assert_eq!(
        ["a.b.C", "libm.so.6", "so", "x.so.t"].map(|name| Kind::of(Path::new(name))),
        [Some(Kind::Source), Some(Kind::Library), None, None]
    );
}
