//! What there is to say about a fit's model.

use serde::Serialize;
use turaco_core::{Result, Rows};
use turaco_model::{IntervalPredictor, Model, Predictor, Request};

use super::assemble::assemble;
use super::choice::Chosen;
use super::estimates::{Estimates, fresh_score, mean_miss};
use super::explain::{self, Outlier};
use super::intervals::Calibration;
use super::{Fit, Validation};
use crate::constants::{JUDGED_ROWS, OWN_MISS};
use crate::labels::StratumData;
use crate::task::Task;

/// One line of a fit's table: a path, or the pool of paths that share a network.
#[derive(Clone, Debug, Serialize)]
pub struct PathSummary {
    /// The path's letters, or `rest` for the pool.
    pub path: String,
    /// The share of the input distribution that it serves.
    pub frequency: f64,
    /// The paper's ζ, where there is one.
    pub complexity: Option<f64>,
    /// The labels that it got.
    pub samples: usize,
    /// A few words on the networks that serve it.
    pub learner: String,
    /// On fresh rows, where the program gave the labels.
    pub error: Option<f64>,
    /// From the training labels alone; nothing where there were too few to tell.
    pub estimated_error: Option<f64>,
}

/// How a fit went. Errors are mean absolute, in standard deviations of each output, or shares of each true value.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The count used.
    pub labels: usize,
    /// Nothing where it is an estimate and there were too few labels to make one.
    pub error: Option<f64>,
    /// Whether `error` comes from the training labels, and not from fresh rows.
    pub error_is_estimate: bool,
    /// From the training labels alone.
    pub estimated_error: Option<f64>,
    /// The deviation of each output's noise in the user's units, where the labels came from outside.
    pub noise: Option<Vec<f64>>,
    /// Rows that were paid for, but gave no output.
    pub failed_rows: usize,
    /// Whether errors are shares of each true value.
    pub relative: bool,
    /// Whether the model reads a rough program's own values, besides the labels.
    pub reads_program: bool,
    /// What the labels showed of the function, in plain words.
    pub findings: Vec<String>,
    /// What the labels cannot tell, so that the error may be far over the estimate.
    pub cautions: Vec<String>,
    /// Each input's share of the variance, counting its interactions. Empty where the program gave the labels.
    pub shares: Vec<f64>,
    /// Labels that were left out.
    pub outliers: Vec<Outlier>,
    /// A line for each stratum.
    pub paths: Vec<PathSummary>,
}

