//! Where along a direction a step or a hinge would best explain what a smooth process cannot.

use faer::Mat;
use turaco_core::simd::dispatch;
use turaco_core::sort::Arrange;

use crate::linalg::dot;

/// A way for a function to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    Jump,
    Kink,
}

/// A process's labels as its likelihood weighs them.
pub struct Breaks {
    /// The whole inverse of the labels' covariance.
    pub(super) precision: Mat<f64>,
    /// That times the labels.
    pub(super) weights: Vec<f64>,
}

impl Breaks {
    /// The best place for a break, among labels that lie at `places` along some direction, and what it takes off their
    /// weighted sum of squares.
    pub fn best(&self, kind: Break, places: &[f64]) -> (f64, f64) {
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.arrange_by(|&a, &b| places[b].total_cmp(&places[a]));
        // The precision times the indicator of the labels past the break, and times their places.
        let (mut by_ones, mut by_places) = (vec![0.0; places.len()], vec![0.0; places.len()]);
        let ([mut ones, mut mixed, mut squares, mut pull, mut moment], mut best) = ([0.0; 5], (0.0, 0.0));
        dispatch(
            #[inline(always)]
            || {
                for pair in order.windows(2) {
                    let (label, t, column) = (pair[0], places[pair[0]], self.precision.col_as_slice(pair[0]));
                    ones += 2.0 * by_ones[label] + column[label];
                    mixed += t * by_ones[label] + by_places[label] + t * column[label];
                    squares += 2.0 * t * by_places[label] + t * t * column[label];
                    (pull, moment) = (pull + self.weights[label], moment + t * self.weights[label]);
                    for ((one, place), cell) in by_ones.iter_mut().zip(&mut by_places).zip(column) {
                        (*one, *place) = (*one + cell, *place + t * cell);
                    }
                    let at = 0.5 * (t + places[pair[1]]);
                    let gain = match kind {
                        Break::Jump => pull * pull / ones,
                        Break::Kink => (moment - at * pull).powi(2) / (squares - 2.0 * at * mixed + at * at * ones),
                    };
                    if at < t && gain > best.1 && gain.is_finite() {
                        best = (at, gain);
                    }
                }
            },
        );
        best
    }

    /// Moves labels to the other side of a jump, one by one, while that explains more. Each move must pay `price`, as
    /// a share of what is explained.
    pub fn bend(&self, sides: &mut [bool], price: f64) {
        let ones: Vec<f64> = sides.iter().map(|&side| f64::from(side)).collect();
        let mut by_ones: Vec<f64> = (0..ones.len()).map(|at| dot(self.precision.col_as_slice(at), &ones)).collect();
        let (mut pull, mut size) = (dot(&self.weights, &ones), dot(&by_ones, &ones));
        for _ in 0..sides.len() {
            let moved = |label: usize| {
                let sign = if sides[label] { -1.0 } else { 1.0 };
                let size = size + 2.0 * sign * by_ones[label] + self.precision[(label, label)];
                (label, sign, pull + sign * self.weights[label], size)
            };
            let gain = |&(_, _, pull, size): &(usize, f64, f64, f64)| if size > 0.0 { pull * pull / size } else { 0.0 };
            let best = (0..sides.len()).map(moved).max_by(|a, b| gain(a).total_cmp(&gain(b)));
            let Some(best) = best.filter(|best| gain(best) > (1.0 + price) * pull * pull / size) else { return };
            (sides[best.0], pull, size) = (!sides[best.0], best.2, best.3);
            by_ones.iter_mut().zip(self.precision.col_as_slice(best.0)).for_each(|(sum, cell)| *sum += best.1 * cell);
        }
    }
}
