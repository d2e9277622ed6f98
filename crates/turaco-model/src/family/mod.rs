//! The families of model. Each has one file, which holds all that the rest of Turaco needs to know of it.

mod dense;
mod gaussian_process;
mod modes;
pub mod piecewise;
#[cfg(test)]
mod tests;

pub use modes::Modes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::graph::NodeId;

use crate::routine::Builder;
use crate::tensors::{TensorReader, TensorWriter};

/// A function from features to raw outputs. `prefix` starts the name of each of its tensors or tables.
///
/// Every other method may assume that [`check`](Self::check) has passed.
pub(crate) trait Family: Sized {
    /// Its part of the file's JSON: all but the numbers.
    type Header: Serialize + DeserializeOwned;

    /// How many features it reads.
    fn features(&self) -> usize;

    /// Fails unless it is safe to run on so many features. Gives the count of outputs.
    fn check(&self, features: usize) -> Result<usize>;

    fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> Self::Header;

    /// What this gives is checked before it is used.
    fn load(header: Self::Header, prefix: &str, tensors: &TensorReader) -> Result<Self>;

    /// One line, for the comment above its exported code.
    fn describe(&self) -> String;

    /// Writes its formulas in the routine form. Every export and its cost follow from this.
    fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw>;

    /// The SIMD path, from `[row][feature]` to `[row][output]`. A test holds it to the lowering.
    fn values(&self, features: &[f64], outputs: &mut [f64]);

    /// The same, with the derivatives as `[row][output][feature]`.
    fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]);
}

/// One raw output, and if asked its derivative by each feature.
pub(crate) struct Raw {
    pub value: NodeId,
    pub by_feature: Vec<NodeId>,
}

/// Declares [`Body`], which passes each call on to its family. A variant's name, in kebab case, is its key in the file.
macro_rules! families {
    ($($(#[$about:meta])* $name:ident($family:ty),)+) => {
        /// A member of any family.
        #[derive(Clone, Debug)]
        pub enum Body { $($(#[$about])* $name($family)),+ }

        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum BodyHeader { $($name(<$family as Family>::Header)),+ }

        #[cfg(test)]
        const FAMILIES: usize = [$(stringify!($name)),+].len();

        impl Family for Body {
            type Header = BodyHeader;

            fn features(&self) -> usize {
                match self { $(Self::$name(body) => Family::features(body)),+ }
            }

            fn check(&self, features: usize) -> Result<usize> {
                match self { $(Self::$name(body) => Family::check(body, features)),+ }
            }

            fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> BodyHeader {
                match self { $(Self::$name(body) => BodyHeader::$name(Family::save(body, prefix, tensors))),+ }
            }

            fn load(header: BodyHeader, prefix: &str, tensors: &TensorReader) -> Result<Self> {
                match header { $(BodyHeader::$name(header) => Family::load(header, prefix, tensors).map(Self::$name)),+ }
            }

            fn describe(&self) -> String {
                match self { $(Self::$name(body) => Family::describe(body)),+ }
            }

            fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
                match self { $(Self::$name(body) => Family::lower(body, builder, features, prefix, gradient)),+ }
            }

            fn values(&self, features: &[f64], outputs: &mut [f64]) {
                match self { $(Self::$name(body) => Family::values(body, features, outputs)),+ }
            }

            fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
                match self { $(Self::$name(body) => Family::gradients(body, features, outputs, gradients)),+ }
            }
        }
    };
}

families! {
    /// A dense network.
    Mlp(turaco_nn::Mlp),
    /// A Gaussian process.
    Kernel(turaco_nn::KernelExpansion),
    /// Piecewise polynomials, for a fit to a tolerance.
    Piecewise(piecewise::Shared),
    /// Gaussian processes for the modes that many outputs share.
    Modes(Modes),
}
