//! The parts of the closed-form learner that can be left out, so that the benchmark can measure what each is worth.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Idea {
    /// Terms read off the program, in place of one smooth function of the inputs that matter.
    Shape,
    /// Reading values that routing computes anyway.
    RoutingValues,
    /// One network over paths that compute an output in different ways.
    Sharing,
    /// Learning the logarithm of an output, in which products are sums.
    Logarithms,
    /// Directions that are combinations of inputs.
    Shears,
    /// A learnt stretch of each input.
    Warps,
    /// Units that can follow a kink.
    Roughness,
}

impl Idea {
    pub const ALL: [Self; 7] =
        [Self::Shape, Self::RoutingValues, Self::Sharing, Self::Logarithms, Self::Shears, Self::Warps, Self::Roughness];
}
