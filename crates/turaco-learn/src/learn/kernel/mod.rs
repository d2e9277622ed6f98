//! The closed-form learner: for each output, wide layers shaped like the program, and shared between paths.

mod candidate;
mod choose;
mod features;
mod group;
mod hypotheses;
mod idea;
mod pack;
mod race;
mod solution;

use candidate::Labelled;
use group::{Group, Grouping};
use hypotheses::Hypotheses;
pub use idea::Idea;
use race::Race;
use rayon::prelude::*;
use solution::{MOST_UNITS, Request, Solution};
use turaco_nn::kernel::Noise;

use super::Territory;
use turaco_core::graph::Graph;
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_model::Truth;

/// Up to this many labels, each is picked for what it will teach. Later ones fill their stratum evenly.
pub(crate) const PICKED_LABELS: usize = 1000;
/// A mixed group is dropped once each of its strata has this many labels: they then do as well alone, at less cost.
const SELF_SUFFICIENT: usize = 400;

/// So is one that has this many labels and does clearly worse on every stratum.
const FAIR_CHANCE: usize = 80;
const CLEARLY_WORSE: f64 = 3.0;
/// In deviations of an output.
const NEGLIGIBLE_ERROR: f64 = 2e-7;

enum State {
    Unlabelled,
    /// Every label is this.
    Constant(f64),
    Solved(Box<Solution>),
}

struct Contender {
    group: Group,
    race: Race,
    /// The number of coefficients, where the program's shape is a polynomial.
    coefficients: Option<usize>,
    labels: usize,
    state: State,
}

/// The error to expect of one output on one stratum.
#[derive(Clone, Copy, Debug)]
struct Choice {
    contender: usize,
    /// In the user's units.
    error: f64,
}

pub(crate) struct KernelLearner {
    /// The program's graph, with every feature added.
    graph: Graph,
    contenders: Vec<Contender>,
    /// By stratum and output. Nothing where there are no labels to go on.
    choices: Vec<Vec<Option<Choice>>>,
}

impl KernelLearner {
    pub fn new(program: &Program, territories: &[Territory], truth: Truth, without: &[Idea]) -> Self {
        let mut graph = program.graph.clone();
        let noise = if truth == Truth::Program { Noise::Unlikely } else { Noise::Possible };
        let contender = |group: Group, graph: &mut Graph| {
            let Hypotheses { list, coefficients } = Hypotheses::new(program, &group, truth, without, graph);
            Contender {
                group,
                race: Race::new(list, noise, without),
                coefficients,
                labels: 0,
                state: State::Unlabelled,
            }
        };
        let mut groups = Grouping::groups(program, territories, truth, &mut graph);
        groups.retain(|group| !(group.mixed && without.contains(&Idea::Sharing)));
        let contenders = groups.into_iter().map(|group| contender(group, &mut graph)).collect();
        Self { graph, contenders, choices: vec![vec![None; program.outputs.len()]; territories.len()] }
    }

    /// The labels that pin down all of a stratum's outputs, where the program says that they are polynomials.
    pub fn sufficient_labels(&self, stratum: usize) -> Option<usize> {
        let own = self.contenders.iter().filter(|each| !each.group.mixed && each.group.members.contains(&stratum));
        own.map(|contender| contender.coefficients).try_fold(1, |most, count| Some(count?.max(most)))
    }

    /// Learns from all the labels so far. `last` asks for the final digits too.
    pub fn update(&mut self, territories: &[Territory], last: bool, monitor: &dyn Monitor) -> Result<()> {
        self.retire(territories);
        let units = Territory::units(territories);
        self.contenders.par_iter_mut().try_for_each(|contender| {
            monitor.check()?;
            let negligible = NEGLIGIBLE_ERROR * units[contender.group.output];
            contender.update(territories, MOST_UNITS, negligible, last, monitor)
        })?;
        self.choose();
        Ok(())
    }

    /// Drops the mixed groups that have had their chance, since they cost the most.
    fn retire(&mut self, territories: &[Territory]) {
        let choices = &self.choices;
        self.contenders.retain(|Contender { group, state, labels, .. }| {
            let (State::Solved(solution), true) = (state, group.mixed) else { return true };
            let beaten = |(&stratum, own): (&usize, &f64)| {
                choices[stratum][group.output].is_some_and(|best| CLEARLY_WORSE * best.error < *own)
            };
            let lost = *labels >= FAIR_CHANCE && group.members.iter().zip(&solution.estimates).all(beaten);
            !lost && group.members.iter().any(|&at| territories[at].inputs.len() < SELF_SUFFICIENT)
        });
    }

    /// Whether every output is as good as exact on every stratum, so that it hardly matters where more labels go.
    pub fn is_settled(&self, territories: &[Territory]) -> bool {
        let units = Territory::units(territories);
        let settled =
            |(choice, unit): (&Option<Choice>, &f64)| choice.is_some_and(|it| it.error < NEGLIGIBLE_ERROR * unit);
        self.choices.iter().all(|choices| choices.iter().zip(&units).all(settled))
    }

