//! The error of the default fit with each of its parts left out in turn, for `benches/accuracy.py`.

use std::path::Path;

use serde_json::json;
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::{Result, Silent};
use turaco_learn::ablation;

const BUDGETS: [usize; 2] = [60, 300];
const SEEDS: u64 = 3;

fn main() -> Result<()> {
    let mut results = Vec::new();
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let program = turaco_front::load(Path::new(&file), None, &Silent)?;
        let analysis = analyze(&program, &AnalysisOptions::default(), &Silent)?;
        for (budget, seed) in BUDGETS.into_iter().flat_map(|budget| (0..SEEDS).map(move |seed| (budget, seed))) {
            for (variant, error) in ablation::errors(&program, &analysis, budget, seed)? {
                results.push(json!({ "file": file, "variant": variant, "budget": budget, "error": error }));
            }
        }
    }
    println!("{}", json!(results));
    Ok(())
}
