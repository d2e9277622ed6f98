//! Running a model: route each row, gather the rows of each group, and give them to its networks in blocks.

use std::cell::Cell;

use rayon::prelude::*;

use super::flag::{Flag, Gaps};
use super::network::{Buffers, CompiledNetwork};
use super::roundings::Roundings;
use super::routing::{ADMITTED, Routing, UNTRAINED, networks_of, write_admission};
use super::{Answer, Model, Truth};
use turaco_core::eval::Tape;
use turaco_core::graph::Node;
use turaco_core::program::{Distribution, Paths};
use turaco_core::simd::dispatch;
use turaco_core::{Error, Problem, Result, Rows};

/// The most rows that are routed together. More would leave the cache; fewer would leave rare groups' blocks empty.
const TASK_ROWS: usize = 4096;
const SOLE_ROWS: usize = 512;
/// The most numbers in the inputs of a block of one group's rows.
const GATHERED: usize = 4096;
/// Numbers that are checked in one loop, which then runs in vector instructions at any width.
const TILE: usize = 256;
/// Work, in the unit of [`Model::cost`], that is worth handing to another thread.
const TASK_COST: u64 = 1 << 20;

/// What a prediction should hold besides the outputs and the flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Gives a flagged row the surrogate's guess, where it has one. The row stays flagged.
    pub extrapolate: bool,
    /// Asks for [`Prediction::gradients`].
    pub gradients: bool,
    /// Asks for [`Prediction::paths`].
    pub paths: bool,
}

/// A model's answers, with one row for each input row.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// A flagged row holds the exact program's values where the program gave the labels, and NaN otherwise.
    pub outputs: Rows,
    /// Why the surrogate did not answer a row, if it did not.
    pub flags: Vec<Option<Flag>>,
    /// If asked for, the derivatives of `outputs` in the user's units: each row is `[output][input]`.
    pub gradients: Option<Rows>,
    /// If asked for, the path of each row.
    pub paths: Option<Paths>,
}

/// A model compiled for prediction. Build it once; it can be shared between threads.
#[derive(Debug)]
pub struct Predictor {
    problem: Problem,
    width: usize,
    /// The least and the greatest value of each input, repeated to fill a [`TILE`].
    bounds: [Vec<f64>; 2],
    /// The inputs for which the bounds do not say it all.
    choices: Vec<usize>,
    /// Gives the row's group, or NaN.
    router: Tape,
    /// See [`write_admission`]. Nothing without a constraint or a guard.
    admission: Option<Tape>,
    roundings: Roundings,
    groups: Vec<Group>,
    /// See [`Routing::spare`].
    spare: usize,
    networks: Vec<CompiledNetwork>,
    /// The network that gives every row in the ranges all its outputs in order, if one does. It needs no routing.
    sole: Option<usize>,
    gaps: Gaps,
    exact: Option<Tape>,
    cost: u64,
}

#[derive(Debug)]
struct Group {
    constants: Vec<(usize, f64)>,
    /// Each network, with pairs of the program's output and the network's.
    networks: Vec<(usize, Vec<(usize, usize)>)>,
}

/// Some rows, and the places for their results.
struct Task<'a> {
    inputs: &'a [f64],
    outputs: &'a mut [f64],
    flags: &'a mut [Option<Flag>],
    /// Empty unless gradients are asked for.
    gradients: &'a mut [f64],
}

#[derive(Default)]
struct Scratch {
    routes: Vec<f64>,
    admissions: Vec<f64>,
    /// The rows of each group.
    members: Vec<Vec<u32>>,
    unanswered: Vec<u32>,
    gathered: Vec<f64>,
    buffers: Buffers,
}

