//! Picks the next labels one by one, each where it is expected to lower the error over all paths the most.

use rayon::prelude::*;
use turaco_nn::kernel::Doubt;

use super::features::points;
use super::{KernelLearner, State};
use crate::Rows;
use crate::learn::Territory;

/// A network with less than this part of the largest one's error has no say.
const NEGLIGIBLE: f64 = 1e-3;

/// One network's view of the offered rows.
struct Voter {
    doubt: Doubt,
    /// For each of its points, the place among all offered rows, in rising order.
    places: Vec<usize>,
}

fn observe(voters: &mut [Voter], place: usize) {
    for voter in voters {
        if let Ok(point) = voter.places.binary_search(&place) {
            voter.doubt.observe(point);
        }
    }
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
        // Rows that failed count as asked, so that a corner where the simulator breaks does not draw the whole budget.
        let with_failed = |(rows, territory): (&Rows, &Territory)| {
            let mut rows = rows.clone();
            rows.append(&territory.failed.select(0..territory.failed.len().min(rows.len())));
            rows
        };
        let (open, offered): (_, &Vec<Rows>) = (offered, &offered.iter().zip(territories).map(with_failed).collect());
        let all: Vec<(usize, usize)> = offered
            .iter()
            .enumerate()
            .flat_map(|(stratum, rows)| (0..rows.len()).map(move |row| (stratum, row)))
            .collect();
        let mut stakes = vec![0.0; self.contenders.len()];
        for (choices, territory) in self.choices.iter().zip(territories) {
            for (choice, unit) in choices.iter().zip(units).filter_map(|(choice, unit)| Some(((*choice)?, unit))) {
                stakes[choice.contender] += territory.frequency * choice.error / unit;
            }
        }
        let least = NEGLIGIBLE * stakes.iter().copied().fold(0.0, f64::max);
        let voter = |index: usize| self.voter(index, territories, offered, &all, units);
        let mut voters: Vec<Voter> =
            (0..stakes.len()).into_par_iter().filter(|&at| stakes[at] > least).filter_map(voter).collect();

        let mut taken: Vec<bool> = all.iter().map(|&(stratum, row)| row >= open[stratum].len()).collect();
        (0..all.len()).filter(|&place| taken[place]).for_each(|place| observe(&mut voters, place));
        let mut picked = Vec::new();
        while picked.len() < count {
            let mut gains = vec![0.0; all.len()];
            for Voter { doubt, places } in &voters {
                places.iter().zip(doubt.gains()).for_each(|(&place, gain)| gains[place] += gain.max(0.0));
            }
            let open = (0..all.len()).filter(|&place| !taken[place] && gains[place] > 0.0);
            let Some(best) = open.max_by(|&a, &b| gains[a].total_cmp(&gains[b])) else { break };
            taken[best] = true;
            picked.push(all[best]);
            observe(&mut voters, best);
        }
        picked
    }

    fn voter(
        &self,
        index: usize,
        territories: &[Territory],
        offered: &[Rows],
        all: &[(usize, usize)],
        units: &[f64],
    ) -> Option<Voter> {
        let (group, State::Solved(solution)) = (&self.contenders[index].group, &self.contenders[index].state) else {
            return None;
        };
        let places: Vec<usize> = (0..all.len()).filter(|&place| group.members.contains(&all[place].0)).collect();
        let mut inputs = Rows::new(group.sample.width());
        places.iter().for_each(|&place| inputs.push(offered[all[place].0].row(all[place].1)));
        let features = solution.hypothesis.features.at(&inputs);
        let weight = |(&place, slope): (&usize, f64)| {
            let stratum = all[place].0;
            let choice = self.choices[stratum][group.output].filter(|choice| choice.contender == index);
            let mass = territories[stratum].frequency / offered[stratum].len() as f64;
            choice.map_or(0.0, |_| mass * slope / units[group.output])
        };
        let weights = places.iter().zip(solution.slopes(&features)).map(weight).collect();
        Some(Voter { doubt: solution.posterior.as_ref()?.doubt(points(&features), weights), places })
    }
}
