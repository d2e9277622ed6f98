//! Piecewise polynomials: a box cut into cells, each with its own coefficients for one sparse basis.

mod axis;
mod basis;
mod directory;
mod file;
mod lower;
mod predict;
mod tables;

use std::sync::{Arc, OnceLock};

pub use axis::{Axis, Scale, Warp};
pub use basis::{Basis, MOST_SPLITS};
pub use directory::{Directory, FINEST_LEVEL, Grid, doubled};
pub use tables::{Cells, MARGIN, Piecewise, units};
use turaco_core::Result;
use turaco_core::graph::NodeId;

use self::predict::Evaluator;
use super::{Family, Raw};
use crate::routine::Builder;
use crate::tensors::{TensorReader, TensorWriter};

/// A [`Piecewise`] in a model. Its tables are large, so copies of the model share them.
#[derive(Clone, Debug)]
pub struct Shared(Arc<(Piecewise, OnceLock<Evaluator>)>);

impl Shared {
    pub fn new(piecewise: Piecewise) -> Self {
        Self(Arc::new((piecewise, OnceLock::new())))
    }

    pub fn tables(&self) -> &Piecewise {
        &self.0.0
    }

    fn evaluator(&self) -> &Evaluator {
        self.0.1.get_or_init(|| Evaluator::new(self.tables()))
    }
}

impl Family for Shared {
    type Header = file::Header;

    fn features(&self) -> usize {
        self.tables().axes.len()
    }

    fn check(&self, features: usize) -> Result<usize> {
        self.tables().check(features).map(|()| self.tables().floors.len())
    }

    fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> file::Header {
        self.tables().write(prefix, tensors)
    }

    fn load(header: file::Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        Piecewise::read(header, prefix, tensors).map(Self::new)
    }

    fn describe(&self) -> String {
        format!("Polynomials by Horner's rule: {}.", self.tables())
    }

    fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
        lower::lower(self.tables(), builder, features, prefix, gradient)
    }

    fn values(&self, features: &[f64], outputs: &mut [f64]) {
        self.evaluator().predict(features, outputs);
    }

    fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.evaluator().gradient(features, outputs, gradients);
    }
}
