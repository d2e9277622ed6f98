//! Where rows come from, and how they get their labels.

use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use super::Labels;
use crate::learn::Territory;
use turaco_analysis::{Analysis, Design, Plan};
use turaco_core::program::{Decisions, Reach};
use turaco_core::{Error, Program, Result, Rows, random};

/// Unlabelled rows that stand for each stratum's distribution.
const REFERENCE_ROWS: usize = 512;

/// Rows that may be labelled.
#[derive(Clone)]
pub(super) struct Offer {
    pub rows: Rows,
    /// Their places in the table, if the labels are one.
    places: Vec<usize>,
}

impl Offer {
    pub fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let places = rows.clone().filter_map(|row| self.places.get(row).copied()).collect();
        Self { rows: self.rows.select(rows), places }
    }
}

pub(super) struct Supply<'a> {
    pub program: &'a Program,
    pub analysis: &'a Analysis,
    pub plan: Plan,
    pub territories: Vec<Territory>,
    /// Labels paid for, failed ones included.
    pub spent: usize,
    /// The inputs of the labels, if they are a table.
    table: Option<&'a Rows>,
    /// Each stratum's rows of the table that are not yet used, in a random order.
    unused: Vec<Vec<usize>>,
    /// The bits of each row asked for so far.
    asked: FxHashSet<Vec<u64>>,
    seed: u64,
    offers: usize,
}

fn bits(row: &[f64]) -> Vec<u64> {
    row.iter().map(|value| value.to_bits()).collect()
}

impl<'a> Supply<'a> {
    pub fn new(
        program: &'a Program,
        analysis: &'a Analysis,
        plan: Plan,
        table: Option<&'a Rows>,
        seed: u64,
    ) -> Result<Self> {
        let territory = |stratum: usize| {
            let (reach, frequency) = (&plan.strata[stratum].reach, plan.strata[stratum].frequency);
            let decisions = match reach {
                Reach::Path(path) => program.decide(path).unwrap_or_default(),
                Reach::Rest => Decisions::default(),
            };
            let seed = random::derive(seed, "reference rows");
            let has_rare_rows = *reach == Reach::Rest || analysis.workload().is_some();
            let count = if has_rare_rows { 4 * REFERENCE_ROWS } else { REFERENCE_ROWS };
            let reference = analysis.draw(program, &plan, stratum, count, Design::SpaceFilling, seed)?;
            let (inputs, outputs) = (Rows::new(program.inputs.len()), Rows::new(program.outputs.len()));
            Ok(Territory {
                reach: reach.clone(),
                has_rare_rows,
                decisions,
                frequency,
                reference,
                failed: inputs.clone(),
                inputs,
                outputs,
            })
        };
        let territories = (0..plan.strata.len()).map(territory).collect::<Result<_>>()?;
        let unused = vec![Vec::new(); plan.strata.len()];
        let asked = FxHashSet::default();
        let mut supply = Self { program, analysis, plan, territories, spent: 0, table, unused, asked, seed, offers: 0 };
        if let Some(inputs) = table {
            supply.unused = supply.by_stratum(inputs);
            supply.unused.iter_mut().for_each(|rows| rows.shuffle(&mut random::generator(seed, "table order")));
        }
        Ok(supply)
    }

    /// The numbers of the rows that lie in each stratum.
    pub fn by_stratum(&self, inputs: &Rows) -> Vec<Vec<usize>> {
        let (paths, mut rows) = (self.program.route(inputs), vec![Vec::new(); self.plan.strata.len()]);
        let strata: Vec<Option<usize>> = paths.distinct.iter().map(|path| self.plan.stratum_of(path)).collect();
        for (row, path) in paths.of_row.iter().enumerate() {
            if let Some(stratum) = path.and_then(|path| strata[path as usize]) {
                rows[stratum].push(row);
            }
        }
        rows
    }

    /// Rows that will not be offered.
    pub fn exclude(&mut self, inputs: &Rows) {
        self.asked.extend(inputs.iter().map(bits));
    }

    /// Up to `count` rows of a stratum that have not been asked for. Fewer means that it is running out.
    pub fn offer(&mut self, stratum: usize, count: usize, design: Design) -> Result<Offer> {
        self.offers += 1;
        if let Some(inputs) = self.table {
            let unused = &mut self.unused[stratum];
            let places = unused[..count.min(unused.len())].to_vec();
            unused.rotate_left(places.len());
            return Ok(Offer { rows: inputs.select(places.iter().copied()), places });
        }
        // A recorded or discrete distribution draws some rows again.
        let again = if self.analysis.workload().is_some() { self.territories[stratum].paid() } else { 0 };
        let seed = random::derive(self.seed, &format!("offer {}", self.offers));
        let rows = self.analysis.draw(self.program, &self.plan, stratum, count + again, design, seed)?;
        // The first round keeps its repeats, since a strategy's counts are exact.
        let mut offered = FxHashSet::default();
        let mut is_new = |row: Vec<u64>| !self.asked.contains(&row) && offered.insert(row);
        let fresh = (0..rows.len()).filter(|&row| self.asked.is_empty() || is_new(bits(rows.row(row))));
        Ok(Offer { rows: rows.select(fresh.take(count)), places: Vec::new() })
    }

    /// Labels one offer for each stratum, all in one batch.
    pub fn buy(&mut self, offers: &[Offer], labels: &mut Labels) -> Result<()> {
        let mut inputs = Rows::new(self.program.inputs.len());
        offers.iter().for_each(|offer| inputs.append(&offer.rows));
        if inputs.is_empty() {
            return Ok(());
        }
        let outputs = match labels {
            Labels::Program => self.program.run(&inputs)?.outputs,
            Labels::Table { outputs, .. } => {
                let places: Vec<usize> = offers.iter().flat_map(|offer| offer.places.iter().copied()).collect();
                let used: FxHashSet<usize> = places.iter().copied().collect();
                self.unused.iter_mut().for_each(|rows| rows.retain(|row| !used.contains(row)));
                outputs.select(places)
            }
            Labels::Simulator(simulator) => simulator.label(&inputs)?,
        };
        if (outputs.len(), outputs.width()) != (inputs.len(), self.program.outputs.len()) {
            let (rows, width, names) = (outputs.len(), outputs.width(), self.program.output_names().join(", "));
            let wanted = inputs.len();
            return Err(Error::Data(format!("the labels are {rows} rows of {width}, for {wanted} rows of {names}")));
        }
        let mut labels = outputs.iter();
        for (territory, offer) in self.territories.iter_mut().zip(offers) {
            offer.rows.iter().zip(&mut labels).for_each(|(row, label)| territory.record(row, label));
        }
        self.exclude(&inputs);
        self.spent += inputs.len();
        Ok(())
    }
}
