//! Which paths occur, how often, how hard each is to learn, and how many labels each should get.
//!
//! None of this costs a label: it evaluates conditions, and bounds the outputs without computing them on any row.

#![deny(missing_docs)]

pub mod apportion;
mod census;
mod complexity;
mod cover;
mod draw;
#[allow(missing_docs, reason = "not in the public API")]
mod interval;
mod listing;
mod options;
mod plan;
mod points;
mod rejection;
mod routing;
mod search;
#[allow(missing_docs, reason = "not in the public API")]
pub mod shape;
mod survey;
mod weights;
mod workload;

pub use complexity::{Divergence, Measure};
pub use interval::{Interval, Intervals};
pub use listing::{ListedPath, Listing};
pub use options::AnalysisOptions;
pub use plan::{Plan, Strategy, Stratum};
pub use points::Design;
use rayon::prelude::*;
use routing::Routing;
pub use search::{Absence, AbsentPaths};
use survey::{Population, Survey};
pub use workload::{Workload, WorkloadBuilder};

use turaco_core::program::{Input, Path};
use turaco_core::sort::Arrange;
use turaco_core::{Error, Monitor, Problem, Result};

/// Nodes to spend on describing paths one by one, and the fewest and most paths that are described.
const LISTING_WORK: usize = 1 << 23;
const LISTED_PATHS: (usize, usize) = (16, 4096);
/// Where some paths go unlisted anyway, only this many are described.
const LISTED_IN_A_CROWD: usize = 64;
/// Nodes to spend on cutting the paths' regions down by their conditions. It is done for all or for none.
const TIGHTENING_WORK: usize = 1 << 17;

/// A path that some input is known to take.
#[derive(Clone, Debug)]
pub struct PathInfo {
    /// The turns that it takes.
    pub path: Path,
    /// Zero if frequencies were given by hand and left this path out.
    pub frequency: f64,
    /// The paper's ζ. Nothing without a prior, or where it is unbounded, and then `divergence` tells why.
    pub complexity: Option<f64>,
    /// Why there is no complexity, if it is unbounded.
    pub divergence: Option<Divergence>,
    /// Each input's least and greatest value on the path: exact for a workload, and otherwise an estimate.
    pub region: Vec<(f64, f64)>,
}

/// What [`analyze`] finds: the paths that occur, and those that do not.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// In the order of their names.
    pub paths: Vec<PathInfo>,
    /// The frequency of the paths that occur but are too many to list.
    pub unlisted: f64,
    /// An estimate from above of the frequency of paths that may occur but were never seen.
    pub unseen: f64,
    /// The turns that no listed path takes, and why.
    pub absent: Vec<AbsentPaths>,
    /// How many more such turns there are, which there was no work left to look at.
    pub unexamined: usize,
    /// The paths that the program's side file calls illegal. They count as outside the domain.
    pub excluded: Vec<Path>,
    /// How the complexities were measured.
    pub measure: Measure,
    /// The failure probability in Theorem 3.1.
    pub delta: f64,
    is_weighted_by_hand: bool,
    inputs: Vec<Input>,
    routing: Routing,
    population: Population,
}

impl Analysis {
    /// The domain: the program's inputs, with a workload's ranges if there is one.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The recorded inputs, if they stand in for the declared distributions.
    pub fn workload(&self) -> Option<&Workload> {
        match &self.population {
            Population::Recorded(workload) => Some(workload),
            Population::Declared { .. } => None,
        }
    }

    /// A listed path.
    pub fn path(&self, path: &Path) -> Option<&PathInfo> {
        self.paths.binary_search_by(|info| info.path.cmp(path)).ok().map(|index| &self.paths[index])
    }
}

/// Finds a program's paths with their frequencies and complexities. The seed fixes the result at any thread count.
pub fn analyze(program: &Problem, options: &AnalysisOptions, monitor: &dyn Monitor) -> Result<Analysis> {
    let (measure, delta) = (options.measure(program)?, options.delta()?);
    let inputs = options.workload.as_ref().map_or_else(|| Ok(program.inputs.clone()), |rows| rows.inputs(program))?;
    survey::check_ranges(&inputs)?;
    program.check_precision(&inputs)?;
    let routing = Routing::new(program, &inputs);
    let mut survey = match &options.workload {
        Some(workload) => Survey::recorded(workload, &routing),
        None => Survey::declared(program, &routing, options.seed, monitor)?,
    };
    if let Some(count) = options.workload.as_ref().map(|workload| workload.left_out()).filter(|&count| count > 0) {
        monitor.note(&format!("{count} recorded rows break the program's precondition, and are left out"));
    }
    let is_weighted_by_hand = weights::apply(&mut survey, program, &routing, options, monitor)?;
    let Survey { population, mut weights, mut unlisted, unseen } = survey;

    let mut excluded = program.presets.illegal_paths.clone();
    excluded.retain(|path| !options.frequencies.iter().any(|(named, _)| named == path));
    weights.retain(|(path, _)| !excluded.contains(path));
    let total = unlisted + weights.iter().map(|(_, weight)| weight).sum::<f64>();
    if total <= 0.0 {
        return Err(Error::options("every path that can occur is among the side file's `illegal_paths`"));
    }

    let most = (LISTING_WORK / (1 + program.graph.len() + inputs.len())).clamp(LISTED_PATHS.0, LISTED_PATHS.1);
    let most = if unlisted > 0.0 || weights.len() > most { most.min(LISTED_IN_A_CROWD) } else { most };
    weights.arrange_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let named = if is_weighted_by_hand { weights.partition_point(|(_, weight)| *weight > 0.0) } else { 0 };
    unlisted += weights.drain(most.max(named).min(weights.len())..).map(|(_, weight)| weight).sum::<f64>();
    weights.arrange_by(|a, b| a.0.cmp(&b.0));

    monitor.check()?;
    let region_of = population.regions(&routing, &inputs, weights.len() * routing.cost() <= TIGHTENING_WORK);
    let describe = move |(path, weight): (Path, f64)| PathInfo {
        region: region_of(&path),
        path,
        frequency: weight / total,
        complexity: None,
        divergence: None,
    };
    let mut paths: Vec<PathInfo> = weights.into_par_iter().map(describe).collect();
    complexity::measure(program, &inputs, &mut paths, measure);
    Ok(Analysis {
        paths,
        unlisted: unlisted / total,
        unseen: unseen.probability / total,
        absent: unseen.absent,
        unexamined: unseen.unexamined,
        excluded,
        measure,
        delta,
        is_weighted_by_hand,
        inputs,
        routing,
        population,
    })
}
