//! The numbers that make a piecewise polynomial.

use super::axis::Axis;
use super::basis::Basis;
use super::directory::{Directory, FINEST_LEVEL};

/// A row is answered this far outside the box, in places, since rounding can put it there.
pub const MARGIN: f64 = 1.0 / (1u32 << (FINEST_LEVEL + 1)) as f64;

#[derive(Clone, Debug, PartialEq)]
pub enum Coefficients {
    /// Half the memory to fetch. The arithmetic is in `f64` all the same.
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// It has no answer for a row outside its box, in the cell [`UNRESOLVED`](super::UNRESOLVED), or with an output below its floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Piecewise {
    pub axes: Vec<Axis>,
    pub basis: Basis,
    /// Nothing if one polynomial serves the whole box.
    pub directory: Option<Directory>,
    /// `[cell][output][block][lane]`
    pub coefficients: Coefficients,
    /// For each output, the least size at which a relative tolerance holds; or 0.
    pub floors: Vec<f64>,
}

impl Coefficients {
    pub fn count(&self) -> usize {
        match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        }
    }

    pub(super) fn are_finite(&self) -> bool {
        match self {
            Self::Single(values) => values.iter().all(|value| value.is_finite()),
            Self::Double(values) => values.iter().all(|value| value.is_finite()),
        }
    }

    pub fn to_f64(&self) -> Vec<f64> {
        match self {
            Self::Single(values) => values.iter().map(|&value| value.into()).collect(),
            Self::Double(values) => values.clone(),
        }
    }
}

impl Piecewise {
    /// With a directory, the unresolved cell is one of them.
    pub fn cells(&self) -> usize {
        self.coefficients.count() / (self.floors.len() * self.basis.terms())
    }
}

impl std::fmt::Display for Piecewise {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.directory, self.basis.terms()) {
            (None, terms) => write!(formatter, "one polynomial of {terms} terms"),
            (Some(_), terms) => write!(formatter, "{} cells of {terms} terms", self.cells() - 1),
        }
    }
}
