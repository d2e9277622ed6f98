//! A network that has been trained, but not yet placed in a model.

use turaco_nn::{Activation, Layer, Mlp};

use super::scaling::Scaling;
use crate::{PortableNetwork, StandIn};
use turaco_core::Rows;
use turaco_core::graph::{Graph, NodeId};
use turaco_model::{Answer, Body, Network};

/// A dense network with the scaling of its features and outputs.
#[derive(Clone, Debug)]
pub struct DenseNetwork {
    scaling: Scaling,
    mlp: Mlp,
    /// Each output's mean absolute error on held-out labels, in the user's units, where that was measured.
    pub errors: Option<Vec<f64>>,
}

impl DenseNetwork {
    /// `mlp` gives the learnt outputs alone. The constant ones get rows of zeros.
    pub(super) fn new(scaling: Scaling, mut mlp: Mlp) -> Self {
        let last = mlp.layers.last_mut().expect("a network has a layer");
        let (width, outputs) = (last.inputs(), scaling.outputs.len());
        let mut whole = Layer { weights: vec![0.0; outputs * width], biases: vec![0.0; outputs] };
        for (row, (output, _)) in scaling.learnt().enumerate() {
            whole.weights[output * width..][..width].copy_from_slice(&last.weights[row * width..][..width]);
            whole.biases[output] = last.biases[row];
        }
        *last = whole;
        Self { scaling, mlp, errors: None }
    }

    /// Answers with each output's mean.
    pub(super) fn flat(mut scaling: Scaling) -> Self {
        scaling.drop_inputs();
        let layer = Layer { weights: Vec::new(), biases: vec![0.0; scaling.outputs.len()] };
        Self { scaling, mlp: Mlp { activation: Activation::Relu, layers: vec![layer] }, errors: None }
    }

    /// Writes the scaling of `features` into their graph, and gives the network that reads it.
    pub fn network(&self, graph: &mut Graph, features: &[NodeId]) -> Network {
        let (body, outputs) = (Body::Mlp(self.mlp.clone()), self.scaling.outputs.clone());
        Network { inputs: self.scaling.write(graph, features), body, outputs }
    }

    /// The network over `features`, which are nodes of `graph`. Outputs that never varied become constants.
    pub(crate) fn stand_in(&self, mut graph: Graph, features: &[NodeId]) -> StandIn {
        let mut stand_in = StandIn::from(PortableNetwork { network: self.network(&mut graph, features), graph });
        for (output, answer) in stand_in.answers.iter_mut().enumerate() {
            *answer = self.constant(output).map_or(*answer, Answer::Constant);
        }
        stand_in
    }

    /// A few words for a fit's summary.
    pub(crate) fn describe(&self, learner: &str) -> String {
        let widths: Vec<String> = self.widths().iter().map(usize::to_string).collect();
        match widths.len() {
            _ if self.scaling.learnt().next().is_none() => "constant".to_owned(),
            0 => format!("{learner}: no hidden layer"),
            _ => format!("{learner}: {} units", widths.join(" + ")),
        }
    }

    /// One row of outputs in the user's units for each row of features.
    pub fn predict(&self, features: &Rows) -> Rows {
        let mut outputs = Rows::filled(features.len(), self.scaling.outputs.len(), 0.0);
        self.mlp.predict(self.scaling.inputs(features).values(), outputs.values_mut());
        for (value, output) in outputs.values_mut().iter_mut().zip(self.scaling.outputs.iter().cycle()) {
            *value = output.apply(*value).0;
        }
        outputs
    }

    /// The value of an output that was the same in every label.
    pub fn constant(&self, output: usize) -> Option<f64> {
        let output = self.scaling.outputs[output];
        (output.scale == 0.0).then(|| output.apply(0.0).0)
    }

    /// The number of units in each hidden layer.
    pub fn widths(&self) -> Vec<usize> {
        self.mlp.layers[1..].iter().map(Layer::inputs).collect()
    }
}
