//! Shapes that the labels suggest, where no program gives one or its own may be wrong.

use std::sync::Arc;

use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_model::Link;
use turaco_nn::kernel::{Power, TermShape};

use super::effects::Effects;
use super::features::Columns;
use super::hypothesis::{Hypothesis, Part, Product, Structure};
use crate::constants::{EFFECT_LEVELS, LOGARITHM_SPAN, MOST_PAIRED, MOST_PARTS};
use crate::design::Cube;

/// Writes structures as hypotheses. Its variables are the inputs, and then a rough program's value if there is one.
#[derive(Clone)]
pub(super) struct Explorer {
    pub cube: Cube,
    pub sample: Rows,
    graph: Graph,
    variables: Vec<NodeId>,
    /// The least value of each variable.
    least: Vec<f64>,
    /// For each variable, whether a logarithmic axis would be another axis.
    is_wide: Vec<bool>,
}

impl Explorer {
    /// `rough` is a node whose value is near the output's.
    pub fn new(cube: &Cube, sample: &Rows, rough: Option<(&Graph, NodeId)>) -> Self {
        let mut graph = Graph::default();
        let mut variables = graph.inputs(0..cube.inputs.len());
        let mut ranges: Vec<(f64, f64)> = cube.inputs.iter().map(|input| input.distribution.bounds()).collect();
        if let Some((own, root)) = rough {
            variables.extend(graph.import(own, &[root]));
            ranges.push(extent(Tape::new(own, &[root]).run_rows(sample).column(0)));
        }
        let is_wide = ranges.iter().map(|&(low, high)| low > 0.0 && high > LOGARITHM_SPAN * low).collect();
        let least = ranges.iter().map(|range| range.0).collect();
        Self { cube: cube.clone(), sample: sample.clone(), graph, variables, least, is_wide }
    }

    fn inputs(&self) -> Vec<usize> {
        (0..self.cube.inputs.len()).filter(|&input| self.cube.varies(input)).collect()
    }

    /// The cube's axes, or with `all` every axis that can be.
    pub fn logarithmic(&self, all: bool) -> Vec<bool> {
        let own = |variable: usize| self.cube.axes.get(variable).is_some_and(|axis| axis.logarithmic);
        (0..self.variables.len()).map(|variable| own(variable) || all && self.is_wide[variable]).collect()
    }

    /// One smooth function of all the inputs: of the output as it is, and of its logarithm.
    pub fn smooth(&self) -> Vec<Hypothesis> {
        let structure =
            |all| Structure { parts: vec![Part::smooth(&self.inputs())], logarithmic: self.logarithmic(all) };
        let both = [(false, Link::Identity), (true, Link::Exp)];
        both.into_iter().filter_map(|(all, link)| self.hypothesis("smooth", structure(all), link)).collect()
    }

    /// Other shapes that many functions have.
    pub fn common(&self) -> Vec<Hypothesis> {
        let (inputs, mut found) = (self.inputs(), Vec::new());
        let mut add = |name: &str, parts: Vec<Part>, all: bool, link: Link| {
            found.extend(self.hypothesis(name, Structure { parts, logarithmic: self.logarithmic(all) }, link));
        };
        let whole = Part::smooth(&inputs);
        add("smooth", vec![whole.clone()], true, Link::Identity);
        add("smooth", vec![whole.clone()], false, Link::Exp);
        if inputs.len() <= MOST_PAIRED {
            let numbers = inputs.iter().copied().filter(|&input| self.cube.inputs[input].words.is_empty());
            let trend: Vec<Part> = numbers.map(Part::linear).chain([whole.clone()]).collect();
            add("power law and more", trend.clone(), true, Link::Exp);
            add("trend and more", trend, false, Link::Identity);
        }
        if (2..=MOST_PAIRED).contains(&inputs.len()) {
            let sum: Vec<Part> =
                inputs.iter().map(|&at| Part::smooth(&[at])).chain([whole.clone().optional()]).collect();
            add("sum and more", sum.clone(), false, Link::Identity);
            add("sum and more", sum, true, Link::Exp);
        }
        if let Some(rough) = Some(self.cube.inputs.len()).filter(|&at| at < self.variables.len()) {
            let scaled = Part { linear: vec![rough], ..whole.clone() }.optional();
            let name = "correction of the program's values";
            add(name, vec![Part::linear(rough), scaled, whole.clone().optional()], false, Link::Identity);
            add(name, vec![Part::smooth(&[&inputs[..], &[rough]].concat())], false, Link::Identity);
            add(name, vec![Part::linear(rough), whole.optional()], true, Link::Exp);
        }
        found
    }

