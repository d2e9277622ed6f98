//! What the labels show that no program told: borders, outliers, and where the simulator fails.

mod border;
mod expert;
mod failures;
mod guesses;
mod outliers;
mod probes;
mod search;
mod strata;
mod surface;

use std::collections::BTreeSet;

pub(crate) use border::Border;
use border::{Cell, Scene};
use expert::{Care, thinned};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use strata::leaves;
use surface::Surface;
use turaco_analysis::apportion;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_core::program::Reach;
use turaco_core::sort::Arrange;
use turaco_core::{Result, Rows, random};

use crate::constants::{
    BORDER_CHECKS, DEEPEST_BORDER, MOST_NEIGHBOURS, MOST_SCREENED_OUTPUTS, NEGLIGIBLE_ERROR, SEARCHED_ERROR,
    SETTLING_STEPS, SURE_LEAD,
};
use crate::gp::Scout;
use crate::learner::{average, quantile};
use crate::options::Learner;
use crate::task::Task;

#[derive(Default)]
pub(crate) struct Discoveries {
    /// For each planned stratum, once borders have been looked for.
    cells: Vec<Cell>,
    /// Rows from the distribution of each planned stratum that has a border.
    populations: Vec<Rows>,
    /// The simulator fails on its positive side.
    pub failures: Option<Surface>,
    /// The outliers around which rows have been run, as `(planned stratum, row)`.
    probed: FxHashSet<(usize, usize)>,
    /// For each planned stratum, the rows that have been run just inside its own borders.
    checks: Vec<usize>,
}

/// Each output's error on a whole cell in the user's units, given its planned stratum and its sides, where that is known.
pub(crate) type CellErrors<'a> = &'a (dyn Fn(usize, &[bool]) -> Option<Vec<f64>> + Sync);

impl Discoveries {
    /// Whether the strata are still as they were planned.
    pub fn is_empty(&self) -> bool {
        self.failures.is_none() && self.cells.iter().all(Option::is_none)
    }

    /// Whether the function may break where no condition of a program does.
    pub fn may_find_borders(task: &Task) -> bool {
        let (problem, graph) = (task.problem, &task.problem.graph);
        let rounds = || {
            graph
                .cone(&problem.output_nodes(), |id| graph.folded(id))
                .into_iter()
                .any(|id| matches!(graph.folded(id), Node::Unary(Unary::Floor, _)))
        };
        task.options.learner != Learner::Paper && problem.presets.frequencies.is_empty() && (!task.exact || rounds())
    }

    /// Every border, with its planned stratum and the sides that lead to it. Each comes before those inside it.
    pub fn all_borders(&self) -> Vec<(usize, Vec<bool>, &Border)> {
        let mut pending: Vec<_> =
            self.cells.iter().enumerate().rev().map(|(planned, cell)| (planned, Vec::new(), cell)).collect();
        let mut found = Vec::new();
        while let Some((planned, sides, cell)) = pending.pop() {
            let Some(border) = cell.as_deref() else { continue };
            pending.extend(
                [true, false].map(|side| (planned, [&sides[..], &[side]].concat(), &border.cells[usize::from(side)])),
            );
            found.push((planned, sides, border));
        }
        found
    }

    /// What the borders' doubts add to the mean error, in units.
    pub fn border_error(&self) -> f64 {
        self.all_borders().iter().map(|own| own.2.doubt.error).sum()
    }

    pub fn likely_to_run(&self, rows: &Rows) -> Rows {
        self.failures.as_ref().map_or_else(|| rows.clone(), |region| failures::likely_to_run(region, rows))
    }

    /// Puts new labels on their sides, and moves the borders to suit.
    pub fn follow(&mut self, task: &Task) {
        self.visit(task, &|scene, cell, rows, _| {
            let Some(border) = cell else { return };
            border.settle(scene, &scene.labels(border.output, rows), 2, Care::Brief);
            border.step(scene, &scene.labels(border.output, rows), Care::Usual);
        });
    }

