//! What a routine is written for.

use turaco_core::choices;
use turaco_core::program::Input;

choices! {
    /// The language or format of an export.
    Target {
        /// C99, in one file.
        C "c",
        /// Rust, in one file with no dependencies.
        Rust "rust",
        /// An ONNX graph.
        Onnx "onnx",
        /// A GLSL function.
        Glsl "glsl",
        /// A WGSL function.
        Wgsl "wgsl",
    }
}

choices! {
    /// The numbers that an export computes with.
    Precision {
        /// Double precision, as the model itself.
        F64 "f64",
        /// Single precision.
        F32 "f32",
    }
}

/// What the routines of one export have in common.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub target: Target,
    pub precision: Precision,
    pub inputs: &'a [Input],
}

impl Target {
    /// Whether it runs on a GPU, and so only in f32.
    pub fn is_shader(self) -> bool {
        matches!(self, Self::Glsl | Self::Wgsl)
    }
}

impl Precision {
    /// The nearest number of this precision.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 { f64::from(value as f32) } else { value }
    }

    /// The greatest size of an input or an answer, which is just short of the greatest finite number.
    pub fn max(self) -> f64 {
        if self == Self::F32 { f64::from(3.4e38f32) } else { 1.79e308 }
    }

    /// What a routine gives where it has no answer. Unlike NaN, it survives a compiler that assumes finite numbers.
    pub fn unanswered(self) -> f64 {
        if self == Self::F32 { f64::from(3.402e38f32) } else { 1.797e308 }
    }
}

impl Style<'_> {
    /// Whether the target runs loops over tables, which its compiler should turn into vector instructions.
    pub fn has_loops(self) -> bool {
        matches!(self.target, Target::C | Target::Rust)
    }
}
