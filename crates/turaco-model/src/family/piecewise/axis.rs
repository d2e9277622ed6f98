//! From an input to its place between 0 and 1.

use serde::{Deserialize, Serialize};
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::math;

/// The place is linear in the input or, given a pole outside the range, in the logarithm of the distance to it. That
/// stretches the end where a function changes fast, so that a polynomial needs fewer terms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub pole: Option<f64>,
}

/// An axis as the three numbers of `(x - origin) * slope`, or of `ln((x - origin) * slope) * gain`.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub origin: f64,
    pub slope: f64,
    pub gain: Option<f64>,
}

impl Axis {
    pub fn scale(&self) -> Scale {
        match self.pole {
            None => Scale { origin: self.low, slope: 1.0 / (self.high - self.low), gain: None },
            Some(origin) => {
                let slope = 1.0 / (self.low - origin);
                Scale { origin, slope, gain: Some(1.0 / Unary::Ln.apply((self.high - origin) * slope)) }
            }
        }
    }

    /// Whether every input in its range has a place.
    pub fn is_sound(&self) -> bool {
        let Scale { origin, slope, gain } = self.scale();
        let outside = self.pole.is_none_or(|pole| pole < self.low || self.high < pole);
        self.low < self.high && outside && [origin, slope, gain.unwrap_or(1.0)].iter().all(|value| value.is_finite())
    }
}

impl Scale {
    /// Call it inside [`dispatch`](turaco_core::simd::dispatch).
    #[inline(always)]
    pub fn place(self, x: f64) -> f64 {
        let distance = (x - self.origin) * self.slope;
        match self.gain {
            None => distance,
            Some(gain) => math::ln(distance) * gain,
        }
    }

    /// The derivative of the place.
    #[inline(always)]
    pub fn slope_at(self, x: f64) -> f64 {
        self.gain.map_or(self.slope, |gain| gain / (x - self.origin))
    }

    /// The input at a place. Call it inside [`dispatch`](turaco_core::simd::dispatch).
    #[inline(always)]
    pub fn input(self, place: f64) -> f64 {
        self.origin + self.gain.map_or(place, |gain| math::exp(place / gain)) / self.slope
    }

    /// [`Scale::place`] as nodes.
    pub fn write(self, graph: &mut Graph, x: NodeId) -> NodeId {
        let [origin, slope] = [self.origin, self.slope].map(|value| graph.number(value));
        let shifted = if self.origin == 0.0 { x } else { graph.binary(Binary::Sub, x, origin) };
        let distance = graph.binary(Binary::Mul, shifted, slope);
        self.gain.map_or(distance, |gain| {
            let (logarithm, gain) = (graph.unary(Unary::Ln, distance), graph.number(gain));
            graph.binary(Binary::Mul, logarithm, gain)
        })
    }
}

/// From 0 to 1 onto -1 to 1, where Chebyshev polynomials live.
pub fn centred(graph: &mut Graph, place: NodeId) -> NodeId {
    let [two, one] = [2.0, 1.0].map(|value| graph.number(value));
    let doubled = graph.binary(Binary::Mul, two, place);
    graph.binary(Binary::Sub, doubled, one)
}
