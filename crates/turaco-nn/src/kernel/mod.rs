//! One wide hidden layer whose output weights are solved in closed form.
//!
//! A [`Covariance`] says what kind of function to expect. Its settings are tuned by how probable they make the labels,
//! a [`Posterior`] solves for the weights and tells how sure they are, and a [`Kernel`] is what is left to ship.

mod covariance;
mod descent;
mod doubt;
mod evidence;
mod placed;
mod posterior;
mod predict;
mod selection;
mod sparse;
mod warp;

pub use covariance::{Covariance, Noise, TermShape};
pub use doubt::Doubt;
pub use evidence::Tuning;
pub use placed::{Points, Units};
pub use posterior::{HeldOut, Posterior};
pub use selection::Selection;
use serde::{Deserialize, Serialize};
pub use sparse::Sparse;
pub use warp::Warp;

use turaco_core::math;

/// How a unit's response falls with the squared distance `s` from its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// `exp(-s)`, for smooth functions.
    Gaussian,
    /// `(1 + r + s / 3) * exp(-r)` with `r = sqrt(s)`, for functions with kinks.
    Matern,
}

impl Profile {
    /// The response and its derivative with respect to `s`.
    #[inline(always)]
    fn at(self, s: f64) -> (f64, f64) {
        match self {
            Self::Gaussian => {
                let response = math::exp(-s);
                (response, -response)
            }
            Self::Matern => {
                let r = s.sqrt();
                let decay = math::exp(-r);
                ((1.0 + r + s * (1.0 / 3.0)) * decay, (1.0 + r) * decay * (-1.0 / 6.0))
            }
        }
    }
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
