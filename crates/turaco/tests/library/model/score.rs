use turaco_core::Rows;
use turaco_model::{Answer, Truth, assess, evaluate};

use super::{assert_close, imitating, region, sample};

const KINK: &str = "fun (x in [-1, 1]) { if (x < 0) { y = 0; } else { y = x; } return y; }";

fn column(values: &[f64]) -> Rows {
    Rows::from_values(values.to_vec(), 1)
}

#[test]
fn errors_are_in_deviations_and_a_flagged_row_scores_as_the_mean() {
    let mut model = imitating(KINK, "fun (x) { return x; }");
    model.regions = vec![region("r", model.regions[0].answers.clone())];
    // The truths have mean 1 and deviation 2. The program would be right at the first row, which is flagged.
    let score = evaluate(&model, &column(&[-0.5, 0.0, 0.5, 1.0]), &column(&[-1.0, -1.0, 3.0, 3.0])).unwrap();
    assert_close(&[score.overall.error, score.outputs[0].unit], &[(1.0 + 0.5 + 1.25 + 1.0) / 4.0, 2.0], 1e-15);
    let (trained, stray) = (&score.paths[0], &score.paths[1]);
    assert_eq!((trained.path.as_str(), trained.region, trained.errors.rows), ("r", Some(0), 3));
    assert_close(&[trained.errors.rms, trained.errors.worst], &[(2.8125f64 / 3.0).sqrt(), 1.25], 1e-15);
    assert_eq!(trained.errors.worst_input, [0.5]);
    assert_eq!((stray.path.as_str(), stray.region, stray.errors.flagged), ("l", None, 1));
}

#[test]
fn a_blank_true_value_is_passed_over() {
    let model = imitating("fun (x) { return x, x; }", "fun (x) { return x, 2 * x; }");
    let truths = Rows::from_values(vec![-1.0, -1.0, 0.0, f64::NAN, 1.0, 1.0], 2);
    let score = evaluate(&model, &column(&[-1.0, 0.0, 1.0]), &truths).unwrap();
    assert_close(&[score.outputs[0].error, score.outputs[1].error, score.overall.error], &[0.0, 1.0, 1.0 / 3.0], 1e-15);
}

#[test]
fn constant_huge_and_tiny_outputs_give_finite_errors() {
    for (truth, guess, error) in
        [("5", "5", 0.0), ("5", "6", 0.2), ("0", "0.5", 0.5), ("1e200 * x", "2e200 * x", 1.0), ("1e-200 * x", "0", 1.0)]
    {
        let [truth, guess] = [truth, guess].map(|value| format!("fun (x) {{ return {value}; }}"));
        let score = assess(&imitating(&truth, &guess), &column(&[-1.0, 1.0]), None).unwrap().score;
        assert_close(&[score.overall.error, score.overall.rms], &[error; 2], 1e-15);
    }
}

#[test]
fn gradient_error_is_relative_to_the_programs_gradient_in_scaled_inputs() {
    let source = "fun (x in [0, 1000], y in [0, 0.001]) { return 0.003 * x + 4000 * y; }";
    let model = imitating(source, "fun (x, y) { return 0.003 * x + 5000 * y; }");
    let corners = Rows::from_values(vec![0.0, 0.0, 1000.0, 0.001], 2);
    assert_close(&[assess(&model, &corners, None).unwrap().gradient_error.unwrap()], &[0.2], 1e-12);
}

#[test]
fn a_jump_is_reported_only_where_the_program_is_continuous() {
    for (source, jumps) in [(KINK.to_owned(), 1), (KINK.replace("y = 0", "y = 1"), 0)] {
        let mut model = imitating(&source, "fun (x) { return x; }");
        model.regions.push(region("l", vec![Answer::Constant(0.01)]));
        let assessment = assess(&model, &sample(&model.problem, 200, 0), None).unwrap();
        assert_eq!(assessment.jumps.len(), jumps);
        for jump in assessment.jumps {
            assert_eq!(jump.paths, ["l", "r"]);
            assert_close(&[jump.mean * assessment.score.outputs[0].unit, jump.worst_input[0]], &[0.01, 0.0], 1e-12);
        }
    }
}

#[test]
fn the_program_never_judges_a_model_of_outside_labels() {
    let (mut model, rows) = (imitating(KINK, "fun (x) { return x; }"), column(&[-0.5, 0.5]));
    model.truth = Truth::Outside;
    assert!(assess(&model, &rows, None).unwrap_err().to_string().contains("with `data`"));
    let assessment = assess(&model, &rows, Some(&rows)).unwrap();
    assert_eq!((assessment.score.overall.error, assessment.gradient_error), (0.0, None));
    assert_eq!(assessment.speed.program_nanoseconds, None);
}
