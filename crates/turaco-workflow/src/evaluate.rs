//! Judging a model, with the function that it replaces where that can be called.

use turaco_core::program::CSignature;
use turaco_core::{Error, LabelSource, Original, Result, Rows};
use turaco_model::{Assessment, Model, Predictor, Request, assess, verdict};

/// The fresh rows that judge a model, and the most numbers in them, unless the user says how many.
const DEFAULT_ROWS: usize = 10_000;
const DEFAULT_NUMBERS: usize = 10_000_000;

/// How many fresh rows to judge a model on.
pub fn default_rows(model: &Model) -> usize {
    DEFAULT_ROWS.min(DEFAULT_NUMBERS / model.problem.inputs.len().max(1))
}

/// Scores `model` on `inputs`: against `truths` if they are given, or else `original`, or else its program.
pub fn evaluate(
    model: &Model,
    inputs: &Rows,
    truths: Option<&Rows>,
    original: Option<&mut (dyn Original + '_)>,
) -> Result<Assessment> {
    let Some(original) = original else { return assess(model, inputs, truths) };
    let truths = truths.map_or_else(|| original.label(inputs), |truths| Ok(truths.clone()))?;
    let defined = || (0..truths.len()).filter(|&row| truths.row(row).iter().all(|value| value.is_finite()));
    let (rows, undefined_rows) = (inputs.select(defined()), inputs.len() - defined().count());
    let assessment = assess(model, &rows, Some(&truths.select(defined())))?;
    Ok(Assessment { speed: verdict(model, &rows, Some(original))?, undefined_rows, ..assessment })
}

/// Fails unless a compiled function takes the model's inputs, under the same names, and gives as many outputs.
pub fn check_original(model: &Model, signature: &CSignature) -> Result<()> {
    let inputs: Vec<String> = signature.inputs().into_iter().map(|input| input.name).collect();
    let (wanted, outputs) = (model.problem.input_names(), model.problem.output_names());
    if inputs == wanted && signature.outputs().len() == outputs.len() {
        return Ok(());
    }
    Err(Error::options(format!(
        "`{}` cannot be the original of this model, which takes {} and gives {}",
        signature.prototype(&signature.name),
        wanted.join(", "),
        outputs.join(", ")
    )))
}

/// Fails if the function breaks the model's tolerance on one of a few rows, as another or an edited one would.
pub fn confirm_original(model: &Model, original: &mut dyn LabelSource) -> Result<()> {
    const ROWS: usize = 32;
    let Some(guarantee) = &model.guarantee else { return Ok(()) };
    let rows = model.test_rows(ROWS, 0)?;
    let prediction = Predictor::new(model)?.predict(&rows, Request::default())?;
    let answered: Vec<usize> = (0..rows.len()).filter(|&row| prediction.flags[row].is_none()).collect();
    let truths = original.label(&rows.select(answered.iter().copied()))?;
    let holds = |row: usize, truths: &[f64]| {
        let mut pairs = prediction.outputs.row(row).iter().zip(truths).enumerate();
        pairs.all(|(at, (own, &truth))| (own - truth).abs() <= guarantee.tolerance * guarantee.unit(at, truth))
    };
    match answered.iter().zip(truths.iter()).find(|&(&row, truths)| !holds(row, truths)) {
        Some((&row, truths)) => Err(Error::options(format!(
            "this is not the function that the model was fitted to: at {} it gives {truths:?}, and the model {:?}",
            model.problem.describe_row(rows.row(row)),
            prediction.outputs.row(row)
        ))),
        None => Ok(()),
    }
}
