//! Picks the next labels one by one, each where it is expected to lower the error over all paths the most.

use rayon::prelude::*;
use turaco_core::Rows;
use turaco_core::sort::Arrange;
use turaco_nn::kernel::{Acquisition, Posterior};

use super::GaussianProcesses;
use super::features::points;
use crate::constants::{EVEN_SHARE, MOST_GUIDES, SHORTLIST};
use crate::labels::LabelStore;

/// A row that stands for some of the distribution.
#[derive(Clone, Copy)]
struct Point<'a> {
    stratum: usize,
    /// Its number among the drawn rows; nothing once it is picked, or for a row that failed.
    row: Option<usize>,
    input: &'a [f64],
    mass: f64,
}

/// One process's view of some points.
struct View<'a> {
    posterior: &'a Posterior,
    /// The points that lie in its strata, in rising order.
    points: Vec<usize>,
    features: Rows,
    /// What a unit of its error at each costs.
    weights: Vec<f64>,
}

/// Up to `count` of the rows drawn for each stratum, as `(stratum, row)`.
pub(super) fn pick(
    learner: &GaussianProcesses,
    labels: &LabelStore,
    drawn: &[Rows],
    count: usize,
) -> Vec<(usize, usize)> {
    let (guides, mut all) = (learner.guides(labels), Vec::new());
    for (stratum, rows) in drawn.iter().enumerate() {
        let mass = labels.strata[stratum].frequency / rows.len() as f64;
        all.extend(rows.iter().enumerate().map(|(row, input)| Point { stratum, row: Some(row), input, mass }));
    }
    let mut listed = learner.shortlist(&guides, &all, labels, SHORTLIST.max(2 * count));
    // Rows that failed count as asked, so that a corner where the simulator breaks does not draw the whole budget.
    let open = listed.len();
    for (stratum, data) in labels.strata.iter().enumerate() {
        listed.extend(data.failed.iter().map(|input| Point { stratum, row: None, input, mass: 0.0 }));
    }
    listed.truncate(2 * open);

    let acquisition = |&process: &usize| {
        let view = learner.view(process, &listed, labels)?;
        Some((view.posterior.acquisition(points(&view.features), view.weights), view.points))
    };
    let mut acquisitions: Vec<(Acquisition, Vec<usize>)> = guides.par_iter().filter_map(acquisition).collect();
    (open..listed.len()).for_each(|point| observe(&mut acquisitions, point));
    let mut picked = Vec::new();
    while picked.len() < count {
        let mut gains = vec![0.0; listed.len()];
        for (acquisition, own) in &acquisitions {
            own.iter().zip(acquisition.gains()).for_each(|(&point, gain)| gains[point] += gain.max(0.0));
        }
        let useful = (0..open).filter(|&point| listed[point].row.is_some() && gains[point] > 0.0);
        let Some(best) = useful.max_by(|&a, &b| gains[a].total_cmp(&gains[b])) else { break };
        picked.extend(listed[best].row.take().map(|row| (listed[best].stratum, row)));
        observe(&mut acquisitions, best);
    }
    picked
}

fn observe(acquisitions: &mut [(Acquisition, Vec<usize>)], point: usize) {
    for (acquisition, own) in acquisitions {
        if let Ok(index) = own.binary_search(&point) {
            acquisition.observe(index);
        }
    }
}

impl GaussianProcesses {
    /// The processes whose errors matter: those with at least a thousandth of the largest.
    fn guides(&self, labels: &LabelStore) -> Vec<usize> {
        let mut errors = vec![0.0; self.processes.len()];
        for (assignments, data) in self.assignments.iter().zip(&labels.strata) {
            for own in assignments.iter().flatten() {
                errors[own.process] += data.frequency * own.error / self.processes[own.process].group.unit(labels);
            }
        }
        let least = 1e-3 * errors.iter().copied().fold(0.0, f64::max);
        let mut guides: Vec<usize> = (0..errors.len()).filter(|&process| errors[process] > least).collect();
        guides.arrange_by(|&a, &b| errors[b].total_cmp(&errors[a]));
        guides.truncate(MOST_GUIDES);
        guides
    }

    /// An importance sample of about `count` of the points: each has its mass divided by its chance of being kept.
    fn shortlist<'a>(&self, guides: &[usize], all: &[Point<'a>], labels: &LabelStore, count: usize) -> Vec<Point<'a>> {
        let expected = |&process: &usize| {
            let view = self.view(process, all, labels)?;
            let variances = view.posterior.variances(points(&view.features));
            let errors = variances.into_iter().zip(view.weights).map(|(variance, weight)| variance.sqrt() * weight);
            Some(view.points.into_iter().zip(errors).filter(|(_, error)| error.is_finite()).collect::<Vec<_>>())
        };
        let mut errors = vec![f64::MIN_POSITIVE; all.len()];
        for (point, error) in guides.par_iter().filter_map(expected).collect::<Vec<_>>().into_iter().flatten() {
            errors[point] += error;
        }
        let (whole, mut due) = (errors.iter().sum::<f64>(), 0.5);
        let keep = |(point, error): (&Point<'a>, f64)| {
            let share = EVEN_SHARE / all.len() as f64 + (1.0 - EVEN_SHARE) * (error / whole);
            let chance = (count as f64 * share).min(1.0);
            due += chance;
            (due >= 1.0).then(|| {
                due -= 1.0;
                Point { mass: point.mass / chance, ..*point }
            })
        };
        all.iter().zip(errors).filter_map(keep).collect()
    }

    fn view(&self, process: usize, all: &[Point], labels: &LabelStore) -> Option<View<'_>> {
        let (group, regression) = (&self.processes[process].group, self.processes[process].regression()?);
        let posterior = regression.posterior.as_ref()?;
        let points: Vec<usize> = (0..all.len()).filter(|&point| group.members.contains(&all[point].stratum)).collect();
        let mut inputs = Rows::new(group.sample.width());
        points.iter().for_each(|&point| inputs.push(all[point].input));
        let features = regression.hypothesis.features.at(&inputs);
        let weight = |(&point, slope): (&usize, f64)| {
            let serves = self.assignments[all[point].stratum][group.channel].is_some_and(|it| it.process == process);
            if serves { all[point].mass * slope / group.unit(labels) } else { 0.0 }
        };
        let weights = points
            .iter()
            .zip(regression.weights(&features, |value| group.weight(labels, value), !labels.is_relative))
            .map(weight)
            .collect();
        Some(View { posterior, points, features, weights })
    }
}
