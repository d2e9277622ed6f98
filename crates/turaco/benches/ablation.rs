//! The error of the default fit with each of its parts left out in turn, for `benches/accuracy.py`.

use std::path::Path;

use serde_json::json;
use turaco_analysis::{AnalysisOptions, Strategy, analyze};
use turaco_core::{Result, Silent};
use turaco_learn::Ablation;
use turaco_learn::fit::{FitOptions, Learner, ProgramLabels, fit_without};

const BUDGETS: [usize; 2] = [60, 300];
const SEEDS: u64 = 3;

fn main() -> Result<()> {
    // The compact network would hide what the Gaussian process loses, so it is measured apart.
    let base = FitOptions { learner: Learner::Kernel, ..FitOptions::default() };
    let mut variants = vec![
        (json!("nothing"), base.clone(), None),
        (json!("compact"), FitOptions::default(), None),
        (json!("rounds"), FitOptions { strategy: Some(Strategy::Optimal), ..base.clone() }, None),
    ];
    variants.extend(Ablation::ALL.map(|part| (json!(part), base.clone(), Some(part))));
    let mut results = Vec::new();
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let program = turaco_front::load(Path::new(&file), None, &Silent)?;
        let analysis = analyze(&program, &AnalysisOptions::default(), &Silent)?;
        for (variant, options, without) in &variants {
            for (budget, seed) in BUDGETS.into_iter().flat_map(|budget| (0..SEEDS).map(move |seed| (budget, seed))) {
                let options = FitOptions { budget: Some(budget), seed, ..options.clone() };
                let error = fit_without(
                    without.as_slice(),
                    &program,
                    &analysis,
                    &mut ProgramLabels(&program),
                    &options,
                    &Silent,
                )?
                .summary
                .error;
                results.push(json!({ "file": file, "variant": variant, "budget": budget, "error": error }));
            }
        }
    }
    println!("{}", json!(results));
    Ok(())
}
