//! Poles, narrow peaks and rare branches of a readable program, which samples would miss.
//!
//! Where an operation's interval over a box reaches far past what samples show of it, the box is halved toward the
//! excess. That ends at an input where the operation really is extreme, or with no excess left. Looking at each
//! operation, and not at the outputs alone, finds a low peak as easily as a high one.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use turaco_analysis::{Interval, Intervals};
use turaco_core::eval::{Scalar, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Rows};

use crate::space::{Bounds, Space};

/// A value is hidden if it lies this many times the samples' range beyond them.
const HIDDEN: f64 = 2.0;
/// The same for a sum or a product, whose ordinary tails reach that far too.
const HIDDEN_IN_ARITHMETIC: f64 = 1e3;
/// Narrower than this, in places, a box is halved in the inputs' own numbers, so that the search can reach each one.
const NARROW: f64 = 1e-9;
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
    hidden: f64,
}

/// A point at which a node has a value that samples do not show.
pub struct Sighting {
    pub node: NodeId,
    pub point: Vec<f64>,
}

impl Landmarks {
    /// `graph` starts as the problem's, and gains the conditions that are looked at.
    pub fn find(problem: &Problem, graph: &mut Graph, space: &Space) -> (Self, Vec<Sighting>) {
        let (mut probes, mut sightings, mut work) = (Vec::new(), Vec::new(), 0);
        for (node, hidden) in suspects(problem, graph) {
            if work > DOMAIN_WORK {
                break;
            }
            let probe = Probe::new(graph, node, space, hidden);
            work += node.index() / 8;
            if let Some(point) = probe.search(space, &space.bounds(), DOMAIN_SEARCH, &mut work) {
                sightings.push(Sighting { node, point });
                probes.push(probe);
            }
        }
        probes.arrange_by_key(|probe| probe.tape.len());
        (Self { probes }, sightings)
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

/// The nodes to look at, the likeliest first, each with how far past its samples it must reach.
fn suspects(problem: &Problem, graph: &mut Graph) -> Vec<(NodeId, f64)> {
    let (mut first, mut later) = (problem.output_nodes(), Vec::new());
    // Each condition on the way to a branch may be common, and the branch still rare.
    for site in &problem.sites {
        let sides = [site.condition, graph.push(Node::Not(site.condition))];
        first.extend(sides.map(|side| graph.push(Node::Logic(Logic::And, site.reached, side))));
    }
    for id in graph.cone(&problem.output_nodes(), |id| problem.graph.folded(id)) {
        match graph.folded(id) {
            // An interval leaves NaN out, so the test for it is a suspect of its own.
            Node::Unary(Unary::Sqrt | Unary::Ln | Unary::Log2 | Unary::Log10, x) => {
                let zero = graph.number(0.0);
                first.extend([id, graph.push(Node::Compare(Comparison::Less, x, zero))]);
            }
            Node::Unary(Unary::Neg, _) => {}
            Node::Binary(Binary::Div, _, divisor) if graph.constant(divisor).is_some() => {}
            Node::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) => {
                later.extend([a, b].iter().all(|&operand| graph.constant(operand).is_none()).then_some(id));
            }
            Node::Unary(..) | Node::Binary(..) | Node::Compare(..) | Node::Logic(..) | Node::Lookup(..) => {
                first.push(id)
            }
            _ => {}
        }
    }
    let (first, mut seen) = (first.into_iter().map(|id| (id, HIDDEN)), FxHashSet::default());
    first.chain(later.into_iter().map(|id| (id, HIDDEN_IN_ARITHMETIC))).filter(|&(id, _)| seen.insert(id)).collect()
}

impl Probe {
    fn new(graph: &Graph, node: NodeId, space: &Space, hidden: f64) -> Self {
        let cone = graph.cone(&[node], |id| graph.folded(id));
        let is_read =
            |&axis: &usize| cone.iter().any(|&id| graph.node(id) == Node::Input(space.coordinates[axis].input as u32));
        Self { tape: Tape::new(graph, &[node]), axes: (0..space.dimensions()).filter(is_read).collect(), hidden }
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
        let slack = self.hidden * (high - low) + 1e-12 * low.abs().max(high.abs());
        let excess = |range: Interval| (range.high - high).max(low - range.low);
        let bound = |part: &Bounds| {
            let (from, to): (Vec<f64>, Vec<f64>) = part.iter().copied().unzip();
            let inputs: Vec<Interval> = space.row(&from).into_iter().zip(space.row(&to)).map(Interval::from).collect();
            excess(self.tape.run(&mut Intervals::new(&inputs, &mut []))[0])
        };
        let width = |part: &Bounds, axis: usize| frame.place(axis, part[axis].1) - frame.place(axis, part[axis].0);
        let middle = |part: &Bounds, axis: usize| match (part[axis], width(part, axis)) {
            ((from, _), width @ NARROW..) => frame.coordinate(axis, frame.place(axis, from) + width / 2.0),
            ((from, to), _) if from < 0.0 && 0.0 < to => 0.0,
            ((from, to), _) => from.midpoint(to),
        };
        *work += samples * self.tape.len();

        // A positive number's bits are in its order. Between equal bounds the newest box wins, which dives.
        let (mut open, mut known, mut best) = (BinaryHeap::new(), Vec::new(), (slack, None));
        let mut halves = vec![bounds.clone()];
        while known.len() < boxes {
            for part in halves.drain(..) {
                *work += 2 * self.tape.len();
                let bound = bound(&part);
                open.extend((bound > slack).then_some((bound.to_bits(), known.len())));
                known.push(part);
            }
            let Some((_, index)) = open.pop().filter(|&(bound, _)| f64::from_bits(bound) > 1.01 * best.0) else {
                break;
            };
            let part = &known[index];
            let centre: Vec<f64> = (0..part.len()).map(|axis| middle(part, axis)).collect();
            let can_halve =
                self.axes.iter().filter(|&&axis| part[axis].0 < centre[axis] && centre[axis] < part[axis].1);
            if let Some(&axis) = can_halve.max_by(|&&a, &&b| width(part, a).total_cmp(&width(part, b))) {
                halves.extend([(part[axis].0, centre[axis]), (centre[axis], part[axis].1)].map(|half| {
                    let mut part = part.clone();
                    part[axis] = half;
                    part
                }));
            }
            let own = excess(Interval::point(value(&centre)));
            if own > best.0 {
                best = (own, Some(centre));
            }
        }
        best.1
    }
}