/// Assembles the model, measures it where the program can, and tells the user of any shortfall.
pub(super) fn conclude(task: &Task, chosen: &Chosen, budget: usize) -> Result<Fit> {
    let Task { problem, labels, monitor, .. } = task;
    let (mut estimates, calibration) = (Estimates::of_choice(task, chosen), Calibration::new(task, chosen));
    let mut assembly = assemble(task, &chosen.leaders(), &chosen.judges);
    if !task.options.skip_intervals {
        calibration.add_to(&mut assembly, task, chosen);
    }
    let mut model = assembly.model;
    model.regions.iter_mut().zip(&estimates.strata).for_each(|(region, estimate)| region.estimated_error = *estimate);
    let (mut inputs, mut outputs) = (Rows::new(problem.inputs.len()), Rows::new(problem.outputs.len()));
    for data in &labels.strata {
        inputs.append(&data.inputs);
        outputs.append(&data.outputs);
    }
    let missed = own_miss(task, &Model::from_bytes(&model.to_bytes()?)?)?;
    estimates.overall = estimates.overall.map(|estimate| estimate.max(OWN_MISS * missed));
    match (task.options.target_error, labels.paid()) {
        (Some(target), paid) if !task.exact && estimates.overall.is_none_or(|estimate| estimate > target) => {
            monitor.note(&format!("the target error of {target:e} was not reached with {paid} labels"));
        }
        (None, paid) if paid < budget => monitor.note(&format!("there were only {paid} rows to label")),
        _ => {}
    }

    let (score, validation) = match task.exact.then(|| fresh_score(task, &model)).transpose()? {
        Some((score, rows, truths)) => {
            (Some(score), model.intervals.as_ref().map(|_| validation(&model, &rows, &truths)).transpose()?)
        }
        None => (None, calibration.validation(task, chosen)),
    };
    let line = |(index, data): (usize, &StratumData)| {
        let region = &model.regions[index];
        let trained = chosen.candidates[index].as_ref().filter(|_| !region.answers.is_empty());
        let measured = score.iter().flat_map(|score| &score.paths).find(|path| path.region == Some(index));
        PathSummary {
            path: data.reach.to_string(),
            frequency: data.frequency,
            complexity: task.plan.strata[data.planned].complexity,
            samples: region.labels,
            learner: trained.map_or("untrained", |candidate| &candidate.description).to_owned(),
            error: measured.map(|path| path.errors.error),
            estimated_error: region.estimated_error,
        }
    };
    let summary = Summary {
        labels: labels.labelled(),
        error: score.as_ref().map(|score| score.overall.error).or(estimates.overall),
        error_is_estimate: score.is_none(),
        estimated_error: estimates.overall,
        noise: (!task.exact).then(|| noise(task, chosen)).flatten(),
        failed_rows: labels.paid() - labels.labelled(),
        relative: labels.is_relative,
        reads_program: chosen.candidates.iter().flatten().any(|candidate| candidate.reads_program),
        findings: explain::findings(task, chosen),
        cautions: if task.exact {
            Vec::new()
        } else {
            explain::cautions(task, chosen, &calibration.partial, estimates.overall)
        },
        shares: if task.exact { Vec::new() } else { explain::shares(task, &model)? },
        outliers: explain::outliers(task),
        paths: labels.strata.iter().enumerate().map(line).collect(),
    };
    Ok(Fit { model, summary, measured: score.map(|score| score.overall), inputs, outputs, validation })
}

/// How far a model misses the labels that it learnt from, with each stratum weighed by its frequency.
fn own_miss(task: &Task, model: &Model) -> Result<f64> {
    let miss = |data: &StratumData| {
        // A label that lies just past its border counts in that border's doubt.
        let inputs = data.inputs.select(0..data.inputs.len().min(JUDGED_ROWS));
        let rows = task.partition.on_sides(data.planned, &data.sides, &inputs);
        let [inputs, outputs] = [&inputs, &data.outputs].map(|all| all.select(rows.iter().copied()));
        Ok(data.frequency * mean_miss(task, model, &inputs, &outputs)?.unwrap_or(0.0))
    };
    task.labels.strata.iter().filter(|data| !data.inputs.is_empty()).map(miss).sum()
}

fn validation(model: &Model, rows: &Rows, truths: &Rows) -> Result<Validation> {
    let [rows, truths] =
        [rows, truths].map(|all| all.select((0..all.len()).step_by(all.len().div_ceil(JUDGED_ROWS).max(1))));
    let prediction = Predictor::new(model)?.predict(&rows, Request::default())?;
    let deviations = IntervalPredictor::new(model)?.deviations(&rows, &prediction)?;
    Ok(Validation { truths, predicted: prediction.outputs, deviations })
}

/// The root mean square over the labels of each stratum's noise.
fn noise(task: &Task, chosen: &Chosen) -> Option<Vec<f64>> {
    let (mut noise, mut count) = (vec![0.0f64; task.problem.outputs.len()], 0.0);
    for judge in chosen.judges.iter().flatten() {
        let labels = task.labels.strata[judge.stratum].inputs.len() as f64;
        noise
            .iter_mut()
            .zip(&judge.uncertainty.as_ref()?.noise)
            .for_each(|(sum, own)| *sum = sum.hypot(labels.sqrt() * own));
        count += labels;
    }
    (count > 0.0).then(|| noise.into_iter().map(|sum| sum / count.sqrt()).collect())
}
