//! Shapes, against ones worked out by hand.

use turaco_analysis::shape::shapes;
use turaco_core::program::Path;

fn terms(expression: &str) -> String {
    let source = format!("fun (a in [1, 2], b in [1, 2], c in [1, 2], x, y) {{ return {expression}; }}");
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