thread_local! {
    /// Kept between calls, so that a single row does not pay for allocations.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Predictor {
    /// Fails if the model is corrupt.
    pub fn new(model: &Model) -> Result<Self> {
        model.check()?;
        let (routing, mut problem) = (Routing::new(model)?, model.problem.clone());
        let route = routing.write(&mut problem.graph);
        let inside = problem.constraint.unwrap_or_else(|| problem.graph.push(Node::Truth(true)));
        let admission = write_admission(inside, &model.guards, &mut problem.graph);
        let graph = &problem.graph;
        let admission = (graph.constant(admission) != Some(ADMITTED)).then(|| Tape::new(graph, &[admission]));
        let is_choice = |&input: &usize| matches!(problem.inputs[input].distribution, Distribution::Choice(_));
        let bounds = problem.inputs.iter().map(|input| input.distribution.bounds());
        let (lows, highs): (Vec<f64>, Vec<f64>) =
            bounds.map(|(low, high)| (low.max(f64::MIN), high.min(f64::MAX))).unzip();
        let choices: Vec<usize> = (0..problem.inputs.len()).filter(is_choice).collect();
        Ok(Self {
            width: lows.len(),
            bounds: [lows, highs].map(|ends| ends.repeat(TILE.div_ceil(ends.len().max(1)).next_multiple_of(32))),
            sole: routing.sole_network(&model.networks).filter(|_| admission.is_none()),
            gaps: model.gaps(),
            choices,
            router: Tape::new(graph, &[route]),
            admission,
            roundings: Roundings::new(model),
            spare: routing.spare,
            groups: routing.groups.iter().map(|answers| Group::new(answers)).collect(),
            networks: model.networks.iter().map(|network| CompiledNetwork::new(network, graph)).collect(),
            exact: (model.truth == Truth::Program).then(|| Tape::new(graph, &problem.output_nodes())),
            cost: model.cost_with(&routing),
            problem,
        })
    }

    /// The model's inputs, outputs and routing.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// See [`Model::cost`].
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// Uses all of rayon's threads where there is enough work. The result does not depend on their number.
    pub fn predict(&self, inputs: &Rows, request: Request) -> Result<Prediction> {
        self.problem.check_width(inputs.width())?;
        self.predict_values(inputs.values(), request)
    }

    /// As [`Predictor::predict`], for rows that lie one after another in borrowed memory.
    pub fn predict_values(&self, inputs: &[f64], request: Request) -> Result<Prediction> {
        let (width, outputs) = (self.width, self.problem.outputs.len());
        if !inputs.len().is_multiple_of(width) {
            let names = self.problem.input_names().join(", ");
            return Err(Error::Data(format!("{} numbers do not fill rows of the inputs {names}", inputs.len())));
        }
        let (rows, inputs) = (inputs.len() / width, &*self.roundings.resolve(inputs, width));
        let mut prediction = Prediction {
            outputs: Rows::filled(rows, outputs, 0.0),
            flags: vec![None; rows],
            gradients: request.gradients.then(|| Rows::filled(rows, outputs * width, 0.0)),
            paths: request.paths.then(|| self.problem.route(&Rows::from_values(inputs.to_vec(), width))),
        };
        let size = (TASK_COST / self.cost.max(1)).max(rows as u64 / 16).clamp(256, TASK_ROWS as u64) as usize;
        // With no routing to share, rows are checked, answered and checked again while they are in the first cache.
        let (size, together) =
            if self.sole.is_some() { (size.min(SOLE_ROWS), size.div_ceil(SOLE_ROWS)) } else { (size, 1) };
        let mut gradients =
            prediction.gradients.as_mut().map(|all| all.values_mut().chunks_mut(size * outputs * width));
        let places = prediction.outputs.values_mut().chunks_mut(size * outputs).zip(prediction.flags.chunks_mut(size));
        let tasks = inputs.chunks(size * width).zip(places).map(|(inputs, (outputs, flags))| Task {
            inputs,
            outputs,
            flags,
            gradients: gradients.as_mut().and_then(Iterator::next).unwrap_or_default(),
        });
        if rows <= size * together || rayon::current_num_threads() == 1 {
            tasks.for_each(|task| self.run(task, request.extrapolate));
        } else {
            tasks
                .collect::<Vec<_>>()
                .into_par_iter()
                .with_min_len(together)
                .for_each(|task| self.run(task, request.extrapolate));
        }
        Ok(prediction)
    }

    /// One row, on this thread and with no allocation. Returns its flag.
    pub fn predict_row(&self, row: &[f64], outputs: &mut [f64], extrapolate: bool) -> Result<Option<Flag>> {
        self.problem.check_width(row.len())?;
        if outputs.len() != self.problem.outputs.len() {
            let expected = self.problem.output_names();
            return Err(Error::Columns { what: "outputs", expected, actual: outputs.len() });
        }
        if let Some(network) = self.sole.filter(|_| self.are_in_range(row)) {
            self.networks[network].values(row, self.width, outputs);
            if outputs.iter().all(|value| value.is_finite()) {
                return Ok(None);
            }
        }
        let (mut flags, row) = ([None], &*self.roundings.resolve(row, self.width));
        self.run(Task { inputs: row, outputs, flags: &mut flags, gradients: &mut [] }, extrapolate);
        Ok(flags[0])
    }

    /// Whether every input of every row is within its range, and among its listed values if it has any.
    #[inline(always)]
    fn are_in_range(&self, rows: &[f64]) -> bool {
        let [lows, highs] = &self.bounds;
        let is_boxed = |tile: &[f64]| {
            let ends = lows.iter().zip(highs);
            tile.iter().zip(ends).fold(true, |all, (x, (low, high))| all & (low <= x) & (x <= high))
        };
        let is_listed = |&input: &usize| {
            rows[input..].iter().step_by(self.width).all(|&x| self.problem.inputs[input].distribution.contains(x))
        };
        let mut are_boxed = is_boxed(&rows[..rows.len().min(lows.len())]);
        for tile in rows.get(lows.len()..).into_iter().flat_map(|rest| rest.chunks(lows.len())) {
            are_boxed &= is_boxed(tile);
        }
        are_boxed && self.choices.iter().all(is_listed)
    }

    fn run(&self, mut task: Task, extrapolate: bool) {
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let (width, outputs) = (self.width, self.problem.outputs.len());
        let block = (GATHERED / width).clamp(64, 512) / 64 * 64;
        // Answering first lets the rows arrive from memory while there is arithmetic to do.
        let sole = self.sole.filter(|_| task.gradients.is_empty());
        sole.inspect(|&network| self.networks[network].values(task.inputs, width, task.outputs));
        let are_in_range = dispatch(
            #[inline(always)]
            || self.are_in_range(task.inputs),
        );
        if sole.is_none() || !are_in_range {
            self.route(&mut task, extrapolate, are_in_range, &mut scratch);
            let Scratch { members, gathered, buffers, .. } = &mut *scratch;
            for (group, members) in self.groups.iter().zip(members) {
                for members in members.chunks(block) {
                    self.answer(group, members, &mut task, gathered, buffers);
                }
                members.clear();
            }
        }
        let Scratch { unanswered, gathered, buffers, .. } = &mut *scratch;
        dispatch(
            #[inline(always)]
            || {
                for (tile, values) in task.outputs.chunks(TILE * outputs).enumerate() {
                    if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
                        let rows = (TILE as u32 * tile as u32..).zip(values.chunks_exact(outputs));
                        unanswered
                            .extend(rows.filter(|(_, row)| row.iter().any(|y| !y.is_finite())).map(|(row, _)| row));
                    }
                }
            },
        );
        unanswered.iter().for_each(|&row| _ = task.flags[row as usize].get_or_insert(self.gaps.unanswered));
        for members in unanswered.chunks(block) {
            self.fall_back(members, &mut task, gathered, buffers);
        }
        unanswered.clear();
        SCRATCH.set(Some(scratch));
    }

    /// Flags each row and lists it under its group. A row that no group will answer gets NaN.
    fn route(&self, task: &mut Task, extrapolate: bool, are_in_range: bool, scratch: &mut Scratch) {
        let (width, outputs, rows) = (self.width, self.problem.outputs.len(), task.flags.len());
        scratch.members.resize(scratch.members.len().max(self.groups.len()), Vec::new());
        scratch.routes.resize(rows, 0.0);
        self.router.run_slice(task.inputs, width, &mut scratch.routes);
        if let Some(admission) = &self.admission {
            scratch.admissions.resize(rows, 0.0);
            admission.run_slice(task.inputs, width, &mut scratch.admissions);
        }
        for (index, (row, &route)) in task.inputs.chunks_exact(width).zip(&scratch.routes).enumerate() {
            let admission = if self.admission.is_some() { scratch.admissions[index] } else { ADMITTED };
            let inside = (are_in_range || self.are_in_range(row)) && !route.is_nan() && admission >= ADMITTED;
            // NaN converts to 0, which is the group without answers.
            let mut group = route as u32 as usize;
            if !inside || group == UNTRAINED || admission != ADMITTED {
                task.flags[index] = Some(match (inside, group) {
                    (false, _) => Flag::OutsideDomain,
                    (true, UNTRAINED) => self.gaps.untrained,
                    (true, _) => Flag::ALL[admission as usize - 1],
                });
                if route == UNTRAINED as f64 {
                    group = self.spare;
                }
                if !extrapolate || group == UNTRAINED || row.iter().any(|x| x.is_nan()) {
                    task.outputs[index * outputs] = f64::NAN;
                    continue;
                }
            }
            scratch.members[group].push(index as u32);
        }
    }

    fn answer(&self, group: &Group, members: &[u32], task: &mut Task, gathered: &mut Vec<f64>, buffers: &mut Buffers) {
        let (width, outputs, sloped) = (self.width, self.problem.outputs.len(), !task.gradients.is_empty());
        for &(output, value) in &group.constants {
            members.iter().for_each(|&row| task.outputs[row as usize * outputs + output] = value);
        }
        if group.networks.is_empty() {
            return;
        }
        let rows = gather(task.inputs, width, members, gathered);
        for (network, pairs) in &group.networks {
            let network = &self.networks[*network];
            network.run(rows, width, sloped, buffers);
            for &(output, own) in pairs {
                let places = members.iter().map(|&row| row as usize * outputs + output);
                let cells = places.zip((own..).step_by(network.outputs()));
                cells.clone().for_each(|(to, from)| task.outputs[to] = buffers.outputs[from]);
                for (to, from) in cells.take_while(|_| sloped) {
                    task.gradients[to * width..][..width].copy_from_slice(&buffers.gradients[from * width..][..width]);
                }
            }
        }
    }

    /// Gives rows that the surrogate did not answer the exact program's values, or else NaN.
    fn fall_back(&self, members: &[u32], task: &mut Task, gathered: &mut Vec<f64>, buffers: &mut Buffers) {
        let (width, outputs) = (self.width, self.problem.outputs.len());
        let slopes = if task.gradients.is_empty() { 0 } else { outputs * width };
        buffers.outputs.clear();
        buffers.outputs.resize(members.len() * outputs, f64::NAN);
        buffers.gradients.resize(members.len() * slopes, 0.0);
        if let Some(exact) = &self.exact {
            let rows = gather(task.inputs, width, members, gathered);
            exact.run_slice(rows, width, &mut buffers.outputs);
            if slopes > 0 {
                exact.run_slopes(rows, width, &mut buffers.gradients);
            }
        }
        for (index, &row) in members.iter().enumerate() {
            let (row, values) = (row as usize, &buffers.outputs[index * outputs..][..outputs]);
            let (places, gradients) = (&mut task.outputs[row * outputs..], &mut task.gradients[row * slopes..]);
            let given = !task.inputs[row * width..][..width].iter().any(|x| x.is_nan());
            if given && values.iter().all(|value| value.is_finite()) {
                places[..outputs].copy_from_slice(values);
                gradients[..slopes].copy_from_slice(&buffers.gradients[index * slopes..][..slopes]);
            } else {
                places[..outputs].fill(f64::NAN);
                gradients[..slopes].fill(f64::NAN);
            }
        }
    }
}

