//! What a path asks of the inputs, and the narrowing of a box to the part that can meet it.

use super::centred::Centred;
use super::order::{self, Ordering};
use crate::interval::{self, Interval, Intervals};
use crate::routing::Routing;
use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_core::program::{Distribution, Path};

/// Sweeps of a thorough narrowing, and the nodes to spend on them. Later sweeps let one condition profit from what
/// another has shown.
const MOST_SWEEPS: usize = 6;
const SWEEP_WORK: usize = 1 << 17;

/// The program's constraint and the conditions of a path, or of the start of one, with every decided choice made.
pub(crate) struct Conditions<'a> {
    pub routing: &'a Routing,
    graph: Graph,
    tape: Tape,
    required: Vec<(NodeId, bool)>,
}

/// Space that narrowing reuses: a range for each node, and whether the node must have a value.
#[derive(Default)]
pub(super) struct Scratch {
    known: Vec<Interval>,
    needed: Vec<bool>,
    slots: Vec<Interval>,
}

/// What can be told of a path without splitting the domain.
pub(crate) enum Glance {
    Impossible,
    /// It needs two values to be equal that vary continuously.
    Tie,
    Within(Vec<Interval>),
}

impl<'a> Conditions<'a> {
    /// Letters past the program's last branch are not allowed.
    pub fn new(routing: &'a Routing, start: &Path) -> Self {
        let program = &routing.program;
        let decisions = program.decide(start).unwrap_or_default();
        let turns = decisions.turns.iter().map(|&(site, holds)| (program.sites[site].condition, holds));
        let (roots, truths): (Vec<NodeId>, Vec<bool>) = turns.chain(program.constraint.map(|id| (id, true))).unzip();
        let mut graph = Graph::default();
        let roots = program.specialise(&decisions, &roots, &mut graph);
        Self { routing, tape: Tape::new(&graph, &roots), required: roots.into_iter().zip(truths).collect(), graph }
    }

    /// The work of one sweep, in nodes.
    pub fn cost(&self) -> usize {
        self.graph.len() + self.routing.width() + 1
    }

    /// A box that holds every input that meets the conditions, unless there is none.
    pub fn enclose(&self) -> Option<Vec<Interval>> {
        let mut ranges = self.routing.domain();
        self.narrow_thoroughly(&mut ranges).then_some(ranges)
    }

    /// Tells whether any of the box is left.
    pub(super) fn narrow_thoroughly(&self, ranges: &mut [Interval]) -> bool {
        self.narrow(ranges, (SWEEP_WORK / self.cost()).clamp(1, MOST_SWEEPS), &mut Scratch::default()).is_some()
    }

    /// The fraction of the rows that meet the conditions.
    pub fn share_met(&self, rows: &Rows) -> f64 {
        let meets =
            |truths: &&[f64]| truths.iter().zip(&self.required).all(|(&truth, &(_, holds))| truth == f64::from(holds));
        self.tape.run_rows(rows).iter().filter(meets).count() as f64 / rows.len() as f64
    }

    pub(super) fn centred(&self) -> Option<Centred> {
        Centred::new(&self.graph, order::comparisons(&self.graph, &self.required))
    }

    pub fn glance(&self) -> Glance {
        match (order::check(&self.graph, &self.required), self.enclose()) {
            (Ordering::Contradictory, _) | (_, None) => Glance::Impossible,
            (Ordering::Equating(nodes), _) if nodes.iter().any(|&pair| self.varies_continuously(pair)) => Glance::Tie,
            (_, Some(ranges)) => Glance::Within(ranges),
        }
    }

    /// Shrinks the box to what can meet the conditions. Gives the inputs that conditions still in doubt read, or
    /// nothing if no part of the box is left.
    pub(super) fn narrow(&self, ranges: &mut [Interval], sweeps: usize, scratch: &mut Scratch) -> Option<Vec<usize>> {
        scratch.known.clear();
        scratch.known.resize(self.graph.len(), Interval::WHOLE);
        let mut doubtful = Vec::new();
        for sweep in 0..sweeps {
            self.tape.run_in(&mut Intervals::new(ranges, &mut scratch.known), &mut scratch.slots);
            if sweep == 0 {
                doubtful = self.doubtful_inputs(scratch);
            }
            if !self.sweep_back(ranges, scratch)? && sweep > 0 {
                break;
            }
        }
        Some(doubtful)
    }

    /// Hands each condition's demand down to the inputs. Tells whether that narrowed the box.
    fn sweep_back(&self, ranges: &mut [Interval], Scratch { known, needed, .. }: &mut Scratch) -> Option<bool> {
        needed.clear();
        needed.resize(self.graph.len(), false);
        let demand = |known: &mut [Interval], needed: &mut [bool], id: NodeId, range: Interval| {
            needed[id.index()] = true;
            known[id.index()] = known[id.index()].meet(range);
            (!known[id.index()].is_empty()).then_some(())
        };
        self.required.iter().try_for_each(|&(id, holds)| demand(known, needed, id, Interval::truth(holds)))?;
        let mut narrowed = false;
        for id in self.graph.ids().rev() {
            if !needed[id.index()] {
                continue;
            }
            let node = self.graph.folded(id);
            for (operand, range) in interval::operands(node, known[id.index()], known).into_iter().flatten() {
                demand(known, needed, operand, range)?;
            }
            if let Node::Input(column) = node {
                let range = attainable(self.routing.distribution(column as usize), known[id.index()])?;
                narrowed |= std::mem::replace(&mut ranges[column as usize], range) != range;
            }
        }
        Some(narrowed)
    }

    fn doubtful_inputs(&self, Scratch { known, needed: read, .. }: &mut Scratch) -> Vec<usize> {
        read.clear();
        read.resize(self.graph.len(), false);
        self.required.iter().for_each(|&(id, _)| read[id.index()] = true);
        let mut inputs = Vec::new();
        for id in self.graph.ids().rev() {
            let node = self.graph.folded(id);
            if !read[id.index()] || (node.is_truth() && known[id.index()].is_point()) {
                continue;
            }
            node.operands().for_each(|operand| read[operand.index()] = true);
            if let Node::Input(column) = node {
                inputs.push(column as usize);
            }
        }
        inputs
    }

    /// Whether the nodes depend on some input, and on nothing that takes separate values.
    fn varies_continuously(&self, nodes: [NodeId; 2]) -> bool {
        let cone = self.graph.cone(&nodes, |id| self.graph.folded(id));
        let is_discrete = |&id: &NodeId| match self.graph.folded(id) {
            Node::Input(column) => !is_continuous(self.routing.distribution(column as usize)),
            Node::Unary(op, _) => op == Unary::Floor,
            node => matches!(node, Node::Select(..) | Node::Lookup(..) | Node::Binary(Binary::Mod, ..)),
        };
        nodes.iter().any(|&id| self.graph.constant(id).is_none()) && !cone.iter().any(is_discrete)
    }
}

fn is_continuous(distribution: &Distribution) -> bool {
    !matches!(distribution, Distribution::Choice(_)) && !Interval::from(distribution.bounds()).is_point()
}

/// The least range that holds the same values of an input, unless it holds none.
pub(super) fn attainable(distribution: &Distribution, range: Interval) -> Option<Interval> {
    let range = match distribution {
        Distribution::Choice(values) => {
            let inside = values.iter().filter(|&&value| range.contains(value));
            inside.fold(Interval::EMPTY, |hull, &value| hull.including(value))
        }
        _ => range,
    };
    (!range.is_empty()).then_some(range)
}
