//! The routine form, to which each family lowers once. Exports are printed from it, and cost is counted on it.

mod arithmetic;
mod builder;
mod composite;
mod emulate;
mod form;
mod rewrite;
mod run;
mod style;

pub use arithmetic::{pad, power, with};
pub use builder::Builder;
pub use form::{Array, ArrayId, Formula, GIVEN, Read, Routine, Step};
pub use run::repeated;
pub use style::{Precision, Style, Target};
