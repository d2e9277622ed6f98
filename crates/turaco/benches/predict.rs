//! Times prediction in memory: `predict MODEL ROWS`, where ROWS holds raw f64. Prints JSON, in seconds for each row.

use std::hint::black_box;
use std::path::Path;

use turaco_core::Rows;
use turaco_model::Model;
use turaco_model::{Predictor, Request};

#[path = "shared/timing.rs"]
mod timing;
use timing::least_seconds;

const SINGLE_ROWS: usize = 20_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [model, rows] = &arguments[..] else {
        eprintln!("run this through benches/predict.py");
        return Ok(());
    };
    let model = Model::load(Path::new(model))?;
    let values = std::fs::read(rows)?.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect();
    let (rows, predictor) = (Rows::from_values(values, model.problem.inputs.len()), Predictor::new(&model)?);
    let batch = |gradients| {
        least_seconds(|| predictor.predict(&rows, Request { gradients, ..Request::default() })) / rows.len() as f64
    };
    let (singles, mut outputs) = (rows.len().min(SINGLE_ROWS), vec![0.0; model.problem.outputs.len()]);
    let single = least_seconds(|| {
        rows.iter()
            .take(singles)
            .try_for_each(|row| predictor.predict_row(row, black_box(&mut outputs), false).map(drop))
    });
    let first = predictor.predict(&rows.select(0..singles.min(100)), Request::default())?.outputs.into_values();
    let (batch, gradient, single) = (batch(false), batch(true), single / singles as f64);
    println!("{}", serde_json::json!({ "batch": batch, "gradient": gradient, "single": single, "first": first }));
    Ok(())
}
