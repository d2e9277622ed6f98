//! The one place that knows the learners by name, and that chooses among their candidates.

use turaco_analysis::Strategy;
use turaco_core::{Error, Result, message, option};
use turaco_model::Answer;

use super::assemble::assemble;
use crate::StandIn;
use crate::constants::{RIVAL_LABELS, TEACHER_ROWS};
use crate::dense::{CompactLearner, PaperLearner};
use crate::gp::{Ablation, GaussianProcesses};
use crate::learner::{Candidate, Guide, Learn, Standings, Task};
use crate::options::Learner;
use crate::shrink::{Method, Students};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Its candidates may go into the model.
    Competes,
    /// Its candidates are only there to be imitated.
    Teaches,
    /// It only says where labels should go.
    Samples,
}

/// The learners of one fit, in the order in which they are asked.
pub(super) struct Learners(Vec<(Role, Box<dyn Learn>)>);

/// A candidate for each stratum, or nothing where it stays untrained.
pub(super) type Chosen = Vec<Option<Candidate>>;

struct Entry {
    candidate: Candidate,
    competes: bool,
    cost: u64,
    /// The error with its handicap.
    score: f64,
}

impl Learners {
    pub fn new(task: &Task, without: &[Ablation]) -> Self {
        use Role::{Competes, Samples, Teaches};
        let gaussian = |role| (role, Box::new(GaussianProcesses::new(task, without)) as Box<dyn Learn>);
        let compact = |fewest_labels| (Competes, Box::new(CompactLearner { fewest_labels }) as Box<dyn Learn>);
        let students = |methods| (Competes, Box::new(Students { methods }) as Box<dyn Learn>);
        let paper = (Competes, Box::new(PaperLearner) as Box<dyn Learn>);
        Self(match task.options.learner() {
            Learner::Auto => vec![gaussian(Competes), compact(RIVAL_LABELS), students(Method::ALL)],
            Learner::Kernel => vec![gaussian(Competes), students(&[Method::FewerCentres])],
            Learner::Mlp => vec![gaussian(Teaches), compact(TEACHER_ROWS), students(&[Method::CompactNetwork])],
            Learner::Paper if task.options.strategy() == Strategy::Adaptive => vec![gaussian(Samples), paper],
            Learner::Paper => vec![paper],
        })
    }

    /// The first learner that can say where labels should go.
    pub fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.0.iter_mut().find_map(|(_, learner)| learner.guide())
    }

    /// The guide, if its errors and noise speak for the model's.
    pub fn estimator(&mut self) -> Option<&mut dyn Guide> {
        self.0.iter_mut().filter(|(role, _)| *role != Role::Samples).find_map(|(_, learner)| learner.guide())
    }

    /// For each stratum, the candidate of least error that the limit on cost allows.
    pub fn choose(&mut self, task: &Task) -> Result<Chosen> {
        let (units, count) = (task.labels.units(), task.labels.strata.len());
        let routing = if task.options.max_cost.is_some() { routing_cost(task)? } else { 0 };
        let max_cost = task.options.max_cost.map(|limit| limit.saturating_sub(routing));
        let mut entries: Vec<Vec<Entry>> = (0..count).map(|_| Vec::new()).collect();
        for (role, learner) in self.0.iter_mut().filter(|(role, _)| *role != Role::Samples) {
            for candidate in learner.candidates(task, &standings(task, &entries, max_cost)?)? {
                let (cost, score) = (candidate.stand_in.cost(), candidate.handicap * candidate.error(&units));
                entries[candidate.stratum].push(Entry { candidate, competes: *role == Role::Competes, cost, score });
            }
        }
        let Standings { leaders, barred, .. } = standings(task, &entries, max_cost)?;
        let choose = |stratum: usize| {
            if !barred[stratum] {
                return Ok(leaders[stratum].cloned());
            }
            let rivals = || entries[stratum].iter().filter(|entry| entry.competes);
            let allowed = best(rivals().filter(|entry| max_cost.is_none_or(|limit| entry.cost <= limit)));
            match (allowed, task.options.max_cost.zip(rivals().map(|entry| entry.cost).min())) {
                (None, Some((limit, least))) => Err(too_costly(task, limit, routing + least)),
                (allowed, _) => Ok(allowed.map(|entry| entry.candidate.clone())),
            }
        };
        (0..count).map(choose).collect()
    }
}

/// The earliest wins a tie.
fn best<'a>(entries: impl Iterator<Item = &'a Entry>) -> Option<&'a Entry> {
    entries.reduce(|best, entry| if entry.score < best.score { entry } else { best })
}

fn standings<'a>(task: &Task, entries: &'a [Vec<Entry>], max_cost: Option<u64>) -> Result<Standings<'a>> {
    let best: Vec<Option<&Entry>> = entries.iter().map(|entries| best(entries.iter())).collect();
    let leaders: Vec<Option<&Candidate>> = best.iter().map(|entry| entry.map(|entry| &entry.candidate)).collect();
    // Strata that share their networks need no routing between them, so the whole may fit where a part would not.
    let fits = match task.options.max_cost {
        Some(limit) => assemble(task, &leaders).cost()? <= limit,
        None => true,
    };
    let barred = |entry: &Entry| !entry.competes || !fits && max_cost.is_some_and(|limit| entry.cost > limit);
    Ok(Standings { leaders, barred: best.into_iter().map(|entry| entry.is_some_and(barred)).collect(), max_cost })
}

/// The cost of a model that tells every stratum from every other, and then does nothing.
fn routing_cost(task: &Task) -> Result<u64> {
    let constant = |stratum: usize| {
        let answers = vec![Answer::Constant(stratum as f64); task.problem.outputs.len()];
        let stand_in = StandIn { networks: Vec::new(), answers };
        Candidate { stratum, stand_in, errors: None, handicap: 1.0, description: String::new() }
    };
    let constants: Vec<Candidate> = (0..task.labels.strata.len()).map(constant).collect();
    assemble(task, &constants.iter().map(Some).collect::<Vec<_>>()).cost()
}

fn too_costly(task: &Task, limit: u64, least: u64) -> Error {
    let cause = message![option("max_cost"), " is ", limit, ", but the cheapest model found takes ", least];
    let error = Error::options(cause.then(" operations a row"));
    if task.options.learner == Learner::Paper || task.options.training.hidden.is_some() {
        return error.advise(message!["try a smaller ", option("hidden"), " or another ", option("learner")]);
    }
    error
}
