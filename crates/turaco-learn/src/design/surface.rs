//! A surface that parts two classes of rows: the zero set of a polynomial, with a posterior over its coefficients.

use std::sync::Arc;

use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, NodeId};
use turaco_core::sort::Arrange;
use turaco_nn::classifier::Classifier;
use turaco_nn::linalg::dot;

use super::Cube;
use crate::constants::{SURFACE_DEGREES, SURFACE_TERMS};

/// The functions of a row that a surface's polynomial sums, each scaled by the size that is expected of it.
struct Basis {
    graph: Graph,
    nodes: Vec<NodeId>,
    tape: Tape,
    /// The inputs that it reads, in the order of its linear terms.
    inputs: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Surface {
    basis: Arc<Basis>,
    pub classifier: Classifier,
    /// The log probability of the classes, less a price for the choice of basis.
    pub evidence: f64,
}

/// A number whose sign is one of a program's conditions, scaled to about one.
pub(crate) type Margin<'a> = (&'a Graph, NodeId);

impl Basis {
    fn new(graph: Graph, nodes: Vec<NodeId>, inputs: &[usize]) -> Self {
        Self { tape: Tape::new(&graph, &nodes), graph, nodes, inputs: inputs.to_vec() }
    }

    /// Each degree is expected to be `decay` times the one before. Nothing if the terms would be too many.
    fn polynomial(cube: &Cube, inputs: &[usize], (degree, decay): (usize, f64)) -> Option<Self> {
        let count = (1..=degree).fold(1, |count: usize, order| count.saturating_mul(inputs.len() + order) / order);
        if count > SURFACE_TERMS && degree > 1 {
            return None;
        }
        let mut graph = Graph::default();
        let (places, one) = (cube.nodes(&mut graph), graph.number(1.0));
        // Each monomial comes with its last factor, so that it is made only once.
        let (mut nodes, mut last) = (vec![one], vec![(one, 0)]);
        for order in 0..degree {
            let factors = last.iter().flat_map(|&(node, first)| (first..inputs.len()).map(move |at| (node, at)));
            last = factors.map(|(node, at)| (graph.product(&[node, places[inputs[at]]]), at)).collect();
            nodes.extend(last.iter().map(|&(node, _)| graph.affine(node, decay.powi(order as i32), 0.0)));
        }
        Some(Self::new(graph, nodes, inputs))
    }

    /// The program's border, a little shifted, and tilted along `inputs`.
    fn near(cube: &Cube, (own, margin): Margin, inputs: &[usize]) -> Self {
        let mut graph = Graph::default();
        let (places, mut nodes) = (cube.nodes(&mut graph), vec![graph.number(0.1)]);
        nodes.extend(inputs.iter().map(|&input| graph.affine(places[input], 0.05, 0.0)));
        nodes.extend(graph.import(own, &[margin]));
        Self::new(graph, nodes, inputs)
    }
}

