//! Points of the unit cube, which quantiles turn into inputs.

use rand::RngExt;

use turaco_core::random::{self, Generator};

/// How drawn rows are spread. Either way, each row by itself follows the distribution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Design {
    /// Independent rows, as in the paper.
    #[default]
    Random,
    /// A scrambled Sobol sequence, which leaves smaller gaps.
    SpaceFilling,
}

/// The length of one Sobol sequence; an independent one follows it.
const SEQUENCE: usize = 1 << 16;
/// The spacing of the sequence's coordinates, which are single precision.
const GRAIN: f64 = 1.0 / (1u32 << 23) as f64;

pub(super) struct Points {
    design: Design,
    generator: Generator,
    scramble: u32,
}

impl Points {
    pub fn new(design: Design, seed: u64) -> Self {
        let mut generator = random::generator(seed, "points");
        Self { design, scramble: generator.random(), generator }
    }

    /// Writes the coordinates of point `index`, from dimension `first` on. Ask for each coordinate only once.
    pub fn fill(&mut self, index: usize, first: usize, levels: &mut [f64]) {
        let mut four = [0.0; 4];
        for (dimension, level) in (first..).zip(levels) {
            *level = self.generator.random();
            if self.design == Design::SpaceFilling {
                if dimension == first || dimension % 4 == 0 {
                    four = self.sobol(index, dimension as u32 / 4);
                }
                *level = f64::from(four[dimension % 4]) + *level * GRAIN;
            }
        }
    }

    fn sobol(&self, index: usize, set: u32) -> [f32; 4] {
        let sets = sobol_burley::NUM_DIMENSION_SETS_4D;
        let sequence = (index / SEQUENCE) as u32 ^ ((set / sets) << 20);
        sobol_burley::sample_4d((index % SEQUENCE) as u32, set % sets, self.scramble.wrapping_add(sequence))
    }
}
