//! The points at which a cell is labelled.

use turaco_core::Rows;
use turaco_model::family::piecewise::{MARGIN, doubled};

use super::cell::{Cell, Ground};
use super::design::{Design, MOST_CORNERS, nodes};
use super::terms::Terms;
use crate::function::points_of;
use crate::landmarks::Landmarks;
use crate::space::{bisect, map_cells};

const POINTS_PER_TERM: usize = 3;
const SPARE_POINTS: usize = 8;
/// Steps that move a point from outside the region onto its border.
const BISECTIONS: usize = 18;
/// The axes along which such a point looks for the region.
const AXIS_MOVES: usize = 3;
/// A jump or a kink can bulge into a cell between its points. So where the function has any, a cell must also hold a
/// little beyond its faces, where a bulge is wider: by this much at most, in local coordinates, and within this many
/// times the tolerance, since a polynomial strays there.
pub const GUARD: (f64, f64) = (0.12, 12.0);

/// What the cells of one set of terms have in common, in local coordinates.
pub struct Surveyor {
    pub nodes: Rows,
    guards: Rows,
    terms: usize,
}

/// Where a cell is labelled: first at the points that are fitted, and then at some that only check.
pub struct Survey {
    /// The local coordinates of the former, unless they are the shared nodes.
    pub own: Option<Rows>,
    pub points: Rows,
    /// The last of them that lie well beyond the faces.
    pub guards: usize,
    pub filled: f64,
    pub operations: f64,
}

impl Surveyor {
    pub fn new(terms: &Terms) -> Self {
        let nodes = nodes(terms.axes(), POINTS_PER_TERM * terms.count() + SPARE_POINTS * terms.axes());
        Self { guards: guards(terms, &nodes), nodes, terms: terms.count() }
    }

    pub fn survey(&self, ground: Ground, landmarks: &Landmarks, has_breaks: bool, cell: &Cell) -> Survey {
        let (Ground { space, region, frame }, count) = (ground, self.nodes.len());
        let mut points = cell.points(ground, &self.nodes);
        let inside = region.contains(space, &points);
        let mut anchors = self.nodes.select((0..count).filter(|&node| inside[node]));
        let filled = (anchors.len() as f64).max(0.5) / count as f64;
        let mut operations = 20.0 * (self.terms * count) as f64;
        let mut own = None;
        if anchors.len() < count {
            anchors.append(&cell.locals(frame, &points_of(cell.witnesses.iter().take(count), space.dimensions())));
            if anchors.is_empty() {
                return Survey { own, points: anchors, guards: 0, filled: 0.0, operations: 0.0 };
            }
            let locals = self.moved_inside(ground, cell, &inside, &anchors);
            (points, own) = (cell.points(ground, &locals), Some(locals));
            operations += Design::operations(self.terms, count) + (2000 * count) as f64;
        }
        // Rounding can send a row from just beyond a face to this cell, so no jump may lie there.
        let beyond = |sign: f64| cell.levels.iter().map(move |&level| sign * (1.0 + 2.0 * MARGIN * doubled(level)));
        let mut checks =
            cell.points(ground, &Rows::from_values(beyond(-1.0).chain(beyond(1.0)).collect(), points.width()));
        let (found, work) = landmarks.within(space, &cell.bounds(frame));
        checks.append(&found);
        points.append(&region.keep(space, &checks));
        let mut guards = points.len();
        if has_breaks && cell.levels.iter().any(|&level| level > 0) {
            points.append(&region.keep(space, &cell.points(ground, &self.guards)));
        }
        guards = points.len() - guards;
        Survey { own, points, guards, filled, operations: operations + work }
    }

    /// The nodes, with each that is outside the region moved toward an anchor: onto the border, or further in.
    fn moved_inside(&self, ground: Ground, cell: &Cell, inside: &[bool], anchors: &Rows) -> Rows {
        let contains = |locals: &Rows| ground.region.contains(ground.space, &cell.points(ground, locals));
        let strays: Vec<usize> = (0..inside.len()).filter(|&node| !inside[node]).collect();
        let mut starts = anchors.select((0..strays.len()).map(|stray| stray % anchors.len()));
        // Errors peak where the border meets the cell's edges, and a move along one axis stays on those.
        for turn in 0..AXIS_MOVES {
            let mut across = self.nodes.select(strays.iter().copied());
            for stray in 0..strays.len() {
                let x = &mut across.row_mut(stray)[(stray + turn) % self.nodes.width()];
                *x = -x.signum();
            }
            for (stray, _) in contains(&across).into_iter().enumerate().filter(|(_, inside)| *inside) {
                starts.row_mut(stray).copy_from_slice(across.row(stray));
            }
        }
        let mut border = starts.clone();
        bisect(&mut border, &mut self.nodes.select(strays.iter().copied()), BISECTIONS, contains);
        let mut within = border.clone();
        for stray in (0..strays.len()).filter(|&stray| {
            stray % 2 > 0 && strays[stray] >= 1 << self.nodes.width().min(MOST_CORNERS.ilog2() as usize)
        }) {
            let back = (stray as f64 * std::f64::consts::SQRT_2).fract().powi(2);
            within.row_mut(stray).iter_mut().zip(starts.row(stray)).for_each(|(x, start)| *x += back * (start - *x));
        }
        let mut locals = self.nodes.clone();
        for (stray, is_inside) in contains(&within).into_iter().enumerate() {
            locals.row_mut(strays[stray]).copy_from_slice(if is_inside {
                within.row(stray)
            } else {
                border.row(stray)
            });
        }
        locals
    }
}

/// Half of the nodes, with each coordinate that is near a face moved beyond it, the less the higher the degree.
fn guards(terms: &Terms, nodes: &Rows) -> Rows {
    let degree = |axis: usize| terms.degrees.iter().map(|degrees| f64::from(degrees[axis])).fold(1.0, f64::max);
    let reach: Vec<f64> = (0..terms.axes()).map(|axis| 1.0 + GUARD.0.min(1.5 / degree(axis).powi(2))).collect();
    let moved = map_cells(nodes, |axis, x| if x.abs() > 0.85 { reach[axis].copysign(x) } else { x });
    moved.select((0..nodes.len()).filter(|&node| moved.row(node) != nodes.row(node)).take(nodes.len() / 2))
}
