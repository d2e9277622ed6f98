//! What every learner is told: the problem, the labels so far, and what they have shown.

mod partition;
mod reference;
mod strata;

pub(crate) use partition::{Border, Doubt, Partition};
use rand::seq::SliceRandom;
use turaco_analysis::{Analysis, Design, Plan};
use turaco_core::program::{Decisions, Reach};
use turaco_core::{Monitor, Problem, Result, Rows, random};

use crate::constants::{FIRST_LABELS, MOST_DRAWN, MOST_NEIGHBOURS, REFERENCE_ROWS};
use crate::design::{Cube, Support, copies};
use crate::labels::{LabelStore, StratumData};
use crate::options::FitOptions;

/// Who chose the rows and gave their labels.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    /// Whether the labels are the program's own values. Otherwise they may be noisy, and may overrule its shape.
    pub exact: bool,
    /// Rows that the fit did not choose: a table's, or a journal's.
    pub given: Option<&'a Rows>,
    /// Whether more rows can be asked for, anywhere in the domain.
    pub is_open: bool,
    /// Whether the given rows leave nothing of the budget for that.
    pub is_spent: bool,
}

pub(crate) struct Task<'a> {
    pub problem: &'a Problem,
    pub analysis: &'a Analysis,
    pub plan: Plan,
    pub labels: LabelStore,
    pub cube: Cube,
    /// Where the recorded or given rows lie, if they are all that there is to go by.
    pub support: Option<Support>,
    /// Whether that leaves enough of the ranges empty to flag the rest.
    pub guards_support: bool,
    pub partition: Partition,
    /// See [`Origin`].
    pub exact: bool,
    pub is_open: bool,
    /// Whether some rows were not the fit's choice, and so may be twins or lie on a grid.
    pub is_given: bool,
    /// How many times the estimate fell short of the error on rows that were to confirm it, and at least 1.
    pub distrust: f64,
    pub options: &'a FitOptions,
    pub monitor: &'a dyn Monitor,
}

impl<'a> Task<'a> {
    /// It has no labels yet.
    pub fn new(
        problem: &'a Problem,
        analysis: &'a Analysis,
        plan: Plan,
        origin: Origin,
        options: &'a FitOptions,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let seed = random::derive(options.seed, "reference rows");
        let given = origin.given.filter(|rows| !rows.is_empty());
        let stratum = |planned: usize| {
            let (own, rows) = (&plan.strata[planned], Rows::new(problem.inputs.len()));
            let decisions = match &own.reach {
                Reach::Path(path) => problem.decide(path).unwrap_or_default(),
                Reach::Rest => Decisions::default(),
            };
            let has_rare_rows = own.reach == Reach::Rest || analysis.workload().is_some();
            let count = REFERENCE_ROWS * if has_rare_rows { 4 } else { 1 + usize::from(!origin.exact) };
            Ok(StratumData {
                reach: own.reach.clone(),
                planned,
                sides: Vec::new(),
                decisions,
                stands_alone: false,
                frequency: own.frequency,
                share: own.share,
                has_rare_rows,
                reference: analysis.draw(problem, &plan, planned, count, Design::SpaceFilling, seed)?,
                fringe: rows.clone(),
                inputs: rows.clone(),
                outputs: Rows::new(problem.outputs.len()),
                failed: rows,
            })
        };
        let planned: Vec<StratumData> = (0..plan.strata.len()).map(stratum).collect::<Result<_>>()?;
        let evidence = match given.filter(|rows| !origin.is_open || origin.is_spent && rows.len() >= FIRST_LABELS.0) {
            Some(rows) => Some(rows.clone()),
            None if analysis.workload().is_some() => {
                let mut rows = analysis.test_rows(problem, MOST_NEIGHBOURS, seed)?;
                planned.iter().for_each(|data| rows.append(&data.reference.select(0..data.reference.len().min(64))));
                Some(rows)
            }
            None => None,
        };
        let cube = Cube::new(analysis.inputs(), evidence.as_ref().filter(|_| analysis.workload().is_some()));
        let mut task = Self {
            support: evidence.as_ref().map(|rows| Support::new(&cube, rows, seed)),
            labels: LabelStore::new(planned, options.relative),
            guards_support: true,
            distrust: 1.0,
            partition: Partition::default(),
            exact: origin.exact,
            is_open: origin.is_open,
            is_given: given.is_some() || analysis.workload().is_some(),
            problem,
            analysis,
            plan,
            cube,
            options,
            monitor,
        };
        task.guards_support = task.leaves_gaps();
        for planned in 0..task.plan.strata.len() {
            if let Some(evidence) = &evidence {
                task.labels.planned[planned].reference = task.reference(planned, evidence, given.is_some())?;
            }
            task.labels.planned[planned].fringe = task.fringe(planned);
        }
        task.arrange();
        Ok(task)
    }

