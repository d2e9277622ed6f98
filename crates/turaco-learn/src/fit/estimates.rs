//! A model's error as one figure: estimated from its labels, or measured on some rows.

use turaco_core::{Result, Rows, random};
use turaco_model::{Model, Predictor, Request, Score, evaluate};

use super::choice::Chosen;
use crate::constants::{MEAN_MAGNITUDE, TEST_ROWS};
use crate::learner::{Guide, average, relative};
use crate::task::Task;

/// Errors that the training labels alone lead one to expect.
pub(super) struct Estimates {
    /// Nothing where there were too few labels to tell.
    pub strata: Vec<Option<f64>>,
    /// Nothing unless most rows fall in strata that have an estimate.
    pub overall: Option<f64>,
}

impl Estimates {
    pub fn of_guide(task: &Task, guide: &dyn Guide) -> Self {
        Self::new(task, |stratum| guide.errors(stratum))
    }

    pub fn of_choice(task: &Task, chosen: &Chosen) -> Self {
        Self::new(task, |stratum| chosen.candidates[stratum].as_ref()?.errors.clone())
    }

    /// `errors` gives a stratum's by output, in the user's units.
    fn new(task: &Task, errors: impl Fn(usize) -> Option<Vec<f64>>) -> Self {
        let (mut strata, mut sum, mut estimated, mut whole) = (Vec::new(), 0.0, 0.0, 0.0);
        for (stratum, data) in task.labels.strata.iter().enumerate() {
            let guess =
                errors(stratum).filter(|_| !data.inputs.is_empty()).map(|errors| relative(&errors, &task.labels.units));
            // Each side of a border bears half of its doubt.
            let borders = task.partition.along(data.planned, &data.sides).into_iter().rev().zip(1..);
            let doubt: f64 =
                borders.map(|(border, depth)| border.doubt.error * 0.5f64.powi(depth) / data.frequency).sum();
            let guess = guess.map(|guess| task.distrust * (guess + doubt));
            let estimate = guess.filter(|&error| error.is_finite() && (error == 0.0 || data.inputs.len() > 1));
            // A process that is shared with other strata can speak for one that has a single label. A stratum of which
            // nothing is known counts as if it were answered with the mean.
            sum += data.frequency * estimate.unwrap_or(guess.map_or(MEAN_MAGNITUDE, |guess| guess.min(MEAN_MAGNITUDE)));
            estimated += estimate.map_or(0.0, |_| data.frequency);
            whole += data.frequency;
            strata.push(estimate);
        }
        Self { strata, overall: (2.0 * estimated > whole).then_some(sum / whole) }
    }
}

/// The model's score against the program on fresh rows, with those rows and their outputs.
pub(super) fn fresh_score(task: &Task, model: &Model) -> Result<(Score, Rows, Rows)> {
    let rows = task.analysis.test_rows(task.problem, TEST_ROWS, random::derive(task.options.seed, "test rows"))?;
    let truths = task.problem.run(&rows)?.outputs;
    Ok((evaluate(model, &rows, &truths)?, rows, truths))
}

/// The mean error on the labels that are known, in the fit's units. An output with no answer counts as one unit.
pub(super) fn mean_miss(task: &Task, model: &Model, inputs: &Rows, labels: &Rows) -> Result<Option<f64>> {
    let predicted =
        Predictor::new(model)?.predict(inputs, Request { extrapolate: true, ..Request::default() })?.outputs;
    let cells = predicted.values().iter().zip(labels.values()).zip((0..labels.width()).cycle());
    let misses = cells.filter(|((_, label), _)| label.is_finite()).map(|((own, &label), output)| {
        Some((own - label).abs() * task.labels.weight(output, label) / task.labels.units[output])
            .filter(|miss| !miss.is_nan())
            .unwrap_or(1.0)
    });
    Ok(average(misses))
}
