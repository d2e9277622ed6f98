//! The loop of a fit: buy labels, learn from them, and stop when the budget is spent or the target is met.

use turaco_analysis::Strategy;
use turaco_core::{Error, ErrorKind, LabelSource, Result, Rows};

use super::choice::{Chosen, Learners};
use super::pool::RowPool;
use super::sampling::{self, is_settled};
use crate::constants::{
    BORDER_TURNS, FASTEST_GROWTH, FIRST_LABELS, FIRST_ROUND, PICKED_LABELS, ROUND_GROWTH, TARGET_GROWTH,
};
use crate::discover::{Discoveries, Probes, border_rows};
use crate::task::Task;

/// A fit that is under way.
pub(super) struct Campaign<'a> {
    pub task: Task<'a>,
    pub learners: Learners,
    pub pool: RowPool,
    pub probes: Probes,
    pub source: &'a mut dyn LabelSource,
    pub budget: usize,
    /// Rows that were paid for before, and are kept from the learners so that they can confirm a target.
    pub held: Option<(Rows, Rows)>,
}

impl Campaign<'_> {
    pub fn run(&mut self) -> Result<Chosen> {
        let (target, adaptive) = (self.task.options.target_error, self.task.options.strategy() == Strategy::Adaptive);
        let totals = match (adaptive, target) {
            (false, None) => vec![self.budget],
            _ => totals(self.budget, self.task.labels.strata.len(), target.is_some()),
        };
        let mut is_current = false;
        for total in totals {
            self.task.monitor.check()?;
            if total <= self.task.labels.paid() {
                continue;
            }
            if self.task.labels.paid() > 0 && !std::mem::replace(&mut is_current, true) {
                self.learn()?;
                if let Some(chosen) = target.map_or(Ok(None), |target| self.meet(target))? {
                    return Ok(chosen);
                }
            }
            // Outside labels may yet show something that the program lacks, so they keep their rounds.
            let may_wait = total < self.budget && target.is_none() && self.task.exact && adaptive;
            if total > self.task.labels.paid()
                && !(may_wait && self.learners.guide().is_some_and(|guide| is_settled(&self.task, guide)))
            {
                self.round(total, adaptive)?;
                is_current = false;
            }
        }
        self.release_held()?;
        self.check_labelled()?;
        let is_unknown = |&output: &usize| self.task.labels.values(output).next().is_none();
        if let Some(output) = (0..self.task.problem.outputs.len()).find(is_unknown) {
            return Err(Error::Data(format!("no row has a value of `{}`", self.task.problem.outputs[output].name)));
        }
        self.learners.take_in(&mut self.task, false)?;
        self.learners.choose(&self.task)
    }

    pub fn learn(&mut self) -> Result<()> {
        self.check_labelled()?;
        self.learners.take_in(&mut self.task, true)
    }

    /// Buys labels until there are `total`.
    fn round(&mut self, total: usize, adaptive: bool) -> Result<()> {
        if adaptive && self.task.is_open && self.task.labels.paid() > 0 {
            self.probe(total - self.task.labels.paid())?;
        }
        let (task, pool, count) = (&self.task, &mut self.pool, total - self.task.labels.paid());
        let batch = match self.learners.guide().filter(|_| adaptive) {
            _ if count == 0 => return Ok(()),
            Some(guide) if task.labels.paid() > 0 => sampling::adaptive(task, pool, guide, count)?,
            Some(guide) if total < self.budget => sampling::initial(task, pool, guide, count)?,
            _ => sampling::by_plan(task, pool, count)?,
        };
        self.buy(&joined(task, &batch))
    }

    /// Spends some of a round's `count` labels on testing outliers and a program's borders, and on placing new borders.
    fn probe(&mut self, count: usize) -> Result<()> {
        let is_checked =
            !self.task.exact && self.task.labels.planned.len() > 1 && Discoveries::may_find_borders(&self.task);
        let mut rows = self.probes.outlier_rows(&self.task, count / 4);
        if is_checked {
            rows.append(&self.probes.checking_rows(&self.task, count.div_ceil(4).min(count - rows.len())));
        }
        self.venture(&self.pool.unasked(&rows))?;
        // Each turn's labels narrow the borders, and so tell the next turn where to go.
        let (count, (turns, most)) = (count - rows.len(), BORDER_TURNS);
        let mut left = (most * count as f64).round() as usize;
        for turn in 0..turns {
            let share = self.learners.guide().map_or(0.0, |guide| sampling::border_share(&self.task, guide));
            let wanted = (share * left.div_ceil(turns - turn) as f64).round() as usize;
            let rows = self.pool.unasked(&border_rows(&self.task, wanted));
            if rows.is_empty() {
                break;
            }
            left -= rows.len();
            if !self.venture(&rows)? {
                break;
            }
            self.learners.discoveries.follow(&mut self.task)?;
        }
        Ok(())
    }

    /// [`Self::buy`] where a sound simulator may refuse to run, as on the very line between two phases. The rows then
    /// count as failed, and it tells whether they did not.
    fn venture(&mut self, rows: &Rows) -> Result<bool> {
        match self.buy(rows) {
            Err(error) if error.kind() == ErrorKind::Simulator => {
                self.task
                    .monitor
                    .note(&format!("{} rows at a border or beside an outlier count as failed: {error}", rows.len()));
                self.pool.remove(rows);
                self.task.labels.lost += rows.len();
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    /// Labels those of some rows that lie in a stratum, all in one request.
    fn buy(&mut self, rows: &Rows) -> Result<()> {
        let rows = rows.select(self.task.by_planned(rows).concat());
        if rows.is_empty() {
            return Ok(());
        }
        let outputs = self.source.label(&rows)?;
        self.store(&rows, &outputs)
    }

    pub fn store(&mut self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        self.pool.remove(inputs);
        self.task.record(inputs, outputs, self.task.by_planned(inputs))
    }

    pub fn release_held(&mut self) -> Result<()> {
        self.held.take().map_or(Ok(()), |(inputs, outputs)| self.store(&inputs, &outputs))
    }

    fn check_labelled(&self) -> Result<()> {
        match self.task.labels.paid() {
            _ if self.task.labels.labelled() > 0 => Ok(()),
            0 => Err(Error::Data("no row of the table lies on a path that can be trained".to_owned())),
            paid if !self.task.is_open => Err(Error::Data(format!("none of {paid} rows of the table has a label"))),
            paid => Err(Error::Simulator(format!("all {paid} rows that the simulator was given failed"))),
        }
    }
}

/// The rows of every stratum, one after another.
pub(super) fn joined(task: &Task, batch: &[Rows]) -> Rows {
    let mut rows = Rows::new(task.problem.inputs.len());
    batch.iter().for_each(|own| rows.append(own));
    rows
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
