//! From the labels so far to networks, by the learner that was asked for.

use rayon::prelude::*;

use super::summary::{assemble, overall, relative};
use super::supply::Supply;
use super::{FitOptions, Learner};
use crate::learn::kernel::KernelLearner;
use crate::learn::mlp::Aim;
use crate::learn::{Examples, Learnt, PROGRESS, Served, Territory, Trained, mlp, paper};
use turaco_analysis::Design;
use turaco_core::graph::{Node, NodeId};
use turaco_core::{Error, Monitor, Result, Rows, random};
use turaco_model::{Answer, Predictor, Request, Spread, Truth};

/// With this many labels in a stratum, a compact network trained on them may beat the closed form.
const MANY_LABELS: usize = 70;
/// Below this error the closed form is out of a compact network's reach.
const OUT_OF_REACH: f64 = 3e-4;
/// On noisy labels both held-out errors are mostly the noise, and the closed form is then the safer of the two.
const CLEARLY_BETTER: f64 = 0.6;
/// A pupil need do no better than this, which is about where `f32` ends.
const SINGLE_PRECISION: f64 = 1e-5;
/// Rows of each stratum that the closed form labels for its pupil.
const LESSONS: usize = 4096;

pub(super) struct Trainer<'a> {
    pub supply: &'a Supply<'a>,
    pub options: &'a FitOptions,
    pub truth: Truth,
    pub monitor: &'a dyn Monitor,
}

/// One stratum's own network, over some of the input columns.
struct Pupil {
    trained: Trained,
    columns: Vec<usize>,
    name: &'static str,
}