impl Surface {
    /// The likeliest surface for rows that have these chances of lying on its positive side. It tries plainer ones
    /// first, and goes on while they gain.
    pub fn fit(cube: &Cube, margins: &[Margin], rows: &Rows, chances: &[f64]) -> Option<Self> {
        let solve = |basis: Basis, price: f64| {
            let features = basis.tape.run_rows(rows);
            let classifier =
                features.values().iter().all(|x| x.is_finite()).then(|| Classifier::new(&features, chances))??;
            Some(Self { evidence: classifier.evidence - price, basis: Arc::new(basis), classifier })
        };
        let likeliest = |all: Vec<Self>| all.into_iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence));
        let all: Vec<usize> = (0..cube.inputs.len()).filter(|&input| cube.varies(input)).collect();
        let mut found = Vec::new();
        for cube in [Some(cube.clone()), cube.logarithmic()].into_iter().flatten() {
            let Some(plane) = Basis::polynomial(&cube, &all, (1, 1.0)).and_then(|basis| solve(basis, 0.0)) else {
                continue;
            };
            // A closed border hardly tilts the plane, so the inputs are ranked by a quadric where there is room for one.
            let quadric = Basis::polynomial(&cube, &all, SURFACE_DEGREES[0]).and_then(|basis| solve(basis, 0.0));
            found.extend([Some(plane), quadric].into_iter().flatten());
            let Some(ranked) = likeliest(found.clone()).map(|best| best.ranked_inputs(rows, &all)) else { continue };
            for count in (1..all.len().min(5)).chain([all.len()]) {
                let (inputs, mut best) = (&ranked[..count], f64::NEG_INFINITY);
                let price = (count.min(all.len() - count) as f64) * (all.len() as f64).ln();
                let shapes =
                    [(1, 1.0)].into_iter().chain(SURFACE_DEGREES).take(if count == 1 { 2 } else { usize::MAX });
                for shape in shapes.skip(if count == all.len() { 2 } else { 0 }) {
                    let Some(own) = Basis::polynomial(&cube, inputs, shape).and_then(|basis| solve(basis, price))
                    else {
                        break;
                    };
                    let leader = found.iter().map(|it: &Self| it.evidence).fold(f64::NEG_INFINITY, f64::max);
                    let is_spent =
                        shape.0 > 1 && (own.evidence < best - 1.0 || own.evidence < leader - 12.0 && count < all.len());
                    best = best.max(own.evidence);
                    found.push(own);
                    if is_spent {
                        break;
                    }
                }
            }
        }
        let moved = margins.iter().flat_map(|&margin| [&[][..], &all].map(|inputs| Basis::near(cube, margin, inputs)));
        found.extend(moved.filter_map(|basis| solve(basis, 0.0)));
        likeliest(found)
    }

    /// The same polynomial's terms, for other rows or chances.
    pub fn refit(&self, rows: &Rows, chances: &[f64]) -> Option<Self> {
        let classifier = Classifier::new(&self.features(rows), chances)?;
        Some(Self {
            evidence: classifier.evidence + self.evidence - self.classifier.evidence,
            classifier,
            basis: self.basis.clone(),
        })
    }

    /// Some inputs, by how much the polynomial changes with each, the most first.
    fn ranked_inputs(&self, rows: &Rows, inputs: &[usize]) -> Vec<usize> {
        let (rows, mut ranked) = (rows.select(0..rows.len().min(64)), inputs.to_vec());
        let (base, mut changes) = (self.values(&rows), vec![0.0; rows.width()]);
        for &input in &ranked {
            let mut swapped = rows.clone();
            (0..rows.len()).for_each(|row| swapped.row_mut(row)[input] = rows.row((row + 1) % rows.len())[input]);
            changes[input] = self.values(&swapped).iter().zip(&base).map(|(new, old)| (new - old).abs()).sum();
        }
        ranked.arrange_by(|&a, &b| changes[b].total_cmp(&changes[a]));
        ranked
    }

    /// The inputs that its polynomial reads.
    pub fn inputs(&self) -> &[usize] {
        &self.basis.inputs
    }

    pub fn features(&self, rows: &Rows) -> Rows {
        self.basis.tape.run_rows(rows)
    }

    /// Whether each row lies on the positive side.
    pub fn sides(&self, rows: &Rows) -> Vec<bool> {
        self.values(rows).into_iter().map(|value| value > 0.0).collect()
    }

    /// The polynomial at each row.
    pub fn values(&self, rows: &Rows) -> Vec<f64> {
        self.features(rows).iter().map(|features| dot(features, &self.classifier.weights)).collect()
    }

    /// The posterior deviation of that, without the doubt about the polynomial's overall scale, which moves no border.
    pub fn deviations(&self, rows: &Rows) -> Vec<f64> {
        let (mut features, mean) = (self.features(rows), &self.classifier.weights);
        for row in 0..features.len() {
            let along = dot(features.row(row), mean) / dot(mean, mean);
            features.row_mut(row).iter_mut().zip(mean).for_each(|(feature, weight)| *feature -= along * weight);
        }
        self.classifier.spreads(&features).iter().map(|spread| dot(spread, spread).sqrt()).collect()
    }

    /// The row on each segment at which the polynomial with some `weights` is zero, by bisection. The segments run
    /// between places, from the negative side to the positive.
    pub fn crossings<'a>(&self, cube: &Cube, starts: Rows, ends: Rows, weights: impl Fn(usize) -> &'a [f64]) -> Rows {
        let is_past = |rows: &Rows| {
            self.features(rows).iter().enumerate().map(|(row, own)| dot(own, weights(row)) > 0.0).collect()
        };
        cube.rows(&cube.bisect((starts, ends), 26, is_past))
    }

    /// [`Self::values`] as a node.
    pub fn node(&self, graph: &mut Graph) -> NodeId {
        let terms = graph.import(&self.basis.graph, &self.basis.nodes).into_iter().zip(&self.classifier.weights);
        let terms: Vec<NodeId> = terms.map(|(node, &weight)| graph.affine(node, weight, 0.0)).collect();
        graph.sum(&terms)
    }

    /// A node that holds on the positive side.
    pub fn condition(&self, graph: &mut Graph) -> NodeId {
        let (zero, value) = (graph.number(0.0), self.node(graph));
        graph.less(zero, value)
    }
}
