//! Counting the paths that drawn rows take.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cover::{Cover, Sampler, Side};
use super::interval::Interval;
use super::points::Design;
use super::routing::Routing;
use turaco_core::program::{Distribution, Path};

/// Past this many distinct paths a census stops, since they will be pooled anyway.
const MOST_PATHS: usize = 4096;
/// The most numbers and letters to keep about the paths of one census.
const MOST_KEPT: usize = 1 << 22;
/// The gap between the outermost of n rows and their region's edge exceeds 8/n of its width once in 3,000 times.
const GAP: f64 = 8.0;

/// A path that some row took.
#[derive(Clone, Debug)]
pub(super) struct Sighting {
    pub path: Path,
    pub hits: usize,
    /// Under the inputs' own distributions, before any constraint or weights given by hand.
    pub probability: f64,
    /// A row of routing's inputs that takes the path.
    pub witness: Vec<f64>,
    /// Boxes about the path, where it took a search to find or to weigh.
    pub cover: Option<Arc<Cover>>,
    extent: Vec<Interval>,
}

impl Sighting {
    pub fn within(self, cover: &Arc<Cover>) -> Self {
        Self { cover: Some(Arc::clone(cover)), ..self }
    }

    /// The box of the rows seen, grown by the gap that they probably leave to the region's edge.
    pub fn likely_box(&self, routing: &Routing) -> Vec<Interval> {
        let grow = |(column, &range): (usize, &Interval)| {
            let distribution = routing.distribution(column);
            if matches!(distribution, Distribution::Choice(_)) {
                return range;
            }
            let side = Side::new(distribution, range);
            let margin = if self.hits > 2 { side.probability() * GAP / self.hits as f64 } else { 1.0 };
            let ends = [side.levels.low - margin, side.levels.high + margin];
            ends.into_iter().fold(range, |range, level| range.including(distribution.quantile(level.clamp(0.0, 1.0))))
        };
        self.extent.iter().enumerate().map(grow).collect()
    }
}

pub(super) struct Census {
    pub sightings: Vec<Sighting>,
    pub tries: usize,
    /// Whether it stopped early, at too many paths.
    pub overflowed: bool,
    /// The first row at which a condition had no value.
    pub broken: Option<Vec<f64>>,
}

impl Census {
    /// Routes `tries` rows from the cover, and counts the paths that begin with `start`.
    pub fn take(routing: &Routing, cover: &Cover, start: &Path, tries: usize, seed: u64) -> Self {
        let mut sampler = Sampler::new(routing, cover, Design::SpaceFilling, seed);
        let mut census = Self { sightings: Vec::new(), tries: 0, overflowed: false, broken: None };
        let mut indices = FxHashMap::<Path, usize>::default();
        let most = MOST_PATHS.min(MOST_KEPT / (1 + 3 * routing.width() + routing.program.sites.len())).max(32);
        while sampler.tries < tries && !census.overflowed {
            let batch = sampler.next(tries - sampler.tries);
            let mut places = vec![None; batch.paths.distinct.len()];
            for (index, row) in batch.rows.iter().enumerate().filter(|&(index, _)| batch.admitted[index]) {
                let Some(distinct) = batch.paths.of_row[index] else {
                    census.broken.get_or_insert_with(|| row.to_vec());
                    continue;
                };
                let place = places[distinct as usize].get_or_insert_with(|| {
                    let path = &batch.paths.distinct[distinct as usize];
                    let is_wanted = path.starts_with(start);
                    is_wanted.then(|| *indices.entry(path.clone()).or_insert_with(|| census.open(path, row)))
                });
                if let Some(sighting) = place.map(|place| &mut census.sightings[place]) {
                    sighting.hits += 1;
                    sighting.extent.iter_mut().zip(row).for_each(|(range, &value)| *range = range.including(value));
                }
            }
            census.overflowed = census.sightings.len() > most;
        }
        census.tries = sampler.tries;
        for sighting in &mut census.sightings {
            sighting.probability = cover.mass() * sighting.hits as f64 / sampler.tries as f64;
        }
        census
    }

    pub fn hits(&self) -> usize {
        self.sightings.iter().map(|sighting| sighting.hits).sum()
    }

    /// The paths seen just once. Their share of the rows estimates the probability of all unseen paths.
    pub fn singletons(&self) -> usize {
        self.sightings.iter().filter(|sighting| sighting.hits == 1).count()
    }

    fn open(&mut self, path: &Path, row: &[f64]) -> usize {
        let (witness, extent) = (row.to_vec(), vec![Interval::EMPTY; row.len()]);
        self.sightings.push(Sighting { path: path.clone(), hits: 0, probability: 0.0, witness, cover: None, extent });
        self.sightings.len() - 1
    }
}
