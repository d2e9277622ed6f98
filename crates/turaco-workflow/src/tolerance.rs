//! A fit to a tolerance.

use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{LabelSource, Monitor, Original, Problem, Result};
use turaco_tolerance::{StandIn, Summary, ToleranceOptions};

use crate::report::text;

/// The program labels itself unless there is an `original`.
pub fn fit(
    problem: &Problem,
    original: Option<&mut (dyn Original + '_)>,
    setting: &AnalysisOptions,
    options: ToleranceOptions,
    monitor: &dyn Monitor,
) -> Result<StandIn> {
    let options = ToleranceOptions {
        row_cost: options.row_cost.or(original.as_ref().map(|original| original.nominal_nanoseconds())),
        ..options
    };
    let source = original.map(|original| original as &mut dyn LabelSource);
    turaco_tolerance::fit(problem, &analyze(problem, setting, monitor)?, source, &options, monitor)
}

/// How the tolerance was missed, if it was.
pub fn shortfall(summary: &Summary) -> Option<String> {
    let share = text::percent(summary.unresolved);
    (!summary.met).then(|| {
        format!(
            "it does not meet its tolerance on {share} of the inputs, which are flagged; loosen the tolerance or narrow \
             the domain, or give a budget in its place for a surrogate with a small mean error"
        )
    })
}
