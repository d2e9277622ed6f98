//! How far a surrogate is from the truth on given rows.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Flag, Model, Predictor, Request};
use turaco_core::program::{Paths, Reach};
use turaco_core::{Error, Result, Rows};

/// Paths outside every region that get a line of their own. Any more share one.
const STRAY_LINES: usize = 20;
/// An output that varies by less than this part of its size is constant, but for rounding.
const ROUNDING: f64 = 1e-14;

/// Where a model was learnt for relative errors, a value counts as no less than this part of the median, since a share
/// of zero has no end.
pub const RELATIVE_FLOOR: f64 = 1e-3;

/// Errors are absolute, in units of each output's standard deviation over all the rows. For a model with a relative
/// tolerance they are shares of each true value.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Errors {
    /// The number of rows.
    pub rows: usize,
    /// Rows that the surrogate did not answer. One that a guard flags is scored by the surrogate's guess, and an
    /// unresolved one is left to the original. Any other scores as the output's mean would.
    pub flagged: usize,
    /// The mean over rows and outputs.
    pub error: f64,
    /// The root mean square.
    pub rms: f64,
    /// Of any one output.
    pub worst: f64,
    /// The row with the worst error.
    pub worst_input: Vec<f64>,
}

/// The errors on one path.
#[derive(Clone, Debug, Serialize)]
pub struct PathScore {
    /// A path, `rest` for the pool, or `other` for rows that have no path or one of many that no region takes.
    pub path: String,
    /// An index into the model's regions.
    #[serde(skip)]
    pub region: Option<usize>,
    /// Over its rows.
    #[serde(flatten)]
    pub errors: Errors,
}

/// The error of one output.
#[derive(Clone, Debug, Serialize)]
pub struct OutputScore {
    /// The output's name.
    pub name: String,
    /// What one unit of error is in the user's units.
    pub unit: f64,
    /// The mean over the rows that have its true value, or NaN if none does.
    pub error: f64,
}

/// A model's errors on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// Over all rows and outputs.
    #[serde(flatten)]
    pub overall: Errors,
    /// The model's regions in order, then other paths. Those that no row took are left out.
    pub paths: Vec<PathScore>,
    /// By output.
    pub outputs: Vec<OutputScore>,
}

/// Scores a model against the true outputs of some rows, which must be finite. NaN stands for one that is not
/// known, in a row that has others.
pub fn evaluate(model: &Model, inputs: &Rows, truths: &Rows) -> Result<Score> {
    model.problem.check_labels(inputs, truths)?;
    if inputs.is_empty() {
        return Err(Error::Data("there are no rows to score the model on".to_owned()));
    }
    if let Some(row) =
        truths.iter().position(|row| row.iter().any(|y| y.is_infinite()) || row.iter().all(|y| y.is_nan()))
    {
        return Err(Error::Data(format!("row {} has a true value that is not finite", row + 1)));
    }
    let prediction = Predictor::new(model)?.predict(inputs, Request { extrapolate: true, ..Request::default() })?;
    let known = |output: usize| truths.column(output).filter(|value| !value.is_nan()).collect::<Vec<_>>();
    let (spreads, counts): (Vec<Spread>, Vec<usize>) =
        (0..truths.width()).map(known).map(|values| (Spread::of(values.iter().copied()), values.len())).unzip();
    let (mut lines, line_of_row) = lines(model, &model.problem.route(inputs));
    let names = model.problem.output_names();
    let (mut overall, mut sums) = (Errors::default(), vec![0.0; names.len()]);
    let is_relative = model.is_relative || model.guarantee.as_ref().is_some_and(|guarantee| guarantee.units.is_none());
    let least = |output: usize| {
        let mut sizes: Vec<f64> = known(output).into_iter().map(f64::abs).filter(|&size| size > 0.0).collect();
        let middle = sizes.len() / 2;
        if sizes.is_empty() { 1.0 } else { RELATIVE_FLOOR * *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 }
    };
    let least: Vec<f64> =
        (0..names.len()).map(|at| if model.is_relative { least(at) } else { f64::MIN_POSITIVE }).collect();
    let mut misses = Vec::new();
    for (row, line) in line_of_row.into_iter().enumerate() {
        let flagged = prediction.flags[row].is_some();
        misses.clear();
        for (output, &truth) in truths.row(row).iter().enumerate().filter(|(_, truth)| !truth.is_nan()) {
            let (spread, own) = (&spreads[output], prediction.outputs.row(row)[output]);
            let guess = match prediction.flags[row] {
                None => own,
                Some(flag) if flag.is_guarded() && own.is_finite() => own,
                Some(Flag::Unresolved) => truth,
                Some(_) => spread.mean,
            };
            let unit = if is_relative { truth.abs().max(least[output]) } else { spread.unit };
            let miss = Spread { unit, ..*spread }.miss(guess, truth);
            misses.push(miss);
            sums[output] += miss;
        }
        overall.add(inputs.row(row), &misses, flagged);
        lines[line].errors.add(inputs.row(row), &misses, flagged);
    }
    lines.retain(|line| line.errors.rows > 0);
    lines.iter_mut().map(|line| &mut line.errors).chain([&mut overall]).for_each(Errors::finish);
    let outputs = names.into_iter().zip(spreads).zip(sums.into_iter().zip(counts));
    let outputs = outputs.map(|((name, spread), (sum, count))| OutputScore {
        name,
        unit: spread.unit,
        error: sum / count as f64,
    });
    Ok(Score { overall, paths: lines, outputs: outputs.collect() })
}

