//! Every label that a fit has paid for, by stratum.

use turaco_analysis::{Analysis, Design, Plan};
use turaco_core::program::{Decisions, Reach};
use turaco_core::{Problem, Result, Rows, random};
use turaco_model::Spread;

use crate::constants::REFERENCE_ROWS;

/// A path, or the pool of paths, with the labels that it has so far.
#[derive(Clone, Debug)]
pub(crate) struct StratumData {
    pub reach: Reach,
    /// What all of its paths agree on.
    pub decisions: Decisions,
    pub frequency: f64,
    /// Whether a few of its rows may be unlike the rest: on a pool's rare paths, or in a recorded column that is nearly
    /// always zero. It then takes more rows to see what there is to learn.
    pub has_rare_rows: bool,
    /// Rows from its distribution, without labels. There is at least one.
    pub reference: Rows,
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
}

pub(crate) struct LabelStore {
    /// In the order of the plan's strata.
    pub strata: Vec<StratumData>,
}

impl LabelStore {
    /// An empty store.
    pub fn new(problem: &Problem, analysis: &Analysis, plan: &Plan, seed: u64) -> Result<Self> {
        let data = |stratum: usize| {
            let (reach, frequency) = (plan.strata[stratum].reach.clone(), plan.strata[stratum].frequency);
            let decisions = match &reach {
                Reach::Path(path) => problem.decide(path).unwrap_or_default(),
                Reach::Rest => Decisions::default(),
            };
            let has_rare_rows = reach == Reach::Rest || analysis.workload().is_some();
            let count = if has_rare_rows { 4 * REFERENCE_ROWS } else { REFERENCE_ROWS };
            let seed = random::derive(seed, "reference rows");
            let reference = analysis.draw(problem, plan, stratum, count, Design::SpaceFilling, seed)?;
            let (inputs, outputs) = (Rows::new(problem.inputs.len()), Rows::new(problem.outputs.len()));
            Ok(StratumData {
                reach,
                decisions,
                frequency,
                has_rare_rows,
                reference,
                failed: inputs.clone(),
                inputs,
                outputs,
            })
        };
        Ok(Self { strata: (0..plan.strata.len()).map(data).collect::<Result<_>>()? })
    }

    /// Labels paid for, failed ones included.
    pub fn paid(&self) -> usize {
        self.strata.iter().map(StratumData::paid).sum()
    }

    /// Rows of which some output is known.
    pub fn labelled(&self) -> usize {
        self.strata.iter().map(|stratum| stratum.inputs.len()).sum()
    }

    /// The unit of error of each output: its deviation over the whole distribution, as far as the labels show it.
    pub fn units(&self) -> Vec<f64> {
        let unit = |output: usize| {
            let mut weighted = Vec::new();
            for StratumData { outputs, frequency, .. } in &self.strata {
                let known = outputs.column(output).filter(|value| value.is_finite());
                weighted.extend(known.cycle().take((4096.0 * frequency).ceil() as usize));
            }
            Spread::of(weighted.into_iter()).unit
        };
        (0..self.strata[0].outputs.width()).map(unit).collect()
    }
}
