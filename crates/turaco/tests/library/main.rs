//! Tests of the library through its public interface, in one binary because linking is slow.

mod front;
mod model;
mod simulator;
mod table;
