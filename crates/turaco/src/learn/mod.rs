//! From labelled rows to networks. Nothing here knows of paths.

mod examples;
pub mod mlp;
pub mod paper;
mod scaling;
mod trained;
mod training;

pub use examples::Examples;
pub use trained::Trained;
pub use training::{PROGRESS, Training};
pub use turaco_nn::Loss;
