//! A piecewise polynomial in a model's file, and what must hold of one that is read from there.

use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::limits::{CELL_TERMS, TOLERANCE_INPUTS, TOLERANCE_OUTPUTS};

use super::axis::Axis;
use super::basis::Basis;
use super::directory::{Directory, FINEST_LEVEL, Grid};
use super::tables::{Cells, Piecewise};
use crate::corrupt::{finite, require};
use crate::tensors::{TensorReader, TensorWriter};

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    axes: Vec<Axis>,
    splits: Vec<u8>,
    order: Vec<u8>,
    floors: Vec<f64>,
    /// Of even cells. Others have a directory.
    halvings: Option<Vec<u8>>,
}

impl Piecewise {
    pub(super) fn write(&self, prefix: &str, tensors: &mut TensorWriter) -> Header {
        let (name, axes) = (|part: &str| format!("{prefix}.{part}"), self.axes.len());
        let (Basis { splits, order, blocks }, cells) = (self.basis.clone(), self.cells.count(axes));
        tensors.array(name("coefficients"), &self.coefficients, &[cells, blocks.len(), self.units()]);
        tensors.array(name("blocks"), &blocks.concat(), &[blocks.len(), axes]);
        let halvings = match &self.cells {
            Cells::Even(halvings) => Some(halvings.clone()),
            Cells::Uneven(Directory { grids, entries, centres }) => {
                let halvings: Vec<u8> = grids.iter().flat_map(|grid| grid.halvings.as_flattened()).copied().collect();
                tensors.array(name("grids"), &halvings, &[grids.len(), axes, 2]);
                tensors.array(name("entries"), entries, &[entries.len()]);
                tensors.array(name("centres"), centres, &[cells, axes]);
                None
            }
        };
        Header { axes: self.axes.clone(), splits, order, floors: self.floors.clone(), halvings }
    }

    pub(super) fn read(header: Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        let (Header { axes, splits, order, floors, halvings }, name) =
            (header, |part: &str| format!("{prefix}.{part}"));
        let (width, blocks) = (axes.len().max(1), tensors.array::<u8>(&name("blocks"))?);
        require!(blocks.len() / width <= CELL_TERMS, "a polynomial has too many terms");
        let basis = Basis { splits, order, blocks: blocks.chunks(width).map(<[u8]>::to_vec).collect() };
        let cells = match halvings {
            Some(halvings) => Cells::Even(halvings),
            None => {
                let (halvings, mut next) = (tensors.array::<u8>(&name("grids"))?, 0usize);
                let grids = halvings.as_chunks().0.chunks(width).map(|halvings| {
                    let grid = Grid { first: next, halvings: halvings.to_vec() };
                    next = next.saturating_add(grid.entries());
                    grid
                });
                let (entries, centres) = (tensors.array(&name("entries"))?, tensors.array(&name("centres"))?);
                Cells::Uneven(Directory { grids: grids.collect(), entries, centres })
            }
        };
        Ok(Self { axes, basis, cells, coefficients: tensors.array(&name("coefficients"))?, floors })
    }

    pub(super) fn check(&self, features: usize) -> Result<()> {
        let Self { axes, basis, cells, coefficients, floors } = self;
        let fits = axes.len() == features && (1..=TOLERANCE_INPUTS).contains(&features);
        require!(fits && axes.iter().all(Axis::is_sound), "a polynomial's axes do not match its inputs");
        require!(basis.horner(features).is_some(), "a polynomial's basis does not match its axes");
        let fits = (1..=TOLERANCE_OUTPUTS).contains(&floors.len());
        require!(fits && finite(floors), "a polynomial's floors do not match its outputs");
        let sound = match cells {
            Cells::Even(halvings) => halvings.len() == features && halvings.iter().all(|&own| own <= FINEST_LEVEL),
            Cells::Uneven(directory) => directory.is_sound(features),
        };
        require!(sound, "a polynomial's cells do not match its axes");
        let fits = Some(coefficients.len()) == cells.count(features).checked_mul(self.cell_size());
        let is_sound = |cell: &[f64]| finite(cell) || cell.iter().all(|value| value.is_nan());
        let fits = fits && coefficients.chunks(self.cell_size()).all(is_sound);
        require!(fits, "a polynomial's coefficients do not match its basis");
        Ok(())
    }

    /// About how much of a model's file it takes.
    pub fn bytes(&self) -> usize {
        let directory = match &self.cells {
            Cells::Even(_) => 0,
            Cells::Uneven(Directory { grids, entries, centres }) => {
                size_of_val(&entries[..]) + size_of_val(&centres[..]) + 2 * self.axes.len() * grids.len()
            }
        };
        size_of_val(&self.coefficients[..]) + directory + self.axes.len() * self.basis.blocks.len()
    }
}
