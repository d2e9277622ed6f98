//! Shapes, against ones worked out by hand.

use turaco_analysis::shape::shapes;
use turaco_core::program::Path;

fn terms(expression: &str) -> String {
    let source = format!(
        "fun (a in [1, 2], b in [1, 2], c in [1, 2], x, y, t in [0, 2 * pi], u in [-9, 9]) {{ return {expression}; }}"
    );
    let mut terms = shapes(&turaco_front::parse(&source).unwrap(), &[Path::default()]).remove(0).remove(0).terms;
    terms.sort();
    terms.join(" + ")
}

#[test]
fn terms_and_degrees() {
    let cases = [
        ("7 * ln(3)", "constant"),
        ("2*x + 3*y", "x + y"),
        ("(x + 1) * (2 - x) * y", "y*p2(x)"),
        ("(x + 1)^5", "f(x)"),
        ("64 * sqrt(b) / a", "a^-1*b^0.5"),
        ("a^0.7", "f(a)"),
        ("y * sin(x) + a", "a + y*f(x)"),
        ("exp(a * b / c)", "f(a*b*c^-1)"),
        ("1 / (a + 2*b)", "a^-1*f(a*b^-1)"),
        ("sqrt(x*x + y*y)", "f(x^2, y^2)"),
        ("ln(a * b) * x", "x*p1(ln(a*b))"),
        ("sin(a * b) * cos(a / b)", "f(a, b)"),
    ];
    for (expression, expected) in cases {
        assert_eq!(terms(expression), expected, "{expression}");
    }
}

#[test]
fn an_unknown_is_any_function_of_its_arguments() {
    let cases = [
        ("x * unknown(a / b) + unknown(c)", "f(c) + x*f(a*b^-1)"),
        ("unknown([a, x], 2 * y)", "f(a, x, y)"),
        ("unknown(x) - unknown(x)", "f(x)"),
        ("unknown() * x + unknown(3)", "p1(x)"),
        ("unknown(x + 2 * y, a)", "f(a, [x + 2 * y])"),
        ("unknown(a * unknown(x))", "f(a, x)"),
        ("unknown(t)", "f(t)"),
    ];
    for (expression, expected) in cases {
        assert_eq!(terms(expression), expected, "{expression}");
    }
}

#[test]
fn an_angle_is_read_as_its_sine_and_cosine() {
    let cases = [
        ("a * sin(t)", "a*f(sin(t), cos(t))"),
        ("exp(cos(3 * t + 0.4)) + cos(-t * 2)", "f(sin(t), cos(t))"),
        ("sin(t - 0.7 * x)", "f(x, sin(t), cos(t))"),
        ("sin(t + sin(t))", "f(sin(t), cos(t))"),
        ("sin(t - u / 2)", "f(u, sin(t), cos(t))"),
        ("sin(1.5 * t)", "f(t)"),
        ("sin(t) + t", "f(t)"),
        ("sin(t * a)", "f(a*t)"),
        ("sin(t * t)", "f(t)"),
        ("sin(x)", "f(x)"),
    ];
    for (expression, expected) in cases {
        assert_eq!(terms(expression).replace(" + t", ""), expected, "{expression}");
    }
}

#[test]
fn a_very_long_sum_is_any_function_of_what_it_reads() {
    let program = turaco_front::parse("fun (unread, v[9999]) { return dot(v, v); }").unwrap();
    let shape = shapes(&program, &[Path::default()]).remove(0).remove(0);
    assert_eq!((shape.terms.len(), &shape.inputs[..]), (1, &program.input_names()[1..]));
}

#[test]
fn paths_with_one_trace_share_a_function() {
    let source =
        "fun (x, y) { if (x < 0) { p = y; } else { p = 2*y; } if (y < 0) { q = 1; } else { q = x; } return p, q; }";
    let paths = ["ll", "lr", "rl"].map(|path| Path::parse(path).unwrap());
    let found = shapes(&turaco_front::parse(source).unwrap(), &paths);
    let functions: Vec<Vec<usize>> =
        found.iter().map(|path| path.iter().map(|output| output.function).collect()).collect();
    assert_eq!(functions, [[0, 1], [0, 2], [3, 1]]);
    assert_eq!(found[1][1].inputs, ["x"]);
}
