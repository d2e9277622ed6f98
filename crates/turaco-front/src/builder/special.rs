//! Scalar functions in terms of the graph's operators. Each avoids a branch where it can, since a branch splits a path.

use std::f64::consts::PI;

use super::formula::{Operand, Term};
use turaco_core::graph::{Binary, Unary};

/// The step of the quadrature behind `erf`. Its error is exp(-(π / step)²), or 7e-18.
const ERF_STEP: f64 = 0.5;
/// Further nodes of that quadrature weigh less than 1e-17.
const ERF_NODES: u32 = 13;
/// Stirling's series has full precision from here on.
const STIRLING_SHIFT: u32 = 10;
/// B(2k) / (2k (2k - 1)) for the Bernoulli numbers B.
const STIRLING_TERMS: [f64; 7] =
    [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0, -691.0 / 360_360.0, 1.0 / 156.0];

impl Term<'_, '_, '_> {
    pub fn sqrt(self) -> Self {
        self.apply(Unary::Sqrt)
    }

    fn exp(self) -> Self {
        self.apply(Unary::Exp)
    }

    fn ln(self) -> Self {
        self.apply(Unary::Ln)
    }

    pub fn floor(self) -> Self {
        self.apply(Unary::Floor)
    }

    /// Extends a function of positive numbers to an odd function.
    fn odd(self, function: impl FnOnce(Self) -> Self) -> Self {
        let negative = self.below(0.0);
        let value = function(negative.pick(-self, self));
        negative.pick(-value, value)
    }

    /// The library's value for a constant, where the formula would be off in the last digit.
    fn exactly(self, library: fn(f64) -> f64, formula: impl FnOnce(Self) -> Self) -> Self {
        self.constant().map_or_else(|| formula(self), |constant| self.lift(library(constant)))
    }

    pub fn abs(self) -> Self {
        self.below(0.0).pick(-self, self)
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.below(other).pick(self, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.lift(other).below(self).pick(self, other)
    }

    pub fn smoothstep(self, low: Self, high: Self) -> Self {
        let t = ((self - low) / (high - low)).max(0.0).min(1.0);
        t * t * (3.0 - 2.0 * t)
    }

    pub fn sign(self) -> Self {
        self.below(0.0).pick(-1.0, self.lift(0.0).below(self).pick(1.0, 0.0))
    }

    pub fn copysign(self, sign: Self) -> Self {
        let size = self.abs();
        sign.below(0.0).pick(-size, size)
    }

    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    pub fn trunc(self) -> Self {
        self.exactly(f64::trunc, |x| x.below(0.0).pick(x.ceil(), x.floor()))
    }

    pub fn round_away(self) -> Self {
        self.odd(|x| (x + 0.5).floor())
    }

    /// One staircase steps up on reaching 1.5, 3.5 and so on, and the other just past 0.5, 2.5 and so on.
    pub fn round_even(self) -> Self {
        (self * 0.5 + 0.25).floor() + (self * 0.5 - 0.25).ceil()
    }

    pub fn exp2(self) -> Self {
        self.lift(2.0).combine(Binary::Pow, self)
    }

    pub fn expm1(self) -> Self {
        (self * 0.5).apply(Unary::Tanh) * (self.exp() + 1.0)
    }

    pub fn fmod(self, divisor: Self) -> Self {
        let size = divisor.is_below(0.0).pick(-divisor, divisor);
        self.odd(|x| x.combine(Binary::Mod, size))
    }

    /// A step of Newton's method makes up for the rounded exponent, so that a cube has its exact root.
    pub fn cbrt(self) -> Self {
        self.exactly(f64::cbrt, |x| {
            x.odd(|x| {
                let root = x.combine(Binary::Pow, 1.0 / 3.0);
                root + (x / (root * root + f64::MIN_POSITIVE) - root) / 3.0
            })
        })
    }

    pub fn asinh(self) -> Self {
        self.odd(|x| (x + x * (x / (1.0 + x.combine(Binary::Hypot, 1.0)))).apply(Unary::Log1p))
    }

    pub fn acosh(self) -> Self {
        (self - 1.0 + (self - 1.0).sqrt() * (self + 1.0).sqrt()).apply(Unary::Log1p)
    }

    pub fn atanh(self) -> Self {
        0.5 * (self.apply(Unary::Log1p) - (-self).apply(Unary::Log1p))
    }

    pub fn erf(self) -> Self {
        (self * (PI / ERF_STEP)).apply(Unary::Tanh) - self.erf_quadrature()
    }

    /// The residue counts only while the poles lie within the rule's reach. Further out it would swamp the value.
    pub fn erfc(self) -> Self {
        let residue = 2.0 / (1.0 + (self * (2.0 * PI / ERF_STEP)).exp());
        self.is_below(PI / ERF_STEP).pick(residue, 0.0) + self.erf_quadrature()
    }

    /// The midpoint rule for erfc(x) = (x / π) exp(-x²) ∫ exp(-t²) / (t² + x²) dt. Callers add the poles' residue,
    /// which makes it hold for either sign.
    fn erf_quadrature(self) -> Self {
        let square = self * self;
        let nodes = (0..ERF_NODES).rev().map(|node| ((f64::from(node) + 0.5) * ERF_STEP).powi(2));
        let sum = nodes.map(|node| (-node).exp() / (square + node)).reduce(|sum, term| sum + term);
        self * (2.0 * ERF_STEP / PI) * (-square).exp() * sum.expect("the rule has nodes")
    }

    pub fn gamma(self) -> Self {
        self.exactly(libm::tgamma, |x| {
            let (negative, logarithm, sine) = x.reflected_lgamma();
            negative.pick(PI / (sine * logarithm.exp()), logarithm.exp())
        })
    }

    pub fn lgamma(self) -> Self {
        let (negative, logarithm, sine) = self.reflected_lgamma();
        negative.pick(PI.ln() - sine.combine(Binary::Hypot, 0.0).ln() - logarithm, logarithm)
    }

    /// The branch on x < 0, then ln Γ of x or else of 1 - x, and sin πx for Euler's reflection.
    fn reflected_lgamma(self) -> (Self, Self, Self) {
        let negative = self.below(0.0);
        let x = negative.pick(1.0 - self, self);
        let z = x + f64::from(STIRLING_SHIFT);
        // Each factor is divided by z, so that the product cannot overflow.
        let rising = (1..STIRLING_SHIFT).fold(x / z, |product, step| product * ((x + f64::from(step)) / z));
        let series = STIRLING_TERMS.iter().rev().fold(self.lift(0.0), |sum, &term| sum / (z * z) + term) / z;
        let logarithm = (x - 0.5) * z.ln() - z + 0.5 * (2.0 * PI).ln() + series - rising.ln();
        // Beside a pole, the sine keeps its digits only if the whole turns are taken off before the product is rounded.
        let whole = (self + 0.5).floor();
        let sign = 1.0 - 4.0 * (whole * 0.5 - (whole * 0.5).floor());
        (negative, logarithm, sign * ((self - whole) * PI).apply(Unary::Sin))
    }
}
