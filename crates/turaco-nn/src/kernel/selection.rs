//! A few of many units, with weights small enough to survive rounding.

use faer::Mat;

use super::predict::LANES;
use super::{Kernel, Points, Term};
use crate::linalg::{Cholesky, add_gram, add_product, column, dot};
use turaco_core::simd::dispatch;

/// Rows whose responses are held in memory at a time.
const BATCH: usize = 512;
/// The part by which the squared error may grow so that units can be dropped.
const SLACK: f64 = 0.15;

/// When to stop adding units, and how much their weights may cancel.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    /// The relative error with which each unit's response will be computed.
    pub rounding: f64,
    /// A root-mean-square error that is good enough, the rounding included.
    pub goal: f64,
    pub most_units: usize,
}

impl Kernel {
    /// Fits `targets` by least squares, adding one by one the unit of this network that helps most. Each row's error
    /// counts `emphasis` times. Terms that get no unit are left out.
    pub fn select_units(&self, points: Points<'_>, targets: &[f64], emphasis: &[f64], selection: Selection) -> Self {
        let targets: Vec<f64> = targets.iter().zip(emphasis).map(|(target, emphasis)| target * emphasis).collect();
        let (gram, mut products) = self.normal_equations(points, &targets, emphasis);
        let units = products.len();
        // Rounding adds to the error in step with each unit's size, just as a ridge on scaled units would.
        let floor: Vec<f64> = (0..units).map(|unit| selection.rounding.powi(2) * gram[(unit, unit)]).collect();
        let mut left: Vec<f64> = (0..units).map(|unit| gram[(unit, unit)] + floor[unit]).collect();
        let mut factor = Mat::<f64>::zeros(units, selection.most_units.min(units));
        let (mut chosen, mut weights, mut squares) = (Vec::new(), Vec::<f64>::new(), dot(&targets, &targets));
        let enough = selection.goal.powi(2) * targets.len() as f64;
        while chosen.len() < factor.ncols() && squares > enough {
            let gain = |unit: &usize| products[*unit].powi(2) / left[*unit];
            let open = (0..units).filter(|&unit| left[unit] > 0.5 * floor[unit]);
            let Some(next) = open.max_by(|a, b| gain(a).total_cmp(&gain(b))) else { break };
            let mut new: Vec<f64> = (0..units).map(|unit| gram[(unit.max(next), unit.min(next))]).collect();
            let before = factor.get(.., ..chosen.len());
            add_product(column(&mut new), -1.0, before, before.subrows(next, 1).transpose());
            let root = left[next].sqrt();
            let weight = products[next] / root;
            for (unit, cell) in factor.col_as_slice_mut(chosen.len()).iter_mut().enumerate() {
                *cell = if unit == next { root } else { new[unit] / root };
                left[unit] -= *cell * *cell;
                products[unit] -= *cell * weight;
            }
            left[next] = 0.0;
            squares -= weight * weight;
            chosen.push(next);
            weights.push(weight);
        }
        // Short of the goal, the last units buy little for their cost.
        let tolerated = squares * if squares > enough { 1.0 + SLACK } else { 1.0 };
        while let Some(weight) = weights.pop_if(|weight| squares + *weight * *weight < tolerated) {
            squares += weight * weight;
            chosen.pop();
        }
        let factor = Mat::from_fn(chosen.len(), chosen.len(), |row, column| factor[(chosen[row], column)]);
        Cholesky::from_factor(factor).backward(column(&mut weights));
        let mut factors = vec![0.0; units];
        chosen.into_iter().zip(weights).for_each(|(unit, weight)| factors[unit] = weight);
        let mut factors = factors.into_iter();
        let scaled = |term: &Term| {
            let weights = term.weights.iter().zip(&mut factors).map(|(weight, factor)| weight * factor).collect();
            Term { weights, ..term.clone() }.without_idle_units()
        };
        Self { terms: self.terms.iter().map(scaled).filter(|term| !term.weights.is_empty()).collect() }
    }

    /// The lower triangle of the responses' Gram matrix, and their products with the targets.
    fn normal_equations(&self, points: Points<'_>, targets: &[f64], emphasis: &[f64]) -> (Mat<f64>, Vec<f64>) {
        let units = self.terms.iter().map(|term| term.weights.len()).sum();
        let (mut gram, mut products) = (Mat::zeros(units, units), vec![0.0; units]);
        for (batch, targets) in targets.chunks(BATCH).enumerate() {
            let mut responses = Mat::zeros(units, targets.len());
            for (index, row) in (batch * BATCH..).take(targets.len()).enumerate() {
                let x = &points.values[row * points.width..][..points.width];
                self.write_responses(x, emphasis[row], responses.col_as_slice_mut(index));
            }
            add_gram(gram.as_mut(), responses.as_ref());
            add_product(column(&mut products), 1.0, responses.as_ref(), column(&mut targets.to_vec()).as_ref());
        }
        (gram, products)
    }

    fn write_responses(&self, x: &[f64], factor: f64, mut cells: &mut [f64]) {
        dispatch(
            #[inline(always)]
            || {
                for term in &self.terms {
                    let own = cells.split_off_mut(..term.weights.len()).expect("there is a cell for each unit");
                    let factor = factor * term.multiplier_at(x);
                    for (group, cells) in own.chunks_mut(LANES).enumerate() {
                        for (cell, value) in cells.iter_mut().zip(term.respond(x, group * LANES).value) {
                            *cell = factor * value;
                        }
                    }
                }
            },
        );
    }
}

impl Term {
    /// Leaves out the units whose weight is zero.
    pub fn without_idle_units(&self) -> Self {
        let keep = |row: &[f64]| -> Vec<f64> {
            row.iter().zip(&self.weights).filter(|unit| *unit.1 != 0.0).map(|unit| *unit.0).collect()
        };
        let centres = self.centres.chunks(self.weights.len()).flat_map(keep).collect();
        Self { weights: keep(&self.weights), centres, ..self.clone() }
    }
}
