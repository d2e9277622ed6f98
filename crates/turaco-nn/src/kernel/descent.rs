//! Quasi-Newton descent (BFGS) for a costly function that is a little noisy near its minimum.

use crate::linalg::dot;

/// No setting moves further in one step: most are logarithms.
const LONGEST_STEP: f64 = 2.0;
/// The step for each unit of gradient, before anything is known of the curvature.
const FIRST_STEP: f64 = 0.05;
const RETREATS: usize = 5;
/// Steps over which the gain is averaged before it counts as too small.
const PATIENCE: usize = 3;

pub(super) trait Objective {
    /// What the value's computation leaves for the gradient's.
    type State;

    /// Nothing where the function is not defined.
    fn value(&mut self, at: &[f64]) -> Option<(f64, Self::State)>;

    /// At the point last passed to `value`.
    fn gradient(&mut self, state: &Self::State) -> Vec<f64>;
}

/// Keeps its estimate of the curvature between runs.
#[derive(Clone, Debug)]
pub(super) struct Descent {
    /// The inverse Hessian, by rows.
    inverse: Vec<Vec<f64>>,
}

impl Descent {
    pub fn new(size: usize) -> Self {
        let row = |row: usize| (0..size).map(|column| if row == column { FIRST_STEP } else { 0.0 }).collect();
        Self { inverse: (0..size).map(row).collect() }
    }

    /// Moves `at` downhill, and returns the value there.
    pub fn run(&mut self, objective: &mut impl Objective, at: &mut Vec<f64>, steps: usize, enough: f64) -> f64 {
        let Some((mut value, mut state)) = objective.value(at) else { return f64::INFINITY };
        let (mut history, mut last) = (vec![value], None::<(Vec<f64>, Vec<f64>)>);
        for _ in 0..steps {
            let gradient = objective.gradient(&state);
            if let Some((step, before)) = last {
                self.update(&step, &gradient.iter().zip(before).map(|(now, before)| now - before).collect::<Vec<_>>());
            }
            let direction: Vec<f64> = self.inverse.iter().map(|row| -dot(row, &gradient)).collect();
            let slope = dot(&direction, &gradient);
            let mut length = (LONGEST_STEP / direction.iter().fold(0.0, |most, x| x.abs().max(most))).min(1.0);
            let found = (0..RETREATS).find_map(|_| {
                let moved: Vec<f64> = at.iter().zip(&direction).map(|(x, direction)| x + length * direction).collect();
                match objective.value(&moved) {
                    Some((lower, state)) if lower < value => return Some((moved, lower, state)),
                    // To the minimum of the parabola through what is known, within reason.
                    Some((higher, _)) => length *= (0.5 / (1.0 - (higher - value) / (slope * length))).clamp(0.1, 0.5),
                    None => length *= 0.25,
                }
                None
            });
            let Some(found) = found else {
                *self = Self::new(at.len());
                break;
            };
            last = Some((direction.iter().map(|x| x * length).collect(), gradient));
            (*at, value, state) = found;
            history.push(value);
            if history.iter().rev().nth(PATIENCE).is_some_and(|before| before - value < enough * PATIENCE as f64) {
                break;
            }
        }
        value
    }

    fn update(&mut self, step: &[f64], change: &[f64]) {
        let curvature = dot(step, change);
        if curvature.is_nan() || curvature <= 1e-3 * dot(step, step) {
            // A straight slope, as when a weight heads for zero: take longer steps along it.
            let norm = dot(step, step);
            let along: f64 = self.inverse.iter().zip(step).map(|(row, x)| x * dot(row, step)).sum::<f64>() / norm;
            for (row, a) in self.inverse.iter_mut().zip(step) {
                row.iter_mut().zip(step).for_each(|(cell, b)| *cell += along * a * b / norm);
            }
            return;
        }
        let image: Vec<f64> = self.inverse.iter().map(|row| dot(row, change)).collect();
        let outer = (1.0 + dot(change, &image) / curvature) / curvature;
        for (i, row) in self.inverse.iter_mut().enumerate() {
            for (j, cell) in row.iter_mut().enumerate() {
                *cell += outer * step[i] * step[j] - (image[i] * step[j] + step[i] * image[j]) / curvature;
            }
        }
    }
}
