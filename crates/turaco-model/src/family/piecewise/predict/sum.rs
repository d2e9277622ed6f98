//! From the variables of some rows to their values, by Horner's rule.

use std::array::from_fn;

use super::super::basis::{MOST_SPLITS, join};
use super::Evaluator;

pub(super) struct Work<'a, const L: usize> {
    pub own: &'a Evaluator,
    pub variables: &'a [[f64; L]],
    pub stack: &'a mut [f64],
    pub values: &'a mut [[f64; L]],
}

impl<const L: usize> Work<'_, L> {
    /// One polynomial for all rows, `R` of which fill the vector registers.
    #[inline(always)]
    pub fn across_rows<const R: usize>(self) {
        let Self { own, variables, stack, values } = self;
        let (table, lanes) = (&own.table.0[own.table.1..], own.basis.lanes());
        let (sums, stack) = stack.as_chunks_mut::<R>().0.split_at_mut(lanes);
        for part in 0..L / R {
            let variable = |index: usize| &variables[index].as_chunks::<R>().0[part];
            for (output, values) in values.iter_mut().enumerate() {
                let value = &mut values.as_chunks_mut::<R>().0[part];
                for (lane, sum) in sums.iter_mut().enumerate() {
                    let mut at = output * lanes + lane;
                    *(if lanes == 1 { &mut *value } else { sum }) = own.horner.run(
                        stack,
                        variable,
                        #[inline(always)]
                        || {
                            at += own.units;
                            [table[at - own.units]; R]
                        },
                        multiply_add,
                    );
                }
                if lanes > 1 {
                    *value = join(
                        sums,
                        #[inline(always)]
                        |a, split, b| multiply_add(a, variable(own.axes.len() + split), b),
                    );
                }
            }
        }
    }

    /// Each row's own coefficients, `V` to an instruction. `C` rows are in flight, so that none waits for its last step.
    #[inline(always)]
    pub fn by_row<const V: usize, const C: usize>(self, cells: &[u64; L]) {
        let Self { own, variables, stack, values } = self;
        let (table, parts) = (own.table.0[own.table.1..].as_chunks::<V>().0, own.units / V);
        let (size, lanes) = (parts * own.basis.blocks.len(), own.basis.lanes());
        let (sums, stack) = stack.as_chunks_mut::<V>().0.split_first_chunk_mut::<L>().expect("there is room");
        let (stack, starts): (_, [u64; L]) =
            (stack.as_chunks_mut::<C>().0, from_fn(|row| cells[row] * (size * V) as u64));
        let last = cells.iter().fold(0, |last, &cell| last.max(cell)) as usize;
        assert!((last + 1) * size <= table.len() && values.len() <= parts * V / lanes);
        for (part, values) in values.chunks_mut(V / lanes).enumerate() {
            for (group, sums) in sums.as_chunks_mut::<C>().0.iter_mut().enumerate() {
                let (starts, mut at) = (&starts.as_chunks::<C>().0[group], part);
                *sums = own.horner.run(
                    stack,
                    #[inline(always)]
                    |axis| &variables[axis].as_chunks::<C>().0[group],
                    #[inline(always)]
                    || {
                        let mut block = [[0.0; V]; C];
                        for row in 0..C {
                            // SAFETY: the assertion puts each cell's `size` vectors in the table, and `part` below
                            // `parts`. The rule asks once for each block, so `at` stays below `size`.
                            block[row] = unsafe {
                                table.as_ptr().add(at).cast::<f64>().add(starts[row] as usize).cast::<[f64; V]>().read()
                            };
                        }
                        at += parts;
                        block
                    },
                    #[inline(always)]
                    |mut a, x, b| {
                        for row in 0..C {
                            a[row] = multiply_add(a[row], &[x[row]; V], b[row]);
                        }
                        a
                    },
                );
            }
            let splits = variables[own.axes.len()..].first_chunk().expect("each split has a variable");
            match lanes {
                1 => join_rows::<V, 1, L>(sums, splits, values),
                2 => join_rows::<V, 2, L>(sums, splits, values),
                4 => join_rows::<V, 4, L>(sums, splits, values),
                _ => join_rows::<V, V, L>(sums, splits, values),
            }
        }
    }
}

/// Each `W` lanes of a row's sums are one output's.
#[inline(always)]
fn join_rows<const V: usize, const W: usize, const L: usize>(
    sums: &[[f64; V]; L],
    splits: &[[f64; L]; MOST_SPLITS],
    values: &mut [[f64; L]],
) {
    // With a count that the compiler knows, it shuffles whole vectors.
    for output in 0..V / W {
        let Some(values) = values.get_mut(output) else { return };
        for row in 0..L {
            let mut lanes: [f64; W] = sums[row].as_chunks().0[output];
            values[row] = join(
                &mut lanes,
                #[inline(always)]
                |a, split, b| a.mul_add(splits[split][row], b),
            );
        }
    }
}

#[inline(always)]
pub(super) fn multiply_add<const N: usize>(a: [f64; N], x: &[f64; N], b: [f64; N]) -> [f64; N] {
    let mut sum = b;
    for at in 0..N {
        sum[at] = a[at].mul_add(x[at], b[at]);
    }
    sum
}
