//! Tests of the `turaco` command, in one binary because linking is slow.

mod run;
mod sandbox;
