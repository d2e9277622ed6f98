//! One node's values at a block of rows.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// Rows in a block: one for each bit of a mask.
pub const BLOCK: usize = 64;

#[derive(Clone)]
pub enum Lanes {
    Numbers(Column),
    Truths(Truths),
}

/// A bit for each lane. Where a condition has no value, neither bit is set.
#[derive(Clone, Copy)]
pub struct Truths {
    pub holds: u64,
    pub fails: u64,
}

impl Lanes {
    #[inline]
    pub fn numbers(&self) -> &[f64; BLOCK] {
        match self {
            Self::Numbers(column) => column,
            Self::Truths(_) => unreachable!("a graph never uses a truth value as a number"),
        }
    }

    #[inline]
    pub fn truths(&self) -> Truths {
        match self {
            Self::Truths(truths) => *truths,
            Self::Numbers(_) => unreachable!("a graph never uses a number as a truth value"),
        }
    }

    /// Writes the first `count` lanes to every `stride`th cell, with a truth value as 1, 0 or NaN.
    pub fn scatter(&self, cells: &mut [f64], stride: usize, count: usize) {
        match self {
            Self::Numbers(column) if stride == 1 => cells[..count].copy_from_slice(&column[..count]),
            Self::Numbers(column) => (0..count.min(BLOCK)).for_each(|lane| cells[lane * stride] = column[lane]),
            Self::Truths(truths) => (0..count).for_each(|lane| cells[lane * stride] = truths.choose(lane, 1.0, 0.0)),
        }
    }
}

impl Truths {
    /// As [`select`](crate::graph::select), in one lane.
    #[inline(always)]
    pub fn choose(self, lane: usize, then: f64, otherwise: f64) -> f64 {
        let other = std::hint::select_unpredictable(self.fails & 1 << lane != 0, otherwise, f64::NAN);
        std::hint::select_unpredictable(self.holds & 1 << lane != 0, then, other)
    }
}

/// No vector load straddles two cache lines.
#[repr(align(64))]
struct Aligned([f64; BLOCK]);

/// A step writes into a column that an earlier one has finished with, so numbers are never copied and, once a thread
/// has run its first block, never allocated.
pub struct Column(Option<Box<Aligned>>);

thread_local! {
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    static SPARE: RefCell<Vec<Box<Aligned>>> = const { RefCell::new(Vec::new()) };
}

impl Column {
    /// Holds whatever it held before.
    #[inline]
    pub fn stale() -> Self {
        Self(Some(SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Box::new(Aligned([0.0; BLOCK])))))
    }
}

impl Drop for Column {
    #[inline]
    fn drop(&mut self) {
        // While a thread ends its spares may be gone already, and the column is simply freed.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().extend(self.0.take()));
    }
}

impl Clone for Column {
    fn clone(&self) -> Self {
        let mut copy = Self::stale();
        *copy = **self;
        copy
    }
}

impl Deref for Column {
    type Target = [f64; BLOCK];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0.as_ref().expect("only a dropped column is empty").0
    }
}

impl DerefMut for Column {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0.as_mut().expect("only a dropped column is empty").0
    }
}
