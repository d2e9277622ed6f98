//! A network as a routine: features, body, output scale, and if asked the chain rule through all three.

use turaco_nn::kernel::Term;
use turaco_nn::{Kernel, Layer, Mlp};

use super::builder::{Builder, Style};
use super::routine::{ArrayId, Routine};
use super::units;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_model::slopes::{Slope, write_slopes};
use turaco_model::{Body, Link, Network};

/// A term with at most this many units is written out, with no table.
const FEW_UNITS: usize = 3;
/// A last layer with at most this many outputs would leave a vector empty, so it sums across the units instead.
const FEW_OUTPUTS: usize = 3;

/// One raw output, and if asked its derivative by each feature.
struct Raw {
    value: NodeId,
    by_feature: Vec<NodeId>,
}

/// Gives the outputs, and then if asked their derivatives as `[output][input]`.
pub(super) fn lower_network(network: &Network, index: usize, graph: &Graph, style: Style, gradient: bool) -> Routine {
    let (mut builder, prefix, width) = (Builder::new(style), format!("network{index}"), style.inputs.len());
    let features = builder.copy(graph, &network.inputs);
    let raws = match &network.body {
        Body::Mlp(mlp) => lower_mlp(&mut builder, mlp, &features, &prefix, gradient),
        Body::Kernel(kernel) => vec![lower_kernel(&mut builder, kernel, &features, &prefix, gradient)],
    };
    let slopes = slopes_of(&mut builder, &features, 0..if gradient { width } else { 0 });
    let (mut outputs, mut gradients) = (Vec::new(), Vec::new());
    for (raw, scale) in raws.iter().zip(&network.outputs) {
        let (offset, factor) = (builder.number(scale.offset), builder.number(scale.scale));
        let scaled = builder.multiply(factor, raw.value);
        let u = builder.add(offset, scaled);
        let grown = builder.graph.unary(Unary::Exp, u);
        let y = match scale.link {
            Link::Identity => u,
            Link::Exp => grown,
            Link::NegativeExp => builder.graph.unary(Unary::Neg, grown),
        };
        outputs.push(y);
        if gradient {
            let factor = if scale.link == Link::Identity { factor } else { builder.multiply(factor, y) };
            let mut sums = vec![builder.number(0.0); width];
            for slope in &slopes {
                let part = builder.multiply(raw.by_feature[slope.root], slope.node);
                sums[slope.column] = builder.add(sums[slope.column], part);
            }
            for sum in sums {
                gradients.push(if builder.graph.constant(sum) == Some(0.0) {
                    sum
                } else {
                    builder.multiply(factor, sum)
                });
            }
        }
    }
    builder.finish(&[outputs, gradients].concat())
}

pub(super) fn slopes_of(builder: &mut Builder, roots: &[NodeId], reads: impl IntoIterator<Item = usize>) -> Vec<Slope> {
    write_slopes(&Tape::new(&builder.graph, roots), reads, &mut builder.graph)
}

/// The derivative of a value by one element of an array.
fn slope_by(builder: &mut Builder, value: NodeId, element: NodeId) -> NodeId {
    let Node::Input(read) = builder.graph.node(element) else { unreachable!("an element is a read") };
    let slope = slopes_of(builder, &[value], [read as usize]).pop();
    slope.map_or_else(|| builder.number(0.0), |slope| slope.node)
}

