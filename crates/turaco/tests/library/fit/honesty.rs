//! A model knows nothing of the outputs but what the labels told it.

use turaco_learn::fit::{FitOptions, TableLabels};

use super::{Case, Function, budget};

#[test]
fn routing_on_the_answer_does_not_leak_it() {
    // Twelve labels cannot describe this function, so a small error could only come from reading the routing's value.
    let wiggle = "y = sin(9*a*b + 5*a) * cos(7*b + 3*c) + sin(8*c*a);";
    for ending in
        ["return clamp(y, -5, 5);", "if (y > 9) { y = 9; } return 2*y + 1;", "if (y > 9) { y = 9; } return y + a;"]
    {
        let error = Case::new(&format!("fun (a, b, c) {{ {wiggle} {ending} }}")).error(12);
        assert!(error > 0.2, "{ending}: {error}");
    }
}

#[test]
fn the_programs_coefficients_do_not_reach_the_model() {
    let source = |[a, b, c]: [f64; 3]| {
        format!(
            "fun (x in [1, 2], y) {{ if (y > 0) {{ z = {a} * x^{b} * y; }} else {{ z = sin({c} * x) + y; }} return z; }}"
        )
    };
    let truth = |x: &[f64]| if x[1] > 0.0 { 1.5 * x[0].powf(0.3) * x[1] } else { (2.2 * x[0]).sin() + x[1] };
    let own = Case::new(&source([1.5, 0.3, 2.2]));
    let table = own.simulate(30, truth);
    let answers = [own, Case::new(&source([-40.0, 1.7, 0.1]))].map(|case| {
        let options = FitOptions { shape_only: true, ..FitOptions::default() };
        let fit = case.try_fit(&mut TableLabels::new(&table.inputs, &table.outputs).unwrap(), &options).unwrap();
        assert!(!fit.summary.reads_program);
        [[1.3, 0.4], [1.8, -0.7]].map(|row| super::predict(&fit, &row).outputs.values()[0])
    });
    assert_eq!(answers[0], answers[1]);
}

#[test]
fn a_simulator_is_never_asked_twice_for_a_row() {
    let (case, mut seen) = (Case::example("luminance"), Vec::new());
    let mut simulator = Function(
        |x: &[f64]| {
            seen.push(x.to_vec());
            x[0] * x[1]
        },
        0,
    );
    case.try_fit(&mut simulator, &budget(80)).unwrap();
    seen.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert!(seen.windows(2).all(|pair| pair[0] != pair[1]));
}
