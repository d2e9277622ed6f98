//! A closed-form network solved again, on its own answers, so that its weights do not cancel.
//!
//! The new network keeps the teacher's terms, and with them all that the program's shape gave it. Weights cancel where
//! units are far wider than the rows are spread. So besides its own units each term offers narrower ones, of several
//! widths, and a plain polynomial. The solve takes those that help most.

use turaco_nn::Kernel;
use turaco_nn::kernel::{Points, Profile, Selection, Term};

use super::student::Student;
use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId};
use turaco_core::rows::extent;
use turaco_model::routine::with;
use turaco_model::slopes::Writer;
use turaco_model::{Body, Network};

/// How far a term's radial inputs spread from their middles at least, in widths of a unit; and whether that holds for
/// each input, or only for the widest, so that the others keep the proportions that the teacher gave them.
const SPREADS: [(f64, bool); 3] = [(0.4, true), (1.3, true), (1.2, false)];
/// A radial input that spreads less than this has no effect, even on weights that cancel.
const UNREAD: f64 = 1e-6;
/// A unit's relative error in f32, with room for the rounding of the sums and for a GPU's `exp`.
const ROUNDING: f64 = 4e-7;
const OFFERED_UNITS: usize = 2600;
const MOST_UNITS: usize = 700;
/// The most parts that a sum of polynomials is split into.
const MOST_PARTS: usize = 128;

/// `goal` is a root-mean-square error in the user's units.
pub(super) fn refit(teacher: &Network, kernel: &Kernel, graph: &Graph, inputs: &Rows, goal: f64) -> Student {
    let tape = Tape::new(graph, &teacher.inputs);
    let (features, mut targets) = (tape.run_rows(inputs), vec![0.0; inputs.len()]);
    kernel.predict(features.values(), &mut targets);
    let emphasis: Vec<f64> = targets.iter().map(|&raw| teacher.outputs[0].apply(raw).1.abs() / goal).collect();

    let mut graph = Graph::default();
    let nodes = tape.run(&mut Writer(&mut graph));
    let mut menu = Menu { graph, nodes, terms: vec![single(None)] };
    kernel.terms.iter().for_each(|term| menu.add(term, &features));
    let features = Tape::new(&menu.graph, &menu.nodes).run_rows(inputs);
    let points = Points { values: features.values(), width: features.width(), count: features.len() };
    let selection = Selection { rounding: ROUNDING, goal: 1.0, most_units: MOST_UNITS };
    let mut kernel = place_units(&menu.terms, &features).select_units(points, &targets, &emphasis, selection);

    // Only the features that the chosen terms read are computed.
    let mut inputs = Vec::new();
    for Term { multiplier, powers, radial, .. } in &mut kernel.terms {
        for input in powers.iter_mut().map(|power| &mut power.input).chain(radial).chain(multiplier) {
            *input = index_of(&mut inputs, menu.nodes[*input]);
        }
    }
    let network = Network { inputs, body: Body::Kernel(kernel), outputs: teacher.outputs.clone() };
    Student { graph: menu.graph, network }
}

/// The terms on offer, and the features that they read. Only the teacher's own terms have units yet.
struct Menu {
    graph: Graph,
    nodes: Vec<NodeId>,
    terms: Vec<Term>,
}

impl Menu {
    fn add(&mut self, term: &Term, features: &Rows) {
        if !term.radial.is_empty() {
            self.terms.push(term.clone());
        }
        let term = Term { weights: Vec::new(), centres: Vec::new(), ..term.clone() };
        if let Some(sum) = term.multiplier.filter(|_| term.powers.is_empty() && term.radial.is_empty()) {
            // The parts of a sum may cancel against different terms, so each gets a weight of its own.
            for part in self.parts(self.nodes[sum]) {
                let input = index_of(&mut self.nodes, part);
                self.offer(single(Some(input)));
            }
            return;
        }
        self.offer(Term { radial: Vec::new(), ..term.clone() });
        let spread = |&input: &usize| {
            let (low, high) = extent(features.column(input));
            (input, high / 2.0 - low / 2.0)
        };
        let spreads: Vec<(usize, f64)> = term.radial.iter().map(spread).filter(|&(_, own)| own > UNREAD).collect();
        let widest = spreads.iter().map(|&(_, own)| own).fold(0.0, f64::max);
        for (least, each) in SPREADS {
            let stretch = |&(input, own): &(usize, f64)| {
                let gain = (least / if each { own } else { widest }).hypot(1.0);
                let node = with(&mut self.graph, gain, Binary::Mul, self.nodes[input]);
                index_of(&mut self.nodes, node)
            };
            let radial = spreads.iter().map(stretch).collect();
            self.offer(Term { radial, ..term.clone() });
        }
    }

    fn offer(&mut self, term: Term) {
        if !self.terms.contains(&term) {
            self.terms.push(term);
        }
    }

    fn parts(&self, sum: NodeId) -> Vec<NodeId> {
        let (mut pending, mut parts) = (vec![sum], Vec::new());
        while let Some(id) = pending.pop() {
            match self.graph.folded(id) {
                Node::Binary(Binary::Add, a, b) if pending.len() + parts.len() < MOST_PARTS => pending.extend([a, b]),
                _ => parts.push(id),
            }
        }
        parts
    }
}

/// A term that is its multiplier alone.
fn single(multiplier: Option<usize>) -> Term {
    let (powers, radial, weights, centres) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    Term { multiplier, powers, radial, profile: Profile::Gaussian, weights, centres }
}

fn index_of(nodes: &mut Vec<NodeId>, node: NodeId) -> usize {
    nodes.iter().position(|&known| known == node).unwrap_or_else(|| {
        nodes.push(node);
        nodes.len() - 1
    })
}

/// Gives each term units at some of the rows where it acts: as many as it can use, or an even share of what is left.
fn place_units(terms: &[Term], features: &Rows) -> Kernel {
    let useful = |term: &Term| {
        let coefficients =
            term.powers.iter().fold(1usize, |count, power| count.saturating_mul(power.degree as usize + 1));
        if !term.weights.is_empty() {
            return term.weights.len();
        }
        let useful = coefficients.saturating_mul(12usize.saturating_pow(term.radial.len() as u32));
        if useful == 1 { 1 } else { useful.saturating_mul(2) }
    };
    let mut terms = terms.to_vec();
    terms.sort_by_key(useful);
    let (mut left, total) = (OFFERED_UNITS, terms.len());
    for (index, term) in terms.iter_mut().enumerate() {
        let count = useful(term).min((left / (total - index)).max(1));
        left = left.saturating_sub(count);
        if !term.weights.is_empty() {
            term.weights.iter_mut().enumerate().for_each(|(unit, weight)| *weight = f64::from(unit < count));
            *term = term.without_idle_units();
            continue;
        }
        let rows = features.iter().filter(|row| term.multiplier.is_none_or(|input| row[input] != 0.0)).take(count);
        let columns = term.powers.iter().map(|power| power.input).chain(term.radial.iter().copied());
        term.centres = columns.flat_map(|input| rows.clone().map(move |row| row[input])).collect();
        term.weights = vec![1.0; rows.count()];
    }
    terms.retain(|term| !term.weights.is_empty());
    Kernel { terms }
}
