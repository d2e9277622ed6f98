//! From an input to its place between 0 and 1.

use serde::{Deserialize, Serialize};
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::math;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub warp: Warp,
}

/// What the place is linear in. A pole outside the range stretches the end that is nearer to it, so that a function
/// which changes fast there needs fewer terms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Warp {
    Linear,
    /// Of the distance to this pole. It costs a third of a logarithm.
    Reciprocal(f64),
    Logarithm(f64),
}

/// An axis as the numbers of its formula.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// `(x - low) * slope`
    Linear { low: f64, slope: f64 },
    /// `(x - low) * gain / (x - pole)`
    Reciprocal { low: f64, gain: f64, pole: f64 },
    /// `ln((x - pole) * slope) * gain`
    Logarithm { pole: f64, slope: f64, gain: f64 },
}

impl Axis {
    pub fn scale(&self) -> Scale {
        let Self { low, high, warp } = *self;
        match warp {
            Warp::Linear => Scale::Linear { low, slope: 1.0 / (high - low) },
            Warp::Reciprocal(pole) => Scale::Reciprocal { low, gain: (high - pole) / (high - low), pole },
            Warp::Logarithm(pole) => {
                let slope = 1.0 / (low - pole);
                Scale::Logarithm { pole, slope, gain: 1.0 / Unary::Ln.apply((high - pole) * slope) }
            }
        }
    }

    /// Whether every input in its range has a place.
    pub fn is_sound(&self) -> bool {
        let is_outside = match self.warp {
            Warp::Linear => true,
            Warp::Reciprocal(pole) | Warp::Logarithm(pole) => pole < self.low || self.high < pole,
        };
        let reaches = |x: f64, place: f64| (self.scale().place(x) - place).abs() < 1e-9;
        self.low < self.high && is_outside && reaches(self.low, 0.0) && reaches(self.high, 1.0)
    }
}

impl Scale {
    /// It is quick inside [`dispatch`](turaco_core::simd::dispatch).
    #[inline(always)]
    pub fn place(self, x: f64) -> f64 {
        match self {
            Self::Linear { low, slope } => (x - low) * slope,
            Self::Reciprocal { low, gain, pole } => (x - low) * gain / (x - pole),
            Self::Logarithm { pole, slope, gain } => math::ln((x - pole) * slope) * gain,
        }
    }

    /// The derivative of the place.
    #[inline(always)]
    pub fn slope_at(self, x: f64) -> f64 {
        match self {
            Self::Linear { slope, .. } => slope,
            Self::Reciprocal { low, gain, pole } => (low - pole) / (x - pole) * gain / (x - pole),
            Self::Logarithm { pole, gain, .. } => gain / (x - pole),
        }
    }

    /// The input at a place. It is quick inside [`dispatch`](turaco_core::simd::dispatch).
    #[inline(always)]
    pub fn input(self, place: f64) -> f64 {
        match self {
            Self::Linear { low, slope } => low + place / slope,
            Self::Reciprocal { low, gain, pole } => low + place * (low - pole) / (gain - place),
            Self::Logarithm { pole, slope, gain } => pole + math::exp(place / gain) / slope,
        }
    }

    /// [`Scale::place`] as nodes.
    pub fn write(self, graph: &mut Graph, x: NodeId) -> NodeId {
        let scaled = |graph: &mut Graph, x: NodeId, origin: f64, factor: f64| {
            let [from, factor] = [origin, factor].map(|value| graph.number(value));
            let distance = if origin == 0.0 { x } else { graph.binary(Binary::Sub, x, from) };
            graph.binary(Binary::Mul, distance, factor)
        };
        match self {
            Self::Linear { low, slope } => scaled(graph, x, low, slope),
            Self::Reciprocal { low, gain, pole } => {
                let (above, pole) = (scaled(graph, x, low, gain), graph.number(pole));
                let below = graph.binary(Binary::Sub, x, pole);
                graph.binary(Binary::Div, above, below)
            }
            Self::Logarithm { pole, slope, gain } => {
                let distance = scaled(graph, x, pole, slope);
                let logarithm = graph.unary(Unary::Ln, distance);
                scaled(graph, logarithm, 0.0, gain)
            }
        }
    }
}
