//! Rows to label elsewhere.

use super::supply::Supply;
use super::{FitOptions, campaign, rounds};
use crate::learn::kernel::KernelLearner;
use turaco_analysis::{Analysis, Design, Strategy};
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_model::Truth;

/// Rows offered for each one taken, where new rows keep away from old ones.
const CHOICE: usize = 8;
/// Past this many distances to work out, new rows simply fill the space.
const MOST_DISTANCES: usize = 100_000_000;

/// As many new rows as the budget, grouped by path.
///
/// `known` holds inputs that have been run already, with their labels if there are any. The new rows then go where the
/// labels leave most to learn or, without labels, where the strategy's shares fall short and old rows are far away.
pub fn propose(
    program: &Program,
    analysis: &Analysis,
    known: Option<(&Rows, Option<&Rows>)>,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    options.check()?;
    let count = options.budget.ok_or_else(|| Error::options("say how many rows to write with --budget"))?;
    let nothing = Rows::new(program.inputs.len());
    let (old, labels) = known.unwrap_or((&nothing, None));
    program.check_width(old.width())?;
    let plan = analysis.plan(options.strategy(), old.len() + count)?;
    let mut supply = Supply::new(program, analysis, plan, None, options.seed.wrapping_add(old.len() as u64))?;
    supply.exclude(old);
    let old_rows = supply.by_stratum(old);
    let shares = supply.plan.shares();
    let mut rows = nothing.clone();
    if old.is_empty() {
        let counts = supply.plan.strata.iter().map(|stratum| stratum.samples).collect();
        let offers = rounds::spread(&mut supply, counts, &shares, campaign::design(options.learner))?;
        offers.iter().for_each(|offer| rows.append(&offer.rows));
    } else if let Some(labels) = labels.filter(|_| options.strategy() == Strategy::Adaptive) {
        for (territory, old_rows) in supply.territories.iter_mut().zip(&old_rows) {
            old_rows.iter().for_each(|&row| territory.record(old.row(row), labels.row(row)));
        }
        let mut learner = KernelLearner::new(program, &supply.territories, Truth::Outside, &options.without);
        learner.update(&supply.territories, false, monitor)?;
        supply.spent = old.len();
        rounds::adaptive(&mut supply, &learner, count)?.iter().for_each(|offer| rows.append(&offer.rows));
    } else {
        let counts = rounds::catch_up(&old_rows.iter().map(Vec::len).collect::<Vec<_>>(), &shares, count);
        for (stratum, count) in counts.into_iter().enumerate() {
            let near = old.select(old_rows[stratum].iter().copied());
            let choosy = CHOICE * count * (near.len() + count) <= MOST_DISTANCES;
            let offered =
                supply.offer(stratum, if choosy { CHOICE * count } else { count }, Design::SpaceFilling)?.rows;
            rows.append(&if choosy { farthest(analysis, &offered, &near, count) } else { offered });
        }
    }
    Ok(rows)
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
