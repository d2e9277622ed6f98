//! A smooth surface through rough values, as nodes of a graph.

use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::{ForwardSelection, SelectionLimits, Term};

use crate::constants::{DEVIATION_TERMS, MOST_PAIRED};
use crate::gp::points;

/// A few powers and bumps of the coordinates `nodes`, picked to follow `values` at `places`, and its own values there.
/// It has fewer terms than there are `labels`, and never leaves the values' range by much.
pub(super) fn trend(
    graph: &mut Graph,
    nodes: &[NodeId],
    places: &Rows,
    values: &[f64],
    labels: usize,
) -> (NodeId, Vec<f64>) {
    let (most_centres, (low, high)) = ((labels / 2 + 2).min(DEVIATION_TERMS), extent(values.iter().copied()));
    let (mut own, mut coordinates) = (Graph::default(), Vec::new());
    for (column, input) in own.inputs(0..nodes.len()).into_iter().enumerate().take(8 * MOST_PAIRED) {
        // Each runs from -1 to 1 over the places, and stays there beyond them.
        let (low, high) = extent(places.column(column));
        if (high - low).is_normal() {
            let (scaled, one) = (own.affine(input, 2.0 / (high - low), (low + high) / (low - high)), own.number(1.0));
            let below = own.min(scaled, one);
            coordinates.push(own.at_least(below, -1.0));
        }
    }
    let (mut features, mut terms) = (Vec::new(), Vec::new());
    for (at, &u) in coordinates.iter().enumerate() {
        // The high powers follow the steep rise of the error at the edges.
        features.extend([1, 2, 3, 4, 10, 11].map(|power| own.product(&vec![u; power])));
        for &v in coordinates[..at].iter().filter(|_| coordinates.len() <= MOST_PAIRED) {
            features.extend([own.product(&[u, v]), own.product(&[u, v, u, v])]);
        }
    }
    terms.extend(
        [None]
            .into_iter()
            .chain((0..features.len()).map(Some))
            .map(|input| Term { weights: vec![1.0], ..Term::multiple_of(input) }),
    );
    let (width, first) = (coordinates.len() as f64, features.len());
    let rates = [2.5 / width.sqrt(), 2.5 * (2.4 / width).max(1.0) * 2.0 / width.sqrt()];
    let rates = rates.into_iter().filter(|_| (1..=MOST_PAIRED / 2).contains(&coordinates.len()));
    features.extend(rates.flat_map(|rate| coordinates.iter().map(|&u| own.affine(u, rate, 0.0)).collect::<Vec<_>>()));
    let at_places = Tape::new(&own, &features).run_rows(places);
    for start in (first..features.len()).step_by(coordinates.len().max(1)) {
        let (radial, count) = (start..start + coordinates.len(), places.len().min(3 * most_centres));
        let centres = radial.clone().flat_map(|column| at_places.column(column).take(count)).collect();
        terms.push(Term { radial: radial.collect(), weights: vec![1.0; count], centres, ..Term::multiple_of(None) });
    }
    let limits = SelectionLimits { rounding: 1e-2, error: 0.1, most_centres };
    let selection = ForwardSelection::new(
        KernelExpansion { terms },
        points(&at_places),
        values,
        &vec![1.0; values.len()],
        limits,
        &|| false,
    );
    // A term is kept only while it takes a fair part off the error.
    let errors = selection.errors();
    let count = errors.partition_point(|&error| error > 1.05 * errors[errors.len() - 1]);

    let mut parts = vec![own.number(0.0)];
    for term in selection.first(count).terms {
        for (centre, &weight) in term.weights.iter().enumerate() {
            let square = |(at, &input): (usize, &usize)| {
                let offset = own.affine(features[input], 1.0, -term.centres[at * term.weights.len() + centre]);
                own.binary(Binary::Mul, offset, offset)
            };
            let squares: Vec<NodeId> = term.radial.iter().enumerate().map(square).collect();
            let mut part = term.multiplier.map_or(own.number(1.0), |input| features[input]);
            if !squares.is_empty() {
                let distance = own.sum(&squares);
                let exponent = own.unary(Unary::Neg, distance);
                part = own.unary(Unary::Exp, exponent);
            }
            parts.push(own.affine(part, weight, 0.0));
        }
    }
    let (sum, ceiling) = (own.sum(&parts), own.number(high + 1.0));
    let capped = own.min(sum, ceiling);
    let surface = own.at_least(capped, low);
    (graph.substitute(&own, &[surface], nodes)[0], Tape::new(&own, &[surface]).run_rows(places).into_values())
}
