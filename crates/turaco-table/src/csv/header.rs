//! Finding the row that names the columns, and with it the separator.

use super::cells::Cursor;
use crate::Columns;
use turaco_core::names::{count_matches, list, match_columns};

/// A table of one column shows no separator and gets the first, so that `0,5` can be a number there.
pub(super) const SEPARATORS: [u8; 3] = [b'\t', b',', b';'];

pub(super) struct Header {
    pub(super) separator: u8,
    /// For each cell of a record, where in the row its value goes.
    pub(super) slots: Vec<Option<usize>>,
    /// The line as it stands, since tables that were joined repeat it.
    pub(super) text: Vec<u8>,
}

/// Looks at one line after another, and remembers the closest miss for the message.
#[derive(Default)]
pub(super) struct Search {
    closest: Option<Miss>,
}

struct Miss {
    matches: usize,
    cells: usize,
    cause: String,
}

impl Search {
    /// The header and the cursor after it, if `text` starts with one.
    pub(super) fn consider<'a>(&mut self, text: &'a [u8], columns: &Columns) -> Option<(Header, Cursor<'a>)> {
        let required = &columns.names[..columns.required];
        let splits = SEPARATORS.into_iter().rev().filter_map(|separator| {
            let mut cursor = Cursor::new(text, separator);
            let cells = cursor.record()?.into_iter().map(|cell| String::from_utf8_lossy(cell).replace("\"\"", "\""));
            let cells: Vec<String> = cells.collect();
            Some((count_matches(required, &cells), cells, cursor))
        });
        let (matches, cells, cursor) = splits.max_by_key(|(matches, cells, _)| (*matches, cells.len()))?;
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return None;
        }
        match match_columns(&columns.names, columns.required, &cells) {
            Ok(found) => {
                let mut slots = vec![None; cells.len()];
                found
                    .iter()
                    .enumerate()
                    .for_each(|(slot, cell)| cell.iter().for_each(|&cell| slots[cell] = Some(slot)));
                let text = text[..text.len() - cursor.rest.len()].trim_ascii_end().to_vec();
                return Some((Header { separator: cursor.separator, slots, text }, cursor));
            }
            Err(cause)
                if self.closest.as_ref().is_none_or(|miss| (matches, cells.len()) > (miss.matches, miss.cells)) =>
            {
                let cause = explain(cause, required, &cells);
                self.closest = Some(Miss { matches, cells: cells.len(), cause });
            }
            Err(_) => {}
        }
        None
    }

    /// Why no line was the header.
    pub(super) fn failure(self, columns: &Columns) -> String {
        let required = list(&columns.names[..columns.required]);
        self.closest.map_or(format!("it is empty; it needs a header row that names {required}"), |miss| miss.cause)
    }
}

fn explain(cause: String, required: &[String], cells: &[String]) -> String {
    let words: Vec<String> = cells[0].split([' ', '|']).map(String::from).collect();
    if cells[0].starts_with("PK\u{3}\u{4}") {
        "this is a workbook or a zip archive; save the table as CSV or Parquet".into()
    } else if cells[0].starts_with('\u{1f}') {
        "this is a compressed file; unpack it first".into()
    } else if cells.iter().any(|cell| cell.contains('\0')) {
        "this is neither Parquet nor text; save it as UTF-8, or as UTF-16 with a byte order mark".into()
    } else if cells.iter().all(|cell| cell.trim().parse::<f64>().is_ok()) {
        format!("there is no header row; add one that names {}", list(required))
    } else if cells.len() == 1 && count_matches(required, &words) == required.len() {
        format!("{cause}. Separate the columns with commas, tabs or semicolons")
    } else {
        cause
    }
}
