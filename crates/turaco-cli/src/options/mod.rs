//! Options, each declared once. The Python package parses its keywords with the public ones.

mod analysis;
mod compare;
mod export;
mod fit;
mod learner;
mod outline;
mod program;
mod script;
mod values;

pub use analysis::{AnalysisArgs, PlanArgs};
pub use compare::CompareArgs;
pub use export::ExportArgs;
pub use fit::FitArgs;
pub(crate) use fit::OUTSIDE;
pub(crate) use outline::OutlineArgs;
pub(crate) use program::{ColumnArgs, OriginalArgs, ProgramArgs};
pub(crate) use values::{assignment, finite, level, positive_count};
