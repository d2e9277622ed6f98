//! A stack of dense layers.

use serde::{Deserialize, Serialize};

/// What follows every layer but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Relu,
    Tanh,
}

/// `weights · x + biases`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// One row of input weights for each bias.
    pub weights: Vec<f64>,
    pub biases: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    pub activation: Activation,
    pub layers: Vec<Layer>,
}
