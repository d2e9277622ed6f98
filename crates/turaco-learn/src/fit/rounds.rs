//! How the budget is spent: in which rounds, on which strata, and at which rows.

use super::supply::{Offer, Supply};
use crate::learn::Territory;
use crate::learn::kernel::{KernelLearner, PICKED_LABELS};
use turaco_analysis::{Design, apportion};
use turaco_core::{Result, random};

/// Rows that a round looks at.
const OFFERED_ROWS: usize = 1200;
const FEWEST_OFFERED: usize = 16;
/// The first round takes about this part of the budget, but need not pass this many labels.
const FIRST_SHARE: f64 = 0.27;
const FIRST_MOST: f64 = 60.0;
/// Each round has this many times the labels of the one before.
const GROWTH: f64 = 1.33;

fn apportion(weights: &[f64], total: usize) -> Vec<usize> {
    apportion::at_random(weights, total, &mut random::generator(0, "rounding"))
}

/// The count of labels that each round reaches.
pub(super) fn totals(budget: usize, strata: usize, until_target: bool) -> Vec<usize> {
    if until_target {
        let growth = |total: usize| if total < PICKED_LABELS { 1.25 } else { 1.6 };
        let next = |&total: &usize| (total < budget).then(|| ((total as f64 * growth(total)) as usize).min(budget));
        return std::iter::successors(Some((8 + 3 * strata).min(budget)), next).collect();
    }
    let first = (FIRST_SHARE * budget as f64).min(FIRST_MOST).max(3.0 * strata as f64).max(8.0);
    let earlier = |&total: &usize| {
        let growth = match total {
            ..=PICKED_LABELS => GROWTH,
            _ => (total as f64 / PICKED_LABELS as f64).clamp(GROWTH, 8.0),
        };
        Some((total as f64 / growth) as usize).filter(|&earlier| earlier as f64 >= first)
    };
    let mut totals: Vec<usize> = std::iter::successors(Some(budget), earlier).collect();
    totals.reverse();
    totals
}

/// `counts` rows of each stratum. What one cannot give, the others do in proportion to `weights`.
pub(super) fn spread(
    supply: &mut Supply,
    mut counts: Vec<usize>,
    weights: &[f64],
    design: Design,
) -> Result<Vec<Offer>> {
    let mut weights = weights.to_vec();
    loop {
        let offer = |(stratum, &count): (usize, &usize)| supply.offer(stratum, count, design);
        let offers: Vec<Offer> = counts.iter().enumerate().map(offer).collect::<Result<_>>()?;
        let mut missing = 0;
        for (stratum, offer) in offers.iter().enumerate() {
            if offer.rows.len() < counts[stratum] {
                missing += std::mem::replace(&mut counts[stratum], offer.rows.len()) - offer.rows.len();
                weights[stratum] = 0.0;
            }
        }
        if missing == 0 || weights.iter().all(|&weight| weight == 0.0) {
            return Ok(offers);
        }
        counts.iter_mut().zip(apportion(&weights, missing)).for_each(|(count, more)| *count += more);
    }
}

/// The counts that bring each stratum nearest to its share of `count` more labels than there are.
pub(super) fn catch_up(paid: &[usize], shares: &[f64], count: usize) -> Vec<usize> {
    let (total, whole) = ((paid.iter().sum::<usize>() + count) as f64, shares.iter().sum::<f64>());
    let firsts: Vec<usize> = paid.iter().map(|&paid| usize::from(paid == 0)).collect();
    let Some(rest) = count.checked_sub(firsts.iter().sum()) else { return apportion(shares, count) };
    let lack = |stratum: usize| (total * shares[stratum] / whole - (paid[stratum] + firsts[stratum]) as f64).max(1e-9);
    let counts = apportion(&(0..paid.len()).map(lack).collect::<Vec<_>>(), rest);
    counts.into_iter().zip(firsts).map(|(count, first)| count + first).collect()
}

/// The first round of the adaptive strategy: the plan's shares, but no more than a polynomial needs.
pub(super) fn opening(supply: &mut Supply, learner: &KernelLearner, count: usize, spare: usize) -> Result<Vec<Offer>> {
    let shares = supply.plan.shares();
    let least = (count / shares.len()).min(3);
    let counts = apportion(&shares, count - least * shares.len()).into_iter().enumerate().map(|(stratum, more)| {
        (least + more).min(learner.sufficient_labels(stratum).map_or(usize::MAX, |needed| needed + spare))
    });
    spread(supply, counts.collect(), &shares, Design::SpaceFilling)
}

/// `count` rows, where the learner expects them to lower the error most.
pub(super) fn adaptive(supply: &mut Supply, learner: &KernelLearner, count: usize) -> Result<Vec<Offer>> {
    let units = Territory::units(&supply.territories);
    let paid: Vec<usize> = supply.territories.iter().map(Territory::paid).collect();
    let stake = |(stratum, territory): (usize, &Territory)| {
        let error = learner.errors(stratum).map_or(1.0, |errors| super::summary::relative(&errors, &units));
        territory.frequency * error.clamp(1e-12, 1.0)
    };
    let stakes: Vec<f64> = supply.territories.iter().enumerate().map(stake).collect();
    // With error falling as the square of the labels, these are the shares that make the total least.
    let shares: Vec<f64> =
        stakes.iter().zip(&paid).map(|(stake, &paid)| stake.cbrt() * (paid as f64 + 1.0).powf(2.0 / 3.0)).collect();
    if supply.spent > PICKED_LABELS || count > PICKED_LABELS / 2 || learner.is_settled(&supply.territories) {
        return spread(supply, catch_up(&paid, &shares, count), &shares, Design::SpaceFilling);
    }
    // Half go by the plan, so that a stratum which only seems to be learnt is still looked at.
    let (rows, planned) = (OFFERED_ROWS.max(4 * count), supply.plan.shares());
    let counts = apportion(&shares, rows / 2).into_iter().zip(apportion(&planned, rows / 2));
    let offer = |(stratum, (by_error, by_plan)): (usize, (usize, usize))| {
        let least = if supply.territories[stratum].has_rare_rows { rows / 2 } else { FEWEST_OFFERED };
        supply.offer(stratum, least.max(by_error + by_plan), Design::SpaceFilling)
    };
    let offers: Vec<Offer> = counts.enumerate().map(offer).collect::<Result<_>>()?;
    let offered: Vec<_> = offers.iter().map(|offer| offer.rows.clone()).collect();

    let mut taken: Vec<Vec<bool>> = offered.iter().map(|rows| vec![false; rows.len()]).collect();
    // A stratum whose labels all failed has no network to speak for it.
    let unlabelled =
        (0..paid.len()).filter(|&at| learner.errors(at).is_none() && paid[at] < 8 && !offered[at].is_empty());
    let mut picks: Vec<(usize, usize)> = unlabelled.take(count).map(|stratum| (stratum, 0)).collect();
    picks.extend(learner.pick(&supply.territories, &offered, &units, count - picks.len()));
    // Where nothing is left to learn, the rest check that evenly.
    let depth = offered.iter().map(|rows| rows.len()).max().unwrap_or(0);
    let evenly = (0..depth).flat_map(|row| (0..offered.len()).map(move |stratum| (stratum, row)));
    let mut left = count;
    for (stratum, row) in picks.into_iter().chain(evenly) {
        if left > 0 && taken[stratum].get(row) == Some(&false) {
            taken[stratum][row] = true;
            left -= 1;
        }
    }
    Ok(offers
        .iter()
        .zip(&taken)
        .map(|(offer, taken)| offer.select((0..taken.len()).filter(|&row| taken[row])))
        .collect())
}
