//! Poles, narrow peaks and rare branches of a readable program, which samples would miss.
//!
//! Where an operation's interval over a box reaches far past what samples show of it, the box is halved toward the
//! excess. That ends at an input where the operation really is extreme, or with no excess left. Looking at each
//! operation, and not at the outputs alone, finds a low peak as easily as a high one.

use std::collections::BinaryHeap;

use turaco_analysis::{Interval, Intervals};
use turaco_core::eval::{Scalar, Tape};
use turaco_core::graph::{Binary, Comparison, Node, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_core::{Problem, Rows};

use crate::space::{Bounds, Space};

/// A value is hidden if it lies this many times the samples' range beyond them.
const HIDDEN: f64 = 2.0;
/// The samples and the boxes for one operation: over the whole domain, and in a cell.
const DOMAIN_SEARCH: (usize, usize) = (32, 600);
const CELL_SEARCH: (usize, usize) = (8, 200);
/// Steps of interval arithmetic for the whole domain, and for a cell.
const DOMAIN_WORK: usize = 1 << 24;
const CELL_WORK: usize = 1 << 14;
/// Arithmetic operations in the time of one such step.
const STEP_OPERATIONS: f64 = 400.0;

/// The operations that hide something somewhere.
#[derive(Default)]
pub struct Landmarks {
    probes: Vec<Probe>,
}

struct Probe {
    tape: Tape,
    /// The coordinates that it depends on.
    axes: Vec<usize>,
}

impl Landmarks {
    /// Also gives the points that were found.
    pub fn find(problem: &Problem, space: &Space) -> (Self, Rows) {
        let (mut graph, outputs) = (problem.graph.clone(), problem.output_nodes());
        let mut suspects = outputs.clone();
        for id in graph.cone(&outputs, |id| problem.graph.folded(id)) {
            match graph.folded(id) {
                // An interval leaves NaN out, so the test for it is a suspect of its own.
                Node::Unary(Unary::Sqrt | Unary::Ln, x) => {
                    let zero = graph.number(0.0);
                    suspects.extend([id, graph.push(Node::Compare(Comparison::Less, x, zero))]);
                }
                Node::Binary(Binary::Div, _, divisor) if graph.constant(divisor).is_some() => {}
                Node::Unary(Unary::Neg, _) => {}
                Node::Unary(..) | Node::Binary(Binary::Div | Binary::Pow | Binary::Atan2, ..) | Node::Compare(..) => {
                    suspects.push(id);
                }
                _ => {}
            }
        }
        let (mut probes, mut points, mut work) = (Vec::new(), Rows::new(space.dimensions()), 0);
        for suspect in suspects {
            if work > DOMAIN_WORK {
                break;
            }
            let probe = Probe::new(&graph, suspect, space);
            work += suspect.index() / 8;
            if let Some(point) = probe.search(space, &space.bounds(), DOMAIN_SEARCH, &mut work) {
                points.push(&point);
                probes.push(probe);
            }
        }
        probes.sort_by_key(|probe| probe.tape.len());
        (Self { probes }, points)
    }

    /// What the same operations hide in a box, and the arithmetic that it took to look.
    pub fn within(&self, space: &Space, bounds: &Bounds) -> (Rows, f64) {
        let (mut points, mut work) = (Rows::new(space.dimensions()), 0);
        for probe in &self.probes {
            if work <= CELL_WORK {
                probe.search(space, bounds, CELL_SEARCH, &mut work).into_iter().for_each(|point| points.push(&point));
            }
        }
        (points, work as f64 * STEP_OPERATIONS)
    }
}

impl Probe {
    fn new(graph: &turaco_core::graph::Graph, node: NodeId, space: &Space) -> Self {
        let cone = graph.cone(&[node], |id| graph.folded(id));
        let is_read =
            |&axis: &usize| cone.iter().any(|&id| graph.node(id) == Node::Input(space.coordinates[axis].input as u32));
        Self { tape: Tape::new(graph, &[node]), axes: (0..space.dimensions()).filter(is_read).collect() }
    }

    /// The most extreme point found, if the samples hide it.
    fn search(
        &self,
        space: &Space,
        bounds: &Bounds,
        (samples, boxes): (usize, usize),
        work: &mut usize,
    ) -> Option<Vec<f64>> {
        let frame = space.frame(bounds);
        let point = |place: &dyn Fn(usize) -> f64| {
            (0..bounds.len()).map(|at| frame.coordinate(at, place(at))).collect::<Vec<_>>()
        };
        let value = |point: &[f64]| self.tape.run(&mut Scalar(&space.row(point)))[0];
        let sampled = (0..samples as u32).map(|index| match index {
            0 | 1 => point(&|_| index.into()),
            _ => point(&|axis| sobol_burley::sample(index, axis as u32, 1).into()),
        });
        let (low, high) = extent(sampled.map(|point| value(&point)));
        let slack = HIDDEN * (high - low) + 1e-12 * low.abs().max(high.abs());
        let excess = |range: Interval| (range.high - high).max(low - range.low);
        let bound = |places: &Bounds| {
            let (from, to) = (point(&|axis| places[axis].0), point(&|axis| places[axis].1));
            let inputs: Vec<Interval> = space.row(&from).into_iter().zip(space.row(&to)).map(Interval::from).collect();
            excess(self.tape.run(&mut Intervals::new(&inputs, &mut []))[0])
        };
        *work += samples * self.tape.len();

        // A positive number's bits are in its order. Between equal bounds the newest box wins, which dives.
        let (mut open, mut known, mut best) = (BinaryHeap::new(), Vec::new(), (slack, None));
        let mut halves = vec![vec![(0.0, 1.0); bounds.len()]];
        while known.len() < boxes {
            for places in halves.drain(..) {
                *work += 2 * self.tape.len();
                let bound = bound(&places);
                open.extend((bound > slack).then_some((bound.to_bits(), known.len())));
                known.push(places);
            }
            let Some((_, index)) = open.pop().filter(|&(bound, _)| f64::from_bits(bound) > 1.01 * best.0) else {
                break;
            };
            let places = &known[index];
            let centre = point(&|axis| places[axis].0.midpoint(places[axis].1));
            let own = excess(Interval::point(value(&centre)));
            if own > best.0 {
                best = (own, Some(centre));
            }
            let width = |axis: &usize| places[*axis].1 - places[*axis].0;
            let Some(&axis) = self.axes.iter().max_by(|a, b| width(a).total_cmp(&width(b))) else { break };
            if width(&axis) <= 4.0 * f64::EPSILON {
                break;
            }
            let (from, to) = places[axis];
            halves.extend([(from, from.midpoint(to)), (from.midpoint(to), to)].map(|half| {
                let mut places = places.clone();
                places[axis] = half;
                places
            }));
        }
        best.1
    }
}
