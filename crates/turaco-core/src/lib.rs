//! What every part of Turaco shares: the graph of operations, its evaluation, rows of numbers and errors.

#![deny(missing_docs)]

mod choices;
mod error;
#[allow(missing_docs, reason = "not in the public API")]
pub mod eval;
mod fault;
pub mod file;
#[allow(missing_docs, reason = "not in the public API")]
pub mod graph;
mod labels;
pub mod limits;
#[allow(missing_docs, reason = "not in the public API")]
pub mod math;
mod message;
mod monitor;
pub mod names;
mod original;
pub mod program;
pub mod random;
pub mod rows;
pub mod simd;
pub mod sort;
mod source;

pub use error::{Error, ErrorKind, Result};
pub use fault::Fault;
pub use labels::LabelSource;
pub use message::{Message, Piece, Spelling, option, option_entry, option_set};
pub use monitor::{Monitor, Silent};
pub use original::Original;
pub use program::{Problem, Program};
pub use rows::Rows;
pub use source::{Part, Source, Span};
