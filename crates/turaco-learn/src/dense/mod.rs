//! Dense networks: the paper's wide one and the compact one, with the scaling that both train behind.

pub mod compact;
mod data;
mod learners;
mod network;
pub mod paper;
mod scaling;
mod training;

pub use data::TrainingData;
pub(crate) use data::mean_errors;
pub(crate) use learners::{CompactLearner, PaperLearner};
pub use network::DenseNetwork;
