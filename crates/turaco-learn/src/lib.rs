//! From labels to a model: the learners, the fit that spends a budget on them, and the simulators that give labels.
//!
//! A [`fit`](fit::fit) keeps its labels in one store. Each learner offers candidates for each stratum, with their error
//! and cost, and one place chooses among them. [`shrink`] makes a candidate or a finished model smaller.

#![deny(missing_docs)]

#[cfg(feature = "ablation")]
pub mod ablation;
mod constants;
pub mod dense;
mod design;
mod discover;
pub mod fit;
mod gp;
mod labels;
mod learner;
mod options;
pub mod shrink;
pub mod simulator;
mod stand_in;
mod task;

pub use learner::PROGRESS;
pub use stand_in::{PortableNetwork, StandIn};
