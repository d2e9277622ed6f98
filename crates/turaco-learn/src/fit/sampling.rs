//! Which rows a round asks for. Each function gives some rows of each stratum.

use turaco_analysis::{Design, apportion};
use turaco_core::{Result, Rows, random};

use super::estimates::Estimates;
use super::pool::RowPool;
use crate::constants::{CHECKING_LABELS, DRAWN_ROWS, FIRST_LABELS, NEGLIGIBLE_ERROR, PICKED_LABELS, SETTLED_BORDER};
use crate::labels::StratumData;
use crate::learner::{Guide, relative};
use crate::task::Task;

/// `count` more rows, split as the plan says.
pub(super) fn by_plan(task: &Task, pool: &mut RowPool, count: usize) -> Result<Vec<Rows>> {
    let (shares, planned) = (task.labels.shares(), task.plan.strata.iter().map(|stratum| stratum.samples));
    let is_whole_plan = task.labels.paid() == 0 && count == planned.clone().sum::<usize>();
    let counts = if is_whole_plan { planned.collect() } else { catch_up(task, &shares, count) };
    draw_counts(task, pool, counts, &shares, task.options.design())
}

/// `count` rows from the whole distribution.
pub(super) fn evenly(task: &Task, pool: &mut RowPool, count: usize) -> Result<Vec<Rows>> {
    let frequencies: Vec<f64> = task.labels.strata.iter().map(|data| data.frequency).collect();
    draw_counts(task, pool, apportion(&frequencies, count), &frequencies, Design::SpaceFilling)
}

/// The first round of the adaptive strategy: the plan's shares, but no more than a polynomial needs.
pub(super) fn initial(task: &Task, pool: &mut RowPool, guide: &dyn Guide, count: usize) -> Result<Vec<Rows>> {
    let (shares, spare) = (task.labels.shares(), if task.exact { 0 } else { CHECKING_LABELS });
    let least = (count / shares.len()).min(FIRST_LABELS.1);
    let counts = apportion(&shares, count - least * shares.len()).into_iter().enumerate().map(|(stratum, more)| {
        (least + more).min(guide.sufficient_labels(stratum).map_or(usize::MAX, |needed| needed + spare))
    });
    draw_counts(task, pool, counts.collect(), &shares, Design::SpaceFilling)
}

/// `count` rows, where the guide expects them to lower the error most.
pub(super) fn adaptive(task: &Task, pool: &mut RowPool, guide: &dyn Guide, count: usize) -> Result<Vec<Rows>> {
    let (strata, units) = (&task.labels.strata, &task.labels.units);
    // With error falling as the square of the labels, these are the shares that make the total least.
    let share = |(stratum, data): (usize, &StratumData)| {
        let error = guide.errors(stratum).map_or(1.0, |errors| relative(&errors, units));
        (data.frequency * error.clamp(1e-12, 1.0)).cbrt() * (data.paid() as f64 + 1.0).powf(2.0 / 3.0)
    };
    let shares: Vec<f64> = strata.iter().enumerate().map(share).collect();
    if task.labels.paid() > PICKED_LABELS || count > PICKED_LABELS / 2 || is_settled(task, guide) {
        return draw_counts(task, pool, catch_up(task, &shares, count), &shares, Design::SpaceFilling);
    }
    // Half go by the plan, so that a stratum which only seems to be learnt is still looked at.
    let half = DRAWN_ROWS.0.max(4 * count) / 2;
    let counts = apportion(&shares, half).into_iter().zip(apportion(&task.labels.shares(), half));
    let draw = |(stratum, (by_error, by_plan)): (usize, (usize, usize))| {
        let least = if strata[stratum].has_rare_rows { half } else { DRAWN_ROWS.1 };
        pool.draw(task, stratum, least.max(by_error + by_plan), Design::SpaceFilling)
    };
    let drawn: Vec<Rows> = counts.enumerate().map(draw).collect::<Result<_>>()?;

    // A stratum whose labels all failed has no posterior to speak for it.
    let unlabelled = (0..strata.len())
        .filter(|&at| guide.errors(at).is_none() && strata[at].paid() < FIRST_LABELS.0 && !drawn[at].is_empty());
    let mut picks: Vec<(usize, usize)> = unlabelled.take(count).map(|stratum| (stratum, 0)).collect();
    picks.extend(guide.pick(&task.labels, &drawn, count - picks.len()));
    // Where nothing is left to learn, the rest check that evenly.
    let depth = drawn.iter().map(Rows::len).max().unwrap_or(0);
    let evenly = (0..depth).flat_map(|row| (0..strata.len()).map(move |stratum| (stratum, row)));
    let mut taken: Vec<Vec<bool>> = drawn.iter().map(|rows| vec![false; rows.len()]).collect();
    let mut left = count;
    for (stratum, row) in picks.into_iter().chain(evenly) {
        if left > 0 && taken[stratum].get(row) == Some(&false) {
            taken[stratum][row] = true;
            left -= 1;
        }
    }
    Ok(drawn.iter().zip(&taken).map(|(rows, taken)| rows.select((0..rows.len()).filter(|&row| taken[row]))).collect())
}

