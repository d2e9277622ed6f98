//! Inputs that follow a model's distribution.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_core::limits::{REFERENCE_NUMBERS, REFERENCE_ROWS, TEST_ROWS};
use turaco_core::program::{Distribution, Input};
use turaco_core::{Error, Result, Rows, Silent, random};
use turaco_nn::mixture::Component;

use super::corrupt::{finite, require};
use super::{Model, Predictor, Request};

/// What stands for the distribution where it came from recorded rows. The ranges then give only their box, most of which
/// correlated inputs never visit.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// A summary, from which no row can be read back.
    Mixture(Mixture),
    /// A model of format 1 holds some of the rows themselves.
    Rows(Rows),
}

/// A Gaussian mixture over the places of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mixture {
    /// One for each input.
    pub axes: Vec<Axis>,
    /// There is at least one.
    pub components: Vec<Component>,
}

/// Maps an input's range onto [-1, 1].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Whether the logarithm is taken first.
    pub logarithmic: bool,
    /// What goes to 0.
    pub middle: f64,
    /// Half the width of the range, or 1 if it has none.
    pub half: f64,
}

impl Axis {
    /// A logarithmic range must be positive.
    pub fn new(low: f64, high: f64, logarithmic: bool) -> Self {
        let [low, high] = [low, high].map(|end| if logarithmic { libm::log(end) } else { end } / 2.0);
        Self { logarithmic, middle: low + high, half: Some(high - low).filter(|half| half.is_normal()).unwrap_or(1.0) }
    }

    /// Where a value lies.
    pub fn place(self, value: f64) -> f64 {
        (if self.logarithmic { libm::log(value) } else { value } - self.middle) / self.half
    }

    /// The input's nearest value to a place, which is first reflected into [-1, 1].
    pub fn value(self, place: f64, input: &Input) -> f64 {
        let place = if place.abs() <= 1.0 { place } else { 1.0 - ((place + 1.0).rem_euclid(4.0) - 2.0).abs() };
        let (scaled, (low, high)) = (self.middle + self.half * place, input.distribution.bounds());
        let value = if self.logarithmic { libm::exp(scaled) } else { scaled }.max(low).min(high);
        let Distribution::Choice(values) = &input.distribution else { return value };
        let above = values.partition_point(|&other| other < value);
        let below = values[above.saturating_sub(1)];
        if value - below < values[above] - value { below } else { values[above] }
    }
}

impl Mixture {
    /// Rows within the inputs' ranges.
    pub fn draw(&self, inputs: &[Input], count: usize, seed: u64) -> Rows {
        let (mut random, mut rows) = (random::generator(seed, "mixture"), Rows::new(inputs.len()));
        for _ in 0..count {
            let mut level = random.random::<f64>();
            let is_reached = |component: &&Component| {
                level -= component.weight;
                level < 0.0
            };
            let component = self.components.iter().find(is_reached).unwrap_or(&self.components[0]);
            let places = component.row(&inputs.iter().map(|_| random::normal(&mut random)).collect::<Vec<_>>());
            let values = places.into_iter().zip(&self.axes).zip(inputs).map(|((u, axis), input)| axis.value(u, input));
            rows.push(&values.collect::<Vec<_>>());
        }
        rows
    }
}

impl Reference {
    pub(crate) fn check(&self, width: usize) -> Result<()> {
        let is_sound = match self {
            Self::Rows(rows) => !rows.is_empty() && rows.width() == width && finite(rows.values()),
            Self::Mixture(Mixture { axes, components }) => {
                axes.len() == width && !components.is_empty() && components.iter().all(|each| each.is_sound(width))
            }
        };
        require!(is_sound, "what stands for its distribution does not match its inputs");
        Ok(())
    }
}

impl Model {
    /// Rows that stand for the distribution, where it came from recorded rows. They are the same on every call.
    pub fn reference_rows(&self) -> Result<Option<Rows>> {
        let mixture = match &self.reference {
            None => return Ok(None),
            Some(Reference::Rows(rows)) => return Ok(Some(rows.clone())),
            Some(Reference::Mixture(mixture)) => mixture,
        };
        let count = REFERENCE_ROWS.min(REFERENCE_NUMBERS / self.problem.inputs.len().max(self.problem.outputs.len()));
        let rows = mixture.draw(&self.problem.inputs, count.max(1), 0);
        // The summary is rough, and reaches into paths and corners that no recorded row did.
        let flags = Predictor::new(self)?.predict(&rows, Request::default())?.flags;
        let answered = rows.select((0..rows.len()).filter(|&row| flags[row].is_none()));
        Ok(Some(if answered.is_empty() { rows } else { answered }))
    }

    /// `count` fresh rows from the declared ranges or, if the model has reference rows, at most that many of those.
    pub fn test_rows(&self, count: usize, seed: u64) -> Result<Rows> {
        Error::check_limit("rows", TEST_ROWS, count)?;
        match self.reference_rows()? {
            Some(rows) => Ok(rows.select((0..count.min(rows.len())).map(|at| at * rows.len() / count.min(rows.len())))),
            None => analyze(&self.problem, &AnalysisOptions::default(), &Silent)?.test_rows(&self.problem, count, seed),
        }
    }
}
