//! A tuned hypothesis conditioned on all its labels, with an estimate of its error on each stratum.

use turaco_core::Rows;
use turaco_model::{Link, OutputScale};
use turaco_nn::kernel::{Covariance, LeaveOneOut, Posterior, PosteriorMean, Sites, SparseFit};

use super::features::points;
use super::group::Group;
use super::hypothesis::Hypothesis;
use super::tuning::{Observations, ScaledLabels, TunedHypothesis};
use super::validation::{Estimate, Validation};
use crate::constants::{
    COMPRESSION_LOSS, EXACT_LABELS, HELD_FROM_SPARSE, MEAN_MAGNITUDE, MOST_MOVED_CENTRES, MOVED_CENTRES, PICKED_LABELS,
};
use crate::design::{Folds, scatter};
use crate::learner::average;
use crate::task::Task;

pub(super) struct Regression {
    pub hypothesis: Hypothesis,
    pub output: OutputScale,
    pub mean: PosteriorMean,
    /// Kept only while labels may still be picked by it, since it is as large as their square.
    pub posterior: Option<Posterior>,
    /// The deviation of the labels' noise, in the user's units.
    pub noise: f64,
    /// For each member of the group.
    pub estimates: Vec<Estimate>,
    /// Other hypotheses under the same link that its network averages in, each with its weight beside its own of one.
    pub rivals: Vec<(f64, Regression)>,
}

impl Regression {
    /// Nothing if the labels do not suit the hypothesis. `finish` spends time on the last digits.
    pub fn new(
        tuned: &TunedHypothesis,
        observations: &Observations,
        group: &Group,
        task: &Task,
        finish: bool,
    ) -> Option<Self> {
        let (hypothesis, covariance) = (tuned.hypothesis.clone(), tuned.covariance());
        let scaled = hypothesis.scale_labels(observations, usize::MAX)?;
        let (places, is_exact) = (task.cube.places(&observations.inputs), observations.len() <= EXACT_LABELS);
        let folds = match task.is_given {
            true => {
                let fresh = task.cube.places(&group.sample.select(0..group.sample.len().min(64)));
                Folds::new(&task.cube, &places, &fresh, if is_exact { EXACT_LABELS } else { HELD_FROM_SPARSE })
            }
            false => Folds::default(),
        };
        let (mean, posterior, validation) = if is_exact {
            let solve = if finish { Posterior::with_best_jitter } else { Posterior::new };
            let posterior = solve(covariance, points(&scaled.features), &scaled.targets)?;
            let validation = Validation::of(&posterior, &folds, &places);
            (posterior.mean(), Some(posterior), validation)
        } else {
            let sites = hypothesis.features.at(&sites(task, &observations.inputs, 2 * EXACT_LABELS, MOVED_CENTRES[0]));
            let (mean, left_out) = sparse(covariance, &sites, &scaled, &folds, task)?;
            (mean, None, Validation::new(left_out, &places))
        };
        let noise = posterior.as_ref().map_or_else(|| validation.deviation(), |posterior| posterior.noise().sqrt());
        let mut regression = Self {
            hypothesis,
            output: scaled.output,
            mean,
            posterior,
            noise,
            estimates: Vec::new(),
            rivals: Vec::new(),
        };
        regression.noise *= average(observations.values.iter().map(|&value| regression.slope(value)))?;
        let estimate =
            |&stratum: &usize| validation.estimate(&regression, observations, (stratum, group), task, finish);
        regression.estimates = group.members.iter().map(estimate).collect();
        if observations.len() > PICKED_LABELS {
            regression.posterior = None;
        }
        Some(regression)
    }

    /// The least error of any member, in the user's units.
    pub fn least_error(&self) -> f64 {
        self.estimates.iter().map(|estimate| estimate.error).fold(f64::INFINITY, f64::min)
    }

    /// Gives each term as few centres as it needs, away from the labels if they are private, and adds what that loses to
    /// the errors. Fails if it cannot.
    pub fn compress(&mut self, observations: &Observations, group: &Group, task: &Task, negligible: f64) -> Option<()> {
        // Rows that are like the labels are answered better than the estimate says, and should stay so.
        let least = self.estimates.iter().map(|own| own.error / own.optimism).fold(f64::INFINITY, f64::min);
        let (allowed, mut best) = (COMPRESSION_LOSS * least.max(negligible), None::<(f64, PosteriorMean)>);
        // Narrow kernels cannot be moved far.
        for reach in MOVED_CENTRES.into_iter().take(if task.is_private() { usize::MAX } else { 1 }) {
            let own = self.compressed(observations, (group, task), reach, allowed);
            best = own.into_iter().chain(best).min_by(|a, b| a.0.total_cmp(&b.0));
            if best.as_ref().is_some_and(|best| best.0 < 1.5 * allowed) || observations.len() > EXACT_LABELS {
                break;
            }
        }
        let loss;
        (loss, self.mean) = best?;
        self.estimates.iter_mut().for_each(|estimate| estimate.add(loss));
        Some(())
    }

