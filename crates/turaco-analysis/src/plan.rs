//! How many labels each path gets, and which paths must share theirs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Analysis, Measure, PathInfo, apportion};
use turaco_core::program::{Path, Reach};
use turaco_core::sort::Arrange;
use turaco_core::{Error, Result, choices, limits};

/// An unbounded path counts as this many times the hardest bounded one, and as no less than the floor.
const UNBOUNDED_FACTOR: f64 = 4.0;
const UNBOUNDED_FLOOR: f64 = 100.0;
/// About its own region, a path counts as at most this many times as hard as a constant: a tenfold share.
const HARDEST: f64 = 1000.0;
/// A pool counts as the sum of its paths' complexities, but as no more than this many of them.
const POOL_PIECES: f64 = 8.0;
/// This many paths keep a stratum each whenever the budget has a label for each.
const FEW_PATHS: usize = 16;
/// With more paths, it takes more than this many starved ones to make a pool.
const FEW_STARVED: usize = 8;
const MOST_STRATA: usize = 256;
/// Unseen paths that may be more probable than this are served by a pool rather than flagged.
const NEGLIGIBLE: f64 = 5e-5;

choices! {
    /// How a budget is split between paths.
    #[derive(Default, Hash, PartialOrd, Ord, Deserialize)]
    Strategy {
        /// The paper's Theorem 3.1.
        #[default]
        Optimal "optimal",
        /// In proportion to each path's frequency.
        Frequency "frequency",
        /// The same for each path.
        Uniform "uniform",
        /// Theorem 3.1 at equal complexities.
        Flat "flat",
        /// Starts from Theorem 3.1, and is planned as that. A fit then follows the measured error.
        Adaptive "adaptive",
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// One path, or the pool of paths that share their labels.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stratum {
    /// The path, or the pool.
    pub reach: Reach,
    /// The share of the input distribution that falls in it.
    pub frequency: f64,
    /// Nothing where it is unbounded.
    pub complexity: Option<f64>,
    /// The strategy's share of the budget, before rounding.
    pub share: f64,
    /// Its count of labels.
    pub samples: usize,
    /// The term ζ + ln(c/δ) of the paper's bound, with a stand-in for an unbounded ζ.
    pub difficulty: f64,
}

/// How a budget of labels is split among the strata.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    /// What the shares follow.
    pub strategy: Strategy,
    /// Paths in the order of their names, then the pool if there is one.
    pub strata: Vec<Stratum>,
    /// The listed paths that the pool serves. It also serves every path that was never seen.
    pub pooled: Vec<Path>,
    /// Paths that get no labels and that no pool may serve, in the order of their names.
    pub untrained: Vec<Path>,
}

impl Plan {
    /// The index of the stratum that serves a path.
    pub fn stratum_of(&self, path: &Path) -> Option<usize> {
        let own = self.strata.binary_search_by(|stratum| match &stratum.reach {
            Reach::Path(own) => own.cmp(path),
            Reach::Rest => std::cmp::Ordering::Greater,
        });
        own.ok().or_else(|| self.pool().filter(|_| self.untrained.binary_search(path).is_err()))
    }

    /// The index of the pool.
    pub fn pool(&self) -> Option<usize> {
        self.strata.last().filter(|stratum| stratum.reach == Reach::Rest).map(|_| self.strata.len() - 1)
    }

    /// Each stratum's share of the labels.
    pub fn shares(&self) -> Vec<f64> {
        self.strata.iter().map(|stratum| stratum.share).collect()
    }

    /// The budget, unless a workload has fewer distinct rows.
    pub fn samples(&self) -> usize {
        self.strata.iter().map(|stratum| stratum.samples).sum()
    }
}

impl Analysis {
    /// Each listed path's share of an unlimited budget. No stratum has samples, so this is for showing.
    pub fn shares(&self, strategy: Strategy) -> Plan {
        self.arrange(strategy, &self.weighted_paths(), &[])
    }

    /// Splits a budget into whole counts. Every stratum gets at least one label.
    pub fn plan(&self, strategy: Strategy, budget: usize) -> Result<Plan> {
        if !(1..=limits::BUDGET).contains(&budget) {
            return Err(Error::options(format!(
                "the budget must be from 1 to {} labels, not {budget}",
                limits::BUDGET
            )));
        }
        let paths = self.weighted_paths();
        let shares = self.arrange(strategy, &paths, &[]);
        let mut ranked: Vec<(f64, &PathInfo)> = shares.strata.iter().map(|stratum| stratum.share).zip(paths).collect();
        ranked.arrange_by(|a, b| b.0.total_cmp(&a.0).then(b.1.frequency.total_cmp(&a.1.frequency)));
        let due: Vec<f64> = ranked.iter().map(|(share, _)| share * budget as f64).collect();
        let mut paths: Vec<&PathInfo> = ranked.into_iter().map(|(_, path)| path).collect();
        let (own, rest) = paths.split_at_mut(self.own_strata(&due, budget));
        own.arrange_by_key(|path| &path.path);
        rest.arrange_by_key(|path| &path.path);
        let mut plan = self.arrange(strategy, own, if self.is_weighted_by_hand { &[] } else { rest });
        if self.is_weighted_by_hand {
            plan.untrained.extend(rest.iter().map(|path| path.path.clone()));
            plan.untrained.arrange();
        }
        let shares = plan.shares();
        let counts = apportion::within_caps(&shares, &self.available_rows(&plan), budget);
        plan.strata.iter_mut().zip(counts).for_each(|(stratum, count)| stratum.samples = count);
        Ok(plan)
    }

