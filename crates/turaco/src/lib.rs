//! Turns a costly numeric function into a fast surrogate.
//!
//! Read a [`Program`], [`fit`] it, and then predict with the [`Model`] or [`export`] it.
//!
//! ```
//! use turaco::{AnalysisOptions, ExportOptions, Goal, Labels, Predictor, Request, Rows, Silent, Target};
//!
//! let program = turaco::parse("fun (x in [-2, 2]) { if (x < 0) { y = 0; } else { y = sin(x); } return y; }")?;
//! let fitted = turaco::fit(&program, Labels::Program, AnalysisOptions::default(), &Goal::budget(20), &Silent)?;
//!
//! let prediction = Predictor::new(fitted.model())?.predict(&Rows::from_values(vec![1.0], 1), Request::default())?;
//! assert!((prediction.outputs.row(0)[0] - 1f64.sin()).abs() < 1e-5);
//!
//! let source = turaco::export(fitted.model(), &ExportOptions::new(Target::C), &Silent)?.bytes;
//! assert!(String::from_utf8_lossy(&source).contains("int surrogate("));
//! # Ok::<(), turaco::Error>(())
//! ```
//!
//! A function with no program is a [`Problem::black_box`], and any [`LabelSource`] can give its labels.
//!
//! ```
//! use turaco::{AnalysisOptions, Goal, LabelSource, Labels, Problem, Result, Rows, Silent};
//!
//! struct Solver;
//!
//! impl LabelSource for Solver {
//!     fn label(&mut self, inputs: &Rows) -> Result<Rows> {
//!         Ok(Rows::from_values(inputs.column(0).map(f64::exp).collect(), 1))
//!     }
//! }
//!
//! let mut problem = Problem::black_box("growth", &["time"], &["size"])?;
//! problem.set_range("time", 0.0, 2.0)?;
//! let labels = Labels::Source(&mut Solver);
//! let fitted = turaco::fit(&problem, labels, AnalysisOptions::default(), &Goal::budget(20), &Silent)?;
//! assert!(fitted.error().is_some_and(|error| error < 1e-4));
//! # Ok::<(), turaco::Error>(())
//! ```
//!
//! The library never prints: progress, notes and cancelling go through a [`Monitor`].

// The lint does not follow a re-export, so each of the crates below denies it too.
#![deny(missing_docs)]

pub use turaco_analysis::{Analysis, AnalysisOptions, Strategy, Workload, analyze};
pub use turaco_core::program::{Bounds, Distribution, Path};
pub use turaco_core::{
    Error, ErrorKind, Fault, LabelSource, Message, Monitor, Original, Problem, Program, Result, Rows, Silent, Source,
};
pub use turaco_export::{Export, ExportOptions, Flagged, Precision, Target, export};
pub use turaco_front::{Language, ReadOptions, load, load_with, parse, read, read_with};
pub use turaco_learn::fit::{FitOptions, Learner, Loss, Training};
pub use turaco_learn::simulator::{Command, JournalFile, Labeller, SimulatorOptions};
pub use turaco_model::{Assessment, Flag, Interval, IntervalPredictor, Model, Prediction, Predictor, Request};
pub use turaco_table::{Frame, Labelled, Origin, Outline, Place, Table, Values, Wanted};
pub use turaco_workflow::{Fitted, Goal, Labels, Outcome, evaluate, fit, sample};
