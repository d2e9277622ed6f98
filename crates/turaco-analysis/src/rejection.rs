//! Rows of a region, by drawing from boxes about it and keeping those that land inside. It always ends.

use rand::RngExt;

use super::cover::{Batch, Cover, Sampler, Side};
use super::interval::Interval;
use super::points::Design;
use super::routing::Routing;
use turaco_core::Rows;
use turaco_core::program::{Input, Path};
use turaco_core::random::{self, Generator};

/// Tries allowed for each row wanted, and besides those. Rows that are still missing then come from a walk.
const TRIES_PER_ROW: usize = 100;
const SPARE_TRIES: usize = 1 << 18;
/// Steps of a walk, and the times that one step may shrink its box before it stays where it is.
const WALK_STEPS: usize = 3;
const MOST_SHRINKS: usize = 100;

pub(super) struct Rejection<'a> {
    pub routing: &'a Routing,
    pub inputs: &'a [Input],
    pub cover: &'a Cover,
    pub wanted: &'a (dyn Fn(&Path) -> bool + Sync),
    /// The region's own, which sizes the batches.
    pub probability: f64,
    /// A row of routing's inputs that lies in the region.
    pub witness: &'a [f64],
}

impl Rejection<'_> {
    pub fn draw(&self, count: usize, design: Design, seed: u64) -> Rows {
        let mut sampler = Sampler::new(self.routing, self.cover, design, seed);
        let fit = (self.probability / self.cover.mass()).min(1.0);
        // Each row kept, with its point, which also gives the inputs that routing does not read.
        let (mut kept, mut points) = (Rows::new(self.routing.width()), Vec::with_capacity(count));
        while kept.len() < count && sampler.tries < SPARE_TRIES + TRIES_PER_ROW * count {
            let first = sampler.tries;
            let batch = sampler.next((((count - kept.len()) as f64 / fit) as usize).saturating_add(16 + first / 16));
            let hits = batch.hits(self.wanted).into_iter().enumerate().filter(|&(_, is_hit)| is_hit);
            for (index, _) in hits.take(count - kept.len()) {
                kept.push(batch.rows.row(index));
                points.push(first + index);
            }
        }
        self.multiply(&mut kept, count, &mut random::generator(seed, "walk"));
        points.extend((sampler.tries..).take(count - points.len()));

        let mut is_free = vec![true; self.inputs.len()];
        self.routing.embed(&vec![false; self.routing.width()], &mut is_free);
        let free: Vec<usize> = (0..self.inputs.len()).filter(|&column| is_free[column]).collect();
        let (mut rows, mut levels) = (Rows::filled(count, self.inputs.len(), 0.0), vec![0.0; free.len()]);
        let first_dimension = sampler.dimensions();
        for (index, point) in points.into_iter().enumerate() {
            let row = rows.row_mut(index);
            self.routing.embed(kept.row(index), row);
            sampler.points.fill(point, first_dimension, &mut levels);
            free.iter()
                .zip(&levels)
                .for_each(|(&column, &level)| row[column] = self.inputs[column].distribution.quantile(level));
        }
        rows
    }

    /// Makes up `count` rows by walking from those that there are.
    fn multiply(&self, rows: &mut Rows, count: usize, generator: &mut Generator) {
        if rows.is_empty() && count > 0 {
            rows.push(self.witness);
        }
        while rows.len() < count {
            let mut walkers = rows.select(0..rows.len().min(count - rows.len()).min(self.routing.batch()));
            (0..WALK_STEPS).for_each(|_| self.step(&mut walkers, generator));
            rows.append(&walkers);
        }
    }

    /// Slice sampling: draw from a box, and after each miss shrink it toward the walker. That leaves the region's
    /// distribution as it is.
    fn step(&self, walkers: &mut Rows, generator: &mut Generator) {
        let hull = self.cover.hull();
        let mut moving: Vec<(usize, Vec<Interval>)> = (0..walkers.len()).map(|index| (index, hull.clone())).collect();
        for _ in 0..MOST_SHRINKS {
            let mut proposals = Rows::filled(moving.len(), hull.len(), 0.0);
            for (index, (_, ranges)) in moving.iter().enumerate() {
                for (column, value) in proposals.row_mut(index).iter_mut().enumerate() {
                    let distribution = self.routing.distribution(column);
                    *value = Side::new(distribution, ranges[column]).at(distribution, generator.random());
                }
            }
            let batch = Batch::route(self.routing, proposals);
            let mut outcomes = batch.rows.iter().zip(batch.hits(self.wanted));
            moving.retain_mut(|(walker, ranges)| {
                let Some((proposal, is_hit)) = outcomes.next() else { return false };
                for ((range, here), &there) in ranges.iter_mut().zip(walkers.row_mut(*walker)).zip(proposal) {
                    match (is_hit, there < *here) {
                        (true, _) => *here = there,
                        (false, true) => range.low = there,
                        (false, false) => range.high = there,
                    }
                }
                !is_hit
            });
            if moving.is_empty() {
                break;
            }
        }
    }
}
