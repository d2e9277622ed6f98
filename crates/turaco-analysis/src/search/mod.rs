//! Settling the paths that drawn rows miss: each is proved impossible, found and weighed, or left as not found.
//!
//! Every limit here counts work rather than time, so a seed fixes the result.

mod centred;
mod conditions;
mod frontier;
mod order;
mod subdivide;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use conditions::Conditions;
use conditions::Glance;
use frontier::Frontier;
use rayon::prelude::*;
use serde::Serialize;
use subdivide::{Outcome, Subdivision, Thinning};

use super::census::{Census, Sighting};
use super::cover::{Cover, Sampler};
use super::points::Design;
use super::routing::Routing;
use turaco_core::program::Path;
use turaco_core::sort::Arrange;
use turaco_core::{Monitor, Result, random};

/// Nodes to spend on glances at untaken turns.
const GLANCE_WORK: usize = 1 << 20;
/// Nodes to spend on subdivision in all, and on one path.
const SEARCH_WORK: usize = 3 << 20;
const PATH_WORK: usize = 1 << 20;
/// A search that can afford fewer boxes than this is not begun.
const FEWEST_BOXES: usize = 64;
/// With more known paths than this the rare ones are pooled, so finding each is not worth its cost.
const MOST_SEARCHED_PATHS: usize = 256;
/// A path seen this often has its probability to about a tenth.
const ENOUGH_HITS: usize = 64;
/// Rows that tell how well boxes fit.
const PROBE: usize = 256;
/// Routing a row costs about this many times less than narrowing a box.
const ROWS_PER_BOX: usize = 16;

/// Why no input is known to take a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Absence {
    /// Proved: no input in the domain takes it.
    Impossible,
    /// It takes an exact tie, such as `x == 0.5`, so its probability is zero to within rounding.
    Tie,
    /// Neither found nor ruled out.
    NotFound,
}

/// All the paths that begin with `start`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AbsentPaths {
    /// The turns that they all begin with.
    pub start: Path,
    /// Whether no branch follows, so that this is one path.
    pub is_whole: bool,
    /// Why no input is known to take them.
    pub reason: Absence,
}

pub(super) enum Finding {
    Seen {
        cover: Arc<Cover>,
        sightings: Vec<Sighting>,
    },
    /// `probability` estimates from above what the paths may still have.
    Absent {
        reason: Absence,
        probability: f64,
    },
}

impl Finding {
    const UNSEARCHED: Self = Self::Absent { reason: Absence::NotFound, probability: 1.0 };
}

/// Looks for inputs whose path begins with `start`. Also gives the work that it took.
pub(super) fn look_for(routing: &Routing, start: &Path, allowance: usize, seed: u64) -> (Finding, usize) {
    let absent = |reason| Finding::Absent { reason, probability: 0.0 };
    let conditions = Conditions::new(routing, start);
    let ranges = match conditions.glance() {
        Glance::Impossible => return (absent(Absence::Impossible), 0),
        Glance::Tie => return (absent(Absence::Tie), 0),
        Glance::Within(ranges) => ranges,
    };
    let (seed, mut rows) = (random::derive(seed, start.as_str()), 0);
    let mut count = |cover: &Cover, tries: usize| {
        rows += tries;
        Census::take(routing, cover, start, tries, seed.wrapping_add(rows as u64))
    };
    let mut subdivision = Subdivision::new(&conditions, ranges);
    let mut probes = 0;
    let fit = |cover: &Cover| {
        probes += 1;
        conditions.share_met(&Sampler::new(routing, cover, Design::SpaceFilling, seed.wrapping_sub(probes)).rows(PROBE))
    };
    let finding = match subdivision.run(allowance, Thinning::Seeded(seed), fit) {
        Outcome::Impossible => absent(Absence::Impossible),
        Outcome::Tie => absent(Absence::Tie),
        Outcome::Lost => Finding::UNSEARCHED,
        Outcome::Covered(cover) => {
            let affordable = (allowance * ROWS_PER_BOX / routing.cost()).clamp(PROBE, 64 * PROBE);
            let mut census = count(&cover, affordable.min(4 * PROBE));
            if census.hits() < 4 * ENOUGH_HITS && affordable > census.tries {
                census = count(&cover, affordable);
            }
            if census.sightings.is_empty() {
                // No hit in n tries puts the chance below 3/n, nineteen times in twenty.
                Finding::Absent { reason: Absence::NotFound, probability: 3.0 * cover.mass() / census.tries as f64 }
            } else {
                Finding::Seen { cover: Arc::new(cover), sightings: census.sightings }
            }
        }
    };
    let probing = probes as usize * PROBE * conditions.cost().div_ceil(ROWS_PER_BOX);
    (finding, subdivision.work + probing + rows * routing.cost().div_ceil(ROWS_PER_BOX))
}

/// Looks for one start of a path, with all the work that one may have.
pub(super) fn look_hard_for(routing: &Routing, start: &Path, seed: u64) -> Finding {
    look_for(routing, start, PATH_WORK.max(FEWEST_BOXES * 2 * routing.cost()), seed).0
}

