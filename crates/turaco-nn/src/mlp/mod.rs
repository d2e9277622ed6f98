//! A stack of dense layers.

mod predict;

use serde::{Deserialize, Serialize};

/// What follows every layer but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Relu,
    /// `x * (1/2 + 3x / (12 + x²))`, a rational likeness of SiLU. It learns as well, and needs no exponential.
    Rational,
}

impl Activation {
    /// The value and the slope at `x`.
    #[inline(always)]
    pub(crate) fn at(self, x: f64) -> (f64, f64) {
        match self {
            Self::Relu => (if x < 0.0 { 0.0 } else { x }, f64::from(x > 0.0)),
            Self::Rational => {
                let reciprocal = 1.0 / (12.0 + x * x);
                (x * (0.5 + 3.0 * x * reciprocal), 0.5 + 72.0 * x * reciprocal * reciprocal)
            }
        }
    }
}

/// `weights · x + biases`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// One row of input weights for each bias.
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
}

impl Layer {
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.outputs()
    }

    pub fn outputs(&self) -> usize {
        self.biases.len()
    }
}

/// There is at least one layer, and each has at least one output.
#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    pub activation: Activation,
    pub layers: Vec<Layer>,
}

impl Mlp {
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs()
    }
}
