//! The function that is stood in for, with a count of the effort spent on it.

use std::ops::{Add, AddAssign, Mul, Sub};
use std::sync::Arc;
use std::time::Instant;

use turaco_core::{Error, LabelSource, Monitor, Result, Rows, message, option};

use crate::landmarks::Landmarks;
use crate::measure::Measure;
use crate::space::Space;

/// Rows in one call, so that progress shows and Ctrl-C is heard.
const BATCH_ROWS: usize = 1 << 16;
/// A call is worth a note if it takes this many times as long as the fit assumes, and this many seconds.
const SLOW_CALL: (f64, f64) = (15.0, 1.5e-5);
const TIMED_ROWS: usize = 16;

/// Work is counted and never timed, so that a seed fixes the model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub labels: f64,
    /// Of our own arithmetic.
    pub operations: f64,
}

/// A point with its true values, which any stand-in that covers the point must meet.
#[derive(Debug)]
pub struct Sample {
    pub point: Vec<f64>,
    pub values: Vec<f64>,
}

pub type Witness = Arc<Sample>;

pub struct Function<'a> {
    pub source: &'a mut dyn LabelSource,
    pub monitor: &'a dyn Monitor,
    pub space: &'a Space,
    pub measures: &'a [Measure],
    pub landmarks: &'a Landmarks,
    /// Whether a jump or a kink has been seen.
    pub has_breaks: bool,
    pub tolerance: f64,
    pub spent: Effort,
    /// The nominal nanoseconds that a flagged row costs.
    pub price: f64,
    /// Whether the stand-in is for a shader, which pays for its tables on each row.
    pub is_shader: bool,
}

impl Function<'_> {
    /// The values at some points. Where any output has none, all are NaN.
    pub fn values(&mut self, points: &Rows) -> Result<Rows> {
        self.values_by(points, |source, rows| source.label(rows))
    }

    /// The same, with no shortcut that the source may have.
    pub fn confirmed_values(&mut self, points: &Rows) -> Result<Rows> {
        self.values_by(points, |source, rows| source.label_surely(rows))
    }

    fn values_by(&mut self, points: &Rows, ask: fn(&mut dyn LabelSource, &Rows) -> Result<Rows>) -> Result<Rows> {
        let mut values = Rows::new(self.measures.len());
        for first in (0..points.len()).step_by(BATCH_ROWS) {
            self.monitor.check()?;
            let rows = self.space.rows(&points.select(first..points.len().min(first + BATCH_ROWS)));
            values.append(&shaped(ask(self.source, &rows)?, rows.len(), self.measures.len())?);
        }
        self.spent.labels += points.len() as f64;
        Ok(self.encode(values))
    }

    /// Labels several sets of points in one call.
    pub fn values_of_each<'a>(&mut self, sets: impl Iterator<Item = &'a Rows> + Clone) -> Result<Vec<Rows>> {
        let mut points = Rows::new(self.space.dimensions());
        sets.clone().for_each(|set| points.append(set));
        let (values, mut rows) = (self.values(&points)?, 0..);
        Ok(sets.map(|set| values.select(rows.by_ref().take(set.len()))).collect())
    }

    /// From outputs to values.
    pub fn encode(&self, mut values: Rows) -> Rows {
        for row in values.values_mut().chunks_exact_mut(self.measures.len()) {
            row.iter_mut().zip(self.measures).for_each(|(y, measure)| *y = measure.value(*y));
            if !row.iter().all(|value| value.is_finite()) {
                row.fill(f64::NAN);
            }
        }
        values
    }

    pub fn witnesses(&mut self, points: &Rows) -> Result<Vec<Witness>> {
        let values = self.values(points)?;
        Ok(points.iter().zip(values.iter()).map(|(point, values)| witness(point, values)).collect())
    }
}

/// Labels rows, and says early if a call takes far longer than the seconds that are `assumed`. That changes no choice.
pub fn first_labels(
    source: &mut dyn LabelSource,
    rows: &Rows,
    outputs: usize,
    assumed: Option<f64>,
    monitor: &dyn Monitor,
) -> Result<Rows> {
    let (mut labels, mut seconds) = (Rows::new(outputs), f64::INFINITY);
    // The first part also pays for the source's start, and another may be held up by other work.
    for first in (0..3).map(|part| part * TIMED_ROWS) {
        let start = Instant::now();
        labels.append(&shaped(source.label(&rows.select(first..first + TIMED_ROWS))?, TIMED_ROWS, outputs)?);
        seconds = seconds.min(start.elapsed().as_secs_f64() / TIMED_ROWS as f64);
    }
    if assumed.is_some_and(|assumed| seconds > (SLOW_CALL.0 * assumed).max(SLOW_CALL.1)) {
        let cause = format!("a call takes about {seconds:.0e} s, far more than the fit assumes; give ");
        monitor.advise(&message![cause, option("call_time"), " to make fewer calls"]);
    }
    let rest = rows.select(labels.len()..rows.len());
    labels.append(&shaped(source.label(&rest)?, rest.len(), outputs)?);
    Ok(labels)
}

/// The source's outputs, once they are seen to have the right shape.
fn shaped(labels: Rows, rows: usize, outputs: usize) -> Result<Rows> {
    Error::check_count("rows of labels", rows, labels.len())?;
    Error::check_count("outputs in each label", outputs, labels.width()).map(|()| labels)
}

pub fn witness(point: &[f64], values: &[f64]) -> Witness {
    Arc::new(Sample { point: point.to_vec(), values: values.to_vec() })
}

pub fn points_of<'a>(witnesses: impl IntoIterator<Item = &'a Witness>, dimensions: usize) -> Rows {
    Rows::from_values(witnesses.into_iter().flat_map(|witness| &witness.point).copied().collect(), dimensions)
}

pub fn values_of(witnesses: &[Witness], outputs: usize) -> Rows {
    Rows::from_values(witnesses.iter().flat_map(|witness| &witness.values).copied().collect(), outputs)
}

impl Effort {
    /// The greater of the shares that it takes of each part of `whole`.
    pub fn share_of(self, whole: Self) -> f64 {
        (self.labels / whole.labels.max(1.0)).max(self.operations / whole.operations.max(1.0))
    }
}

impl Add for Effort {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { labels: self.labels + other.labels, operations: self.operations + other.operations }
    }
}

impl AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Effort {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Effort {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { labels: self.labels * factor, operations: self.operations * factor }
    }
}
