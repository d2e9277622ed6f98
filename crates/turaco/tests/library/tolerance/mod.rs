//! Each stand-in is judged against a closure, on rows that its own check knows nothing of.

mod programs;

use rand::RngExt;
use serde_json::Value;
use turaco::{AnalysisOptions, Flag, Goal, LabelSource, Labels, Model, Original, Predictor, Problem, Request, Result};
use turaco::{Rows, Silent};
use turaco_core::random;

use crate::model::sample;

/// A slow call makes a fit take few labels, and so little time.
pub fn goal(tolerance: f64) -> Goal {
    Goal { tolerance: Some(tolerance), call_time: Some(1e-5), ..Goal::default() }
}

pub struct StandIn {
    pub model: Model,
    pub summary: Value,
}

pub fn fitted(problem: &Problem, labels: Labels, goal: &Goal) -> StandIn {
    let fitted = turaco::fit(problem, labels, AnalysisOptions::default(), goal, &Silent).unwrap();
    let bytes = fitted.model().to_bytes().unwrap();
    StandIn { model: Model::from_bytes(&bytes).unwrap(), summary: serde_json::to_value(fitted.summary()).unwrap() }
}

pub fn of_program(source: &str, goal: &Goal) -> StandIn {
    fitted(&turaco::parse(source).unwrap(), Labels::Program, goal)
}

type Truth<'a> = &'a dyn Fn(&[f64]) -> f64;

struct Closure<'a>(Truth<'a>);

impl LabelSource for Closure<'_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        Ok(Rows::from_values(inputs.iter().map(self.0).collect(), 1))
    }
}

impl Original for Closure<'_> {
    fn name(&self) -> String {
        "the closure".to_owned()
    }

    fn nanoseconds(&mut self, _: &Rows) -> Result<f64> {
        Ok(self.nominal_nanoseconds())
    }

    fn nominal_nanoseconds(&self) -> f64 {
        1000.0
    }
}

/// With every input from 0 to 1.
fn of_closure(inputs: usize, truth: Truth, goal: &Goal) -> StandIn {
    let names: Vec<String> = (0..inputs).map(|index| format!("x{index}")).collect();
    let mut problem = Problem::black_box("f", &names.iter().map(String::as_str).collect::<Vec<_>>(), &["y"]).unwrap();
    names.iter().for_each(|name| problem.set_range(name, 0.0, 1.0).unwrap());
    fitted(&problem, Labels::Function(&mut Closure(truth)), goal)
}

impl StandIn {
    /// Asserts the promise on random rows, on rows at the ends of the ranges, and on `extra`. Gives the share of the
    /// random rows that are flagged.
    #[track_caller]
    fn holds(&self, truth: Truth, extra: &[f64]) -> f64 {
        const ROWS: usize = 20_000;
        let (problem, mut random) = (&self.model.problem, random::generator(99, "ends"));
        let (mut rows, mut ends) = (sample(problem, ROWS, 1234), sample(problem, ROWS / 4, 4321));
        for (x, input) in ends.values_mut().iter_mut().zip(problem.inputs.iter().cycle()) {
            let (low, high) = input.distribution.bounds();
            *x = [low, high, *x, *x][random.random_range(0..4)];
        }
        rows.append(&ends);
        rows.append(&Rows::from_values(extra.to_vec(), rows.width()));
        let values: Vec<f64> = rows.iter().map(truth).collect();
        let finite = || values[..ROWS].iter().filter(|value| value.is_finite());
        let mean = finite().sum::<f64>() / finite().count() as f64;
        let deviation = (finite().map(|value| (value - mean).powi(2)).sum::<f64>() / finite().count() as f64).sqrt();
        let (tolerance, relative) = (self.summary["tolerance"].as_f64().unwrap(), self.summary["relative"] == true);
        let prediction = Predictor::new(&self.model).unwrap().predict(&rows, Request::default()).unwrap();
        for (index, &value) in values.iter().enumerate() {
            let (guess, unit) =
                (prediction.outputs.row(index)[0], if relative { value.abs() } else { 1.05 * deviation });
            let holds = prediction.flags[index].is_some() || (guess - value).abs() <= tolerance * unit;
            assert!(holds, "{guess} is not {value} at {:?}; {}", rows.row(index), self.summary);
        }
        prediction.flags[..ROWS].iter().filter(|&&flag| flag == Some(Flag::Unresolved)).count() as f64 / ROWS as f64
    }

    fn regions(&self) -> usize {
        self.summary["paths"].as_array().unwrap().len()
    }
}

#[test]
fn smooth_functions_hold_from_a_loose_tolerance_to_the_tightest() {
    let truth = |x: &[f64]| (3.0 * x[0]).sin() * (x[1] + 0.3).ln() + x[0] * x[1];
    for tolerance in [1e-1, 1e-4, 1e-8, 1e-12] {
        let stand_in = of_closure(2, &truth, &goal(tolerance));
        assert_eq!(stand_in.holds(&truth, &[]), 0.0);
        assert!(stand_in.summary["worst"].as_f64().unwrap() <= tolerance && stand_in.summary["met"] == true);
    }
}

