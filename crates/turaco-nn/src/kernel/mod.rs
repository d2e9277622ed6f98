//! Gaussian process regression, also known as kriging.
//!
//! A [`Covariance`] is the prior. A [`HyperparameterSearch`] tunes it by marginal likelihood, a [`Posterior`] gives the
//! mean and the variance, and an [`Acquisition`] values new labels. What ships is the mean: a [`KernelExpansion`].

mod acquisition;
mod breaks;
mod covariance;
mod lbfgs;
mod likelihood;
mod matrices;
mod posterior;
mod predict;
mod selection;
mod sparse;
mod warp;

pub use acquisition::Acquisition;
pub use breaks::{Break, Breaks};
pub use covariance::{Covariance, Noise, TermShape};
pub use likelihood::HyperparameterSearch;
pub use matrices::{Points, PosteriorMean};
pub use posterior::{LeaveOneOut, Posterior};
pub use selection::{ForwardSelection, SelectionLimits};
use serde::{Deserialize, Serialize};
pub use sparse::{Sites, SparseFit};
pub use warp::Warp;

use turaco_core::math;

/// The correlation function: how a kernel falls with the squared distance `s` from its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// `exp(-s)`, for smooth functions.
    Gaussian,
    /// Matérn 5/2: `(1 + r + s / 3) * exp(-r)` with `r = sqrt(s)`, for functions with kinks.
    Matern,
    /// Rational quadratic: `1 / (1 + s / 2)²`, for smooth functions that have features of several sizes.
    Rational,
}

impl Profile {
    /// The correlation and its derivative with respect to `s`.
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
            Self::Rational => {
                let inverse = 1.0 / (1.0 + 0.5 * s);
                (inverse * inverse, -inverse * inverse * inverse)
            }
        }
    }
}

/// A polynomial kernel `(1 + x[input] * c)^degree`, where `c` is a coordinate of the centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Power {
    pub input: usize,
    pub degree: u32,
}

/// `x[multiplier] * Σ_centre weight * Π powers * profile(Σ_radial (x[input] - c)²)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub multiplier: Option<usize>,
    pub powers: Vec<Power>,
    pub radial: Vec<usize>,
    pub profile: Profile,
    /// One for each centre.
    pub weights: Vec<f64>,
    /// A row of `weights.len()` coordinates `c` for each power, and then one for each radial input.
    pub centres: Vec<f64>,
}

impl Term {
    /// A term of no kernel, which is only its multiplier times a weight. It has no weight yet.
    pub fn multiple_of(multiplier: Option<usize>) -> Self {
        let (powers, radial, weights, centres) = Default::default();
        Self { multiplier, powers, radial, profile: Profile::Gaussian, weights, centres }
    }
}

/// A weighted sum of kernels, each about its own centre. It has one output: the sum of its terms.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelExpansion {
    pub terms: Vec<Term>,
}
