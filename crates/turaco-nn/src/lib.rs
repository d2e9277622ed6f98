//! Networks, SIMD kernels and solvers. Nothing here knows of programs or paths.

pub mod kernel;
pub mod linalg;
pub mod math;
mod mlp;
pub mod simd;

pub use kernel::Kernel;
pub use mlp::{Activation, Layer, Mlp};