    fn weighted_paths(&self) -> Vec<&PathInfo> {
        self.paths.iter().filter(|path| path.frequency > 0.0).collect()
    }

    /// How many paths keep a stratum of their own, given the labels that each is due, most first.
    fn own_strata(&self, due: &[f64], budget: usize) -> usize {
        if self.is_weighted_by_hand {
            return due.len().min(budget);
        }
        // It takes one label more than there are inputs to fix even a plane.
        let enough = if due.len() <= FEW_PATHS { 2 } else { (self.inputs.len() + 2).clamp(3, 10) };
        let fed = due.partition_point(|&due| due.round() >= enough as f64).min(MOST_STRATA).min(budget - 1);
        let is_crowded =
            due.len() > budget.min(MOST_STRATA) || (due.len() > FEW_PATHS && due.len() - fed > FEW_STARVED);
        if is_crowded || self.unlisted > 0.0 {
            fed
        } else if self.unseen > NEGLIGIBLE {
            // A pool needs a path to draw its rows from.
            fed.min(due.len() - 1)
        } else {
            due.len()
        }
    }

    /// A stratum for each of `own`, and one for the pooled and unlisted paths if there are any.
    fn arrange(&self, strategy: Strategy, own: &[&PathInfo], pooled: &[&PathInfo]) -> Plan {
        let hardest = self.weighted_paths().iter().filter_map(|path| path.complexity).fold(0.0, f64::max);
        let stand_in = (UNBOUNDED_FACTOR * hardest).clamp(UNBOUNDED_FLOOR, f64::MAX / POOL_PIECES / 2.0);
        let stratum = |reach, frequency, complexity, difficulty| Stratum {
            reach,
            frequency,
            complexity,
            share: 0.0,
            samples: 0,
            difficulty,
        };
        let own_stratum = |path: &&PathInfo| {
            stratum(
                Reach::Path(path.path.clone()),
                path.frequency,
                path.complexity,
                path.complexity.unwrap_or(stand_in),
            )
        };
        let mut strata: Vec<Stratum> = own.iter().map(own_stratum).collect();
        if self.unlisted > 0.0 || !pooled.is_empty() {
            let members = pooled.iter().map(|path| (path.frequency, path.complexity));
            let members = members.chain((self.unlisted > 0.0).then_some((self.unlisted, None)));
            let frequency: f64 = members.clone().map(|(frequency, _)| frequency).sum();
            let pieces = if self.unlisted > 0.0 { POOL_PIECES } else { POOL_PIECES.min(pooled.len() as f64) };
            let mean: f64 =
                members.clone().map(|(part, complexity)| part / frequency * complexity.unwrap_or(stand_in)).sum();
            let total = (pieces * mean).min(f64::MAX / 2.0);
            let is_bounded = members.clone().all(|(_, complexity)| complexity.is_some());
            strata.push(stratum(Reach::Rest, frequency, is_bounded.then_some(total), total));
        }
        let confidence = (strata.len() as f64).ln() - self.delta.ln();
        let ceiling = if self.measure == Measure::Regional { HARDEST * confidence.max(1.0) } else { f64::MAX };
        for stratum in &mut strata {
            stratum.difficulty = (stratum.difficulty + confidence).min(ceiling);
            stratum.share = match strategy {
                Strategy::Optimal | Strategy::Adaptive => stratum.frequency.cbrt().powi(2) * stratum.difficulty.cbrt(),
                Strategy::Frequency => stratum.frequency,
                Strategy::Uniform => 1.0,
                Strategy::Flat => stratum.frequency.cbrt().powi(2),
            };
        }
        let total: f64 = strata.iter().map(|stratum| stratum.share).sum();
        strata.iter_mut().for_each(|stratum| stratum.share /= total);
        let left_out = self.paths.iter().filter(|path| path.frequency == 0.0).map(|path| &path.path);
        let mut untrained: Vec<Path> = left_out.chain(&self.excluded).cloned().collect();
        untrained.arrange();
        Plan { strategy, strata, pooled: pooled.iter().map(|path| path.path.clone()).collect(), untrained }
    }
}
