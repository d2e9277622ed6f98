//! From a network's raw outputs to the user's units.

use serde::{Deserialize, Serialize};
use turaco_core::graph::{Binary, Comparison, Node, NodeId, Unary};
use turaco_core::math;
use turaco_core::program::Bounds;

use crate::routine::{Builder, with};

/// Keeps the derivative of a root finite. It changes no value that matters, and f32 can hold it.
const NEAR_ZERO: f64 = 1e-30;

/// From a network's raw output `t` to the user's units: `u = offset + scale * t`, then the link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputScale {
    /// Added after the scale.
    pub offset: f64,
    /// Zero for an output that never varied.
    pub scale: f64,
    /// Applied after both.
    pub link: Link,
    /// Applied last: a value past them is moved onto them.
    #[serde(default, skip_serializing_if = "Bounds::is_open")]
    pub bounds: Bounds,
}

/// Undoes the transform under which an output was learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// `u`
    Identity,
    /// `exp(u)`
    Exp,
    /// `-exp(u)`
    NegativeExp,
    /// `max(u, 0)²`
    Square,
    /// `sqrt(max(u, 0))`
    Root,
}

impl Link {
    /// The `u` that gives an output, which is not finite where the link cannot give it.
    pub fn undo(self, y: f64) -> f64 {
        match self {
            Self::Identity => y,
            Self::Exp => libm::log(y),
            Self::NegativeExp => libm::log(-y),
            Self::Square => y.sqrt(),
            Self::Root if y < 0.0 => f64::NAN,
            Self::Root => y * y,
        }
    }

    /// The output, and its derivative by `u`.
    #[inline(always)]
    pub fn apply(self, u: f64) -> (f64, f64) {
        let at_least = |least: f64| if u < least { least } else { u };
        match self {
            Self::Identity => (u, 1.0),
            Self::Exp => [math::exp(u); 2].into(),
            Self::NegativeExp => [-math::exp(u); 2].into(),
            Self::Square => (at_least(0.0) * at_least(0.0), 2.0 * at_least(0.0)),
            Self::Root => (at_least(NEAR_ZERO).sqrt(), if u < NEAR_ZERO { 0.0 } else { 0.5 / u.sqrt() }),
        }
    }
}

impl OutputScale {
    /// With no bounds.
    pub fn new(offset: f64, scale: f64, link: Link) -> Self {
        Self { offset, scale, link, bounds: Bounds::default() }
    }

    /// The link alone, with no offset and no scale.
    pub fn linked(link: Link) -> Self {
        Self::new(0.0, 1.0, link)
    }

    /// The output for a raw output `t`, and its derivative by `t`.
    #[inline(always)]
    pub fn apply(self, t: f64) -> (f64, f64) {
        let (y, slope) = self.link.apply(self.offset + self.scale * t);
        let bounded = self.bounds.clamp(y);
        (bounded, if bounded == y || y.is_nan() { slope * self.scale } else { 0.0 })
    }

    /// [`Self::apply`] in the routine form.
    pub(crate) fn lower(self, builder: &mut Builder, raw: NodeId) -> (NodeId, NodeId) {
        let (offset, scale, zero) = (builder.number(self.offset), builder.number(self.scale), builder.number(0.0));
        let scaled = builder.multiply(scale, raw);
        let (u, graph) = (builder.add(offset, scaled), &mut builder.graph);
        let (mut y, slope) = match self.link {
            Link::Identity => (u, graph.number(1.0)),
            Link::Exp => [graph.unary(Unary::Exp, u); 2].into(),
            Link::NegativeExp => {
                let grown = graph.unary(Unary::Exp, u);
                [graph.unary(Unary::Neg, grown); 2].into()
            }
            Link::Square => {
                let below = graph.push(Node::Compare(Comparison::Less, u, zero));
                let u = graph.push(Node::Select(below, zero, u));
                (graph.binary(Binary::Mul, u, u), with(graph, 2.0, Binary::Mul, u))
            }
            Link::Root => {
                let least = graph.number(NEAR_ZERO);
                let below = graph.push(Node::Compare(Comparison::Less, u, least));
                let u = graph.push(Node::Select(below, least, u));
                let root = graph.unary(Unary::Sqrt, u);
                let slope = with(graph, 0.5, Binary::Div, root);
                (root, graph.push(Node::Select(below, zero, slope)))
            }
        };
        let (mut slope, graph) = (builder.multiply(scale, slope), &mut builder.graph);
        for (bound, is_floor) in [(self.bounds.low, true), (self.bounds.high, false)] {
            let Some(bound) = bound.map(|bound| graph.number(bound)) else { continue };
            let (lesser, greater) = if is_floor { (y, bound) } else { (bound, y) };
            let past = graph.push(Node::Compare(Comparison::Less, lesser, greater));
            (y, slope) = (graph.push(Node::Select(past, bound, y)), graph.push(Node::Select(past, zero, slope)));
        }
        (y, slope)
    }
}
