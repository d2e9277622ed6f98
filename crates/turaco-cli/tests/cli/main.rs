//! Tests of the `turaco` command, in one binary because linking is slow.

mod analyze;
mod run;
mod sandbox;