    /// The units in the widest term.
    pub fn most_units(&self) -> usize {
        let widest = |contender: &Contender| match &contender.state {
            State::Solved(solution) => solution.width(),
            State::Unlabelled | State::Constant(_) => 0,
        };
        self.contenders.iter().map(widest).max().unwrap_or(0)
    }

    /// Solves again with at most this many units in each term, for a model that costs less to run.
    pub fn thin(&mut self, territories: &[Territory], units: usize, monitor: &dyn Monitor) -> Result<()> {
        let large = self.contenders.par_iter_mut().filter(|contender| contender.labels > units);
        large.try_for_each(|contender| contender.update(territories, units, 0.0, true, monitor))?;
        self.choose();
        Ok(())
    }

    /// Gives each output of each stratum to the contender that is expected to miss it least.
    fn choose(&mut self) {
        self.choices.iter_mut().for_each(|choices| choices.fill(None));
        for (contender, Contender { group, state, .. }) in self.contenders.iter().enumerate() {
            for (member, &stratum) in group.members.iter().enumerate() {
                let error = match state {
                    State::Unlabelled => continue,
                    State::Constant(_) => 0.0,
                    State::Solved(solution) => solution.estimates[member],
                };
                let choice = &mut self.choices[stratum][group.output];
                if choice.is_none_or(|best| error < best.error) {
                    *choice = Some(Choice { contender, error });
                }
            }
        }
    }

    /// Each output's expected mean absolute error on a stratum, in the user's units.
    pub fn errors(&self, stratum: usize) -> Option<Vec<f64>> {
        self.choices[stratum].iter().map(|choice| choice.map(|choice| choice.error)).collect()
    }

    /// The deviation of each output's noise on a stratum, in the user's units.
    pub fn noise(&self, stratum: usize) -> impl Iterator<Item = f64> {
        self.choices[stratum].iter().map(|choice| match choice.map(|choice| &self.contenders[choice.contender].state) {
            Some(State::Solved(solution)) => solution.noise,
            _ => 0.0,
        })
    }
}

impl Contender {
    fn update(
        &mut self,
        territories: &[Territory],
        most_units: usize,
        negligible: f64,
        last: bool,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let labelled = self.labelled(territories);
        let Some(&first) = labelled.values.first() else { return Ok(()) };
        let fresh = labelled.values.len() > std::mem::replace(&mut self.labels, labelled.values.len());
        let reads_nothing = self.race.ranking()[0].hypothesis.features.nodes.is_empty();
        if labelled.values.iter().all(|&value| value == first) && (self.labels > 1 || reads_nothing) {
            // Equal labels in a stratum or two say nothing of the other strata of a mixed group.
            self.state = if self.group.mixed { State::Unlabelled } else { State::Constant(first) };
            return Ok(());
        }
        if !fresh && !last {
            return Ok(());
        }
        let request =
            Request { labelled: &labelled, members: &self.group.members, territories, most_units, last, monitor };
        let solve = |race: &Race| race.ranking().iter().find_map(|candidate| Solution::new(candidate, &request));
        let settled = |solution: &Solution| solution.estimates.iter().all(|&error| error < negligible);
        // A fit that was as good as exact needs no more tuning, unless the new labels upset it.
        let unchanged = !fresh || matches!(&self.state, State::Solved(solution) if settled(solution));
        let solution = unchanged.then(|| solve(&self.race)).flatten().filter(|solution| !fresh || settled(solution));
        let solution = solution.or_else(|| {
            self.race.run(&labelled);
            solve(&self.race)
        });
        let finish = |mut solution: Solution| {
            if settled(&solution) {
                solution = solution.slimmed(&self.race.ranking()[0], &request, negligible / 2.0);
            }
            solution.compressed(&request, &self.group.sample, negligible)
        };
        let solution = if last { solution.map(finish) } else { solution };
        monitor.check()?;
        let name = &territories[self.group.members[0]].reach;
        let failure = || Error::Training(format!("path {name}: the labels are too large or too small to solve for"));
        self.state = State::Solved(Box::new(solution.ok_or_else(failure)?));
        Ok(())
    }

    fn labelled(&self, territories: &[Territory]) -> Labelled {
        let rows = self.group.members.iter().flat_map(|&member| {
            let count = territories[member].inputs.len();
            (0..count).map(move |row| (row as f64 / count as f64, member, row))
        });
        let mut rows: Vec<(f64, usize, usize)> = rows.collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut labelled =
            Labelled { inputs: Rows::new(self.group.sample.width()), values: Vec::new(), strata: Vec::new() };
        for (_, member, row) in rows {
            labelled.inputs.push(territories[member].inputs.row(row));
            labelled.values.push(territories[member].outputs.row(row)[self.group.output]);
            labelled.strata.push(member);
        }
        labelled
    }
}
