//! Finding the row that names the columns, and with it the separator.

use super::cells::Cursor;
use crate::columns::{Columns, Selection};
use crate::number::{self, Mark};
use turaco_core::names::list;

/// A table of one column shows no separator and gets the first, so that `0,5` can be a number there.
pub(super) const SEPARATORS: [u8; 3] = [b'\t', b',', b';'];

pub(super) struct Header {
    pub(super) separator: u8,
    pub(super) selection: Selection,
    /// The line as it stands, since tables that were joined repeat it. Empty if the table has none.
    pub(super) text: Vec<u8>,
    /// The bytes and the line ends that it takes.
    pub(super) length: (usize, u64),
}

/// The first line of some text, cut at one separator.
struct Split<'a> {
    text: &'a [u8],
    cells: Vec<String>,
    after: Cursor<'a>,
}

impl<'a> Split<'a> {
    fn new(text: &'a [u8], separator: u8) -> Option<Self> {
        let mut after = Cursor::new(text, separator);
        let cells = after.record()?.into_iter().map(|cell| String::from_utf8_lossy(cell).replace("\"\"", "\""));
        Some(Self { text, cells: cells.collect(), after })
    }

    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.trim().is_empty())
    }

    fn numbers(&self) -> usize {
        let is_number = |cell: &&String| {
            [Mark::Point, Mark::Comma].iter().any(|&mark| number::parse(cell.as_bytes(), Some(mark)).is_ok())
        };
        self.filled().filter(is_number).count()
    }

    fn looks_like_data(&self) -> bool {
        self.numbers() > 0 && 2 * self.numbers() >= self.filled().count()
    }

    /// Whether the next line, if there is one, is data with as many cells.
    fn is_above_data(&self) -> bool {
        let is_like = |next: Split| next.cells.len() == self.cells.len() && next.looks_like_data();
        let rest = self.after.rest.trim_ascii_end();
        let start = rest.iter().position(|byte| !matches!(byte, b'\r' | b'\n'));
        start.is_none_or(|start| Split::new(&rest[start..], self.after.separator).is_some_and(is_like))
    }

    fn into_header(self, selection: Selection) -> Header {
        let line = &self.text[..self.text.len() - self.after.rest.len()];
        let (text, length) = (line.trim_ascii_end().to_vec(), (line.len(), self.after.lines));
        Header { separator: self.after.separator, selection, text, length }
    }
}

/// Looks at one line after another, and remembers the closest miss for the message.
#[derive(Default)]
pub(super) struct Search {
    closest: Option<Miss>,
    /// The most filled cells in a line of words, and in a line of data, that have been passed over.
    widest_title: usize,
    widest_data: usize,
}

struct Miss {
    matches: usize,
    cells: usize,
    cause: String,
}

impl Search {
    /// The header, if `text` starts with one that has tabs, commas or semicolons.
    pub(super) fn consider(&mut self, text: &[u8], columns: &Columns) -> Option<Header> {
        let splits = SEPARATORS.into_iter().rev().filter_map(|separator| Split::new(text, separator));
        let splits = splits.map(|split| (columns.count_in(&split.cells), split));
        let (matches, split) = splits.max_by_key(|(matches, split)| (*matches, split.cells.len()))?;
        split.filled().next()?;
        match self.select(&split, columns) {
            Ok(selection) => return Some(split.into_header(selection)),
            Err(cause) => self.miss(matches, split.cells.len(), || explain(cause, columns, &split)),
        }
        None
    }

