//! Turns a numeric program with branches into a neural surrogate.
//!
//! ```
//! use turaco::analysis::{AnalysisOptions, analyze};
//! use turaco::fit::{FitOptions, Labels, fit};
//! use turaco::model::{Predictor, Request};
//! use turaco::{Rows, Silent, front};
//!
//! let program = front::parse("fun (x in [-2, 2]) { if (x < 0) { y = 0; } else { y = sin(x); } return y; }")?;
//! let analysis = analyze(&program, &AnalysisOptions::default(), &Silent)?;
//! let options = FitOptions { budget: Some(20), ..FitOptions::default() };
//! let model = fit(&program, &analysis, Labels::Program, &options, &Silent)?.model;
//!
//! let prediction = Predictor::new(&model)?.predict(&Rows::from_values(vec![1.0], 1), Request::default())?;
//! assert!((prediction.outputs.row(0)[0] - 1f64.sin()).abs() < 1e-5);
//! # Ok::<(), turaco::Error>(())
//! ```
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
