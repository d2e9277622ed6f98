//! L-BFGS for a costly function that is a little noisy near its minimum, so that a line search must give up early.

use std::collections::VecDeque;

use crate::linalg::dot;

/// No variable moves further in one step: most are logarithms.
const LONGEST_STEP: f64 = 2.0;
/// The step for each unit of gradient, before anything is known of the curvature.
const FIRST_STEP: f64 = 0.05;
const MEMORY: usize = 80;
const BACKTRACKS: usize = 5;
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

/// A step taken, and the change in the gradient over it.
#[derive(Clone, Debug)]
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// Keeps what it knows of the curvature between runs.
#[derive(Clone, Debug, Default)]
pub(super) struct Lbfgs {
    secants: VecDeque<Secant>,
}

impl Lbfgs {
    /// Moves `at` downhill, and returns the value there.
    pub fn run(&mut self, objective: &mut impl Objective, at: &mut Vec<f64>, steps: usize, enough: f64) -> f64 {
        let Some((mut value, mut state)) = objective.value(at) else { return f64::INFINITY };
        let (mut history, mut last) = (vec![value], None::<(Vec<f64>, Vec<f64>)>);
        for _ in 0..steps {
            let gradient = objective.gradient(&state);
            if let Some((step, before)) = last {
                self.remember(step, gradient.iter().zip(before).map(|(now, before)| now - before).collect());
            }
            let direction: Vec<f64> = self.inverse_hessian_times(gradient.iter().map(|slope| -slope).collect());
            let slope = dot(&direction, &gradient);
            let mut length = (LONGEST_STEP / direction.iter().fold(0.0, |most, x| x.abs().max(most))).min(1.0);
            let found = (0..BACKTRACKS).find_map(|_| {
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
                self.secants.clear();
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

    fn remember(&mut self, step: Vec<f64>, mut change: Vec<f64>) {
        let (curvature, square) = (dot(&step, &change), dot(&step, &step));
        if curvature.is_nan() || curvature <= 1e-3 * square {
            // A straight slope, as when a weight heads for zero: pretend just the curvature that doubles the next step.
            let reach = dot(&step, &self.inverse_hessian_times(step.clone())) / square;
            change = step.iter().map(|x| x / (2.0 * reach)).collect();
        }
        if self.secants.len() == MEMORY {
            self.secants.pop_front();
        }
        self.secants.push_back(Secant { curvature: dot(&step, &change), step, change });
    }

    fn inverse_hessian_times(&self, mut vector: Vec<f64>) -> Vec<f64> {
        let add =
            |sum: &mut [f64], factor: f64, other: &[f64]| sum.iter_mut().zip(other).for_each(|(x, y)| *x += factor * y);
        let mut shares = Vec::new();
        for Secant { step, change, curvature } in self.secants.iter().rev() {
            shares.push(dot(step, &vector) / curvature);
            add(&mut vector, -shares[shares.len() - 1], change);
        }
        vector.iter_mut().for_each(|x| *x *= FIRST_STEP);
        for (Secant { step, change, curvature }, share) in self.secants.iter().zip(shares.iter().rev()) {
            let factor = share - dot(change, &vector) / curvature;
            add(&mut vector, factor, step);
        }
        vector
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Rosenbrock;

    impl Objective for Rosenbrock {
        type State = [f64; 2];

        fn value(&mut self, at: &[f64]) -> Option<(f64, [f64; 2])> {
            Some(((1.0 - at[0]).powi(2) + 10.0 * (at[1] - at[0] * at[0]).powi(2), [at[0], at[1]]))
        }

        fn gradient(&mut self, &[x, y]: &[f64; 2]) -> Vec<f64> {
            vec![2.0 * (x - 1.0) - 40.0 * x * (y - x * x), 20.0 * (y - x * x)]
        }
    }

    #[test]
    fn finds_the_bottom_of_a_curved_valley() {
        let mut at = vec![-1.2, 1.0];
        Lbfgs::default().run(&mut Rosenbrock, &mut at, 80, 0.0);
        assert!((at[0] - 1.0).abs() < 1e-5 && (at[1] - 1.0).abs() < 1e-5, "{at:?}");
    }
}
