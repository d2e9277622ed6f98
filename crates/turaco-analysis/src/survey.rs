//! Which paths occur and how often, under declared distributions or in a workload.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Workload;
use super::census::{Census, Sighting};
use super::cover::Cover;
use super::interval::Interval;
use super::routing::Routing;
use super::search::{self, Absence, Conditions, Finding, Search, Unseen};
use turaco_core::program::{Distribution, Input, Path};
use turaco_core::sort::Arrange;
use turaco_core::{Error, Monitor, Problem, Result, message, option, option_entry, random};

/// Nodes to spend on routing the census, and the fewest and most rows that it takes.
const CENSUS_WORK: usize = 1 << 25;
const CENSUS_ROWS: (usize, usize) = (1 << 11, 1 << 16);
/// Past this many paths, a census in which more than one row in a hundred is alone on its path has missed too many
/// for a search to make up.
const CROWD: usize = 32;
/// In such a census, fewer rows than this say little about a path's frequency.
const TELLING_HITS: usize = 8;

/// Where rows come from.
#[derive(Clone, Debug)]
pub(super) enum Population {
    Declared {
        /// Holds all inputs that meet the constraint.
        cover: Arc<Cover>,
        /// In the order of their paths.
        sightings: Vec<Sighting>,
    },
    Recorded(Arc<Workload>),
}

pub(super) struct Survey {
    pub population: Population,
    /// On any scale, which `unlisted` and the probability of unseen paths share.
    pub weights: Vec<(Path, f64)>,
    pub unlisted: f64,
    pub unseen: Unseen,
}

impl Survey {
    pub fn declared(program: &Problem, routing: &Routing, seed: u64, monitor: &dyn Monitor) -> Result<Self> {
        let cover = admissible(routing, seed)?;
        let is_plain = program.sites.is_empty() && program.constraint.is_none();
        let rows =
            if is_plain { 1 } else { 1 << (CENSUS_WORK / routing.cost()).clamp(CENSUS_ROWS.0, CENSUS_ROWS.1).ilog2() };
        let census = Census::take(routing, &cover, &Path::default(), rows, random::derive(seed, "census"));
        if let Some(values) = &census.broken {
            let mut row: Vec<f64> = program.inputs.iter().map(|input| input.distribution.quantile(0.5)).collect();
            routing.embed(values, &mut row);
            return Err(program.domain_error(&row));
        }
        if census.sightings.is_empty() {
            return Err(unmet_constraint(Absence::NotFound));
        }
        let (singletons, each_row) = (census.singletons(), cover.mass() / census.tries as f64);
        let is_crowded = census.overflowed || (census.sightings.len() > CROWD && 100 * singletons > census.hits());
        let (mut sightings, mut unseen) = (census.sightings, Unseen { probability: 1.0, ..Unseen::default() });
        if !is_crowded {
            unseen =
                Search::new(routing, sightings.iter().map(|seen| &seen.path), seed).run(&mut sightings, monitor)?;
        }
        unseen.probability = unseen.probability.min((singletons + 1) as f64 * each_row);
        sightings.arrange_by(|a, b| a.path.cmp(&b.path));
        let (listed, unlisted): (Vec<_>, Vec<_>) =
            sightings.iter().partition(|seen| !is_crowded || seen.hits >= TELLING_HITS);
        let weights = listed.iter().map(|seen| (seen.path.clone(), seen.probability)).collect();
        let unlisted = unlisted.iter().fold(0.0, |sum, seen| sum + seen.probability);
        Ok(Self { population: Population::Declared { cover, sightings }, weights, unlisted, unseen })
    }

    pub fn recorded(workload: &Arc<Workload>, routing: &Routing) -> Self {
        let named = workload.groups.iter().filter_map(|group| Some((group.path.clone()?, group.count as f64)));
        let weights: Vec<(Path, f64)> = named.collect();
        let unlisted = workload.count() as f64 - weights.iter().map(|(_, count)| count).sum::<f64>();
        let mut unseen = Unseen::default();
        if unlisted == 0.0 {
            unseen = Search::new(routing, weights.iter().map(|(path, _)| path), 0).glance();
        }
        // With few paths the workload is taken at its word: what it lacks is flagged.
        let singletons = weights.iter().filter(|(_, count)| *count == 1.0).count();
        unseen.probability = if unseen.probability > 0.0 && weights.len() > CROWD { singletons as f64 } else { 0.0 };
        Self { population: Population::Recorded(Arc::clone(workload)), weights, unlisted, unseen }
    }
}

