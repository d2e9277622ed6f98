//! Networks, SIMD kernels and solvers. Nothing here knows of programs or paths.

pub mod classifier;
pub mod compact;
pub mod kernel;
pub mod linalg;
pub mod mixture;
mod mlp;
pub mod neighbours;
mod product;
mod training;
pub mod wide;

pub use kernel::KernelExpansion;
pub use mlp::{Activation, Layer, Mlp};
pub use training::{Data, Loss, Progress, Stop};
