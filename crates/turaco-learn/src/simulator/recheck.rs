//! Whether a simulator still gives the labels in a journal, told by running two of its rows again.
//!
//! Where the answers differ, repeats of the same rows show how much of that is noise.

use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Result, Rows};

use super::batch::has_failed;

/// Differences up to these shares of a value are a solver's tolerance, and the rounding of another processor.
const SLACK: f64 = 1e-6;
const ROUNDING: f64 = 1e-12;

/// Differences in deviations of the noise. One repeat tells that deviation poorly, so it settles only what is below
/// the first or above the second, which noise passes once in 1,500 times.
const LIKELY_NOISE: f64 = 5.0;
const SURELY_CHANGE: f64 = 1000.0;

/// What lies between is repeated this often, after which noise passes the last bound once in 1,000 times.
const REPEATS: usize = 5;
const LIKELY_CHANGE: f64 = 7.0;

/// The rows to run again, of some that all succeeded. The first has large outputs, which any scaling shows in, though
/// not the largest, which may be a glitch. The second is as unlike it as can be, to find a change in one part only.
pub(super) fn choose(problem: &Problem, inputs: &Rows, outputs: &Rows) -> Vec<usize> {
    let scaled = |rows: &Rows, size: fn(f64, f64) -> f64| -> Vec<f64> {
        let extents = (0..rows.width()).map(|column| extent(rows.column(column)));
        extents.map(|(low, high)| size(low, high).max(f64::MIN_POSITIVE)).collect()
    };
    let (spans, peaks) = (scaled(inputs, |low, high| high - low), scaled(outputs, |low, high| high.max(-low)));
    let active = |row: usize| outputs.row(row).iter().filter(|&&value| value != 0.0).count();
    let size = |row: usize| outputs.row(row).iter().zip(&peaks).map(|(value, peak)| value.abs() / peak).sum::<f64>();
    let most_active = (0..inputs.len()).map(active).max();
    let mut ranked: Vec<usize> = (0..inputs.len()).filter(|&row| Some(active(row)) == most_active).collect();
    ranked.arrange_by(|&a, &b| size(b).total_cmp(&size(a)));
    let (first, paths) = (ranked[ranked.len() / 4], problem.route(inputs).of_row);
    let unlikeness = |row: usize| {
        let woken = outputs.row(first).iter().zip(outputs.row(row)).filter(|(a, b)| **a == 0.0 && **b != 0.0).count();
        let steps =
            inputs.row(first).iter().zip(inputs.row(row)).zip(&spans).map(|((a, b), span)| (a - b).abs() / span);
        (woken, paths[row] != paths[first], steps.sum::<f64>().to_bits())
    };
    let second =
        (0..inputs.len()).filter(|&row| inputs.row(row) != inputs.row(first)).max_by_key(|&row| unlikeness(row));
    [first].into_iter().chain(second).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    Same,
    /// With a row and an output that show it.
    Changed(usize, usize),
}

/// Some rows of a journal, with what the simulator gives for them now.
pub(super) struct Recheck {
    /// The journal's outputs.
    then: Rows,
    /// Each output's range over the whole journal.
    spans: Vec<f64>,
    /// For each row, the runs that succeeded.
    pub now: Vec<Rows>,
}

impl Recheck {
    /// `first` has one run of each of these `rows` of the journal's `outputs`.
    pub fn new(outputs: &Rows, rows: &[usize], first: &Rows) -> Self {
        let spans = (0..outputs.width()).map(|column| extent(outputs.column(column))).map(|(low, high)| high - low);
        let now = vec![Rows::new(outputs.width()); rows.len()];
        let mut recheck = Self { then: outputs.select(rows.iter().copied()), spans: spans.collect(), now };
        recheck.record(&(0..rows.len()).collect::<Vec<_>>(), first);
        recheck
    }

    /// `run` gives fresh outputs for some of the rows, by their places among them.
    pub fn judge(&mut self, mut run: impl FnMut(&[usize]) -> Result<Rows>) -> Result<Finding> {
        let Some(&doubtful) = self.doubtful().last() else { return Ok(Finding::Same) };
        // A simulator that seeds its noise as it starts repeats itself, unless the row has another place in the batch.
        let rows = if doubtful == 0 { vec![0, 0] } else { vec![doubtful] };
        self.record(&rows, &run(&rows)?);
        if let Some(output) = self.beyond(doubtful, SURELY_CHANGE) {
            return Ok(Finding::Changed(doubtful, output));
        }
        while let Some(&row) = self.doubtful().iter().find(|&&row| self.now[row].len() <= REPEATS) {
            let before = self.now[row].len();
            self.record(&[row; REPEATS], &run(&[row; REPEATS])?);
            let is_steady = (0..self.spans.len()).all(|output| self.deviation(row, output) == 0.0);
            let changed = self.beyond(row, if is_steady { 0.0 } else { LIKELY_CHANGE });
            if let Some(output) = changed.or((self.now[row].len() == before).then_some(0)) {
                return Ok(Finding::Changed(row, output));
            }
        }
        Ok(Finding::Same)
    }

    fn record(&mut self, rows: &[usize], outputs: &Rows) {
        let succeeded = rows.iter().zip(outputs.iter()).filter(|(_, outputs)| !has_failed(outputs));
        succeeded.for_each(|(&row, outputs)| self.now[row].push(outputs));
    }

