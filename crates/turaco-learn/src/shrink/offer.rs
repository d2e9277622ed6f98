//! The terms and centres that forward selection chooses from.
//!
//! They keep the teacher's terms, and with them all that the program's shape gave it. Besides its own kernels each term
//! offers a plain polynomial, and may offer narrower kernels of several widths.

use turaco_core::Rows;
use turaco_core::graph::{Binary, Graph, Node, NodeId};
use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::Term;

use crate::constants::{MOST_COEFFICIENTS, NARROWER_KERNELS, OFFERED_CENTRES, UNREAD};
use crate::gp::index_of;

/// Only the teacher's own terms have centres yet.
pub(super) struct Offer {
    pub graph: Graph,
    /// The features that the terms read.
    pub nodes: Vec<NodeId>,
    terms: Vec<Term>,
}

impl Offer {
    /// `features` are the values of `nodes` at some rows.
    pub fn new(graph: Graph, nodes: Vec<NodeId>, teacher: &KernelExpansion, features: &Rows, narrower: bool) -> Self {
        let mut offer = Self { graph, nodes, terms: vec![Term::multiple_of(None)] };
        teacher.terms.iter().for_each(|term| offer.add(term, features, narrower));
        offer
    }

    fn add(&mut self, term: &Term, features: &Rows, narrower: bool) {
        if !term.radial.is_empty() {
            self.terms.push(term.clone());
        }
        let term = Term { weights: Vec::new(), centres: Vec::new(), ..term.clone() };
        if let Some(sum) = term.multiplier.filter(|_| term.powers.is_empty() && term.radial.is_empty()) {
            // The parts of a sum may cancel against different terms, so each gets a weight of its own.
            for part in self.parts(self.nodes[sum]) {
                let input = index_of(&mut self.nodes, part);
                self.offer(Term::multiple_of(Some(input)));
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
        for (least, each) in NARROWER_KERNELS.into_iter().filter(|_| narrower) {
            let stretch = |&(input, own): &(usize, f64)| {
                let gain = (least / if each { own } else { widest }).hypot(1.0);
                let gain = self.graph.number(gain);
                let node = self.graph.binary(Binary::Mul, gain, self.nodes[input]);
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
                Node::Binary(Binary::Add, a, b) if pending.len() + parts.len() < 2 * MOST_COEFFICIENTS as usize => {
                    pending.extend([a, b])
                }
                _ => parts.push(id),
            }
        }
        parts
    }

    /// Gives each term centres at some of the rows where it acts: as many as it can use, or an even share of the rest.
    pub fn place_centres(&self, features: &Rows) -> KernelExpansion {
        let useful = |term: &Term| {
            let coefficients =
                term.powers.iter().fold(1usize, |count, power| count.saturating_mul(power.degree as usize + 1));
            if !term.weights.is_empty() {
                return term.weights.len();
            }
            let useful = coefficients.saturating_mul(12usize.saturating_pow(term.radial.len() as u32));
            if useful == 1 { 1 } else { useful.saturating_mul(2) }
        };
        let mut terms = self.terms.clone();
        terms.arrange_by_key(useful);
        let (mut left, total) = (OFFERED_CENTRES, terms.len());
        for (index, term) in terms.iter_mut().enumerate() {
            let count = useful(term).min((left / (total - index)).max(1));
            left = left.saturating_sub(count);
            if !term.weights.is_empty() {
                term.weights.iter_mut().enumerate().for_each(|(centre, weight)| *weight = f64::from(centre < count));
                *term = term.without_idle_centres();
                continue;
            }
            let rows = features.iter().filter(|row| term.multiplier.is_none_or(|input| row[input] != 0.0)).take(count);
            let columns = term.powers.iter().map(|power| power.input).chain(term.radial.iter().copied());
            term.centres = columns.flat_map(|input| rows.clone().map(move |row| row[input])).collect();
            term.weights = vec![1.0; rows.count()];
        }
        terms.retain(|term| !term.weights.is_empty());
        KernelExpansion { terms }
    }
}
