//! From one table to another, row for row, in bounded memory.

use std::path::Path;

use super::{Block, Column, Columns, Gaps, Reader, Writer, write};
use turaco_core::{Monitor, Problem, Result, Rows};

/// Narrow inputs may have wide answers, so a block is answered in slices of this many cells.
const ANSWER_CELLS: usize = 1 << 19;

/// Reads a problem's inputs from one table, and lets `answer` write `columns` for each block. Gives the count of rows.
pub fn transform(
    (source, problem): (&Path, &Problem),
    (target, columns): (&Path, &[Column]),
    monitor: &dyn Monitor,
    mut answer: impl FnMut(&Rows, &mut Writer<'_>) -> Result<()> + Send,
) -> Result<u64> {
    let mut reader = Reader::open(source, Columns::of(problem, &problem.input_names(), Gaps::Refuse))?;
    let (mut next, mut count) = (reader.next_block()?, 0);
    let step = ANSWER_CELLS.div_ceil(columns.len().max(1));
    monitor.stage("rows", 0);
    write(target, columns, |writer| {
        while let Some(Block { rows, .. }) = next.take() {
            monitor.check()?;
            let answer_block = || match rows.len() {
                len if len <= step => answer(&rows, writer),
                len => (0..len)
                    .step_by(step)
                    .try_for_each(|start| answer(&rows.select(start..len.min(start + step)), writer)),
            };
            let (answered, read) = rayon::join(answer_block, || reader.next_block());
            answered?;
            next = read?;
            count += rows.len() as u64;
            monitor.advance(rows.len() as u64);
        }
        // Ctrl-C also ends the program that feeds a pipe, and half a table must not pass for a whole one.
        monitor.check().map(|()| count)
    })
}
