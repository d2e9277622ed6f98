//! Chooses for each axis the stretch under which the function is nearest to a polynomial.

use std::f64::consts::PI;

use turaco_core::rows::extent;
use turaco_core::{Result, Rows};
use turaco_model::family::piecewise::{Axis, Warp};

use super::timing;
use crate::function::{Function, points_of};
use crate::region::Region;
use crate::space::{Coordinate, Frame, map_cells};

/// Lines along each axis, through witnesses: one for so many of the labels allowed, at least and at most.
const LINES: (f64, usize, usize) = (4e4, 2, 8);
/// The Chebyshev nodes on each.
const NODES: usize = 33;
/// Poles that are tried beyond each end, as shares of the range.
const DISTANCES: [f64; 7] = [2.0, 0.7, 0.3, 0.1, 0.03, 0.008, 0.001];

/// The largest share of the rows that may lie between two nodes.
const CROWDED: f64 = 0.3;

/// An axis under one warp, and the share of the declared axis' degree that it needs.
pub struct Stretch {
    axis: Axis,
    degree_share: f64,
}

/// The fastest frame, where the terms take about `time` and that is proportional to the degree on each axis.
pub fn frame(warps: &[Vec<Stretch>], time: f64) -> Frame {
    let loss = |own: &Stretch| libm::log(own.degree_share) + timing::warp(own.axis.warp) / time;
    let best = |all: &Vec<Stretch>| all.iter().min_by(|a, b| loss(a).total_cmp(&loss(b))).map(|best| best.axis);
    Frame::new(warps.iter().filter_map(best).collect())
}

pub fn warps(function: &mut Function, region: &Region, labels: f64) -> Result<Vec<Vec<Stretch>>> {
    let (space, declared) = (function.space, function.space.frame(&region.bounds));
    let defined = region.witnesses.iter().filter(|witness| !witness.values[0].is_nan());
    let mut bases = points_of(defined.take(((labels / LINES.0) as usize).clamp(LINES.1, LINES.2)), space.dimensions());
    // The hardest lines tend to run along the faces, so half of them are moved to a corner.
    let corners = map_cells(&bases, |axis, x| declared.coordinate(axis, declared.place(axis, x).round()));
    for (line, _) in
        region.contains(space, &corners).into_iter().enumerate().filter(|&(line, inside)| inside && line % 2 == 1)
    {
        bases.row_mut(line).copy_from_slice(corners.row(line));
    }

    let mut warps = Vec::new();
    for (column, (&axis, coordinate)) in declared.axes.iter().zip(&space.coordinates).enumerate() {
        let width = axis.high - axis.low;
        let poles = DISTANCES.iter().flat_map(|distance| [axis.low - distance * width, axis.high + distance * width]);
        let poles = poles.chain([0.0, -(axis.low * axis.high).sqrt().copysign(axis.low)]);
        let others = poles.flat_map(|pole| [Warp::Reciprocal(pole), Warp::Logarithm(pole)]).chain([Warp::Linear]);
        let others = others.filter(|&warp| coordinate.choices().is_none() && warp != axis.warp);
        let mut stretches = vec![Stretch { axis, degree_share: 1.0 }];
        let own = difficulties(function, region, (column, axis), &bases)?;
        for other in others.map(|warp| Axis { warp, ..axis }).filter(|other| is_fair(other, coordinate)) {
            let theirs = difficulties(function, region, (column, other), &bases)?;
            let pairs = own.iter().zip(&theirs).filter(|(own, theirs)| own.is_finite() && theirs.is_finite());
            // The sum of squares leans toward the hardest lines, which set the degree.
            let (own, theirs) = pairs.fold((1.0, 1.0), |sums, (a, b)| (sums.0 + a * a, sums.1 + b * b));
            // Without a line to judge by, the declared axis is the better guess.
            stretches.extend((own > 1.0).then(|| Stretch { axis: other, degree_share: f64::sqrt(theirs / own) }));
        }
        warps.push(stretches);
    }
    Ok(warps)
}

/// A warp that squeezes many rows between two nodes would look smooth only because it hides them.
fn is_fair(axis: &Axis, coordinate: &Coordinate) -> bool {
    let frame = Frame::new(vec![*axis]);
    let end = |slot: usize| frame.coordinate(0, slot as f64 / NODES as f64);
    let most = CROWDED * coordinate.probability(axis.low, axis.high);
    axis.is_sound() && (0..NODES).all(|slot| coordinate.probability(end(slot), end(slot + 1)) <= most)
}

/// For each line along an axis, the digits by which each degree misses the tolerance, summed over the degrees. That
/// grows with the degree that is needed, even past the nodes. NaN for a line that leaves the region or has no value.
fn difficulties(
    function: &mut Function,
    region: &Region,
    (column, axis): (usize, Axis),
    bases: &Rows,
) -> Result<Vec<f64>> {
    let (frame, angle) = (Frame::new(vec![axis]), |node: usize| PI * (node as f64 + 0.5) / NODES as f64);
    let mut points = bases.select((0..bases.len() * NODES).map(|row| row / NODES));
    for row in 0..points.len() {
        points.row_mut(row)[column] = frame.coordinate(0, 0.5 + 0.5 * libm::cos(angle(row % NODES)));
    }
    let inside = region.contains(function.space, &points);
    let lines: Vec<bool> = inside.chunks(NODES).map(|line| line.iter().all(|&inside| inside)).collect();
    let values = function.values(&points.select((0..points.len()).filter(|row| lines[row / NODES])))?;
    let cosines: Vec<f64> = (0..NODES * NODES).map(|at| libm::cos((at / NODES) as f64 * angle(at % NODES))).collect();
    let mut labelled = values.values().chunks(NODES * values.width());
    let difficulty = |line: &[f64]| {
        let mut tails = [0.0f64; NODES];
        for (output, measure) in function.measures.iter().enumerate() {
            let values = line[output..].iter().step_by(values.width()).copied();
            let (allowed, mut tail) = (measure.allowed_between(extent(values.clone().chain([line[output]]))), 0.0);
            for degree in (1..NODES).rev() {
                let sum: f64 =
                    values.clone().zip(&cosines[degree * NODES..]).map(|(y, c)| (y - line[output]) * c).sum();
                tail += sum.abs() * 2.0 / NODES as f64;
                tails[degree] = tails[degree].max(crate::measure::miss(tail, allowed));
            }
        }
        tails.into_iter().map(libm::log1p).sum()
    };
    let of_line =
        |is_inside: bool| is_inside.then(|| labelled.next()).flatten().filter(|line| line.iter().all(|y| !y.is_nan()));
    Ok(lines.into_iter().map(of_line).map(|line| line.map_or(f64::NAN, difficulty)).collect())
}
