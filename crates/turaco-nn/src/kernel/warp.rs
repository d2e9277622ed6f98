//! A learnt stretch of one input, which gives more room to where the function changes fast.

/// A sharper warp is a step. It would hide a jump from the search for borders, and its formula would lose its digits.
const SHARPEST: f64 = 1000.0;

/// `gain * asinh(sharpness * (u - centre))`, with the gain that keeps [-1, 1] two wide.
///
/// With the centre at an end of the range it is much like a logarithm, but it is finite and smooth for any `u`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Warp {
    pub sharpness: f64,
    pub centre: f64,
    pub gain: f64,
}

impl Warp {
    pub(super) fn new(log_sharpness: f64, centre: f64) -> Self {
        let unscaled = Self { sharpness: ((-log_sharpness).exp() + SHARPEST.recip()).recip(), centre, gain: 1.0 };
        Self { gain: 2.0 / (unscaled.apply(1.0) - unscaled.apply(-1.0)), ..unscaled }
    }

    pub(super) fn apply(&self, u: f64) -> f64 {
        let t = self.sharpness * (u - self.centre);
        // Several times quicker than `f64::asinh`, whose care for tiny and huge arguments is not needed.
        self.gain * (t.abs() + (t * t + 1.0).sqrt()).ln().copysign(t)
    }

    /// Turns derivatives by the warped values into derivatives by the log of the sharpness and by the centre.
    pub(super) fn pull_back(&self, points: impl Iterator<Item = (f64, f64)>) -> [f64; 2] {
        let partials = |u: f64| {
            let t = self.sharpness * (u - self.centre);
            [t * (1.0 - self.sharpness / SHARPEST), -self.sharpness]
                .map(|partial| self.gain * partial / (1.0 + t * t).sqrt())
        };
        let (high, low) = (partials(1.0), partials(-1.0));
        points.fold([0.0; 2], |sums, (u, slope)| {
            let (partials, value) = (partials(u), self.apply(u));
            [0, 1].map(|which| sums[which] + slope * (partials[which] - value * (high[which] - low[which]) / 2.0))
        })
    }
}
