//! A function that a model replaces, and that can be called but not read.

use crate::{LabelSource, Result, Rows};

/// A compiled function or a Python callable. It gives the labels, answers flagged rows, and is what speed is judged
/// against.
pub trait Original: LabelSource {
    /// What is timed, such as "`f` as `cc -O3` compiles it".
    fn name(&self) -> String;

    /// The measured time of a row on one core, over as many of these rows as a moment allows.
    fn nanoseconds(&mut self, inputs: &Rows) -> Result<f64>;

    /// A time that is typical of its kind. A fit weighs flagged rows by this, so that a seed fixes the model.
    fn nominal_nanoseconds(&self) -> f64;
}