impl Group {
    fn new(answers: &[Answer]) -> Self {
        let networks = networks_of(answers).into_iter().map(|network| (network, Vec::new()));
        let mut group = Self { constants: Vec::new(), networks: networks.collect() };
        for (index, answer) in answers.iter().enumerate() {
            match *answer {
                Answer::Constant(value) => group.constants.push((index, value)),
                Answer::Network { network, output } => {
                    let at = group.networks.partition_point(|(other, _)| *other < network);
                    group.networks[at].1.push((index, output));
                }
            }
        }
        group
    }
}

/// The given rows side by side. `members` rises, so a run without gaps needs no copy.
fn gather<'a>(inputs: &'a [f64], width: usize, members: &[u32], gathered: &'a mut Vec<f64>) -> &'a [f64] {
    let (first, last) = (members[0] as usize, members[members.len() - 1] as usize);
    if last - first + 1 == members.len() {
        return &inputs[first * width..(last + 1) * width];
    }
    gathered.resize(members.len() * width, 0.0);
    // Rows are short, so a call to memcpy for each would cost more than the copy.
    for column in 0..width {
        let cells = gathered[column..].iter_mut().step_by(width);
        cells.zip(members).for_each(|(cell, &row)| *cell = inputs[row as usize * width + column]);
    }
    gathered
}
