//! The one place that knows the learners by name, and that chooses among their candidates.

use turaco_analysis::Strategy;
use turaco_core::{Error, Result, message, option};
use turaco_model::Answer;

use super::assemble::{assemble, bounds};
use crate::constants::{AMPLE_LABELS, JUDGED_ROWS, OWN_MISS, RIVAL_LABELS, TEACHER_ROWS};
use crate::dense::{CompactLearner, PaperLearner};
use crate::discover::Discoveries;
use crate::gp::{Ablation, GaussianProcesses};
use crate::learner::{Candidate, Guide, Learn, Standings, average};
use crate::options::Learner;
use crate::shrink::{Method, Students};
use crate::task::Task;
use crate::{PortableNetwork, StandIn};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Its candidates may go into the model.
    Competes,
    /// Its candidates are only there to be imitated.
    Teaches,
    /// It says where labels should go, and where the errors lie.
    Samples,
    /// It only says where the errors lie.
    Judges,
}

/// The learners of one fit.
pub(super) struct Learners {
    /// In the order in which they are asked.
    list: Vec<(Role, Box<dyn Learn>)>,
    without: Vec<Ablation>,
    pub discoveries: Discoveries,
}

/// For each stratum.
pub(super) struct Chosen {
    /// Nothing where it stays untrained.
    pub candidates: Vec<Option<Candidate>>,
    /// The first candidate that knows where its errors lie.
    pub judges: Vec<Option<Candidate>>,
}

impl Chosen {
    pub fn leaders(&self) -> Vec<Option<&Candidate>> {
        self.candidates.iter().map(Option::as_ref).collect()
    }
}

struct Entry {
    candidate: Candidate,
    competes: bool,
    cost: u64,
    /// The error with its handicap.
    score: f64,
}

impl Learners {
    pub fn new(task: &Task, without: &[Ablation]) -> Self {
        use Role::{Competes, Judges, Samples, Teaches};
        let most_labels = |role| if role == Judges { AMPLE_LABELS } else { usize::MAX };
        let gaussian =
            |role| (role, Box::new(GaussianProcesses::new(task, without, most_labels(role))) as Box<dyn Learn>);
        let compact = |fewest_labels| (Competes, Box::new(CompactLearner { fewest_labels }) as Box<dyn Learn>);
        let students = |methods| (Competes, Box::new(Students { methods }) as Box<dyn Learn>);
        let paper = (Competes, Box::new(PaperLearner) as Box<dyn Learn>);
        let list = match task.options.learner() {
            Learner::Auto => vec![gaussian(Competes), compact(RIVAL_LABELS), students(Method::ALL)],
            Learner::Kernel => vec![gaussian(Competes), students(&[Method::FewerCentres])],
            Learner::Mlp => vec![gaussian(Teaches), compact(TEACHER_ROWS), students(&[Method::CompactNetwork])],
            Learner::Paper if task.options.strategy() == Strategy::Adaptive => vec![gaussian(Samples), paper],
            Learner::Paper if task.options.skip_intervals => vec![paper],
            Learner::Paper => vec![gaussian(Judges), paper],
        };
        Self { list, without: without.to_vec(), discoveries: Discoveries::default() }
    }

    /// The first learner that can say where labels should go.
    pub fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.list.iter_mut().filter(|(role, _)| *role != Role::Judges).find_map(|(_, learner)| learner.guide())
    }

    /// The guide, if its errors speak for the model's.
    pub fn estimator(&mut self) -> Option<&mut dyn Guide> {
        let is_akin = |role: Role| matches!(role, Role::Competes | Role::Teaches);
        self.list.iter_mut().filter(|(role, _)| is_akin(*role)).find_map(|(_, learner)| learner.guide())
    }

    /// Sorts the labels so far, and looks in them for borders. `is_guiding` asks for a guide that is up to date.
    pub fn take_in(&mut self, task: &mut Task, is_guiding: bool) -> Result<()> {
        self.discoveries.sort(task)?;
        let is_searched = Discoveries::may_find_borders(task);
        let Some(guide) = self.guide().filter(|_| is_guiding || is_searched) else { return Ok(()) };
        guide.update(task)?;
        let strata = task.labels.strata.iter().enumerate();
        let known: Vec<_> =
            strata.map(|(stratum, data)| (data.planned, data.sides.clone(), guide.misses(stratum))).collect();
        let errors =
            |planned: usize, sides: &[bool]| known.iter().find(|own| own.0 == planned && own.1 == sides)?.2.clone();
        let was_cut = !task.partition.borders.is_empty();
        let is_new = is_searched && self.discoveries.search(task, &errors, false)?;
        if is_new {
            // A label on the wrong side of a missing border may have passed for an outlier, and an outlier that was
            // missed may have called for a border.
            let before = task.labels.outliers.clone();
            self.discoveries.sort(task)?;
            if !task.labels.outliers.is_subset(&before) {
                self.discoveries.search(task, &errors, true)?;
            }
            self.list = Self::new(task, &self.without).list;
        }
        self.guide().filter(|_| is_guiding && (is_new || was_cut)).map_or(Ok(()), |guide| guide.update(task))
    }

    /// For each stratum, the candidate of least error that the limit on cost allows.
    pub fn choose(&mut self, task: &Task) -> Result<Chosen> {
        let (count, is_judged) = (task.labels.strata.len(), !task.options.skip_intervals);
        let (mut entries, mut judges): (Vec<Vec<Entry>>, _) =
            ((0..count).map(|_| Vec::new()).collect(), vec![None; count]);
        for (role, learner) in &mut self.list {
            let is_entered = matches!(role, Role::Competes | Role::Teaches);
            let offered = if is_entered || is_judged {
                learner.candidates(task, &standings(task, &entries, &judges)?)?
            } else {
                Vec::new()
            };
            for mut candidate in offered {
                if candidate.uncertainty.is_some() {
                    judges[candidate.stratum].get_or_insert_with(|| candidate.clone());
                }
                if is_entered {
                    check(task, &mut candidate);
                    let (cost, score) =
                        (candidate.stand_in.cost(), candidate.handicap * candidate.error(&task.labels.units));
                    entries[candidate.stratum].push(Entry {
                        candidate,
                        competes: *role == Role::Competes,
                        cost,
                        score,
                    });
                }
            }
        }
        let Standings { leaders, barred, max_cost, .. } = standings(task, &entries, &judges)?;
        let choose = |stratum: usize| {
            if !barred[stratum] {
                return Ok(leaders[stratum].cloned());
            }
            let rivals = || entries[stratum].iter().filter(|entry| entry.competes);
            let allowed = best(rivals().filter(|entry| max_cost.is_none_or(|limit| entry.cost <= limit)));
            match (allowed, task.options.max_cost.zip(rivals().map(|entry| entry.cost).min())) {
                (None, Some((limit, least))) => Err(too_costly(task, limit, routing_cost(task, &judges)? + least)),
                (allowed, _) => Ok(allowed.map(|entry| entry.candidate.clone())),
            }
        };
        Ok(Chosen { candidates: (0..count).map(choose).collect::<Result<_>>()?, judges })
    }
}

