//! Guards and intervals.

use turaco_core::graph::NodeId;
use turaco_core::program::Bounds;
use turaco_core::{ErrorKind, Rows};
use turaco_model::{Answer, Flag, Guarantee, Interval, IntervalPredictor, Model, Predictor, Request, Truth, assess};

use super::{assert_close, doubtful, imitating};

const NAN: f64 = f64::NAN;
/// Answered twice, without data, failing, untrained, and outside the domain though a guard holds.
const ROWS: [f64; 6] = [-0.5, 0.5, 0.55, 0.9, -1.0, 2.0];

fn column(values: &[f64]) -> Rows {
    Rows::from_values(values.to_vec(), 1)
}

fn interval(model: &Model, rows: &[f64], level: f64, extrapolate: bool) -> turaco_core::Result<Interval> {
    let prediction = Predictor::new(model)?.predict_values(rows, Request { extrapolate, ..Request::default() })?;
    IntervalPredictor::new(model)?.around(&column(rows), &prediction, level)
}

#[test]
fn a_guarded_row_is_flagged_and_guessed_only_on_request() {
    use Flag::{NoData, OutsideDomain, SimulatorFails, UntrainedPath};
    let cases = [
        (Truth::Outside, false, [-5.0, 5.0, NAN, NAN, NAN, NAN]),
        (Truth::Outside, true, [-5.0, 5.0, 5.5, 6.0, -10.0, 6.0]),
        (Truth::Program, false, [-5.0, 5.0, 1.65, 2.7, -3.0, 6.0]),
        (Truth::Program, true, [-5.0, 5.0, 5.5, 6.0, -3.0, 6.0]),
    ];
    for (truth, extrapolate, outputs) in cases {
        let predictor = Predictor::new(&doubtful(truth)).unwrap();
        let prediction = predictor.predict_values(&ROWS, Request { extrapolate, ..Request::default() }).unwrap();
        let flags = [None, None, Some(NoData), Some(SimulatorFails), Some(UntrainedPath), Some(OutsideDomain)];
        assert_eq!(prediction.flags, flags);
        assert_close(prediction.outputs.values(), &outputs, 1e-15);
        assert_eq!(ROWS.map(|x| predictor.predict_row(&[x], &mut [0.0], extrapolate).unwrap()), flags);
    }
}

#[test]
fn a_guard_holds_where_nothing_is_routed_and_it_alone_adds_to_the_cost() {
    let mut model = doubtful(Truth::Outside);
    model.regions.pop();
    model.intervals.as_mut().unwrap().deviations.pop();
    assert_eq!(Predictor::new(&model).unwrap().predict_row(&[0.6], &mut [0.0], false).unwrap(), Some(Flag::NoData));
    let plain = Model { guards: Vec::new(), intervals: None, ..model.clone() };
    // Each guard is a comparison and a choice.
    assert_eq!(model.cost().unwrap(), plain.cost().unwrap() + 4);
}

#[test]
fn an_interval_follows_the_deviation_the_level_and_the_bounds() {
    // The errors are logistic, so the share 0.5 lies within ln 3, and 0.95 within ln 39.
    let (usual, half) = (1.959963984540054, 1.959963984540054 * 3f64.ln() / 39f64.ln());
    let check = |truth, level, extrapolate, low: [f64; 6], high: [f64; 6]| {
        let interval = interval(&doubtful(truth), &ROWS, level, extrapolate).unwrap();
        assert_close(interval.low.values(), &low, 1e-14);
        assert_close(interval.high.values(), &high, 1e-14);
    };
    let (low, high) = ([-5.0, 5.0].map(|y| y - half / 4.0), [-5.0, 5.0].map(|y| y + half / 4.0));
    check(Truth::Outside, 0.5, false, [low[0], low[1], NAN, NAN, NAN, NAN], [high[0], high[1], NAN, NAN, NAN, NAN]);
    check(Truth::Program, 0.5, false, [low[0], low[1], 1.65, 2.7, -3.0, 6.0], [high[0], high[1], 1.65, 2.7, -3.0, 6.0]);
    // Nothing is known of the guess on the untrained path.
    let low =
        [-5.0 - usual / 4.0, 5.0 - usual / 4.0, 5.5 - usual * 0.3025, 6.0 - usual * 0.81, -12.0, 6.0 - usual * 4.0];
    check(Truth::Outside, 0.95, true, low, [-5.0 + usual / 4.0, 5.0 + usual / 4.0, 6.0, 6.0, 6.0, 6.0]);
}

#[test]
fn a_stand_in_has_its_tolerance_at_any_level_and_an_old_model_has_no_interval() {
    let mut model = imitating("fun (x) { return 4 * x; }", "fun (x) { return 3 * x; }");
    assert!(interval(&model, &[0.5], 0.95, false).unwrap_err().to_string().contains("has no intervals"));
    for (units, level, half) in [(Some(vec![2.0]), 0.1, 0.5), (Some(vec![2.0]), 0.999, 0.5), (None, 0.95, 0.5)] {
        let (error, worst, unresolved, arguments) = Default::default();
        model.guarantee = Some(Guarantee {
            tolerance: 0.25,
            units,
            single: false,
            error,
            worst,
            checked_rows: 1,
            unresolved,
            seed: 0,
            arguments,
        });
        let Interval { low, high } = interval(&model, &[0.5, 2.0], level, true).unwrap();
        assert_eq!([low.values(), high.values()], [[1.5 - half, f64::NEG_INFINITY], [1.5 + half, f64::INFINITY]]);
    }
    for level in [0.0, 1.0, 95.0, NAN] {
        assert_eq!(interval(&model, &[0.5], level, false).unwrap_err().kind(), ErrorKind::Options);
    }
}

#[test]
fn a_guarded_row_is_scored_by_the_guess_and_left_out_of_the_coverage() {
    // The first interval is -5 ± 0.49, and the second 5 ± 0.49.
    let (rows, truths) = (column(&ROWS[..4]), column(&[-5.4, 4.4, 5.5, 6.0]));
    let assessment = assess(&doubtful(Truth::Outside), &rows, Some(&truths)).unwrap();
    assert_eq!((assessment.score.overall.flagged, assessment.coverage), (2, Some(0.5)));
    assert_close(&[assessment.score.overall.error * assessment.score.outputs[0].unit], &[0.25], 1e-14);
}

#[test]
fn corrupt_guards_intervals_and_bounds_are_refused() {
    let flaws: [fn(&mut Model); 10] = [
        |model| model.guards[0].condition = NodeId(u32::MAX),
        |model| model.guards[0].condition = model.networks[0].inputs[0],
        |model| model.guards[0].flag = Flag::OutsideDomain,
        |model| drop(model.intervals.as_mut().unwrap().deviations.pop()),
        |model| model.intervals.as_mut().unwrap().deviations[0].push(Answer::Constant(1.0)),
        |model| model.intervals.as_mut().unwrap().deviations[0][0] = Answer::Network { network: 2, output: 0 },
        |model| model.intervals.as_mut().unwrap().tails.clear(),
        |model| model.intervals.as_mut().unwrap().tails[0] = -1e6,
        |model| model.problem.outputs[0].bounds = Bounds { low: Some(1.0), high: Some(0.0) },
        |model| model.networks[0].outputs[0].bounds.low = Some(NAN),
    ];
    for flaw in flaws {
        let mut model = doubtful(Truth::Outside);
        flaw(&mut model);
        assert_eq!(model.check().unwrap_err().kind(), ErrorKind::Model);
    }
}