    /// Whether the model must not hold the rows that it learnt from. The program's own rows follow from the seed.
    pub fn is_private(&self) -> bool {
        self.is_given || !self.exact
    }

    /// The numbers of the rows that lie in each stratum of the plan.
    pub fn by_planned(&self, inputs: &Rows) -> Vec<Vec<usize>> {
        let (paths, mut rows) = (self.problem.route(inputs), vec![Vec::new(); self.plan.strata.len()]);
        let strata: Vec<Option<usize>> = paths.distinct.iter().map(|path| self.plan.stratum_of(path)).collect();
        for (row, path) in paths.of_row.iter().enumerate() {
            if let Some(stratum) = path.and_then(|path| strata[path as usize]) {
                rows[stratum].push(row);
            }
        }
        rows
    }

    /// Those of some rows that lie in a stratum.
    pub fn within(&self, stratum: usize, rows: &Rows) -> Rows {
        let data = &self.labels.strata[stratum];
        let rows = rows.select(self.by_planned(rows).swap_remove(data.planned));
        rows.select(self.partition.on_sides(data.planned, &data.sides, &rows))
    }

    /// Up to `count` rows from a stratum's distribution. Those of a workload are its own rows.
    pub fn draw(&self, stratum: usize, count: usize, design: Design, seed: u64) -> Result<Rows> {
        let data = &self.labels.strata[stratum];
        let draw = |count| self.analysis.draw(self.problem, &self.plan, data.planned, count, design, seed);
        if data.sides.is_empty() && self.partition.failures.is_none() {
            return draw(count);
        }
        let part = data.frequency / self.labels.planned[data.planned].frequency;
        let (mut drawn, most) = ((2.0 * count as f64 / part) as usize, MOST_DRAWN.max(4 * count));
        loop {
            let rows = draw(drawn.min(most))?;
            let rows =
                self.partition.likely_to_run(&rows.select(self.partition.on_sides(data.planned, &data.sides, &rows)));
            if rows.len() >= count || drawn >= most {
                return Ok(rows.select(0..count.min(rows.len())));
            }
            drawn = 4 * drawn + 1;
        }
    }

    /// As [`Task::by_planned`] in a random order, so that any first part of a sorted table is a fair sample.
    pub fn shuffled_by_planned(&self, inputs: &Rows) -> Vec<Vec<usize>> {
        let mut strata = self.by_planned(inputs);
        strata.iter_mut().for_each(|rows| rows.shuffle(&mut random::generator(self.options.seed, "table order")));
        strata
    }

    /// Many rows from a planned stratum's distribution.
    pub fn population(&self, planned: usize) -> Result<Rows> {
        if self.support.is_some() {
            return Ok(self.labels.planned[planned].reference.clone());
        }
        let seed = random::derive(self.options.seed, "population");
        self.analysis.draw(self.problem, &self.plan, planned, MOST_DRAWN / 2, Design::SpaceFilling, seed)
    }

    /// Stores rows that were paid for before. Those that lie in no stratum are left out.
    pub fn seed(&mut self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        self.record(inputs, outputs, self.shuffled_by_planned(inputs))
    }

    /// Stores the rows that `strata` list for each planned stratum.
    pub fn record(&mut self, inputs: &Rows, outputs: &Rows, strata: Vec<Vec<usize>>) -> Result<()> {
        self.problem.check_labels(inputs, outputs)?;
        self.labels.copies.clear();
        for (planned, (rows, data)) in strata.into_iter().zip(&mut self.labels.planned).enumerate() {
            rows.into_iter().for_each(|row| data.record(inputs.row(row), outputs.row(row)));
            if self.is_given && !self.exact {
                let copies = copies(&self.cube.places(&data.inputs), &data.outputs);
                self.labels.copies.extend(copies.into_iter().map(|row| (planned, row)));
            }
        }
        self.arrange();
        Ok(())
    }

    /// The seed of the networks that serve a stratum.
    pub fn seed_of(&self, stratum: usize) -> u64 {
        random::derive(self.options.seed, &self.labels.strata[stratum].reach.to_string())
    }
}
