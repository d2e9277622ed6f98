//! The posterior mean of a Gaussian process: a sum of terms, each a weighted sum of kernels about some centres.

use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::limits::MODEL_DEGREE;
use turaco_core::sort::Arrange;
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::{Power, Profile, Term};

use super::{Family, Raw};
use crate::corrupt::{finite, require};
use crate::routine::{Builder, pad, power, with};
use crate::tensors::{TensorReader, TensorWriter};

/// A term with at most this many centres is written out, with no table.
const FEW_CENTRES: usize = 3;
/// Keeps the derivative of a root finite at a centre. It changes no value, and f32 can hold it.
const NEAR_ZERO: f64 = 1e-30;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    terms: Vec<TermHeader>,
}

#[derive(Serialize, Deserialize)]
struct TermHeader {
    multiplier: Option<usize>,
    powers: Vec<Power>,
    radial: Vec<usize>,
    profile: Profile,
}

impl Family for KernelExpansion {
    type Header = Header;

    fn features(&self) -> usize {
        self.terms.iter().flat_map(features_read).max().map_or(0, |last| last + 1)
    }

    fn check(&self, features: usize) -> Result<usize> {
        for term in &self.terms {
            require!(features_read(term).all(|input| input < features), "a term reads an input that its network lacks");
            require!(
                term.powers.iter().all(|power| power.degree <= MODEL_DEGREE),
                "a term's degree is over {MODEL_DEGREE}"
            );
            let rows = term.powers.len() + term.radial.len();
            let fits = !term.weights.is_empty() && term.centres.len() == rows * term.weights.len();
            require!(fits, "a term's centres do not match its weights");
            require!(finite(&term.weights) && finite(&term.centres), "a weight is not finite");
        }
        Ok(1)
    }

    fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> Header {
        let terms = self.terms.iter().enumerate().map(|(index, term)| {
            let Term { multiplier, powers, radial, profile, weights, centres } = term;
            let count = weights.len();
            tensors.array(format!("{prefix}.term.{index}.weights"), weights, &[count]);
            tensors.array(format!("{prefix}.term.{index}.centres"), centres, &[centres.len() / count, count]);
            TermHeader { multiplier: *multiplier, powers: powers.clone(), radial: radial.clone(), profile: *profile }
        });
        Header { terms: terms.collect() }
    }

    fn load(Header { terms }: Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        let terms = terms.into_iter().enumerate().map(|(index, term)| {
            let TermHeader { multiplier, powers, radial, profile } = term;
            let read = |part: &str| tensors.array(&format!("{prefix}.term.{index}.{part}"));
            Ok(Term { multiplier, powers, radial, profile, weights: read("weights")?, centres: read("centres")? })
        });
        Ok(Self { terms: terms.collect::<Result<_>>()? })
    }

    fn describe(&self) -> String {
        let centres: usize = self.terms.iter().map(|term| term.weights.len()).sum();
        format!("A Gaussian process. Features: {}. Terms: {}. Centres: {centres}.", self.features(), self.terms.len())
    }

    fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
        let is_read = !features.is_empty() && !self.terms.is_empty();
        let features = if is_read { builder.stored("f", features) } else { features.to_vec() };
        vec![lower_terms(builder, &self.terms, &features, (prefix, 0), gradient)]
    }

    fn values(&self, features: &[f64], outputs: &mut [f64]) {
        self.predict(features, outputs);
    }

    fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.gradient(features, outputs, gradients);
    }
}

/// The sum of some terms. `features` are elements of an array, and the terms' own arrays are numbered from `first`.
pub(super) fn lower_terms(
    builder: &mut Builder,
    terms: &[Term],
    features: &[NodeId],
    (prefix, first): (&str, usize),
    gradient: bool,
) -> Raw {
    let zero = builder.number(0.0);
    let mut raw = Raw { value: zero, by_feature: vec![zero; features.len()] };
    for (index, term) in (first..).zip(terms) {
        let mut varied: Vec<usize> = term.powers.iter().map(|power| power.input).chain(term.radial.clone()).collect();
        varied.retain(|_| gradient);
        varied.arrange();
        varied.dedup();
        let sums = sum_kernels(builder, term, features, &varied, (prefix, index));
        let multiplier = term.multiplier.map_or_else(|| builder.number(1.0), |input| features[input]);
        let value = builder.multiply(multiplier, sums[0]);
        raw.value = builder.add(raw.value, value);
        for (&input, &slope) in varied.iter().zip(&sums[1..]) {
            let slope = builder.multiply(multiplier, slope);
            raw.by_feature[input] = builder.add(raw.by_feature[input], slope);
        }
        if let Some(input) = term.multiplier {
            raw.by_feature[input] = builder.add(raw.by_feature[input], sums[0]);
        }
    }
    raw
}

