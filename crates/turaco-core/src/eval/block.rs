//! Many rows at a time, so that each step is a loop of vector instructions over a column.
//!
//! Every lane gets the very bits that [`Scalar`](super::Scalar) gives, so a row's path never depends on its neighbours.

use crate::math::{self, TRIGONOMETRIC_REACH};
use crate::simd::{dispatch, prefetch};

use super::Domain;
use super::lanes::{BLOCK, Column, Lanes, Truths};
use crate::graph::{Binary, Comparison, Logic, NodeId, Table, Unary};

/// Evaluates at up to [`BLOCK`] rows. Lanes past the last row repeat the first.
pub struct Block<'a> {
    rows: &'a [f64],
    width: usize,
    /// What is left to prefetch of the next block's rows.
    ahead: &'a [f64],
}

impl<'a> Block<'a> {
    /// Takes the first [`BLOCK`] of the rows, or all of them if there are fewer.
    pub fn new(rows: &'a [f64], width: usize) -> Self {
        let (rows, rest) = rows.split_at(rows.len().min(BLOCK * width));
        Self { rows, width, ahead: &rest[..rest.len().min(BLOCK * width)] }
    }
}

/// Runs `$body` with the best vector instructions, on a column `$out` that it must fill.
macro_rules! column {
    (|$out:ident| $body:expr) => {{
        let mut column = Column::stale();
        let $out: &mut [f64; BLOCK] = &mut column;
        dispatch(
            #[inline(always)]
            move || $body,
        );
        Lanes::Numbers(column)
    }};
}

impl Domain for Block<'_> {
    type Value = Lanes;

    /// Inputs are read across the rows, which the processor does not foresee. So each step fetches a few lines of the
    /// next block, and they arrive while it computes.
    #[inline]
    fn enter(&mut self, _: NodeId) {
        const LINE: usize = 8;
        if let Some((lines, rest)) = self.ahead.split_first_chunk::<{ 3 * LINE }>() {
            lines.iter().step_by(LINE).for_each(prefetch);
            self.ahead = rest;
        }
    }

    fn input(&mut self, index: usize) -> Lanes {
        let (mut column, cells, width) = (Column::stale(), &self.rows[index..], self.width);
        let out: &mut [f64; BLOCK] = &mut column;
        if self.rows.len() == BLOCK * width {
            (0..BLOCK).for_each(|lane| out[lane] = cells[lane * width]);
        } else {
            out.fill(cells[0]);
            out.iter_mut().zip(cells.iter().step_by(width)).for_each(|(out, cell)| *out = *cell);
        }
        Lanes::Numbers(column)
    }

    fn number(&mut self, value: f64) -> Lanes {
        column!(|out| *out = [value; BLOCK])
    }

    fn truth(&mut self, value: bool) -> Lanes {
        let holds = if value { u64::MAX } else { 0 };
        Lanes::Truths(Truths { holds, fails: !holds })
    }

    fn unary(&mut self, op: Unary, x: &Lanes) -> Lanes {
        let x = x.numbers();
        column!(|out| {
            // The whole sine holds a branch for huge angles, which would keep its loop from vectorising.
            let near =
                matches!(op, Unary::Sin | Unary::Cos | Unary::Tan) && mask(x, |x| x.abs() > TRIGONOMETRIC_REACH) == 0;
            if near && op == Unary::Sin {
                each(out, x, math::near_sin);
            } else if near && op == Unary::Cos {
                each(out, x, math::near_cos);
            } else if near {
                each(out, x, math::near_tan);
            } else {
                op.apply_each(out, x);
            }
        })
    }

    fn binary(&mut self, op: Binary, a: &Lanes, b: &Lanes) -> Lanes {
        let (a, b) = (a.numbers(), b.numbers());
        column!(|out| {
            let base = a[0];
            if op == Binary::Pow && mask(b, |exponent| exponent != 2.0) == 0 {
                Binary::Mul.apply_each(out, a, a);
            } else if op == Binary::Pow && mask(a, |other| other.to_bits() != base.to_bits()) == 0 {
                // The compiler takes the logarithm of a constant base out of the loop.
                each(
                    out,
                    b,
                    #[inline(always)]
                    |exponent| math::pow(base, exponent),
                );
            } else {
                op.apply_each(out, a, b);
            }
        })
    }

    fn compare(&mut self, op: Comparison, a: &Lanes, b: &Lanes) -> Lanes {
        let (a, b) = (a.numbers(), b.numbers());
        Lanes::Truths(dispatch(
            #[inline(always)]
            || {
                let mut truths = [0.0; BLOCK];
                op.apply_each(&mut truths, a, b);
                let [holds, fails] = [mask(&truths, |truth| truth == 1.0), mask(&truths, |truth| truth == 0.0)];
                Truths { holds, fails }
            },
        ))
    }

    fn logic(&mut self, op: Logic, a: &Lanes, b: &Lanes) -> Lanes {
        let (a, b) = (a.truths(), b.truths());
        Lanes::Truths(match op {
            Logic::And => Truths { holds: a.holds & b.holds, fails: a.fails | a.holds & b.fails },
            Logic::Or => Truths { holds: a.holds | a.fails & b.holds, fails: a.fails & b.fails },
        })
    }

    fn not(&mut self, x: &Lanes) -> Lanes {
        let Truths { holds, fails } = x.truths();
        Lanes::Truths(Truths { holds: fails, fails: holds })
    }

    fn lookup(&mut self, table: Table, index: &Lanes) -> Lanes {
        let index = index.numbers();
        column!(|out| each(out, index, |index| table.get(index)))
    }

    fn select(&mut self, condition: &Lanes, then: &Lanes, otherwise: &Lanes) -> Lanes {
        let (condition, then, otherwise) = (condition.truths(), then.numbers(), otherwise.numbers());
        column!(|out| choose(out, condition, then, otherwise))
    }
}

#[inline(always)]
fn each(out: &mut [f64; BLOCK], x: &[f64; BLOCK], function: impl Fn(f64) -> f64) {
    for lane in 0..BLOCK {
        out[lane] = function(x[lane]);
    }
}

#[inline(always)]
fn choose(out: &mut [f64; BLOCK], condition: Truths, then: &[f64; BLOCK], otherwise: &[f64; BLOCK]) {
    for lane in 0..BLOCK {
        out[lane] = condition.choose(lane, then[lane], otherwise[lane]);
    }
}

/// A bit for each lane that passes a test.
#[inline(always)]
fn mask(x: &[f64; BLOCK], test: impl Fn(f64) -> bool) -> u64 {
    let mut mask = 0;
    for (lane, &x) in x.iter().enumerate() {
        mask |= u64::from(test(x)) << lane;
    }
    mask
}
