//! The loop of a fit: buy labels, learn from them, and stop when the budget is spent or the target is met.

use super::summary::overall;
use super::supply::{Offer, Supply};
use super::train::Trainer;
use super::{FitOptions, Labels, Learner, rounds};
use crate::learn::kernel::KernelLearner;
use crate::learn::{Learnt, Territory};
use turaco_analysis::{Design, Strategy};
use turaco_core::{Error, Monitor, Result};
use turaco_model::Truth;

/// Labels beyond a polynomial's coefficients that the first round buys, to check that outside labels agree with it.
const CHECKING_LABELS: usize = 3;

pub(super) struct Campaign<'a> {
    pub options: &'a FitOptions,
    pub truth: Truth,
    pub monitor: &'a dyn Monitor,
    pub budget: usize,
    /// Whether every row of a table is to be used, so that there is nothing to choose.
    pub whole_table: bool,
}

impl Campaign<'_> {
    /// The networks, and for outside labels the deviation of each output's noise.
    pub fn run(&self, supply: &mut Supply, mut labels: Labels) -> Result<(Learnt, Option<Vec<f64>>)> {
        let (options, monitor, target) = (self.options, self.monitor, self.options.target_error);
        let adaptive = options.strategy() == Strategy::Adaptive && !self.whole_table;
        let paper = options.learner == Learner::Paper;
        let mut kernel = (adaptive || !paper)
            .then(|| KernelLearner::new(supply.program, &supply.territories, self.truth, &options.without));
        let totals = match (adaptive, target) {
            (false, None) => vec![self.budget],
            _ => rounds::totals(self.budget, supply.territories.len(), target.is_some()),
        };
        let mut met = None;
        for &total in &totals {
            monitor.check()?;
            let (count, last) = (total - supply.spent, total == self.budget);
            // Outside labels may yet show something that the program lacks, so they keep their rounds.
            let exact = |kernel: &KernelLearner| self.truth == Truth::Program && kernel.is_settled(&supply.territories);
            if !last && target.is_none() && kernel.as_ref().is_some_and(exact) {
                continue;
            }
            let offers = match kernel.as_ref().filter(|_| adaptive) {
                Some(kernel) if supply.spent > 0 => rounds::adaptive(supply, kernel, count)?,
                Some(kernel) if !last => {
                    let spare = if self.truth == Truth::Outside { CHECKING_LABELS } else { 0 };
                    rounds::opening(supply, kernel, count, spare)?
                }
                _ => self.by_shares(supply, count)?,
            };
            supply.buy(&offers, &mut labels)?;
            if supply.territories.iter().all(|territory| territory.inputs.is_empty()) {
                return Err(match supply.spent {
                    0 => Error::Data("no row of the table lies on a path that can be trained".to_owned()),
                    spent => Error::Simulator(format!("all {spent} rows that the simulator was given failed")),
                });
            }
            if let Some(kernel) = kernel.as_mut().filter(|_| !(paper && last)) {
                monitor.stage(&format!("learning from {} labels", supply.spent), 0);
                kernel.update(&supply.territories, last, monitor)?;
            }
            let Some(target) = target.filter(|_| !last) else { continue };
            // Only a closed form that meets the target is worth teaching to a compact network.
            let reached =
                |learnt: &Learnt| overall(&supply.territories, &learnt.strata).is_some_and(|error| error <= target);
            if paper || kernel.as_ref().is_some_and(|kernel| reached(&kernel.pack())) {
                let learnt = self.train(supply, kernel.as_mut())?;
                if reached(&learnt) || !paper {
                    met = Some(learnt);
                    break;
                }
            }
        }
        let learnt = met.map_or_else(|| self.train(supply, kernel.as_mut()), Ok)?;
        self.remark(supply, &learnt);
        Ok((learnt, kernel.filter(|_| self.truth == Truth::Outside && !paper).map(|kernel| noise(supply, &kernel))))
    }

    /// `count` more rows, split as the strategy says.
    fn by_shares(&self, supply: &mut Supply, count: usize) -> Result<Vec<Offer>> {
        let (strata, design) = (&supply.plan.strata, design(self.options.learner));
        let shares = supply.plan.shares();
        let planned: Vec<usize> = strata.iter().map(|stratum| stratum.samples).collect();
        let paid: Vec<usize> = supply.territories.iter().map(Territory::paid).collect();
        let counts = match supply.spent {
            _ if self.whole_table => vec![count; shares.len()],
            0 if count == planned.iter().sum::<usize>() => planned,
            _ => rounds::catch_up(&paid, &shares, count),
        };
        rounds::spread(supply, counts, &shares, design)
    }

    fn train(&self, supply: &Supply, kernel: Option<&mut KernelLearner>) -> Result<Learnt> {
        let trainer = Trainer { supply, options: self.options, truth: self.truth, monitor: self.monitor };
        match kernel.filter(|_| self.options.learner != Learner::Paper) {
            Some(kernel) => trainer.finish(kernel),
            None => trainer.paper(),
        }
    }

    fn remark(&self, supply: &Supply, learnt: &Learnt) {
        let (spent, estimate) = (supply.spent, overall(&supply.territories, &learnt.strata));
        match self.options.target_error {
            Some(target) if estimate.is_none_or(|estimate| estimate > target) => {
                self.monitor.note(&format!("the target error of {target:e} was not reached with {spent} labels"));
            }
            None if spent < self.budget && self.whole_table => {
                self.monitor.note(&format!("{} rows lie on no trained path, and were left out", self.budget - spent));
            }
            None if spent < self.budget => self.monitor.note(&format!("there were only {spent} rows to label")),
            _ => {}
        }
    }
}

/// The paper draws at random. Every other learner does better with rows that fill the space.
pub(super) fn design(learner: Learner) -> Design {
    if learner == Learner::Paper { Design::Random } else { Design::SpaceFilling }
}

/// The root mean square over the labels of each stratum's noise.
fn noise(supply: &Supply, kernel: &KernelLearner) -> Vec<f64> {
    let mut variances = vec![0.0; supply.program.outputs.len()];
    let labels: usize = supply.territories.iter().map(|territory| territory.inputs.len()).sum();
    for (stratum, territory) in supply.territories.iter().enumerate() {
        let share = territory.inputs.len() as f64 / labels as f64;
        variances.iter_mut().zip(kernel.noise(stratum)).for_each(|(sum, noise)| *sum += share * noise * noise);
    }
    variances.into_iter().map(f64::sqrt).collect()
}
