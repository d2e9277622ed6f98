//! What the labels show that no program told: borders, outliers, and where the simulator fails.

mod doubt;
mod expert;
mod failures;
mod guesses;
mod outliers;
mod probes;
mod search;
mod split;

use expert::Care;
pub(crate) use probes::{Probes, border_rows};
use rayon::prelude::*;
use split::{Cell, Scene};
use turaco_core::Result;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_core::program::Reach;

use crate::constants::{DEEPEST_BORDER, SURE_LEAD};
use crate::gp::Scout;
use crate::learner::average;
use crate::options::Learner;
use crate::task::{Border, Task};

/// Keeps a task's partition and outliers up to date with its labels.
#[derive(Default)]
pub(crate) struct Discoveries {
    /// For each planned stratum, once borders have been looked for.
    cells: Vec<Cell>,
}

/// Each output's error on a whole cell in the user's units, given its planned stratum and its sides, where that is known.
pub(crate) type CellErrors<'a> = &'a (dyn Fn(usize, &[bool]) -> Option<Vec<f64>> + Sync);

impl Discoveries {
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

    /// Sorts the labels so far: onto the sides of the borders, and from the failures and the outliers.
    pub fn sort(&mut self, task: &mut Task) -> Result<()> {
        // What passed for an outlier may belong past a border that has since been found.
        task.labels.outliers.clear();
        self.follow(task)?;
        if !task.exact {
            task.partition.failures = task.is_open.then(|| failures::region(task)).flatten();
            task.labels.outliers = outliers::find(task);
            task.arrange();
        }
        Ok(())
    }

    /// Puts new labels on their sides, and moves the borders to suit.
    pub fn follow(&mut self, task: &mut Task) -> Result<()> {
        if task.partition.borders.is_empty() {
            return Ok(());
        }
        self.visit(task, &|scene, cell, rows, _| {
            let Some(split) = cell else { return };
            let labels = scene.labels(split.border.output, rows);
            split.settle(scene, &labels, 2, Care::Brief);
            split.step(scene, &labels, Care::Usual);
        });
        self.publish(task)
    }

    /// Looks for new borders, and tries again those that are in doubt, or all. Tells whether the strata are new.
    pub fn search(&mut self, task: &mut Task, errors: CellErrors, doubts_all: bool) -> Result<bool> {
        let before = task.partition.borders.clone();
        self.cells.resize(task.labels.planned.len(), None);
        self.visit(task, &|scene, cell, rows, sides| {
            let is_path = matches!(scene.task.labels.planned[scene.planned].reach, Reach::Path(_));
            let is_sure = cell.as_ref().is_some_and(|split| split.lead > SURE_LEAD && !doubts_all);
            if is_path && sides.len() < DEEPEST_BORDER && !is_sure && !scene.task.monitor.cancelled() {
                *cell = search::cell(scene, cell.take(), rows, errors(scene.planned, sides), sides.is_empty());
            }
        });
        self.publish(task)?;
        let is_same = |(old, new): (&Border, &Border)| {
            let rows = &task.labels.planned[old.planned].reference;
            let moved = old.surface.sides(rows).into_iter().zip(new.surface.sides(rows)).filter(|(a, b)| a != b);
            (old.planned, &old.within, old.joins) == (new.planned, &new.within, new.joins)
                && 8 * moved.count() < rows.len()
        };
        Ok(before.len() != task.partition.borders.len() || !before.iter().zip(&task.partition.borders).all(is_same))
    }

    /// Gives the task its borders, each with its doubt.
    fn publish(&mut self, task: &mut Task) -> Result<()> {
        for planned in (0..self.cells.len()).filter(|&planned| self.cells[planned].is_some()) {
            if !task.partition.populations.contains_key(&planned) {
                task.partition.populations.insert(planned, task.population(planned)?);
            }
        }
        task.partition.borders = self.borders();
        self.visit(task, &|scene, cell, rows, sides| {
            let Some(split) = cell else { return };
            let (partition, frequency) = (&scene.task.partition, scene.task.labels.planned[scene.planned].frequency);
            let all = &partition.populations[&scene.planned];
            let own = all.select(partition.on_sides(scene.planned, sides, all));
            split.survey(
                scene,
                &scene.labels(split.border.output, rows),
                &own,
                frequency * own.len() as f64 / all.len() as f64,
            );
        });
        task.partition.borders = self.borders();
        task.arrange();
        Ok(())
    }

    fn borders(&self) -> Vec<Border> {
        let (mut pending, mut found): (Vec<_>, _) =
            (self.cells.iter().rev().map(|cell| (Vec::new(), cell)).collect(), Vec::new());
        while let Some((within, cell)) = pending.pop() {
            let Some(split) = cell else { continue };
            pending
                .extend([false, true].map(|side| ([&within[..], &[side]].concat(), &split.cells[usize::from(side)])));
            found.push(Border { within, ..split.border.clone() });
        }
        found
    }

    /// Calls `act` on every cell, each before those inside it, with its rows and the sides that lead to it.
    fn visit(&mut self, task: &Task, act: &(impl Fn(&Scene, &mut Cell, &[usize], &[bool]) + Sync)) {
        let scout = Scout::new(task);
        self.cells.par_iter_mut().enumerate().for_each(|(planned, root)| {
            let (graph, margins) = margins(task, planned);
            let margins = margins.into_iter().map(|node| (&graph, node)).collect();
            let (scene, mut pending) = (
                Scene { task, planned, scout: &scout, margins },
                vec![(root, task.labels.distinct(planned), Vec::new())],
            );
            while let Some((cell, rows, sides)) = pending.pop() {
                act(&scene, cell, &rows, &sides);
                let Some(split) = cell else { continue };
                let parts = split.border.part(&task.labels.planned[planned].inputs, &rows);
                let inner = split.cells.iter_mut().zip(parts).zip([false, true]);
                pending.extend(inner.map(|((cell, rows), side)| (cell, rows, [&sides[..], &[side]].concat())));
            }
        });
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
