//! One step of Adam, with hidden units across the lanes and no allocation.
//!
//! The hidden layer is cut into panels of `V` vectors. All that belongs to a panel lies together, so a product works
//! from the nearest cache, and the batch goes through in chunks whose activations are still there for the way back.

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

use crate::product::{Factors, multiply};
use crate::{Activation, Data, Layer, Loss, Mlp};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Added to both moments at each step. Those of a dead unit would otherwise decay into subnormal numbers, which some
/// processors take a hundred times longer over. It is far too small to move a weight.
const MOMENT_FLOOR: f32 = 1e-30;

/// One number for each unit of a panel.
type Row<S, const V: usize> = [<S as Simd>::f32s; V];

/// The rows of one step. Each row of inputs ends in a one, which stands for the bias.
pub(super) struct Batch {
    inputs: Vec<f32>,
    targets: Vec<f32>,
}

impl Batch {
    pub fn new(data: Data, rows: usize) -> Self {
        Self { inputs: vec![1.0; rows * (data.input_width() + 1)], targets: vec![0.0; rows * data.target_width()] }
    }

    #[inline(always)]
    pub fn gather(&mut self, data: Data, rows: &[u32]) {
        let (inputs, targets) = (data.input_width(), data.target_width());
        for (to, stride, from, width) in
            [(&mut self.inputs, inputs + 1, data.inputs, inputs), (&mut self.targets, targets, data.targets, targets)]
        {
            for (to, &row) in to.chunks_exact_mut(stride).zip(rows) {
                for (to, &from) in to.iter_mut().zip(&from[row as usize * width..][..width]) {
                    *to = from as f32;
                }
            }
        }
    }
}

pub(super) struct Network<S: Simd, const V: usize> {
    simd: S,
    inputs: usize,
    hidden: usize,
    outputs: usize,
    /// For each panel a row for each input, the biases, and a row for each output. The output biases come last.
    weights: Vec<Row<S, V>>,
    gradients: Vec<Row<S, V>>,
    means: Vec<Row<S, V>>,
    squares: Vec<Row<S, V>>,
    /// The decay rates to the power of the steps taken.
    decayed: (f64, f64),
    /// Rows of the batch that go through at a time.
    chunk: usize,
    /// For each panel a row for each row of the chunk. On the way back they become the loss's slopes.
    activations: Vec<Row<S, V>>,
    /// For each row of the chunk, the outputs and then the loss's slopes in them.
    errors: Vec<f32>,
}

impl<S: Simd, const V: usize> Network<S, V> {
    const PANEL: usize = V * S::F32_LANES;

    #[inline(always)]
    pub fn new(simd: S, mlp: &Mlp) -> Self {
        let (inputs, hidden, outputs) = (mlp.inputs(), mlp.layers[0].outputs(), mlp.outputs());
        let (panels, zero) = (hidden.div_ceil(Self::PANEL), [simd.splat_f32s(0.0); V]);
        let zeros = vec![zero; panels * (inputs + 1 + outputs) + outputs.div_ceil(Self::PANEL)];
        // Few weights leave room in the nearest cache for a short chunk. Many are worth loading less often.
        let chunk = if inputs + outputs < 8 { 12 } else { 48 };
        let mut network = Self {
            simd,
            inputs,
            hidden,
            outputs,
            weights: zeros.clone(),
            gradients: zeros.clone(),
            means: zeros.clone(),
            squares: zeros,
            decayed: (1.0, 1.0),
            chunk,
            activations: vec![zero; panels * chunk],
            errors: vec![0.0; chunk * outputs],
        };
        // The units that pad the last panel never fire.
        for unit in hidden..panels * Self::PANEL {
            let place = network.place(inputs, unit);
            flat_mut::<S, V>(&mut network.weights)[place] = -1.0;
        }
        for (layer, places) in mlp.layers.iter().zip(network.places()) {
            for (&value, place) in layer.weights.iter().chain(&layer.biases).zip(places.concat()) {
                flat_mut::<S, V>(&mut network.weights)[place] = value as f32;
            }
        }
        network
    }

    pub fn to_mlp(&self) -> Mlp {
        self.unpack(&self.weights)
    }

    /// The last step's gradient, in the shape of a network.
    #[cfg(test)]
    pub fn gradient(&self) -> Mlp {
        self.unpack(&self.gradients)
    }

    fn unpack(&self, rows: &[Row<S, V>]) -> Mlp {
        let values: &[f32] = cast_slice(rows.as_flattened());
        let layers = self.places().map(|places| {
            let [weights, biases] = places.map(|places| places.iter().map(|&place| values[place].into()).collect());
            Layer { weights, biases }
        });
        Mlp { activation: Activation::Relu, layers: layers.into() }
    }

