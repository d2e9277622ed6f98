//! Where labels come from, and the one store that a fit keeps them in.

mod sources;
mod store;

pub use sources::{ProgramLabels, TableLabels};
pub(crate) use sources::{bits, find_rows};
pub(crate) use store::{LabelStore, StratumData};
