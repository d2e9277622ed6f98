//! The steps that the command and the Python package share, so that they give the same results.

#![deny(missing_docs)]

#[allow(missing_docs, reason = "not in the public API")]
pub mod compare;
mod evaluate;
mod files;
mod fit;
mod goal;
mod ranges;
pub mod report;
mod sample;
mod tolerance;

pub use evaluate::{check_original, confirm_original, default_rows, evaluate};
pub use files::{check_fit_files, check_output};
pub use fit::{Fitted, Labels, Outcome, fit};
pub use goal::Goal;
pub use sample::sample;
