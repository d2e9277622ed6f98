//! Writes a posterior mean as a network, with its warps and length scales as nodes of a graph.

use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_model::family::Modes;
use turaco_model::{Body, Network, OutputScale};
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::{Covariance, Power, Term, Warp};

use super::modes::Basis;
use super::process::{Process, State};
use super::regression::Regression;
use crate::PortableNetwork;
use crate::constants::MOST_COEFFICIENTS;

impl Regression {
    pub(super) fn network(&self) -> PortableNetwork {
        let mut inputs = Inputs::default();
        let body = Body::Kernel(self.expansion(&mut inputs));
        inputs.finish(body, vec![self.output])
    }

    /// The mean of its own and its rivals', on its own scale.
    fn expansion(&self, inputs: &mut Inputs) -> KernelExpansion {
        let (whole, mut terms, mut offset) = (self.rivals.iter().fold(1.0, |sum, own| sum + own.0), Vec::new(), 0.0);
        for (weight, own) in [(1.0, self)].into_iter().chain(self.rivals.iter().map(|(weight, rival)| (*weight, rival)))
        {
            let (share, mut more) = (weight / whole / self.output.scale, own.terms(inputs));
            more.iter_mut()
                .flat_map(|term| &mut term.weights)
                .for_each(|each| *each *= weight / whole * (own.output.scale / self.output.scale));
            offset += share * (own.output.offset - self.output.offset);
            terms.extend(more);
        }
        terms.extend((offset != 0.0).then(|| Term { weights: vec![offset], ..Term::multiple_of(None) }));
        KernelExpansion { terms }
    }

    fn terms(&self, inputs: &mut Inputs) -> Vec<Term> {
        let (features, covariance) = (&self.hypothesis.features, &self.mean.covariance);
        let columns = inputs.graph.import(&features.graph, &features.nodes);
        let (mut terms, mut polynomials) = (Vec::new(), Vec::new());
        for (index, (term, shape)) in self.mean.expansion.terms.iter().zip(covariance.shapes()).enumerate() {
            let term = term.without_idle_centres();
            if term.weights.is_empty() {
                continue;
            }
            let multiplier = shape.multiplier.map(|column| columns[column]);
            let bases: Vec<NodeId> = shape.powers.iter().map(|power| columns[power.input]).collect();
            let coefficients = term.powers.iter().fold(1u32, |count, power| count.saturating_mul(power.degree + 1));
            if term.radial.is_empty() && coefficients <= MOST_COEFFICIENTS {
                let polynomial = inputs.polynomial(&term, &bases, 0, term.weights.clone());
                polynomials.push(multiplier.map_or(polynomial, |by| inputs.graph.binary(Binary::Mul, by, polynomial)));
            } else {
                let powers =
                    term.powers.iter().zip(bases).map(|(power, base)| Power { input: inputs.add(base), ..*power });
                let (powers, multiplier) = (powers.collect(), multiplier.map(|node| inputs.add(node)));
                terms.push(Term { multiplier, powers, radial: inputs.directions(covariance, index, &columns), ..term });
            }
        }
        if !polynomials.is_empty() {
            let sum = inputs.graph.sum(&polynomials);
            terms.push(Term { weights: vec![1.0], ..Term::multiple_of(Some(inputs.add(sum))) });
        }
        terms
    }
}

/// One network for all the outputs, from the processes of the first modes.
pub(super) fn mixture(processes: &[&Process], basis: &Basis) -> PortableNetwork {
    let (mut inputs, mut modes, mut loadings, mut scales) =
        (Inputs::default(), Vec::new(), Vec::new(), basis.scales.clone());
    for (process, own) in processes.iter().zip(basis.loadings.iter()) {
        let (offset, scale, expansion) = match &process.state {
            State::Fitted(fit) => (fit.output.offset, fit.output.scale, fit.expansion(&mut inputs)),
            State::Constant(value, _) => (*value, 0.0, KernelExpansion { terms: Vec::new() }),
            State::Unlabelled => unreachable!("a process without labels is never assigned"),
        };
        scales.iter_mut().zip(own).for_each(|(output, loading)| output.offset += output.scale * loading * offset);
        loadings.extend(own.iter().map(|loading| loading * scale));
        modes.push(expansion);
    }
    inputs.finish(Body::Modes(Modes { modes, loadings }), scales)
}

/// The place of a node in a list, to which it is added if it is new.
pub(crate) fn index_of(nodes: &mut Vec<NodeId>, node: NodeId) -> usize {
    nodes.iter().position(|&known| known == node).unwrap_or_else(|| {
        nodes.push(node);
        nodes.len() - 1
    })
}

/// The nodes that a network reads, each once.
#[derive(Default)]
struct Inputs {
    graph: Graph,
    nodes: Vec<NodeId>,
}

impl Inputs {
    fn add(&mut self, node: NodeId) -> usize {
        index_of(&mut self.nodes, node)
    }

    fn finish(self, body: Body, outputs: Vec<OutputScale>) -> PortableNetwork {
        PortableNetwork { network: Network { inputs: self.nodes, body, outputs }, graph: self.graph }
    }

    fn with(&mut self, node: NodeId, op: Binary, constant: f64) -> NodeId {
        let constant = self.graph.number(constant);
        self.graph.binary(op, node, constant)
    }

    /// `Σ_centre weight * Π (1 + x c)^degree` over the powers from `first` on, by the binomial theorem and Horner's rule.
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
            let parts: Vec<NodeId> = parts.into_iter().map(part).collect();
            let sum = self.graph.sum(&parts);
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
