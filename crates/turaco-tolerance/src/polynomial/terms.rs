//! A sparse set of products of Chebyshev polynomials, and how it grows toward the terms that matter.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;
use turaco_core::Rows;
use turaco_core::graph::{Binary, Graph, NodeId};
use turaco_core::simd::dispatch;
use turaco_nn::linalg::Matrix;

use super::chebyshev::Recipe;

/// Beyond this, rounding in a sum of powers would be as large as the terms that it adds.
const HIGHEST_DEGREE: u8 = 47;
/// A term that has not been fitted is expected to matter this much less than those one degree below it.
const DECAY: f64 = 0.3;
/// Symmetry makes some coefficients zero while higher ones are not, so a term counts for at least this share of what
/// was expected of it.
const BENEFIT_OF_DOUBT: f64 = 0.01;

/// A term's degree on each axis.
pub type Degrees = Vec<u8>;

/// With each term come all that are lower on some axis, and they come before it.
#[derive(Clone, Debug)]
pub struct Terms {
    pub degrees: Vec<Degrees>,
    recipe: Recipe,
    slots: Vec<u32>,
}

pub fn total(degrees: &[u8]) -> usize {
    degrees.iter().map(|&degree| usize::from(degree)).sum()
}

/// The terms that are one degree lower on one axis.
fn lower(degrees: &[u8]) -> impl Iterator<Item = Degrees> {
    (0..degrees.len()).filter(|&axis| degrees[axis] > 0).map(|axis| moved(degrees, axis, degrees[axis] - 1))
}

pub fn moved(degrees: &[u8], axis: usize, degree: u8) -> Degrees {
    let mut moved = degrees.to_vec();
    moved[axis] = degree;
    moved
}

impl Terms {
    pub fn new(degrees: impl IntoIterator<Item = Degrees>) -> Self {
        let sorted: BTreeSet<_> = degrees.into_iter().map(|degrees| (total(&degrees), degrees)).collect();
        let degrees: Vec<Degrees> = sorted.into_iter().map(|(_, degrees)| degrees).collect();
        let mut recipe = Recipe::new(degrees[0].len());
        Self { slots: degrees.iter().map(|degrees| recipe.product(degrees)).collect(), recipe, degrees }
    }

    /// All terms of up to a total degree, in the axes that are free.
    pub fn up_to(degree: usize, free: &[bool]) -> Self {
        let mut degrees = vec![vec![0; free.len()]];
        for axis in (0..free.len()).filter(|&axis| free[axis]) {
            let raised =
                |base: &Degrees| (0..=degree - total(base)).map(|own| moved(base, axis, own as u8)).collect::<Vec<_>>();
            degrees = degrees.iter().flat_map(raised).collect();
        }
        Self::new(degrees)
    }

    pub fn count(&self) -> usize {
        self.degrees.len()
    }

    pub fn axes(&self) -> usize {
        self.recipe.axes
    }

    /// Each term's value at some points of `[-1, 1]`, with a column for each point.
    pub fn matrix(&self, points: &Rows) -> Matrix {
        const LANES: usize = 8;
        let (mut matrix, mut slots) =
            (Matrix::zeros(self.count(), points.len()), vec![[1.0; LANES]; self.recipe.slots()]);
        for first in (0..points.len()).step_by(LANES) {
            let group = first..points.len().min(first + LANES);
            for (lane, point) in group.clone().enumerate() {
                points.row(point).iter().zip(&mut slots[1..]).for_each(|(&x, slot)| slot[lane] = x);
            }
            dispatch(
                #[inline(always)]
                || self.recipe.run(&mut slots),
            );
            for (lane, point) in group.enumerate() {
                let column = matrix.col_as_slice_mut(point).iter_mut().zip(&self.slots);
                column.for_each(|(cell, &slot)| *cell = slots[slot as usize][lane]);
            }
        }
        matrix
    }

    /// For each term, about the sum of the sizes of its coefficients as powers, to which its rounding is proportional.
    pub fn growth(&self) -> Vec<f64> {
        let of_degree =
            |&degree: &u8| (0.5 * libm::pow(1.0 + std::f64::consts::SQRT_2, degree.into())).round().max(1.0);
        self.degrees.iter().map(|degrees| degrees.iter().map(of_degree).product()).collect()
    }

    /// The polynomial with these coefficients, as a node.
    pub fn write(&self, graph: &mut Graph, coordinates: &[NodeId], coefficients: &[f64]) -> NodeId {
        let (slots, constant) = (self.recipe.write(graph, coordinates), graph.number(coefficients[0]));
        self.slots.iter().zip(coefficients).skip(1).fold(constant, |sum, (&slot, &coefficient)| {
            let coefficient = graph.number(coefficient);
            let term = graph.binary(Binary::Mul, coefficient, slots[slot as usize]);
            graph.binary(Binary::Add, sum, term)
        })
    }

    /// `count` terms from the most important down, given the size of each one's coefficient here. Where those run out
    /// or are small, it goes on into terms that were not fitted. Any start of the list makes a set of terms.
    pub fn ranked(&self, sizes: &[f64], count: usize, explore: bool) -> Vec<Degrees> {
        let mut known: FxHashMap<Degrees, f64> = self.degrees.iter().cloned().zip(sizes.iter().copied()).collect();
        // A term is needed as soon as one above it is.
        for degrees in self.degrees.iter().rev() {
            let size = known[degrees];
            lower(degrees).for_each(|below| _ = known.entry(below).and_modify(|own| *own = own.max(size)));
        }
        let (mut ranked, mut taken) = (Vec::new(), FxHashMap::<Degrees, f64>::default());
        // Sizes are not negative, so their bits are in their order.
        let entry = |size: f64, degrees: Degrees| (size.to_bits(), Reverse(total(&degrees)), degrees);
        let mut open = BinaryHeap::from([entry(known[&self.degrees[0]], self.degrees[0].clone())]);
        while let Some((size, _, degrees)) = open.pop().filter(|_| ranked.len() < count) {
            taken.insert(degrees.clone(), f64::from_bits(size));
            for axis in (0..degrees.len()).filter(|&axis| degrees[axis] < HIGHEST_DEGREE) {
                let above = moved(&degrees, axis, degrees[axis] + 1);
                let Some(below) = lower(&above).map(|below| taken.get(&below).copied()).collect::<Option<Vec<_>>>()
                else {
                    continue;
                };
                let expected = DECAY * below.into_iter().fold(f64::INFINITY, f64::min);
                match known.get(&above) {
                    Some(&size) if explore => open.push(entry(size.max(BENEFIT_OF_DOUBT * expected), above)),
                    Some(&size) => open.push(entry(size, above)),
                    None if explore => open.push(entry(expected, above)),
                    None => {}
                }
            }
            ranked.push(degrees);
        }
        ranked
    }
}
