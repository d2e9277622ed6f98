//! Between the user's units and the numbers near one that a network trains on.

use super::TrainingData;
use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::rows::extent;
use turaco_model::{Link, OutputScale, Spread};

/// What is done to a feature before its range is mapped to [-1, 1].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Warp {
    None,
    Log,
    /// `ln((x * factor)² + floor)`. A feature that was only seen to be positive may yet be zero or negative.
    SoftLog {
        factor: f64,
        floor: f64,
    },
}

#[derive(Clone, Debug)]
struct InputScale {
    feature: usize,
    warp: Warp,
    centre: f64,
    reach: f64,
}

/// A feature that the labelled rows never vary teaches nothing, so the network does not read it. A constant output
/// is exact, so the network does not learn it.
#[derive(Clone, Debug)]
pub(super) struct Scaling {
    inputs: Vec<InputScale>,
    /// One for each output, with a scale of zero if it is constant.
    pub outputs: Vec<OutputScale>,
}

impl Scaling {
    /// Takes the logarithm of the features that were declared so, and of no output.
    pub fn declared(data: &TrainingData) -> Self {
        Self::new(data, &declared_warps(data), &vec![Link::Identity; data.labels.width()])
    }

    pub fn new(data: &TrainingData, warps: &[Warp], links: &[Link]) -> Self {
        let inputs = warps.iter().enumerate().filter_map(|(feature, &warp)| {
            let (least, most) = extent(data.features.column(feature));
            let (low, high) = reach(data, feature);
            let ends = Rows::from_values(vec![low, high], 1);
            let ends = evaluate(&ends, |graph, features| vec![warp.write(graph, features[0])]);
            let [low, high] = [0, 1].map(|end| 0.5 * ends.values()[end]);
            let varies = least < most && (high - low).is_normal();
            varies.then_some(InputScale { feature, warp, centre: low + high, reach: high - low })
        });
        let outputs = links.iter().enumerate().map(|(output, &link)| {
            let spread = Spread::of(data.labels.column(output).map(|label| link.undo(label)));
            OutputScale::new(spread.mean, spread.deviation, link)
        });
        Self { inputs: inputs.collect(), outputs: outputs.collect() }
    }

    /// Writes the network's inputs as functions of the features.
    pub fn write(&self, graph: &mut Graph, features: &[NodeId]) -> Vec<NodeId> {
        let write = |input: &InputScale| {
            let warped = input.warp.write(graph, features[input.feature]);
            let (centre, factor) = (graph.number(input.centre), graph.number(1.0 / input.reach));
            let centred = graph.binary(Binary::Sub, warped, centre);
            graph.binary(Binary::Mul, centred, factor)
        };
        self.inputs.iter().map(write).collect()
    }

    pub fn inputs(&self, features: &Rows) -> Rows {
        evaluate(features, |graph, features| self.write(graph, features))
    }

    /// The outputs that the network learns.
    pub fn learnt(&self) -> impl Iterator<Item = (usize, &OutputScale)> {
        self.outputs.iter().enumerate().filter(|(_, output)| output.scale != 0.0)
    }

    pub fn targets(&self, labels: &Rows) -> Rows {
        let mut targets = Rows::filled(labels.len(), self.learnt().count(), 0.0);
        for (row, labels) in labels.iter().enumerate() {
            for (target, (index, output)) in targets.row_mut(row).iter_mut().zip(self.learnt()) {
                *target = (output.link.undo(labels[index]) - output.offset) / output.scale;
            }
        }
        targets
    }

    /// The inputs, `depth` hidden layers of `width` units, and the learnt outputs.
    pub fn widths(&self, width: usize, depth: usize) -> Vec<usize> {
        [vec![self.inputs.len()], vec![width; depth], vec![self.learnt().count()]].concat()
    }

    pub fn drop_inputs(&mut self) {
        self.inputs.clear();
    }

    /// Whether there is nothing to learn, or nothing to learn it from.
    pub fn is_trivial(&self) -> bool {
        self.inputs.is_empty() || self.learnt().next().is_none()
    }
}

impl Warp {
    /// Close to a logarithm between two positive ends, with a square that single precision can hold.
    pub fn soft_log(low: f64, high: f64) -> Self {
        let factor = 1.0 / (low.sqrt() * high.sqrt());
        Self::SoftLog { factor, floor: (low * factor / 8.0).powi(2) }
    }

    fn write(self, graph: &mut Graph, x: NodeId) -> NodeId {
        match self {
            Self::None => x,
            Self::Log => graph.unary(Unary::Ln, x),
            Self::SoftLog { factor, floor } => {
                let (factor, floor) = (graph.number(factor), graph.number(floor));
                let scaled = graph.binary(Binary::Mul, x, factor);
                let square = graph.binary(Binary::Mul, scaled, scaled);
                let sum = graph.binary(Binary::Add, square, floor);
                graph.unary(Unary::Ln, sum)
            }
        }
    }
}

pub(super) fn declared_warps(data: &TrainingData) -> Vec<Warp> {
    let declared = |feature: usize| data.logarithmic.get(feature) == Some(&true) && reach(data, feature).0 > 0.0;
    (0..data.features.width()).map(|feature| if declared(feature) { Warp::Log } else { Warp::None }).collect()
}

/// The least and greatest value of a feature, with or without a label.
pub(super) fn reach(data: &TrainingData, feature: usize) -> (f64, f64) {
    extent(data.features.column(feature).chain(data.region.column(feature).filter(|x| x.is_finite())))
}

/// Runs the very nodes that a model would, so that training and prediction cannot differ.
fn evaluate(rows: &Rows, write: impl FnOnce(&mut Graph, &[NodeId]) -> Vec<NodeId>) -> Rows {
    let mut graph = Graph::default();
    let columns = graph.inputs(0..rows.width());
    let roots = write(&mut graph, &columns);
    // On this thread: one that waited for others could take up another network's training and hold this one up.
    let mut values = Rows::filled(rows.len(), roots.len(), 0.0);
    Tape::new(&graph, &roots).run_slice(rows.values(), rows.width(), values.values_mut());
    values
}
