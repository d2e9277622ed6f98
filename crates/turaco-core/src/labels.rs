//! Where the true outputs come from.

use crate::{Result, Rows};

/// Whatever gives the true outputs: a simulator, a compiled function, a Python callable.
pub trait LabelSource {
    /// One row of outputs for each input row, in order. A row with NaN in it has failed.
    fn label(&mut self, inputs: &Rows) -> Result<Rows>;
}
