//! The polynomials that each cell has a coefficient for.
//!
//! Each is a product of Chebyshev polynomials `T`, one for each axis. They come in blocks that fill a vector register:
//! on an axis of stride `m`, block `k` has `T(m k) T(r)` for each `r` below `m`. So a cell's value is a row of block
//! factors, times the cell's matrix of coefficients, times a column of lane factors that all blocks share.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use turaco_core::graph::{Binary, Graph, NodeId};

/// The counts of polynomials in a block that prediction is compiled for.
pub const BLOCK_WIDTHS: [usize; 2] = [4, 8];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// For each axis. Their product is one of [`BLOCK_WIDTHS`].
    pub strides: Vec<u8>,
    /// Each block's `k` on each axis. A block may repeat, to hold what rounding to `f32` took from its coefficients.
    pub blocks: Vec<Vec<u8>>,
}

/// Fills the next slot from earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    Product(u32, u32),
    /// `2 a b - c`
    Recurrence(u32, u32, u32),
}

/// How to compute products of Chebyshev polynomials, each once. Slot 0 holds 1, and the next hold the coordinates.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub axes: usize,
    pub steps: Vec<Factor>,
    known: FxHashMap<Factor, u32>,
}

impl Basis {
    pub fn width(&self) -> usize {
        self.strides.iter().fold(1usize, |width, &stride| width.saturating_mul(stride.into()))
    }

    /// Coefficients for each output of each cell.
    pub fn terms(&self) -> usize {
        self.blocks.len() * self.width()
    }

    /// Each lane's `r` on each axis.
    pub fn lanes(&self) -> Vec<Vec<u8>> {
        let digits = |mut lane: usize| {
            let digit = |&stride: &u8| {
                let digit = lane % usize::from(stride);
                lane /= usize::from(stride);
                digit as u8
            };
            self.strides.iter().map(digit).collect()
        };
        (0..self.width()).map(digits).collect()
    }

    /// The recipe, with the slots of the block factors and of the lane factors.
    pub fn recipe(&self) -> (Recipe, Vec<u32>, Vec<u32>) {
        let mut recipe = Recipe::new(self.strides.len());
        let lanes = self.lanes().iter().map(|degrees| recipe.product(degrees, &[])).collect();
        let blocks = self.blocks.iter().map(|degrees| recipe.product(degrees, &self.strides)).collect();
        (recipe, blocks, lanes)
    }
}

impl Recipe {
    pub fn new(axes: usize) -> Self {
        Self { axes, steps: Vec::new(), known: FxHashMap::default() }
    }

    pub fn slots(&self) -> usize {
        1 + self.axes + self.steps.len()
    }

    /// The slot of `Π T(stride × degree)`. Strides that are not given are 1.
    pub fn product(&mut self, degrees: &[u8], strides: &[u8]) -> u32 {
        let mut product = 0;
        for (axis, &degree) in degrees.iter().enumerate().filter(|(_, degree)| **degree > 0) {
            let unit = self.chebyshev(1 + axis as u32, strides.get(axis).copied().unwrap_or(1));
            let factor = self.chebyshev(unit, degree);
            product = if product == 0 { factor } else { self.slot(Factor::Product(product, factor)) };
        }
        product
    }

    /// Halving the degree keeps the chain of dependent steps short.
    fn chebyshev(&mut self, x: u32, degree: u8) -> u32 {
        match degree {
            0 => 0,
            1 => x,
            _ => {
                let [a, b, c] = [degree / 2, degree.div_ceil(2), degree % 2].map(|degree| self.chebyshev(x, degree));
                self.slot(Factor::Recurrence(a, b, c))
            }
        }
    }

    fn slot(&mut self, factor: Factor) -> u32 {
        let next = self.slots() as u32;
        *self.known.entry(factor).or_insert_with(|| {
            self.steps.push(factor);
            next
        })
    }

    /// Fills the slots after the coordinates, for `L` rows. Call it inside [`dispatch`](turaco_core::simd::dispatch).
    #[inline(always)]
    pub fn run<const L: usize>(&self, slots: &mut [[f64; L]]) {
        for (slot, step) in (1 + self.axes..).zip(&self.steps) {
            let (done, [value, ..]) = slots.split_at_mut(slot) else { return };
            match *step {
                Factor::Product(a, b) => {
                    let (a, b) = (done[a as usize], done[b as usize]);
                    *value = std::array::from_fn(|lane| a[lane] * b[lane]);
                }
                Factor::Recurrence(a, b, c) => {
                    let (a, b, c) = (done[a as usize], done[b as usize], done[c as usize]);
                    *value = std::array::from_fn(|lane| (a[lane] + a[lane]).mul_add(b[lane], -c[lane]));
                }
            }
        }
    }

    /// Given a value's derivative by each slot alone, adds to each what comes through the slots after it.
    pub(super) fn run_backward(&self, slots: &[f64], slopes: &mut [f64]) {
        for (index, step) in self.steps.iter().enumerate().rev() {
            let slope = slopes[1 + self.axes + index];
            let (a, b, slope) = match *step {
                Factor::Product(a, b) => (a as usize, b as usize, slope),
                Factor::Recurrence(a, b, c) => {
                    slopes[c as usize] -= slope;
                    (a as usize, b as usize, 2.0 * slope)
                }
            };
            slopes[a] += slope * slots[b];
            slopes[b] += slope * slots[a];
        }
    }

    /// Every slot as a node.
    pub fn write(&self, graph: &mut Graph, coordinates: &[NodeId]) -> Vec<NodeId> {
        let mut slots = [&[graph.number(1.0)], coordinates].concat();
        for step in &self.steps {
            let at = |slot: u32| slots[slot as usize];
            let node = match *step {
                Factor::Product(a, b) => graph.binary(Binary::Mul, at(a), at(b)),
                Factor::Recurrence(a, b, c) => {
                    let twice = graph.binary(Binary::Add, at(a), at(a));
                    let product = graph.binary(Binary::Mul, twice, at(b));
                    graph.binary(Binary::Sub, product, at(c))
                }
            };
            slots.push(node);
        }
        slots
    }
}
