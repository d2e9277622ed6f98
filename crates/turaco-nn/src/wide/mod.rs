//! The paper's network: one hidden layer of ReLU units, trained by Adam in single precision.

mod step;
#[cfg(test)]
mod tests;

use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use step::{Batch, Network};

use crate::training::{Batches, Generator};
use crate::{Activation, Data, Layer, Loss, Mlp, Progress, Stop};

/// Multiplications between two reports of progress: a few milliseconds of work.
const REPORT_WORK: usize = 1 << 26;

/// Every count is at least one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub hidden: usize,
    pub steps: usize,
    pub batch: usize,
    pub learning_rate: f64,
    pub loss: Loss,
}

/// Trains from random weights. A seed gives the same network on every run on one kind of processor.
pub fn train(data: Data, recipe: &Recipe, seed: u64, progress: Progress) -> Result<Mlp, Stop> {
    Arch::new().dispatch(Job { data, recipe, seed, progress })
}

/// Uniform within one over the root of each layer's inputs, as PyTorch starts a layer.
fn initial(data: Data, hidden: usize, random: &mut Generator) -> Mlp {
    let layers = [(data.input_width(), hidden), (hidden, data.target_width())].map(|(inputs, outputs)| {
        let reach = 1.0 / (inputs.max(1) as f32).sqrt();
        let mut draw = |count: usize| (0..count).map(|_| f64::from(random.random_range(-reach..reach))).collect();
        Layer { weights: draw(inputs * outputs), biases: draw(outputs) }
    });
    Mlp { activation: Activation::Relu, layers: layers.into() }
}

struct Job<'a, 'b> {
    data: Data<'a>,
    recipe: &'a Recipe,
    seed: u64,
    progress: Progress<'b>,
}

impl WithSimd for Job<'_, '_> {
    type Output = Result<Mlp, Stop>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        // A tile is six rows of this many vectors, and must fit in the registers beside its operands.
        if S::REGISTER_COUNT >= 32 || S::IS_SCALAR { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Job<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) -> Result<Mlp, Stop> {
        let (data, recipe, mut random) = (self.data, self.recipe, Generator::seed_from_u64(self.seed));
        let mut network = Network::<S, V>::new(simd, &initial(data, recipe.hidden, &mut random));
        let mut batches = Batches::new(data.rows, recipe.batch, &mut random);
        let mut batch = Batch::new(data, batches.size());
        let work = (batches.size() + 8) * (recipe.hidden + 64) * (data.input_width() + data.target_width());
        let interval = REPORT_WORK.div_ceil(work);
        for step in 0..recipe.steps {
            if step == 0 || !batches.is_whole() {
                batch.gather(data, batches.deal());
            }
            if !network.step(&batch, recipe.loss, recipe.learning_rate).is_finite() {
                return Err(Stop::Diverged);
            }
            if step % interval == 0 && !(self.progress)(step as f64 / recipe.steps as f64) {
                return Err(Stop::Cancelled);
            }
        }
        data.accept(network.to_mlp())
    }
}
