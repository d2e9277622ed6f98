//! The loop of a fit: buy labels, learn from them, and stop when the budget is spent or the target is met.

use turaco_analysis::Strategy;
use turaco_core::{Error, LabelSource, Result, Rows};

use super::choice::{Chosen, Learners};
use super::pool::RowPool;
use super::sampling::{self, is_settled};
use super::summary::{Estimates, errors_of};
use crate::constants::{FASTEST_GROWTH, FIRST_LABELS, FIRST_ROUND, PICKED_LABELS, ROUND_GROWTH, TARGET_GROWTH};
use crate::learner::Task;

pub(super) fn run(
    task: &mut Task,
    learners: &mut Learners,
    pool: &mut RowPool,
    source: &mut dyn LabelSource,
    budget: usize,
) -> Result<Chosen> {
    let (target, adaptive) = (task.options.target_error, task.options.strategy() == Strategy::Adaptive);
    let totals = match (adaptive, target) {
        // A table that is used whole is in the store already.
        _ if task.labels.paid() == budget => Vec::new(),
        (false, None) => vec![budget],
        _ => totals(budget, task.labels.strata.len(), target.is_some()),
    };
    if task.labels.labelled() > 0 && !totals.is_empty() {
        learners.guide().map_or(Ok(()), |guide| guide.update(task))?;
    }
    for total in totals {
        task.monitor.check()?;
        if total <= task.labels.paid() {
            continue;
        }
        let (count, last) = (total - task.labels.paid(), total >= budget);
        let guide = learners.guide().filter(|_| adaptive);
        // Outside labels may yet show something that the program lacks, so they keep their rounds.
        if !last && target.is_none() && task.exact && guide.as_ref().is_some_and(|guide| is_settled(task, *guide)) {
            continue;
        }
        let batch = match guide {
            Some(guide) if task.labels.paid() > 0 => sampling::adaptive(task, pool, guide, count)?,
            Some(guide) if !last => sampling::initial(task, pool, guide, count)?,
            _ => sampling::by_plan(task, pool, count)?,
        };
        buy(task, pool, source, &batch)?;
        if last {
            break;
        }
        if task.labels.labelled() == 0 {
            return Err(unlabelled(task, source));
        }
        learners.guide().map_or(Ok(()), |guide| guide.update(task))?;
        if let Some(chosen) = target.map_or(Ok(None), |target| meet(task, learners, target))? {
            return Ok(chosen);
        }
    }
    let is_unknown = |&output: &usize| task.labels.strata.iter().all(|data| data.known(output).is_empty());
    match (0..task.problem.outputs.len()).find(is_unknown) {
        _ if task.labels.labelled() == 0 => Err(unlabelled(task, source)),
        Some(output) => Err(Error::Data(format!("no row has a value of `{}`", task.problem.outputs[output].name))),
        None => learners.choose(task),
    }
}

/// The count of labels that each round reaches.
pub(super) fn totals(budget: usize, strata: usize, until_target: bool) -> Vec<usize> {
    if until_target {
        let growth = |total: usize| if total < PICKED_LABELS { TARGET_GROWTH.0 } else { TARGET_GROWTH.1 };
        let next = |&total: &usize| (total < budget).then(|| ((total as f64 * growth(total)) as usize).min(budget));
        return std::iter::successors(Some((FIRST_LABELS.0 + FIRST_LABELS.1 * strata).min(budget)), next).collect();
    }
    let first =
        (FIRST_ROUND.0 * budget as f64).min(FIRST_ROUND.1).max(FIRST_LABELS.0.max(FIRST_LABELS.1 * strata) as f64);
    let earlier = |&total: &usize| {
        let growth = (total as f64 / PICKED_LABELS as f64).clamp(ROUND_GROWTH, FASTEST_GROWTH);
        Some((total as f64 / growth) as usize).filter(|&earlier| earlier as f64 >= first)
    };
    let mut totals: Vec<usize> = std::iter::successors(Some(budget), earlier).collect();
    totals.reverse();
    totals
}

/// Labels some rows of each stratum, all in one request.
fn buy(task: &mut Task, pool: &mut RowPool, source: &mut dyn LabelSource, batch: &[Rows]) -> Result<()> {
    let mut inputs = Rows::new(task.problem.inputs.len());
    batch.iter().for_each(|rows| inputs.append(rows));
    if inputs.is_empty() {
        return Ok(());
    }
    let outputs = source.label(&inputs)?;
    task.problem.check_labels(&inputs, &outputs)?;
    let mut labels = outputs.iter();
    for (data, rows) in task.labels.strata.iter_mut().zip(batch) {
        rows.iter().zip(&mut labels).for_each(|(row, label)| data.record(row, label));
    }
    pool.remove(&inputs);
    Ok(())
}

/// The choice, if the labels so far are enough for the target. They are once the estimator meets it: more labels
/// would not help a student that falls short of its teacher.
fn meet(task: &Task, learners: &mut Learners, target: f64) -> Result<Option<Chosen>> {
    let meets = |errors: Vec<_>| Estimates::new(&task.labels, &errors).overall.is_some_and(|error| error <= target);
    let estimated = |learners: &mut Learners| {
        let guide = learners.estimator()?;
        Some(meets((0..task.labels.strata.len()).map(|stratum| guide.errors(stratum)).collect()))
    };
    if estimated(learners) == Some(false) {
        return Ok(None);
    }
    let chosen = learners.choose(task)?;
    Ok((meets(errors_of(&chosen)) || estimated(learners) == Some(true)).then_some(chosen))
}

fn unlabelled(task: &Task, source: &dyn LabelSource) -> Error {
    match task.labels.paid() {
        0 => Error::Data("no row of the table lies on a path that can be trained".to_owned()),
        paid if source.pool().is_some() => Error::Data(format!("none of {paid} rows of the table has a label")),
        paid => Error::Simulator(format!("all {paid} rows that the simulator was given failed")),
    }
}
