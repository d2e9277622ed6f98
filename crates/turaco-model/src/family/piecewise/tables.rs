//! The numbers that make a piecewise polynomial.

use super::axis::Axis;
use super::basis::Basis;
use super::directory::{Directory, FINEST_LEVEL};

/// A row is answered this far outside the box, in places, since rounding can put it there.
pub const MARGIN: f64 = 1.0 / (1u32 << (FINEST_LEVEL + 1)) as f64;
/// A block of a row's own coefficients is padded to vectors of this many.
const NARROWEST: usize = 4;

/// How the unit cube of places is cut. A polynomial's coordinates are zero at the centre of its cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Each axis is halved this many times, and the last runs fastest. A coordinate's unit is the cell's width.
    Even(Vec<u8>),
    /// A coordinate's unit is that of the place.
    Uneven(Directory),
}

/// It has no answer for a row outside its box, in a cell that holds NaN, or with an output below its floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Piecewise {
    pub axes: Vec<Axis>,
    pub basis: Basis,
    pub cells: Cells,
    /// `[cell][block][unit]`. The units are `[output][lane]`, and then any padding.
    pub coefficients: Vec<f64>,
    /// For each output, the least size at which a relative tolerance holds; or 0.
    pub floors: Vec<f64>,
}

/// The numbers in a block, padding included.
pub fn units(outputs: usize, lanes: usize, has_cells: bool) -> usize {
    (outputs * lanes).next_multiple_of(if has_cells { NARROWEST } else { 1 })
}

impl Cells {
    pub fn count(&self, axes: usize) -> usize {
        match self {
            Self::Even(halvings) => {
                halvings.iter().fold(1, |count: usize, &own| count.saturating_mul(2usize.saturating_pow(own.into())))
            }
            Self::Uneven(directory) => directory.centres.len() / axes,
        }
    }

    /// Whether one polynomial serves every row.
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Even(halvings) if halvings.iter().all(|&own| own == 0))
    }

    /// How often the first, or only, grid halves each axis.
    pub(super) fn halvings(&self) -> Vec<u8> {
        match self {
            Self::Even(halvings) => halvings.clone(),
            Self::Uneven(directory) => directory.root().halvings.iter().map(|&[_, own]| own).collect(),
        }
    }
}

impl Piecewise {
    pub fn units(&self) -> usize {
        units(self.floors.len(), self.basis.lanes(), !self.cells.is_whole())
    }

    /// Coefficients in each cell.
    pub fn cell_size(&self) -> usize {
        self.units() * self.basis.blocks.len()
    }
}

impl std::fmt::Display for Piecewise {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (terms, cells) = (self.basis.terms(), self.coefficients.chunks(self.cell_size()));
        let terms = format!("{terms} term{}", if terms == 1 { "" } else { "s" });
        match (&self.cells, cells.filter(|cell| !cell[0].is_nan()).count()) {
            (cells, _) if cells.is_whole() => write!(formatter, "one polynomial of {terms}"),
            (Cells::Even(_), cells) => write!(formatter, "{cells} even cells of {terms}"),
            (Cells::Uneven(_), cells) => write!(formatter, "{cells} cells of {terms}"),
        }
    }
}
