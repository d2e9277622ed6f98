//! When a fit to a target may stop: once its estimate meets the target, and rows that it has not learnt from agree.

use turaco_core::rows::extent;
use turaco_core::{Result, Rows};
use turaco_model::Model;
use turaco_nn::neighbours::nearest;

use super::assemble::assemble;
use super::choice::Chosen;
use super::estimates::{Estimates, fresh_score, mean_miss};
use super::rounds::{Campaign, joined};
use super::sampling;
use crate::constants::{CONFIRMING_LABELS, MOST_DISTRUST, REFERENCE_ROWS};
use crate::learner::quantile;
use crate::task::Task;

/// How many new labels confirm a fit that has learnt from `count`.
pub(super) fn confirming_labels(count: usize) -> usize {
    CONFIRMING_LABELS.0.max((CONFIRMING_LABELS.1 * count as f64) as usize)
}

/// Whether some rows are spread over the domain about as well as any could be, so that they can confirm a target.
pub(super) fn covers(task: &Task, rows: &Rows) -> bool {
    let (mut fresh, mut even) = (Rows::new(rows.width()), Rows::new(rows.width()));
    for data in &task.labels.strata {
        let share = |count: usize| ((data.frequency * count as f64).ceil() as usize).min(data.reference.len() / 2);
        even.append(&data.reference.select(0..share(rows.len())));
        fresh.append(&data.reference.select(data.reference.len() - share(REFERENCE_ROWS / 2)..data.reference.len()));
    }
    // An input at a time too, since with many inputs a gap in one hardly adds to a distance.
    let spans = |column: usize| {
        let [(low, high), (least, most)] = [rows, &even].map(|own| extent(task.cube.places(own).column(column)));
        high - low >= 0.7 * (most - least)
    };
    let gap = |among: &Rows| {
        quantile(
            nearest(&task.cube.places(&fresh), &task.cube.places(among), 1).iter().flatten().map(|found| found.1),
            0.9,
        )
    };
    gap(rows) <= 1.4 * gap(&even) && (0..rows.width()).all(spans)
}

impl Campaign<'_> {
    /// The choice, if the labels so far are enough for the target.
    pub(super) fn meet(&mut self, target: f64) -> Result<Option<Chosen>> {
        let Some((chosen, estimate)) = self.promising(target)? else {
            if self.held.is_none() {
                return Ok(None);
            }
            self.release_held()?;
            self.learn()?;
            return self.meet(target);
        };
        // More labels would not help a student that falls short of its teacher.
        if estimate > target {
            self.release_held()?;
            return self.learn().and_then(|()| self.learners.choose(&self.task)).map(Some);
        }
        let (model, distrust) = (assemble(&self.task, &chosen.leaders(), &chosen.judges).model, self.task.distrust);
        let measured = match self.task.exact {
            true => Some(fresh_score(&self.task, &model)?.0.overall.error),
            false => self.confirm(&model)?,
        };
        let Some(measured) = measured else { return Ok(None) };
        self.task.distrust = (distrust * measured / estimate.max(f64::MIN_POSITIVE)).clamp(1.0, MOST_DISTRUST);
        if self.task.exact {
            return Ok((measured <= target).then_some(chosen));
        }
        self.learn()?;
        let chosen = if measured <= target { self.promising(target)? } else { None };
        Ok(chosen.map(|(chosen, _)| chosen))
    }

    /// The choice with its estimate, if that or the estimator's meets the target.
    fn promising(&mut self, target: f64) -> Result<Option<(Chosen, f64)>> {
        let (task, learners) = (&self.task, &mut self.learners);
        let estimated = |learners: &mut super::choice::Learners| {
            learners
                .estimator()
                .map(|guide| Estimates::of_guide(task, guide).overall.is_some_and(|error| error <= target))
        };
        if estimated(learners) == Some(false) {
            return Ok(None);
        }
        let chosen = learners.choose(task)?;
        let estimate = Estimates::of_choice(task, &chosen).overall.unwrap_or(f64::INFINITY);
        let is_student = chosen.leaders().iter().flatten().any(|own| own.is_student);
        Ok((estimate <= target || is_student && estimated(learners) == Some(true)).then_some((chosen, estimate)))
    }

    /// The model's error on new labels, which are then stored. Nothing if too few can be had.
    fn confirm(&mut self, model: &Model) -> Result<Option<f64>> {
        let (inputs, outputs): (Rows, Rows) = match self.held.take() {
            Some(held) => held,
            None => {
                let paid = self.task.labels.paid();
                let count = confirming_labels(paid).min(self.budget - paid);
                let inputs = joined(&self.task, &sampling::evenly(&self.task, &mut self.pool, count)?);
                if 2 * inputs.len() < CONFIRMING_LABELS.0 {
                    return Ok(None);
                }
                let outputs = self.source.label(&inputs)?;
                (inputs, outputs)
            }
        };
        self.store(&inputs, &outputs)?;
        Ok(Some(mean_miss(&self.task, model, &inputs, &outputs)?.unwrap_or(f64::INFINITY)))
    }
}
