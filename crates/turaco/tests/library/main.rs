//! Tests of the library through its public interface, in one binary because linking is slow.

mod analysis;
mod compare;
mod eval;
mod export;
mod fit;
mod front;
mod learn;
#[cfg(feature = "gpu")]
mod mesa;
mod model;
mod outline;
mod report;
mod simulator;
mod table;
mod tolerance;