/// Runs a candidate, as it would be saved, on its own labels. One that misses them has the error to match, and so loses.
fn check(task: &Task, candidate: &mut Candidate) {
    let data = &task.labels.strata[candidate.stratum];
    let predicted = candidate
        .stand_in
        .predict(&data.inputs.select(0..data.inputs.len().min(JUDGED_ROWS)), PortableNetwork::predict);
    for (output, error) in candidate.errors.iter_mut().flatten().enumerate() {
        let pairs = predicted.column(output).zip(data.outputs.column(output)).filter(|pair| pair.1.is_finite());
        let missed =
            average(pairs.map(|(own, label)| (own - label).abs() * task.labels.weight(output, label))).unwrap_or(0.0);
        *error = if missed.is_nan() { f64::INFINITY } else { error.max(OWN_MISS * missed) };
    }
}

/// The earliest wins a tie.
fn best<'a>(entries: impl Iterator<Item = &'a Entry>) -> Option<&'a Entry> {
    entries.reduce(|best, entry| if entry.score < best.score { entry } else { best })
}

fn standings<'a>(task: &Task, entries: &'a [Vec<Entry>], judges: &'a [Option<Candidate>]) -> Result<Standings<'a>> {
    let max_cost = task
        .options
        .max_cost
        .map(|limit| routing_cost(task, judges).map(|own| limit.saturating_sub(own)))
        .transpose()?;
    let best: Vec<Option<&Entry>> = entries.iter().map(|entries| best(entries.iter())).collect();
    let leaders: Vec<Option<&Candidate>> = best.iter().map(|entry| entry.map(|entry| &entry.candidate)).collect();
    // Strata that share their networks need no routing between them, so the whole may fit where a part would not.
    let fits = match task.options.max_cost {
        Some(limit) => assemble(task, &leaders, judges).model.cost()? <= limit,
        None => true,
    };
    let barred = |entry: &Entry| !entry.competes || !fits && max_cost.is_some_and(|limit| entry.cost > limit);
    Ok(Standings {
        leaders,
        judges,
        barred: best.into_iter().map(|entry| entry.is_some_and(barred)).collect(),
        max_cost,
    })
}

/// The cost of a model that tells every stratum from every other, and then only keeps its outputs in their bounds.
fn routing_cost(task: &Task, judges: &[Option<Candidate>]) -> Result<u64> {
    let (outputs, constant) = (task.problem.outputs.len(), |stratum: usize| stratum as f64);
    let candidate = |stratum: usize| {
        let stand_in = StandIn { networks: Vec::new(), answers: vec![Answer::Constant(constant(stratum)); outputs] };
        Candidate::new(stratum, stand_in, None, String::new())
    };
    let constants: Vec<Candidate> = (0..task.labels.strata.len()).map(candidate).collect();
    let mut model = assemble(task, &constants.iter().map(Some).collect::<Vec<_>>(), judges).model;
    // Bounds would make some of the constants equal.
    model
        .regions
        .iter_mut()
        .enumerate()
        .for_each(|(stratum, region)| region.answers.fill(Answer::Constant(constant(stratum))));
    let ends = (0..outputs).map(|output| bounds(task, output)).flat_map(|own| own.low.into_iter().chain(own.high));
    Ok(model.cost()? + 2 * ends.count() as u64)
}

fn too_costly(task: &Task, limit: u64, least: u64) -> Error {
    let cause = message![option("max_cost"), " is ", limit, ", but the cheapest model found takes ", least];
    let error = Error::options(cause.then(" operations a row"));
    if task.options.learner == Learner::Paper || task.options.training.hidden.is_some() {
        return error.advise(message!["try a smaller ", option("hidden"), " or another ", option("learner")]);
    }
    error
}
