//! Adam, run in the eigenvectors of each layer's gradients (the method known as SOAP).
//!
//! Plain Adam scales each weight alone, and crawls along the narrow valleys of a regression. Rotating each layer so
//! that its gradients are uncorrelated removes most of that, at a cost that does not grow with the rows.

use faer::{Mat, MatRef};

use super::pass::{Block, Pass};
use crate::linalg::{add_product, eigenvectors};
use crate::training::{Batches, Generator};
use crate::{Data, Layer, Loss, Mlp};

const MEAN_DECAY: f64 = 0.95;
const SQUARE_DECAY: f64 = 0.98;
/// Steps between two searches for eigenvectors, and how much of the earlier gradients each search leaves in play.
const ROTATION_INTERVAL: usize = 25;
const COVARIANCE_DECAY: f64 = 0.5;
const EPSILON: f64 = 1e-12;
/// Keeps the moments of an idle weight from decaying into subnormal numbers.
const MOMENT_FLOOR: f64 = 1e-100;
/// A side of a layer that is longer than this is not rotated: its eigenvectors would cost more than they save.
const LONGEST_ROTATED: usize = 160;

/// One side of a layer's matrix: the running product of its gradients, and that product's eigenvectors.
struct Side {
    covariance: Mat<f64>,
    basis: Mat<f64>,
}

struct Moments {
    /// For the rows and for the columns.
    sides: [Option<Side>; 2],
    mean: Mat<f64>,
    /// In the rotated coordinates.
    square: Mat<f64>,
}

pub(super) struct Adam<'a> {
    net: &'a mut Mlp,
    data: Data<'a>,
    batches: Batches,
    loss: Loss,
    layers: Vec<Moments>,
    steps: usize,
    pass: Pass,
}

impl<'a> Adam<'a> {
    pub fn new(net: &'a mut Mlp, data: Data<'a>, batch: usize, loss: Loss, random: &mut Generator) -> Self {
        let side = |n: usize| {
            (n <= LONGEST_ROTATED).then(|| Side { covariance: Mat::zeros(n, n), basis: Mat::identity(n, n) })
        };
        let moments = |pair: &[usize]| {
            let zeros = Mat::zeros(pair[0] + 1, pair[1]);
            Moments { sides: [side(pair[0] + 1), side(pair[1])], mean: zeros.clone(), square: zeros }
        };
        let (layers, batches) =
            (net.widths().windows(2).map(moments).collect(), Batches::new(data.rows, batch, random));
        Self { net, data, batches, loss, layers, steps: 0, pass: Pass::default() }
    }

    /// Returns the batch's mean absolute miss from before the step.
    pub fn step(&mut self, rate: f64) -> f64 {
        let rows = self.batches.deal();
        let share = 1.0 / (rows.len() * self.data.target_width()) as f64;
        let (mut gradient, mut error) = (vec![0.0; self.net.parameter_count()], 0.0);
        for block in Block::split(self.data, rows) {
            let misses = self.pass.forward(self.net, &block).iter().zip(&block.targets).map(|(y, target)| y - target);
            let slope = |miss: f64| if self.loss == Loss::Absolute { share.copysign(miss) } else { share * miss };
            let slopes: Vec<f64> = misses.inspect(|miss| error += share * miss.abs()).map(slope).collect();
            self.pass.backward(self.net, &slopes);
            self.pass.add_gradient(self.net, &mut gradient);
        }
        self.steps += 1;
        for (layer, moments) in self.layers.iter_mut().enumerate() {
            let (span, (inputs, units)) = (self.net.span(layer), moments.mean.shape());
            let gradient = MatRef::from_column_major_slice(&gradient[span], inputs, units);
            moments.update(&mut self.net.layers[layer], gradient, self.steps, rate);
        }
        error
    }
}

impl Moments {
    fn update(&mut self, layer: &mut Layer, gradient: MatRef<'_, f64>, step: usize, rate: f64) {
        for (side, gradient) in self.sides.iter_mut().zip([gradient, gradient.transpose()]) {
            let Some(side) = side else { continue };
            add_product(side.covariance.as_mut(), 1.0, gradient, gradient.transpose());
            if step == 1 || step.is_multiple_of(ROTATION_INTERVAL) {
                side.basis = eigenvectors(side.covariance.as_ref()).unwrap_or_else(|| side.basis.clone());
                side.covariance *= faer::Scale(COVARIANCE_DECAY);
            }
        }
        faer::zip!(&mut self.mean, gradient).for_each(|faer::unzip!(mean, slope)| {
            *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * *slope + MOMENT_FLOOR;
        });
        let (rotated, mut direction) = (self.rotate(gradient, false), self.rotate(self.mean.as_ref(), false));
        let rate = rate * (1.0 - SQUARE_DECAY.powf(step as f64)).sqrt() / (1.0 - MEAN_DECAY.powf(step as f64));
        faer::zip!(&mut direction, &mut self.square, &rotated).for_each(|faer::unzip!(direction, square, slope)| {
            *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * *slope * *slope + MOMENT_FLOOR;
            *direction *= rate / (square.sqrt() + EPSILON);
        });
        let steps = self.rotate(direction.as_ref(), true);
        layer.add((0..steps.ncols()).flat_map(|unit| steps.col_as_slice(unit)).map(|step| -step));
    }

    /// Into the eigenvectors' coordinates, or back out of them.
    fn rotate(&self, matrix: MatRef<'_, f64>, back: bool) -> Mat<f64> {
        let [left, right] = self
            .sides
            .each_ref()
            .map(|side| side.as_ref().map(|side| if back { side.basis.transpose() } else { side.basis.as_ref() }));
        let half = left.map_or_else(|| matrix.to_owned(), |left| product(left.transpose(), matrix));
        right.map(|right| product(half.as_ref(), right)).unwrap_or(half)
    }
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    add_product(product.as_mut(), 1.0, left, right);
    product
}
