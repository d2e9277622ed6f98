//! The error of the default fit with each of its ideas left out in turn, for `benches/accuracy.py`.

use std::path::Path;

use serde_json::json;
use turaco_analysis::{AnalysisOptions, Strategy, analyze};
use turaco_core::{Result, Silent};
use turaco_learn::fit::{FitOptions, Idea, Labels, Learner, fit};
use turaco_read::front;

const BUDGETS: [usize; 2] = [60, 300];
const SEEDS: u64 = 3;

fn main() -> Result<()> {
    // The compact challenger would hide what the closed form loses, so it is measured apart.
    let base = FitOptions { learner: Learner::Kernel, ..FitOptions::default() };
    let mut variants = vec![
        (json!("nothing"), base.clone()),
        (json!("challenger"), FitOptions::default()),
        (json!("rounds"), FitOptions { strategy: Some(Strategy::Optimal), ..base.clone() }),
    ];
    variants.extend(Idea::ALL.map(|idea| (json!(idea), FitOptions { without: vec![idea], ..base.clone() })));
    let mut results = Vec::new();
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let program = front::load(Path::new(&file), None, &Silent)?;
        let analysis = analyze(&program, &AnalysisOptions::default(), &Silent)?;
        for (variant, options) in &variants {
            for (budget, seed) in BUDGETS.into_iter().flat_map(|budget| (0..SEEDS).map(move |seed| (budget, seed))) {
                let options = FitOptions { budget: Some(budget), seed, ..options.clone() };
                let error = fit(&program, &analysis, Labels::Program, &options, &Silent)?.summary.error;
                results.push(json!({ "file": file, "variant": variant, "budget": budget, "error": error }));
            }
        }
    }
    println!("{}", json!(results));
    Ok(())
}
