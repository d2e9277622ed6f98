//! From Chebyshev terms, in which cells are fitted, to the powers in blocks that prediction works on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use turaco_model::family::piecewise::{Basis, MOST_SPLITS};

use super::chebyshev::in_powers;
use super::terms::{Degrees, Terms, moved};

/// For each count of splits, the basis that covers the terms with the fewest blocks found.
pub fn bases(terms: &Terms) -> Vec<Basis> {
    let mut bases = vec![Basis::new(Vec::new(), terms.degrees.clone())];
    for last in 0..MOST_SPLITS {
        let split = |axis: usize| {
            let halved = bases[last].blocks.iter().map(|block| moved(block, axis, block[axis] / 2));
            (axis as u8, halved.collect::<BTreeSet<Degrees>>())
        };
        let (axis, blocks) = (0..terms.axes()).map(split).min_by_key(|(_, own)| own.len()).expect("there is an axis");
        bases.push(Basis::new([&bases[last].splits[..], &[axis]].concat(), blocks.into_iter().collect()));
    }
    bases
}

/// The powers of each coefficient of a basis, as `[block][lane]`.
pub fn covered(basis: &Basis) -> Vec<Degrees> {
    basis.blocks.iter().flat_map(|block| (0..basis.lanes()).map(|lane| basis.powers(block, lane))).collect()
}

pub struct Conversion {
    /// For each axis, the terms that differ only on it, from degree 0 up.
    lines: Vec<Vec<Vec<usize>>>,
    /// Each term's block and lane.
    pub places: Vec<(usize, usize)>,
}

impl Conversion {
    pub fn new(terms: &Terms, basis: &Basis) -> Self {
        let index = |all: &[Degrees]| all.iter().cloned().zip(0..).collect::<FxHashMap<Degrees, usize>>();
        let (term, place) = (index(&terms.degrees), index(&covered(basis)));
        let lines = |axis: usize| {
            let line = |start: &Degrees| (0..).map_while(|n| term.get(&moved(start, axis, n)).copied()).collect();
            terms.degrees.iter().filter(|degrees| degrees[axis] == 0).map(line).collect()
        };
        let places =
            terms.degrees.iter().map(|degrees| (place[degrees] / basis.lanes(), place[degrees] % basis.lanes()));
        Self { lines: (0..terms.axes()).map(lines).collect(), places: places.collect() }
    }

    /// Restates polynomials that lie one after another as powers of `u`. `affine` gives an axis' `(middle, scale)`,
    /// such that its Chebyshev coordinate is `middle + scale * u`.
    pub fn apply(&self, polynomials: &mut [f64], affine: impl Fn(usize) -> (f64, f64)) {
        for (axis, lines) in self.lines.iter().enumerate() {
            let (middle, scale) = affine(axis);
            let powers = in_powers(lines[0].len() - 1, middle, scale);
            for polynomial in polynomials.chunks_exact_mut(self.places.len()) {
                for line in lines {
                    for (m, &term) in line.iter().enumerate() {
                        polynomial[term] = (m..line.len()).map(|n| polynomial[line[n]] * powers[n][m]).sum();
                    }
                }
            }
        }
    }
}
