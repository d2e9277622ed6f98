//! From outcomes to curves, and to the change that a strategy makes.

use std::path::Path;

use serde::Serialize;

use super::{CompareOptions, Estimate, Experiment, Job, Journal, Outcome};
use turaco_analysis::{Analysis, Strategy};
use turaco_core::{Error, Result, Rows};
use turaco_table::{Cells, Column};

/// Smaller errors count as this one in curves and changes. They are rounding, and their ratios mean nothing.
pub const ERROR_FLOOR: f64 = 1e-9;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub options: CompareOptions,
    /// The first strategy against each of the others.
    pub changes: Vec<Change>,
    /// One for each strategy.
    pub curves: Vec<Curve>,
    /// By strategy, then budget, then trial.
    pub results: Vec<Outcome>,
}

/// One strategy's error over a baseline's: 0.85 is 15% less error.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub strategy: Strategy,
    pub baseline: Strategy,
    /// The geometric mean over budgets and trials.
    pub measured: Estimate,
    /// The ratio of the paper's bounds. Nothing for `adaptive`, whose shares are not known ahead.
    pub predicted: Option<f64>,
}

/// Error against the number of labels.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub name: String,
    pub points: Vec<(f64, Estimate)>,
}

impl Experiment<'_> {
    /// Fails if the journal lacks a job.
    pub fn summarise(&self, journal: &Journal) -> Result<Comparison> {
        let CompareOptions { strategies, budgets, trials, .. } = &self.options;
        let cells = strategies.iter().flat_map(|&strategy| budgets.iter().map(move |&budget| (strategy, budget)));
        let jobs = cells.flat_map(|(strategy, budget)| (0..*trials).map(move |trial| Job { strategy, budget, trial }));
        let outcome = |job: Job| {
            let ours = journal.outcome(job).filter(|outcome| outcome.settings == self.settings());
            ours.cloned().ok_or_else(|| Error::options(format!("{job} has not been run")))
        };
        let (options, results) = (self.options.clone(), jobs.map(outcome).collect::<Result<_>>()?);
        let mut comparison = Comparison { options, changes: Vec::new(), curves: Vec::new(), results };
        comparison.curves = strategies.iter().map(|&strategy| comparison.curve(strategy)).collect();
        let errors = |strategy: Strategy| comparison.errors(strategy, |outcome| outcome.error);
        let change = |&baseline: &Strategy| Change {
            strategy: strategies[0],
            baseline,
            measured: Estimate::of_ratios(&errors(strategies[0]), &errors(baseline)),
            predicted: bound(self.analysis, strategies[0]).zip(bound(self.analysis, baseline)).map(|(a, b)| a / b),
        };
        comparison.changes = strategies[1..].iter().map(change).collect();
        Ok(comparison)
    }
}

/// The bound that Theorem 3.1 minimises, but for a factor that all strategies share.
fn bound(analysis: &Analysis, strategy: Strategy) -> Option<f64> {
    let strata = analysis.shares(strategy).strata;
    let terms = strata.iter().map(|stratum| stratum.frequency / stratum.share.sqrt() * stratum.difficulty.sqrt());
    (strategy != Strategy::Adaptive).then(|| terms.sum())
}

impl Comparison {
    /// The trials of each budget.
    fn cells(&self, strategy: Strategy) -> impl Iterator<Item = &[Outcome]> {
        self.results.chunks(self.options.trials).filter(move |cell| cell[0].job.strategy == strategy)
    }

    /// For each budget, a measure of each trial's error, raised to [`ERROR_FLOOR`].
    pub fn errors(&self, strategy: Strategy, measure: fn(&Outcome) -> f64) -> Vec<Vec<f64>> {
        let floored = |outcome: &Outcome| measure(outcome).max(ERROR_FLOOR);
        self.cells(strategy).map(|cell| cell.iter().map(floored).collect()).collect()
    }

    fn curve(&self, strategy: Strategy) -> Curve {
        let estimates =
            self.errors(strategy, |outcome| outcome.error).into_iter().map(|errors| Estimate::of_cells(&[errors]));
        let budgets = self.options.budgets.iter().map(|&budget| budget as f64);
        Curve { name: strategy.to_string(), points: budgets.zip(estimates).collect() }
    }

    /// A path's error against its own labels, at each budget where the strategy gave it some and it was tested.
    pub fn path_curve(&self, strategy: Strategy, path: &str) -> Curve {
        let point = |cell: &[Outcome]| {
            let trials = cell.iter().filter_map(|outcome| outcome.paths.iter().find(|line| line.path == path));
            let errors: Vec<f64> = trials.clone().map(|line| line.error.max(ERROR_FLOOR)).collect();
            let labels = trials.map(|line| line.labels).sum::<usize>();
            (labels > 0).then(|| (labels as f64 / errors.len() as f64, Estimate::of_cells(&[errors])))
        };
        let mut points: Vec<_> = self.cells(strategy).filter_map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Curve { name: path.to_owned(), points }
    }

    /// A table of `strategy,budget,trial,error`.
    pub fn write_results(&self, path: &Path) -> Result<()> {
        let whole =
            |number: fn(&Job) -> usize| self.results.iter().map(move |outcome| number(&outcome.job).to_string());
        let (budgets, trials): (Vec<_>, Vec<_>) = whole(|job| job.budget).zip(whole(|job| job.trial)).unzip();
        let errors = Rows::from_values(self.results.iter().map(|outcome| outcome.error).collect(), 1);
        let words = ["strategy", "budget", "trial"].map(|name| Column::Text(name.into()));
        turaco_table::write(path, &[&words[..], &[Column::Number("error".into())]].concat(), |writer| {
            let strategy = |row: usize| self.results[row].job.strategy.name();
            let (budget, trial) = (|row: usize| budgets[row].as_str(), |row: usize| trials[row].as_str());
            let cells = [Cells::Text(&strategy), Cells::Text(&budget), Cells::Text(&trial), Cells::Numbers(&errors)];
            writer.write(errors.len(), &cells)
        })
    }
}
