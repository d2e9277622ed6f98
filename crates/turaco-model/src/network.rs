//! One network, from rows of the program's inputs to outputs and derivatives in the user's units.

use std::cell::Cell;
use std::sync::OnceLock;

use turaco_core::simd;

use super::family::Family;
use super::slopes::{Slope, write_slopes};
use super::{Body, Link, Network, OutputScale};
use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, Node};

impl Network {
    /// Its family and size, in one line.
    pub fn describe(&self) -> String {
        self.body.describe()
    }

    /// The outputs in the user's units, whatever the rows' paths and ranges.
    pub fn predict(&self, graph: &Graph, inputs: &Rows) -> Rows {
        let mut buffers = Buffers::default();
        CompiledNetwork::new(self, graph).run(inputs.values(), inputs.width(), false, &mut buffers);
        Rows::from_values(buffers.outputs, self.outputs.len())
    }
}

thread_local! {
    /// Kept between calls, so that a single row does not pay for an allocation.
    static FEATURES: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// Memory that is kept from one call to the next.
#[derive(Default)]
pub(super) struct Buffers {
    by_feature: Vec<f64>,
    slopes: Vec<f64>,
    /// `[row][output]`
    pub outputs: Vec<f64>,
    /// `[row][output][input]`
    pub gradients: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct CompiledNetwork {
    features: Tape,
    /// Whether the features are the first inputs as they are.
    reads_inputs: bool,
    /// The features' derivatives, compiled when a gradient is first asked for.
    slopes: OnceLock<(Tape, Vec<Slope>)>,
    body: Body,
    scales: Vec<OutputScale>,
}

impl CompiledNetwork {
    pub fn new(network: &Network, graph: &Graph) -> Self {
        let (body, scales) = (network.body.clone(), network.outputs.clone());
        let reads_inputs = network.inputs.iter().zip(0..).all(|(&id, column)| graph.node(id) == Node::Input(column));
        Self { features: Tape::new(graph, &network.inputs), reads_inputs, slopes: OnceLock::new(), body, scales }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// Fills `buffers.outputs`, and `buffers.gradients` if asked.
    pub fn run(&self, rows: &[f64], width: usize, gradients: bool, buffers: &mut Buffers) {
        let (count, features, outputs) = (rows.len() / width, self.features.roots(), self.outputs());
        buffers.outputs.resize(count * outputs, 0.0);
        if !gradients {
            return self.values(rows, width, &mut buffers.outputs);
        }
        buffers.by_feature.resize(count * outputs * features, 0.0);
        self.with_features(rows, width, |own| self.body.gradients(own, &mut buffers.outputs, &mut buffers.by_feature));
        self.chain(rows, width, buffers);
        self.scale(&mut buffers.outputs);
    }

    /// The outputs alone, in the caller's memory.
    #[inline]
    pub fn values(&self, rows: &[f64], width: usize, outputs: &mut [f64]) {
        self.with_features(rows, width, |features| self.body.values(features, outputs));
        self.scale(outputs);
    }

    #[inline]
    fn with_features(&self, rows: &[f64], width: usize, job: impl FnOnce(&[f64])) {
        if self.reads_inputs && self.features.roots() == width {
            return job(rows);
        }
        let mut features = FEATURES.take();
        features.resize(rows.len() / width * self.features.roots(), 0.0);
        self.features.run_slice(rows, width, &mut features);
        job(&features);
        FEATURES.set(features);
    }

    fn scale(&self, values: &mut [f64]) {
        if self.scales.iter().all(|&scale| scale == OutputScale::linked(Link::Identity)) {
            return;
        }
        simd::dispatch(
            #[inline(always)]
            || match *self.scales {
                // Alone, an output's values lie side by side, and the loop becomes vector instructions.
                [scale] => {
                    for value in values {
                        *value = scale.apply(*value).0;
                    }
                }
                _ => {
                    for row in values.chunks_exact_mut(self.scales.len()) {
                        for (value, scale) in row.iter_mut().zip(&self.scales) {
                            *value = scale.apply(*value).0;
                        }
                    }
                }
            },
        );
    }

    /// From derivatives of the raw outputs by the features to those of the outputs by the inputs.
    fn chain(&self, rows: &[f64], width: usize, buffers: &mut Buffers) {
        let (tape, entries) = self.slopes.get_or_init(|| {
            let mut graph = Graph::default();
            let entries = write_slopes(&self.features, 0..width, &mut graph);
            (Tape::new(&graph, &entries.iter().map(|slope| slope.node).collect::<Vec<_>>()), entries)
        });
        let (count, features, outputs) = (rows.len() / width, self.features.roots(), self.outputs());
        buffers.slopes.resize(count * entries.len(), 0.0);
        tape.run_slice(rows, width, &mut buffers.slopes);
        buffers.gradients.clear();
        buffers.gradients.resize(count * outputs * width, 0.0);
        for (cell, gradient) in buffers.gradients.chunks_exact_mut(width).enumerate() {
            let factor = self.scales[cell % outputs].apply(buffers.outputs[cell]).1;
            let by_feature = &buffers.by_feature[cell * features..][..features];
            for (entry, slope) in entries.iter().zip(&buffers.slopes[cell / outputs * entries.len()..]) {
                gradient[entry.column] += factor * by_feature[entry.root] * slope;
            }
        }
    }
}
