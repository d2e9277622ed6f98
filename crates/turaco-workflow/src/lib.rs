//! The steps that the command and the Python package share, so that they give the same results.

pub mod compare;
mod evaluate;
mod fit;
mod goal;
pub mod report;
mod sample;
mod tolerance;

pub use evaluate::{check_original, evaluate};
pub use fit::{Fitted, Outcome, Truths, fit};
pub use goal::Goal;
pub use sample::sample;
