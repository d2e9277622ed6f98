//! Products of Chebyshev polynomials, in which least squares is stable at any degree.

use rustc_hash::FxHashMap;
use turaco_core::graph::{Binary, Graph, NodeId};

/// Fills the next slot from earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Factor {
    Product(u32, u32),
    /// `2 a b - c`
    Recurrence(u32, u32, u32),
}

/// How to compute products of Chebyshev polynomials, each once. Slot 0 holds 1, and the next hold the coordinates.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub axes: usize,
    steps: Vec<Factor>,
    known: FxHashMap<Factor, u32>,
}

impl Recipe {
    pub fn new(axes: usize) -> Self {
        Self { axes, steps: Vec::new(), known: FxHashMap::default() }
    }

    pub fn slots(&self) -> usize {
        1 + self.axes + self.steps.len()
    }

    /// The slot of the product that has these degrees.
    pub fn product(&mut self, degrees: &[u8]) -> u32 {
        let mut product = 0;
        for (axis, &degree) in degrees.iter().enumerate().filter(|(_, degree)| **degree > 0) {
            let factor = self.chebyshev(1 + axis as u32, degree);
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

/// `[n][m]`: the coefficient of `u^m` in the Chebyshev polynomial `T_n(middle + scale * u)`, for `n` up to `degree`.
pub fn in_powers(degree: usize, middle: f64, scale: f64) -> Vec<Vec<f64>> {
    let mut rows = vec![vec![1.0], vec![middle, scale]];
    for n in 2..=degree {
        let at = |row: usize, m: usize| rows[row].get(m).copied().unwrap_or(0.0);
        let next = |m: usize| 2.0 * (middle * at(n - 1, m) + scale * at(n - 1, m.wrapping_sub(1))) - at(n - 2, m);
        rows.push((0..=n).map(next).collect());
    }
    rows
}
