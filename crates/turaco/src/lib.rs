//! Turns a numeric program with branches into a neural surrogate.
//!
//! Data flows one way, and each module uses only those before it:
//! [`graph`] → [`eval`] → [`program`] → [`front`] → [`table`] → [`analysis`] → [`model`] → [`learn`] → [`fit`] →
//! [`simulator`] → [`export`] → [`compare`] → [`report`] → [`workflow`].

pub mod analysis;
pub mod compare;
mod error;
pub mod eval;
pub mod export;
pub mod file;
pub mod fit;
pub mod front;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod graph;
pub mod learn;
pub mod limits;
pub mod model;
mod monitor;
mod names;
pub mod program;
mod random;
pub mod report;
mod rows;
pub mod simulator;
mod source;
pub mod table;
pub mod workflow;

pub use error::{Error, Result};
pub use model::Model;
pub use monitor::{Monitor, Silent};
pub use program::Program;
pub use rows::Rows;
pub use source::{Source, Span};
