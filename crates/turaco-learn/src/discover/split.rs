//! A border that the labels show, with the labels that belong on each side.
//!
//! It is found by expectation-maximisation. A process on each side says how likely each label is to be its own, a surface
//! is fitted to those chances, and the labels are shared out again.

use turaco_core::sort::Arrange;

use super::expert::{Care, Opinion, thinned};
use crate::constants::{CLASSIFIED_LABELS, LEAST_CHANCE, MOST_JOINED, STRANGE};
use crate::design::{Margin, Surface};
use crate::gp::{Forecast, Observations, Scout};
use crate::learner::quantile;
use crate::task::{Border, Doubt, Task};

/// A part of a planned stratum, which is whole unless a border cuts it.
pub(super) type Cell = Option<Box<Split>>;

/// What the borders of one planned stratum are found from.
pub(super) struct Scene<'a> {
    pub task: &'a Task<'a>,
    pub planned: usize,
    /// Untuned.
    pub scout: &'a Scout,
    pub margins: Vec<Margin<'a>>,
}

/// A border that is being found.
#[derive(Clone)]
pub(super) struct Split {
    pub border: Border,
    scouts: [Scout; 2],
    pub cells: [Cell; 2],
    /// The log of the odds against one smooth function, when they were last compared.
    pub lead: f64,
}

/// How well a border explains the labels.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// The negative log likelihood, as for one smooth function.
    pub score: f64,
    /// The mean error of leaving one label out.
    pub miss: f64,
    /// The labels on the smaller side.
    pub fewest: usize,
    /// How many times more the negative side's process misses the positive side's labels than its own, as medians.
    pub contrast: f64,
    /// Labels that belong on one side and lie on the other.
    pub strays: usize,
    /// Whether the labels were shared out as before.
    pub is_settled: bool,
}

impl Split {
    /// From a first guess at the side of each label.
    pub(super) fn new(
        scene: &Scene,
        labels: &Observations,
        sides: &[bool],
        output: usize,
        joins: Option<usize>,
    ) -> Option<Self> {
        let chances: Vec<f64> = sides.iter().map(|&side| if side { 0.99 } else { 0.01 }).collect();
        let surface = Surface::fit(
            &scene.task.cube,
            if joins.is_some() { &scene.margins } else { &[] },
            &labels.inputs,
            &chances,
        )?;
        let members = labels.origins.iter().map(|origin| origin.1).zip(sides.iter().copied()).collect();
        let border = Border {
            planned: scene.planned,
            within: Vec::new(),
            surface,
            output,
            joins,
            members,
            doubt: Doubt::default(),
        };
        Some(Self { border, scouts: [scene.scout.clone(), scene.scout.clone()], cells: [None, None], lead: 0.0 })
    }

    /// What the labels `own` of one side expect of all the labels.
    fn opinion(&mut self, scene: &Scene, side: bool, labels: &Observations, own: &[usize], care: Care) -> Opinion {
        let (scout, unit) = (&mut self.scouts[usize::from(side)], scene.task.labels.units[self.border.output]);
        if let Some(neighbour) = self.border.joins.filter(|_| side) {
            let mut opinion = scene.opinion_of(neighbour, self.border.output, scout, labels, care);
            opinion.score =
                own.iter().map(|&label| -opinion.forecasts[label].log_density(labels.values[label]) - 0.5).sum();
            return opinion;
        }
        let Some(inner) =
            self.cells[usize::from(side)].as_mut().filter(|inner| inner.border.output == self.border.output)
        else {
            return Opinion::new(scout, labels, own, unit, care);
        };
        let [negative, positive] = inner.opinions(scene, labels, own, care);
        let pairs =
            negative.forecasts.into_iter().zip(positive.forecasts).zip(inner.border.surface.sides(&labels.inputs));
        let forecasts = pairs.zip(&labels.origins).map(|((pair, side), origin)| {
            if inner.border.members.get(&origin.1).copied().unwrap_or(side) { pair.1 } else { pair.0 }
        });
        Opinion {
            forecasts: forecasts.collect(),
            score: negative.score + positive.score - inner.border.surface.evidence,
        }
    }

    pub(super) fn opinions(
        &mut self,
        scene: &Scene,
        labels: &Observations,
        among: &[usize],
        care: Care,
    ) -> [Opinion; 2] {
        [false, true].map(|side| {
            let own: Vec<usize> = among
                .iter()
                .copied()
                .filter(|&label| self.border.members.get(&labels.origins[label].1) == Some(&side))
                .collect();
            self.opinion(scene, side, labels, &own, care)
        })
    }

