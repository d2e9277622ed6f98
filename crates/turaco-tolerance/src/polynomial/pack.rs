//! From a tree to the tables that are saved.

use turaco_model::family::piecewise::{Basis, Coefficients, Piecewise};

use super::cell::Cell;
use super::grids::{directory, root_halvings};
use super::layout::Conversion;
use super::timing::Shape;
use super::tree::Tree;
use crate::measure::Measure;
use crate::space::Frame;

/// The share of the tolerance that rounding the coefficients to `f32` may take, if every rounding error adds up.
const ROUNDING_SHARE: f64 = 0.15;

/// How a tree's coefficients are stored.
pub struct Packing {
    basis: Basis,
    /// `[leaf][output]`, each in the basis.
    polynomials: Vec<Vec<f64>>,
    /// If the coefficients are `f32`: how many of the first blocks have a second one for what rounding took.
    single: Option<usize>,
    /// The nanoseconds of a resolved row.
    pub time: f64,
    /// For each cell.
    pub bytes: usize,
}

impl Packing {
    /// Takes `f32` where that is faster, or where `f64` would pass `most_bytes`.
    pub fn new(tree: &Tree, frame: &Frame, outputs: usize, most_bytes: f64) -> Self {
        let (axes, has_cells) = (frame.axes.len(), !tree.is_whole());
        let shape = Shape { axes, logarithms: frame.logarithms(), outputs, has_cells };
        let basis = shape.basis(&tree.fitter.terms);
        let (conversion, blocks, width) =
            (Conversion::new(&tree.fitter.terms, &basis), basis.blocks.len(), basis.width());
        let columns =
            tree.leaves.iter().flat_map(|(_, fitted)| (0..outputs).map(|at| fitted.coefficients.col_as_slice(at)));
        let polynomials: Vec<Vec<f64>> = columns.map(|column| conversion.apply(column)).collect();
        let bytes = outputs * basis.terms() * size_of::<f64>();
        let mut packing = Self { basis, polynomials, single: None, time: shape.time(blocks as f64, width), bytes };
        if !has_cells {
            return packing;
        }

        let cells: Vec<&Cell> = tree.leaves.iter().map(|(cell, _)| cell).collect();
        let whole = tree.resolved_mass().max(f64::MIN_POSITIVE);
        let mut shares: Vec<(f64, f64)> = cells.iter().map(|cell| (cell.mass() / whole, cell.weight)).collect();
        shares.sort_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let descending = root_halvings(&cells, axes).1;
        packing.time = shape.table_time(blocks, width, size_of::<f64>(), &shares, descending);
        let allowed = tree.leaves.iter().flat_map(|(_, fitted)| &fitted.allowed);
        let needs = packing
            .polynomials
            .iter()
            .zip(allowed)
            .map(|(polynomial, &allowed)| doubled_blocks(polynomial, width, allowed));
        if let Some(doubled) = needs.into_iter().try_fold(0, |most, need| Some(need?.max(most))).filter(|&n| n < blocks)
        {
            let time = shape.table_time(blocks + doubled, width, size_of::<f32>(), &shares, descending);
            if time < packing.time || tree.cells() * bytes as f64 > most_bytes {
                (packing.single, packing.time) = (Some(doubled), time);
                packing.bytes = outputs * (blocks + doubled) * width * size_of::<f32>();
            }
        }
        packing
    }

    /// Leaf `n` becomes cell `n + 1`, unless it is the whole box.
    pub fn finish(mut self, tree: &Tree, frame: &Frame, measures: &[Measure]) -> Piecewise {
        let cells: Vec<&Cell> = tree.leaves.iter().map(|(cell, _)| cell).collect();
        let directory = (!tree.is_whole()).then(|| directory(&cells, frame.axes.len()));
        let unresolved = vec![vec![0.0; self.basis.terms()]; if directory.is_some() { measures.len() } else { 0 }];
        let polynomials = unresolved.iter().chain(&self.polynomials);
        let coefficients = match self.single {
            None => Coefficients::Double(polynomials.flatten().copied().collect()),
            Some(doubled) => {
                self.basis.blocks.extend_from_within(..doubled);
                let doubled = doubled * self.basis.width();
                let split =
                    polynomials.flat_map(|all| all.iter().copied().chain(all[..doubled].iter().map(|&c| lost(c))));
                Coefficients::Single(split.map(|coefficient| coefficient as f32).collect())
            }
        };
        let floors = measures.iter().map(|measure| measure.floor).collect();
        Piecewise { axes: frame.axes.clone(), basis: self.basis, directory, coefficients, floors }
    }
}

/// What rounding to `f32` takes from a number.
fn lost(value: f64) -> f64 {
    value - f64::from(value as f32)
}

/// How many of the first blocks need a second `f32`. Nothing if two are not enough either.
fn doubled_blocks(polynomial: &[f64], width: usize, allowed: f64) -> Option<usize> {
    let mut error: f64 = polynomial.iter().map(|&coefficient| lost(lost(coefficient)).abs()).sum();
    let is_small = |error: f64| error <= ROUNDING_SHARE * allowed;
    is_small(error).then(|| {
        let mut blocks = polynomial.chunks(width);
        let last = blocks.rposition(|block| {
            error += block.iter().map(|&coefficient| lost(coefficient).abs()).sum::<f64>();
            !is_small(error)
        });
        last.map_or(0, |last| last + 1)
    })
}