    /// Where each layer's weights and biases lie.
    fn places(&self) -> [[Vec<usize>; 2]; 2] {
        let units = || 0..self.hidden;
        let first = units().flat_map(|unit| (0..self.inputs).map(move |input| self.place(input, unit)));
        let last = (self.inputs + 1..self.height()).flat_map(|row| units().map(move |unit| self.place(row, unit)));
        let end = self.panels() * self.height() * Self::PANEL;
        [
            [first.collect(), units().map(|unit| self.place(self.inputs, unit)).collect()],
            [last.collect(), (end..end + self.outputs).collect()],
        ]
    }

    fn place(&self, row: usize, unit: usize) -> usize {
        (unit / Self::PANEL * self.height() + row) * Self::PANEL + unit % Self::PANEL
    }

    /// Rows in a panel.
    #[inline(always)]
    fn height(&self) -> usize {
        self.inputs + 1 + self.outputs
    }

    #[inline(always)]
    fn panels(&self) -> usize {
        self.hidden.div_ceil(Self::PANEL)
    }

    /// Returns the batch's loss from before the step.
    #[inline(always)]
    pub fn step(&mut self, batch: &Batch, loss: Loss, learning_rate: f64) -> f32 {
        let (height, panels, share) = (self.height(), self.panels(), 1.0 / batch.targets.len() as f32);
        let update = self.next_update(learning_rate);
        let chunks = batch.inputs.chunks(self.chunk * (self.inputs + 1));
        let (last, mut total) = (chunks.len() - 1, 0.0);
        flat_mut::<S, V>(&mut self.gradients[panels * height..]).fill(0.0);
        for (index, (inputs, targets)) in chunks.zip(batch.targets.chunks(self.chunk * self.outputs)).enumerate() {
            let rows = targets.len() / self.outputs;
            self.activate(inputs, rows);
            self.sum_outputs(rows);
            total += self.compare(targets, loss, share);
            for panel in 0..panels {
                self.propagate(panel, inputs, rows, index == 0);
                if index == last {
                    self.apply(update, panel * height..(panel + 1) * height);
                }
            }
        }
        self.apply(update, panels * height..self.weights.len());
        total * share
    }

    #[inline(always)]
    fn activate(&mut self, inputs: &[f32], rows: usize) {
        let (simd, width, height) = (self.simd, self.inputs, self.height());
        for (weights, activations) in self.weights.chunks(height).zip(self.activations.chunks_mut(self.chunk)) {
            let biases = weights[width];
            multiply(
                simd,
                Factors::rows(inputs, width + 1),
                &weights[..width],
                &mut activations[..rows],
                |_, _| biases,
                #[inline(always)]
                |sum, _| simd.max_f32s(sum, simd.splat_f32s(0.0)),
            );
        }
    }

    /// Leaves the outputs, without their biases, in `errors`.
    #[inline(always)]
    fn sum_outputs(&mut self, rows: usize) {
        let mut output = 0;
        while output < self.outputs {
            output += match (self.outputs - output, V) {
                (4.., 4) => self.sum_columns::<4>(output, rows),
                (2.., _) => self.sum_columns::<2>(output, rows),
                _ => self.sum_columns::<1>(output, rows),
            };
        }
    }

    /// Sums `C` outputs at each row, and returns `C`.
    #[inline(always)]
    fn sum_columns<const C: usize>(&mut self, output: usize, rows: usize) -> usize {
        // A chunk is a whole number of tiles, so the last tile may run on into rows that are not in use.
        const R: usize = 4;
        let (simd, height) = (self.simd, self.height());
        for row in (0..rows).step_by(R) {
            let mut sums = [[simd.splat_f32s(0.0); C]; R];
            for (weights, activations) in self.weights.chunks(height).zip(self.activations.chunks(self.chunk)) {
                let (weights, activations) = (&weights[self.inputs + 1 + output..][..C], &activations[row..][..R]);
                for v in 0..V {
                    for r in 0..R {
                        for c in 0..C {
                            sums[r][c] = simd.mul_add_e_f32s(activations[r][v], weights[c][v], sums[r][c]);
                        }
                    }
                }
            }
            for (r, sums) in sums.into_iter().enumerate() {
                let errors = &mut self.errors[(row + r) * self.outputs + output..][..C];
                for c in 0..C {
                    errors[c] = simd.reduce_sum_f32s(sums[c]);
                }
            }
        }
        C
    }

