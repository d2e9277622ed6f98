//! Seeds that follow from what they are for, so that no result depends on the order of threads.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A generator whose stream is the same on every platform.
pub type Generator = Xoshiro256PlusPlus;

/// An independent seed for one purpose, such as `"test rows"` or a path's name.
pub fn derive(seed: u64, purpose: &str) -> u64 {
    purpose.bytes().fold(mix(seed), |state, byte| mix(state ^ u64::from(byte)))
}

/// A generator whose stream depends on the seed and the purpose alone.
pub fn generator(seed: u64, purpose: &str) -> Generator {
    Generator::seed_from_u64(derive(seed, purpose))
}

/// A standard normal number, by Box and Muller's method.
pub fn normal(generator: &mut Generator) -> f64 {
    let [radius, turn]: [f64; 2] = [generator.random(), generator.random()];
    (-2.0 * libm::log(1.0 - radius)).sqrt() * libm::cos(std::f64::consts::TAU * turn)
}

fn mix(state: u64) -> u64 {
    rand::Rng::next_u64(&mut rand_xoshiro::SplitMix64::seed_from_u64(state))
}
