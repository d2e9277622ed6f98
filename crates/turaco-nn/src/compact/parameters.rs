//! A network's parameters as one vector, which is how the optimisers see them: for each layer, for each unit, its
//! weights and then its bias.

use std::ops::Range;

use faer::MatRef;
use rand::RngExt;

use crate::training::Generator;
use crate::{Activation, Layer, Mlp};

impl Mlp {
    /// Each unit starts out bending somewhere among the rows, and the outputs start near zero.
    pub(super) fn random(widths: &[usize], random: &mut Generator) -> Self {
        let layers = widths.windows(2).enumerate().map(|(index, pair)| {
            let gain = if index + 2 == widths.len() { 0.1 } else { 1.5 };
            let mut layer = Layer { weights: Vec::new(), biases: Vec::new() };
            for _ in 0..pair[1] {
                let weights = (0..pair[0]).map(|_| gain * random.random_range(-1.0..1.0) / (pair[0] as f64).sqrt());
                layer.weights.extend(weights);
                layer.biases.push(gain * 0.5 * random.random_range(-1.0..1.0));
            }
            layer
        });
        Self { activation: Activation::Rational, layers: layers.collect() }
    }

    /// The numbers of inputs, of units in each hidden layer, and of outputs.
    pub fn widths(&self) -> Vec<usize> {
        std::iter::once(self.inputs()).chain(self.layers.iter().map(Layer::outputs)).collect()
    }

    pub(super) fn parameters(&self) -> Vec<f64> {
        let units = self.layers.iter().flat_map(|layer| layer.weights.chunks(layer.inputs()).zip(&layer.biases));
        units.flat_map(|(weights, bias)| weights.iter().chain([bias])).copied().collect()
    }

    /// Where a layer lies among the parameters.
    pub(super) fn span(&self, layer: usize) -> Range<usize> {
        let count = |layers: &[Layer]| layers.iter().map(|layer| layer.weights.len() + layer.biases.len()).sum();
        count(&self.layers[..layer])..count(&self.layers[..=layer])
    }

    pub(super) fn parameter_count(&self) -> usize {
        self.span(self.layers.len() - 1).end
    }

    /// The network at `parameters + factor * step`.
    pub(super) fn moved(&self, factor: f64, step: &[f64]) -> Self {
        let (mut moved, mut step) = (self.clone(), step.iter().map(|step| factor * step));
        moved.layers.iter_mut().for_each(|layer| layer.add(&mut step));
        moved
    }
}

impl Layer {
    /// The weights, with a column for each unit.
    pub(super) fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.weights, self.inputs(), self.outputs())
    }

    /// Adds the next of `steps` to each parameter.
    pub(super) fn add(&mut self, steps: impl Iterator<Item = f64>) {
        let inputs = self.inputs();
        let units = self.weights.chunks_mut(inputs).zip(&mut self.biases);
        let parameters = units.flat_map(|(weights, bias)| weights.iter_mut().chain([bias]));
        parameters.zip(steps).for_each(|(parameter, step)| *parameter += step);
    }
}

/// The weights and biases of a network with these numbers of inputs, hidden units and outputs.
pub fn count_weights(widths: &[usize]) -> usize {
    widths.windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum()
}
