//! The few modes that many outputs share: the principal components of the labels.

use turaco_core::Rows;
use turaco_model::{Link, OutputScale, Spread};
use turaco_nn::linalg::{add_row_product, dot, principal_axes};

use super::scout::Scout;
use super::tuning::Observations;
use crate::constants::{AMPLE_LABELS, MANY_OUTPUTS, MOST_MODES};
use crate::learner::average;
use crate::task::Task;

pub(super) struct Basis {
    /// From the mixture of the modes to each output. A unit of it moves each by about one of its own units of error.
    pub scales: Vec<OutputScale>,
    /// `[mode][output]`, each of length one.
    pub loadings: Rows,
    /// The root mean square of each mode over the labels.
    pub sizes: Vec<f64>,
}

impl Basis {
    /// Whether there are outputs enough. A program tells the shape of each, which is worth more than what they share.
    pub fn may_suit(task: &Task) -> bool {
        let fewest =
            if task.problem.has_prior() { MANY_OUTPUTS.1 * (1 + usize::from(task.exact)) } else { MANY_OUTPUTS.0 };
        task.problem.outputs.len() > fewest
    }

    /// Whether the outputs are best learnt through modes, going by the labels so far.
    pub fn suits(task: &Task) -> bool {
        if !Self::may_suit(task) {
            return false;
        }
        let (outputs, labels) = (task.problem.outputs.len(), complete(task));
        let is_whole = 10 * labels.len() >= 9 * task.labels.strata.iter().map(|data| data.inputs.len()).sum::<usize>();
        // Outputs that have nothing in common would only be made harder to learn by mixing them.
        let shares = |own: Self| {
            let half = outputs.min(labels.len()).min(MOST_MODES) / 2;
            own.rest(half) < if outputs > MANY_OUTPUTS.1 { 0.3 } else { 0.02 } * own.rest(0)
        };
        labels.len() > 2
            && is_whole
            && (outputs > 4 * MANY_OUTPUTS.1 || Self::with(task, &labels, Link::Identity).is_some_and(shares))
    }

    /// Under the link at which a plain process predicts the labels best.
    pub fn new(task: &Task) -> Option<Self> {
        let labels = complete(task);
        let bases =
            [Link::Identity, Link::Exp, Link::Square].into_iter().filter_map(|link| Self::with(task, &labels, link));
        let errors = bases.map(|basis| (basis.rough_error(task), basis));
        errors.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, basis)| basis)
    }

    /// Outputs that the link does not suit keep the identity. Nothing if it suits fewer than half.
    fn with(task: &Task, labels: &Rows, link: Link) -> Option<Self> {
        let scale = |output: usize| {
            let suits = labels.column(output).all(|y| link.undo(y).is_finite());
            let link = if suits { link } else { Link::Identity };
            let spread = Spread::of(labels.column(output).map(|y| link.undo(y)));
            let slopes = labels.column(output).map(|y| link.apply(link.undo(y)).1 * task.labels.weight(output, y));
            let scale = task.labels.units[output] / average(slopes).unwrap_or(1.0);
            OutputScale::new(spread.mean, if spread.deviation > 0.0 && scale.is_finite() { scale } else { 0.0 }, link)
        };
        let scales: Vec<OutputScale> = (0..labels.width()).map(scale).collect();
        let is_suited = 2 * scales.iter().filter(|own| own.link == link).count() > scales.len();
        let mut basis = Self { loadings: Rows::new(scales.len()), scales, sizes: Vec::new() };
        for (size, mut axis) in principal_axes(
            &basis.raw(&labels.select((0..labels.len()).step_by(labels.len().div_ceil(2 * AMPLE_LABELS).max(1)))),
            MOST_MODES,
        ) {
            let sign = axis.iter().sum::<f64>().signum();
            axis.iter_mut().for_each(|loading| *loading *= sign);
            basis.loadings.push(&axis);
            basis.sizes.push(size);
        }
        (is_suited && !basis.sizes.is_empty()).then_some(basis)
    }

    /// The mean error of leaving one label out, with the kernels of the first few modes.
    fn rough_error(&self, task: &Task) -> f64 {
        let all: Vec<usize> = (0..task.labels.strata.len()).collect();
        let (mut scout, mut scores, mut labels) = (Scout::new(task), Vec::new(), None);
        for mode in 0..self.sizes.len() {
            let own = self.observations(task, &all, mode).first(AMPLE_LABELS / 2);
            let Some(fit) = scout.fit(&own, if mode < 3 { 15 } else { 0 }) else { return f64::INFINITY };
            scores.push((0..own.len()).map(|label| fit.left_out(label).centre()).collect::<Vec<_>>());
            labels = Some(own);
        }
        let origins = labels.map(|labels| labels.origins).unwrap_or_default();
        let mixed = self.mix(&Rows::from_values(
            (0..origins.len()).flat_map(|at| scores.iter().map(move |mode| mode[at])).collect(),
            scores.len(),
        ));
        let misses = origins.iter().zip(mixed.iter()).flat_map(|(&(stratum, row), raws)| {
            let cells = task.labels.strata[stratum].outputs.row(row).iter().zip(raws).zip(&self.scales).enumerate();
            cells.map(|(at, ((&y, &raw), scale))| {
                (scale.apply(raw).0 - y).abs() * task.labels.weight(at, y) / task.labels.units[at]
            })
        });
        average(misses).filter(|error| error.is_finite()).unwrap_or(f64::INFINITY)
    }

    /// The size of all the modes from `first` on.
    pub fn rest(&self, first: usize) -> f64 {
        self.sizes.iter().skip(first).map(|size| size * size).sum::<f64>().sqrt()
    }

    /// Outputs as the mixture of the modes would have to give them.
    pub fn raw(&self, outputs: &Rows) -> Rows {
        let mut raws = outputs.clone();
        for (y, own) in raws.values_mut().iter_mut().zip(self.scales.iter().cycle()) {
            *y = if own.scale == 0.0 { 0.0 } else { (own.link.undo(*y) - own.offset) / own.scale };
        }
        raws
    }

    /// From the values of the first modes to raw outputs.
    pub fn mix(&self, scores: &Rows) -> Rows {
        let mut raws = Rows::filled(scores.len(), self.scales.len(), 0.0);
        add_row_product(
            raws.values_mut(),
            scores.values(),
            &self.loadings.values()[..scores.width() * self.scales.len()],
            scores.width(),
        );
        raws
    }

    /// A mode's value at each row of some strata that has all its outputs.
    pub fn observations(&self, task: &Task, strata: &[usize], mode: usize) -> Observations {
        Observations::of_strata(strata, |stratum| {
            let data = &task.labels.strata[stratum];
            let rows = if mode < self.sizes.len() { data.complete() } else { Vec::new() };
            let raws = self.raw(&data.outputs.select(rows.iter().copied()));
            (&data.inputs, rows.into_iter().zip(raws.iter().map(|raws| dot(raws, self.loadings.row(mode)))).collect())
        })
    }
}

/// The labels of every row that has all its outputs.
fn complete(task: &Task) -> Rows {
    let mut labels = Rows::new(task.problem.outputs.len());
    task.labels.strata.iter().for_each(|data| labels.append(&data.outputs.select(data.complete())));
    labels
}
