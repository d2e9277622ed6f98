//! A piecewise polynomial in a model's file, and what must hold of one that is read from there.

use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::limits::{CELL_TERMS, TOLERANCE_INPUTS};

use super::axis::Axis;
use super::basis::{BLOCK_WIDTHS, Basis};
use super::directory::{Directory, Grid};
use super::tables::{Coefficients, Piecewise};
use crate::corrupt::{finite, require};
use crate::tensors::{TensorReader, TensorWriter};

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    axes: Vec<Axis>,
    basis: Basis,
    floors: Vec<f64>,
    single: bool,
    has_cells: bool,
}

impl Piecewise {
    pub(super) fn write(&self, prefix: &str, tensors: &mut TensorWriter) -> Header {
        let (name, axes) = (|part: &str| format!("{prefix}.{part}"), self.axes.len());
        let shape = [self.cells(), self.floors.len(), self.basis.blocks.len(), self.basis.width()];
        match &self.coefficients {
            Coefficients::Single(values) => tensors.array(name("coefficients"), values, &shape),
            Coefficients::Double(values) => tensors.array(name("coefficients"), values, &shape),
        }
        if let Some(Directory { grids, entries, levels }) = &self.directory {
            let halvings: Vec<u8> = grids.iter().flat_map(|grid| grid.halvings.as_flattened()).copied().collect();
            tensors.array(name("grids"), &halvings, &[grids.len(), axes, 2]);
            tensors.array(name("entries"), entries, &[entries.len()]);
            tensors.array(name("levels"), levels, &[self.cells(), axes]);
        }
        Header {
            axes: self.axes.clone(),
            basis: self.basis.clone(),
            floors: self.floors.clone(),
            single: matches!(self.coefficients, Coefficients::Single(_)),
            has_cells: self.directory.is_some(),
        }
    }

    pub(super) fn read(header: Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        let (Header { axes, basis, floors, single, has_cells }, name) =
            (header, |part: &str| format!("{prefix}.{part}"));
        let coefficients = if single {
            Coefficients::Single(tensors.array(&name("coefficients"))?)
        } else {
            Coefficients::Double(tensors.array(&name("coefficients"))?)
        };
        let directory = || -> Result<Directory> {
            let (halvings, mut next) = (tensors.array::<u8>(&name("grids"))?, 0usize);
            let grids = halvings.as_chunks().0.chunks(axes.len().max(1)).map(|halvings| {
                let grid = Grid { first: next, halvings: halvings.to_vec() };
                next = next.saturating_add(grid.entries());
                grid
            });
            let (entries, levels) = (tensors.array(&name("entries"))?, tensors.array(&name("levels"))?);
            Ok(Directory { grids: grids.collect(), entries, levels })
        };
        Ok(Self { directory: has_cells.then(directory).transpose()?, axes, basis, coefficients, floors })
    }

    pub(super) fn check(&self, features: usize) -> Result<()> {
        let Self { axes, basis, directory, coefficients, floors } = self;
        let fits = axes.len() == features && (1..=TOLERANCE_INPUTS).contains(&features);
        require!(fits && axes.iter().all(Axis::is_sound), "a polynomial's axes do not match its inputs");
        let mut shapes = basis.blocks.iter().chain([&basis.strides]);
        let fits = BLOCK_WIDTHS.contains(&basis.width()) && shapes.all(|degrees| degrees.len() == features);
        require!(fits && (1..=CELL_TERMS).contains(&basis.terms()), "a polynomial's basis does not match its axes");
        require!(!floors.is_empty() && finite(floors), "a polynomial has no outputs");
        let fits = coefficients.count() == self.cells() * floors.len() * basis.terms();
        require!(fits && coefficients.are_finite(), "a polynomial's coefficients do not match its basis");
        let sound =
            directory.as_ref().map_or(self.cells() == 1, |directory| directory.is_sound(features, self.cells()));
        require!(sound, "a polynomial's directory does not match its cells");
        Ok(())
    }

    /// About how much of a model's file it takes.
    pub fn bytes(&self) -> usize {
        let each = if matches!(self.coefficients, Coefficients::Single(_)) { 4 } else { 8 };
        let directory = self.directory.as_ref().map_or(0, |directory| {
            4 * directory.entries.len() + directory.levels.len() + 2 * self.axes.len() * directory.grids.len()
        });
        each * self.coefficients.count() + directory + 3 * (self.axes.len() + 1) * self.basis.blocks.len()
    }
}