    /// Simpler shapes for a function with these effects, which are known to within about `error`.
    pub fn simpler(&self, effects: &Effects, error: f64, logarithmic: &[bool], link: Link) -> Vec<Hypothesis> {
        let mut proposals: Vec<Vec<Part>> = Vec::new();
        for least in EFFECT_LEVELS.map(|level| level * error) {
            let groups = effects.groups(least);
            let active: Vec<usize> = self.inputs().into_iter().filter(|&input| effects.totals[input] > least).collect();
            let part = |group: &Vec<usize>| {
                let (mut linear, mut smooth): (Vec<usize>, Vec<usize>) =
                    group.iter().partition(|&&input| effects.bends[input] < 0.5 * least);
                // A product of many straight lines has more coefficients than a smooth function needs labels.
                smooth.extend(linear.drain(linear.len().min(3)..));
                Part { linear, ..Part::smooth(&smooth) }
            };
            let merged =
                |group: &Vec<usize>| Some(self.products(effects, group)).filter(|it| it.smooth.len() < group.len());
            proposals.push(vec![Part::smooth(&active)]);
            proposals.extend(merged(&active).map(|part| vec![part]));
            if groups.len() <= MOST_PARTS && active.len() <= MOST_PAIRED {
                proposals.push(groups.iter().map(part).collect());
                proposals.push(groups.iter().map(|group| merged(group).unwrap_or_else(|| part(group))).collect());
            }
        }
        let mut found: Vec<Hypothesis> = Vec::new();
        for parts in proposals.into_iter().filter(|parts| parts.iter().any(|part| part.variables().next().is_some())) {
            let structure = Structure { parts, logarithmic: logarithmic.to_vec() };
            if !found.iter().any(|known| known.structure.as_deref() == Some(&structure)) {
                found.extend(self.hypothesis("discovered shape", structure, link));
            }
        }
        found
    }

    /// The structure with room for what it leaves out, which more labels may show.
    pub fn wider(&self, structure: &Structure, link: Link) -> Option<Hypothesis> {
        let whole = Part::smooth(&self.inputs());
        let parts = [&structure.parts[..], &[whole.clone().optional()]].concat();
        let is_whole = structure.parts.iter().any(|part| part.smooth == whole.smooth);
        self.hypothesis("discovered shape and more", Structure { parts, ..structure.clone() }, link)
            .filter(|_| !is_whole)
    }

    /// A smooth function of some inputs, with those that it reads only through their product as one argument.
    fn products(&self, effects: &Effects, inputs: &[usize]) -> Part {
        let mut smooth: Vec<Product> = Vec::new();
        for &input in inputs {
            let joins = |product: &Product| {
                let exponent = effects.exponent(product[0].0, input)?;
                (self.least[input] > 0.0 || exponent > 0.0 && exponent.fract() == 0.0).then_some(exponent)
            };
            match smooth.iter_mut().find_map(|product| Some((joins(product)?, product))) {
                Some((exponent, product)) => product.push((input, exponent)),
                None => smooth.push(vec![(input, 1.0)]),
            }
        }
        Part { smooth, ..Part::default() }
    }

    /// Nothing if a column has no value somewhere.
    fn hypothesis(&self, name: &str, structure: Structure, link: Link) -> Option<Hypothesis> {
        let (mut graph, mut columns, mut shapes) = (self.graph.clone(), Columns::default(), Vec::new());
        for part in &structure.parts {
            let mut shape = TermShape { optional: part.optional, ..TermShape::default() };
            for &variable in &part.linear {
                let node = self.argument(&[(variable, 1.0)], &structure.logarithmic, &mut graph)[0];
                let column = columns.add(node, true, &mut graph, &self.sample).ok()?;
                shape.powers.extend(column.map(|input| Power { input, degree: 1 }));
            }
            for product in &part.smooth {
                for node in self.argument(product, &structure.logarithmic, &mut graph) {
                    shape.radial.extend(columns.add(node, true, &mut graph, &self.sample).ok()?);
                }
            }
            shapes.push(shape);
        }
        let features = Arc::new(columns.finish(&graph, shapes));
        let reads_program = structure.parts.iter().flat_map(Part::variables).any(|at| at >= self.cube.inputs.len());
        Some(Hypothesis { name: name.to_owned(), features, link, structure: Some(Arc::new(structure)), reads_program })
    }

    /// One node, or one for each word of an input whose choices have no order.
    fn argument(&self, product: &[(usize, f64)], logarithmic: &[bool], graph: &mut Graph) -> Vec<NodeId> {
        let (first, own) = (product[0].0, self.variables[product[0].0]);
        if let Some(words) = self.cube.inputs.get(first).map(|input| input.words.len()).filter(|&words| words > 2) {
            let is_word = |word: usize| {
                let word = graph.number(word as f64);
                let equal = graph.push(Node::Compare(Comparison::Equal, own, word));
                graph.indicator(equal)
            };
            return (0..words).map(is_word).collect();
        }
        let is_logarithmic = match product {
            [_] => logarithmic[first],
            _ => product.iter().all(|factor| self.least[factor.0] > 0.0),
        };
        let factor = |&(variable, exponent): &(usize, f64)| {
            let mut node = self.variables[variable];
            if self.least[variable] > 0.0 && (is_logarithmic || exponent != 1.0) {
                // A row outside the ranges may still be asked for a guess.
                node = graph.at_least(node, 1e-3 * self.least[variable]);
            }
            if is_logarithmic {
                let logarithm = graph.unary(Unary::Ln, node);
                graph.affine(logarithm, exponent, 0.0)
            } else if exponent > 0.0 && exponent.fract() == 0.0 {
                graph.product(&vec![node; exponent as usize])
            } else {
                let exponent = graph.number(exponent);
                graph.binary(Binary::Pow, node, exponent)
            }
        };
        let factors: Vec<NodeId> = product.iter().map(factor).collect();
        vec![if is_logarithmic { graph.sum(&factors) } else { graph.product(&factors) }]
    }
}
