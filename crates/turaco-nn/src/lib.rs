//! Networks, SIMD kernels and solvers. Nothing here knows of programs or paths.

pub mod kernel;
mod mlp;

pub use kernel::Kernel;
pub use mlp::{Activation, Layer, Mlp};