    /// The rows whose difference is not explained by any noise that has been seen.
    fn doubtful(&self) -> Vec<usize> {
        let (rows, outputs) = (0..self.now.len(), 0..self.spans.len());
        let noise = |output| rows.clone().map(|row| self.deviation(row, output)).fold(0.0, f64::max);
        let noises: Vec<f64> = outputs.clone().map(noise).collect();
        let bound = if noises.iter().any(|&noise| noise > 0.0) { LIKELY_NOISE } else { 0.0 };
        let differs = |row: usize| outputs.clone().any(|output| self.score(row, output, noises[output]) > bound);
        rows.clone().filter(|&row| self.now[row].is_empty() || differs(row)).collect()
    }

    /// An output that differs by more than `bound` times the row's own noise.
    fn beyond(&self, row: usize, bound: f64) -> Option<usize> {
        let (outputs, repeats) = (0..self.spans.len(), self.now[row].len().checked_sub(1).filter(|&count| count > 0)?);
        // Student's t has tails of this power, so the greatest of many is as rare past this bound as one is past that.
        let noisy = outputs.clone().filter(|&output| self.deviation(row, output) > 0.0).count().max(1);
        let bound = bound * (noisy as f64).powf(1.0 / repeats as f64);
        outputs.into_iter().find(|&output| self.score(row, output, self.deviation(row, output)) > bound)
    }

    /// How far the journal is from the new runs, in deviations of that difference. Zero where they agree.
    fn score(&self, row: usize, output: usize, noise: f64) -> f64 {
        let (then, span, runs) = (self.then.row(row)[output], self.spans[output], &self.now[row]);
        let gap = (runs.column(output).map(|now| now - then).sum::<f64>() / runs.len() as f64).abs();
        if gap <= SLACK * then.abs().min(span) + ROUNDING * then.abs() {
            return 0.0;
        }
        // Noise that is smaller than the last printed digit may not show in a few runs.
        let rounding = runs.column(output).chain([then]).map(last_digit).fold(1.0, f64::min) / 12f64.sqrt();
        gap / (noise.max(rounding) * (1.0 + 1.0 / runs.len() as f64).sqrt())
    }

    /// Of the new runs. Zero unless two of them differ.
    fn deviation(&self, row: usize, output: usize) -> f64 {
        let runs = &self.now[row];
        let steps = runs.column(output).map(|value| value - runs.row(0)[output]);
        let mean = steps.clone().sum::<f64>() / runs.len() as f64;
        steps.fold(0.0, |norm: f64, step| norm.hypot(step - mean)) / (runs.len().max(2) as f64 - 1.0).sqrt()
    }
}

/// The unit of the last digit in a number's shortest decimal form.
fn last_digit(value: f64) -> f64 {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    10f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use turaco_core::random::{self, Generator};

    use super::*;

    fn gaussian(generator: &mut Generator) -> f64 {
        (0..12).map(|_| generator.random::<f64>()).sum::<f64>() - 6.0
    }

    /// Over 500 journals: how many are found changed, and the mean number of runs. `simulate` is told the true value and
    /// whether the journal has been written.
    fn trials(width: usize, simulate: impl Fn(f64, bool, &mut Generator) -> f64) -> (usize, f64) {
        let (mut generator, mut changed, mut runs) = (random::generator(0, "trials"), 0, 0);
        for _ in 0..500 {
            let truths = [1.0 + generator.random::<f64>(), 0.3 + generator.random::<f64>()];
            let mut run = |rows: &[usize], is_later: bool| {
                runs += if is_later { rows.len() } else { 0 };
                let cells = rows.iter().flat_map(|&row| vec![truths[row]; width]);
                Rows::from_values(cells.map(|truth| simulate(truth, is_later, &mut generator)).collect(), width)
            };
            let mut recheck = Recheck::new(&run(&[0, 1], false), &[0, 1], &run(&[0, 1], true));
            changed += usize::from(recheck.judge(|rows| Ok(run(rows, true))).unwrap() != Finding::Same);
        }
        (changed, runs as f64 / 500.0)
    }

    #[test]
    fn a_steady_simulator_takes_two_runs_and_a_changed_one_three() {
        assert_eq!(trials(1, |y, _, _| y), (0, 2.0));
        assert_eq!(trials(3, |y, is_later, _| if is_later { y.next_up() } else { y }), (0, 2.0));
        for factor in [2.0, 1.01, 1.0001, -1.0] {
            assert_eq!(trials(1, |y, is_later, _| if is_later { factor * y } else { y }), (500, 3.0));
        }
        assert_eq!(trials(1, |y, is_later, _| y.ceil() + f64::from(is_later)).0, 500);
        assert_eq!(trials(1, |y, is_later, _| if is_later { f64::NAN } else { y }).0, 500);
    }

    #[test]
    fn noise_is_not_taken_for_change() {
        for (width, noise) in [(1, 1e-4), (1, 0.05), (1, 3.0), (4, 0.05), (100, 0.05)] {
            let (changed, runs) = trials(width, |y, _, generator| y + noise * gaussian(generator));
            assert!(changed <= 3 && (width > 1 || runs < 4.5), "{width} outputs, {noise}: {changed} in {runs} runs");
        }
        assert!(trials(1, |y, _, generator| (100.0 * y + 5.0 * gaussian(generator)).round()).0 <= 3);
        let flaky =
            |y, is_later, generator: &mut Generator| if is_later && generator.random_bool(0.2) { f64::NAN } else { y };
        assert!(trials(1, flaky).0 <= 1);
    }

    #[test]
    fn a_change_shows_through_noise() {
        for width in [1, 20] {
            let doubled = |y, is_later, generator: &mut Generator| {
                0.05 * gaussian(generator) + if is_later { 2.0 * y } else { y }
            };
            assert!(trials(width, doubled).0 >= 495);
        }
    }
}
