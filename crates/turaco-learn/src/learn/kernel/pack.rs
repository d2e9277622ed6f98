//! Writes solutions as a model's networks, with only the terms and units that count.

use rustc_hash::FxHashMap;
use turaco_nn::Kernel;
use turaco_nn::kernel::{Covariance, Power, Term, Warp};

use super::features::points;
use super::solution::Solution;
use super::{Contender, KernelLearner, State};
use crate::learn::{Learnt, Served};
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_model::{Answer, Body, Network};

/// A term is dropped if it is never more than this part of the error.
const NEGLIGIBLE: f64 = 1e-3;
/// A polynomial term with at most this many coefficients is written out, instead of being summed over its units.
const MOST_COEFFICIENTS: u32 = 64;

impl KernelLearner {
    pub fn pack(&self) -> Learnt {
        let mut learnt = Learnt { graph: self.graph.clone(), networks: Vec::new(), strata: Vec::new() };
        let mut placed = FxHashMap::default();
        for (stratum, choices) in self.choices.iter().enumerate() {
            let mut served = Served { errors: self.errors(stratum), ..Served::default() };
            let mut names = Vec::new();
            for choice in choices.iter().flatten().filter(|_| served.errors.is_some()) {
                let contender = &self.contenders[choice.contender];
                served.answers.push(match &contender.state {
                    State::Constant(value) => Answer::Constant(*value),
                    State::Solved(solution) => {
                        names.push(solution.hypothesis.name.as_str());
                        let network = *placed.entry(choice.contender).or_insert_with(|| {
                            learnt.networks.push(network(contender, solution, &mut learnt.graph));
                            learnt.networks.len() - 1
                        });
                        Answer::Network { network, output: 0 }
                    }
                    State::Unlabelled => unreachable!("a contender without labels is never chosen"),
                });
            }
            served.learner = names.first().map_or("constant".to_owned(), |name| format!("kernel: {name}"));
            learnt.strata.push(served);
        }
        learnt
    }
}

/// The nodes that a network reads, each once.
struct Inputs<'a> {
    graph: &'a mut Graph,
    nodes: Vec<NodeId>,
}

fn network(contender: &Contender, solution: &Solution, graph: &mut Graph) -> Network {
    let (features, covariance) = (&solution.hypothesis.features, &solution.units.covariance);
    let sample = features.at(&contender.group.sample);
    let largest_slope = solution.slopes(&sample).into_iter().fold(0.0, f64::max);
    let error = solution.estimates.iter().copied().fold(f64::INFINITY, f64::min);
    let sizes = solution.units.term_sizes(points(&sample));
    let mut inputs = Inputs { graph, nodes: Vec::new() };
    let (mut terms, mut polynomials) = (Vec::new(), Vec::new());
    for (index, (term, shape)) in solution.units.kernel.terms.iter().zip(covariance.shapes()).enumerate() {
        // A term on one side of a rare branch may be missing from the sample.
        if error.is_finite() && 0.0 < sizes[index] && sizes[index] * largest_slope < NEGLIGIBLE * error {
            continue;
        }
        let term = term.without_idle_units();
        let multiplier = shape.multiplier.map(|column| features.nodes[column]);
        let bases: Vec<NodeId> = shape.powers.iter().map(|power| features.nodes[power.input]).collect();
        let coefficients = term.powers.iter().fold(1u32, |count, power| count.saturating_mul(power.degree + 1));
        if term.radial.is_empty() && coefficients <= MOST_COEFFICIENTS {
            let polynomial = inputs.polynomial(&term, &bases, 0, term.weights.clone());
            polynomials.push(multiplier.map_or(polynomial, |by| inputs.graph.binary(Binary::Mul, by, polynomial)));
        } else if !term.weights.is_empty() {
            let powers = term.powers.iter().zip(bases).map(|(power, base)| Power { input: inputs.add(base), ..*power });
            let (powers, multiplier) = (powers.collect(), multiplier.map(|node| inputs.add(node)));
            let radial = inputs.directions(covariance, index, &features.nodes);
            terms.push(Term { multiplier, powers, radial, ..term });
        }
    }
    if let Some(sum) = inputs.sum(polynomials) {
        let (multiplier, profile) = (Some(inputs.add(sum)), solution.units.kernel.terms[0].profile);
        terms.push(Term {
            multiplier,
            powers: Vec::new(),
            radial: Vec::new(),
            profile,
            weights: vec![1.0],
            centres: Vec::new(),
        });
    }
    Network { inputs: inputs.nodes, body: Body::Kernel(Kernel { terms }), outputs: vec![solution.output] }
}

impl Inputs<'_> {
    fn add(&mut self, node: NodeId) -> usize {
        self.nodes.iter().position(|&known| known == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn sum(&mut self, nodes: Vec<NodeId>) -> Option<NodeId> {
        nodes.into_iter().reduce(|a, b| self.graph.binary(Binary::Add, a, b))
    }

    fn with(&mut self, node: NodeId, op: Binary, constant: f64) -> NodeId {
        let constant = self.graph.number(constant);
        self.graph.binary(op, node, constant)
    }

    /// `Σ_unit weight * Π (1 + x c)^degree` over the powers from `first` on, by the binomial theorem and Horner's rule.
    fn polynomial(&mut self, term: &Term, bases: &[NodeId], first: usize, mut weights: Vec<f64>) -> NodeId {
        let Some(power) = term.powers.get(first) else { return self.graph.number(weights.iter().sum()) };
        let mut coefficients = Vec::new();
        for order in 0..=power.degree {
            coefficients.push(self.polynomial(term, bases, first + 1, weights.clone()));
            let binomial = f64::from(power.degree - order) / f64::from(order + 1);
            let constants = &term.centres[first * weights.len()..];
            weights.iter_mut().zip(constants).for_each(|(weight, constant)| *weight *= binomial * constant);
        }
        let horner = |higher: NodeId, lower: NodeId| {
            let raised = self.graph.binary(Binary::Mul, higher, bases[first]);
            self.graph.binary(Binary::Add, raised, lower)
        };
        coefficients.into_iter().rev().reduce(horner).expect("order zero is always there")
    }

    fn directions(&mut self, covariance: &Covariance, term: usize, columns: &[NodeId]) -> Vec<usize> {
        let direction = |parts: Vec<(usize, f64)>| {
            let part = |(column, factor): (usize, f64)| match covariance.warp(column) {
                Some(warp) => self.warped(columns[column], warp, factor),
                None => self.with(columns[column], Binary::Mul, factor),
            };
            let parts = parts.into_iter().map(part).collect();
            let sum = self.sum(parts).expect("a direction has a column of its own");
            self.add(sum)
        };
        covariance.directions(term).into_iter().map(direction).collect()
    }

    fn warped(&mut self, node: NodeId, warp: Warp, factor: f64) -> NodeId {
        let moved = self.with(node, Binary::Sub, warp.centre);
        let t = self.with(moved, Binary::Mul, warp.sharpness);
        let square = self.graph.binary(Binary::Mul, t, t);
        let above = self.with(square, Binary::Add, 1.0);
        let root = self.graph.unary(Unary::Sqrt, above);
        // asinh is odd, and this form of it loses digits for negative arguments: so most of the range gets the sign
        // that keeps them.
        let (op, sign) = if warp.centre > 0.0 { (Binary::Sub, -1.0) } else { (Binary::Add, 1.0) };
        let inner = self.graph.binary(op, root, t);
        let asinh = self.graph.unary(Unary::Ln, inner);
        self.with(asinh, Binary::Mul, sign * warp.gain * factor)
    }
}
