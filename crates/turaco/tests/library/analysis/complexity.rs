//! Complexities against values worked out independently.

use turaco_analysis::{AnalysisOptions, Strategy};

use super::{analyze, analyze_with, assert_close, assert_refused, at_beta, example, parse, shares};

fn about_zero(expression: &str, beta: f64) -> Option<f64> {
    let program = parse(&format!("fun (x, v[2]) {{ return {expression}; }}"));
    analyze_with(&program, &at_beta(beta)).paths[0].complexity
}

#[test]
fn right_values_about_zero() {
    let table = [
        ("x + 1", 1.0, 4.0),
        ("x * x", 2.0, 64.0),
        ("exp(x)", 1.0, 13.826),
        ("exp(x + 2)", 1.0, 754.853),
        ("exp(x * x)", 1.0, 41.429),
        ("log1p(x)", 0.5, 1.0),
        ("1 / (x + 2)", 1.0, 2.25),
        ("sqrt(x + 4)", 1.0, 5.2380),
        ("x * sqrt(x + 4)", 1.0, 6.5363),
        ("x * ln(100)", 1.0, 21.2076),
        ("x / (1 - 0.99)", 1.0, 10000.0),
        ("dot(v, v)", 1.0, 16.0),
        ("x - x", 1.0, 0.0),
        ("sin(x) - sin(x)", 1.0, 0.0),
        ("(x + 1) ^ 2 - x * x - 2 * x", 1.0, 1.0),
        ("(x + v[0]) * (x - v[0])", 1.0, 16.0),
        ("v[0] - v[1]", 1.0, 4.0),
        ("[x, 2 * x]", 1.0, 9.0),
    ];
    for (expression, beta, complexity) in table {
        assert_close(&[about_zero(expression, beta).unwrap()], &[complexity], 4e-5);
    }
    for expression in ["log1p(x)", "ln(x)", "1 / x", "sqrt(x)", "floor(x)", "asin(x)", "exp(exp(9 * x))"] {
        assert_eq!(about_zero(expression, 1.0), None, "{expression}");
    }
}

#[test]
fn a_path_is_expanded_about_its_own_region() {
    // On [1, 3], 1/x is (1/2)·Σ(−u/2)^k: the tilde's slope is 1, and the variation 1/2 gives a spread of 1/√12.
    let program = parse("fun (x in [1, 3]) { return 1 / x; }");
    assert_close(&[analyze(&program).paths[0].complexity.unwrap()], &[12.0], 1e-6);
    // On a logarithmic axis it is exp(−h·u), which converges over any range.
    let program = parse("fun (x ~ loguniform(1, 1e6)) { return 64 / x; }");
    let h = 1e3f64.ln();
    assert_close(&[analyze(&program).paths[0].complexity.unwrap()], &[3.0 * (h * 1e3 / 999.0).powi(2)], 1e-6);
}

#[test]
fn the_reciprocal_of_a_product_converges_where_its_factors_do() {
    // The tilde is 1/(2 − t)²: its slope is 2, and its variation 3/4.
    for expression in ["1 / (x * y)", "1 / x ^ 2", "(x * y) ^ -1", "1 / sqrt(x ^ 3 * y)"] {
        let program = parse(&format!("fun (x in [1, 3], y in [1, 3]) {{ return {expression}; }}"));
        assert_close(&[analyze(&program).paths[0].complexity.unwrap()], &[64.0 / 3.0], 1e-6);
    }
}

#[test]
fn units_and_offsets_change_nothing() {
    let complexities = |low: f64, unit: f64, output: &str| {
        let text = format!(
            "fun (t in [{low}, {}]) {{
               x = (t - {low}) / {unit};
               if (x < 1) {{ y = exp(x); }} else {{ y = 1 / x + sin(2 * x); }}
               return {output};
             }}",
            low + 3.0 * unit
        );
        analyze(&parse(&text)).paths.iter().map(|info| info.complexity.unwrap()).collect::<Vec<_>>()
    };
    assert_close(&complexities(5e-9, 1e-9, "1e12 * y"), &complexities(0.0, 1.0, "y"), 1e-6);
    assert_close(&complexities(1e6, 1e3, "y + 273"), &complexities(0.0, 1.0, "y"), 1e-6);
}

#[test]
fn divergence_names_its_expression_and_leaves_a_usable_plan() {
    let program = parse("fun (x) {\n if (x > 0) { y = 2 * sqrt(x) + 1; } else { y = x; }\n return y;\n}");
    let analysis = analyze(&program);
    let cause = analysis.paths[0].divergence.unwrap().describe(&program.source);
    assert!(cause.contains("`sqrt(x)` on line 2"), "{cause}");
    let shares = shares(&analysis.shares(Strategy::Optimal));
    assert!(shares[0] > 0.5 && shares[0] < 0.8, "{shares:?}");
}

#[test]
fn a_nearly_divergent_path_does_not_starve_the_others() {
    let program = parse("fun (x) { if (x > 0) { y = 1 / (x + 1e-7); } else { y = x; } return y; }");
    let shares = shares(&analyze(&program).shares(Strategy::Optimal));
    assert!(shares[0] > 0.5 && shares[1] > 0.09, "{shares:?}");
}

#[test]
fn the_laminar_path_of_the_pipe_is_bounded() {
    let analysis = analyze(&example("pipe.t"));
    assert!(analysis.paths[0].complexity.is_some());
    assert_close(&[analysis.paths[0].region[0].0, analysis.paths[0].region[0].1], &[500.0, 2300.0], 1e-12);
}

#[test]
fn options_out_of_range_are_refused() {
    let program = example("luminance.t");
    assert_refused(&program, &at_beta(0.0), "`beta` must be a positive number");
    assert_refused(&program, &AnalysisOptions { published: true, ..Default::default() }, "need `beta`");
    assert_refused(&program, &AnalysisOptions { delta: Some(1.0), ..Default::default() }, "delta");
}
