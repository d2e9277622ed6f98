//! A fit's model, and what there is to say about it.

use serde::Serialize;

use super::supply::Supply;
use crate::learn::{Learnt, Served, Territory};
use turaco_core::program::Reach;
use turaco_core::{Program, Result, Rows, random};
use turaco_model::Model;
use turaco_model::{Answer, Region, Truth, evaluate};

/// Fresh rows on which a fit from the program's own labels is measured.
const TEST_ROWS: usize = 10_000;
/// The error of answering with the mean, for a normal output. A stratum of which nothing is known counts as this.
const IGNORANCE: f64 = 0.8;

/// One line of a fit's table: a path, or the pool of paths that share a network.
#[derive(Clone, Debug, Serialize)]
pub struct PathSummary {
    pub path: String,
    pub frequency: f64,
    pub complexity: Option<f64>,
    pub samples: usize,
    /// A few words on the networks that serve it.
    pub learner: String,
    /// On fresh rows, where the program gave the labels.
    pub error: Option<f64>,
    /// From the training labels alone; nothing where there were too few to tell.
    pub estimated_error: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The count used.
    pub labels: usize,
    /// Nothing where it is an estimate and there were too few labels to make one.
    pub error: Option<f64>,
    pub error_is_estimate: bool,
    pub estimated_error: Option<f64>,
    /// The deviation of each output's noise in the user's units, where the labels came from outside.
    pub noise: Option<Vec<f64>>,
    pub failed_rows: usize,
    pub paths: Vec<PathSummary>,
}

/// Errors in the user's units, as one figure in units of each output's deviation.
pub(super) fn relative(errors: &[f64], units: &[f64]) -> f64 {
    errors.iter().zip(units).map(|(error, unit)| error / unit).sum::<f64>() / errors.len() as f64
}

/// The estimated error of each stratum.
fn estimates(territories: &[Territory], strata: &[Served]) -> Vec<Option<f64>> {
    let units = Territory::units(territories);
    let estimate = |(territory, served): (&Territory, &Served)| {
        let error = relative(served.errors.as_ref()?, &units);
        (error.is_finite() && territory.inputs.len() > usize::from(error > 0.0)).then_some(error)
    };
    territories.iter().zip(strata).map(estimate).collect()
}

/// The estimated error over all strata, if most rows fall where there is one.
pub(super) fn overall(territories: &[Territory], strata: &[Served]) -> Option<f64> {
    let units = Territory::units(territories);
    let (mut error, mut measured, mut whole) = (0.0, 0.0, 0.0);
    for ((territory, served), estimate) in territories.iter().zip(strata).zip(estimates(territories, strata)) {
        // A network that is shared with other strata can speak for one that has a single label.
        let guess =
            served.errors.as_ref().filter(|_| !territory.inputs.is_empty()).map(|errors| relative(errors, &units));
        error += territory.frequency * estimate.or(guess).unwrap_or(IGNORANCE).min(estimate.unwrap_or(IGNORANCE));
        measured += estimate.map_or(0.0, |_| territory.frequency);
        whole += territory.frequency;
    }
    (2.0 * measured > whole).then_some(error / whole)
}

pub(super) fn assemble(supply: &Supply, learnt: Learnt, truth: Truth) -> Result<Model> {
    let Supply { program, analysis, plan, territories, .. } = supply;
    let estimates = estimates(territories, &learnt.strata);
    let (mut networks, mut places) = (Vec::new(), vec![None; learnt.networks.len()]);
    let mut keep = |answer: Answer| match answer {
        Answer::Constant(_) => answer,
        Answer::Network { network, output } => {
            let network = *places[network].get_or_insert_with(|| {
                networks.push(learnt.networks[network].clone());
                networks.len() - 1
            });
            Answer::Network { network, output }
        }
    };
    let region = |(index, served): (usize, Served)| {
        let (stratum, labels) = (&plan.strata[index], territories[index].inputs.len());
        let answers = served.answers.into_iter().filter(|_| labels > 0).map(&mut keep).collect();
        Region {
            reach: stratum.reach.clone(),
            answers,
            frequency: stratum.frequency,
            labels,
            estimated_error: estimates[index],
        }
    };
    let mut regions: Vec<Region> = learnt.strata.into_iter().enumerate().map(region).collect();
    regions.extend(plan.untrained.iter().map(|path| Region {
        reach: Reach::Path(path.clone()),
        answers: Vec::new(),
        frequency: 0.0,
        labels: 0,
        estimated_error: None,
    }));
    let reference = match analysis.workload() {
        // Rows repeat to give each path its weight, and a short table needs few for that.
        Some(workload) => {
            Model::reference_from(&analysis.test_rows(program, TEST_ROWS.min(10 * workload.count()), 0)?)
        }
        None => None,
    };
    let program = Program { graph: learnt.graph, inputs: analysis.inputs().to_vec(), ..(*program).clone() };
    Ok(Model { problem: program, regions, networks, truth, reference, guarantee: None })
}

impl Summary {
    pub(super) fn new(
        supply: &Supply,
        model: &Model,
        strata: &[Served],
        noise: Option<Vec<f64>>,
        seed: u64,
    ) -> Result<Self> {
        let territories = &supply.territories;
        let score = if model.truth == Truth::Program {
            let rows: Rows = supply.analysis.test_rows(supply.program, TEST_ROWS, random::derive(seed, "test rows"))?;
            Some(evaluate(model, &rows, &supply.program.run(&rows)?.outputs)?)
        } else {
            None
        };
        let line = |(index, stratum): (usize, &turaco_analysis::Stratum)| {
            let (region, scores) = (&model.regions[index], score.iter().flat_map(|score| &score.paths));
            PathSummary {
                path: stratum.reach.to_string(),
                frequency: stratum.frequency,
                complexity: stratum.complexity,
                samples: region.labels,
                learner: if region.answers.is_empty() { "untrained".to_owned() } else { strata[index].learner.clone() },
                error: scores.filter(|path| path.region == Some(index)).map(|path| path.errors.error).next(),
                estimated_error: region.estimated_error,
            }
        };
        let estimated_error = overall(territories, strata);
        Ok(Self {
            labels: territories.iter().map(|territory| territory.inputs.len()).sum(),
            error: score.as_ref().map(|score| score.overall.error).or(estimated_error),
            error_is_estimate: score.is_none(),
            estimated_error,
            noise,
            failed_rows: territories.iter().map(|territory| territory.failed.len()).sum(),
            paths: supply.plan.strata.iter().enumerate().map(line).collect(),
        })
    }
}
