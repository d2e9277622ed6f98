//! The closed-form learner: for each output, wide layers shaped like the program, and shared between paths.

mod candidate;
mod choose;
mod features;
mod group;
mod hypotheses;
mod pack;
mod race;
mod solution;

use candidate::Labelled;
use group::{Group, Grouping};
use hypotheses::Hypotheses;
use race::Race;
use rayon::prelude::*;
use solution::{MOST_UNITS, Request, Solution};
use turaco_nn::kernel::{Noise, knob};

use super::Territory;
use crate::graph::Graph;
use crate::model::Truth;
use crate::{Error, Monitor, Program, Result, Rows};

/// A mixed group is dropped once each of its strata has this many labels: they then do as well alone, at less cost.
const SELF_SUFFICIENT: usize = 400;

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
    calibration: f64,
}

pub(crate) struct KernelLearner {
    /// The program's graph, with every feature added.
    graph: Graph,
    contenders: Vec<Contender>,
    /// By stratum and output. Nothing where there are no labels to go on.
    choices: Vec<Vec<Option<Choice>>>,
}

impl KernelLearner {
    pub fn new(program: &Program, territories: &[Territory], truth: Truth) -> Self {
        let mut graph = program.graph.clone();
        let noise = if truth == Truth::Program { Noise::Unlikely } else { Noise::Possible };
        let contender = |group: Group, graph: &mut Graph| {
            let Hypotheses { list, coefficients } = Hypotheses::new(program, &group, truth, graph);
            Contender { group, race: Race::new(list, noise), coefficients, labels: 0, state: State::Unlabelled }
        };
        let groups = Grouping::groups(program, territories, truth, &mut graph);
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
        let needless = |group: &Group| group.members.iter().all(|&at| territories[at].inputs.len() >= SELF_SUFFICIENT);
        self.contenders.retain(|contender| !(contender.group.mixed && needless(&contender.group)));
        self.contenders.par_iter_mut().try_for_each(|contender| {
            monitor.check()?;
            contender.update(territories, MOST_UNITS, last, monitor)
        })?;
        self.choose();
        Ok(())
    }

    /// The units in the widest term.
    pub fn most_units(&self) -> usize {
        let widest = |contender: &Contender| match &contender.state {
            State::Solved(solution) => solution.units.kernel.terms[0].weights.len(),
            State::Unlabelled | State::Constant(_) => 0,
        };
        self.contenders.iter().map(widest).max().unwrap_or(0)
    }

    /// Solves again with at most this many units in each term, for a model that costs less to run.
    pub fn thin(&mut self, territories: &[Territory], units: usize, monitor: &dyn Monitor) -> Result<()> {
        let large = self.contenders.par_iter_mut().filter(|contender| contender.labels > units);
        large.try_for_each(|contender| contender.update(territories, units, true, monitor))?;
        self.choose();
        Ok(())
    }

    /// Gives each output of each stratum to the contender that predicts its held-out labels best.
    fn choose(&mut self) {
        let mut best = vec![vec![f64::INFINITY; self.choices[0].len()]; self.choices.len()];
        self.choices.iter_mut().for_each(|choices| choices.fill(None));
        for (index, Contender { group, state, labels, .. }) in self.contenders.iter().enumerate() {
            for (member, &stratum) in group.members.iter().enumerate() {
                let (score, error, calibration) = match state {
                    State::Unlabelled => continue,
                    State::Constant(_) => (f64::MIN, 0.0, 0.0),
                    State::Solved(solution) => {
                        let estimate = solution.estimates[member];
                        let mix = knob("MIX", 0.5);
                        let surprise =
                            if estimate.surprise.is_finite() { estimate.surprise } else { estimate.error.ln() + 1.0 };
                        // A fit to a handful of labels flatters itself.
                        let score = (1.0 - mix) * estimate.error.max(1e-300).ln()
                            + mix * surprise
                            + knob("FEW", 4.0) / *labels as f64;
                        (score.min(f64::MAX), estimate.error, estimate.calibration)
                    }
                };
                if score < best[stratum][group.output] {
                    best[stratum][group.output] = score;
                    self.choices[stratum][group.output] = Some(Choice { contender: index, error, calibration });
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
        last: bool,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let labelled = self.labelled(territories);
        let Some(&first) = labelled.values.first() else { return Ok(()) };
        let fresh = labelled.values.len() > std::mem::replace(&mut self.labels, labelled.values.len());
        // Equal labels in a stratum or two say nothing of the other strata of a mixed group.
        if labelled.values.iter().all(|&value| value == first)
            && (self.labels > 1
                || self.coefficients.is_some() && self.race.ranking()[0].hypothesis.features.nodes.is_empty())
        {
            self.state = if self.group.mixed { State::Unlabelled } else { State::Constant(first) };
            return Ok(());
        }
        if fresh {
            self.race.run(&labelled);
        } else if !last {
            return Ok(());
        }
        let request =
            Request { labelled: &labelled, members: &self.group.members, territories, most_units, last, monitor };
        let solution = self.race.ranking().iter().find_map(|candidate| Solution::new(candidate, &request));
        monitor.check()?;
        let name = &territories[self.group.members[0]].name;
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
