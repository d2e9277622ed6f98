//! The ways in which a group's function might be written. The labels choose between them.

use std::sync::Arc;

use super::Ablation;
use super::explorer::Explorer;
use super::features::{Builder, Logs};
use super::group::Group;
use super::hypothesis::Hypothesis;
use crate::constants::SMALL_POLYNOMIAL;
use crate::task::Task;
use turaco_analysis::shape::{Extent, Kind, Monomial, Reading, Scale, Shape, Term};
use turaco_core::Problem;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::rows::extent;
use turaco_model::Link;

/// Terms, each with whether it is optional.
type Terms = Vec<(Term, bool)>;

#[derive(Default)]
pub(super) struct Hypotheses {
    /// The first is the program's own shape, which serves until there are labels enough to choose.
    pub list: Vec<Hypothesis>,
    /// The number of coefficients, where that shape is a polynomial.
    pub coefficients: Option<usize>,
    /// Something where the labels come from outside.
    pub explorer: Option<Explorer>,
}

impl Hypotheses {
    pub fn new(task: &Task, group: &Group, without: &[Ablation], graph: &mut Graph) -> Self {
        let (problem, uses) = (task.problem, |part: Ablation| !without.contains(&part));
        let Some(root) = group.root else {
            let explorer = Explorer::new(&task.cube, &group.sample, None);
            let mut found = Self::default();
            let all = explorer.smooth().into_iter().chain(explorer.common());
            // Modes are mixed as they are, so they can have no link.
            all.filter(|own| !group.is_mode || own.link == Link::Identity).for_each(|own| found.add(own));
            return Self { explorer: Some(explorer), ..found };
        };
        let inputs = graph.inputs(0..problem.inputs.len());
        let mut readings = vec![(reading(problem, group, graph, &inputs), false)];
        if !group.routing_values.is_empty() && uses(Ablation::RoutingValues) {
            readings.insert(0, (reading(problem, group, graph, &[&inputs[..], &group.routing_values].concat()), true));
        }
        let scales = if uses(Ablation::Logarithms) { &[Scale::Plain, Scale::Log][..] } else { &[Scale::Plain] };
        let mut found = Self::default();
        for (&scale, (reading, routed)) in
            scales.iter().flat_map(|scale| readings.iter().map(move |each| (scale, each)))
        {
            let mut shape = Shape::of(graph, root, scale, reading);
            let polynomial = scale == Scale::Plain && shape.terms.iter().all(|term| term.general.is_empty());
            let mut read = shape.each_variable();
            let mut choices = vec![("shape", required(&shape.terms))];
            if !task.exact {
                let all: Vec<Monomial> =
                    inputs.iter().map(|id| shape.argument(Kind::Value(*id), reading[id])).collect();
                choices.extend(overruled(shape.terms.clone(), &all, &read));
                read = all;
            }
            if !uses(Ablation::Shape) {
                choices = vec![("smooth", required(&[Term::of(read)]))];
            } else if !routed {
                choices.push(("smooth", required(&[Term::of(read)])));
            }
            if polynomial && uses(Ablation::Shape) {
                let coefficients = shape.terms.iter().map(Term::size).sum::<f64>() as usize;
                found.coefficients = Some(found.coefficients.unwrap_or(usize::MAX).min(coefficients));
            }
            let settled = task.exact && found.coefficients.is_some_and(|count| count <= SMALL_POLYNOMIAL);
            for (name, terms) in choices.into_iter().take(if settled { 1 } else { usize::MAX }) {
                let (logs, link) =
                    if scale == Scale::Log { (Logs::Positive, Link::Exp) } else { (Logs::Declared, Link::Identity) };
                let Some(features) = Builder { problem, graph, group, variables: &shape.variables, logs }.build(&terms)
                else {
                    continue;
                };
                let name = format!("{name}{}", if *routed { " with routing values" } else { "" });
                found.add(Hypothesis {
                    name,
                    features: Arc::new(features),
                    link,
                    structure: None,
                    reads_program: false,
                });
            }
            if settled && !found.list.is_empty() {
                break;
            }
        }
        let is_rough =
            !task.exact && !task.options.shape_only && problem.has_values() && graph.constant(root).is_none();
        let explorer = Explorer::new(&task.cube, &group.sample, is_rough.then_some((graph, root)));
        if found.list.first().is_none_or(|first| first.link != Link::Identity) {
            // Some column had no value somewhere, but the inputs always have one.
            found.list.splice(0..0, explorer.smooth().into_iter().take(1));
        }
        if !task.exact && uses(Ablation::Shape) {
            explorer.common().into_iter().for_each(|hypothesis| found.add(hypothesis));
            found.explorer = Some(explorer);
        }
        found
    }

    fn add(&mut self, new: Hypothesis) {
        let same = |known: &Hypothesis| known.link == new.link && known.features == new.features;
        if !self.list.iter().any(same) {
            self.list.push(new);
        }
    }
}

fn required(terms: &[Term]) -> Terms {
    terms.iter().map(|term| (term.clone(), false)).collect()
}

/// Shapes for outside labels, which may have terms that the program lacks, or inputs that its terms lack.
fn overruled(mut terms: Vec<Term>, inputs: &[Monomial], read: &[Monomial]) -> [(&'static str, Terms); 2] {
    let missing: Vec<Monomial> = inputs.iter().filter(|input| !read.contains(input)).cloned().collect();
    let mut extra = vec![(Term::of(inputs.to_vec()), true)];
    if !missing.is_empty() {
        let factors = missing.iter().flat_map(Monomial::keys).flat_map(|&input| Term::linear(input).factors);
        extra.push((Term { factors: factors.collect(), ..Term::default() }, true));
    }
    let added = [required(&terms), extra.clone()].concat();
    terms.iter_mut().for_each(|term| term.general.extend(missing.iter().cloned()));
    [("shape and more", added), ("wider shape and more", [required(&terms), extra].concat())]
}

fn reading(problem: &Problem, group: &Group, graph: &Graph, nodes: &[NodeId]) -> Reading {
    let values = Tape::new(graph, nodes).run_rows(&group.sample);
    let entry = |(column, &id): (usize, &NodeId)| {
        let (low, high) = extent(values.column(column));
        let proven_low = match graph.node(id) {
            Node::Input(input) => problem.inputs[input as usize].distribution.bounds().0,
            _ => f64::NEG_INFINITY,
        };
        (id, Extent { low, high, proven_low })
    };
    nodes.iter().enumerate().map(entry).collect()
}
