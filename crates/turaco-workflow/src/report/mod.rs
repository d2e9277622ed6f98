//! Self-contained HTML pages for a comparison and for a fit, and the charts and wording that they are made of.

mod axis;
mod chart;
mod comparison;
mod coverage;
mod findings;
mod image;
mod landscape;
mod model;
mod page;
mod scatter;
pub mod text;

use std::path::Path;

pub use chart::figure;
pub use comparison::comparison_page;
pub use image::png;
pub use model::{fit_page, stand_in_page};

use crate::compare::{Comparison, Experiment};
use turaco_core::{Monitor, Result, file};

/// The files that [`write_comparison`] puts in its folder.
pub const RESULTS_FILE: &str = "results.csv";
/// The page, in a comparison's folder.
pub const PAGE_FILE: &str = "report.html";

/// Writes a comparison's page and table into a folder.
pub fn write_comparison(
    experiment: &Experiment,
    comparison: &Comparison,
    folder: &Path,
    monitor: &dyn Monitor,
) -> Result<()> {
    // The page comes first, so that a failure cannot leave new results beside an old page.
    let page = comparison_page(experiment, comparison, monitor)?;
    comparison.write_results(&folder.join(RESULTS_FILE))?;
    file::write_bytes(&folder.join(PAGE_FILE), page.as_bytes())
}
