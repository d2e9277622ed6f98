//! C files and libraries, from the command line. turaco-native's own tests cover signatures and faults.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::sandbox::Sandbox;

/// No value below 0.1.
const WAVE: &str = "#include <math.h>\n#include <gain.h>
static void wave(double x, int n, double y[2]) { y[0] = GAIN * sin(n * x) + SHIFT; y[1] = x < 0.1 ? NAN : exp(x); }";
const FLAGS: &str = "-I headers -DSHIFT=10";

fn with_wave() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wave.c", WAVE).ok("mkdir headers && echo '#define GAIN 2' > headers/gain.h");
    sandbox
}

#[test]
fn a_c_function_holds_its_tolerance_and_answers_its_own_flagged_rows() {
    let sandbox = with_wave();
    let fit = format!("turaco fit wave.c {FLAGS} --domain x=0..2 --domain n=1..3 --tolerance 1e-7");
    let result = sandbox.json(&format!("{fit} -o m"));
    assert!(result["worst"].as_f64().unwrap() <= 1e-7 && result["worst_input"].as_array().unwrap().len() == 2);
    assert!((0.04..0.07).contains(&result["unresolved"].as_f64().unwrap()), "{result}");
    assert!(result["speed"]["against"].as_str().unwrap().starts_with("`wave` as `"));
    sandbox.ok(&format!("{fit} --threads 1 -o again && cmp m again"));

    sandbox.write("x.csv", "x,n\n1.25,3\n0.5,1\n5,2\n1,7\n0.05,1\n").ok("turaco predict m --inputs x.csv -o alone.csv");
    assert_eq!(sandbox.cells("alone.csv", "flag"), ["", "", "outside-domain", "outside-domain", "unresolved"]);
    assert_eq!(sandbox.cells("alone.csv", "y[0]")[2..], ["", "", ""]);
    sandbox.ok(&format!("head -5 x.csv | turaco predict m --inputs - --original wave.c {FLAGS} -o y.csv"));
    for (y, angle) in sandbox.numbers("y.csv", "y[0]").into_iter().zip([3.75f64, 0.5, 10.0, 7.0]) {
        assert!((y - 2.0 * angle.sin() - 10.0).abs() < 2e-7, "{y} at {angle}");
    }

    assert!(sandbox.json(&format!("turaco eval m --original wave.c {FLAGS}"))["error"].as_f64().unwrap() < 1e-7);
    let shifted = sandbox.json("turaco eval m --original wave.c -I headers -DSHIFT=11");
    assert!(shifted["error"].as_f64().unwrap() > 0.1);
    sandbox.refuses("turaco predict m --inputs x.csv --original wave.c -I headers -DSHIFT=11", "not the function");
    sandbox.refuses("turaco eval m", "--original");
    sandbox.refuses("turaco eval m --original wetbulb.c --function wetbulb", "cannot be the original");
}

#[test]
fn an_export_takes_the_place_of_a_librarys_function() {
    let sandbox = Sandbox::new();
    sandbox.ok("cc -O2 -shared -fPIC wetbulb.c -lm -o libair.so");
    sandbox.ok("turaco fit libair.so --function 'double wetbulb(double t, double h, double p)' -o m \
                --domain t=5..50 --domain h=0.1..1 --domain p=101325 && turaco export m --to c -o fast.c");
    sandbox.write(
        "main.c",
        "#include <math.h>\n#include \"fast.h\"\ndouble wetbulb(double, double, double);
         int main(void) { return !(fabs(wetbulb_fast(20, 0.5, 101325) - 13.78) < 0.02
                                   && wetbulb_fast(20, 0.5, 9e4) == wetbulb(20, 0.5, 9e4)); }",
    );
    sandbox.ok("cc main.c fast.c wetbulb.c -lm -o main && ./main && turaco export m --to c -o fast.c");
    sandbox.write("mine.h", "int mine;\n").ok("turaco export m --to c -o mine.c");
    assert_eq!(sandbox.read("mine.h"), "int mine;\n");
}

#[test]
fn a_budget_learns_a_c_function_from_that_many_labels() {
    let sandbox = with_wave();
    let result = sandbox.json(&format!("turaco fit wave.c {FLAGS} --domain x=0.2..2 --domain n=2 --budget 30 -o m"));
    assert!(result["labels"].as_u64().unwrap() <= 30);
    assert!(sandbox.json(&format!("turaco eval m --original wave.c {FLAGS}"))["error"].as_f64().unwrap() < 1e-3);
}

#[test]
fn mistakes_are_named() {
    let sandbox = with_wave();
    let cases = [
        ("fit wave.c", "gain.h"),
        ("fit wave.c -I headers -DSHIFT --domain x=0..1", "no range for `n`; give each one, such as --domain n=0..1"),
        ("fit wave.c -I headers -DSHIFT --domain x=0..1 --domain 'n={0.5}'", "an integer takes"),
        ("fit wave.c -I headers -DSHIFT --domain z=0..1", "no input `z`"),
        ("fit wave.c --simulator cat", "gives its own labels"),
        ("fit pipe.t -DN=1", "pipe.t is neither C nor a shader"),
        ("fit wave.cpp", "shared library"),
        ("fit absent.c", "absent.c"),
        ("convert wave.c", "only `fit`"),
    ];
    cases.into_iter().for_each(|(line, cause)| sandbox.refuses(&format!("turaco {line} -o m"), cause));
}

/// Each worker that reaches the function holds a lock on `alive` until it ends.
#[cfg(target_os = "linux")]
#[test]
fn no_worker_outlives_the_command() {
    let source = "#include <fcntl.h>\n#include <sys/file.h>\nvolatile int on = 1;
        double f(double x) { flock(creat(\"alive\", 0600), LOCK_SH); creat(\"began\", 0600); while (on); return x; }";
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let sandbox = Sandbox::new();
        let line = "TMPDIR=$PWD exec turaco fit f.c --domain x=0..1 --timeout 100 -o m";
        let mut fit = sandbox.write("f.c", source).command(line).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while !sandbox.path("began").exists() && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(20));
        }
        sandbox.ok(&format!("test -e began; began=$?; kill -s {signal} {}; exit $began", fit.id()));
        assert_eq!(fit.wait().unwrap().code(), code);
        sandbox.ok("flock --wait 30 alive test ! -e m");
    }
}
