//! Times exact evaluation in memory on one thread: `evaluate PROGRAM ROWS [PROGRAM ROWS ...]` prints JSON.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;
use turaco_core::{Rows, Silent};

#[path = "shared/timing.rs"]
mod timing;
use timing::least_seconds;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut results = Vec::new();
    for [file, count] in arguments.as_chunks().0 {
        let (program, count) = (turaco_front::load(Path::new(file), None, &Silent)?, count.parse::<usize>()?);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let cells = program.inputs.iter().cycle().take(count * program.inputs.len());
        let values = cells.map(|input| input.distribution.quantile(random.random())).collect();
        let rows = Rows::from_values(values, program.inputs.len());
        results.push(json!({
            "paths": program.run(&rows)?.paths.distinct.len(),
            "sites": program.sites.len(),
            "run": least_seconds(|| program.run(&rows)),
            "route": least_seconds(|| program.route(&rows)),
        }));
    }
    println!("{}", json!(results));
    Ok(())
}