impl Errors {
    fn add(&mut self, input: &[f64], misses: &[f64], flagged: bool) {
        let worst = misses.iter().copied().fold(0.0, f64::max);
        if worst > self.worst || self.rows == 0 {
            (self.worst, self.worst_input) = (worst, input.to_vec());
        }
        self.rows += 1;
        self.flagged += usize::from(flagged);
        self.error += misses.iter().sum::<f64>() / misses.len() as f64;
        self.rms += misses.iter().map(|miss| miss * miss).sum::<f64>() / misses.len() as f64;
    }

    /// Turns the sums into means.
    fn finish(&mut self) {
        self.error /= self.rows as f64;
        self.rms = (self.rms / self.rows as f64).sqrt();
    }
}

/// The centre of a column and the unit in which its errors are measured.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub deviation: f64,
    /// The deviation. For a constant column it is the constant's size, or 1 if that is zero.
    pub unit: f64,
}

impl Spread {
    /// The spread of each column.
    pub fn of_columns(rows: &Rows) -> Vec<Self> {
        (0..rows.width()).map(|column| Self::of(rows.column(column))).collect()
    }

    /// The spread of some values.
    pub fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        // Dividing by the size first keeps squares of 1e200 and of 1e-200 in range.
        let (count, size) = (values.len() as f64, values.clone().map(f64::abs).fold(0.0, f64::max));
        let Some(first) = values.clone().next().filter(|_| size > 0.0) else {
            return Self { mean: 0.0, deviation: 0.0, unit: 1.0 };
        };
        let shifted = values.map(|value| value / size - first / size);
        let centre = shifted.clone().sum::<f64>() / count;
        let deviation = (shifted.map(|value| (value - centre).powi(2)).sum::<f64>() / count).sqrt();
        let unit = if deviation > ROUNDING { deviation * size } else { size };
        Self { mean: first + centre * size, deviation: deviation * size, unit }
    }

    /// The error of a guess, capped so that sums of squares stay finite.
    pub fn miss(self, guess: f64, truth: f64) -> f64 {
        ((guess - truth).abs() / self.unit).min(1e100)
    }
}

/// An empty line for each region and stray path, and the line of each row.
fn lines(model: &Model, paths: &Paths) -> (Vec<PathScore>, Vec<usize>) {
    let line = |path: String, region| PathScore { path, region, errors: Errors::default() };
    let (mut lines, mut named, mut rest) = (Vec::new(), FxHashMap::default(), None);
    for (index, region) in model.regions.iter().enumerate() {
        let name = match &region.reach {
            Reach::Path(path) => {
                named.insert(path, index);
                path.to_string()
            }
            Reach::Rest => {
                rest = Some(index);
                "rest".to_owned()
            }
        };
        lines.push(line(name, Some(index)));
    }
    let line_of_path: Vec<Option<usize>> = (paths.distinct.iter())
        .map(|path| {
            named.get(path).copied().or(rest).or_else(|| {
                (lines.len() < model.regions.len() + STRAY_LINES).then(|| {
                    lines.push(line(path.to_string(), None));
                    lines.len() - 1
                })
            })
        })
        .collect();
    let other = lines.len();
    lines.push(line("other".to_owned(), None));
    let of_row = paths.of_row.iter().map(|path| path.and_then(|path| line_of_path[path as usize]).unwrap_or(other));
    (lines, of_row.collect())
}