    /// The same for a header with spaces between its names, or for a table with none, whose columns are then `column1`,
    /// `column2` and so on. Only the next line tells either from a title, so `text` must hold that too.
    pub(super) fn consider_bare(&mut self, text: &[u8], columns: &Columns) -> Option<Header> {
        if let Some(mut split) = Split::new(text, b' ') {
            split.cells.retain(|cell| cell != "#");
            let is_header = split.cells.len() > 1 && !split.looks_like_data() && split.is_above_data();
            if is_header && let Ok(selection) = self.select(&split, columns) {
                return Some(split.into_header(selection));
            }
        }
        // A comma may be a decimal mark, so it separates only where nothing else does.
        let splits = [b'\t', b';', b',', b' '].into_iter().filter_map(|separator| Split::new(text, separator));
        let mut splits: Vec<Split> = splits.filter(|split| split.cells.len() > 1).collect();
        let Some(at) = splits.iter().position(|split| split.looks_like_data() && split.is_above_data()) else {
            let widths = splits.iter().filter(|split| split.after.separator != b' ' || split.is_above_data());
            self.widest_title = widths.map(|split| split.filled().count()).fold(self.widest_title, usize::max);
            return None;
        };
        let split = splits.swap_remove(at);
        let (filled, is_first) = (split.filled().count(), self.widest_data == 0);
        self.widest_data = self.widest_data.max(filled);
        // Under a header of other names, the order of the columns is not known.
        if !is_first || self.widest_title >= filled {
            return None;
        }
        let last = split.cells.iter().rposition(|cell| !cell.trim().is_empty()).unwrap_or(0);
        let names: Vec<String> = (1..=last + 1).map(|number| format!("column{number}")).collect();
        match columns.select(&names) {
            Ok(selection) => {
                Some(Header { separator: split.after.separator, selection, text: Vec::new(), length: (0, 0) })
            }
            Err(_) => {
                let (required, last) = (list(&columns.names[..columns.required]), &names[last]);
                let cause = format!(
                    "there is no header row; add one that names {required}, or call the columns `column1` to `{last}`"
                );
                self.miss(columns.count_in(&names), usize::MAX, || cause);
                None
            }
        }
    }

    /// Where the header is to name the other columns too, a title or a row of data must not pass for it.
    fn select(&self, split: &Split, columns: &Columns) -> Result<Selection, String> {
        // Names are matched loosely enough to pass over the zeros of UTF-16.
        if split.cells.iter().any(|cell| cell.contains('\0')) {
            return Err("there is no header row".into());
        }
        let (selection, filled) = (columns.select(&split.cells)?, split.filled().count());
        match columns.all_but {
            Some(_) if split.numbers() == filled || self.widest_data >= filled => Err("there is no header row".into()),
            Some(_) if columns.required > 0 && filled <= columns.required => {
                Err(format!("there are no other columns than {}", list(split.filled())))
            }
            _ => Ok(selection),
        }
    }

    fn miss(&mut self, matches: usize, cells: usize, cause: impl FnOnce() -> String) {
        if self.closest.as_ref().is_none_or(|miss| (matches, cells) > (miss.matches, miss.cells)) {
            self.closest = Some(Miss { matches, cells, cause: cause() });
        }
    }

    /// Why no line was the header.
    pub(super) fn failure(self, columns: &Columns) -> String {
        let required = list(&columns.names[..columns.required]);
        self.closest.map_or(format!("it is empty; it needs a header row that names {required}"), |miss| miss.cause)
    }
}

fn explain(cause: String, columns: &Columns, Split { cells, .. }: &Split) -> String {
    let words: Vec<String> = cells[0].split([' ', '|']).map(String::from).collect();
    if cells[0].starts_with("PK\u{3}\u{4}") {
        "this is a workbook or a zip archive; save the table as CSV or Parquet".into()
    } else if cells[0].starts_with('\u{1f}') {
        "this is a compressed file; unpack it first".into()
    } else if cells.iter().any(|cell| cell.contains('\0')) {
        "this is neither Parquet nor text; save it as UTF-8, or as UTF-16 with a byte order mark".into()
    } else if cells.iter().all(|cell| cell.trim().parse::<f64>().is_ok()) {
        format!("there is no header row; add one that names {}", list(&columns.names[..columns.required]))
    } else if cells.len() == 1 && words.len() > 1 && columns.count_in(&words) == columns.required {
        format!("{cause}. Separate the columns with commas, tabs or semicolons")
    } else {
        cause
    }
}
