//! Turaco programs that are wrong or too large.

use super::{assert_refused, parse, run};

#[track_caller]
fn check(text: &str, parts: &[&str]) {
    assert_refused(turaco_front::parse(text), parts);
}

#[track_caller]
fn check_body(body: &str, parts: &[&str]) {
    check(&format!("fun (x, v[3]) {{\n{body}\nreturn x; }}"), parts);
}

#[test]
fn an_error_shows_the_line_a_caret_and_advice() {
    let lines = ["unknown name `sped`", "program:2:14", "2 |   return 2 * sped;", "^^^^ did you mean `speed`?"];
    check("fun (speed) {\n  return 2 * sped;\n}", &lines);
}

#[test]
fn names_must_be_known() {
    check_body("y = sqr(x);", &["unknown function `sqr`", "`sqrt`"]);
    check_body("y = v.x;", &["unknown name", "v[0]"]);
    check_body("if (x > 0) { y = 1; }\nx = y;", &["`y` is set on only one side of the branch on line 2"]);
    check_body("repeat (2) { if (x > 0) { break; } y = 1; } x = y;", &["`y` is set on only one side"]);
    check("fun (x, x) { return x; }", &["two parameters are named `x`"]);
    check("fun f(x) { return x; } fun f(x) { return x; }", &["defined twice"]);
    check("fun f(x) { return g(x); } fun g(x) { return f(x); } fun (x) { return x; }", &["recursion"]);
    check("fun f(a) { return a + x; } fun (x) { return f(x); }", &["unknown name `x`"]);
}

#[test]
fn shapes_must_match() {
    check_body("y = v + [1, 2];", &["shape mismatch: a vector of 3 meets a vector of 2"]);
    check_body("y = v[3];", &["index 3 is out of range"]);
    check_body("y = x[0];", &["no components"]);
    check_body("v[x] = 1;", &["an index must be a constant"]);
    check_body("if (v > 0) { skip; }", &["shape mismatch"]);
    check_body("if (x) { skip; }", &["expected a condition"]);
    check_body("if (x > 0) { y = v; } else { y = 0; } x = y;", &["a vector of 3 on one side and a number"]);
    check_body("if (x > 0) { return v; }", &["shape mismatch: the result"]);
    check_body("a, b = v;", &["2 names cannot take a vector of 3"]);
    check_body("y = min(x);", &["`min` takes 2 arguments"]);
    check("fun f(a[2]) { return a; } fun (v[3]) { return f(v); }", &["needs a vector of 2"]);
}

#[test]
fn ranges_must_make_sense() {
    check("fun (x in [1, 0]) { return x; }", &["backwards", "lower end first"]);
    check("fun (x ~ loguniform(0, 1)) { return x; }", &["above 0"]);
    check("fun (x ~ normal(0, -1)) { return x; }", &["deviation"]);
    check("fun (x in {}) { return x; }", &["one or more"]);
    check("fun (x, y in [0, x]) { return x; }", &["a range must be a constant"]);
    check("fun (x[0]) { return x; }", &["at least 1"]);
}

#[test]
fn other_languages_habits_get_advice() {
    check_body("y = x % 2;", &["`%` is not an operator"]);
    check_body("y = x ** 2;", &["`^`"]);
    check_body("y = 2x;", &["`x` does not start a statement"]);
    check_body("if (0 < x < 1) { skip; }", &["do not chain"]);
    check_body("if (x = 1) { skip; }", &["`==`"]);
    check_body("while (x > 1) { skip; }", &["iterate"]);
    check_body("repeat (x) { skip; }", &["must be a constant"]);
    check_body("break;", &["outside any loop"]);
    check_body("### open", &["never ends"]);
    check("fun (x) { y = log(x) + 1 } return y", &["ambiguous", "`ln` or `log1p`"]);
    check("fun (x) { if (x > 0) { return 1; } }", &["without returning"]);
    check("fun (x) { return x;", &["never closed"]);
    check("", &["expected `fun`"]);
}

#[test]
fn programs_past_the_limits_are_refused() {
    check_body("repeat (1e18) { }", &["too large"]);
    check_body("repeat (1e6) { repeat (1e6) { } }", &["too large"]);
    check_body("w[1e15];", &["at most 10000 numbers"]);
    check_body("repeat (100) { v = [v, v]; }", &["at most 10000 numbers"]);
    check_body("repeat (100) { v = [v]; }", &["nest at most"]);
    check("fun (m[1e9][1e9]) { return m; }", &["at most 10000"]);
    check_body(&format!("y = {}x;", "(".repeat(100_000)), &["nest at most 500"]);
    check_body(&format!("y = {}x;", "-".repeat(100_000)), &["nest at most 500"]);
    check_body(&"if (x > 0) {".repeat(100_000), &["nest at most 500"]);
    let helpers = |count: usize, body: &str| -> String {
        let helper =
            |level: usize| format!("fun f{}(x) {{ return {}; }}\n", level + 1, body.replace('#', &level.to_string()));
        "fun f0(x) { return x; }".to_owned() + &(0..count).map(helper).collect::<String>()
    };
    check(&helpers(60, "f#(x) + f#(x)"), &["too large"]);
    check(&helpers(5000, "f#(x)"), &["nest at most 2000"]);
}

#[test]
fn long_programs_are_not_deep() {
    let sum = parse(&format!("fun (x) {{ return x{}; }}", " + x".repeat(99_999)));
    assert_eq!(run(&sum, &[1.0]).0, [100_000.0]);
    let arms: String = (0..5000).map(|arm| format!("if (x < {arm}) {{ return {arm}; }} else ")).collect();
    assert_eq!(run(&parse(&format!("fun (x) {{ {arms} {{ return -1; }} }}")), &[4000.5]).0, [4001.0]);
    let step = |n: usize| format!("if (x < {n}) {{ a{} = a{n} + 1; }} else {{ a{0} = a{n}; }}\n", n + 1);
    let text = format!("fun (x) {{ a0 = 0; {} return a33000; }}", (0..33_000).map(step).collect::<String>());
    assert_eq!(run(&parse(&text), &[999.5]).0, [32_000.0]);
}
