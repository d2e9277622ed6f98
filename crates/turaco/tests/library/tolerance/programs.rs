//! What reading the source adds.

use turaco::Rows;

use super::{goal, of_program};

#[test]
fn a_peak_that_samples_would_miss_is_found() {
    let source = "fun (x in [0, 1], y in [0, 1]) {
      return x + y + 0.5 * exp(-((x - 0.31416) ^ 2 + (y - 0.71828) ^ 2) * 1e9);
    }";
    let truth = |x: &[f64]| x[0] + x[1] + 0.5 * (-((x[0] - 0.31416).powi(2) + (x[1] - 0.71828).powi(2)) * 1e9).exp();
    let near =
        (0..900).flat_map(|at| [0.31416 + 1e-5 * f64::from(at % 30 - 15), 0.71828 + 1e-5 * f64::from(at / 30 - 15)]);
    assert!(of_program(source, &goal(1e-4)).holds(&truth, &near.collect::<Vec<_>>()) < 1e-3);
}

#[test]
fn a_weak_pole_and_a_rare_branch_are_found() {
    let source = "fun (x in [0, 1]) {
      y = sin(x) + 1e-13 / (x - 0.123456);
      if (x > 0.7 && x < 0.70000001) { y = 5; }
      return y;
    }";
    let truth = |x: &[f64]| if x[0] > 0.7 && x[0] < 0.70000001 { 5.0 } else { x[0].sin() + 1e-13 / (x[0] - 0.123456) };
    let near: Vec<f64> = (3..16).map(|power| 0.123456 + 0.1f64.powi(power)).chain([0.700000005]).collect();
    assert!(of_program(source, &goal(1e-4)).holds(&truth, &near) < 1e-3);
}

#[test]
fn a_small_step_in_a_sliver_is_flagged_or_followed() {
    let at = [0.37700005, 0.6, 0.2];
    let cases = [
        "if (x > 0.377 && x < 0.3770001) { y += 0.5; }",
        "if (x > 0.377) { if (x < 0.3770001) { y += 0.5; } }",
        "if (x > 0.375 && x < 0.38 && z > 0.598 && z < 0.603 && w > 0.198 && w < 0.203) { y += 0.5; }",
        "if (x == 0.37700005) { y += 0.5; }",
        "if (abs(x * x + z - 0.7421290377) < 1e-8) { y += 0.5; }",
        "y += 0.5 * exp(-1e6 * (x - 0.37700005) ^ 2) * exp(-1e6 * (z - 0.6) ^ 2) * exp(-1e6 * (w - 0.2) ^ 2);",
        "y += 0.25 * (tanh(1e9 * (x - 0.377)) - tanh(1e9 * (x - 0.3770001)));",
    ];
    for case in cases {
        let source =
            format!("fun (x in [0, 1], z in [0, 1], w in [0, 1]) {{ y = sin(3 * x + z) * w; {case} return y; }}");
        let program = turaco::parse(&source).unwrap();
        let truth = |x: &[f64]| program.run(&Rows::from_values(x.to_vec(), 3)).unwrap().outputs.row(0)[0];
        assert!((truth(&at) - (3.0 * at[0] + at[1]).sin() * at[2] - 0.5).abs() < 1e-9, "{case}");
        assert!(of_program(&source, &goal(1e-4)).holds(&truth, &at) < 0.01, "{case}");
    }
}

#[test]
fn a_branch_is_kept_where_the_function_breaks_and_dropped_where_it_does_not() {
    let source = |other: &str| {
        format!(
            "fun (x in [0, 1], y in [0, 1]) {{ if (x * x + y < 0.8) {{ z = sin(x + y); }} else {{ z = {other}; }} return z; }}"
        )
    };
    let kept = of_program(&source("3 + x"), &goal(1e-8));
    let truth = |x: &[f64]| if x[0] * x[0] + x[1] < 0.8 { (x[0] + x[1]).sin() } else { 3.0 + x[0] };
    assert_eq!((kept.holds(&truth, &[0.0, 0.8, 0.0, 0.8f64.next_down()]), kept.regions()), (0.0, 2));
    let dropped = of_program(&source("sin(x) * cos(y) + cos(x) * sin(y)"), &goal(1e-8));
    assert_eq!((dropped.holds(&|x| (x[0] + x[1]).sin(), &[]), dropped.regions()), (0.0, 1));
}

#[test]
fn listed_logarithmic_and_fixed_inputs_hold() {
    let source = "fun (x ~ loguniform(1e-6, 1e3), n in {1, 2, 7}, g in {9.81}) { return g * sin(n * ln(x) / 9) + n; }";
    let truth = |x: &[f64]| x[2] * (x[1] * x[0].ln() / 9.0).sin() + x[1];
    assert_eq!(of_program(source, &goal(1e-7)).holds(&truth, &[]), 0.0);
}

#[test]
fn only_rows_that_meet_an_assumption_must_have_a_value() {
    let source = "fun (x in [0, 1], y in [0, 1]) { assume(x > y + 0.1); return ln(x - y); }";
    let truth = |x: &[f64]| if x[0] > x[1] + 0.1 { (x[0] - x[1]).ln() } else { f64::NAN };
    assert!(of_program(source, &goal(1e-6)).holds(&truth, &[]) < 1e-3);
}

#[test]
fn a_constant_is_exact() {
    let stand_in = of_program("fun (x in [0, 1]) { return 0.1 + 0 * x; }", &goal(1e-4));
    assert_eq!(stand_in.holds(&|_| 0.1, &[]), 0.0);
}