impl Trainer<'_> {
    pub fn paper(&self) -> Result<Learnt> {
        // The estimate costs a second training, which only pays where there are no test rows or a target needs it.
        let estimate = self.truth == Truth::Outside || self.options.target_error.is_some();
        let pupils = self.each_stratum("training", if estimate { 2 } else { 1 }, |stratum, territory| {
            let columns: Vec<usize> = (0..territory.inputs.width()).collect();
            self.with_examples(stratum, &columns, &territory.inputs, &territory.outputs, |examples, seed| {
                let mut trained = paper::train(examples, &self.options.training, seed, self.monitor)?;
                if estimate {
                    trained.errors = paper::held_out_errors(examples, &self.options.training, seed, self.monitor)?;
                }
                Ok(Some(Pupil { trained, columns: columns.clone(), name: "paper" }))
            })
        })?;
        let learnt = self.adopt(self.nothing(), pupils);
        self.within_cost(&learnt)?
            .then_some(learnt)
            .ok_or_else(|| self.too_costly("a smaller --hidden or another learner"))
    }

    /// The closed form, a compact network taught by it, or the better of the two.
    pub fn finish(&self, kernel: &mut KernelLearner) -> Result<Learnt> {
        let closed = kernel.pack();
        match self.options.learner() {
            Learner::Mlp => {
                let compact = self.compact(&closed)?;
                self.within_cost(&compact)?.then_some(compact).ok_or_else(|| self.too_costly("a larger --max-cost"))
            }
            Learner::Auto if self.within_cost(&closed)? => self.challenge(closed),
            learner => {
                let mut models = Vec::from_iter(self.thinned(kernel, closed.clone())?);
                if learner == Learner::Auto {
                    let compact = self.compact(&closed)?;
                    models.extend(self.within_cost(&compact)?.then_some(compact));
                }
                let error = |learnt: &Learnt| overall(&self.supply.territories, &learnt.strata).unwrap_or(f64::MAX);
                let best = models.into_iter().min_by(|a, b| error(a).total_cmp(&error(b)));
                best.ok_or_else(|| self.too_costly("a larger --max-cost"))
            }
        }
    }

    fn thinned(&self, kernel: &mut KernelLearner, mut learnt: Learnt) -> Result<Option<Learnt>> {
        let mut units = self.supply.spent;
        while let Some(limit) = self.options.max_cost.filter(|_| !self.within_cost(&learnt).unwrap_or(true)) {
            let share = limit as f64 / self.cost(&learnt)? as f64;
            units = (units.min(kernel.most_units()) as f64 * share.clamp(0.3, 0.9)) as usize;
            if units == 0 {
                return Ok(None);
            }
            kernel.thin(&self.supply.territories, units, self.monitor)?;
            learnt = kernel.pack();
        }
        Ok(Some(learnt))
    }

    /// Lets a compact network take each stratum that has many labels and on which it does clearly better.
    fn challenge(&self, closed: Learnt) -> Result<Learnt> {
        let open = |stratum: usize| {
            self.supply.territories[stratum].inputs.len() >= MANY_LABELS
                && self.error(&closed.strata[stratum].errors) > OUT_OF_REACH
        };
        if !(0..closed.strata.len()).any(open) {
            return Ok(closed);
        }
        let pupils = self.each_stratum("training", 1, |stratum, territory| {
            if !open(stratum) {
                self.monitor.advance(PROGRESS);
                return Ok(None);
            }
            let pupil = self.train_compact(stratum, &territory.inputs, &territory.outputs, None)?;
            let to_beat = CLEARLY_BETTER * self.error(&closed.strata[stratum].errors);
            Ok((self.error(&pupil.trained.errors) < to_beat).then_some(pupil))
        })?;
        Ok(self.adopt(closed, pupils))
    }

    /// A compact network for each stratum. The closed form labels as many rows for it as it needs, at no cost.
    fn compact(&self, closed: &Learnt) -> Result<Learnt> {
        let Supply { program, analysis, plan, .. } = self.supply;
        let teacher = assemble(self.supply, closed.clone(), self.truth)?;
        let teacher = Predictor::new(&teacher)?;
        let pupils = self.each_stratum("training", 1, |stratum, territory| {
            let Some(errors) = &closed.strata[stratum].errors else { return Ok(None) };
            if territory.inputs.len() >= LESSONS && self.error(&closed.strata[stratum].errors) > OUT_OF_REACH {
                return self.train_compact(stratum, &territory.inputs, &territory.outputs, None).map(Some);
            }
            let seed = random::derive(self.options.seed, "lessons");
            let mut rows = analysis.draw(program, plan, stratum, LESSONS, Design::SpaceFilling, seed)?;
            rows.append(&territory.inputs.select(0..territory.inputs.len().min(LESSONS / 4)));
            let lessons = teacher.predict(&rows, Request { extrapolate: true, ..Request::default() })?.outputs;
            let aim = (0.5 * self.error(&closed.strata[stratum].errors)).max(SINGLE_PRECISION);
            let mut pupil = self.train_compact(stratum, &rows, &lessons, Some(aim))?;
            pupil.trained.errors.iter_mut().flatten().zip(errors).for_each(|(own, taught)| *own = own.hypot(*taught));
            Ok(Some(pupil))
        })?;
        Ok(self.adopt(self.nothing(), pupils))
    }

    fn train_compact(&self, stratum: usize, inputs: &Rows, labels: &Rows, error: Option<f64>) -> Result<Pupil> {
        let program = self.supply.program;
        let mut columns: Vec<usize> = (0..inputs.width()).collect();
        if self.truth == Truth::Program {
            let mut graph = turaco_core::graph::Graph::default();
            program.specialise(&self.supply.territories[stratum].decisions, &program.output_nodes(), &mut graph);
            let read = |column: &usize| graph.ids().any(|id| graph.node(id) == Node::Input(*column as u32));
            columns.retain(read);
        }
        let routing = program.routing_cost(self.supply.territories.len());
        // The aim is in deviations of these labels, and the errors here in those of the whole distribution.
        let own: Vec<f64> = Spread::of_columns(labels).into_iter().map(|spread| spread.unit).collect();
        let error = error.into_iter().chain(self.options.target_error.map(|target| 0.5 * target)).reduce(f64::max);
        let error = error.map(|error| (error / self.error(&Some(own))).clamp(1e-6, 0.01));
        let aim = Aim { error, max_cost: self.options.max_cost.map(|cost| cost.saturating_sub(routing)) };
        let train = |examples: &Examples, seed| mlp::train(examples, &self.options.training, aim, seed, self.monitor);
        Ok(Pupil { trained: self.with_examples(stratum, &columns, inputs, labels, train)?, columns, name: "mlp" })
    }

    fn with_examples<T>(
        &self,
        stratum: usize,
        columns: &[usize],
        inputs: &Rows,
        labels: &Rows,
        train: impl FnOnce(&Examples, u64) -> Result<T>,
    ) -> Result<T> {
        let Territory { reach, reference, .. } = &self.supply.territories[stratum];
        let name = &reach.to_string();
        let [features, region] = [inputs, reference].map(|rows| rows.select_columns(columns));
        let declared = |&column: &usize| self.supply.analysis.inputs()[column].distribution.is_logarithmic();
        let logarithmic: Vec<bool> = columns.iter().map(declared).collect();
        let examples = Examples { name, features: &features, labels, region: &region, logarithmic: &logarithmic };
        train(&examples, random::derive(self.options.seed, name))
    }

    /// Trains the strata that have labels side by side, the largest first so that the threads end together.
    fn each_stratum(
        &self,
        stage: &str,
        networks_each: u64,
        train: impl Fn(usize, &Territory) -> Result<Option<Pupil>> + Sync,
    ) -> Result<Vec<(usize, Pupil)>> {
        let territories = &self.supply.territories;
        let mut order: Vec<usize> = (0..territories.len()).filter(|&at| !territories[at].inputs.is_empty()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(territories[at].inputs.len()));
        self.monitor.stage(stage, networks_each * PROGRESS * order.len() as u64);
        let mut results: Vec<_> = order.into_iter().par_bridge().map(|at| (at, train(at, &territories[at]))).collect();
        results.sort_by_key(|result| result.0);
        results.into_iter().filter_map(|(at, pupil)| Some(pupil.transpose()?.map(|pupil| (at, pupil)))).collect()
    }

    fn nothing(&self) -> Learnt {
        let strata = vec![Served::default(); self.supply.territories.len()];
        Learnt { graph: self.supply.program.graph.clone(), networks: Vec::new(), strata }
    }

    fn adopt(&self, mut learnt: Learnt, pupils: Vec<(usize, Pupil)>) -> Learnt {
        for (stratum, Pupil { trained, columns, name }) in pupils {
            let features: Vec<NodeId> = columns.iter().map(|&at| learnt.graph.push(Node::Input(at as u32))).collect();
            let network = learnt.networks.len();
            learnt.networks.push(trained.network(&mut learnt.graph, &features));
            let answer =
                |output| trained.constant(output).map_or(Answer::Network { network, output }, Answer::Constant);
            let answers: Vec<Answer> = (0..self.supply.program.outputs.len()).map(answer).collect();
            let widths: Vec<String> = trained.widths().iter().map(usize::to_string).collect();
            let learner = match widths.len() {
                _ if answers.iter().all(|answer| matches!(answer, Answer::Constant(_))) => "constant".to_owned(),
                0 => format!("{name}: no hidden layer"),
                _ => format!("{name}: {} units", widths.join(" + ")),
            };
            learnt.strata[stratum] = Served { answers, errors: trained.errors, learner };
        }
        learnt
    }

    fn error(&self, errors: &Option<Vec<f64>>) -> f64 {
        errors.as_ref().map_or(f64::INFINITY, |errors| relative(errors, &Territory::units(&self.supply.territories)))
    }

    fn cost(&self, learnt: &Learnt) -> Result<u64> {
        assemble(self.supply, learnt.clone(), self.truth)?.cost()
    }

    fn within_cost(&self, learnt: &Learnt) -> Result<bool> {
        self.options.max_cost.map_or(Ok(true), |limit| Ok(self.cost(learnt)? <= limit))
    }

    fn too_costly(&self, advice: &str) -> Error {
        let limit = self.options.max_cost.unwrap_or_default();
        Error::options(format!("no model of this kind takes as few as {limit} operations a row; try {advice}"))
    }
}
