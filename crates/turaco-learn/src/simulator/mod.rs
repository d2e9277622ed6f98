//! Labels from a costly simulator: in batches, side by side, and journalled so that none is paid for twice.

mod batch;
mod command;
mod journal;
mod labeller;
mod options;
mod process;
mod recheck;
mod resume;
mod runner;

pub use batch::{Backend, Batch, Names};
pub use command::Command;
pub use journal::is_journal;
pub use labeller::{Labeller, Tally};
pub use options::{JournalFile, SimulatorOptions};
