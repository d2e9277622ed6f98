//! Geometric means with 95% confidence intervals.

use serde::{Deserialize, Serialize};

/// A geometric mean, and its 95% confidence interval where there were trials enough for one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// Each cell, such as a budget, counts equally and holds independent trials, which must be positive.
    ///
    /// The cells are fixed by design, so only the spread within them widens the interval: Student's t on the
    /// logarithms, with Welch and Satterthwaite's degrees of freedom.
    pub fn of_cells(cells: &[Vec<f64>]) -> Self {
        let (mut centre, mut variance, mut variance_of_variance) = (0.0, 0.0, 0.0);
        for cell in cells {
            let (trials, logarithms) = (cell.len() as f64, cell.iter().map(|value| value.ln()));
            let mean = logarithms.clone().sum::<f64>() / trials;
            let squares: f64 = logarithms.map(|logarithm| (logarithm - mean).powi(2)).sum();
            let part = squares / (trials - 1.0) / trials / (cells.len() as f64).powi(2);
            centre += mean / cells.len() as f64;
            variance += part;
            variance_of_variance += part * part / (trials - 1.0);
        }
        let interval = cells.iter().all(|cell| cell.len() > 1).then(|| {
            let freedom = if variance_of_variance > 0.0 { variance * variance / variance_of_variance } else { 1.0 };
            let reach = student(freedom) * variance.sqrt();
            ((centre - reach).exp(), (centre + reach).exp())
        });
        Self { value: centre.exp(), interval }
    }

    /// Of each trial in `cells` over the same trial in `baseline`.
    pub fn of_ratios(cells: &[Vec<f64>], baseline: &[Vec<f64>]) -> Self {
        let divide = |(ours, theirs): (&Vec<f64>, &Vec<f64>)| ours.iter().zip(theirs).map(|(a, b)| a / b).collect();
        Self::of_cells(&cells.iter().zip(baseline).map(divide).collect::<Vec<_>>())
    }

    /// A ratio as a change, such as `-15.2%`.
    pub fn percent(ratio: f64) -> String {
        format!("{:+.1}%", (ratio - 1.0) * 100.0)
    }

    /// The interval of a ratio as changes, such as `-20.1% to -9.9%`.
    pub fn percent_interval(&self) -> String {
        let both = |(low, high)| format!("{} to {}", Self::percent(low), Self::percent(high));
        self.interval.map_or_else(|| "needs 2 trials".to_owned(), both)
    }
}

/// The 97.5% point of Student's t. Degrees of freedom round down, which can only widen an interval.
fn student(freedom: f64) -> f64 {
    // The slack keeps a whole number whole.
    let freedom = (freedom + 1e-9).floor().max(1.0);
    let few = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706];
    // Fisher's expansion about the normal's point, which is good to 0.001 from there on.
    let series = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let expansion = || series.iter().rev().fold(0.0, |sum, term| sum / freedom + term);
    few.get(freedom as usize - 1).copied().unwrap_or_else(expansion)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_t_points_are_the_published_ones() {
        for (freedom, point) in [(1.0, 12.706), (4.0, 2.776), (6.0, 2.447), (10.0, 2.228), (30.0, 2.042), (1e6, 1.96)] {
            assert!((student(freedom) - point).abs() < 1e-3, "{freedom}");
        }
    }

    #[test]
    fn one_cell_gives_the_plain_t_interval() {
        // The logarithms to base 2 are 0, 1 and 2: their mean is 1, and its standard error 1/√3.
        let estimate = Estimate::of_cells(&[vec![1.0, 2.0, 4.0]]);
        let ((low, high), reach) = (estimate.interval.unwrap(), 4.3027 / 3f64.sqrt());
        assert!((estimate.value - 2.0).abs() < 1e-12);
        assert!((low.log2() - (1.0 - reach)).abs() < 1e-9 && (high.log2() - (1.0 + reach)).abs() < 1e-9);
    }

    #[test]
    fn single_trials_have_no_interval_and_equal_trials_an_empty_one() {
        assert_eq!(Estimate::of_cells(&[vec![1.0], vec![1.0]]), Estimate { value: 1.0, interval: None });
        assert_eq!(Estimate::of_cells(&[vec![1.0, 1.0]]).interval, Some((1.0, 1.0)));
    }

    #[test]
    fn the_interval_holds_the_truth_nineteen_times_in_twenty() {
        let mut generator = turaco_core::random::generator(0, "coverage");
        let mut noise = || (0..12).map(|_| generator.random::<f64>()).sum::<f64>() - 6.0;
        let covered = (0..4000).filter(|_| {
            let cells = [(-1.0, 0.1), (0.3, 0.5), (0.7, 0.3)]
                .map(|(mean, spread)| (0..5).map(|_| f64::exp(mean + spread * noise())).collect());
            Estimate::of_cells(&cells).interval.is_some_and(|(low, high)| low < 1.0 && 1.0 < high)
        });
        let covered = covered.count();
        assert!((3760..3880).contains(&covered), "{covered} of 4000");
    }
}
