//! What Turaco programs mean.

use std::f64::consts::{LN_2, PI};
use std::sync::Mutex;

use turaco_core::Monitor;
use turaco_core::program::Distribution;

use super::{assert_close, assert_refused, parse, run};

#[track_caller]
fn check(text: &str, row: &[f64], outputs: &[f64], path: &str) {
    let actual = run(&parse(text), row);
    assert_close(&actual.0, outputs, 1e-14);
    assert_eq!(actual.1, path);
}

#[track_caller]
fn check_at(x: f64, expression: &str, outputs: &[f64], path: &str) {
    check(&format!("fun (x) {{ return {expression}; }}"), &[x], outputs, path);
}

#[test]
fn operators_bind_as_in_mathematics() {
    check_at(3.0, "-x ^ 2, -2 ^ 2, (-2) ^ 2, 2 ^ x ^ 2, 2 ^ -1 * x", &[-9.0, -4.0, 4.0, 512.0, 1.5], "");
    check_at(3.0, "1 - x - 1, 12 / x / 2, 1 + x * 2 - 1, x * -x, +x, 1e1 - .5 - 2.", &[-3., 2., 6., -9., 3., 7.5], "");
    check_at(3.0, "x > 5 && x > 6 || x == 3 ? 1 : 2, !(x != 3) ? 1 : 2", &[1.0, 1.0], "ll");
}

#[test]
fn functions_have_their_usual_values() {
    check_at(2.0, "log(x), ln(x), log1p(1), recip(x), pow(x, 3), floor(-x / 4)", &[LN_2, LN_2, LN_2, 0.5, 8., -1.], "");
    check_at(2.0, "atan2(x, 0), arcsin(1), arccos(-1), pi", &[PI / 2.0, PI / 2.0, PI, PI], "");
    check_at(3.0, "dot([x, 1], [2, 5]), length([x, 4]), normalize([x, 4])", &[11.0, 5.0, 0.6, 0.8], "");
    check_at(3.0, "cross([1, 2, x], [4, 5, 6]), mix([0, 4], 8, 1 / 4)", &[-3.0, 6.0, -3.0, 2.0, 5.0], "");
}

#[test]
fn branch_functions_add_letters_and_ties_take_else() {
    check_at(-2.0, "abs([x, -x, 0 * x])", &[2.0, 2.0, 0.0], "lrr");
    check_at(1.0, "min(x, 2), min(x, 1), max(x, 0), max(x, 1)", &[1.0; 4], "lrlr");
    check_at(0.5, "clamp([x - 1, x, x + 1], 0, 1)", &[0.0, 0.5, 1.0], "rllllr");
    check_at(1.0, "step(2, x), step(1, x), smoothstep(0, 4, x)", &[0.0, 1.0, 0.15625], "lrll");
    check("fun (x) { iterate i from 0 to 3 { if (i > 0) { x += [1, 2][i - 1]; } } return x; }", &[0.], &[3.], "rll");
}

#[test]
fn vectors_are_values() {
    check("fun (v[2]) { w = v; w[0] = 9; return v, w; }", &[1.0, 2.0], &[1.0, 2.0, 9.0, 2.0], "");
    check("fun (m[2][2]) { m[1][0] *= 2; m = m[1] + m[0][1]; return m; }", &[1., 2., 3., 4.], &[8., 6.], "");
    check("fun (x) { m[2][2]; m[0][1] = x; return m + 1; }", &[5.0], &[1.0, 6.0, 1.0, 1.0], "");
    check("fun (x, z) { x, z = z, x; return [x, z] * 2; }", &[1.0, 2.0], &[4.0, 2.0], "");
}

#[test]
fn function_names_and_loop_words_stay_usable_as_variables() {
    check("fun (sin, to) { pi = 3; max = max(sin, to); print = 1; return max * pi + print; }", &[1., 2.], &[7.], "r");
}

#[test]
fn helpers_return_early_and_loops_break() {
    let text = "fun first(x) { iterate i from 0 to 4 { if (i == 1) { continue; } if (x < i) { return i; } \
                if (x > 10) { break; } } return -1; } fun (x) { y = first(x); return abs(y); }";
    check(text, &[-1.0], &[0.0], "rlr");
    check(text, &[1.5], &[2.0], "rrrlrlr");
    check(text, &[11.0], &[1.0], "rrll");
    check(text, &[5.0], &[1.0], "rrrlrrrrrrl");
}

#[test]
fn a_domain_error_counts_only_where_it_is_reached() {
    check("fun (x) { if (x > 0) { y = sqrt(x); } else { y = 3 * x; } return y; }", &[-2.0], &[-6.0], "r");
    check_at(-2.0, "x > 0 && abs(sqrt(x)) > 1 ? 1 : 2, x < 0 || ln(x) > 0 ? 3 : 4", &[2.0, 3.0], "rrl");
    let rows = turaco_core::Rows::from_values(vec![-2.0], 1);
    let message = parse("fun (x) { return 1 + sqrt(x + 1); }").run(&rows).unwrap_err().to_string();
    assert!(message.contains("`sqrt(x + 1)`") && message.contains("x=-2"), "{message}");
}