fn lower_kernel(builder: &mut Builder, kernel: &Kernel, features: &[NodeId], prefix: &str, gradient: bool) -> Raw {
    let zero = builder.number(0.0);
    let mut raw = Raw { value: zero, by_feature: vec![zero; features.len()] };
    let stored = (!features.is_empty() && !kernel.terms.is_empty()).then(|| builder.fill("f", features));
    let features = stored.map(|stored| builder.elements(stored)).unwrap_or_default();
    for (index, term) in kernel.terms.iter().enumerate() {
        let mut varied: Vec<usize> = term.powers.iter().map(|power| power.input).chain(term.radial.clone()).collect();
        varied.retain(|_| gradient);
        varied.sort_unstable();
        varied.dedup();
        let sums = sum_units(builder, term, &features, &varied, (prefix, index));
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

/// The sum of a term's units, and then its derivative by each of the `varied` features.
fn sum_units(
    builder: &mut Builder,
    term: &Term,
    features: &[NodeId],
    varied: &[usize],
    (prefix, index): (&str, usize),
) -> Vec<NodeId> {
    let respond = |builder: &mut Builder, weight: NodeId, centres: Vec<NodeId>| {
        let value = unit_response(builder, term, features, weight, &centres);
        let slopes = varied.iter().map(|&input| slope_by(builder, value, features[input]));
        [value].into_iter().chain(slopes).collect::<Vec<_>>()
    };
    let (units, rows) = (term.weights.len(), term.powers.len() + term.radial.len());
    if units <= FEW_UNITS || rows == 0 {
        let mut sums = vec![builder.number(0.0); 1 + varied.len()];
        for unit in 0..units {
            let centres = (0..rows).map(|row| builder.number(term.centres[row * units + unit])).collect();
            let weight = builder.number(term.weights[unit]);
            let values = respond(builder, weight, centres);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = builder.add(*sum, value));
        }
        return sums;
    }
    let padded = builder.style.padded(units);
    let pad = |values: &[f64]| values.chunks(units).flat_map(|row| pad(row, padded)).collect();
    let weights = builder.table(format!("{prefix}_term{index}_weights"), pad(&term.weights));
    let centres = builder.table(format!("{prefix}_term{index}_centres"), pad(&term.centres));
    let centres = (0..rows).map(|row| builder.by_unit(centres, row * padded)).collect();
    let weight = builder.by_unit(weights, 0);
    let values = respond(builder, weight, centres);
    builder.sum(&format!("term{index}"), padded, &values)
}

fn unit_response(
    builder: &mut Builder,
    term: &Term,
    features: &[NodeId],
    weight: NodeId,
    centres: &[NodeId],
) -> NodeId {
    let mut product = weight;
    for (power, &centre) in term.powers.iter().zip(centres) {
        let slanted = builder.multiply(features[power.input], centre);
        let factor = units::with(&mut builder.graph, 1.0, Binary::Add, slanted);
        let factor = units::power(&mut builder.graph, factor, power.degree);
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
    let response = units::profile(&mut builder.graph, term.profile, squares);
    builder.multiply(product, response)
}

fn lower_mlp(builder: &mut Builder, mlp: &Mlp, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
    if features.is_empty() {
        let mut values = vec![0.0; mlp.outputs()];
        mlp.predict(&[], &mut values);
        return values.into_iter().map(|value| Raw { value: builder.number(value), by_feature: Vec::new() }).collect();
    }
    let hidden = mlp.layers.len() - 1;
    let across_units = builder.style.has_loops() && mlp.outputs() <= FEW_OUTPUTS && hidden > 0;
    let mut layers = mlp.layers.clone();
    if across_units {
        widen_last_hidden(&mut layers, builder.style);
    }
    let (last, name) = (&layers[hidden], |layer: usize, part: &str| format!("{prefix}_layer{layer}_{part}"));
    let dense = |builder: &mut Builder, index: usize, source: ArrayId| {
        let weights = builder.table(name(index, "weights"), by_input(&layers[index]));
        let biases = builder.table(name(index, "biases"), layers[index].biases.clone());
        builder.dense(&format!("z{index}"), source, weights, Some(biases))
    };
    let by_output = |builder: &mut Builder, index| builder.table(name(index, "rows"), layers[index].weights.clone());

    let (mut values, mut slopes) = (builder.fill("f", features), Vec::new());
    for (index, layer) in layers[..hidden].iter().enumerate() {
        let sums = dense(builder, index, values);
        let z = builder.by_unit(sums, 0);
        let value = units::activation(&mut builder.graph, mlp.activation, z);
        let mut named = vec![(format!("h{index}"), value)];
        named.extend(gradient.then(|| (format!("slope{index}"), slope_by(builder, value, z))));
        let arrays = builder.map(layer.outputs(), &named);
        values = arrays[0];
        slopes.extend(arrays.get(1).copied());
    }
    let outputs: Vec<NodeId> = if across_units {
        let (rows, unit) = (by_output(builder, hidden), builder.by_unit(values, 0));
        let weights: Vec<NodeId> = (0..last.outputs()).map(|row| builder.by_unit(rows, row * last.inputs())).collect();
        let products: Vec<NodeId> = weights.into_iter().map(|weight| builder.multiply(weight, unit)).collect();
        let sums = builder.sum("total", last.inputs(), &products).into_iter().zip(&last.biases);
        sums.map(|(sum, &bias)| units::with(&mut builder.graph, bias, Binary::Add, sum)).collect()
    } else {
        let sums = dense(builder, hidden, values);
        builder.elements(sums)
    };

    let backward = |builder: &mut Builder, output: usize| {
        if hidden == 0 {
            return last.weights[output * last.inputs()..][..last.inputs()]
                .iter()
                .map(|&w| builder.number(w))
                .collect();
        }
        let (mut source, mut offset) = (by_output(builder, hidden), output * last.inputs());
        for index in (0..hidden).rev() {
            let (by_value, slope) = (builder.by_unit(source, offset), builder.by_unit(slopes[index], 0));
            let by_sum = builder.multiply(by_value, slope);
            let by_sum = builder.map(layers[index].outputs(), &[(format!("y{output}_by_z{index}"), by_sum)])[0];
            let rows = by_output(builder, index);
            (source, offset) = (builder.dense(&format!("y{output}_by_in{index}"), by_sum, rows, None), 0);
        }
        builder.elements(source)
    };
    let raw =
        |(output, value)| Raw { value, by_feature: if gradient { backward(builder, output) } else { Vec::new() } };
    outputs.into_iter().enumerate().map(raw).collect()
}

/// Adds units with no weights, until they fill whole groups of lanes.
fn widen_last_hidden(layers: &mut [Layer], style: Style) {
    let [.., hidden, last] = layers else { return };
    let (units, padded) = (hidden.outputs(), style.padded(hidden.outputs()));
    hidden.weights.resize(padded * hidden.inputs(), 0.0);
    hidden.biases.resize(padded, 0.0);
    last.weights = last.weights.chunks(units).flat_map(|row| pad(row, padded)).collect();
}

fn pad(row: &[f64], len: usize) -> impl Iterator<Item = f64> {
    row.iter().copied().chain(std::iter::repeat(0.0)).take(len)
}

/// The weights with one row for each input, so that the loop over a row is a loop over units.
fn by_input(layer: &Layer) -> Vec<f64> {
    (0..layer.inputs()).flat_map(|input| layer.weights[input..].iter().copied().step_by(layer.inputs())).collect()
}
