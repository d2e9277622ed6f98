//! Where the true outputs come from.

use crate::{Result, Rows};

/// Whatever gives the true outputs: the program, a table, a simulator, a compiled function, a Python callable.
pub trait LabelSource {
    /// One row of outputs for each input row, in order. An output that could not be had is NaN.
    fn label(&mut self, inputs: &Rows) -> Result<Rows>;

    /// The same, for a source that otherwise takes a shortcut which it confirms on a sample only. It judges a model.
    fn label_surely(&mut self, inputs: &Rows) -> Result<Rows> {
        self.label(inputs)
    }

    /// Inputs and outputs that were paid for before this fit. It starts from them all, and they count against its budget.
    fn known(&self) -> Option<(&Rows, &Rows)> {
        None
    }

    /// The only inputs that it can label, if it is a table.
    fn pool(&self) -> Option<&Rows> {
        None
    }

    /// Whether the labels are the program's own values. The program can then answer for a flagged row and judge a
    /// model, and its shape is certain.
    fn is_program(&self) -> bool {
        false
    }
}
