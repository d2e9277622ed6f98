//! Dense networks: a stack of layers with one activation between them.

use serde::{Deserialize, Serialize};
use turaco_core::Result;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId};
use turaco_nn::{Activation, Layer, Mlp};

use super::{Family, Raw};
use crate::corrupt::{finite, require};
use crate::routine::{ArrayId, Builder, pad, power, with};
use crate::tensors::{TensorReader, TensorWriter};

/// A last layer with at most this many outputs would leave a vector empty, so it sums across the units instead.
const FEW_OUTPUTS: usize = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    activation: Activation,
    layers: usize,
}

impl Family for Mlp {
    type Header = Header;

    fn features(&self) -> usize {
        self.inputs()
    }

    fn check(&self, features: usize) -> Result<usize> {
        require!(!self.layers.is_empty(), "a network has no layers");
        let mut width = features;
        for layer in &self.layers {
            let fits = !layer.biases.is_empty() && layer.weights.len() == layer.biases.len() * width;
            require!(fits, "a layer's weights do not match its width");
            require!(finite(&layer.weights) && finite(&layer.biases), "a weight is not finite");
            width = layer.biases.len();
        }
        Ok(width)
    }

    fn save(&self, prefix: &str, tensors: &mut TensorWriter) -> Header {
        for (index, Layer { weights, biases }) in self.layers.iter().enumerate() {
            let units = biases.len();
            tensors.array(format!("{prefix}.layer.{index}.weights"), weights, &[units, weights.len() / units]);
            tensors.array(format!("{prefix}.layer.{index}.biases"), biases, &[units]);
        }
        Header { activation: self.activation, layers: self.layers.len() }
    }

    fn load(Header { activation, layers }: Header, prefix: &str, tensors: &TensorReader) -> Result<Self> {
        let layers = (0..layers).map(|index| {
            let read = |part: &str| tensors.array(&format!("{prefix}.layer.{index}.{part}"));
            Ok(Layer { weights: read("weights")?, biases: read("biases")? })
        });
        Ok(Self { activation, layers: layers.collect::<Result<_>>()? })
    }

    fn describe(&self) -> String {
        let widths: Vec<String> = self.layers.iter().map(|layer| layer.outputs().to_string()).collect();
        format!("A network of dense layers, with widths {}-{}.", self.inputs(), widths.join("-"))
    }

    fn lower(&self, builder: &mut Builder, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
        lower_layers(builder, self, features, prefix, gradient)
    }

    fn values(&self, features: &[f64], outputs: &mut [f64]) {
        self.predict(features, outputs);
    }

    fn gradients(&self, features: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.gradient(features, outputs, gradients);
    }
}

fn lower_layers(builder: &mut Builder, mlp: &Mlp, features: &[NodeId], prefix: &str, gradient: bool) -> Vec<Raw> {
    if features.is_empty() {
        let mut values = vec![0.0; mlp.outputs()];
        mlp.predict(&[], &mut values);
        return values.into_iter().map(|value| Raw { value: builder.number(value), by_feature: Vec::new() }).collect();
    }
    let hidden = mlp.layers.len() - 1;
    let across_units = builder.style.has_loops() && mlp.outputs() <= FEW_OUTPUTS && hidden > 0;
    let mut layers = mlp.layers.clone();
    if across_units {
        widen_last_hidden(&mut layers, builder);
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
        let value = activation(&mut builder.graph, mlp.activation, z);
        let mut named = vec![(format!("h{index}"), value)];
        named.extend(gradient.then(|| (format!("slope{index}"), builder.slope_by(value, z))));
        let arrays = builder.map(layer.outputs(), &named);
        values = arrays[0];
        slopes.extend(arrays.get(1).copied());
    }
    let outputs: Vec<NodeId> = if across_units {
        let (rows, unit) = (by_output(builder, hidden), builder.by_unit(values, 0));
        let weights: Vec<NodeId> = (0..last.outputs()).map(|row| builder.by_unit(rows, row * last.inputs())).collect();
        let products: Vec<NodeId> = weights.into_iter().map(|weight| builder.multiply(weight, unit)).collect();
        let sums = builder.sum("total", last.inputs(), &products).into_iter().zip(&last.biases);
        sums.map(|(sum, &bias)| with(&mut builder.graph, bias, Binary::Add, sum)).collect()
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
fn widen_last_hidden(layers: &mut [Layer], builder: &Builder) {
    let [.., hidden, last] = layers else { return };
    let (units, padded) = (hidden.outputs(), builder.padded(hidden.outputs()));
    hidden.weights.resize(padded * hidden.inputs(), 0.0);
    hidden.biases.resize(padded, 0.0);
    last.weights = last.weights.chunks(units).flat_map(|row| pad(row, padded)).collect();
}

/// The weights with one row for each input, so that the loop over a row is a loop over units.
fn by_input(layer: &Layer) -> Vec<f64> {
    (0..layer.inputs()).flat_map(|input| layer.weights[input..].iter().copied().step_by(layer.inputs())).collect()
}

fn activation(graph: &mut Graph, activation: Activation, z: NodeId) -> NodeId {
    match activation {
        Activation::Relu => {
            let zero = graph.number(0.0);
            let off = graph.push(Node::Compare(Comparison::LessEqual, z, zero));
            graph.push(Node::Select(off, zero, z))
        }
        Activation::Rational => {
            let (square, over) = (power(graph, z, 2), with(graph, 3.0, Binary::Mul, z));
            let under = with(graph, 12.0, Binary::Add, square);
            let ratio = graph.binary(Binary::Div, over, under);
            let gate = with(graph, 0.5, Binary::Add, ratio);
            graph.binary(Binary::Mul, z, gate)
        }
    }
}
