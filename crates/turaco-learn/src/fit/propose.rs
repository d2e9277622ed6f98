//! Rows to label elsewhere.

use turaco_analysis::{Analysis, Design, Strategy};
use turaco_core::{Error, Monitor, Problem, Result, Rows, message, option};

use super::choice::Learners;
use super::pool::RowPool;
use super::rounds::joined;
use super::{FitOptions, sampling};
use crate::constants::{BORDER_TURNS, DRAWN_PER_ROW, MOST_DISTANCES};
use crate::design::Cube;
use crate::discover::border_rows;
use crate::task::{Origin, Task};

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
    let origin = Origin { exact: false, given: Some(old), is_open: true, is_spent: false };
    let mut task = Task::new(problem, analysis, plan, origin, options, monitor)?;
    task.seed(old, labels)?;
    let mut pool = RowPool::default();
    pool.remove(old);

    let mut rows = Rows::new(problem.inputs.len());
    let batch = if task.labels.labelled() > 0 && options.strategy() == Strategy::Adaptive {
        let mut learners = Learners::new(&task, &[]);
        learners.take_in(&mut task, true)?;
        if task.partition.failures.is_some() {
            monitor.note("the rows with no outputs lie together, so new rows avoid that region as one where the simulator fails; leave out rows that have only not been run yet");
        }
        let guide = learners.guide().expect("the adaptive strategy has a guide");
        // The rows come back all at once, so the borders get one turn.
        let share = 0.5 * BORDER_TURNS.1 * sampling::border_share(&task, guide);
        rows = pool.unasked(&border_rows(&task, (share * count as f64).round() as usize));
        rows = rows.select(task.by_planned(&rows).concat());
        sampling::adaptive(&task, &mut pool, guide, count - rows.len())?
    } else if old.is_empty() {
        sampling::by_plan(&task, &mut pool, count)?
    } else {
        space_filling(&task, &mut pool, count)?
    };
    rows.append(&joined(&task, &batch));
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
        Ok(farthest(&task.cube, &pool.draw(task, stratum, DRAWN_PER_ROW * count, Design::SpaceFilling)?, &old, count))
    };
    sampling::catch_up(task, &task.labels.shares(), count).into_iter().enumerate().map(draw).collect()
}

/// One by one, the offered row that is farthest from all that are taken, with each input's range as its unit.
fn farthest(cube: &Cube, offered: &Rows, taken: &Rows, count: usize) -> Rows {
    let places = cube.places(offered);
    let approach = |distances: &mut [f64], place: &[f64]| {
        for (distance, other) in distances.iter_mut().zip(places.iter()) {
            *distance = distance.min(place.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum());
        }
    };
    let mut distances = vec![f64::INFINITY; places.len()];
    cube.places(taken).iter().for_each(|row| approach(&mut distances, row));
    let next = |_| {
        let row = (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]))?;
        approach(&mut distances, places.row(row));
        Some(row)
    };
    offered.select((0..count.min(offered.len())).filter_map(next))
}