    /// The labels to leave out, as `(planned stratum, row, output)`.
    pub fn outliers(&self, task: &Task) -> BTreeSet<(usize, usize, usize)> {
        let (scout, width) = (Scout::new(task), task.problem.outputs.len());
        let mut jobs = Vec::new();
        for (planned, data) in task.labels.planned.iter().enumerate() {
            for (_, rows) in
                leaves(self.cells.get(planned).unwrap_or(&None), &data.inputs, task.labels.distinct(planned))
            {
                let is_wild = |&output: &usize| {
                    !outliers::absurd(
                        &rows
                            .iter()
                            .map(|&row| data.outputs.row(row)[output])
                            .filter(|y| y.is_finite())
                            .collect::<Vec<_>>(),
                    )
                    .1
                    .is_empty()
                };
                let mut outputs: Vec<usize> = (0..width).collect();
                if width > MOST_SCREENED_OUTPUTS {
                    let wild: Vec<usize> = outputs.iter().copied().filter(is_wild).collect();
                    outputs = [thinned(&wild, MOST_SCREENED_OUTPUTS / 2), vec![width / 3, 2 * width / 3]].concat();
                }
                jobs.extend(outputs.into_iter().map(|output| (planned, rows.clone(), output)));
            }
        }
        let find = |(planned, rows, output): (usize, Vec<usize>, usize)| {
            let scene = Scene { task, planned, scout: &scout, margins: Vec::new() };
            let labels = scene.labels(output, &rows);
            outliers::outliers(&scene, output, &labels)
                .into_iter()
                .map(|label| (planned, labels.origins[label].1, output))
                .collect::<Vec<_>>()
        };
        jobs.into_par_iter().flat_map_iter(find).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn find_failures(&mut self, task: &Task) {
        self.failures = failures::region(task);
    }

    /// Looks for new borders, and tries the doubtful ones again, or all of them. Tells whether the learners must start afresh.
    pub fn search(&mut self, task: &Task, errors: CellErrors, doubts_all: bool) -> Result<bool> {
        let outline = |own: &Self| -> Vec<_> {
            let sides = |planned: usize, border: &Border| border.sides(&task.labels.planned[planned].reference);
            own.all_borders()
                .into_iter()
                .map(|(planned, path, border)| ((planned, path, border.joins), sides(planned, border)))
                .collect()
        };
        let before = outline(self);
        self.cells.resize(task.labels.planned.len(), None);
        self.visit(task, &|scene, cell, rows, sides| {
            let is_path = matches!(task.labels.planned[scene.planned].reach, Reach::Path(_));
            if !is_path
                || sides.len() >= DEEPEST_BORDER
                || task.monitor.cancelled()
                || cell.as_ref().is_some_and(|border| border.lead > SURE_LEAD && !doubts_all)
            {
                return;
            }
            let (held, units) = (cell.take(), &task.labels.units);
            let mut known = errors(scene.planned, sides).unwrap_or_else(|| units.clone());
            // A process can bend itself round a step between equal labels, and then thinks that it is exact.
            for output in (0..units.len().min(MOST_SCREENED_OUTPUTS))
                .filter(|&output| has_plateau(&scene.labels(output, rows).values))
            {
                known[output] = units[output];
            }
            let (may_join, is_rough) = (sides.is_empty() && task.labels.planned.len() > 1, |at: usize| {
                known[at] > SEARCHED_ERROR.0 * units[at]
            });
            let mut outputs: Vec<usize> = (0..units.len())
                .filter(|&at| is_rough(at) || may_join && known[at] > 1e-3 * NEGLIGIBLE_ERROR * units[at])
                .collect();
            outputs.arrange_by(|&a, &b| (known[b] / units[b]).total_cmp(&(known[a] / units[a])));
            outputs.truncate(if units.len() > MOST_SCREENED_OUTPUTS { 1 } else { 2 });
            let outputs = held.as_ref().map_or(outputs, |border| vec![border.output]);
            let search = |&output: &usize| {
                search::search(
                    scene,
                    (output, rows),
                    held.as_deref().cloned(),
                    may_join,
                    if is_rough(output) { SEARCHED_ERROR.1 * known[output] } else { 0.0 },
                )
            };
            *cell = outputs.iter().find_map(search).map(Box::new);
            if let Some(border) = cell.as_mut().filter(|border| border.members.len() < rows.len()) {
                border.settle(scene, &scene.labels(border.output, rows), SETTLING_STEPS, Care::Usual);
            }
        });
        self.populations.resize(self.cells.len(), Rows::new(task.cube.inputs.len()));
        for planned in (0..self.cells.len()).filter(|&planned| self.cells[planned].is_some()) {
            if self.populations[planned].is_empty() {
                self.populations[planned] = task.population(planned)?;
            }
        }
        let after = outline(self);
        let has_moved =
            |(old, new): (&Vec<bool>, &Vec<bool>)| 8 * old.iter().zip(new).filter(|(a, b)| a != b).count() > old.len();
        Ok(before.len() != after.len()
            || before.iter().zip(&after).any(|(old, new)| old.0 != new.0 || has_moved((&old.1, &new.1))))
    }

    /// Brings each border's doubt up to date.
    pub fn survey(&mut self, task: &Task) {
        let populations = std::mem::take(&mut self.populations);
        let cells: Vec<Rows> = self
            .all_borders()
            .into_iter()
            .map(|(planned, sides, _)| {
                populations[planned].select(self.on_sides(planned, &sides, &populations[planned]))
            })
            .collect();
        let keys: Vec<(usize, Vec<bool>)> =
            self.all_borders().into_iter().map(|(planned, sides, _)| (planned, sides)).collect();
        self.visit(task, &|scene, cell, rows, sides| {
            let Some((border, at)) =
                cell.as_mut().zip(keys.iter().position(|key| key.0 == scene.planned && key.1 == sides))
            else {
                return;
            };
            let mass = task.labels.planned[scene.planned].frequency * cells[at].len() as f64
                / populations[scene.planned].len() as f64;
            border.survey(scene, &scene.labels(border.output, rows), &cells[at], mass);
        });
        self.populations = populations;
    }

    /// Calls `act` on every cell, each before those inside it, with its rows and the sides that lead to it.
    fn visit(&mut self, task: &Task, act: &(dyn Fn(&Scene, &mut Cell, &[usize], &[bool]) + Sync)) {
        if self.cells.is_empty() {
            return;
        }
        let scout = Scout::new(task);
        self.cells.par_iter_mut().enumerate().for_each(|(planned, root)| {
            let (graph, margins) = margins(task, planned);
            let scene = Scene {
                task,
                planned,
                scout: &scout,
                margins: margins.into_iter().map(|node| (&graph, node)).collect(),
            };
            let mut pending = vec![(root, task.labels.distinct(planned), Vec::new())];
            while let Some((cell, rows, sides)) = pending.pop() {
                act(&scene, cell, &rows, &sides);
                let Some(border) = cell else { continue };
                let parts = border.part(&task.labels.planned[planned].inputs, &rows);
                let inner = border.cells.iter_mut().zip(parts).zip([false, true]);
                pending.extend(inner.map(|((cell, rows), side)| (cell, rows, [&sides[..], &[side]].concat())));
            }
        });
    }

    /// Up to `count` rows along the borders, shared among them by what their doubts cost.
    pub fn border_rows(&self, task: &Task, count: usize) -> Rows {
        let (borders, mut rows) = (self.all_borders(), Rows::new(task.cube.inputs.len()));
        if borders.is_empty() || count == 0 {
            return rows;
        }
        let mut random = random::generator(task.options.seed.wrapping_add(task.labels.paid() as u64), "border rows");
        let shares: Vec<f64> = borders.iter().map(|own| own.2.doubt.error.max(1e-30).sqrt()).collect();
        for ((planned, sides, border), count) in borders.iter().zip(apportion::at_random(&shares, count, &mut random)) {
            // A side may be so thin that only its labels lie on it.
            let mut among = Rows::new(rows.width());
            for all in [&self.populations[*planned], &task.labels.planned[*planned].inputs] {
                among.append(&all.select(self.on_sides(*planned, sides, all).into_iter().take(MOST_NEIGHBOURS)));
            }
            rows.append(&probes::on_border(border, &task.cube, &among, count, &mut random));
        }
        self.likely_to_run(&rows)
    }

    /// At most `most` rows just inside the program's own borders, on paths that have had few of them.
    pub fn checking_rows(&mut self, task: &Task, most: usize) -> Rows {
        let (mut rows, strata) = (Rows::new(task.cube.inputs.len()), &task.labels.planned);
        let mut random = random::generator(task.options.seed.wrapping_add(task.labels.paid() as u64), "checks");
        self.checks.resize(strata.len(), 0);
        let mut order: Vec<usize> =
            (0..strata.len()).filter(|&at| self.checks[at] < BORDER_CHECKS && strata[at].inputs.len() > 2).collect();
        order.arrange_by(|&a, &b| {
            self.checks[a].cmp(&self.checks[b]).then(strata[b].frequency.total_cmp(&strata[a].frequency))
        });
        for planned in order.into_iter().take(most) {
            self.checks[planned] += 1;
            rows.append(&probes::inside_border(task, planned, 1, &mut random));
        }
        self.likely_to_run(&rows)
    }

    /// Rows around at most `most` outliers that have had none yet.
    pub fn outlier_rows(&mut self, task: &Task, most: usize) -> Rows {
        let (mut rows, mut random) =
            (Rows::new(task.cube.inputs.len()), random::generator(task.options.seed, "probes"));
        let new = task
            .labels
            .outlier_rows()
            .into_iter()
            .filter(|&own| !self.probed.contains(&own))
            .take(most)
            .collect::<Vec<_>>();
        for (planned, row) in new {
            self.probed.insert((planned, row));
            rows.append(&probes::around(&task.cube, &task.labels.planned[planned].inputs, row, &mut random));
        }
        rows
    }
}

/// For the last comparisons on a planned stratum's path, the difference of their sides over its usual size.
fn margins(task: &Task, planned: usize) -> (Graph, Vec<NodeId>) {
    let (problem, data, mut graph) = (task.problem, &task.labels.planned[planned], Graph::default());
    let margin = |&(site, _): &(usize, bool)| {
        let Node::Compare(_, a, b) = problem.graph.folded(problem.sites[site].condition) else { return None };
        let sides = problem.specialise(&data.decisions, &[a, b], &mut graph);
        let difference = graph.binary(Binary::Sub, sides[0], sides[1]);
        let size = average(Tape::new(&graph, &[difference]).run_rows(&data.reference).column(0).map(f64::abs))?;
        size.is_normal().then(|| graph.affine(difference, size.recip(), 0.0))
    };
    let nodes = data.decisions.turns.iter().rev().take(4).filter_map(margin).collect();
    (graph, nodes)
}

/// Whether many of the values, but not all, are one and the same.
fn has_plateau(values: &[f64]) -> bool {
    let count = |level: f64| {
        let own = quantile(values.iter().copied(), level);
        values.iter().filter(|&&value| value == own).count()
    };
    [0.25, 0.5, 0.75].map(count).into_iter().any(|count| 4 * count > values.len().max(8) && count < values.len())
}
