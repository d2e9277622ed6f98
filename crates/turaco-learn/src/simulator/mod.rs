//! Labels from a costly simulator: in batches, side by side, and journalled so that none is paid for twice.

mod batch;
mod command;
mod identity;
mod journal;
mod labeller;
mod process;

pub use batch::{Backend, Batch};
pub use command::Command;
pub use identity::Identity;
pub use journal::JournalFile;
pub use labeller::{Labeller, SimulatorOptions, Tally};
