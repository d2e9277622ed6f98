//! A network's weights as one vector, which is how the optimisers see them.

use std::ops::Range;

use faer::MatRef;
use rand::RngExt;

use super::ACTIVATION;
use crate::training::Generator;
use crate::{Layer, Mlp};

#[derive(Clone, Debug)]
pub(super) struct Net {
    /// The inputs, each hidden layer, and the outputs.
    pub widths: Vec<usize>,
    /// For each layer, for each unit, its weights and then its bias.
    pub weights: Vec<f64>,
}

impl Net {
    /// Each unit starts out bending somewhere among the rows, and the outputs start near zero.
    pub fn random(widths: Vec<usize>, random: &mut Generator) -> Self {
        let mut weights = Vec::with_capacity(count_weights(&widths));
        for (layer, pair) in widths.windows(2).enumerate() {
            let gain = if layer + 2 == widths.len() { 0.1 } else { 1.5 };
            for _ in 0..pair[1] {
                weights.extend((0..pair[0]).map(|_| gain * random.random_range(-1.0..1.0) / (pair[0] as f64).sqrt()));
                weights.push(gain * 0.5 * random.random_range(-1.0..1.0));
            }
        }
        Self { widths, weights }
    }

    pub fn layers(&self) -> usize {
        self.widths.len() - 1
    }

    /// Where a layer lies among the weights.
    pub fn span(&self, layer: usize) -> Range<usize> {
        count_weights(&self.widths[..=layer])..count_weights(&self.widths[..=layer + 1])
    }

    /// A layer with a column for each unit.
    pub fn matrix(&self, layer: usize) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.weights[self.span(layer)], self.widths[layer] + 1, self.widths[layer + 1])
    }

    /// The network at `weights + factor * step`.
    pub fn moved(&self, factor: f64, step: &[f64]) -> Self {
        let weights = self.weights.iter().zip(step).map(|(weight, step)| weight + factor * step).collect();
        Self { widths: self.widths.clone(), weights }
    }

    pub fn to_mlp(&self) -> Mlp {
        let layer = |layer: usize| {
            let (inputs, units) = (self.widths[layer], self.weights[self.span(layer)].chunks(self.widths[layer] + 1));
            let weights = units.clone().flat_map(|unit| &unit[..inputs]).copied().collect();
            Layer { weights, biases: units.map(|unit| unit[inputs]).collect() }
        };
        Mlp { activation: ACTIVATION, layers: (0..self.layers()).map(layer).collect() }
    }
}

/// The weights and biases of a network with these numbers of inputs, hidden units and outputs.
pub fn count_weights(widths: &[usize]) -> usize {
    widths.windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum()
}
