//! Each function's expansion about a point: the first coefficients with their signs, and a bound on all later ones.

use std::f64::consts::FRAC_PI_2;

use super::series::{Series, Tilde};

/// The most coefficients past the constant that are ever kept.
const MOST_ORDER: usize = 8;
/// An argument this close to the radius of convergence has reached it, but for rounding.
const EDGE: f64 = 1.0 - 1e-9;

/// A series in z with a closed form, whose coefficients are no smaller in size than the function's.
#[derive(Clone, Copy)]
enum Majorant {
    /// `even * cosh(z) + odd * sinh(z)`
    Entire { even: f64, odd: f64 },
    /// `scale * (1 - z)^power`, with a power below 2, so that from the square on all signs agree.
    Binomial { scale: f64, power: f64 },
    /// `-scale * ln(1 - z)`
    Logarithm { scale: f64 },
}

impl Majorant {
    /// The sum of the terms past `order` at z, and its derivative.
    fn tail(self, order: usize, z: f64) -> Tilde {
        // Near zero the subtraction below would leave only rounding error. The tail shrinks at least as fast as its
        // first term, so scale it down from a point where it is still accurate.
        let accurate = 1e-6f64.powf(1.0 / (order + 1) as f64);
        let (shrink, z) = ((z / accurate).min(1.0), z.max(accurate));
        let (mut value, mut slope) = match self {
            Self::Entire { even, odd } => (even * (z.cosh() - 1.0) + odd * z.sinh(), even * z.sinh() + odd * z.cosh()),
            Self::Binomial { scale, power } => {
                (scale * (power * (-z).ln_1p()).exp_m1(), -scale * power * (1.0 - z).powf(power - 1.0))
            }
            Self::Logarithm { scale } => (-scale * (-z).ln_1p(), scale / (1.0 - z)),
        };
        let mut running = 1.0;
        for k in (1..=order).map(|k| k as f64) {
            let (step, factor) = match self {
                Self::Entire { even, odd } => (1.0 / k, if k % 2.0 == 0.0 { even } else { odd }),
                Self::Binomial { scale, power } => ((k - 1.0 - power) / k, scale),
                Self::Logarithm { scale } => (1.0, scale / k),
            };
            running *= step * z;
            value -= running * factor;
            slope -= running * factor * k / z;
        }
        let shrunk = shrink.powi(order as i32);
        Tilde { value: value.abs() * shrunk * shrink, slope: slope.abs() * shrunk }
    }
}

/// A function of `centre + radius * z`, as a series in z.
pub(super) struct Expansion {
    coefficients: [f64; MOST_ORDER + 1],
    /// Unless the function is entire, the series converges only for |z| < 1.
    radius: f64,
    majorant: Majorant,
}

impl Expansion {
    /// `next(k, earlier)` gives coefficient k from those before it.
    fn new(start: [f64; 2], radius: f64, majorant: Majorant, next: impl Fn(f64, &[f64]) -> f64) -> Self {
        let mut coefficients = [0.0; MOST_ORDER + 1];
        coefficients[..2].copy_from_slice(&start);
        for k in 2..=MOST_ORDER {
            coefficients[k] = next(k as f64, &coefficients[..k]);
        }
        Self { coefficients, radius, majorant }
    }

    /// The function with this value and slope whose second derivative is `sign` times itself: an exponential, a
    /// sine, a cosine or a hyperbolic one.
    pub fn entire(value: f64, slope: f64, sign: f64) -> Self {
        let majorant = Majorant::Entire { even: value.abs(), odd: slope.abs() };
        Self::new([value, slope], 1.0, majorant, |k, earlier| sign * earlier[earlier.len() - 2] / (k * (k - 1.0)))
    }

    /// The logarithm about `centre`, where it is `value`.
    pub fn logarithm(centre: f64, value: f64) -> Self {
        let majorant = Majorant::Logarithm { scale: 1.0 };
        Self::new([value, 1.0], centre, majorant, |k, earlier| -earlier[earlier.len() - 1] * (k - 1.0) / k)
    }

    /// For a power below 2.
    pub fn power(centre: f64, power: f64) -> Self {
        let (value, sign) = (centre.powf(power), centre.signum());
        let majorant = Majorant::Binomial { scale: value.abs(), power };
        let next = |k: f64, earlier: &[f64]| earlier[earlier.len() - 1] * sign * (power - k + 1.0) / k;
        Self::new([value, value * power * sign], centre.abs(), majorant, next)
    }

    /// Coefficient k is a sum of (pole − centre)^−(k+1) over the poles, so the nearest pole and the sum of their
    /// inverse squares bound it.
    pub fn tangent(centre: f64, is_hyperbolic: bool) -> Self {
        let (value, sign, radius, inverse_squares) = if is_hyperbolic {
            let sum = if centre == 0.0 { 1.0 } else { centre.tanh() / centre };
            (centre.tanh(), -1.0, centre.hypot(FRAC_PI_2), sum)
        } else {
            (centre.tan(), 1.0, centre.cos().abs().asin(), centre.cos().powi(-2))
        };
        let majorant = Majorant::Binomial { scale: inverse_squares * radius, power: -1.0 };
        let square = |earlier: &[f64]| earlier.iter().zip(earlier.iter().rev()).map(|(a, b)| a * b).sum::<f64>();
        let slope = radius * (1.0 + sign * value * value);
        Self::new([value, slope], radius, majorant, |k, earlier| sign * radius * square(earlier) / k)
    }

    /// From (1 + x²)·y″ = −2x·y′.
    pub fn arctangent(centre: f64) -> Self {
        let radius = centre.hypot(1.0);
        Self::new([centre.atan(), 1.0 / radius], radius, Majorant::Logarithm { scale: 1.0 }, |k, earlier| {
            let (last, before) = (earlier[earlier.len() - 1], earlier[earlier.len() - 2]);
            -(2.0 * centre / radius * (k - 1.0) * last + (k - 2.0) * before) / k
        })
    }

    /// From (1 − x²)·y″ = x·y′. With a `sign` of −1 and its own value, this is the arccosine.
    pub fn arcsine(centre: f64, value: f64, sign: f64) -> Self {
        let (radius, room) = (1.0 - centre.abs(), 1.0 - centre * centre);
        let slope = radius / room.sqrt();
        Self::new([value, sign * slope], radius, Majorant::Logarithm { scale: slope }, |k, earlier| {
            let (last, before) = (earlier[earlier.len() - 1] * radius, earlier[earlier.len() - 2] * radius * radius);
            (centre * (k - 1.0) * (2.0 * k - 3.0) * last + (k - 2.0).powi(2) * before) / (room * k * (k - 1.0))
        })
    }

    /// The function of `x`, whose constant term is the centre. Nothing if the series may diverge.
    pub fn of(&self, x: &Series, keep: usize) -> Option<Series> {
        let z = x.scaled(self.radius.recip()).with_constant(0.0);
        let size = z.variation();
        let converges = matches!(self.majorant, Majorant::Entire { .. }) || (self.radius > 0.0 && size.value < EDGE);
        if !converges || self.coefficients[0].is_nan() {
            return None;
        }
        let order = (keep / 2).clamp(1, MOST_ORDER);
        let mut sum = Series::constant(self.coefficients[order]);
        for &coefficient in self.coefficients[..order].iter().rev() {
            sum = sum.times(&z, keep).with_constant(coefficient);
        }
        let tail = self.majorant.tail(order, size.value);
        Some(sum.with_more_rest(Tilde { value: tail.value, slope: tail.slope * size.slope }))
    }
}