    /// The mean with its centres moved by `reach`, and how much it then differs at the labels or anywhere, in the user's
    /// units.
    fn compressed(
        &self,
        observations: &Observations,
        (group, task): (&Group, &Task),
        reach: f64,
        allowed: f64,
    ) -> Option<(f64, PosteriorMean)> {
        let (count, mut mean) = (observations.len(), self.mean.clone());
        let replacing = (task.is_private() && count <= EXACT_LABELS).then_some(MOST_MOVED_CENTRES.max(count));
        let labels = observations.inputs.select(0..count.min(if replacing.is_some() { count } else { PICKED_LABELS }));
        let moved = if reach < MOVED_CENTRES[0] { count } else { (4 * count).min(2 * MOST_MOVED_CENTRES) };
        let mut near = sites(task, &labels, moved.max(labels.len()), reach);
        let mut rows = if task.is_private() { labels } else { Rows::new(labels.width()) };
        let mut wide = group.sample.clone();
        group.members.iter().for_each(|&member| wide.append(&task.labels.strata[member].fringe));
        [&near, &wide].into_iter().for_each(|more| rows.append(more));
        if reach == MOVED_CENTRES[0] {
            near.append(&wide);
        }
        let [features, near] = [rows, near].map(|rows| {
            // A moved row may lie where the program's formulas have no value.
            let features = self.hypothesis.features.at(&rows);
            features.select((0..rows.len()).filter(|&row| features.row(row).iter().all(|x| x.is_finite())))
        });
        let before = mean.predict(points(&features));
        let weight = |&raw: &f64| {
            let (value, slope) = self.output.apply(raw);
            slope.abs() * group.weight(&task.labels, value)
        };
        let weights: Vec<f64> = before.iter().map(weight).collect();
        let tolerance = allowed / weights.iter().copied().fold(0.0, f64::max);
        if !tolerance.is_finite() && replacing.is_none() {
            return Some((0.0, mean));
        }
        mean.compress(points(&features), Sites { points: points(&near), replacing }, tolerance.min(1.0))?;
        let changes = mean.predict(points(&features)).into_iter().zip(before).zip(weights);
        let changes: Vec<f64> = changes.map(|((after, before), weight)| (after - before).abs() * weight).collect();
        let at_labels = average(changes.iter().copied().take(count).filter(|_| task.is_private())).unwrap_or(0.0);
        Some((average(changes.into_iter()).unwrap_or(0.0).max(at_labels), mean))
    }

    /// How far the output moves, at this value, for a unit of the process's raw output.
    pub fn slope(&self, value: f64) -> f64 {
        self.output.scale * self.output.link.apply(self.output.link.undo(value)).1.abs()
    }

    /// The process's raw output for rows of inputs.
    pub fn raw(&self, inputs: &Rows) -> Vec<f64> {
        self.mean.predict(points(&self.hypothesis.features.at(inputs)))
    }

    /// Its own output, without its rivals'.
    pub fn predict(&self, inputs: &Rows) -> Vec<f64> {
        self.raw(inputs).into_iter().map(|raw| self.output.apply(raw).0).collect()
    }

    /// How much a unit of raw error counts at each row of features.
    pub fn weights(&self, features: &Rows, weight: impl Fn(f64) -> f64, is_even: bool) -> Vec<f64> {
        if self.output.link == Link::Identity && is_even {
            return vec![self.output.scale; features.len()];
        }
        let values = self.mean.predict(points(features)).into_iter().map(|raw| self.output.apply(raw));
        values.map(|(value, slope)| slope.abs() * weight(value)).collect()
    }
}

/// Rows at which kernels may be centred: the labels, or if those are private, `count` rows near them.
fn sites(task: &Task, labels: &Rows, count: usize, reach: f64) -> Rows {
    match task.is_private() {
        true => scatter(&task.cube, labels, count, reach, task.options.seed),
        false => labels.select(0..labels.len().min(count)),
    }
}

/// A sparse fit, and what it makes of labels that it has not seen.
fn sparse(
    covariance: &Covariance,
    sites: &Rows,
    scaled: &ScaledLabels,
    folds: &Folds,
    task: &Task,
) -> Option<(PosteriorMean, Vec<(usize, LeaveOneOut)>)> {
    let fit = |features: &Rows, targets: &[f64]| {
        SparseFit::new(covariance, points(sites), points(features), targets, EXACT_LABELS, &|| task.monitor.cancelled())
    };
    let whole = fit(&scaled.features, &scaled.targets)?;
    let mut residuals: Vec<(usize, f64)> = whole.residuals.into_iter().enumerate().collect();
    // There is no shortcut for leaving out more than one label, so some are held out of a second fit.
    let mut is_held = vec![false; scaled.targets.len()];
    let levels = folds.sweeps.iter().map(|(_, levels)| &levels[levels.len() / 2]);
    levels.chain(&folds.twins).flatten().for_each(|&label| is_held[label] = true);
    let (held, kept): (Vec<usize>, Vec<usize>) = (0..is_held.len()).partition(|&label| is_held[label]);
    if !folds.is_trivial() && !kept.is_empty() {
        let targets: Vec<f64> = kept.iter().map(|&label| scaled.targets[label]).collect();
        let held: Vec<usize> = held.into_iter().take(8 * HELD_FROM_SPARSE).collect();
        let mean = fit(&scaled.features.select(kept), &targets)?.mean;
        let predicted = mean.predict(points(&scaled.features.select(held.iter().copied())));
        residuals = held.into_iter().zip(predicted).map(|(label, own)| (label, scaled.targets[label] - own)).collect();
    }
    let deviation = (average(residuals.iter().map(|own| own.1.abs()))? / MEAN_MAGNITUDE).max(f64::MIN_POSITIVE);
    Some((
        whole.mean,
        residuals.into_iter().map(|(label, residual)| (label, LeaveOneOut { residual, deviation })).collect(),
    ))
}
