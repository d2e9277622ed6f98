//! What each part of the default learner is worth. Only `benches/ablation.rs` needs this, so it is a cargo feature.

use serde_json::{Value, json};
use turaco_analysis::{Analysis, Strategy};
use turaco_core::{Program, Result, Silent};

use crate::fit::{FitOptions, Learner, ProgramLabels, fit_without};
use crate::gp::Ablation::{Logarithms, Matern, RoutingValues, Shape, Sharing, Shears, Warps};

/// The name of each variant of the fit, with its error on fresh rows.
pub fn errors(program: &Program, analysis: &Analysis, budget: usize, seed: u64) -> Result<Vec<(Value, Option<f64>)>> {
    // The compact network would hide what the Gaussian process loses, so it is measured apart.
    let base = FitOptions { learner: Learner::Kernel, budget: Some(budget), seed, ..FitOptions::default() };
    let whole = [
        (json!("nothing"), base.clone(), None),
        (json!("compact"), FitOptions { learner: Learner::Auto, ..base.clone() }, None),
        (json!("rounds"), FitOptions { strategy: Some(Strategy::Optimal), ..base.clone() }, None),
    ];
    let parts = [Shape, RoutingValues, Sharing, Logarithms, Shears, Warps, Matern];
    let variants = whole.into_iter().chain(parts.map(|part| (json!(part), base.clone(), Some(part))));
    variants
        .map(|(name, options, part)| {
            let fit = fit_without(part.as_slice(), program, analysis, &mut ProgramLabels(program), &options, &Silent)?;
            Ok((name, fit.summary.error))
        })
        .collect()
}
