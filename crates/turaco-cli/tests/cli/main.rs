//! Tests of the `turaco` command, in one binary because linking is slow.

mod analyze;
mod compare;
mod convert;
mod export;
mod fit;
mod format;
mod imports;
mod intervals;
mod limits;
mod manual;
mod native;
mod no_program;
mod outside;
mod resume;
mod run;
mod sandbox;
mod sketch;
mod tolerance;
