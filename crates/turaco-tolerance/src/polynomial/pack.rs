//! From a tree to the tables that are saved.

use rayon::prelude::*;
use turaco_model::family::piecewise::{Basis, Cells, Piecewise, doubled, units};

use super::cell::Cell;
use super::grids::{covered_entries, directory, root_halvings};
use super::layout::Conversion;
use super::timing::Shape;
use super::tree::Tree;
use crate::measure::Measure;
use crate::space::Frame;

/// A cell's share of a directory, besides its centre.
const ENTRY_BYTES: f64 = 24.0;
/// An even grid repeats a large cell's polynomial in each of its own, so it may be at most this large.
const EVEN_BYTES: f64 = 2e6;

/// How a tree's coefficients are stored.
pub struct Packing {
    basis: Basis,
    /// How often each axis is halved, if the cells are cut further into an even grid.
    even: Option<Vec<u8>>,
    /// The nanoseconds of a resolved row.
    pub time: f64,
    pub bytes: f64,
}

impl Packing {
    /// Takes an even grid where that is faster than a directory, and within `most_bytes`.
    pub fn new(tree: &Tree, frame: &Frame, outputs: usize, most_bytes: f64) -> Self {
        let (axes, shape) = (frame.axes.len(), Shape::new(frame, outputs, !tree.is_whole()));
        let basis = shape.basis(&tree.fitter.terms);
        let (cell_bytes, cells) = (shape.cell_bytes(&basis), tree.leaves.iter().map(|(cell, _)| cell));
        if tree.is_whole() {
            return Self { time: shape.basis_time(&basis), even: Some(vec![0; axes]), basis, bytes: cell_bytes };
        }
        let (cells, whole): (Vec<&Cell>, _) = (cells.collect(), tree.resolved_mass().max(f64::MIN_POSITIVE));
        let shares = |pieces: &dyn Fn(&Cell) -> f64| {
            cells.iter().map(|cell| (cell.mass() / whole, cell.weight * pieces(cell))).collect()
        };
        let time = shape.table_time(&basis, shares(&|_| 1.0), Some(root_halvings(&cells, axes).1));
        let bytes = tree.cells() * (cell_bytes + ENTRY_BYTES + (axes * size_of::<f64>()) as f64);

        let finest: Vec<u8> = (0..axes).map(|at| cells.iter().map(|cell| cell.levels[at]).max().unwrap_or(0)).collect();
        let count = |levels: &[u8]| levels.iter().map(|&level| doubled(level)).product::<f64>();
        let even_time = shape.table_time(&basis, shares(&|cell| count(&finest) / count(&cell.levels)), None);
        let even_bytes = count(&finest) * cell_bytes;
        if even_time < time && even_bytes <= most_bytes.min(EVEN_BYTES) && count(&finest) > 1.0 {
            return Self { basis, even: Some(finest), time: even_time, bytes: even_bytes };
        }
        Self { basis, even: None, time, bytes }
    }

    pub fn finish(self, tree: &Tree, frame: &Frame, measures: &[Measure]) -> Piecewise {
        let (Self { basis, even, .. }, axes) = (self, frame.axes.len());
        let leaves: Vec<&Cell> = tree.leaves.iter().map(|(cell, _)| cell).collect();
        let cells = even.map_or_else(|| Cells::Uneven(directory(&leaves, axes)), Cells::Even);
        // The leaf that each stored cell lies in. A directory's first cell is the unresolved one.
        let mut sources = vec![None; cells.count(axes)];
        for (leaf, cell) in leaves.iter().enumerate() {
            match &cells {
                Cells::Even(halvings) => covered_entries(cell, &vec![0; axes], halvings)
                    .into_iter()
                    .for_each(|entry| sources[entry] = Some(leaf)),
                Cells::Uneven(_) => sources[leaf + 1] = Some(leaf),
            }
        }

        let (conversion, units) =
            (Conversion::new(&tree.fitter.terms, &basis), units(measures.len(), basis.lanes(), !cells.is_whole()));
        let mut coefficients = vec![f64::NAN; sources.len() * basis.blocks.len() * units];
        let stored = coefficients.par_chunks_mut(basis.blocks.len() * units).zip(sources).enumerate();
        stored.for_each(|(index, (stored, source))| {
            let Some((cell, fitted)) = source.map(|leaf| &tree.leaves[leaf]) else { return };
            let columns = (0..measures.len()).flat_map(|output| fitted.coefficients.col_as_slice(output));
            let mut polynomials: Vec<f64> = columns.copied().collect();
            conversion.apply(&mut polynomials, |axis| match &cells {
                Cells::Uneven(_) => (0.0, doubled(cell.levels[axis] + 1)),
                Cells::Even(halvings) => {
                    let part = index >> halvings[axis + 1..].iter().sum::<u8>();
                    let pieces = 1usize << (halvings[axis] - cell.levels[axis]);
                    ((2 * (part % pieces) + 1) as f64 / pieces as f64 - 1.0, 2.0 / pieces as f64)
                }
            });
            stored.fill(0.0);
            for (output, polynomial) in polynomials.chunks(conversion.places.len()).enumerate() {
                for (&(block, lane), &coefficient) in conversion.places.iter().zip(polynomial) {
                    stored[block * units + output * basis.lanes() + lane] = coefficient;
                }
            }
            if !polynomials.iter().all(|coefficient| coefficient.is_finite()) {
                stored.fill(f64::NAN);
            }
        });
        let floors = measures.iter().map(|measure| measure.floor).collect();
        Piecewise { axes: frame.axes.clone(), basis, cells, coefficients, floors }
    }
}