#[test]
fn random_sums_of_waves_poles_kinks_and_jumps_hold() {
    for seed in 0..12 {
        let (mut random, inputs) = (random::generator(seed, "terms"), 1 + seed as usize % 3);
        let mut numbers = |count: usize| (0..count).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
        let (planes, tolerance) = ([(); 3].map(|()| numbers(inputs + 1)), [1e-3, 1e-6][seed as usize / 6]);
        let truth = |x: &[f64]| {
            let level =
                |plane: &Vec<f64>| 0.2 * plane[inputs] + x.iter().zip(plane).map(|(x, a)| (x - 0.5) * a).sum::<f64>();
            let [a, b, c] = planes.each_ref().map(level);
            let broken =
                [0.0, (c + 0.3 * a * a).abs(), f64::from(c > 0.2 * b * b), (c + 2.0).sqrt()][seed as usize % 4];
            (4.0 * a).sin() + 1.0 / (2.0 + b) + broken
        };
        let flagged = of_closure(inputs, &truth, &goal(tolerance)).holds(&truth, &[]);
        assert!(flagged < 0.01, "seed {seed} flags {flagged}");
    }
}

#[test]
fn a_curved_jump_is_found_and_holds_on_both_of_its_sides() {
    let truth = |x: &[f64]| if (x[0] - 0.4).hypot(2.0 * x[1] - 1.0) < 0.3 { x[0].sin() } else { 2.0 + x[0] * x[1] };
    let stand_in = of_closure(2, &truth, &goal(1e-7));
    let near = (0..4000).flat_map(|step| {
        let (angle, radius) = (f64::from(step), 0.3 + 0.3f64.powi(3 + step % 25) * f64::from(step % 2 * 2 - 1));
        [0.4 + radius * angle.cos(), 0.5 + radius * angle.sin() / 2.0]
    });
    assert!(stand_in.holds(&truth, &near.collect::<Vec<_>>()) < 1e-3);
    assert_eq!(stand_in.regions(), 2);
}

#[test]
fn a_thin_ridge_is_flagged_with_the_cells_around_it() {
    let truth = |x: &[f64]| (x[0] + x[1]).sin() + f64::from((x[0] - x[1] * x[1] - 0.1).abs() < 2e-4);
    let along: Vec<f64> = (0..900).map(|step| f64::from(step) / 1e3).flat_map(|y| [y * y + 0.1, y]).collect();
    assert!(of_closure(2, &truth, &goal(1e-4)).holds(&truth, &along) < 0.5);
}

#[test]
fn whole_outputs_hold_once_they_are_rounded() {
    let truth = |x: &[f64]| (1e4 * x[0] * x[0]).round();
    let model = of_closure(1, &truth, &goal(3e-4)).model;
    let (rows, guarantee) = (sample(&model.problem, 50_000, 1), model.guarantee.clone().unwrap());
    let outputs = Predictor::new(&model).unwrap().predict(&rows, Request::default()).unwrap().outputs;
    let errors: Vec<f64> = rows.iter().zip(outputs.values()).map(|(x, y)| (y.round() - truth(x)).abs()).collect();
    assert!(!errors.iter().any(|&error| error > 3e-4 * guarantee.unit(0, 0.0)));
}

#[test]
fn rows_without_a_value_are_flagged_and_the_rest_are_answered() {
    let truth = |x: &[f64]| if x[0] + x[1] > 1.5 { f64::NAN } else { (x[0] - x[1]).exp() };
    let stand_in = of_closure(2, &truth, &goal(1e-6));
    assert!((stand_in.holds(&truth, &[0.75, 0.750_000_001]) - 0.125).abs() < 0.01);
    assert!((stand_in.summary["unresolved"].as_f64().unwrap() - 0.125).abs() < 0.01 && stand_in.summary["met"] == true);
}

#[test]
fn a_relative_tolerance_holds_over_decades_and_through_zero() {
    let relative = Goal { relative: true, ..goal(1e-6) };
    let truths: [Truth; 3] =
        [&|x| (-60.0 * x[0] * x[0]).exp(), &|x| -(30.0 * x[0]).cosh(), &|x| (9.0 * x[0] + 0.1).sin()];
    for truth in truths {
        let zero = (std::f64::consts::PI - 0.1) / 9.0;
        assert!(of_closure(1, truth, &relative).holds(truth, &[zero, zero + 1e-9, zero - 1e-5]) < 5e-3);
    }
}

#[test]
fn a_function_that_is_rougher_than_the_tolerance_is_flagged_and_not_met() {
    let truth = |x: &[f64]| x[0] + 1e-3 * (1e9 * x[0]).sin();
    let stand_in = of_closure(1, &truth, &goal(1e-5));
    assert!(stand_in.holds(&truth, &[]) > 0.9 && stand_in.summary["met"] == false);
}

#[test]
fn a_network_serves_many_inputs_where_polynomials_cannot() {
    let truth = |x: &[f64]| (1.5 * (x.iter().sum::<f64>() - 5.0)).tanh();
    let stand_in = of_closure(10, &truth, &Goal { call_time: Some(1e-4), ..goal(0.05) });
    assert_eq!(stand_in.holds(&truth, &[]), 0.0);
    assert!(stand_in.summary["paths"][0]["learner"].as_str().unwrap().starts_with("mlp"));
}

#[test]
fn a_model_stays_within_its_size_and_a_seed_fixes_it() {
    let truth = |x: &[f64]| (40.0 * x[0] * x[1]).sin();
    let small = Goal { max_size: Some(20_000), ..goal(1e-9) };
    let [first, second] = [(); 2].map(|()| of_closure(2, &truth, &small));
    first.holds(&truth, &[]);
    let bytes = first.model.to_bytes().unwrap();
    assert!(bytes.len() <= 20_000 && bytes == second.model.to_bytes().unwrap());
}
