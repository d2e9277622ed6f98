//! A border that the labels show, with the labels that belong on each side.
//!
//! It is found by expectation-maximisation. A process on each side says how likely each label is to be its own, a surface
//! is fitted to those chances, and the labels are shared out again.

use rustc_hash::FxHashMap;
use turaco_core::Rows;
use turaco_core::rows::extent;
use turaco_core::sort::Arrange;
use turaco_nn::classifier::normal_level;
use turaco_nn::neighbours::nearest;

use super::expert::{Care, Opinion, thinned};
use super::surface::{Margin, Surface};
use crate::constants::{CLASSIFIED_LABELS, LEAST_CHANCE, MOST_JOINED, STRANGE};
use crate::gp::{Forecast, Observations, Scout};
use crate::learner::{average, quantile};
use crate::task::Task;

/// A part of a planned stratum, which is whole unless a border cuts it.
pub(super) type Cell = Option<Box<Border>>;

/// What the borders of one planned stratum are found from.
pub(super) struct Scene<'a> {
    pub task: &'a Task<'a>,
    pub planned: usize,
    /// Untuned.
    pub scout: &'a Scout,
    pub margins: Vec<Margin<'a>>,
}

#[derive(Clone)]
pub(crate) struct Border {
    pub surface: Surface,
    /// The output that shows it.
    pub output: usize,
    /// The planned stratum whose function holds on the positive side, if this is a program's border that is misplaced.
    pub joins: Option<usize>,
    /// The side of each label that has shown one, by its row in the planned stratum.
    pub(super) members: FxHashMap<usize, bool>,
    scouts: [Scout; 2],
    pub(super) cells: [Cell; 2],
    /// The log of the odds against one smooth function, when they were last compared.
    pub(super) lead: f64,
    pub doubt: Doubt,
}

/// What it costs that a border's place is not known.
#[derive(Clone, Default)]
pub(crate) struct Doubt {
    /// The deviation of the surface's value where that is near zero.
    pub width: f64,
    /// How far a row on the wrong side is off in each output, in the user's units.
    pub jumps: Vec<f64>,
    /// What that adds to the mean error over the whole distribution, in units.
    pub error: f64,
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
    /// Labels that belong on one side and lie on the other.
    pub strays: usize,
    /// Whether the labels were shared out as before.
    pub is_settled: bool,
}

impl Border {
    /// From a first guess at the side of each label.
    pub(super) fn new(
        scene: &Scene,
        labels: &Observations,
        sides: &[bool],
        output: usize,
        joins: Option<usize>,
    ) -> Option<Self> {
        let chances: Vec<f64> = sides.iter().map(|&side| if side { 0.99 } else { 0.01 }).collect();
        Some(Self {
            surface: Surface::fit(
                &scene.task.cube,
                if joins.is_some() { &scene.margins } else { &[] },
                &labels.inputs,
                &chances,
            )?,
            members: labels.origins.iter().map(|origin| origin.1).zip(sides.iter().copied()).collect(),
            scouts: [scene.scout.clone(), scene.scout.clone()],
            cells: [None, None],
            lead: 0.0,
            doubt: Doubt::default(),
            output,
            joins,
        })
    }

    /// Whether each row lies on the positive side.
    pub fn sides(&self, rows: &Rows) -> Vec<bool> {
        self.surface.values(rows).into_iter().map(|value| value > 0.0).collect()
    }

    /// Some rows of the planned stratum, on the negative side and on the positive. A label's value outweighs its place.
    pub(super) fn part(&self, inputs: &Rows, rows: &[usize]) -> [Vec<usize>; 2] {
        let sides = self.sides(&inputs.select(rows.iter().copied()));
        let side = |at: usize| self.members.get(&rows[at]).copied().unwrap_or(sides[at]);
        [false, true].map(|wanted| (0..rows.len()).filter(|&at| side(at) == wanted).map(|at| rows[at]).collect())
    }

