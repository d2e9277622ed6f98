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
    /// Replaces sums by their activations, and writes the slopes there if asked.
    #[inline(always)]
    pub(crate) fn apply(self, values: &mut [f64], slopes: Option<&mut [f64]>) {
        // Each arm inlines loops that hold no choice.
        match self {
            Self::Relu => Self::Relu.apply_each(values, slopes),
            Self::Rational => Self::Rational.apply_each(values, slopes),
        }
    }

    #[inline(always)]
    fn apply_each(self, values: &mut [f64], slopes: Option<&mut [f64]>) {
        if let Some(slopes) = slopes {
            for (value, slope) in values.iter_mut().zip(slopes) {
                (*value, *slope) = self.at(*value);
            }
        } else {
            for value in values {
                *value = self.at(*value).0;
            }
        }
    }

    /// The value and the slope at `x`.
    #[inline(always)]
    fn at(self, x: f64) -> (f64, f64) {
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
