//! Ranges of numbers that hold whatever the program computes in floating point.
//!
//! NaN is in no range, so an operation that always fails gives the empty one. A truth value lies within [0, 1].

mod backward;
mod forward;
#[cfg(test)]
mod tests;

pub(super) use backward::operands;
pub use forward::Intervals;
pub(super) use forward::binary as arithmetic;

/// The relative error allowed to a library function, which need not be monotonic within it.
const LIBRARY_ERROR: f64 = 8.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const EMPTY: Self = Self::new(f64::INFINITY, f64::NEG_INFINITY);
    pub const WHOLE: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const TRUE: Self = Self::new(1.0, 1.0);
    pub const FALSE: Self = Self::new(0.0, 0.0);
    const UNIT: Self = Self::new(-1.0, 1.0);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn point(value: f64) -> Self {
        Self::EMPTY.including(value)
    }

    pub fn truth(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }

    fn at_least(low: f64) -> Self {
        Self::new(low, f64::INFINITY)
    }

    fn at_most(high: f64) -> Self {
        Self::new(f64::NEG_INFINITY, high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// Leaves NaN out.
    pub fn including(self, value: f64) -> Self {
        Self::new(self.low.min(value), self.high.max(value))
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        let both = Self::new(self.low.max(other.low), self.high.min(other.high));
        if both.is_empty() { Self::EMPTY } else { both }
    }

    fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    fn magnitude(self) -> Self {
        self.hull(self.negated()).meet(Self::at_least(self.low.max(-self.high).max(0.0)))
    }

    /// The image under a function that is monotonic here.
    fn through(self, function: impl Fn(f64) -> f64) -> Self {
        if self.is_empty() { Self::EMPTY } else { Self::point(function(self.low)).including(function(self.high)) }
    }

    /// The hull of a function's values at the corners of a box.
    fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.through(|a| function(a, other.low)).hull(self.through(|a| function(a, other.high)))
    }

    /// Rounds outward by a relative error. Zero stays where it is, so that signs survive.
    fn widened(self, error: f64) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let (low, high) = (self.low.min(f64::MAX), self.high.max(f64::MIN));
        Self::new(low - low.abs() * error, high + high.abs() * error)
    }

    /// Also takes in what may have underflowed.
    fn loosened(self, error: f64) -> Self {
        let wide = self.widened(error);
        Self::new(wide.low - f64::MIN_POSITIVE, wide.high + f64::MIN_POSITIVE)
    }
}

impl From<(f64, f64)> for Interval {
    fn from((low, high): (f64, f64)) -> Self {
        Self::new(low, high)
    }
}
