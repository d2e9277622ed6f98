//! Fits one set of terms in many cells, and says of each whether it holds or where to cut it.

use rayon::prelude::*;
use turaco_core::rows::extent;
use turaco_core::{Result, Rows};
use turaco_model::family::piecewise::{MARGIN, doubled};
use turaco_nn::linalg::Matrix;

use super::cell::{Cell, Ground};
use super::design::{Design, evaluate, nodes};
use super::terms::Terms;
use crate::function::{Effort, Function, Witness, points_of, witness};
use crate::landmarks::Landmarks;
use crate::measure::{Measure, miss, row_miss};
use crate::space::bisect;

/// A cell holds if no point of it misses by more than this share of the tolerance, for one axis, two, and so on. The
/// rest is room for the errors between the points, which are the larger the more axes there are.
const ACCEPTED: [f64; 5] = [0.8, 0.72, 0.68, 0.62, 0.56];
const POINTS_PER_TERM: usize = 3;
const SPARE_POINTS: usize = 8;
/// Steps that move a point from outside the region onto its border.
const BISECTIONS: usize = 18;
/// Local coordinates along each line through a cell's worst point.
const LINE: [f64; 6] = [-1.0, -0.75, -0.2, 0.35, 0.85, 1.0];
/// Between axes that are equally to blame, the one that has been halved least wins.
const LEVEL_PENALTY: f64 = 0.03;

pub struct Fitter {
    pub terms: Terms,
    /// The largest miss with which a cell holds.
    pub accepted: f64,
    nodes: Rows,
    growth: Vec<f64>,
    /// For the cells that lie wholly in the region, with its inflation. It is made when the first one is met.
    shared: std::sync::OnceLock<Option<(Design, Vec<f64>)>>,
}

/// A polynomial in one cell.
pub struct Fitted {
    /// `[term, output]`
    pub coefficients: Matrix,
    /// For each output, the error that is allowed throughout the cell.
    pub allowed: Vec<f64>,
    /// The largest error found, as a multiple of what is allowed, and where.
    pub miss: f64,
    pub worst: Witness,
}

pub enum Outcome {
    /// No point of the cell is in the region, or the function has a value at none.
    Empty,
    Fitted(Fitted),
}

/// Where a cell is labelled: first at the points that are fitted, and then at some that only check.
struct Survey {
    /// The local coordinates of the former, unless they are the shared nodes.
    own: Option<Rows>,
    points: Rows,
    filled: f64,
    operations: f64,
}

impl Fitter {
    pub fn new(terms: Terms) -> Self {
        let nodes = nodes(terms.axes(), POINTS_PER_TERM * terms.count() + SPARE_POINTS * terms.axes());
        let accepted = ACCEPTED[terms.axes().min(ACCEPTED.len()) - 1];
        Self { growth: terms.growth(), terms, accepted, nodes, shared: std::sync::OnceLock::new() }
    }

    pub fn holds(&self, fitted: &Fitted) -> bool {
        fitted.miss <= self.accepted
    }

    /// About how many labels a cell takes.
    pub fn labels(&self) -> usize {
        self.nodes.len() + LINE.len() * self.terms.axes() / 2
    }

    /// Also sets how much of each cell is in the region, and gives the effort that each took.
    pub fn fit(&self, function: &mut Function, ground: Ground, cells: &mut [Cell]) -> Result<Vec<(Outcome, Effort)>> {
        let (landmarks, measures) = (function.landmarks, function.measures);
        let surveys: Vec<Survey> = cells.par_iter().map(|cell| self.survey(ground, landmarks, cell)).collect();
        let values = values_of_each(function, surveys.iter().map(|survey| &survey.points))?;
        if self.shared.get().is_none() && surveys.iter().any(|survey| survey.own.is_none() && survey.filled > 0.0) {
            function.spent.operations += Design::operations(self.terms.count(), self.nodes.len());
            self.shared.get_or_init(|| self.design(&self.nodes, false));
        }
        function.spent.operations += surveys.iter().map(|survey| survey.operations).sum::<f64>();
        let outcomes = cells.par_iter_mut().zip(surveys).zip(values).map(|((cell, survey), values)| {
            cell.filled = survey.filled;
            let effort = Effort { labels: self.labels() as f64 * survey.filled.ceil(), operations: survey.operations };
            (self.solve(ground, measures, cell, &survey, &values), effort)
        });
        Ok(outcomes.collect())
    }

