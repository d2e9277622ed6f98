//! One wide hidden layer whose output weights are solved in closed form.

use serde::{Deserialize, Serialize};

/// How a unit's response falls with the squared distance `s` from its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// `exp(-s)`, for smooth functions.
    Gaussian,
    /// `(1 + r + s / 3) * exp(-r)` with `r = sqrt(s)`, for functions with kinks.
    Matern,
}

/// A factor `(1 + x[input] * c)^degree`, where `c` belongs to the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Power {
    pub input: usize,
    pub degree: u32,
}

/// `x[multiplier] * Σ_unit weight * Π powers * profile(Σ_radial (x[input] - c)²)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub multiplier: Option<usize>,
    pub powers: Vec<Power>,
    pub radial: Vec<usize>,
    pub profile: Profile,
    /// One for each unit.
    pub weights: Vec<f64>,
    /// A row of `weights.len()` constants `c` for each power, and then one for each radial input.
    pub centres: Vec<f64>,
}

/// A network with one output: the sum of its terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub terms: Vec<Term>,
}
