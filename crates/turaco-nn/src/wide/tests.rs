use super::*;
use turaco_core::simd::available;

/// Inputs, hidden units, outputs and rows, chosen to leave a remainder in every kind of tile.
const SHAPES: [[usize; 4]; 5] = [[2, 70, 1, 29], [0, 3, 1, 2], [1, 1, 2, 1], [10, 65, 7, 101], [4, 9, 70, 5]];

fn numbers(count: usize, seed: u64) -> Vec<f64> {
    let mut random = Generator::seed_from_u64(seed);
    (0..count).map(|_| f64::from(random.random_range(-1.0f32..1.0))).collect()
}

fn parameters(mlp: &mut Mlp) -> impl Iterator<Item = &mut f64> {
    mlp.layers.iter_mut().flat_map(|layer| layer.weights.iter_mut().chain(&mut layer.biases))
}

fn mean_loss(mlp: &Mlp, data: Data, loss: Loss) -> f64 {
    let mut outputs = vec![0.0; data.targets.len()];
    mlp.predict(data.inputs, &mut outputs);
    let power = if loss == Loss::Absolute { 1 } else { 2 };
    outputs.iter().zip(data.targets).map(|(y, t)| (y - t).abs().powi(power)).sum::<f64>() / outputs.len() as f64
}

fn differences(mlp: &Mlp, data: Data, loss: Loss) -> Vec<f64> {
    let mut mlp = mlp.clone();
    let mut moved = |index: usize, step: f64| {
        *parameters(&mut mlp).nth(index).unwrap() += step;
        let value = mean_loss(&mlp, data, loss);
        *parameters(&mut mlp).nth(index).unwrap() -= step;
        value
    };
    let count = data.input_width() + 1 + data.target_width();
    let hidden = SHAPES.iter().find(|shape| shape[0] == data.input_width()).unwrap()[1];
    (0..count * hidden + data.target_width()).map(|index| (moved(index, 1e-7) - moved(index, -1e-7)) / 2e-7).collect()
}

/// Takes steps on all rows, and gives the last loss and gradient, the weights, and whether any number is subnormal.
struct Steps<'a>(&'a Mlp, Data<'a>, Loss, usize);

impl WithSimd for Steps<'_> {
    type Output = (f32, Mlp, Mlp, bool);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self(mlp, data, loss, steps) = self;
        let (mut network, mut batch) = (Network::<S, 2>::new(simd, mlp), Batch::new(data, data.rows));
        batch.gather(data, &(0..data.rows as u32).collect::<Vec<_>>());
        let mut value = 0.0;
        for _ in 0..steps {
            value = network.step(&batch, loss, 1e-2);
        }
        (value, network.gradient(), network.to_mlp(), network.has_subnormals())
    }
}

#[test]
fn gradients_match_differences() {
    for [inputs, hidden, outputs, rows] in SHAPES {
        let data = Data { rows, inputs: &numbers(rows * inputs, 1), targets: &numbers(rows * outputs, 2) };
        let mlp = initial(data, hidden, &mut Generator::seed_from_u64(3));
        for loss in [Loss::Absolute, Loss::Squared] {
            let expected = differences(&mlp, data, loss);
            for arch in available() {
                let (value, mut gradient, ..) = arch.dispatch(Steps(&mlp, data, loss, 1));
                assert!((f64::from(value) - mean_loss(&mlp, data, loss)).abs() < 1e-5);
                for (found, expected) in parameters(&mut gradient).zip(&expected) {
                    assert!((*found - expected).abs() < 1e-5, "{found} for {expected} with {loss:?} on {arch:?}");
                }
            }
        }
    }
}

#[test]
fn training_matches_adam_as_published() {
    for [inputs, hidden, outputs, rows] in SHAPES {
        let data = Data { rows, inputs: &numbers(rows * inputs, 4), targets: &numbers(rows * outputs, 5) };
        let recipe = Recipe { hidden, steps: 4, batch: 128, learning_rate: 1e-3, loss: Loss::Squared };
        let mut plain = initial(data, hidden, &mut Generator::seed_from_u64(6));
        let mut moments = vec![(0.0, 0.0); parameters(&mut plain).count()];
        for step in 1..=4 {
            let gradient = differences(&plain, data, recipe.loss);
            for ((weight, (mean, square)), slope) in parameters(&mut plain).zip(&mut moments).zip(gradient) {
                (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.999 * *square + 0.001 * slope * slope);
                let (mean, square) = (*mean / (1.0 - 0.9f64.powi(step)), *square / (1.0 - 0.999f64.powi(step)));
                *weight -= 1e-3 * mean / (square.sqrt() + 1e-8);
            }
        }
        for arch in available() {
            let mut trained = arch.dispatch(Job { data, recipe: &recipe, seed: 6, progress: &mut |_| true }).unwrap();
            for (found, expected) in parameters(&mut trained).zip(parameters(&mut plain)) {
                assert!((*found - *expected).abs() < 2e-5, "{found} for {expected} on {arch:?}");
            }
        }
    }
}

#[test]
fn moments_of_dead_units_stay_normal() {
    let data = Data { rows: 2, inputs: &[0.5, 1.0], targets: &[-3.0, -3.0] };
    let layers = vec![Layer { weights: vec![0.1], biases: vec![0.0] }, Layer { weights: vec![1.0], biases: vec![0.0] }];
    let mlp = Mlp { activation: Activation::Relu, layers };
    for steps in [900, 100_000] {
        let (_, gradient, _, subnormal) = Arch::new().dispatch(Steps(&mlp, data, Loss::Absolute, steps));
        assert_eq!(gradient.layers[0].weights, [0.0]);
        assert!(!subnormal);
    }
}

#[test]
fn training_stops_when_told_to_or_when_it_diverges() {
    let data = Data { rows: 20, inputs: &numbers(40, 7), targets: &numbers(20, 8) };
    for loss in [Loss::Absolute, Loss::Squared] {
        let recipe = Recipe { hidden: 64, steps: usize::MAX, batch: 8, learning_rate: 1e30, loss };
        assert_eq!(train(data, &recipe, 0, &mut |_| false), Err(Stop::Cancelled));
        assert_eq!(train(data, &Recipe { steps: 100, ..recipe }, 0, &mut |_| true), Err(Stop::Diverged));
    }
}
