//! Tests of the library through its public interface, in one binary because linking is slow.

mod export;
mod front;
#[cfg(feature = "gpu")]
mod mesa;
mod model;
mod simulator;
mod table;
