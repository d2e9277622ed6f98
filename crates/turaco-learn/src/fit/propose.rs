//! Rows to label elsewhere.

use turaco_analysis::{Analysis, Design, Strategy};
use turaco_core::{Error, Monitor, Problem, Result, Rows, message, option};

use super::choice::Learners;
use super::pool::RowPool;
use super::{FitOptions, sampling};
use crate::constants::{DRAWN_PER_ROW, MOST_DISTANCES};
use crate::labels::LabelStore;
use crate::learner::Task;

/// As many new rows as the budget, grouped by path.
///
/// `old` holds inputs that have been run already, and `labels` their outputs, which are NaN where they are not known.
/// The new rows go where the labels leave most to learn or, without labels, where the strategy's shares fall short and
/// old rows are far away.
pub fn propose(
    problem: &Problem,
    analysis: &Analysis,
    (old, labels): (&Rows, &Rows),
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    options.check()?;
    let count =
        options.budget.ok_or_else(|| Error::options(message!["say how many rows to write with ", option("budget")]))?;
    let plan = analysis.plan(options.strategy(), old.len() + count)?;
    let options = &FitOptions { seed: options.seed.wrapping_add(old.len() as u64), ..options.clone() };
    let store = LabelStore::new(problem, analysis, &plan, options.seed)?;
    let mut task = Task { problem, analysis, plan, labels: store, exact: false, options, monitor };
    task.seed(old, labels)?;
    let mut pool = RowPool::default();
    pool.remove(old);

    let mut learners =
        (task.labels.labelled() > 0 && options.strategy() == Strategy::Adaptive).then(|| Learners::new(&task, &[]));
    let batch = match learners.as_mut().and_then(Learners::guide) {
        Some(guide) => {
            guide.update(&task)?;
            sampling::adaptive(&task, &mut pool, guide, count)?
        }
        None if old.is_empty() => sampling::by_plan(&task, &mut pool, count)?,
        None => space_filling(&task, &mut pool, count)?,
    };
    let mut rows = Rows::new(problem.inputs.len());
    batch.iter().for_each(|new| rows.append(new));
    Ok(rows)
}

/// `count` rows that make up the plan's shares, and keep away from the rows in the store.
fn space_filling(task: &Task, pool: &mut RowPool, count: usize) -> Result<Vec<Rows>> {
    let draw = |(stratum, count): (usize, usize)| {
        let mut old = task.labels.strata[stratum].inputs.clone();
        old.append(&task.labels.strata[stratum].failed);
        if DRAWN_PER_ROW * count * (old.len() + count) > MOST_DISTANCES {
            return pool.draw(task, stratum, count, Design::SpaceFilling);
        }
        Ok(farthest(
            task.analysis,
            &pool.draw(task, stratum, DRAWN_PER_ROW * count, Design::SpaceFilling)?,
            &old,
            count,
        ))
    };
    sampling::catch_up(task, &task.plan.shares(), count).into_iter().enumerate().map(draw).collect()
}

/// One by one, the offered row that is farthest from all that are taken, with each input's range as its unit.
fn farthest(analysis: &Analysis, offered: &Rows, taken: &Rows, count: usize) -> Rows {
    let scaled = |row: &[f64]| -> Vec<f64> {
        let place = |(&value, input): (&f64, &turaco_core::program::Input)| {
            let scale = |x: f64| if input.distribution.is_logarithmic() { x.ln() } else { x };
            let (low, high) = input.distribution.bounds();
            if low < high { scale(value) / (scale(high) - scale(low)) } else { 0.0 }
        };
        row.iter().zip(analysis.inputs()).map(place).collect()
    };
    let places: Vec<Vec<f64>> = offered.iter().map(scaled).collect();
    let approach = |distances: &mut [f64], row: &[f64]| {
        let place = scaled(row);
        for (distance, other) in distances.iter_mut().zip(&places) {
            *distance = distance.min(place.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum());
        }
    };
    let mut distances = vec![f64::INFINITY; places.len()];
    taken.iter().for_each(|row| approach(&mut distances, row));
    let next = |_| {
        let row = (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]))?;
        approach(&mut distances, offered.row(row));
        Some(row)
    };
    offered.select((0..count.min(offered.len())).filter_map(next))
}
