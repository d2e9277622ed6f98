//! What the labels on one side of a border expect of all the labels.

use turaco_core::sort::Arrange;
use turaco_model::Spread;

use crate::constants::{FLAT_DEVIATION, SCOUT_STEPS, SCOUTED_LABELS};
use crate::gp::{Forecast, Observations, Scout};

/// How much work a side's process gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    /// It stays as it was left.
    None,
    /// A few steps from where it was left.
    Brief,
    Usual,
    /// With the learner's extensions too.
    Full,
}

pub(super) struct Opinion {
    /// For each label. The side's own are left out in turn.
    pub forecasts: Vec<Forecast>,
    /// The negative log likelihood of the side's own labels.
    pub score: f64,
}

/// At most `most` of some items, evenly spaced.
pub(super) fn thinned(items: &[usize], most: usize) -> Vec<usize> {
    let count = items.len().min(most);
    (0..count).map(|index| items[index * items.len() / count]).collect()
}

impl Opinion {
    /// `own` are the side's labels, and `unit` is the output's deviation.
    pub fn new(scout: &mut Scout, labels: &Observations, own: &[usize], unit: f64, care: Care) -> Self {
        let own = thinned(own, SCOUTED_LABELS);
        let (side, count) = (labels.select(own.iter().copied()), own.len() as f64);
        let spread = Spread::of(side.values.iter().copied());
        let is_flat = own.len() > 1 && spread.deviation == 0.0;
        let steps = match care {
            Care::None => 0,
            Care::Brief => SCOUT_STEPS / 5,
            Care::Usual | Care::Full => SCOUT_STEPS,
        };
        let Some(fit) = (!is_flat).then(|| scout.fit(&side, steps)).flatten() else {
            let deviation = if is_flat {
                resolution(labels, own.len()).max(FLAT_DEVIATION * unit)
            } else {
                (2.0 * spread.deviation).max(0.3 * unit)
            };
            let score = unit.ln() + 1.0 + (count - 1.0) * deviation.ln();
            return Self { forecasts: vec![Forecast::new(spread.mean, deviation); labels.len()], score };
        };
        let fit = if care == Care::Full { fit.extended(&side) } else { fit };
        let mut is_own = vec![None; labels.len()];
        own.iter().enumerate().for_each(|(at, &label)| is_own[label] = Some(at));
        let others = labels.inputs.select((0..labels.len()).filter(|&label| is_own[label].is_none()));
        let mut others = fit.forecast(&others).into_iter();
        let forecasts = is_own.into_iter().filter_map(|at| at.map(|at| fit.left_out(at)).or_else(|| others.next()));
        Self { forecasts: forecasts.collect(), score: fit.score() }
    }

    /// How far its forecast is from each label.
    pub fn misses(&self, labels: &Observations) -> Vec<f64> {
        self.forecasts.iter().zip(&labels.values).map(|(forecast, value)| value - forecast.centre()).collect()
    }
}

/// How nearly `count` equal labels are known to be equal. A few may only have been rounded alike.
fn resolution(labels: &Observations, count: usize) -> f64 {
    let mut values: Vec<f64> = labels.values.iter().copied().filter(|value| value.is_finite()).collect();
    values.arrange_by(f64::total_cmp);
    let all = values.len();
    values.dedup();
    let least = values.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    if 8 * count >= all || 4 * values.len() <= all || values.len() < 2 { 0.0 } else { least }
}
