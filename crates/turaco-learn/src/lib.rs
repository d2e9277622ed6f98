//! From labels to a model: the learners, the fit that spends a budget on them, and the simulators that give labels.

pub mod fit;
pub mod learn;
pub mod simulator;
