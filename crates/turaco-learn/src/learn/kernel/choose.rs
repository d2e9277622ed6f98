//! Picks the next labels one by one, each where it is expected to lower the error over all paths the most.

use rayon::prelude::*;
use turaco_nn::kernel::Doubt;

use super::features::points;
use super::solution::Solution;
use super::{KernelLearner, State};
use crate::learn::Territory;
use turaco_core::Rows;

/// A network with less than this part of the largest one's error has no say.
const NEGLIGIBLE: f64 = 1e-3;
/// Nor do any but this many with the largest errors, since each holds a matrix over the whole shortlist.
const MOST_VOTERS: usize = 32;
/// Rows among which a round picks, at the least. The work of each pick is their square.
const SHORTLIST: usize = 400;
/// The part of the shortlist that is drawn evenly. The rest is drawn by doubt, so that rare hard rows are on it.
const EVEN_SHARE: f64 = 0.4;

/// A row that stands for some of the distribution.
#[derive(Clone, Copy)]
struct Place<'a> {
    stratum: usize,
    /// Its number among the offered rows; nothing for a row that failed.
    row: Option<usize>,
    input: &'a [f64],
    mass: f64,
}

/// One network's view of some places.
struct View<'a> {
    solution: &'a Solution,
    /// The places that lie in its strata, in rising order.
    places: Vec<usize>,
    features: Rows,
    /// What a unit of its error at each costs.
    weights: Vec<f64>,
}

impl KernelLearner {
    /// Up to `count` of the rows offered for each stratum, as `(stratum, row)`. `units` are the outputs' units of error.
    pub fn pick(
        &self,
        territories: &[Territory],
        offered: &[Rows],
        units: &[f64],
        count: usize,
    ) -> Vec<(usize, usize)> {
        let voters = self.voters(territories, units);
        let mut places = Vec::new();
        for (stratum, rows) in offered.iter().enumerate() {
            let mass = territories[stratum].frequency / rows.len() as f64;
            places.extend(rows.iter().enumerate().map(|(row, input)| Place { stratum, row: Some(row), input, mass }));
        }
        let mut places = self.shortlist(&voters, &places, units, SHORTLIST.max(2 * count));
        // Rows that failed count as asked, so that a corner where the simulator breaks does not draw the whole budget.
        let open = places.len();
        for (stratum, territory) in territories.iter().enumerate() {
            places.extend(territory.failed.iter().map(|input| Place { stratum, row: None, input, mass: 0.0 }));
        }
        places.truncate(2 * open);

        let doubt = |&voter: &usize| {
            let View { solution, places, features, weights } = self.view(voter, &places, units)?;
            Some((solution.posterior.as_ref()?.doubt(points(&features), weights), places))
        };
        let mut doubts: Vec<(Doubt, Vec<usize>)> = voters.par_iter().filter_map(doubt).collect();
        (open..places.len()).for_each(|place| observe(&mut doubts, place));
        let mut picked = Vec::new();
        while picked.len() < count {
            let mut gains = vec![0.0; places.len()];
            for (doubt, own) in &doubts {
                own.iter().zip(doubt.gains()).for_each(|(&place, gain)| gains[place] += gain.max(0.0));
            }
            let useful = (0..open).filter(|&place| places[place].row.is_some() && gains[place] > 0.0);
            let Some(best) = useful.max_by(|&a, &b| gains[a].total_cmp(&gains[b])) else { break };
            picked.extend(places[best].row.take().map(|row| (places[best].stratum, row)));
            observe(&mut doubts, best);
        }
        picked
    }

    /// The contenders whose errors matter.
    fn voters(&self, territories: &[Territory], units: &[f64]) -> Vec<usize> {
        let mut stakes = vec![0.0; self.contenders.len()];
        for (choices, territory) in self.choices.iter().zip(territories) {
            for (choice, unit) in choices.iter().zip(units).filter_map(|(choice, unit)| Some(((*choice)?, unit))) {
                stakes[choice.contender] += territory.frequency * choice.error / unit;
            }
        }
        let least = NEGLIGIBLE * stakes.iter().copied().fold(0.0, f64::max);
        let mut voters: Vec<usize> = (0..stakes.len()).filter(|&contender| stakes[contender] > least).collect();
        voters.sort_by(|&a, &b| stakes[b].total_cmp(&stakes[a]));
        voters.truncate(MOST_VOTERS);
        voters
    }

    /// About `count` of the places, each with its mass divided by its chance of being kept.
    fn shortlist<'a>(&self, voters: &[usize], places: &[Place<'a>], units: &[f64], count: usize) -> Vec<Place<'a>> {
        let expected = |&voter: &usize| {
            let View { solution, places, features, weights } = self.view(voter, places, units)?;
            let variances = solution.posterior.as_ref()?.variances(points(&features));
            let errors = variances.into_iter().zip(weights).map(|(variance, weight)| variance.sqrt() * weight);
            Some(places.into_iter().zip(errors).filter(|(_, error)| error.is_finite()).collect::<Vec<_>>())
        };
        let mut doubts = vec![f64::MIN_POSITIVE; places.len()];
        for (place, error) in voters.par_iter().filter_map(expected).collect::<Vec<_>>().into_iter().flatten() {
            doubts[place] += error;
        }
        let (whole, mut due) = (doubts.iter().sum::<f64>(), 0.5);
        let keep = |(place, doubt): (&Place<'a>, f64)| {
            let share = EVEN_SHARE / places.len() as f64 + (1.0 - EVEN_SHARE) * (doubt / whole);
            let chance = (count as f64 * share).min(1.0);
            due += chance;
            (due >= 1.0).then(|| {
                due -= 1.0;
                Place { mass: place.mass / chance, ..*place }
            })
        };
        places.iter().zip(doubts).filter_map(keep).collect()
    }

    fn view(&self, contender: usize, all: &[Place], units: &[f64]) -> Option<View<'_>> {
        let group = &self.contenders[contender].group;
        let State::Solved(solution) = &self.contenders[contender].state else { return None };
        let places: Vec<usize> = (0..all.len()).filter(|&place| group.members.contains(&all[place].stratum)).collect();
        let mut inputs = Rows::new(group.sample.width());
        places.iter().for_each(|&place| inputs.push(all[place].input));
        let features = solution.hypothesis.features.at(&inputs);
        let weight = |(&place, slope): (&usize, f64)| {
            let serves = self.choices[all[place].stratum][group.output].is_some_and(|it| it.contender == contender);
            if serves { all[place].mass * slope / units[group.output] } else { 0.0 }
        };
        let weights = places.iter().zip(solution.slopes(&features)).map(weight).collect();
        Some(View { solution, places, features, weights })
    }
}

fn observe(doubts: &mut [(Doubt, Vec<usize>)], place: usize) {
    for (doubt, own) in doubts {
        if let Ok(point) = own.binary_search(&place) {
            doubt.observe(point);
        }
    }
}