/// How much of the labels that may go to borders should, going by their part of the error.
pub(super) fn border_share(task: &Task, guide: &dyn Guide) -> f64 {
    let doubt = task.partition.border_error();
    if doubt > SETTLED_BORDER {
        (1.3 * (doubt / Estimates::of_guide(task, guide).overall.unwrap_or(1.0)).sqrt()).min(1.0)
    } else {
        0.0
    }
}

/// Whether every output is as good as exact on every stratum, so that it hardly matters where more labels go.
pub(super) fn is_settled(task: &Task, guide: &dyn Guide) -> bool {
    let units = &task.labels.units;
    let negligible = |errors: Vec<f64>| errors.iter().zip(units).all(|(error, unit)| *error < NEGLIGIBLE_ERROR * unit);
    let is_exact = (0..task.labels.strata.len()).all(|stratum| guide.errors(stratum).is_some_and(negligible));
    is_exact && task.partition.border_error() < NEGLIGIBLE_ERROR
}

/// The counts that bring each stratum nearest to its share, once there are `count` more labels.
pub(super) fn catch_up(task: &Task, shares: &[f64], count: usize) -> Vec<usize> {
    let paid: Vec<usize> = task.labels.strata.iter().map(StratumData::paid).collect();
    let (total, whole) = ((task.labels.paid() + count) as f64, shares.iter().sum::<f64>());
    let firsts: Vec<usize> = paid.iter().map(|&paid| usize::from(paid == 0)).collect();
    let Some(rest) = count.checked_sub(firsts.iter().sum()) else { return apportion(shares, count) };
    let lack = |stratum: usize| (total * shares[stratum] / whole - (paid[stratum] + firsts[stratum]) as f64).max(1e-9);
    let counts = apportion(&(0..paid.len()).map(lack).collect::<Vec<_>>(), rest);
    counts.into_iter().zip(firsts).map(|(count, first)| count + first).collect()
}

/// `counts` rows of each stratum. What one cannot give, the others do in proportion to `weights`.
fn draw_counts(
    task: &Task,
    pool: &mut RowPool,
    mut counts: Vec<usize>,
    weights: &[f64],
    design: Design,
) -> Result<Vec<Rows>> {
    let mut weights = weights.to_vec();
    loop {
        let draw = |(stratum, &count): (usize, &usize)| pool.draw(task, stratum, count, design);
        let batch: Vec<Rows> = counts.iter().enumerate().map(draw).collect::<Result<_>>()?;
        let mut missing = 0;
        for (stratum, rows) in batch.iter().enumerate() {
            if rows.len() < counts[stratum] {
                missing += std::mem::replace(&mut counts[stratum], rows.len()) - rows.len();
                weights[stratum] = 0.0;
            }
        }
        if missing == 0 || weights.iter().all(|&weight| weight == 0.0) {
            return Ok(batch);
        }
        counts.iter_mut().zip(apportion(&weights, missing)).for_each(|(count, more)| *count += more);
    }
}

fn apportion(weights: &[f64], total: usize) -> Vec<usize> {
    apportion::at_random(weights, total, &mut random::generator(0, "rounding"))
}
