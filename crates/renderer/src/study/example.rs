//! Section 2: three paths of two inputs, and the paper's Figure 2.

use anyhow::Result;
use turaco_analysis::{AnalysisOptions, Strategy, analyze};
use turaco_core::Silent;
use turaco_core::program::Path;
use turaco_learn::fit::Learner;
use turaco_workflow::compare::{CompareOptions, Estimate, Experiment};

use super::markdown::{change, row, table};
use super::{CONTRASTS, Study};

/// As the paper states them. Inputs that are uniform on [−1, 1] would give 0.5, 0.05 and 0.45.
const FREQUENCIES: [(&str, f64); 3] = [("ll", 0.5), ("rl", 0.1), ("rr", 0.4)];
/// The paper reports budgets below and above this apart.
const SMALL: usize = 70;

pub fn section(study: &Study) -> Result<String> {
    let (settings, program) =
        (study.settings, super::program("luminance.t", include_str!("../../../../examples/luminance.t"))?);
    let frequencies = FREQUENCIES.iter().filter_map(|&(path, weight)| Some((Path::parse(path)?, weight))).collect();
    let options = AnalysisOptions { beta: Some(1.0), delta: Some(0.01), frequencies, ..Default::default() };
    let analysis = analyze(&program, &options, &Silent)?;
    let (budgets, trials) = (&settings.example_budgets, 2 * settings.trials);
    let options = CompareOptions {
        budgets: budgets.clone(),
        trials,
        learner: Learner::Paper,
        training: settings.example_training.clone(),
        seed: settings.seed,
        ..Default::default()
    };
    let comparison = study.compare("example", &Experiment::new(&program, &analysis, options)?)?;

    let small = budgets.partition_point(|&budget| budget < SMALL);
    let errors = |strategy: Strategy| comparison.errors(strategy, |outcome| outcome.error);
    let contrasts = CONTRASTS.map(|(strategy, baseline)| {
        let (ours, theirs) = (errors(strategy), errors(baseline));
        let ranges = [0..budgets.len(), 0..small, small..budgets.len()];
        let measured = ranges.map(|range| change(Estimate::of_ratios(&ours[range.clone()], &theirs[range])));
        let stated =
            comparison.changes.iter().find(|change| (change.strategy, change.baseline) == (strategy, baseline));
        let predicted = stated.and_then(|change| change.predicted).map(Estimate::percent).unwrap_or_default();
        row(format!("{strategy} against {baseline}"), measured.into_iter().chain([predicted]))
    });
    Ok(format!(
        "## Section 2\n\nChange in error with its 95% interval, over {trials} trials at each budget of {budgets:?}. \
         [Figure 2](example/report.html).\n\n{}",
        table(&["", "All budgets", "Below 70", "Above 70", "By the bound"], contrasts)
    ))
}
