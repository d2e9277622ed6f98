//! The part of the ranges in which some rows lie, as a few ellipsoids. It tells nothing of any one row.

use rustc_hash::FxHashSet;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_core::{Rows, random};
use turaco_model::Mixture;
use turaco_nn::mixture::{self, Component};

use super::Cube;
use super::folds::{cell, star, sweeps};
use super::scatter::spread_levels;
use crate::constants::{LEVEL_WIDTH, MOST_NEIGHBOURS, SUPPORT_MARGIN, SWITCH_WIDTH};

pub(crate) struct Support {
    pub mixture: Mixture,
    /// For each component, the square of the Mahalanobis distance at which it ends.
    limits: Vec<f64>,
    /// Each input of two values, with their middle and half their distance.
    switches: Vec<(usize, f64, f64)>,
    /// Inputs that were only changed one at a time, each with its usual place.
    pub star: Vec<(usize, f64)>,
}

impl Support {
    pub fn new(cube: &Cube, rows: &Rows, seed: u64) -> Self {
        let count = rows.len().min(MOST_NEIGHBOURS);
        let own = cube.places(&rows.select((0..count).map(|index| index * rows.len() / count)));
        // Each replicate would pass for one more sign that there are no rows elsewhere.
        let mut seen = FxHashSet::default();
        let own = own
            .select((0..own.len()).filter(|&row| seen.insert(cell(own.row(row).iter().copied(), LEVEL_WIDTH / 4.0))));
        let switch = |(column, _): (usize, _)| {
            let (low, high) = extent(own.column(column));
            (column, 0.5 * (low + high), 0.5 * (high - low))
        };
        let switches = sweeps(cube, &own).into_iter().filter(|(_, levels)| levels.len() == 2).map(switch).collect();
        let mut places = own.clone();
        spread_levels(cube, &own, &mut places, 1.0, &mut random::generator(seed, "support"));
        let (mut limits, components): (Vec<f64>, Vec<Component>) =
            mixture::fit(&places).into_iter().map(|(part, rows)| (limit(&part, &rows), part)).unzip();
        // No given row is outside.
        for place in cube.places(rows).iter() {
            let distances = components.iter().map(|component| component.distance(place)).enumerate();
            let (best, distance) =
                distances.min_by(|a, b| (a.1 / limits[a.0]).total_cmp(&(b.1 / limits[b.0]))).unwrap_or((0, 0.0));
            limits[best] = limits[best].max((1.01 * distance).ceil());
        }
        Self { mixture: Mixture { axes: cube.axes.clone(), components }, limits, switches, star: star(cube, &own) }
    }

    /// Those of the rows that lie in it.
    pub fn holding(&self, cube: &Cube, rows: &Rows) -> Rows {
        let mut graph = Graph::default();
        let places = cube.nodes(&mut graph);
        let excess = self.excess(&places, &mut graph);
        let excesses = Tape::new(&graph, &[excess]).run_rows(rows);
        rows.select((0..rows.len()).filter(|&row| excesses.row(row)[0] <= 0.0))
    }

    /// A number that is 0 inside the support, and outside it grows with the distance, to 1 at twice its radius.
    pub fn excess(&self, places: &[NodeId], graph: &mut Graph) -> NodeId {
        let mut least = None;
        for (component, &limit) in self.mixture.components.iter().zip(&self.limits) {
            let own = distance(component, places, limit, graph);
            least = Some(least.map_or(own, |least| graph.min(least, own)));
        }
        let mut most = least.expect("a mixture has a component");
        for &(column, middle, half) in &self.switches {
            // Zero at the two values, and one at `SWITCH_WIDTH` from them.
            let u = graph.affine(places[column], half.recip(), -middle / half);
            let square = graph.binary(Binary::Mul, u, u);
            let off = graph.affine(square, 0.5 / SWITCH_WIDTH, -0.5 / SWITCH_WIDTH);
            let own = graph.binary(Binary::Mul, off, off);
            most = graph.max(most, own);
        }
        // The second greatest distance from the usual places, which is zero along each line of the star.
        let (mut first, mut second) = (graph.number(0.0), graph.number(0.0));
        for &(column, base) in &self.star {
            let off = graph.affine(places[column], SWITCH_WIDTH.recip(), -base / SWITCH_WIDTH);
            let square = graph.binary(Binary::Mul, off, off);
            let lesser = graph.min(first, square);
            (first, second) = (graph.max(first, square), graph.max(second, lesser));
        }
        most = if self.star.is_empty() { most } else { graph.max(most, second) };
        let outside = graph.at_least(most, 1.0);
        let root = graph.unary(Unary::Sqrt, outside);
        graph.affine(root, 1.0, -1.0)
    }
}

/// The square of the radius that holds nearly every new row, going by how far each row would lie if it were left out.
fn limit(component: &Component, rows: &Rows) -> f64 {
    let (count, width) = (rows.len() as f64, rows.width() as f64);
    let farthest = rows.iter().map(|row| component.distance(row)).fold(0.0, f64::max);
    let left_out = farthest / (1.0 - (farthest + 1.0) / count).max(0.25);
    // Wilson and Hilferty's approximation to the 99.9% point of chi-squared, for a normal component.
    let normal = width * (1.0 - 2.0 / (9.0 * width) + 3.09 * (2.0 / (9.0 * width)).sqrt()).powi(3);
    (SUPPORT_MARGIN.powi(2) * left_out).max(normal).ceil()
}

/// [`Component::distance`] over `limit`.
fn distance(component: &Component, places: &[NodeId], limit: f64, graph: &mut Graph) -> NodeId {
    let (mut normals, mut sum) = (Vec::new(), graph.number(0.0));
    for (column, factors) in component.factor.iter().enumerate() {
        let own = factors[factors.len() - 1];
        let mut normal = graph.affine(places[column], own.recip(), -component.mean[column] / own);
        for (&earlier, factor) in normals[column + 1 - factors.len()..].iter().zip(factors) {
            let explained = graph.affine(earlier, factor / own, 0.0);
            normal = graph.binary(Binary::Sub, normal, explained);
        }
        normals.push(normal);
        let square = graph.binary(Binary::Mul, normal, normal);
        sum = graph.binary(Binary::Add, sum, square);
    }
    graph.affine(sum, limit.recip(), 0.0)
}