#[test]
fn the_papers_form_is_read_unchanged() {
    let text = "% a comment\nfun (x[1], v[2]) {\n y := add(mul(x[0], 2), neg(1)) % not here\n} return y";
    assert_refused(turaco_front::parse(text), &["`%` is not an operator"]);
    let text = "% a comment\nfun (x[1], v[2]) { % and here\n y := add(mul(x[0], 2), neg(1))\n print(y)\n \
                if (y > -1) { skip } else { y = 0; }\n z = (log(y), div(v[1], inv(4)))\n} return (z, y)";
    check(text, &[1.0, 0.0, 2.0], &[LN_2, 8.0, 1.0], "l");
    assert_eq!(parse(text).input_names(), ["x", "v[0]", "v[1]"]);
    check("fun (a, b) { a *= 2; } return a + ln(b);", &[1.0, 2.0], &[2.0 + LN_2], "");
}

#[test]
fn the_later_form_is_read_unchanged() {
    let text = "### two\nlines ###\nfun(x, u[1]) { v[2]; v[0] = sqrt{>=4}(x) /{>=1} u[0]; \
                v[1] = x {>=0} ^ {>=0} (log{>=1, 2}(2) * 0); return v[0], v[1]; }";
    check(text, &[9.0, 2.0], &[1.5, 1.0], "");
}

#[test]
fn outputs_are_named_after_their_variables() {
    let names = |text: &str| parse(text).output_names();
    assert_eq!(names("fun (x, v[2]) { y = x; return y, v * y, x, y; }"), ["y", "out1[0]", "out1[1]", "x_out", "out3"]);
    assert_eq!(names("fun (v[2]) { return v; }"), ["v_out[0]", "v_out[1]"]);
    assert_eq!(names("fun (x) { path = x; x_out = 1; return x_out, x, path; }"), ["x_out", "x_out_out", "path_out"]);
}

fn distributions(program: &turaco_core::Program) -> Vec<Distribution> {
    program.inputs.iter().map(|input| input.distribution.clone()).collect()
}

#[test]
fn ranges_are_declared_and_overridden() {
    use Distribution::{Choice, LogUniform, Normal, Uniform};
    let mut program =
        parse("fun (x, v[2] in [0, 2 * pi], re ~ loguniform(5, 1e8), t ~ normal(3, 2), k in {2, 0}) { return x; }");
    let turn = Uniform { low: 0.0, high: 2.0 * PI };
    let tail = [LogUniform { low: 5.0, high: 1e8 }, Normal { mean: 3.0, deviation: 2.0 }, Choice(vec![0.0, 2.0])];
    assert_eq!(distributions(&program), [&[Distribution::DEFAULT, turn.clone(), turn][..], &tail].concat());
    for setting in ["x=normal(0, 1)", "v=-2..-1", "v_1=0.5", "re=1..10", "t={3,1}", "k=[0, 9]"] {
        let (name, domain) = setting.split_once('=').unwrap();
        program.set_domain(name, domain).unwrap();
    }
    let head = [Normal { mean: 0.0, deviation: 1.0 }, Uniform { low: -2.0, high: -1.0 }, Choice(vec![0.5])];
    let tail = [LogUniform { low: 1.0, high: 10.0 }, Choice(vec![1.0, 3.0]), Uniform { low: 0.0, high: 9.0 }];
    assert_eq!(distributions(&program), [head, tail].concat());
    for (domain, cause) in [("1..0", "backwards"), ("-1e308..1e308", "not finite"), ("normal(1, 0)", "deviation")] {
        assert_refused(program.set_domain("x", domain).map(|()| program.clone()), &[cause]);
    }
}

#[test]
fn the_side_file_is_used_and_noted() {
    struct Notes(Mutex<String>);
    impl Monitor for Notes {
        fn note(&self, text: &str) {
            self.0.lock().unwrap().push_str(text);
        }
    }
    let (folder, notes) = (tempfile::tempdir().unwrap(), Notes(Mutex::default()));
    let load = |yaml: &str| {
        std::fs::write(folder.path().join("huber.n"), "\u{feff}fun (x, y) {\r\n return abs(x) + y;\r\n}").unwrap();
        std::fs::write(folder.path().join("huber.n.yaml"), yaml).unwrap();
        turaco_front::load(&folder.path().join("huber.n"), None, &notes)
    };
    let yaml = "program: codes/huber.n\nillegal_paths: [rr]\ndomains:\n  y: [0, 1e2]\n  gone: [0, 1]\nbeta: 1\n\
                distribution:\n  l: 1\n  r: 2.5\n";
    let program = load(yaml).unwrap();
    assert_eq!(distributions(&program), [Distribution::DEFAULT, Distribution::Uniform { low: 0.0, high: 100.0 }]);
    assert_eq!((program.presets.beta, program.presets.illegal_paths[0].as_str()), (Some(1.0), "rr"));
    assert_eq!(program.presets.frequencies.iter().map(|(_, weight)| *weight).collect::<Vec<_>>(), [1.0, 2.5]);
    let noted = notes.0.lock().unwrap().clone();
    assert!(noted.contains("huber.n.yaml") && noted.contains("`gone`"), "{noted}");
    let quoted = load("beta: \"1\"\ndomains: {y: ['0', \"1e2\"]}\ndistribution: {l: '1', r: 2.5}\nillegal_paths: [rr]");
    assert!(quoted.is_ok_and(|quoted| quoted.presets == program.presets && quoted.inputs == program.inputs));
    assert_refused(load("beta: wide"), &["huber.n.yaml", "`wide` is not a number"]);
    assert_eq!(load("# nothing yet\n").unwrap().presets.beta, None);
    assert_refused(load("domains: {x: [1, 0]}"), &["huber.n.yaml", "backwards"]);
    assert_refused(load("domain: {x: [0, 1]}"), &["unknown key `domain`"]);
    assert_refused(load("distribution: {lx: 1}"), &["`lx` is not a path"]);
}