/// Fails unless every input has a range.
pub(super) fn check_ranges(inputs: &[Input]) -> Result<()> {
    let Some(input) = inputs.iter().find(|input| input.distribution == Distribution::Unknown) else { return Ok(()) };
    let (cause, domain) =
        (format!("the input `{}` has no range", input.name), option_entry("domain", &input.name, "LOW..HIGH"));
    Err(Error::options(message![cause, ": give one with ", domain, ", or recorded inputs with ", option("workload")]))
}

fn admissible(routing: &Routing, seed: u64) -> Result<Arc<Cover>> {
    if routing.program.constraint.is_none() {
        return Ok(Arc::new(Cover::whole(routing)));
    }
    match search::look_hard_for(routing, &Path::default(), seed) {
        Finding::Seen { cover, .. } => Ok(cover),
        Finding::Absent { reason, .. } => Err(unmet_constraint(reason)),
    }
}

fn unmet_constraint(reason: Absence) -> Error {
    let problem = match reason {
        Absence::Impossible => "no input within the ranges meets the program's precondition",
        Absence::Tie => "the program's precondition takes an exact equality, which drawn inputs never meet",
        Absence::NotFound => "no input was found that meets the program's precondition",
    };
    let (domain, workload) = (option("domain"), option("workload"));
    Error::options(message![problem, ": change the ranges with ", domain, ", or give recorded inputs with ", workload])
}

impl Population {
    /// Makes sure that rows can be drawn for a whole path, searching for it if it has not been seen.
    pub fn secure(&mut self, routing: &Routing, path: &Path, seed: u64) -> std::result::Result<(), &'static str> {
        match self {
            Self::Recorded(workload) if workload.groups.iter().any(|group| group.path.as_ref() == Some(path)) => Ok(()),
            Self::Recorded(_) => Err("no recorded row takes it"),
            Self::Declared { sightings, .. } => {
                let Err(place) = sightings.binary_search_by(|seen| seen.path.cmp(path)) else { return Ok(()) };
                match search::look_hard_for(routing, path, seed) {
                    Finding::Seen { cover, sightings: found } => {
                        sightings.splice(place..place, found.into_iter().map(|seen| seen.within(&cover)));
                        Ok(())
                    }
                    Finding::Absent { reason: Absence::Impossible, .. } => Err("it cannot occur"),
                    Finding::Absent { reason: Absence::Tie, .. } => {
                        Err("it takes an exact tie, so it cannot be sampled")
                    }
                    Finding::Absent { reason: Absence::NotFound, .. } => Err("no input that takes it was found"),
                }
            }
        }
    }

    /// For paths that have been seen: gives the box of all inputs about one. `tighten` also applies its conditions.
    pub fn regions<'a>(
        &'a self,
        routing: &'a Routing,
        inputs: &'a [Input],
        tighten: bool,
    ) -> impl Fn(&Path) -> Vec<(f64, f64)> + Sync + 'a {
        let extents: FxHashMap<&Path, &Vec<Interval>> = match self {
            Self::Recorded(workload) => {
                workload.groups.iter().filter_map(|group| Some((group.path.as_ref()?, &group.extent))).collect()
            }
            Self::Declared { .. } => FxHashMap::default(),
        };
        // A strict comparison with zero leaves a subnormal end.
        let tidy = |end: f64| if end.is_subnormal() { 0.0 } else { end };
        move |path| {
            let whole = || inputs.iter().map(|input| input.distribution.bounds().into()).collect();
            let mut region: Vec<Interval> = extents.get(path).map_or_else(whole, |&extent| extent.clone());
            if let Some(sighting) = self.sighting(path) {
                let mut ranges = sighting.likely_box(routing);
                let enclosure = tighten.then(|| Conditions::new(routing, path).enclose()).flatten().unwrap_or_default();
                ranges.iter_mut().zip(enclosure).for_each(|(range, enclosure)| *range = range.meet(enclosure));
                routing.embed(&ranges, &mut region);
            }
            region.into_iter().map(|range| (tidy(range.low), tidy(range.high))).collect()
        }
    }

    pub fn sighting(&self, path: &Path) -> Option<&Sighting> {
        let Self::Declared { sightings, .. } = self else { return None };
        sightings.binary_search_by(|seen| seen.path.cmp(path)).ok().map(|index| &sightings[index])
    }
}
