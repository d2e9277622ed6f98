//! One network teaches another that keeps its accuracy in f32.

use super::Precision;
use super::refit::refit;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::{Monitor, Result, Rows, random};
use turaco_learn::learn::mlp::{self, Aim};
use turaco_learn::learn::{Examples, PROGRESS, Training};
use turaco_model::Model;
use turaco_model::routine::Style;
use turaco_model::slopes::Writer;
use turaco_model::{Body, Network, Spread};

/// The part of the allowance within which a network is kept. A GPU's `exp` is a few times coarser than the one here.
const KEPT: f64 = 0.25;
/// The part of the allowance that a student aims at, and the part within which it is accepted.
const AIM: f64 = 0.5;
const ACCEPTED: f64 = 0.7;
/// The aim of a refit, which counts the root of the mean square.
const REFIT_AIM: f64 = 0.55;
/// In a shader, a closed-form network that costs more than this gives way to a cheaper one that is close enough.
const SHADER_COST: u64 = 2_000;
/// The most choices in a teacher's features that a student is told of.
const MOST_GATES: usize = 16;
/// Rows that judge a network. The others train its student.
const JUDGED_ROWS: usize = 2000;

/// A network with a graph of its own, so that several can be made side by side.
pub(super) struct Student {
    pub graph: Graph,
    pub network: Network,
}

impl Student {
    pub fn move_into(self, graph: &mut Graph) -> Network {
        Network { inputs: Tape::new(&self.graph, &self.network.inputs).run(&mut Writer(graph)), ..self.network }
    }
}

/// The less, the better.
#[derive(PartialEq, PartialOrd)]
struct Grade {
    /// How far the deviation is over what would do.
    excess: f64,
    costly: bool,
    deviation: f64,
}

pub(super) struct Lesson<'a> {
    model: &'a Model,
    index: usize,
    style: Style<'a>,
    /// Rows of the program's inputs, with the teacher's outputs.
    judged: (Rows, Rows),
    taught: (Rows, Rows),
    /// Of error, for each output.
    units: Vec<f64>,
}

impl<'a> Lesson<'a> {
    pub fn new(model: &'a Model, index: usize, rows: Rows, mut units: Vec<f64>, style: Style<'a>) -> Self {
        let answers = model.networks[index].predict(&model.problem.graph, &rows);
        let answered: Vec<usize> =
            (0..rows.len()).filter(|&row| answers.row(row).iter().all(|y| y.is_finite())).collect();
        let part = |indices: &[usize]| (rows.select(indices.iter().copied()), answers.select(indices.iter().copied()));
        let (judged, taught) = answered.split_at(JUDGED_ROWS.min(answered.len().div_ceil(4)));
        let (judged, taught) = (part(judged), part(taught));
        // On a rare path an output may vary far more than it does overall.
        units
            .iter_mut()
            .zip(Spread::of_columns(&judged.1))
            .for_each(|(unit, spread)| *unit = unit.max(spread.deviation));
        Self { model, index, style, judged, taught, units }
    }

    /// Nothing if the teacher is best as it is. Also gives the mean deviation of whichever is to be used.
    pub fn learn(&self, allowed: f64, seed: u64, monitor: &dyn Monitor) -> Result<(Option<Student>, f64)> {
        let (teacher, graph) = (&self.model.networks[self.index], &self.model.problem.graph);
        let judge = |network: &Network, graph: &Graph, slack: f64| {
            let (deviation, cost) = (self.deviation(network, graph), network.body.cost());
            let costly = matches!(network.body, Body::Kernel(_)) && self.style.target.is_shader() && cost > SHADER_COST;
            Grade { excess: (deviation - slack * allowed).max(0.0), costly, deviation }
        };
        let mut best = (None, judge(teacher, graph, KEPT));
        let consider = |student: Student, best: &mut (Option<Student>, Grade)| {
            let grade = judge(&student.network, &student.graph, ACCEPTED);
            if grade < best.1 {
                *best = (Some(student), grade);
            }
        };
        let teachable = !self.taught.0.is_empty();
        if let Body::Kernel(kernel) = &teacher.body
            && teachable
            && (best.1.excess > 0.0 || best.1.costly)
        {
            monitor.check()?;
            consider(refit(teacher, kernel, graph, &self.taught.0, REFIT_AIM * allowed * self.units[0]), &mut best);
        }
        // A dense network takes a hundred times as long to train, so it comes second.
        if teachable && best.1.excess > 0.0 {
            let seed = random::derive(seed, &format!("student {}", self.index));
            consider(self.distil(AIM * allowed, seed, monitor)?, &mut best);
        } else {
            monitor.advance(PROGRESS);
        }
        Ok((best.0, best.1.deviation))
    }

