//! Past each limit the refusal names it, and fits in 2 GB. Full disks and closed pipes are no panic.

use turaco_core::limits;

use crate::sandbox::Sandbox;

/// Each thread reserves address space, which is what `ulimit -v` counts, so their number is fixed.
#[track_caller]
fn refuses(sandbox: &Sandbox, arguments: &str, cause: &str) {
    let cap = if cfg!(target_os = "linux") { "ulimit -v 2000000; " } else { "" };
    sandbox.refuses(&format!("{cap}RAYON_NUM_THREADS=2 turaco {arguments}"), cause);
}

#[test]
fn a_program_past_a_limit_is_refused() {
    let body = |text: &str| format!("fun (x) {{ {text} return x; }}");
    let helper = |level: usize| format!("fun f{}(x) {{ return f{level}(x); }}\n", level + 1);
    let doubling = |level: usize| format!("#define A{} A{level}, A{level}\n", level + 1);
    let cases = [
        ("t", " ".repeat(limits::SOURCE_BYTES + 1), "the limit is 32 MiB"),
        ("t", body(&"x=x+x*x;".repeat(limits::SOURCE_BYTES / 9)), "3000000 words and symbols"),
        ("t", body(&format!("y = {}x;", "(".repeat(limits::NESTING + 1))), "nest at most 500"),
        ("fpcore", "(".repeat(limits::NESTING + 1), "nest at most 500"),
        ("t", "fun f0(x) { return x; }".to_owned() + &(0..2000).map(helper).collect::<String>(), "nest at most 2000"),
        ("t", body("v[10001];"), "at most 10000 numbers"),
        ("t", "fun (a[10000], x) { return x; }".to_owned(), "at most 10000 input numbers"),
        ("t", body("repeat (17) { x = [x]; }"), "nest at most 16"),
        ("t", body("v[10000]; v += x; repeat (2000000) { x = sin(x); }"), "too large to unroll"),
        ("t", body("repeat (12000001) { }"), "2000000 operations and 12000000 steps"),
        ("t", body("repeat (10002) { if (x > 5) { break; } x = sin(x); }"), "more than 10000 turns"),
        ("py", format!("def f(x): return x{}", "+x".repeat(50_000)), "at most 100000 bytes"),
        ("wgsl", format!("fn f() {{ {} }}", "x=x;".repeat(250_000)), "1000000 tokens"),
        ("glsl", (0..20).map(doubling).collect::<String>() + "float f(float x) { return A20; }", "1000000 tokens"),
    ];
    let sandbox = Sandbox::new();
    for (extension, text, cause) in cases {
        refuses(sandbox.write(&format!("p.{extension}"), text), &format!("run p.{extension} x=1"), cause);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_at_the_limit_of_inputs_is_fitted_judged_and_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("p.t", format!("fun (v[{}]) {{ return dot(v, v); }}", limits::VECTOR_WIDTH));
    for arguments in ["fit p.t --budget 100 -o m", "eval m", "export m --to c -o m.c"] {
        sandbox.ok(&format!("ulimit -v 2000000; RAYON_NUM_THREADS=2 turaco {arguments}"));
    }
}

#[test]
fn a_loop_with_a_constant_test_is_not_taken_for_an_open_one() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("p.glsl", "float f(float x) { for (int i = 0; i < 20000; i++) { x += 1.; } return x; }"),
        ("p.wgsl", "fn f(x: f32) -> f32 { var y = x; for (var i = 0; i < 20000; i++) { y += 1.; } return y; }"),
        ("p.py", "def f(x):\n i = 0\n while i < 20000: i, x = i + 1, x + 1\n return x"),
        ("p.fpcore", "(FPCore (x) (while (< i 20000) ([i 0 (+ i 1)] [x x (+ x 1)]) x))"),
    ] {
        assert_eq!(sandbox.write(name, text).json(&format!("turaco run {name} x=1"))["outputs"][0], 20001.0);
    }
}

#[test]
fn an_option_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco fit pipe.t --budget 10 -o m");
    for (arguments, cause) in [
        ("analyze pipe.t --budget 10000001", "10000000"),
        ("sample pipe.t --budget 10000001 -o d.csv", "10000000"),
        ("fit pipe.t --budget 10000001 -o m", "10000000"),
        ("compare pipe.t --budgets 10000001 -o c", "10000000"),
        ("compare pipe.t --budgets 10 --trials 100001 -o c", "100000 fits"),
        ("eval m --rows 10000001", "10000000"),
        ("fit pipe.t --budget 10 --hidden 65537 -o m", "65536"),
        ("fit pipe.t --budget 10 --threads 1025 -o m", "1024"),
        ("fit pipe.t --budget 10 --simulator cat --jobs 1025 -o m", "1024"),
    ] {
        refuses(&sandbox, arguments, cause);
    }
}

#[test]
fn a_file_past_a_limit_is_refused_even_if_it_never_ends() {
    let sandbox = Sandbox::new();
    refuses(&sandbox, "run /dev/zero x=1", "32 MiB");
    refuses(&sandbox, "run pipe.t --inputs /dev/zero", "line 1 is over 16 MiB");
    refuses(&sandbox, "eval /dev/zero", "at most 256 MiB");
    let table = |titles: u64| "title\n".repeat(titles as usize) + "reynolds,roughness\n1000,0.001\n";
    sandbox.write("x.csv", table(limits::TABLE_TITLE_LINES - 1)).ok("turaco run pipe.t --inputs x.csv");
    refuses(sandbox.write("x.csv", table(limits::TABLE_TITLE_LINES)), "run pipe.t --inputs x.csv", "no columns");
}

#[test]
#[cfg(target_os = "linux")]
fn each_command_survives_a_full_disk_and_a_closed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.ok("turaco fit pipe.t --budget 10 -o m && turaco sample pipe.t --budget 10 -o d.csv");
    let writing =
        ["sample pipe.t --budget 10", "fit pipe.t --budget 10", "predict m --inputs d.csv", "export m --to c"];
    for arguments in writing {
        sandbox.refuses(&format!("turaco {arguments} -o /dev/full"), "No space left");
        sandbox.ok(&format!("turaco {arguments} -o out 2> /dev/full"));
    }
    let printing = ["analyze pipe.t", "eval m", "eval m --json", "convert kepler.fpcore", "completions zsh"];
    for arguments in printing.map(str::to_owned).into_iter().chain(writing.map(|start| format!("{start} -o -"))) {
        sandbox.refuses(&format!("turaco {arguments} > /dev/full"), "No space left");
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let output = sandbox.command(&format!("turaco {arguments} --quiet")).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
}
