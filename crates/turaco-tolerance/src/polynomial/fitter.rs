//! Fits one set of terms in many cells, and says of each whether it holds.

use rayon::prelude::*;
use turaco_core::rows::extent;
use turaco_core::{Result, Rows};
use turaco_nn::linalg::Matrix;

use super::cell::{Cell, Ground};
use super::design::{Design, evaluate};
use super::survey::{GUARD, Survey, Surveyor};
use super::terms::Terms;
use crate::function::{Effort, Function, Witness, points_of, witness};
use crate::measure::{Measure, greatest, miss, row_miss};

/// A cell holds if no point of it misses by more than this share of the tolerance, for one axis, two, and so on. The
/// rest is room for the errors between the points, which are the larger the more axes there are.
const ACCEPTED: [f64; 5] = [0.8, 0.72, 0.68, 0.62, 0.56];

/// About the labels, for each axis, that tell where a cell is halved, since about half of the cells are.
const HALVING_LABELS: usize = 3;

pub struct Fitter {
    pub terms: Terms,
    /// The largest miss with which a cell holds.
    pub accepted: f64,
    surveyor: Surveyor,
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

impl Fitter {
    pub fn new(terms: Terms) -> Self {
        let (accepted, surveyor) = (ACCEPTED[terms.axes().min(ACCEPTED.len()) - 1], Surveyor::new(&terms));
        Self { growth: terms.growth(), terms, accepted, surveyor, shared: std::sync::OnceLock::new() }
    }

    pub fn holds(&self, fitted: &Fitted) -> bool {
        fitted.miss <= self.accepted
    }

    /// About how many labels a cell takes.
    pub fn labels(&self) -> usize {
        self.surveyor.nodes.len() + HALVING_LABELS * self.terms.axes()
    }

    /// Also sets how much of each cell is in the region, and gives the effort that each took.
    pub fn fit(&self, function: &mut Function, ground: Ground, cells: &mut [Cell]) -> Result<Vec<(Outcome, Effort)>> {
        let Function { landmarks, measures, has_breaks, .. } = *function;
        let surveys: Vec<Survey> =
            cells.par_iter().map(|cell| self.surveyor.survey(ground, landmarks, has_breaks, cell)).collect();
        let values = function.values_of_each(surveys.iter().map(|survey| &survey.points))?;
        if self.shared.get().is_none() && surveys.iter().any(|survey| survey.own.is_none() && survey.filled > 0.0) {
            function.spent.operations += Design::operations(self.terms.count(), self.surveyor.nodes.len());
            self.shared.get_or_init(|| self.design(&self.surveyor.nodes, false));
        }
        function.spent.operations += surveys.iter().map(|survey| survey.operations).sum::<f64>();
        let outcomes = cells.par_iter_mut().zip(surveys).zip(values).map(|((cell, survey), values)| {
            cell.filled = survey.filled;
            let effort = Effort {
                labels: (self.labels() + survey.guards) as f64 * survey.filled.ceil(),
                operations: survey.operations,
            };
            (self.solve(ground, measures, cell, &survey, &values), effort)
        });
        Ok(outcomes.collect())
    }

    fn design(&self, locals: &Rows, partial: bool) -> Option<(Design, Vec<f64>)> {
        let design = Design::new(&self.terms, locals, partial)?;
        let inflation = design.inflation();
        Some((design, inflation))
    }

    fn solve(&self, ground: Ground, measures: &[Measure], cell: &Cell, survey: &Survey, values: &Rows) -> Outcome {
        let (count, is_defined) = (self.surveyor.nodes.len(), |values: &[f64]| !values[0].is_nan());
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
            let guards = values.len() - count - survey.guards..values.len() - count;
            let misses = guesses.iter().zip(&checks).enumerate().map(|(check, (guesses, at))| {
                row_miss(measures, guesses.iter().copied(), &at.values)
                    / if guards.contains(&check) { GUARD.1 } else { 1.0 }
            });
            let (check, miss) = greatest(misses);
            if miss > fitted.miss {
                (fitted.miss, fitted.worst) = (miss, checks[check].clone());
            }
        }
        Outcome::Fitted(fitted)
    }
}
