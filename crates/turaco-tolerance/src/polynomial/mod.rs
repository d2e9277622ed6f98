//! The search for the fastest piecewise polynomial that holds in one region.
//!
//! More terms make each row slower, and the cells fewer. Two ladders climb through sets of terms: one for a single
//! sparse polynomial, and one for cells. They stop where the terms alone would take longer than the best plan.

mod cell;
mod chebyshev;
mod design;
mod fitter;
mod grids;
mod halving;
mod ladder;
mod layout;
mod pack;
mod survey;
mod terms;
pub mod timing;
mod tree;
mod warp;

pub use design::{Design, evaluate};
pub use terms::Terms;
use turaco_core::Result;
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;
use turaco_model::family::piecewise::Piecewise;

use self::cell::Ground;
use self::fitter::Fitter;
use self::ladder::{Ladder, Plan, limits};
use self::pack::Packing;
use self::timing::Shape;
pub use self::tree::Remedy;
use self::tree::Tree;
use crate::function::{Effort, Function, Witness};
use crate::options::Allowance;
use crate::region::Region;
use crate::space::{Bounds, Frame};

/// A warp pays only where the terms that it saves take longer than it does. So each kind of ladder has a frame for
/// terms that take about the first of these times, which it climbs up to the second, and a frame for any longer ones.
const FRAME_TIMES: [[f64; 2]; 2] = [[1.0, 3.0], [12.0, f64::INFINITY]];
/// The shares of a region's effort for each kind of ladder, for the tree that is built, and for each correction.
const SEARCH_SHARE: f64 = 0.3;
const BUILD_SHARE: f64 = 0.5;
const CORRECTION_SHARE: f64 = 0.05;

pub struct Search {
    pub region: Region,
    allowance: Allowance,
    ladders: Vec<Ladder>,
    plans: Vec<Plan>,
    /// What the ladders have taken: those without cells, and those with.
    spent: [Effort; 2],
    built: Option<(Frame, Tree)>,
    random: Generator,
}

impl Search {
    pub fn new(function: &mut Function, region: Region, allowance: Allowance, random: Generator) -> Result<Self> {
        let warps = warp::warps(function, &region, allowance.effort.labels)?;
        let (mut ladders, spent) = (Vec::new(), [Effort::default(); 2]);
        let frames = FRAME_TIMES.map(|[time, _]| warp::frame(&warps, time));
        for (frame, [_, ceiling]) in frames.iter().zip(FRAME_TIMES).skip(usize::from(frames[0].axes == frames[1].axes))
        {
            ladders.extend([false, true].map(|cells| Ladder::new(function, &region, frame.clone(), cells, ceiling)));
        }
        Ok(Self { region, allowance, ladders, plans: Vec::new(), spent, built: None, random })
    }

    /// The nanoseconds for a row under the best plan so far.
    pub fn time(&self) -> f64 {
        self.plans.iter().map(|plan| plan.time).fold(f64::INFINITY, f64::min)
    }

    /// Climbs while a rung could beat the best plan, and `rival`.
    pub fn plan(&mut self, function: &mut Function, rival: f64) -> Result<()> {
        let allowance = Allowance { effort: self.allowance.effort * BUILD_SHARE, ..self.allowance };
        loop {
            let (to_beat, is_tired) =
                (self.time().min(rival), self.spent.map(|spent| spent.share_of(self.allowance.effort) > SEARCH_SHARE));
            // Only cells are sure to give a plan, so they get one rung whatever it takes.
            let may_climb = |has_cells: bool| !is_tired[usize::from(has_cells)] || (has_cells && to_beat.is_infinite());
            let ladders = self.ladders.iter_mut().filter(|ladder| may_climb(ladder.has_cells()));
            let bounds = ladders.filter_map(|ladder| Some((ladder.bound()?, ladder)));
            let next = bounds.filter(|(bound, _)| *bound < to_beat).min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, ladder)) = next else { return Ok(()) };
            let before = function.spent;
            function.monitor.stage(&format!("choosing the terms, {} labels so far", before.labels), 0);
            self.plans.extend(ladder.climb(function, &self.region, allowance, &mut self.random)?);
            self.spent[usize::from(ladder.has_cells())] += function.spent - before;
        }
    }

    /// The stand-in of the best plan, with every cell fitted that is open and worth it.
    pub fn build(&mut self, function: &mut Function) -> Result<Piecewise> {
        let is_new = self.built.is_none();
        let (frame, mut tree) = match self.built.take() {
            Some(built) => built,
            None => {
                self.plan(function, f64::INFINITY)?;
                self.plans.arrange_by(|a, b| b.time.total_cmp(&a.time));
                let Plan { frame, terms, .. } = self.plans.last().expect("cells always give a plan").clone();
                let ground = Ground { space: function.space, region: &self.region, frame: &frame };
                let tree = Tree::new(Fitter::new(terms), ground);
                (frame, tree)
            }
        };
        let (ground, outputs) =
            (Ground { space: function.space, region: &self.region, frame: &frame }, function.measures.len());
        let shape = Shape::new(&frame, outputs, true);
        let effort = self.allowance.effort * if is_new { BUILD_SHARE } else { CORRECTION_SHARE };
        let mut limits = limits(shape, &tree.fitter.terms, Allowance { effort, ..self.allowance });
        limits.cells = limits.cells.max(1.0);
        tree.grow(function, ground, limits, &mut self.random)?;
        let piecewise = loop {
            let packing = Packing::new(&tree, &frame, outputs, self.allowance.bytes);
            let piecewise = packing.finish(&tree, &frame, function.measures);
            let share = self.allowance.bytes / piecewise.bytes() as f64;
            if share >= 1.0 || tree.leaves.is_empty() {
                break piecewise;
            }
            // The rarest cells give way.
            tree.leaves.arrange_by(|a, b| b.0.mass().total_cmp(&a.0.mass()));
            let kept = (0.98 * share * tree.leaves.len() as f64) as usize;
            tree.closed.extend(tree.leaves.drain(kept..).map(|(cell, _)| cell));
        };
        self.built = Some((frame, tree));
        Ok(piecewise)
    }

    /// The nanoseconds that the cost model expects for a resolved row of what was built.
    pub fn built_time(&self, outputs: usize) -> f64 {
        self.built.as_ref().map_or(0.0, |(frame, tree)| Packing::new(tree, frame, outputs, self.allowance.bytes).time)
    }

    /// The box of each cell, resolved or not.
    pub fn boxes(&self) -> Vec<Bounds> {
        let Some((frame, tree)) = &self.built else { return Vec::new() };
        let cells = tree.leaves.iter().map(|(cell, _)| cell).chain(&tree.open).chain(&tree.closed);
        cells.map(|cell| cell.bounds(frame)).collect()
    }

    /// Learns of points at which the stand-in that was built misses.
    /// Says whether any was in this region.
    pub fn correct(&mut self, function: &Function, misses: &[Witness], remedy: Remedy) -> bool {
        let misses = self.region.adopt(function.space, misses);
        let Some((frame, tree)) = self.built.as_mut().filter(|_| !misses.is_empty()) else { return !misses.is_empty() };
        if tree.is_whole() && remedy.refits && self.plans.last().is_some_and(|plan| !plan.has_cells) {
            // Halving it would make every row look up a cell, so the next plan gets its turn.
            self.plans.pop();
            self.built = None;
            return true;
        }
        tree.reopen(frame, misses, remedy);
        true
    }
}
