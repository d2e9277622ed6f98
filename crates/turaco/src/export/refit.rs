//! A closed-form network solved again, on its own answers, so that its weights do not cancel.
//!
//! The new network keeps the teacher's terms, and with them all that the program's shape gave it. Weights cancel where
//! units are far wider than the rows are spread, so the new units are narrower.

use rustc_hash::FxHashMap;
use turaco_nn::Kernel;
use turaco_nn::kernel::{Points, Power, Profile, Selection, Term};

use super::student::Student;
use super::units::with;
use crate::Rows;
use crate::eval::Tape;
use crate::graph::{Binary, Graph};
use crate::model::slopes::Writer;
use crate::model::{Body, Network};

/// The least that a radial input spreads on either side of its middle, in widths of a unit. Each is tried in turn.
pub(super) const SPREADS: [f64; 3] = [0.4, 0.15, 0.9];
/// A unit's relative error in f32, with room for the rounding of the sums and for a GPU's `exp`.
const ROUNDING: f64 = 1e-6;
const OFFERED_UNITS: usize = 1500;
const MOST_UNITS: usize = 700;

/// `goal` is a root-mean-square error in the user's units.
pub(super) fn refit(
    teacher: &Network,
    kernel: &Kernel,
    graph: &Graph,
    inputs: &Rows,
    spread: f64,
    goal: f64,
) -> Student {
    let tape = Tape::new(graph, &teacher.inputs);
    let (features, mut targets) = (tape.run_rows(inputs), vec![0.0; inputs.len()]);
    kernel.predict(features.values(), &mut targets);
    let emphasis: Vec<f64> = targets.iter().map(|&raw| teacher.outputs[0].apply(raw).1.abs() / goal).collect();

    let mut graph = Graph::default();
    let (mut nodes, mut terms, mut stretched) =
        (tape.run(&mut Writer(&mut graph)), kernel.terms.clone(), FxHashMap::default());
    for input in terms.iter_mut().flat_map(|term| &mut term.radial) {
        *input = *stretched.entry(*input).or_insert_with_key(|&input| {
            let (low, high) =
                features.column(input).fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
            let gain = if low < high { (2.0 * spread / (high - low)).hypot(1.0) } else { 1.0 };
            nodes.push(with(&mut graph, gain, Binary::Mul, nodes[input]));
            nodes.len() - 1
        });
    }
    let features = Tape::new(&graph, &nodes).run_rows(inputs);
    let points = Points { values: features.values(), width: features.width(), count: features.len() };
    let selection = Selection { rounding: ROUNDING, goal: 1.0, most_units: MOST_UNITS };
    let mut kernel = offer(&terms, &features).select_units(points, &targets, &emphasis, selection);

    // Only the features that the chosen terms read are computed.
    let mut inputs = Vec::new();
    for Term { multiplier, powers, radial, .. } in &mut kernel.terms {
        for input in powers.iter_mut().map(|power| &mut power.input).chain(radial).chain(multiplier) {
            let node = nodes[*input];
            *input = inputs.iter().position(|&known| known == node).unwrap_or(inputs.len());
            inputs.extend((*input == inputs.len()).then_some(node));
        }
    }
    Student { graph, network: Network { inputs, body: Body::Kernel(kernel), outputs: teacher.outputs.clone() } }
}

/// A constant, and for each term units at some of the rows where it acts.
fn offer(terms: &[Term], features: &Rows) -> Kernel {
    let share = OFFERED_UNITS / terms.iter().filter(|term| !term.radial.is_empty()).count().max(1);
    let (powers, radial, centres) = (Vec::new(), Vec::new(), Vec::new());
    let constant = Term { multiplier: None, powers, radial, profile: Profile::Gaussian, weights: vec![1.0], centres };
    let offered = |term: &Term| {
        let coefficients =
            term.powers.iter().fold(1usize, |count, Power { degree, .. }| count.saturating_mul(*degree as usize + 1));
        // A curve in few inputs needs few units for each coefficient.
        let useful = coefficients.saturating_mul(32usize.saturating_pow(term.radial.len() as u32));
        let count = if useful == 1 { 1 } else { useful.saturating_mul(2).min(share.max(8)) };
        let rows = features.iter().filter(|row| term.multiplier.is_none_or(|input| row[input] != 0.0)).take(count);
        let columns = term.powers.iter().map(|power| power.input).chain(term.radial.iter().copied());
        let centres = columns.flat_map(|input| rows.clone().map(move |row| row[input])).collect();
        Term { weights: vec![1.0; rows.count()], centres, ..term.clone() }
    };
    Kernel { terms: terms.iter().map(offered).filter(|term| !term.weights.is_empty()).chain([constant]).collect() }
}
