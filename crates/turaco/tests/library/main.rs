//! Tests of the library through its public interface, in one binary because linking is slow.

mod analysis;
mod eval;
mod export;
mod front;
mod learn;
#[cfg(feature = "gpu")]
mod mesa;
mod model;
mod simulator;
mod table;