    /// Turns the outputs into the loss's slopes, and returns the summed loss.
    #[inline(always)]
    fn compare(&mut self, targets: &[f32], loss: Loss, share: f32) -> f32 {
        let end = self.panels() * self.height();
        let biases = &flat_mut::<S, V>(&mut self.weights[end..])[..self.outputs];
        let gradients = &mut flat_mut::<S, V>(&mut self.gradients[end..])[..self.outputs];
        let mut total = 0.0;
        for (errors, targets) in self.errors.chunks_exact_mut(self.outputs).zip(targets.chunks_exact(self.outputs)) {
            for output in 0..self.outputs {
                let miss = errors[output] + biases[output] - targets[output];
                let (value, slope) = match loss {
                    Loss::Absolute => (miss.abs(), if miss == 0.0 { 0.0 } else { share.copysign(miss) }),
                    Loss::Squared => (miss * miss, 2.0 * share * miss),
                };
                total += value;
                errors[output] = slope;
                gradients[output] += slope;
            }
        }
        total
    }

    /// Adds a chunk's part to one panel's gradients. The first chunk of a batch writes over the old ones.
    #[inline(always)]
    fn propagate(&mut self, panel: usize, inputs: &[f32], rows: usize, first: bool) {
        let (simd, width, height) = (self.simd, self.inputs + 1, self.height());
        let (incoming, outgoing) = self.gradients[panel * height..][..height].split_at_mut(width);
        let (activations, zero) = (&mut self.activations[panel * self.chunk..][..rows], simd.splat_f32s(0.0));
        let start = |_, old: &Row<S, V>| if first { [zero; V] } else { *old };
        multiply(simd, Factors::columns(&self.errors, self.outputs), activations, outgoing, start, |sum, _| sum);
        multiply(
            simd,
            Factors::rows(&self.errors, self.outputs),
            &self.weights[panel * height + width..][..self.outputs],
            activations,
            |_, _| [zero; V],
            #[inline(always)]
            |slope, activation| simd.select_f32s(simd.greater_than_f32s(activation, zero), slope, zero),
        );
        multiply(simd, Factors::columns(inputs, width), activations, incoming, start, |sum, _| sum);
    }

    /// Folds the corrections for the moments' start at zero into the two constants of the update.
    #[inline(always)]
    fn next_update(&mut self, learning_rate: f64) -> Update {
        let decay = |power: f64, rate: f32| if power < 1e-20 { 0.0 } else { power * f64::from(rate) };
        self.decayed = (decay(self.decayed.0, MEAN_DECAY), decay(self.decayed.1, SQUARE_DECAY));
        let root = (1.0 - self.decayed.1).sqrt();
        Update { rate: (learning_rate * root / (1.0 - self.decayed.0)) as f32, epsilon: EPSILON * root as f32 }
    }

    #[inline(always)]
    fn apply(&mut self, update: Update, rows: std::ops::Range<usize>) {
        let simd = self.simd;
        let [floor, mean_decay, mean_gain, square_decay, square_gain, epsilon, rate] = [
            simd.splat_f32s(MOMENT_FLOOR),
            simd.splat_f32s(MEAN_DECAY),
            simd.splat_f32s(1.0 - MEAN_DECAY),
            simd.splat_f32s(SQUARE_DECAY),
            simd.splat_f32s(1.0 - SQUARE_DECAY),
            simd.splat_f32s(update.epsilon),
            simd.splat_f32s(-update.rate),
        ];
        let [weights, gradients, means, squares] =
            [&mut self.weights, &mut self.gradients, &mut self.means, &mut self.squares]
                .map(|all| all[rows.clone()].as_flattened_mut());
        for (((weight, &mut gradient), mean), square) in weights.iter_mut().zip(gradients).zip(means).zip(squares) {
            *mean = simd.mul_add_e_f32s(mean_gain, gradient, simd.mul_add_e_f32s(mean_decay, *mean, floor));
            let kept = simd.mul_add_e_f32s(square_decay, *square, floor);
            *square = simd.mul_add_e_f32s(simd.mul_f32s(square_gain, gradient), gradient, kept);
            let direction = simd.div_f32s(*mean, simd.add_f32s(simd.sqrt_f32s(*square), epsilon));
            *weight = simd.mul_add_e_f32s(rate, direction, *weight);
        }
    }

    #[cfg(test)]
    pub fn has_subnormals(&self) -> bool {
        let all = [&self.weights, &self.means, &self.squares].map(|rows| cast_slice::<_, f32>(rows.as_flattened()));
        all.concat().iter().any(|value| value.is_subnormal())
    }
}

#[derive(Clone, Copy)]
struct Update {
    rate: f32,
    epsilon: f32,
}

#[inline(always)]
fn flat_mut<S: Simd, const V: usize>(rows: &mut [Row<S, V>]) -> &mut [f32] {
    cast_slice_mut(rows.as_flattened_mut())
}
