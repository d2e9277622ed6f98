//! Where the labels lie: their coordinates, their twins and sweeps, and the part of the domain that they speak for.

mod cube;
mod folds;
mod scatter;
mod support;
mod surface;

pub(crate) use cube::Cube;
pub(crate) use folds::{Folds, copies};
pub(crate) use scatter::{normals, scatter};
pub(crate) use support::Support;
pub(crate) use surface::{Margin, Surface};
