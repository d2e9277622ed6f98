//! Turns a numeric program with branches into a neural surrogate.
//!
//! ```
//! use turaco::analysis::{AnalysisOptions, analyze};
//! use turaco::fit::{FitOptions, ProgramLabels, fit};
//! use turaco::model::{Predictor, Request};
//! use turaco::{Rows, Silent, front};
//!
//! let program = front::parse("fun (x in [-2, 2]) { if (x < 0) { y = 0; } else { y = sin(x); } return y; }")?;
//! let analysis = analyze(&program, &AnalysisOptions::default(), &Silent)?;
//! let options = FitOptions { budget: Some(20), ..FitOptions::default() };
//! let model = fit(&program, &analysis, &mut ProgramLabels(&program), &options, &Silent)?.model;
//!
//! let prediction = Predictor::new(&model)?.predict(&Rows::from_values(vec![1.0], 1), Request::default())?;
//! assert!((prediction.outputs.row(0)[0] - 1f64.sin()).abs() < 1e-5);
//! # Ok::<(), turaco::Error>(())
//! ```

pub use turaco_core::{Error, Monitor, Program, Result, Rows, Silent};
pub use turaco_front as front;
pub use turaco_learn::fit;
pub use turaco_model::Model;
pub use {turaco_analysis as analysis, turaco_export as export, turaco_model as model};
