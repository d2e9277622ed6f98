//! What there is to say about a fit's model.

use serde::Serialize;
use turaco_core::{Result, Rows, random};
use turaco_model::{Model, evaluate};

use super::Fit;
use super::assemble::assemble;
use crate::constants::{MEAN_MAGNITUDE, TEST_ROWS};
use crate::labels::LabelStore;
use crate::learner::{Candidate, Guide, Task, relative};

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

/// How a fit went. Errors are mean absolute, in standard deviations of each output.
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
    /// A line for each stratum.
    pub paths: Vec<PathSummary>,
}

/// Errors that the training labels alone lead one to expect.
pub(super) struct Estimates {
    /// Nothing where there were too few labels to tell.
    strata: Vec<Option<f64>>,
    /// Nothing unless most rows fall in strata that have an estimate.
    pub overall: Option<f64>,
}

impl Estimates {
    /// `errors` are by stratum and output, in the user's units.
    pub fn new(labels: &LabelStore, errors: &[Option<Vec<f64>>]) -> Self {
        let units = labels.units();
        let (mut strata, mut sum, mut estimated, mut whole) = (Vec::new(), 0.0, 0.0, 0.0);
        for (data, errors) in labels.strata.iter().zip(errors) {
            let guess = errors.as_ref().filter(|_| !data.inputs.is_empty()).map(|errors| relative(errors, &units));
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

pub(super) fn errors_of(chosen: &[Option<Candidate>]) -> Vec<Option<Vec<f64>>> {
    chosen.iter().map(|candidate| candidate.as_ref()?.errors.clone()).collect()
}

/// Assembles the model, measures it where the program can, and tells the user of any shortfall.
pub(super) fn conclude(
    task: &Task,
    chosen: &[Option<Candidate>],
    estimator: Option<&dyn Guide>,
    budget: usize,
) -> Result<Fit> {
    let Task { problem, analysis, labels, monitor, .. } = task;
    let estimates = Estimates::new(labels, &errors_of(chosen));
    match (task.options.target_error, labels.paid()) {
        (Some(target), paid) if estimates.overall.is_none_or(|estimate| estimate > target) => {
            monitor.note(&format!("the target error of {target:e} was not reached with {paid} labels"));
        }
        (None, paid) if paid < budget => monitor.note(&format!("there were only {paid} rows to label")),
        _ => {}
    }
    let mut model = assemble(task, &chosen.iter().map(Option::as_ref).collect::<Vec<_>>());
    model.regions.iter_mut().zip(&estimates.strata).for_each(|(region, estimate)| region.estimated_error = *estimate);
    if let Some(workload) = analysis.workload() {
        // Rows repeat to give each path its weight, and a short table needs few for that.
        model.reference =
            Model::reference_from(&analysis.test_rows(problem, TEST_ROWS.min(10 * workload.count()), 0)?);
    }
    let mut score = None;
    if task.exact {
        let rows = analysis.test_rows(problem, TEST_ROWS, random::derive(task.options.seed, "test rows"))?;
        score = Some(evaluate(&model, &rows, &problem.run(&rows)?.outputs)?);
    }
    let line = |index: usize| {
        let (stratum, region) = (&task.plan.strata[index], &model.regions[index]);
        let trained = chosen[index].as_ref().filter(|_| !region.answers.is_empty());
        let measured = score.iter().flat_map(|score| &score.paths).find(|path| path.region == Some(index));
        PathSummary {
            path: stratum.reach.to_string(),
            frequency: stratum.frequency,
            complexity: stratum.complexity,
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
        noise: estimator.filter(|_| !task.exact).map(|estimator| noise(task, estimator)),
        failed_rows: labels.paid() - labels.labelled(),
        paths: (0..chosen.len()).map(line).collect(),
    };
    let (mut inputs, mut outputs) = (Rows::new(problem.inputs.len()), Rows::new(problem.outputs.len()));
    for data in &labels.strata {
        inputs.append(&data.inputs);
        outputs.append(&data.outputs);
    }
    Ok(Fit { model, summary, measured: score.map(|score| score.overall), inputs, outputs, validation: None })
}

/// The root mean square over the labels of each stratum's noise.
fn noise(task: &Task, estimator: &dyn Guide) -> Vec<f64> {
    let mut variances = vec![0.0; task.problem.outputs.len()];
    for (stratum, data) in task.labels.strata.iter().enumerate() {
        let share = data.inputs.len() as f64 / task.labels.labelled() as f64;
        variances.iter_mut().zip(estimator.noise(stratum)).for_each(|(sum, noise)| *sum += share * noise * noise);
    }
    variances.into_iter().map(f64::sqrt).collect()
}
