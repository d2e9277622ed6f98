//! What a caller can choose about a fit to a tolerance, and the limits that follow from it.

use turaco_core::limits::MODEL_BYTES;
use turaco_core::{Error, Problem, Result};
use turaco_model::routine::Precision;

use crate::function::Effort;

/// Below this, rounding in `f64` is most of the error. The second is the same for `f32`.
const LEAST_TOLERANCE: [f64; 2] = [1e-12, 1e-6];
const LEAST_BYTES: u64 = 4 << 10;
/// A shader's tables become branches in its source, which take seconds to compile at this size.
const SHADER_BYTES: u64 = 96 << 10;
/// The nominal nanoseconds of a program's operation, in blocks of rows.
const PROGRAM_OPERATION: f64 = 0.15;
/// A flagged row counts as at least this slow, since not every target can fall back on the original.
const LEAST_PRICE: f64 = 1000.0;
/// With up to this many inputs that vary, a fit takes the first of each pair below, and otherwise the second.
const FEW_INPUTS: usize = 3;
/// Nominal nanoseconds for labels, and our own arithmetic operations.
const LABELLING_TIME: [f64; 2] = [4e9, 7e9];
const OPERATIONS: [f64; 2] = [1e11, 1e12];
const LABELS: (f64, f64) = (5e4, 8e6);

#[derive(Clone, Debug)]
pub struct ToleranceOptions {
    /// The worst error, in standard deviations of each output.
    pub tolerance: f64,
    /// Makes the tolerance a share of each true value.
    pub relative: bool,
    /// The largest that the model's file may be.
    pub max_bytes: u64,
    /// With `f32`, the tolerance is also checked as an export in `f32` computes. That is a shader function's default.
    pub precision: Option<Precision>,
    /// About how many nanoseconds a label takes. A measured time would keep a seed from fixing the model. By default
    /// it follows from the program's operations.
    pub row_cost: Option<f64>,
    pub seed: u64,
    /// Other words of the command, for an export's opening comment.
    pub arguments: String,
}

impl Default for ToleranceOptions {
    fn default() -> Self {
        let arguments = String::new();
        Self {
            tolerance: 1e-4,
            relative: false,
            max_bytes: 16 << 20,
            precision: None,
            row_cost: None,
            seed: 0,
            arguments,
        }
    }
}

/// What a fit, or one region of it, may take.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub effort: Effort,
    /// Of tables.
    pub bytes: f64,
}

impl Allowance {
    pub fn share(self, share: f64) -> Self {
        Self { effort: self.effort * share, bytes: self.bytes * share }
    }
}

impl ToleranceOptions {
    pub(crate) fn is_single(&self, problem: &Problem) -> bool {
        self.precision.map_or(problem.signature.is_some(), |precision| precision == Precision::F32)
    }

    pub(crate) fn is_shader(&self, problem: &Problem) -> bool {
        problem.signature.is_some() && self.is_single(problem)
    }

    pub(crate) fn check(&self, problem: &Problem) -> Result<()> {
        let least = LEAST_TOLERANCE[usize::from(self.is_single(problem))];
        if !(least..1.0).contains(&self.tolerance) {
            let expected = format!("from {least:e} to below 1{}", if self.is_single(problem) { " in f32" } else { "" });
            return Err(Error::invalid("tolerance", expected, format!("{:e}", self.tolerance)));
        }
        if let Some(time) = self.row_cost.filter(|time| !(time.is_finite() && *time > 0.0)) {
            return Err(Error::invalid("call_time", "a positive number of seconds", time / 1e9));
        }
        if !(LEAST_BYTES..=MODEL_BYTES).contains(&self.max_bytes) {
            let expected = format!("from {} KiB to {} MiB", LEAST_BYTES >> 10, MODEL_BYTES >> 20);
            return Err(Error::invalid("max_size", expected, format!("{} bytes", self.max_bytes)));
        }
        Ok(())
    }

    /// In nominal nanoseconds.
    pub(crate) fn label_time(&self, problem: &Problem) -> f64 {
        self.row_cost.unwrap_or_else(|| PROGRAM_OPERATION * problem.cost() as f64)
    }

    /// The nominal nanoseconds of a flagged row.
    pub(crate) fn price(&self, problem: &Problem) -> f64 {
        self.label_time(problem).max(LEAST_PRICE)
    }

    /// `fixed_bytes` is the size of a model without tables.
    pub(crate) fn allowance(&self, problem: &Problem, dimensions: usize, fixed_bytes: usize) -> Result<Allowance> {
        let Some(bytes) = self.max_bytes.checked_sub(fixed_bytes as u64 + LEAST_BYTES / 4) else {
            let expected = format!(
                "more than the {} bytes that the model takes without tables",
                fixed_bytes as u64 + LEAST_BYTES / 4
            );
            return Err(Error::invalid("max_size", expected, self.max_bytes));
        };
        let bytes = if self.is_shader(problem) { bytes.min(SHADER_BYTES) } else { bytes };
        let size = usize::from(dimensions > FEW_INPUTS);
        let labels = (LABELLING_TIME[size] / self.label_time(problem)).clamp(LABELS.0, LABELS.1);
        Ok(Allowance { effort: Effort { labels, operations: OPERATIONS[size] }, bytes: bytes as f64 })
    }
}
