//! Ruling boxes out by the mean value theorem.
//!
//! Plain intervals overstate `x * x - 0.6 * x` in step with a box's width, which buries a small region among boxes
//! that cannot be ruled out. A value at the centre plus slopes overstates it by the width squared. It ignores the
//! program's own rounding, so it guides a search but proves nothing.

use super::order::Settled;
use crate::interval::{Interval, Intervals, arithmetic};
use turaco_core::eval::{Dual, Tangent, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId, Unary};

pub(super) struct Centred {
    /// Its roots are each comparison's two sides, in turn.
    tape: Tape,
    comparisons: Vec<Settled>,
}

impl Centred {
    /// Nothing if a side of some comparison can jump.
    pub fn new(graph: &Graph, comparisons: Vec<Settled>) -> Option<Self> {
        let sides: Vec<NodeId> = comparisons.iter().flat_map(|&(_, _, a, b)| [a, b]).collect();
        let jumps = |&id: &NodeId| {
            matches!(
                graph.folded(id),
                Node::Select(..)
                    | Node::Unary(Unary::Floor, _)
                    | Node::Lookup(..)
                    | Node::Binary(Binary::Atan2 | Binary::Mod, ..)
            )
        };
        let is_smooth = !graph.cone(&sides, |id| graph.folded(id)).iter().any(jumps);
        is_smooth.then(|| Self { tape: Tape::new(graph, &sides), comparisons })
    }

    pub fn rules_out(&self, ranges: &[Interval]) -> bool {
        let centre: Vec<Interval> =
            ranges.iter().map(|range| Interval::point(range.low.midpoint(range.high))).collect();
        let sides = self.tape.run(&mut Intervals::new(&centre, &mut []));
        let mut gaps: Vec<Interval> = sides.chunks(2).map(|pair| arithmetic(Binary::Sub, pair[0], pair[1])).collect();
        for column in 0..ranges.len() {
            let reach = arithmetic(Binary::Sub, ranges[column], centre[column]);
            let sides = self.tape.run(&mut Dual { inner: Intervals::new(ranges, &mut []), column });
            let slope = |side: &Tangent<Interval>| side.slope.unwrap_or(Interval::point(0.0));
            for (gap, pair) in gaps.iter_mut().zip(sides.chunks(2)) {
                let slope = arithmetic(Binary::Sub, slope(&pair[0]), slope(&pair[1]));
                *gap = arithmetic(Binary::Add, *gap, arithmetic(Binary::Mul, slope, reach));
            }
        }
        self.comparisons.iter().zip(gaps).any(|(&(op, holds, ..), gap)| match (op, holds) {
            _ if gap.is_empty() => false,
            (Comparison::Less | Comparison::LessEqual, true) => gap.low > 0.0,
            (Comparison::Less | Comparison::LessEqual, false) => gap.high < 0.0,
            (Comparison::Equal, true) => !gap.contains(0.0),
            (Comparison::Equal, false) => false,
        })
    }
}
