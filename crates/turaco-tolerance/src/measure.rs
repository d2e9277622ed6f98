//! What the tolerance allows for each output.

use turaco_core::Rows;
use turaco_core::sort::Arrange;
use turaco_model::{Link, Spread};

/// The first rows are cut into this many parts, and the least of their deviations is the unit. One row beside a pole
/// would otherwise loosen the tolerance everywhere.
const PARTS: usize = 4;
/// An output that does not vary may be off by this share of its size, which is rounding.
const ROUNDING: f64 = 1e-14;
/// Under a relative tolerance, an output of one sign that spans this factor is fitted as its logarithm.
const WIDE_SPAN: f64 = 8.0;
/// The share of rows, nearest to a change of sign, that a relative tolerance gives up on.
const NEAR_ZERO: f64 = 1e-3;
/// With this share of exact zeros they are worth answering, so there is no floor.
const MANY_ZEROS: f64 = 0.01;

/// One output's tolerance. A *value* is the output as it is fitted, which is its logarithm under an exponential link.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub link: Link,
    /// What an error of 1 is in the user's units. Nothing under a relative tolerance.
    pub unit: Option<f64>,
    /// Rows whose output is smaller than this are unresolved.
    pub floor: f64,
    /// The relative error of one operation in the narrowest numbers that must hold the tolerance.
    pub rounding: f64,
    /// Whether the outputs are whole numbers, to which a replacement rounds its answers.
    is_whole: bool,
    absolute: f64,
    relative: f64,
}

impl Measure {
    /// `outputs` are finite, and from the input distribution.
    pub fn of_columns(outputs: &Rows, tolerance: f64, relative: bool, single: bool) -> Vec<Self> {
        let rounding = if single { f32::EPSILON.into() } else { f64::EPSILON } / 2.0;
        let of = if relative { Self::relative } else { Self::absolute };
        let of =
            |outputs: &[f64], tolerance: f64| Self { rounding, is_whole: are_whole(outputs), ..of(outputs, tolerance) };
        (0..outputs.width()).map(|column| of(&outputs.column(column).collect::<Vec<_>>(), tolerance)).collect()
    }

    fn absolute(outputs: &[f64], tolerance: f64) -> Self {
        let parts = outputs.chunks(outputs.len().div_ceil(PARTS)).chain([outputs]);
        let spreads: Vec<Spread> = parts.map(|part| Spread::of(part.iter().copied())).collect();
        let varying = spreads.iter().filter(|spread| spread.unit == spread.deviation);
        let (unit, absolute) = match varying.map(|spread| spread.deviation).reduce(f64::min) {
            Some(deviation) => (deviation, tolerance * deviation),
            None => (spreads[0].unit, ROUNDING * outputs[0].abs()),
        };
        Self {
            link: Link::Identity,
            unit: Some(unit),
            floor: 0.0,
            absolute,
            relative: 0.0,
            rounding: 0.0,
            is_whole: false,
        }
    }

    fn relative(outputs: &[f64], tolerance: f64) -> Self {
        let mut sizes: Vec<f64> = outputs.iter().map(|y| y.abs()).collect();
        sizes.arrange_by(f64::total_cmp);
        let quantile = |share: f64| sizes[(share * sizes.len() as f64) as usize];
        let signed = [(Link::Exp, 1.0), (Link::NegativeExp, -1.0)];
        let link = signed.into_iter().find(|(_, sign)| outputs.iter().all(|y| sign * y > 0.0)).map(|(link, _)| link);
        if let Some(link) = link.filter(|_| sizes[sizes.len() - 1] > WIDE_SPAN * sizes[0] && !are_whole(outputs)) {
            return Self {
                link,
                unit: None,
                floor: 0.0,
                absolute: tolerance.ln_1p(),
                relative: 0.0,
                rounding: 0.0,
                is_whole: false,
            };
        }
        let floor = if link.is_some() || quantile(MANY_ZEROS) == 0.0 { 0.0 } else { quantile(NEAR_ZERO) };
        let absolute = tolerance * floor / (1.0 + tolerance);
        Self { link: Link::Identity, unit: None, floor, absolute, relative: tolerance, rounding: 0.0, is_whole: false }
    }

    pub fn value(&self, output: f64) -> f64 {
        self.link.undo(output)
    }

    /// The error that is allowed at a true value.
    pub fn allowed(&self, value: f64) -> f64 {
        let allowed = self.absolute.max(self.relative * value.abs());
        // Rounding takes an error of a little over a half up to the next whole number.
        if self.is_whole { allowed.min(allowed.floor() + 0.5) } else { allowed }
    }

    /// The error that is allowed wherever the true value lies between these two.
    pub fn allowed_between(&self, (low, high): (f64, f64)) -> f64 {
        self.allowed(0f64.clamp(low, high))
    }
}

fn are_whole(outputs: &[f64]) -> bool {
    outputs.iter().all(|y| y.fract() == 0.0)
}

/// An error as a multiple of what is allowed. NaN is as bad as can be.
pub fn miss(error: f64, allowed: f64) -> f64 {
    match error.abs() / allowed {
        _ if error == 0.0 => 0.0,
        miss if miss.is_nan() => f64::INFINITY,
        miss => miss,
    }
}

/// The greatest miss of any output.
pub fn row_miss(measures: &[Measure], guesses: impl IntoIterator<Item = f64>, values: &[f64]) -> f64 {
    let misses = measures.iter().zip(guesses).zip(values);
    misses.map(|((measure, guess), &value)| miss(guess - value, measure.allowed(value))).fold(0.0, f64::max)
}

/// The first of the greatest values, with its index.
pub fn greatest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values.enumerate().fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
}

/// 0 if there are no values.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.arrange_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied().unwrap_or(0.0)
}
