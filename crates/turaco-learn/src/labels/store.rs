//! Every label that a fit has paid for, by stratum.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use turaco_core::Rows;
use turaco_core::program::{Decisions, Reach};
use turaco_core::sort::Arrange;
use turaco_model::{RELATIVE_FLOOR, Spread};

use crate::constants::MOST_SCREENED_OUTPUTS;

/// A path, the pool of paths, or a part of a path that a discovered border cuts off, with the labels that it has so far.
#[derive(Clone, Debug)]
pub(crate) struct StratumData {
    pub reach: Reach,
    /// The stratum of the plan that it is, or is a part of.
    pub planned: usize,
    /// Its side of each discovered border that it lies along, the outermost first.
    pub sides: Vec<bool>,
    /// What all of its paths agree on. Past a program's misplaced border, it is the other path's.
    pub decisions: Decisions,
    /// Whether the labels have shown that it is unlike any other stratum, whatever the program says.
    pub stands_alone: bool,
    pub frequency: f64,
    /// The plan's share of the labels.
    pub share: f64,
    /// Whether a few of its rows may be unlike the rest: on a pool's rare paths, or in a recorded column that is nearly
    /// always zero. It then takes more rows to see what there is to learn.
    pub has_rare_rows: bool,
    /// Rows from its distribution, without labels. There is at least one, and none is a row of the user's.
    pub reference: Rows,
    /// Rows that a sample would miss: far out in the tails of normal inputs, and for outside labels at the edges.
    pub fringe: Rows,
    /// Rows of which at least one output is known.
    pub inputs: Rows,
    /// Not finite where an output is not known.
    pub outputs: Rows,
    /// Rows of which no output is known.
    pub failed: Rows,
}

impl StratumData {
    /// Labels paid for, failed ones included.
    pub fn paid(&self) -> usize {
        self.inputs.len() + self.failed.len()
    }

    pub fn record(&mut self, input: &[f64], label: &[f64]) {
        if label.iter().any(|value| value.is_finite()) {
            self.inputs.push(input);
            self.outputs.push(label);
        } else {
            self.failed.push(input);
        }
    }

    /// The rows at which an output is known.
    pub fn known(&self, output: usize) -> Vec<usize> {
        (0..self.outputs.len()).filter(|&row| self.outputs.row(row)[output].is_finite()).collect()
    }

    /// The rows at which every output is known.
    pub fn complete(&self) -> Vec<usize> {
        (0..self.outputs.len()).filter(|&row| self.outputs.row(row).iter().all(|value| value.is_finite())).collect()
    }

    /// The reference rows, and then the fringe.
    pub fn judged(&self) -> Rows {
        let mut rows = self.reference.clone();
        rows.append(&self.fringe);
        rows
    }
}

pub(crate) struct LabelStore {
    /// The labels as they came, in the order of the plan's strata.
    pub planned: Vec<StratumData>,
    /// What the learners read: the same, cut along discovered borders and without copies and outliers.
    pub strata: Vec<StratumData>,
    /// The unit of error of each output: its deviation over the whole distribution, as far as the labels show it. Where
    /// errors are relative it is the median size, and each error counts by its [`weight`](Self::weight).
    pub units: Vec<f64>,
    pub is_relative: bool,
    /// Rows that were asked for in a batch that ended in an error, so that none is known to have failed.
    pub lost: usize,
    /// Labels that are left out, as `(planned stratum, row, output)`.
    pub outliers: BTreeSet<(usize, usize, usize)>,
    /// Rows that only repeat an earlier one, as `(planned stratum, row)`.
    pub copies: FxHashSet<(usize, usize)>,
}

impl LabelStore {
    pub fn new(planned: Vec<StratumData>, is_relative: bool) -> Self {
        let (units, outliers, copies) = (vec![1.0; planned[0].outputs.width()], Default::default(), Default::default());
        Self { strata: planned.clone(), planned, units, is_relative, lost: 0, outliers, copies }
    }

    /// The rows of a planned stratum that are not copies.
    pub fn distinct(&self, planned: usize) -> Vec<usize> {
        (0..self.planned[planned].inputs.len()).filter(|&row| !self.copies.contains(&(planned, row))).collect()
    }

    /// Of many outputs only a few are screened, so a run that went wrong in one is left out whole.
    pub fn is_left_out(&self, planned: usize, row: usize, output: usize) -> bool {
        let (first, last) = if self.units.len() > MOST_SCREENED_OUTPUTS { (0, usize::MAX) } else { (output, output) };
        self.outliers.range((planned, row, first)..=(planned, row, last)).next().is_some()
    }

    /// The rows that hold an outlier, as `(planned stratum, row)`, in rising order.
    pub fn outlier_rows(&self) -> Vec<(usize, usize)> {
        let mut rows: Vec<(usize, usize)> = self.outliers.iter().map(|own| (own.0, own.1)).collect();
        rows.dedup();
        rows
    }

    /// Labels paid for, failed ones included.
    pub fn paid(&self) -> usize {
        self.lost + self.planned.iter().map(StratumData::paid).sum::<usize>()
    }

    /// Each stratum's share of the labels, by the plan.
    pub fn shares(&self) -> Vec<f64> {
        self.strata.iter().map(|data| data.share).collect()
    }

    /// Rows of which some output is known.
    pub fn labelled(&self) -> usize {
        self.planned.iter().map(|stratum| stratum.inputs.len()).sum()
    }

    /// An output's labels in every stratum.
    pub fn values(&self, output: usize) -> impl Iterator<Item = f64> + Clone {
        self.strata.iter().flat_map(move |data| data.outputs.column(output)).filter(|value| value.is_finite())
    }

    /// How many times an error counts where the output has this value.
    pub fn weight(&self, output: usize, value: f64) -> f64 {
        if self.is_relative { (self.units[output] / value.abs()).min(RELATIVE_FLOOR.recip()) } else { 1.0 }
    }

    pub fn set_strata(&mut self, strata: Vec<StratumData>) {
        self.strata = strata;
        let unit = |output: usize| {
            let mut weighted = Vec::new();
            for StratumData { outputs, frequency, .. } in &self.strata {
                let known = outputs.column(output).filter(|value| value.is_finite());
                weighted.extend(known.cycle().take((4096.0 * frequency).ceil() as usize));
            }
            if self.is_relative && weighted.iter().any(|&value| value != 0.0) {
                weighted.retain(|&value| value != 0.0);
                weighted.arrange_by(|a, b| a.abs().total_cmp(&b.abs()));
                return weighted[weighted.len() / 2].abs();
            }
            Spread::of(weighted.into_iter()).unit
        };
        self.units = (0..self.units.len()).map(unit).collect();
    }
}
