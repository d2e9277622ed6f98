//! The products of powers that each cell has a coefficient for, and the order in which they are summed.
//!
//! Splitting a polynomial into its even and odd powers of `u` gives two polynomials in `u²`. After a few splits there
//! are enough of them, the *lanes*, to fill a vector register, and one pass of Horner's rule evaluates them all. A
//! *block* is one term of each lane.

use serde::{Deserialize, Serialize};

/// A basis has at most this many splits, and so at most eight lanes.
pub const MOST_SPLITS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The axis of each split. Bit `n` of a lane's number says whether it took the odd powers at split `n`.
    pub splits: Vec<u8>,
    /// The axes, from the innermost sum of Horner's rule to the outermost.
    pub order: Vec<u8>,
    /// Each block's power of each axis' variable, in the order in which the rule meets them.
    pub blocks: Vec<Vec<u8>>,
}

/// Horner's rule for one basis, as a program for a stack.
#[derive(Clone, Debug)]
pub struct Horner {
    planes: Vec<Plane>,
    /// The innermost two axes.
    inner: [usize; 2],
}

/// The blocks that differ only on the innermost two axes.
#[derive(Clone, Debug, Default)]
struct Plane {
    /// For each sum along the innermost axis, its blocks after the first.
    lines: Vec<u8>,
    /// The axes along which its value then continues a sum from the stack.
    folds: Vec<u8>,
}

impl Basis {
    /// With each block must come all that are lower on some axis.
    pub fn new(splits: Vec<u8>, mut blocks: Vec<Vec<u8>>) -> Self {
        let mut order: Vec<u8> = (0..blocks[0].len() as u8).collect();
        // The innermost sums are then the longest.
        order.sort_by_cached_key(|&axis| blocks.iter().filter(|block| block[usize::from(axis)] == 0).count());
        blocks.sort_by_cached_key(|block| std::cmp::Reverse(outermost_first(block, &order)));
        Self { splits, order, blocks }
    }

    pub fn lanes(&self) -> usize {
        1 << self.splits.len()
    }

    /// Coefficients for each output of each cell.
    pub fn terms(&self) -> usize {
        self.blocks.len() * self.lanes()
    }

    /// The power of each coordinate in one lane of one block.
    pub fn powers(&self, block: &[u8], lane: usize) -> Vec<u8> {
        let mut powers = block.to_vec();
        for (bit, &axis) in self.splits.iter().enumerate().rev() {
            powers[usize::from(axis)] = 2 * powers[usize::from(axis)] + (lane >> bit & 1) as u8;
        }
        powers
    }

    /// Given the coordinates and then room for each split, leaves the variable of each axis and then of each split.
    #[inline(always)]
    pub(super) fn variables<V: Copy>(&self, variables: &mut [V], mut square: impl FnMut(V) -> V) {
        for (split, &axis) in self.splits.iter().enumerate() {
            variables[self.order.len() + split] = variables[usize::from(axis)];
            variables[usize::from(axis)] = square(variables[usize::from(axis)]);
        }
    }

    /// Nothing unless the blocks are those of a polynomial in `axes` variables, in the right order.
    pub(super) fn horner(&self, axes: usize) -> Option<Horner> {
        let is_order = self.order.len() == axes && (0..axes).all(|axis| self.order.contains(&(axis as u8)));
        let are_splits = self.splits.len() <= MOST_SPLITS && self.splits.iter().all(|&axis| usize::from(axis) < axes);
        if !is_order || !are_splits || self.blocks.iter().any(|block| block.len() != axes) {
            return None;
        }
        let blocks: Vec<Vec<u8>> = self.blocks.iter().map(|block| outermost_first(block, &self.order)).collect();
        let (mut planes, mut plane, mut line) = (Vec::new(), Plane::default(), 0);
        // For each depth, whether its sum has an earlier term.
        let mut is_started = vec![false; axes];
        for (index, powers) in blocks.iter().enumerate() {
            // The sums that end here are those of its last zeros. The next one out goes on with a lower power.
            let ended = powers.iter().rev().take_while(|&&power| power == 0).count();
            let kept = axes - ended;
            match (blocks.get(index + 1), kept.checked_sub(1)) {
                (None, None) => {}
                (Some(next), Some(at)) if next[..at] == powers[..at] && next[at] == powers[at] - 1 => {}
                _ => return None,
            }
            line += 1usize;
            if ended >= 1 {
                plane.lines.push((std::mem::take(&mut line) - 1) as u8);
            }
            if ended >= 2.min(axes) {
                for (depth, is_started) in is_started.iter_mut().enumerate().take(ended + 1).skip(2) {
                    plane.folds.extend(is_started.then_some(self.order[depth]));
                    *is_started = depth == ended;
                }
                planes.push(std::mem::take(&mut plane));
            }
        }
        let inner = [0, 1].map(|depth| usize::from(self.order[depth.min(axes - 1)]));
        (!planes.is_empty()).then_some(Horner { planes, inner })
    }
}

fn outermost_first(block: &[u8], order: &[u8]) -> Vec<u8> {
    order.iter().rev().map(|&axis| block[usize::from(axis)]).collect()
}

impl Horner {
    /// `next` gives each block's coefficient in turn, and `step(a, x, b)` is `a * x + b`. The stack needs room for a
    /// value for each axis.
    #[inline(always)]
    pub fn run<V: Copy, X: Copy>(
        &self,
        stack: &mut [V],
        variable: impl Fn(usize) -> X,
        mut next: impl FnMut() -> V,
        mut step: impl FnMut(V, X, V) -> V,
    ) -> V {
        let ([x, y], mut height) = ([variable(self.inner[0]), variable(self.inner[1])], 0);
        for (index, plane) in self.planes.iter().enumerate() {
            let mut value = next();
            for _ in 0..plane.lines[0] {
                value = step(value, x, next());
            }
            for &length in &plane.lines[1..] {
                let mut line = next();
                for _ in 0..length {
                    line = step(line, x, next());
                }
                value = step(value, y, line);
            }
            for &axis in &plane.folds {
                height -= 1;
                value = step(stack[height], variable(axis.into()), value);
            }
            if index + 1 == self.planes.len() {
                return value;
            }
            stack[height] = value;
            height += 1;
        }
        unreachable!("there is a plane")
    }
}

/// Undoes the splits. `step(a, split, b)` is `a` times that split's variable, plus `b`.
#[inline(always)]
pub(super) fn join<V: Copy>(lanes: &mut [V], mut step: impl FnMut(V, usize, V) -> V) -> V {
    for split in (0..lanes.len().ilog2() as usize).rev() {
        for lane in 0..1 << split {
            lanes[lane] = step(lanes[lane + (1 << split)], split, lanes[lane]);
        }
    }
    lanes[0]
}
