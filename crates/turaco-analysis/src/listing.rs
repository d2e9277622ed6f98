//! An analysis and its plan as plain data, for the command line and Python to show.

use serde::Serialize;

use super::shape::{self, OutputShape};
use super::{AbsentPaths, Analysis, Measure, PathInfo, Strategy, Stratum};
use turaco_core::program::{Path, Reach};
use turaco_core::{Problem, Result};

/// Nodes to spend on shapes, and the most paths to show them for.
const SHAPE_WORK: usize = 1 << 18;
const MOST_SHAPES: usize = 24;

/// A path, or the pool under the name `rest`.
#[derive(Clone, Debug, Serialize)]
pub struct ListedPath {
    /// A letter for each branch: `l` where its condition holds, and `r` where it does not.
    pub path: String,
    /// The share of the input distribution that takes it.
    pub frequency: f64,
    /// Nothing where it is unbounded.
    pub complexity: Option<f64>,
    /// Its share of the labels.
    pub share: f64,
    /// Only with a budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    /// Why the complexity is unbounded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<String>,
    /// Each output's shape. It is left out where the paths are many or long.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shape: Vec<OutputShape>,
}

/// What `analyze --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// Their shares sum to 1, and their samples to the budget unless a workload has fewer distinct rows.
    pub paths: Vec<ListedPath>,
    /// The known paths among those that `rest` serves.
    pub pooled: Vec<Path>,
    /// The fields from here on are those of [`Analysis`] and of the plan.
    pub unlisted: f64,
    /// See [`Analysis::unseen`].
    pub unseen: f64,
    /// See [`Analysis::absent`].
    pub absent: Vec<AbsentPaths>,
    /// See [`Analysis::unexamined`].
    pub unexamined: usize,
    /// See [`Analysis::excluded`].
    pub excluded: Vec<Path>,
    /// See [`Analysis::measure`].
    pub measure: Measure,
    /// False under the published rules.
    pub is_bound: bool,
    /// See [`Analysis::delta`].
    pub delta: f64,
    /// What the shares follow.
    pub strategy: Strategy,
    /// The labels that were split, if any.
    pub budget: Option<usize>,
}

impl Analysis {
    /// Each path with its share, and with its samples if there is a budget.
    pub fn listing(&self, program: &Problem, strategy: Strategy, budget: Option<usize>) -> Result<Listing> {
        let plan = budget.map_or_else(|| Ok(self.shares(strategy)), |budget| self.plan(strategy, budget))?;
        let listed = |info: &PathInfo| {
            let stratum = plan.stratum_of(&info.path).map(|index| &plan.strata[index]);
            stratum.is_none_or(|stratum| stratum.reach != Reach::Rest).then(|| ListedPath {
                path: info.path.to_string(),
                frequency: info.frequency,
                complexity: info.complexity,
                share: stratum.map_or(0.0, |stratum| stratum.share),
                samples: budget.map(|_| stratum.map_or(0, |stratum| stratum.samples)),
                divergence: info.divergence.map(|divergence| divergence.describe(&program.source)),
                shape: Vec::new(),
            })
        };
        let pool = |&Stratum { frequency, complexity, share, samples, .. }: &Stratum| ListedPath {
            path: Reach::Rest.to_string(),
            frequency,
            complexity,
            share,
            samples: budget.map(|_| samples),
            divergence: None,
            shape: Vec::new(),
        };
        let mut paths: Vec<ListedPath> = self.paths.iter().filter_map(listed).collect();
        add_shapes(program, &mut paths);
        paths.extend(plan.pool().map(|index| pool(&plan.strata[index])));
        Ok(Listing {
            paths,
            pooled: plan.pooled,
            unlisted: self.unlisted,
            unseen: self.unseen,
            absent: self.absent.clone(),
            unexamined: self.unexamined,
            excluded: self.excluded.clone(),
            measure: self.measure,
            is_bound: !matches!(self.measure, Measure::Published { .. }),
            delta: self.delta,
            strategy,
            budget,
        })
    }

    /// Why no input is known to take a path, if it begins with a turn that was examined.
    pub fn absence(&self, path: &Path) -> Option<&AbsentPaths> {
        self.absent.iter().find(|absent| path.starts_with(&absent.start))
    }
}

fn add_shapes(program: &Problem, paths: &mut [ListedPath]) {
    if paths.len() <= MOST_SHAPES && paths.len() * program.graph.len() <= SHAPE_WORK {
        let names: Vec<Path> = paths.iter().filter_map(|listed| Path::parse(&listed.path)).collect();
        paths.iter_mut().zip(shape::shapes(program, &names)).for_each(|(listed, shape)| listed.shape = shape);
    }
}
