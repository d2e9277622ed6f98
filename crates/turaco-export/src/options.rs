//! What a caller can choose about an export.

use std::str::FromStr;

use serde::Serialize;

use turaco_core::Error;

/// Declares an enum whose variants users name by a word.
macro_rules! choices {
    ($(#[$doc:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        pub enum $kind { $($(#[$about])* #[serde(rename = $name)] $variant),+ }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl FromStr for $kind {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                let found = Self::ALL.iter().copied().find(|choice| choice.name().eq_ignore_ascii_case(name));
                found.ok_or_else(|| Error::options(format!("`{name}` is not one of {}", [$($name),+].join(", "))))
            }
        }
    };
}

choices! {
    Target {
        C "c",
        Rust "rust",
        Onnx "onnx",
        Glsl "glsl",
        Wgsl "wgsl",
    }
}

choices! {
    Precision {
        F64 "f64",
        F32 "f32",
    }
}

choices! {
    /// What an export gives for a flagged row.
    Flagged {
        Nan "nan",
        /// The program's own value, so the export holds the whole program.
        Exact "exact",
        /// The surrogate's extrapolation, or NaN on an untrained path.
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

#[derive(Clone, Debug)]
pub struct ExportOptions {
    pub target: Target,
    /// By default the imported shader function's name, or else `surrogate`.
    pub name: Option<String>,
    /// By default f64, and f32 for a shader.
    pub precision: Option<Precision>,
    /// Adds a function that gives the derivatives too. For C and Rust.
    pub gradient: bool,
    /// By default NaN. A shader function that keeps its original's signature has no way to return a flag, so its
    /// default is the exact value, where the program gave the labels.
    pub flagged: Option<Flagged>,
    pub seed: u64,
}

impl ExportOptions {
    pub fn new(target: Target) -> Self {
        Self { target, name: None, precision: None, gradient: false, flagged: None, seed: 0 }
    }
}

impl Target {
    pub fn is_shader(self) -> bool {
        matches!(self, Self::Glsl | Self::Wgsl)
    }

    pub(super) fn language(self) -> Option<Language> {
        match self {
            Self::C => Some(Language::C),
            Self::Rust => Some(Language::Rust),
            Self::Onnx => None,
            Self::Glsl => Some(Language::Glsl),
            Self::Wgsl => Some(Language::Wgsl),
        }
    }
}

impl Precision {
    pub(super) fn round(self, value: f64) -> f64 {
        if self == Self::F32 { f64::from(value as f32) } else { value }
    }

    /// The greatest finite number, or near it. In f32 the digits of the very greatest would read as more than it.
    pub(super) fn max(self) -> f64 {
        if self == Self::F32 { f64::from(3.4e38f32) } else { f64::MAX }
    }
}