fn features_read(term: &Term) -> impl Iterator<Item = usize> {
    term.powers.iter().map(|power| power.input).chain(term.radial.iter().copied()).chain(term.multiplier)
}

/// The sum of a term's kernels, and then its derivative by each of the `varied` features.
fn sum_kernels(
    builder: &mut Builder,
    term: &Term,
    features: &[NodeId],
    varied: &[usize],
    (prefix, index): (&str, usize),
) -> Vec<NodeId> {
    let respond = |builder: &mut Builder, weight: NodeId, centres: Vec<NodeId>| {
        let value = weighted_kernel(builder, term, features, weight, &centres);
        let slopes = varied.iter().map(|&input| builder.slope_by(value, features[input]));
        [value].into_iter().chain(slopes).collect::<Vec<_>>()
    };
    let (count, rows) = (term.weights.len(), term.powers.len() + term.radial.len());
    if count <= FEW_CENTRES || rows == 0 {
        let mut sums = vec![builder.number(0.0); 1 + varied.len()];
        for centre in 0..count {
            let centres = (0..rows).map(|row| builder.number(term.centres[row * count + centre])).collect();
            let weight = builder.number(term.weights[centre]);
            let values = respond(builder, weight, centres);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = builder.add(*sum, value));
        }
        return sums;
    }
    let padded = builder.padded(count);
    let pad = |values: &[f64]| values.chunks(count).flat_map(|row| pad(row, padded)).collect();
    let weights = builder.table(format!("{prefix}_term{index}_weights"), pad(&term.weights));
    let centres = builder.table(format!("{prefix}_term{index}_centres"), pad(&term.centres));
    let centres = (0..rows).map(|row| builder.by_unit(centres, row * padded)).collect();
    let weight = builder.by_unit(weights, 0);
    let values = respond(builder, weight, centres);
    builder.sum(&format!("term{index}"), padded, &values)
}

fn weighted_kernel(
    builder: &mut Builder,
    term: &Term,
    features: &[NodeId],
    weight: NodeId,
    centres: &[NodeId],
) -> NodeId {
    let mut product = weight;
    for (&Power { input, degree }, &centre) in term.powers.iter().zip(centres) {
        let slanted = builder.multiply(features[input], centre);
        let factor = with(&mut builder.graph, 1.0, Binary::Add, slanted);
        let factor = power(&mut builder.graph, factor, degree);
        product = builder.multiply(product, factor);
    }
    if term.radial.is_empty() {
        return product;
    }
    let mut squares = builder.number(0.0);
    for (&input, &centre) in term.radial.iter().zip(&centres[term.powers.len()..]) {
        let distance = builder.graph.binary(Binary::Sub, features[input], centre);
        let square = builder.multiply(distance, distance);
        squares = builder.add(squares, square);
    }
    let response = profile(&mut builder.graph, term.profile, squares);
    builder.multiply(product, response)
}

/// The response at the squared distance `s`.
fn profile(graph: &mut Graph, profile: Profile, s: NodeId) -> NodeId {
    match profile {
        Profile::Gaussian => decay(graph, s),
        Profile::Matern => {
            let lifted = with(graph, NEAR_ZERO, Binary::Add, s);
            let r = graph.unary(Unary::Sqrt, lifted);
            let (linear, square) = (with(graph, 1.0, Binary::Add, r), with(graph, 1.0 / 3.0, Binary::Mul, s));
            let (polynomial, decay) = (graph.binary(Binary::Add, linear, square), decay(graph, r));
            graph.binary(Binary::Mul, polynomial, decay)
        }
        Profile::Rational => {
            let base = with(graph, 2.0, Binary::Add, s);
            let square = graph.binary(Binary::Mul, base, base);
            with(graph, 4.0, Binary::Div, square)
        }
    }
}

/// `exp(-x)`
fn decay(graph: &mut Graph, x: NodeId) -> NodeId {
    let negative = graph.unary(Unary::Neg, x);
    graph.unary(Unary::Exp, negative)
}
