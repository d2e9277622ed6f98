//! From labelled rows to networks. Nothing here knows of paths.

mod examples;
pub(crate) mod kernel;
mod learnt;
pub mod mlp;
pub mod paper;
mod scaling;
mod territory;
mod trained;
mod training;

pub use examples::Examples;
pub(crate) use learnt::{Learnt, Served};
pub(crate) use territory::Territory;
pub use trained::Trained;
pub use training::{PROGRESS, Training};
pub use turaco_nn::Loss;
