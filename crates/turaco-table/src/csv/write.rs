//! Writing delimited text, with each number in the fewest digits that read back exactly.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::Cells;

/// How many cells one thread formats at a time, and how many such pieces are held before they are written.
const PIECE_CELLS: usize = 8192;
const PIECES_HELD: usize = 64;

/// Writes a line of names, quoted where they need it.
pub fn write_header<'a>(
    out: &mut (impl Write + ?Sized),
    separator: u8,
    names: impl IntoIterator<Item = &'a str>,
) -> io::Result<()> {
    let mut line = Vec::new();
    for name in names {
        push_text(&mut line, name);
        line.push(separator);
    }
    end_line(&mut line, 0);
    out.write_all(&line)
}

/// Writes `rows` lines, with the cells side by side.
pub fn write_rows(out: &mut (impl Write + ?Sized), separator: u8, rows: usize, cells: &[Cells<'_>]) -> io::Result<()> {
    let width: usize = cells.iter().map(Cells::width).sum();
    let step = PIECE_CELLS.div_ceil(width.max(1));
    let piece = |&start: &usize| format(start..rows.min(start + step), separator, cells, width);
    for starts in (0..rows).step_by(step).collect::<Vec<_>>().chunks(PIECES_HELD) {
        match starts {
            [start] => out.write_all(&piece(start))?,
            _ => starts.par_iter().map(piece).collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text))?,
        }
    }
    Ok(())
}

fn format(rows: Range<usize>, separator: u8, cells: &[Cells<'_>], width: usize) -> Vec<u8> {
    let (mut text, mut digits) = (Vec::with_capacity(rows.len() * width * 20), zmij::Buffer::new());
    let mut push_number = |text: &mut Vec<u8>, value: f64| {
        if !value.is_nan() {
            text.extend_from_slice(digits.format(value).as_bytes());
        }
    };
    for row in rows {
        let start = text.len();
        for cells in cells {
            match cells {
                Cells::Numbers(numbers) => {
                    for &value in numbers.row(row) {
                        push_number(&mut text, value);
                        text.push(separator);
                    }
                }
                Cells::Inputs(rows, inputs) | Cells::Arguments(rows, inputs) => {
                    for (&value, input) in rows.row(row).iter().zip(*inputs) {
                        match input.word(value) {
                            Some(word) if matches!(cells, Cells::Arguments(..)) => push_cell(&mut text, "", word),
                            Some(word) => push_text(&mut text, word),
                            None => push_number(&mut text, value),
                        }
                        text.push(separator);
                    }
                }
                Cells::Text(cell) => {
                    push_text(&mut text, cell(row));
                    text.push(separator);
                }
            }
        }
        end_line(&mut text, start);
    }
    text
}

/// Replaces the last separator. A lone empty cell is quoted, since readers skip a blank line.
fn end_line(text: &mut Vec<u8>, start: usize) {
    text.truncate(text.len().saturating_sub(1).max(start));
    text.extend_from_slice(if text.len() == start { b"\"\"\n" } else { b"\n" });
}

fn push_text(text: &mut Vec<u8>, cell: &str) {
    // A spreadsheet runs a cell that starts so, even in quotes. The apostrophe marks it as text.
    let guard =
        if cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) { "'" } else { "" };
    push_cell(text, guard, cell);
}

fn push_cell(text: &mut Vec<u8>, guard: &str, cell: &str) {
    if cell.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r')) {
        text.extend_from_slice(format!("\"{guard}{}\"", cell.replace('"', "\"\"")).as_bytes());
    } else {
        text.extend_from_slice(guard.as_bytes());
        text.extend_from_slice(cell.as_bytes());
    }
}