    fn deviation(&self, network: &Network, graph: &Graph) -> f64 {
        let (inputs, answers) = &self.judged;
        let outputs = network.lower(0, graph, self.style, false).emulate(inputs, Precision::F32);
        let cells = outputs.values().iter().zip(answers.values()).zip(self.units.iter().cycle());
        let sum: f64 = cells.map(|((value, answer), unit)| (value - answer).abs() / unit).sum();
        if sum.is_nan() { f64::INFINITY } else { sum / answers.values().len().max(1) as f64 }
    }

    /// Trains a compact network on the teacher's answers.
    fn distil(&self, goal: f64, seed: u64, monitor: &dyn Monitor) -> Result<Student> {
        let (program, (inputs, labels)) = (&self.model.problem, &self.taught);
        let (graph, sources) = self.sources();
        let tape = Tape::new(&graph, &sources);
        let logarithmic = sources.iter().map(|&id| {
            let Node::Input(column) = graph.node(id) else { return false };
            program.inputs[column as usize].distribution.is_logarithmic()
        });
        let (features, region) = (&tape.run_rows(inputs), &Rows::new(sources.len()));
        let examples = Examples { name: "", features, labels, region, logarithmic: &logarithmic.collect::<Vec<_>>() };
        // The learner counts error in the labels' own deviations.
        let ratios = self.units.iter().zip(Spread::of_columns(labels)).map(|(unit, spread)| unit / spread.unit);
        let aim = Aim { error: Some(goal * ratios.fold(100.0, f64::min)), max_cost: None };
        let (trained, mut graph) = (mlp::train(&examples, &Training::default(), aim, seed, monitor)?, Graph::default());
        let features = tape.run(&mut Writer(&mut graph));
        Ok(Student { network: trained.network(&mut graph, &features), graph })
    }

    /// What the teacher's features are made from: inputs, values that routing computes, and conditions.
    fn sources(&self) -> (Graph, Vec<NodeId>) {
        let (program, graph) = (&self.model.problem, &self.model.problem.graph);
        let routed = graph.cone(&program.routing_nodes(), |id| graph.folded(id));
        let is_source = |id: NodeId| {
            let node = graph.folded(id);
            matches!(node, Node::Input(_))
                || (!node.is_truth() && graph.constant(id).is_none() && routed.binary_search(&id).is_ok())
        };
        let follow = |id| if is_source(id) { Node::Input(0) } else { graph.folded(id) };
        let (mut sources, within): (Vec<NodeId>, Vec<NodeId>) =
            graph.cone(&self.model.networks[self.index].inputs, follow).into_iter().partition(|&id| is_source(id));
        // A teacher that serves several paths may jump between them, which a smooth network could only blur.
        let (mut graph, most) = (graph.clone(), sources.len() + MOST_GATES);
        let [one, zero] = [1.0, 0.0].map(|value| graph.number(value));
        for id in within {
            if let Node::Select(condition, ..) = graph.node(id) {
                let gate = graph.push(Node::Select(condition, one, zero));
                sources.extend((sources.len() < most && !sources.contains(&gate)).then_some(gate));
            }
        }
        (graph, sources)
    }
}