    fn design(&self, locals: &Rows, partial: bool) -> Option<(Design, Vec<f64>)> {
        let design = Design::new(&self.terms, locals, partial)?;
        let inflation = design.inflation();
        Some((design, inflation))
    }

    fn survey(&self, ground: Ground, landmarks: &Landmarks, cell: &Cell) -> Survey {
        let (Ground { space, region, frame }, count) = (ground, self.nodes.len());
        let mut points = cell.points(ground, &self.nodes);
        let inside = region.contains(space, &points);
        let mut anchors = self.nodes.select((0..count).filter(|&node| inside[node]));
        let filled = (anchors.len() as f64).max(0.5) / count as f64;
        let mut operations = 20.0 * (self.terms.count() * count) as f64;
        let mut own = None;
        if anchors.len() < count {
            anchors.append(&cell.locals(frame, &points_of(cell.witnesses.iter().take(count), space.dimensions())));
            if anchors.is_empty() {
                return Survey { own, points: anchors, filled: 0.0, operations: 0.0 };
            }
            let locals = self.moved_inside(ground, cell, &inside, &anchors);
            (points, own) = (cell.points(ground, &locals), Some(locals));
            operations += Design::operations(self.terms.count(), count) + (2000 * count) as f64;
        }
        // Rounding can send a row from just beyond a face to this cell, so no jump may lie there.
        let beyond = |sign: f64| cell.levels.iter().map(move |&level| sign * (1.0 + 2.0 * MARGIN * doubled(level)));
        let mut checks =
            cell.points(ground, &Rows::from_values(beyond(-1.0).chain(beyond(1.0)).collect(), points.width()));
        let (found, work) = landmarks.within(space, &cell.bounds(frame));
        checks.append(&found);
        let inside = region.contains(space, &checks);
        points.append(&checks.select((0..checks.len()).filter(|&check| inside[check])));
        Survey { own, points, filled, operations: operations + work }
    }

    /// The nodes, with each that is outside the region moved toward an anchor: onto the border, or further in.
    fn moved_inside(&self, ground: Ground, cell: &Cell, inside: &[bool], anchors: &Rows) -> Rows {
        let contains = |locals: &Rows| ground.region.contains(ground.space, &cell.points(ground, locals));
        let strays: Vec<usize> = (0..inside.len()).filter(|&node| !inside[node]).collect();
        let starts = anchors.select((0..strays.len()).map(|stray| stray % anchors.len()));
        let mut border = starts.clone();
        bisect(&mut border, &mut self.nodes.select(strays.iter().copied()), BISECTIONS, contains);
        let mut within = border.clone();
        for stray in (0..strays.len()).filter(|stray| stray % 3 > 0) {
            let back = (stray as f64 * std::f64::consts::SQRT_2).fract().powi(2);
            within.row_mut(stray).iter_mut().zip(starts.row(stray)).for_each(|(x, start)| *x += back * (start - *x));
        }
        let mut locals = self.nodes.clone();
        for (stray, is_inside) in contains(&within).into_iter().enumerate() {
            locals.row_mut(strays[stray]).copy_from_slice(if is_inside {
                within.row(stray)
            } else {
                border.row(stray)
            });
        }
        locals
    }

