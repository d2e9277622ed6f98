//! What a caller can choose about an export.

use turaco_core::choices;
use turaco_model::routine::{Precision, Target};

pub(super) const DEFAULT_NAME: &str = "surrogate";

choices! {
    /// What an export gives for a flagged row.
    Flagged {
        /// NaN in every output.
        Nan "nan",
        /// The program's own value, so the export holds the whole program.
        Exact "exact",
        /// The surrogate's extrapolation, or NaN where it has none.
        Guess "guess",
    }
}

/// The targets that are source code, in the order of the printer's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    C,
    Rust,
    Glsl,
    Wgsl,
}

/// What a caller can choose about an export.
#[derive(Clone, Debug)]
pub struct ExportOptions {
    /// The language or format.
    pub target: Target,
    /// By default the imported shader function's name, or else `surrogate`.
    pub name: Option<String>,
    /// By default f64, and f32 for a shader.
    pub precision: Option<Precision>,
    /// Adds a function that gives the derivatives too. For C and Rust.
    pub gradient: bool,
    /// Adds the interval that holds this share of new runs. For C, Rust and ONNX.
    pub interval: Option<f64>,
    /// By default NaN. A shader function that keeps its original's signature has no way to return a flag, so its
    /// default is the exact value, where the program gave the labels.
    pub flagged: Option<Flagged>,
    /// Fixes the rows on which the export is measured, and any network that is trained for it.
    pub seed: u64,
}

impl ExportOptions {
    /// The defaults for a target.
    pub fn new(target: Target) -> Self {
        Self { target, name: None, precision: None, gradient: false, interval: None, flagged: None, seed: 0 }
    }
}

impl Language {
    pub fn of(target: Target) -> Option<Self> {
        match target {
            Target::C => Some(Self::C),
            Target::Rust => Some(Self::Rust),
            Target::Onnx => None,
            Target::Glsl => Some(Self::Glsl),
            Target::Wgsl => Some(Self::Wgsl),
        }
    }
}