    /// What the labels `own` of one side expect of all the labels.
    fn opinion(&mut self, scene: &Scene, side: bool, labels: &Observations, own: &[usize], care: Care) -> Opinion {
        let (scout, unit) = (&mut self.scouts[usize::from(side)], scene.task.labels.units[self.output]);
        if let Some(neighbour) = self.joins.filter(|_| side) {
            let mut opinion = scene.opinion_of(neighbour, self.output, scout, labels, care);
            opinion.score =
                own.iter().map(|&label| -opinion.forecasts[label].log_density(labels.values[label]) - 0.5).sum();
            return opinion;
        }
        let Some(inner) = self.cells[usize::from(side)].as_mut().filter(|inner| inner.output == self.output) else {
            return Opinion::new(scout, labels, own, unit, care);
        };
        let [negative, positive] = inner.opinions(scene, labels, own, care);
        let pairs = negative.forecasts.into_iter().zip(positive.forecasts).zip(inner.sides(&labels.inputs));
        let forecasts = pairs.zip(&labels.origins).map(|((pair, side), origin)| {
            if inner.members.get(&origin.1).copied().unwrap_or(side) { pair.1 } else { pair.0 }
        });
        Opinion { forecasts: forecasts.collect(), score: negative.score + positive.score - inner.surface.evidence }
    }