    fn solve(&self, ground: Ground, measures: &[Measure], cell: &Cell, survey: &Survey, values: &Rows) -> Outcome {
        let (count, is_defined) = (self.nodes.len(), |values: &[f64]| !values[0].is_nan());
        let sample = |point: usize| witness(survey.points.row(point), values.row(point));
        let known = cell.witnesses.iter().find(|witness| is_defined(&witness.values)).cloned();
        let Some(defined) = values.iter().position(is_defined).map(sample).or(known).filter(|_| survey.filled > 0.0)
        else {
            return Outcome::Empty;
        };
        let own = survey.own.as_ref().filter(|_| values.iter().all(is_defined)).and_then(|own| self.design(own, true));
        let design = if survey.own.is_some() { own.as_ref() } else { self.shared.get().and_then(Option::as_ref) };
        let Some((design, inflation)) = design.filter(|_| values.iter().all(is_defined)) else {
            // Lines through the rarer kind of point are the likelier to cross into the other kind.
            let mostly_defined = 2 * values.iter().filter(|values| is_defined(values)).count() > values.len();
            let undefined = values.iter().position(|values| !is_defined(values)).filter(|_| mostly_defined);
            let (coefficients, allowed) =
                (Matrix::zeros(self.terms.count(), measures.len()), vec![f64::MAX; measures.len()]);
            let worst = undefined.map_or(defined, sample);
            return Outcome::Fitted(Fitted { coefficients, allowed, miss: f64::INFINITY, worst });
        };

        let (coefficients, residuals) = design.solve(values);
        let allowed =
            measures.iter().enumerate().map(|(at, measure)| measure.allowed_between(extent(values.column(at))));
        let allowed: Vec<f64> = allowed.collect();
        let misses = (0..count).map(|point| {
            let misses = allowed.iter().enumerate().map(|(output, &allowed)| miss(residuals[(point, output)], allowed));
            misses.fold(0.0, f64::max) * inflation[point]
        });
        // Halving a cell does nothing for the rounding of its constant, which is left to the check.
        let rounding = |(output, measure): (usize, &Measure)| {
            let terms = coefficients.col_as_slice(output).iter().zip(&self.growth).skip(1);
            miss(measure.rounding * terms.map(|(size, growth)| size.abs() * growth).sum::<f64>(), allowed[output])
        };
        let (rounding, (point, miss)) = (greatest(measures.iter().enumerate().map(rounding)).1, greatest(misses));
        let mut fitted = Fitted { coefficients, allowed, miss: miss + rounding, worst: sample(point) };
        if self.holds(&fitted) {
            let checks: Vec<Witness> =
                (count..values.len()).map(sample).chain(cell.witnesses.iter().cloned()).collect();
            let locals = cell.locals(ground.frame, &points_of(&checks, self.terms.axes()));
            let guesses = evaluate(&self.terms, &fitted.coefficients, &locals);
            let misses = guesses.iter().zip(&checks);
            let (check, miss) =
                greatest(misses.map(|(guesses, at)| row_miss(measures, guesses.iter().copied(), &at.values)));
            if miss > fitted.miss {
                (fitted.miss, fitted.worst) = (miss, checks[check].clone());
            }
        }
        Outcome::Fitted(fitted)
    }

    /// For each cell that failed, the axis along which the error varies most through its worst point.
    pub fn axes_to_halve(
        &self,
        function: &mut Function,
        ground: Ground,
        failed: &[(Cell, Fitted)],
    ) -> Result<Vec<usize>> {
        let axes = self.terms.axes();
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
        let values = values_of_each(function, lines.iter().map(|line| &line.0))?;
        let choices =
            failed.par_iter().zip(lines).zip(values).map(|(((cell, fitted), (_, locals, kept)), mut values)| {
                values.push(&fitted.worst.values);
                let guesses = evaluate(&self.terms, &fitted.coefficients, &locals);
                let blame = |axis: usize| {
                    let line = (0..locals.len()).filter(|&row| kept.get(row).is_none_or(|at| at / LINE.len() == axis));
                    let blames = fitted.allowed.iter().enumerate().map(|(output, &allowed)| {
                        let error =
                            |row: usize| (guesses.row(row)[output] - values.row(row)[output]) / allowed.max(1e-300);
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

/// The first of the greatest values, with its index.
pub fn greatest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values.enumerate().fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
}

/// Labels several sets of points in one call.
fn values_of_each<'a>(function: &mut Function, sets: impl Iterator<Item = &'a Rows> + Clone) -> Result<Vec<Rows>> {
    let mut points = Rows::new(function.space.dimensions());
    sets.clone().for_each(|set| points.append(set));
    let (values, mut rows) = (function.values(&points)?, 0..);
    Ok(sets.map(|set| values.select(rows.by_ref().take(set.len()))).collect())
}
