//! Terms in the blocks that prediction works on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use turaco_model::family::piecewise::Basis;

use super::terms::{Degrees, Terms, moved, total};

/// The basis of `width` lanes that covers the terms with the fewest blocks found.
pub fn blocked(terms: &Terms, width: usize) -> Basis {
    let with = |strides: Vec<u8>| {
        let block = |degrees: &Degrees| degrees.iter().zip(&strides).map(|(degree, stride)| degree / stride).collect();
        let blocks: BTreeSet<(usize, Degrees)> =
            terms.degrees.iter().map(block).map(|k: Degrees| (total(&k), k)).collect();
        Basis { blocks: blocks.into_iter().map(|(_, block)| block).collect(), strides }
    };
    let mut basis = with(vec![1; terms.axes()]);
    while basis.width() < width {
        let doubled = (0..terms.axes()).map(|axis| with(moved(&basis.strides, axis, 2 * basis.strides[axis])));
        basis = doubled.min_by_key(|basis| basis.blocks.len()).expect("there is an axis");
    }
    basis
}

/// The degrees of each coefficient of a basis, in order.
pub fn covered(basis: &Basis) -> Vec<Degrees> {
    let lanes = basis.lanes();
    let degrees = |block: &Degrees, lane: &Degrees| {
        block.iter().zip(&basis.strides).zip(lane).map(|((k, stride), r)| k * stride + r).collect()
    };
    basis.blocks.iter().flat_map(|block| lanes.iter().map(move |lane| degrees(block, lane))).collect()
}

/// Restates coefficients of plain Chebyshev terms in a basis that covers them.
pub struct Conversion {
    size: usize,
    /// Where each term goes.
    places: Vec<usize>,
    /// `T(m k + r) = 2 T(m k) T(r) - T(m k - r)`, as the places of the first and the last, from the top down.
    steps: Vec<(usize, usize)>,
}

impl Conversion {
    pub fn new(terms: &Terms, basis: &Basis) -> Self {
        let covered = covered(basis);
        let place: FxHashMap<&Degrees, usize> = covered.iter().zip(0..).collect();
        let mut steps = Vec::new();
        for (axis, &stride) in basis.strides.iter().enumerate() {
            let mut mixed: Vec<&Degrees> =
                covered.iter().filter(|n| n[axis] > stride && n[axis] % stride > 0).collect();
            mixed.sort_by_key(|degrees| std::cmp::Reverse(degrees[axis]));
            let mirrored = |n: &Degrees| moved(n, axis, n[axis] - 2 * (n[axis] % stride));
            steps.extend(mixed.into_iter().map(|degrees| (place[degrees], place[&mirrored(degrees)])));
        }
        Self { size: covered.len(), places: terms.degrees.iter().map(|degrees| place[degrees]).collect(), steps }
    }

    pub fn apply(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut converted = vec![0.0; self.size];
        self.places.iter().zip(coefficients).for_each(|(&place, &coefficient)| converted[place] = coefficient);
        for &(own, mirrored) in &self.steps {
            converted[mirrored] -= converted[own];
            converted[own] *= 2.0;
        }
        converted
    }
}
