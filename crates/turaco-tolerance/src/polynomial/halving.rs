//! Along which axis a cell that failed is halved.

use rayon::prelude::*;
use turaco_core::rows::extent;
use turaco_core::{Result, Rows};

use super::cell::{Cell, Ground};
use super::design::evaluate;
use super::fitter::Fitted;
use super::terms::Terms;
use crate::function::{Function, points_of};
use crate::measure::greatest;

/// Local coordinates along each line through a cell's worst point.
const LINE: [f64; 6] = [-1.0, -0.75, -0.2, 0.35, 0.85, 1.0];
/// Between axes that are equally to blame, the one that has been halved least wins.
const LEVEL_PENALTY: f64 = 0.03;

/// For each cell that failed, the axis along which the error varies most through its worst point.
pub fn axes_to_halve(
    terms: &Terms,
    function: &mut Function,
    ground: Ground,
    failed: &[(Cell, Fitted)],
) -> Result<Vec<usize>> {
    let axes = terms.axes();
    if axes == 1 {
        return Ok(vec![0; failed.len()]);
    }
    let lines = failed.par_iter().map(|(cell, fitted)| {
        let worst = cell.locals(ground.frame, &points_of([&fitted.worst], axes));
        let mut locals = worst.select(std::iter::repeat_n(0, axes * LINE.len()));
        let moves = (0..locals.len()).map(|row| (row, row / LINE.len()));
        moves.clone().for_each(|(row, axis)| locals.row_mut(row)[axis] = LINE[row % LINE.len()]);
        // A feature may be so narrow that the other coordinates must keep every bit.
        let mut points = cell.points(ground, &locals);
        for (row, axis) in moves {
            (0..axes).filter(|&at| at != axis).for_each(|at| points.row_mut(row)[at] = fitted.worst.point[at]);
        }
        let inside = ground.region.contains(ground.space, &points);
        let kept: Vec<usize> = (0..points.len()).filter(|&row| inside[row]).collect();
        let mut locals = locals.select(kept.iter().copied());
        locals.append(&worst);
        (points.select(kept.iter().copied()), locals, kept)
    });
    let lines: Vec<(Rows, Rows, Vec<usize>)> = lines.collect();
    let values = function.values_of_each(lines.iter().map(|line| &line.0))?;
    let choices = failed.par_iter().zip(lines).zip(values).map(|(((cell, fitted), (_, locals, kept)), mut values)| {
        values.push(&fitted.worst.values);
        let guesses = evaluate(terms, &fitted.coefficients, &locals);
        let blame = |axis: usize| {
            let line = (0..locals.len()).filter(|&row| kept.get(row).is_none_or(|at| at / LINE.len() == axis));
            let blames = fitted.allowed.iter().enumerate().map(|(output, &allowed)| {
                let error = |row: usize| (guesses.row(row)[output] - values.row(row)[output]) / allowed.max(1e-300);
                removable(&line.clone().map(|row| (locals.row(row)[axis], error(row))).collect::<Vec<_>>())
            });
            (blames.fold(0.0, f64::max) + 1e-3) / (1.0 + LEVEL_PENALTY * f64::from(cell.levels[axis]))
        };
        let is_settled = |axis: usize| {
            let coordinate = &ground.space.coordinates[axis];
            coordinate.choices().is_some() && cell.levels[axis] == coordinate.finest_level()
        };
        greatest((0..axes).map(|axis| if is_settled(axis) { 0.0 } else { blame(axis) })).0
    });
    Ok(choices.collect())
}

/// How much of the errors along a line goes if the line is halved: half of their slope, and nearly all of the rest.
fn removable(errors: &[(f64, f64)]) -> f64 {
    const HUGE: f64 = 1e100;
    let errors: Vec<(f64, f64)> =
        errors.iter().map(|&(x, e)| (x, if e.is_nan() { 2.0 * HUGE } else { e.clamp(-HUGE, HUGE) })).collect();
    let mean = |of: &dyn Fn(f64, f64) -> f64| errors.iter().map(|&(x, e)| of(x, e)).sum::<f64>() / errors.len() as f64;
    let (middle, first) = (mean(&|x, _| x), errors[0].1);
    let slope = mean(&|x, error| (x - middle) * (error - first)) / mean(&|x, _| (x - middle).powi(2)).max(1e-9);
    let (low, high) = extent(errors.iter().map(|(x, error)| error - first - slope * x));
    slope.abs() + high - low
}
