//! The part of the domain that one stand-in serves.

use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, NodeId};
use turaco_model::family::piecewise::MARGIN;

use crate::function::{Witness, points_of};
use crate::space::{Bounds, Frame, Space, bisect};

/// Witnesses that are pushed toward each face of the domain, to see how far the region reaches.
const SCOUTS: usize = 24;
/// Enough to place a border more finely than the finest cell.
const BISECTIONS: usize = 26;

pub struct Region {
    /// Gives 1 for a row of the region. Nothing if all are.
    mask: Option<Tape>,
    /// A box around it. Rows of the region that lie outside the box are unresolved.
    pub bounds: Bounds,
    pub witnesses: Vec<Witness>,
}

impl Region {
    /// The rows at which a truth node holds, with those of the witnesses that are among them.
    pub fn new(space: &Space, graph: &Graph, holds: NodeId, witnesses: &[Witness]) -> Self {
        let mask = (graph.constant(holds) != Some(1.0)).then(|| Tape::new(graph, &[holds]));
        let mut region = Self { mask, bounds: space.bounds(), witnesses: Vec::new() };
        region.adopt(space, witnesses);
        if region.is_masked() && !region.witnesses.is_empty() {
            let frame = space.frame(&region.bounds);
            region.bounds = (0..space.dimensions()).map(|axis| region.reach(space, &frame, axis)).collect();
            region.witnesses.clear();
            region.adopt(space, witnesses);
        }
        region
    }

    pub fn is_masked(&self) -> bool {
        self.mask.is_some()
    }

    pub fn contains(&self, space: &Space, points: &Rows) -> Vec<bool> {
        let Some(mask) = &self.mask else { return vec![true; points.len()] };
        mask.run_rows(&space.rows(points)).values().iter().map(|&holds| holds == 1.0).collect()
    }

    /// The points that lie in it.
    pub fn keep(&self, space: &Space, points: &Rows) -> Rows {
        let inside = self.contains(space, points);
        points.select((0..points.len()).filter(|&point| inside[point]))
    }

    /// Keeps the witnesses that lie in the region, and returns them.
    pub fn adopt(&mut self, space: &Space, witnesses: &[Witness]) -> &[Witness] {
        let (inside, known) = (self.contains(space, &points_of(witnesses, space.dimensions())), self.witnesses.len());
        let own = witnesses.iter().zip(inside).filter_map(|(witness, inside)| inside.then_some(witness));
        let frame = space.frame(&self.bounds);
        let is_boxed = |witness: &&Witness| {
            witness.point.iter().enumerate().all(|(axis, &x)| (frame.place(axis, x) - 0.5).abs() <= 0.5 + MARGIN)
        };
        self.witnesses.extend(own.filter(is_boxed).cloned());
        &self.witnesses[known..]
    }

    /// The region's extent along an axis. A slanted or curved border may reach as much further as the scouts differ.
    fn reach(&self, space: &Space, frame: &Frame, axis: usize) -> (f64, f64) {
        if space.coordinates[axis].choices().is_some() {
            return self.bounds[axis];
        }
        let scouts = self.witnesses.iter().step_by(self.witnesses.len().div_ceil(SCOUTS));
        let scouts = frame.places(&points_of(scouts, space.dimensions()));
        let seen =
            turaco_core::rows::extent(self.witnesses.iter().map(|witness| frame.place(axis, witness.point[axis])));
        let [low, high] = [(0.0, seen.0), (1.0, seen.1)].map(|(face, seen)| {
            let (mut inside, mut outside) = (scouts.clone(), scouts.clone());
            (0..outside.len()).for_each(|scout| outside.row_mut(scout)[axis] = face);
            bisect(&mut inside, &mut outside, BISECTIONS, |places| self.contains(space, &frame.points(places)));
            let (least, greatest) = turaco_core::rows::extent(outside.column(axis).chain([seen]));
            let spread = turaco_core::rows::extent(outside.column(axis));
            let doubt = (spread.1 - spread.0).max(if scouts.len() < SCOUTS / 2 { 0.05 } else { 0.0 });
            frame.coordinate(axis, if face == 0.0 { least - doubt } else { greatest + doubt })
        });
        if low < high { (low, high) } else { self.bounds[axis] }
    }
}