    /// One step of expectation-maximisation. Nothing if no surface can be fitted.
    pub(super) fn step(&mut self, scene: &Scene, labels: &Observations, care: Care) -> Option<Verdict> {
        let all: Vec<usize> = (0..labels.len()).collect();
        let opinions = self.opinions(scene, labels, &all, care);
        let pair = |label: usize| [0, 1].map(|side| opinions[side].forecasts[label]);
        let chances: Vec<Option<f64>> = all.iter().map(|&label| chance(pair(label), labels.values[label])).collect();

        // Of many labels, those near the border tell the most.
        let (old, mut listed) = (self.border.surface.values(&labels.inputs), all.clone());
        if all.len() > CLASSIFIED_LABELS {
            listed.arrange_by(|&a, &b| old[a].abs().total_cmp(&old[b].abs()));
            let far = listed.split_off(CLASSIFIED_LABELS * 3 / 4);
            listed.extend(thinned(&far, CLASSIFIED_LABELS / 4));
        }
        let (rows, listed_chances) =
            (labels.inputs.select(listed.iter().copied()), listed.iter().map(|&label| chances[label].unwrap_or(0.5)));
        let margins = if self.border.joins.is_some() { &scene.margins[..] } else { &[] };
        let listed_chances: Vec<f64> = listed_chances.collect();
        self.border.surface = match care {
            Care::Brief => self.border.surface.refit(&rows, &listed_chances)?,
            _ => Surface::fit(&scene.task.cube, margins, &rows, &listed_chances)?,
        };

        let (sides, unit) = (self.border.surface.sides(&labels.inputs), scene.task.labels.units[self.border.output]);
        let mut priors: Vec<f64> = sides.iter().map(|&side| f64::from(side)).collect();
        listed.iter().zip(&self.border.surface.classifier.left_out).for_each(|(&label, &prior)| priors[label] = prior);
        let score = opinions[0].score + opinions[1].score - self.border.surface.evidence;
        let (mut verdict, mut counts) =
            (Verdict { score, miss: 0.0, fewest: 0, contrast: 0.0, strays: 0, is_settled: true }, [0; 2]);
        for label in all {
            let (row, prior) = (labels.origins[label].1, priors[label].clamp(1e-4, 1.0 - 1e-4));
            let side = chances[label].map(|chance| chance * prior > (1.0 - chance) * (1.0 - prior));
            let before = match side {
                Some(side) => self.border.members.insert(row, side),
                None => self.border.members.remove(&row),
            };
            verdict.is_settled &= before == side;
            verdict.strays += usize::from(
                side != Some(sides[label]) && chances[label].is_none_or(|chance| (chance - 0.5).abs() > 0.49),
            );
            verdict.score += chances[label].map_or(0.0, |chance| chance.max(1.0 - chance).ln());
            verdict.score += if before.is_none() { unit.ln() + 4.0 } else { 0.0 };
            let side = usize::from(side.unwrap_or(sides[label]));
            verdict.miss += (pair(label)[side].centre() - labels.values[label]).abs() / labels.len() as f64;
            counts[side] += 1;
        }
        let misses = opinions[0].misses(labels);
        let usual = |side: bool| {
            let own =
                (0..labels.len()).filter(|&label| self.border.members.get(&labels.origins[label].1) == Some(&side));
            quantile(own.map(|label| misses[label].abs()), 0.5)
        };
        verdict.contrast = usual(true) / usual(false);
        verdict.fewest =
            if self.border.joins.is_some() { counts[1].min(counts[0] / 2) } else { counts[0].min(counts[1]) };
        Some(verdict)
    }

    /// Up to `most` steps, until the labels stay on their sides.
    pub(super) fn settle(&mut self, scene: &Scene, labels: &Observations, most: usize, care: Care) -> Option<Verdict> {
        let mut verdict = self.step(scene, labels, care)?;
        for _ in 1..most {
            if !verdict.is_settled {
                verdict = self.step(scene, labels, care)?;
            }
        }
        Some(verdict)
    }
}

/// That a value belongs to the second of two forecasts. Nothing if it belongs to neither.
fn chance([negative, positive]: [Forecast; 2], value: f64) -> Option<f64> {
    let gap = (negative.centre() - positive.centre()).abs();
    let is_strange = |own: Forecast| own.surprise(value).abs() > STRANGE && (own.centre() - value).abs() > 0.25 * gap;
    let odds = positive.log_density(value) - negative.log_density(value);
    // Heavy tails keep the odds modest, even for a value that one side all but names.
    let sharpened = odds * (1.0 + (odds.abs() / 4.0).min(2.0));
    (!(odds.is_nan() || is_strange(negative) && is_strange(positive)))
        .then(|| (1.0 / (1.0 + (-sharpened).exp())).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE))
}

impl Scene<'_> {
    /// Some rows' labels of an output, where they are known and not outliers.
    pub fn labels(&self, output: usize, rows: &[usize]) -> Observations {
        observations(self.task, self.planned, output, rows)
    }

    /// The other planned strata with labels, whose paths are most like its own.
    pub fn neighbours(&self) -> Vec<usize> {
        let planned = &self.task.labels.planned;
        let mut others: Vec<usize> =
            (0..planned.len()).filter(|&at| at != self.planned && planned[at].inputs.len() > 2).collect();
        let shared = |other: usize| {
            planned[other]
                .decisions
                .turns
                .iter()
                .filter(|turn| planned[self.planned].decisions.turns.contains(turn))
                .count()
        };
        others.arrange_by_key(|&other| std::cmp::Reverse(shared(other)));
        others.truncate(MOST_JOINED);
        others
    }

    /// What another planned stratum's labels expect of these.
    pub fn opinion_of(
        &self,
        neighbour: usize,
        output: usize,
        scout: &mut Scout,
        labels: &Observations,
        care: Care,
    ) -> Opinion {
        let rows: Vec<usize> = (0..self.task.labels.planned[neighbour].inputs.len()).collect();
        let (theirs, mut both) = (observations(self.task, neighbour, output, &rows), labels.clone());
        (0..theirs.len()).for_each(|at| both.push(theirs.inputs.row(at), theirs.values[at], theirs.origins[at]));
        let own: Vec<usize> = (labels.len()..both.len()).collect();
        let mut opinion = Opinion::new(scout, &both, &own, self.task.labels.units[output], care);
        opinion.forecasts.truncate(labels.len());
        opinion
    }
}

fn observations(task: &Task, planned: usize, output: usize, rows: &[usize]) -> Observations {
    let data = &task.labels.planned[planned];
    let known = rows.iter().map(|&row| (row, data.outputs.row(row)[output]));
    let known = known.filter(|&(row, value)| value.is_finite() && !task.labels.is_left_out(planned, row, output));
    Observations::of_strata(&[planned], |_| (&data.inputs, known.clone().collect()))
}