/// Boxes that hold all of a path whose probability is known, as close as drawing `count` rows from them repays.
pub(super) fn enclose(routing: &Routing, path: &Path, probability: f64, count: usize) -> Option<Cover> {
    let conditions = Conditions::new(routing, path);
    let allowance =
        (count as f64 / probability * routing.cost().div_ceil(ROWS_PER_BOX) as f64).min(PATH_WORK as f64 / 4.0);
    let mut subdivision = Subdivision::new(&conditions, conditions.enclose()?);
    match subdivision.run(allowance as usize, Thinning::Never, |cover| probability / cover.mass()) {
        Outcome::Covered(cover) => Some(cover),
        Outcome::Impossible | Outcome::Tie | Outcome::Lost => None,
    }
}

/// What is known of the paths that have not been seen.
#[derive(Clone, Debug, Default)]
pub(super) struct Unseen {
    pub absent: Vec<AbsentPaths>,
    /// Untaken turns that there was no work left to look at.
    pub unexamined: usize,
    /// An estimate from above of the probability of them all.
    pub probability: f64,
}

pub(super) struct Search<'a> {
    routing: &'a Routing,
    seed: u64,
    frontier: Frontier,
    glances: usize,
    work: usize,
    unseen: Unseen,
}

impl<'a> Search<'a> {
    pub fn new<'p>(routing: &'a Routing, known: impl Iterator<Item = &'p Path>, seed: u64) -> Self {
        let mut frontier = Frontier::new();
        known.for_each(|path| frontier.insert(path));
        let glances = (GLANCE_WORK / routing.cost()).max(4);
        Self { routing, seed, frontier, glances, work: SEARCH_WORK, unseen: Unseen::default() }
    }

    /// Only rules out what a glance can, and draws no rows.
    pub fn glance(mut self) -> Unseen {
        for (start, _) in self.glance_at_frontier() {
            self.record(start, Absence::NotFound, 1.0);
        }
        self.finish()
    }

    /// Adds the paths that it finds to `sightings`, and weighs anew those that were seen too seldom.
    pub fn run(mut self, sightings: &mut Vec<Sighting>, monitor: &dyn Monitor) -> Result<Unseen> {
        let is_faint = |sighting: &&Sighting| sighting.hits < ENOUGH_HITS;
        let whole_cost = self.routing.cost();
        let whole = |sighting: &Sighting| (sighting.path.clone(), whole_cost);
        let mut starts: Vec<(Path, usize)> = sightings.iter().filter(is_faint).map(whole).collect();
        let mut known: BTreeMap<Path, Sighting> = sightings.drain(..).map(|seen| (seen.path.clone(), seen)).collect();
        loop {
            monitor.check()?;
            starts.extend(self.glance_at_frontier());
            if starts.is_empty() {
                break;
            }
            // Half the work is kept for what these searches turn up.
            let allowance = (self.work / 2 / starts.len()).min(PATH_WORK);
            let is_worthwhile = known.len() <= MOST_SEARCHED_PATHS && allowance >= 8 * PROBE;
            let look = |(start, cost): &(Path, usize)| match is_worthwhile && allowance >= FEWEST_BOXES * cost {
                true => look_for(self.routing, start, allowance, self.seed),
                false => (Finding::UNSEARCHED, 0),
            };
            let findings: Vec<(Finding, usize)> = starts.par_iter().map(look).collect();
            for ((start, _), (finding, work)) in std::mem::take(&mut starts).into_iter().zip(findings) {
                self.work = self.work.saturating_sub(work);
                match finding {
                    Finding::Absent { .. } if known.contains_key(&start) => {}
                    Finding::Absent { reason, probability } => self.record(start, reason, probability),
                    Finding::Seen { cover, sightings } => {
                        for sighting in sightings {
                            if is_faint(&&sighting) && sighting.path != start {
                                starts.push(whole(&sighting));
                            }
                            if known.get(&sighting.path).is_none_or(|earlier| earlier.hits < sighting.hits) {
                                self.frontier.insert(&sighting.path);
                                known.insert(sighting.path.clone(), sighting.within(&cover));
                            }
                        }
                    }
                }
            }
        }
        sightings.extend(known.into_values());
        Ok(self.finish())
    }

    /// Gives the untaken turns that a glance leaves open, each with the work of narrowing one box for it.
    fn glance_at_frontier(&mut self) -> Vec<(Path, usize)> {
        let starts: Vec<Path> = self.frontier.by_ref().take(self.glances).collect();
        self.glances -= starts.len();
        let conditions = starts.par_iter().map(|start| Conditions::new(self.routing, start));
        let glances: Vec<(Glance, usize)> =
            conditions.map(|conditions| (conditions.glance(), conditions.cost())).collect();
        let mut open = Vec::new();
        for (start, (glance, cost)) in starts.into_iter().zip(glances) {
            match glance {
                Glance::Impossible => self.record(start, Absence::Impossible, 0.0),
                Glance::Tie => self.record(start, Absence::Tie, 0.0),
                Glance::Within(_) => open.push((start, cost)),
            }
        }
        open
    }

    fn record(&mut self, start: Path, reason: Absence, probability: f64) {
        let is_whole = self.routing.program.decide(&start).is_some_and(|decisions| decisions.next.is_none());
        self.unseen.absent.push(AbsentPaths { start, is_whole, reason });
        self.unseen.probability += probability;
    }

    fn finish(mut self) -> Unseen {
        self.unseen.unexamined = self.frontier.remaining();
        self.unseen.probability += self.unseen.unexamined as f64;
        self.unseen.absent.arrange_by(|a, b| a.start.cmp(&b.start));
        self.unseen
    }
}
