//! The ways in which a group's function might be written. The labels choose between them.

use std::sync::Arc;

use turaco_nn::kernel::knob;

use super::features::{Builder, Features, Logs};
use super::group::Group;
use crate::Program;
use crate::analysis::shape::{Extent, Kind, Monomial, Reading, Scale, Shape, Term};
use crate::eval::Tape;
use crate::graph::{Graph, Node, NodeId};
use crate::model::Truth;

#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    pub name: String,
    pub features: Arc<Features>,
    /// Whether the terms add up to the output, or to its logarithm.
    pub scale: Scale,
}

pub(super) struct Hypotheses {
    /// The first is the program's own shape, which serves until there are labels enough to choose.
    pub list: Vec<Hypothesis>,
    /// The number of coefficients, where that shape is a polynomial.
    pub coefficients: Option<usize>,
}

impl Hypotheses {
    pub fn new(program: &Program, group: &Group, truth: Truth, graph: &mut Graph) -> Self {
        let inputs: Vec<NodeId> =
            (0..program.inputs.len() as u32).map(|column| graph.push(Node::Input(column))).collect();
        let mut readings = vec![reading(program, group, graph, &inputs)];
        if !group.routing_values.is_empty() && knob("CUTS", 1.0) > 0.0 {
            readings.insert(0, reading(program, group, graph, &[&inputs[..], &group.routing_values].concat()));
        }
        let mut found = Self { list: Vec::new(), coefficients: None };
        for (index, reading) in readings.iter().enumerate() {
            for scale in [Scale::Plain, Scale::Log] {
                let mut shape = Shape::of(graph, group.root, scale, reading);
                let polynomial = shape.terms.iter().all(|term| term.general.is_empty());
                if polynomial && scale == Scale::Plain {
                    let coefficients = shape.terms.iter().map(Term::size).sum::<f64>() as usize;
                    found.coefficients = Some(found.coefficients.unwrap_or(usize::MAX).min(coefficients));
                }
                let mut own = shape.terms.clone();
                // The program's own labels fit its polynomial exactly, and nothing else need be tried.
                if truth == Truth::Program
                    && found.coefficients.is_some_and(|count| count < 12)
                    && !(polynomial && scale == Scale::Plain)
                {
                    continue;
                }
                let mut variables = shape.each_variable();
                let mut choices = vec![("shape", sure(&own))];
                if truth == Truth::Outside {
                    let all: Vec<Monomial> =
                        inputs.iter().map(|&id| shape.argument(Kind::Value(id), reading[&id])).collect();
                    choices.extend(overruled(&mut own, &all, &variables));
                    variables = all;
                }
                if index + 1 == readings.len()
                    && !(polynomial && truth == Truth::Program && scale == Scale::Plain)
                    && knob("GENERIC", 1.0) > 0.0
                {
                    choices.push(("smooth", sure(&[Term::of(variables)])));
                }
                if knob("SHAPE", 1.0) == 0.0 && choices.len() > 1 {
                    choices.remove(0);
                }
                for (name, terms) in choices {
                    let logs = if scale == Scale::Log { Logs::Positive } else { Logs::Declared };
                    let both = knob("BOTHLOGS", 0.0) > 0.0;
                    for logs in [Logs::Declared, Logs::Positive].into_iter().filter(|each| both || *each == logs) {
                        let builder = Builder { program, graph, group, variables: &shape.variables, logs };
                        let name = format!(
                            "{}{name}{}",
                            if scale == Scale::Log { "log " } else { "" },
                            if index + 1 < readings.len() { " with routing values" } else { "" }
                        );
                        found.add(name, builder.build(&terms), scale);
                    }
                }
            }
        }
        if found.list.first().is_none_or(|first| first.scale != Scale::Plain) {
            // Some column had no value somewhere, but the inputs always have one.
            let mut shape = Shape { terms: Vec::new(), variables: Default::default() };
            let all = inputs.iter().map(|&id| shape.argument(Kind::Value(id), Extent::UNKNOWN)).collect();
            let builder = Builder { program, graph, group, variables: &shape.variables, logs: Logs::Declared };
            found.add("smooth".to_owned(), builder.build(&sure(&[Term::of(all)])), Scale::Plain);
            found.list.sort_by_key(|hypothesis| hypothesis.scale != Scale::Plain);
        }
        found
    }

    fn add(&mut self, name: String, features: Option<Features>, scale: Scale) {
        let Some(features) = features else { return };
        let same = |known: &Hypothesis| {
            known.scale == scale && known.features.nodes == features.nodes && known.features.shapes == features.shapes
        };
        if !self.list.iter().any(same) {
            self.list.push(Hypothesis { name, features: Arc::new(features), scale });
        }
    }
}

fn sure(terms: &[Term]) -> Vec<(Term, bool)> {
    terms.iter().map(|term| (term.clone(), false)).collect()
}

/// Shapes for outside labels, which may have terms that the program lacks, or inputs that its terms lack.
fn overruled(terms: &mut [Term], inputs: &[Monomial], read: &[Monomial]) -> Vec<(&'static str, Vec<(Term, bool)>)> {
    let missing: Vec<Monomial> = inputs.iter().filter(|input| !read.contains(input)).cloned().collect();
    let mut extra = vec![(Term::of(inputs.to_vec()), true)];
    if !missing.is_empty() {
        let factors = missing.iter().flat_map(Monomial::keys).flat_map(|&input| Term::linear(input).factors);
        extra.push((Term { factors: factors.collect(), ..Term::default() }, true));
    }
    let added = [sure(terms), extra.clone()].concat();
    terms.iter_mut().for_each(|term| term.general.extend(missing.iter().cloned()));
    vec![("shape and more", added), ("wider shape and more", [sure(terms), extra].concat())]
}

fn reading(program: &Program, group: &Group, graph: &Graph, nodes: &[NodeId]) -> Reading {
    let values = Tape::new(graph, nodes).run_rows(&group.sample);
    let extent = |(column, &id): (usize, &NodeId)| {
        let (low, high) = values.column(column).fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        let proven_low = match graph.node(id) {
            Node::Input(input) => program.inputs[input as usize].distribution.bounds().0,
            _ => f64::NEG_INFINITY,
        };
        (id, Extent { low, high, proven_low })
    };
    nodes.iter().enumerate().map(extent).collect()
}