    fn opinions(&mut self, scene: &Scene, labels: &Observations, among: &[usize], care: Care) -> [Opinion; 2] {
        [false, true].map(|side| {
            let own: Vec<usize> = among
                .iter()
                .copied()
                .filter(|&label| self.members.get(&labels.origins[label].1) == Some(&side))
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
        let (old, mut listed) = (self.surface.values(&labels.inputs), all.clone());
        if all.len() > CLASSIFIED_LABELS {
            listed.arrange_by(|&a, &b| old[a].abs().total_cmp(&old[b].abs()));
            let far = listed.split_off(CLASSIFIED_LABELS * 3 / 4);
            listed.extend(thinned(&far, CLASSIFIED_LABELS / 4));
        }
        let (rows, listed_chances) =
            (labels.inputs.select(listed.iter().copied()), listed.iter().map(|&label| chances[label].unwrap_or(0.5)));
        let margins = if self.joins.is_some() { &scene.margins[..] } else { &[] };
        let listed_chances: Vec<f64> = listed_chances.collect();
        self.surface = match care {
            Care::Brief => self.surface.refit(&rows, &listed_chances)?,
            _ => Surface::fit(&scene.task.cube, margins, &rows, &listed_chances)?,
        };

        let (sides, unit) = (self.sides(&labels.inputs), scene.task.labels.units[self.output]);
        let mut priors: Vec<f64> = sides.iter().map(|&side| f64::from(side)).collect();
        listed.iter().zip(&self.surface.classifier.left_out).for_each(|(&label, &prior)| priors[label] = prior);
        let score = opinions[0].score + opinions[1].score - self.surface.evidence;
        let (mut verdict, mut counts) = (Verdict { score, miss: 0.0, fewest: 0, strays: 0, is_settled: true }, [0; 2]);
        for label in all {
            let (row, prior) = (labels.origins[label].1, priors[label].clamp(1e-4, 1.0 - 1e-4));
            let side = chances[label].map(|chance| chance * prior > (1.0 - chance) * (1.0 - prior));
            let before = match side {
                Some(side) => self.members.insert(row, side),
                None => self.members.remove(&row),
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
        verdict.fewest = if self.joins.is_some() { counts[1].min(counts[0] / 2) } else { counts[0].min(counts[1]) };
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

    /// For every output, given that of its own.
    fn jumps(&self, scene: &Scene, labels: &Observations, jump: f64) -> Vec<f64> {
        let (values, data) = (self.surface.values(&labels.inputs), &scene.task.labels.planned[scene.planned]);
        let mut near: Vec<usize> = (0..labels.len()).collect();
        near.arrange_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()));
        let [below, above] = [false, true].map(|side| {
            let own = near.iter().copied().filter(|&label| (values[label] > 0.0) == side);
            own.take((labels.len() / 16).clamp(2, 16)).collect::<Vec<_>>()
        });
        // The other outputs are taken to jump as much, for their size, as they differ between neighbours across it.
        let [from, among] =
            [&below, &above].map(|side| scene.task.cube.places(&labels.inputs.select(side.iter().copied())));
        let pairs: Vec<(usize, usize)> = below
            .iter()
            .zip(nearest(&from, &among, 1))
            .filter_map(|(&label, found)| Some((label, above[found.first()?.0])))
            .collect();
        let change = |output: usize| {
            let value = |label: usize| data.outputs.row(labels.origins[label].1)[output];
            average(pairs.iter().map(|&(a, b)| (value(a) - value(b)).abs()).filter(|change| change.is_finite()))
        };
        let own = change(self.output).filter(|&own| own > 0.0);
        let share = own.map_or(1.0, |own| (jump / own).min(1.0));
        (0..data.outputs.width())
            .map(|output| if output == self.output { jump } else { share * change(output).unwrap_or(0.0) })
            .collect()
    }

    /// Works out its [`Doubt`] from rows of the cell that it cuts, which hold the share `mass` of the distribution.
    pub(super) fn survey(&mut self, scene: &Scene, labels: &Observations, population: &Rows, mass: f64) {
        let (values, store) = (self.surface.values(population), &scene.task.labels);
        // Few rows fall where the side is in doubt, so a wider band stands in for that one.
        let band = quantile(values.iter().map(|value| value.abs()), 0.01);
        let is_stray =
            |(origin, side): (&(usize, usize), bool)| self.members.get(&origin.1).is_some_and(|&own| own != side);
        let strays = labels.origins.iter().zip(self.sides(&labels.inputs)).filter(|&pair| is_stray(pair)).count();
        let (widening, cube) = ((1.0 + strays as f64).sqrt(), &scene.task.cube);
        // Off the border the polynomial is also unsure in ways that move no border, so it is asked on it.
        let mut near = population
            .select(thinned(&(0..values.len()).filter(|&row| values[row].abs() <= 2.0 * band).collect::<Vec<_>>(), 96));
        let (places, is_positive) = (cube.places(&near), self.sides(&near));
        let mut among = population.clone();
        among.append(&labels.inputs);
        let (among, sides) = (cube.places(&among), self.sides(&among));
        let (mut starts, mut ends) = (Rows::new(near.width()), Rows::new(near.width()));
        for side in [false, true] {
            let own = places.select((0..near.len()).filter(|&row| is_positive[row] == side));
            let others = among.select((0..among.len()).filter(|&row| sides[row] != side));
            for (place, found) in own.iter().zip(nearest(&own, &others, 1)).filter(|pair| !pair.1.is_empty()) {
                let (own, other) = if side { (&mut ends, &mut starts) } else { (&mut starts, &mut ends) };
                own.push(place);
                other.push(others.row(found[0].0));
            }
        }
        if !starts.is_empty() {
            near = self.surface.crossings(cube, starts, ends, |_| &self.surface.classifier.weights);
        }
        let deviations: Vec<f64> = self.surface.deviations(&near).into_iter().map(|own| widening * own).collect();
        let usual = average(deviations.iter().copied()).unwrap_or(0.0);
        let wrong = values.iter().map(|value| normal_level(-value.abs() / usual.max(band)) * (usual / band).min(1.0));
        let share = average(wrong).filter(|share| share.is_finite()).unwrap_or(0.0);

        let mut both = labels.clone();
        near.iter().for_each(|row| both.push(row, f64::NAN, (scene.planned, usize::MAX)));
        let [negative, positive] = self.opinions(scene, &both, &(0..labels.len()).collect::<Vec<_>>(), Care::None);
        let pairs = negative
            .forecasts
            .iter()
            .zip(&positive.forecasts)
            .skip(labels.len())
            .map(|(a, b)| (a.centre(), b.centre()));
        let (low, high) = extent(labels.values.iter().copied());
        let gap = |(a, b): (f64, f64)| (a - b).abs().min(high - low);
        self.doubt.jumps = self.jumps(scene, labels, quantile(pairs.clone().map(gap), 0.9).max(0.0));
        let own = average(
            pairs.map(|(a, b)| gap((a, b)) * 0.5 * (store.weight(self.output, a) + store.weight(self.output, b))),
        );
        let size = |output: usize| if output == self.output { own.unwrap_or(0.0) } else { self.doubt.jumps[output] } / store.units[output];
        self.doubt.error = mass * share * average((0..store.units.len()).map(size)).unwrap_or(0.0);
        self.doubt.width = quantile(deviations.into_iter(), 0.7).max(f64::MIN_POSITIVE);
    }
}

/// That a value belongs to the second of two forecasts. Nothing if it belongs to neither.
fn chance([negative, positive]: [Forecast; 2], value: f64) -> Option<f64> {
    let gap = (negative.centre() - positive.centre()).abs();
    let is_strange = |own: Forecast| own.surprise(value).abs() > STRANGE && (own.centre() - value).abs() > 0.25 * gap;
    let odds = positive.log_density(value) - negative.log_density(value);
    // Heavy tails keep the odds modest, even for a value that one side all but names.
    let sharpened = odds * (1.0 + (odds.abs() / 4.0).min(2.0));
    (!(is_strange(negative) && is_strange(positive)) && !odds.is_nan())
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
