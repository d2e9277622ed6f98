//! All that `eval` reports: errors of values and of gradients, jumps between paths, and speed.

use rayon::prelude::*;
use serde::Serialize;

use super::jumps::{Jump, find_jumps};
use super::{
    IntervalPredictor, Model, Predictor, Request, Score, Spread, Truth, USUAL_LEVEL, Verdict, evaluate, verdict,
};
use turaco_core::eval::{BLOCK, Tape};
use turaco_core::{Error, Result, Rows, message, option};

/// Operations to spend on the program's own gradient, which takes a run for each input.
const GRADIENT_WORK: u64 = 1 << 31;

/// What `eval --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    /// The errors.
    #[serde(flatten)]
    pub score: Score,
    /// The share of true values that the 95% interval holds, over the rows that are not flagged. Nothing without such
    /// rows, or for a model with no intervals.
    pub coverage: Option<f64>,
    /// The mean length of the gradient's error over the mean length of the program's gradient, averaged over outputs,
    /// with each input in units of its standard deviation. Nothing where the program is not the truth.
    pub gradient_error: Option<f64>,
    /// The largest first. Empty where the program is not the truth.
    pub jumps: Vec<Jump>,
    /// The model's speed beside the original's.
    pub speed: Verdict,
    /// Rows left out because the program has no finite value there.
    pub undefined_rows: usize,
}

/// Judges a model on some rows: against `truths` if they are given, and otherwise against the program.
pub fn assess(model: &Model, inputs: &Rows, truths: Option<&Rows>) -> Result<Assessment> {
    model.problem.check_width(inputs.width())?;
    if let Some(truths) = truths {
        let (score, speed) = (evaluate(model, inputs, truths)?, verdict(model, inputs, None)?);
        let coverage = coverage(model, &Predictor::new(model)?, inputs, truths)?;
        return Ok(Assessment { score, coverage, gradient_error: None, jumps: Vec::new(), speed, undefined_rows: 0 });
    }
    if model.truth == Truth::Outside {
        let cause = "this model learnt from outside labels, so the program cannot judge it; give held-out rows with ";
        return Err(Error::options(message![cause, option("data")]));
    }
    let exact = Tape::new(&model.problem.graph, &model.problem.output_nodes());
    let truths = exact.run_rows(inputs);
    let defined = || (0..truths.len()).filter(|&row| truths.row(row).iter().all(|value| value.is_finite()));
    let undefined_rows = inputs.len() - defined().count();
    let (inputs, truths) = (inputs.select(defined()), truths.select(defined()));
    let (score, predictor) = (evaluate(model, &inputs, &truths)?, Predictor::new(model)?);
    Ok(Assessment {
        score,
        coverage: coverage(model, &predictor, &inputs, &truths)?,
        gradient_error: gradient_error(&predictor, &exact, &inputs)?,
        jumps: find_jumps(&predictor, &exact, &inputs, &Spread::of_columns(&truths))?,
        speed: verdict(model, &inputs, None)?,
        undefined_rows,
    })
}

fn coverage(model: &Model, predictor: &Predictor, inputs: &Rows, truths: &Rows) -> Result<Option<f64>> {
    if !model.has_intervals() {
        return Ok(None);
    }
    let prediction = predictor.predict(inputs, Request::default())?;
    let interval = IntervalPredictor::new(model)?.around(inputs, &prediction, USUAL_LEVEL)?;
    let (mut held, mut known) = (0, 0);
    for row in (0..inputs.len()).filter(|&row| prediction.flags[row].is_none()) {
        let ends = interval.low.row(row).iter().zip(interval.high.row(row));
        for (truth, (low, high)) in truths.row(row).iter().zip(ends).filter(|(truth, _)| !truth.is_nan()) {
            held += usize::from(low <= truth && truth <= high);
            known += 1;
        }
    }
    Ok((known > 0).then(|| held as f64 / f64::from(known)))
}

/// A flagged row counts as a gradient of zero. Rows where the program has no finite gradient are left out.
fn gradient_error(predictor: &Predictor, exact: &Tape, inputs: &Rows) -> Result<Option<f64>> {
    let (width, outputs) = (inputs.width(), exact.roots());
    let affordable = GRADIENT_WORK / (predictor.problem().cost() + (outputs * BLOCK) as u64) / width as u64;
    let inputs = inputs.select(0..inputs.len().min(BLOCK.max(affordable as usize)));
    let mut truths = Rows::filled(inputs.len(), outputs * width, 0.0);
    let blocks = truths.values_mut().par_chunks_mut(BLOCK * outputs * width);
    blocks.zip(inputs.values().par_chunks(BLOCK * width)).for_each(|(truths, rows)| {
        exact.run_slopes(rows, width, truths);
    });
    let prediction = predictor.predict(&inputs, Request { gradients: true, ..Request::default() })?;
    let guesses = prediction.gradients.unwrap_or_default();

    // An input that never varies says nothing of its slope, so the surrogate is not asked for one.
    let units: Vec<f64> = Spread::of_columns(&inputs).iter().map(|spread| spread.deviation).collect();
    let length = |slope: &dyn Fn(usize) -> f64| (0..width).map(|x| slope(x) * units[x]).fold(0.0, f64::hypot);
    let ratios = (0..outputs).filter_map(|output| {
        let (mut missed, mut total) = (0.0, 0.0);
        for (row, flag) in prediction.flags.iter().enumerate() {
            let (truth, guess) = (&truths.row(row)[output * width..], &guesses.row(row)[output * width..]);
            let (size, miss) = (length(&|x| truth[x]), length(&|x| truth[x] - guess[x]));
            if size.is_finite() {
                total += size;
                missed += if flag.is_none() && miss.is_finite() { miss } else { size };
            }
        }
        (total > 0.0).then(|| missed / total)
    });
    let ratios: Vec<f64> = ratios.collect();
    Ok((!ratios.is_empty()).then(|| ratios.iter().sum::<f64>() / ratios.len() as f64))
}
