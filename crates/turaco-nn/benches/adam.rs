//! Times one step of Adam: `adam INPUTS HIDDEN OUTPUTS BATCH STEPS` prints the seconds as JSON.

use std::hint::black_box;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use turaco_nn::wide::{Recipe, train};
use turaco_nn::{Data, Loss};

/// More than any batch, so that each step draws its rows.
const ROWS: usize = 1000;

fn main() {
    let numbers: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let [inputs, hidden, outputs, batch, steps] = numbers.try_into().unwrap_or([2, 512, 1, 128, 10_000]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut draw = |width: usize| (0..ROWS * width).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
    let data = Data { rows: ROWS, inputs: &draw(inputs), targets: &draw(outputs) };
    let recipe = Recipe { hidden, steps, batch, learning_rate: 5e-4, loss: Loss::Absolute };
    let time = |seed| {
        let start = Instant::now();
        black_box(train(data, &recipe, seed, &mut |_| true)).expect("the rate is small");
        start.elapsed().as_secs_f64() / steps as f64
    };
    println!("{{\"seconds\": {:e}}}", (0..5).map(time).fold(f64::INFINITY, f64::min));
}
