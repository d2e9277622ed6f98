//! Turning the records below the header into rows of numbers.

use super::cells::Cursor;
use super::header::Header;
use crate::Gaps;
use crate::block::Text;
use crate::number::{self, Mark};

/// How many records of each block are searched for the decimal mark, until one shows it.
const MARK_RECORDS: usize = 1000;

/// Room is made for this many rows at a time, since doing so for each costs as much as parsing a number.
const ROWS_AT_ONCE: usize = 64;

pub(super) struct Layout {
    pub(super) header: Header,
    /// As the selection's slots, less the columns of words.
    number_slots: Vec<Option<usize>>,
    width: usize,
    keep_empty_rows: bool,
    /// The decimal mark that the cells have shown, or nothing inside if they show both.
    shown_mark: Option<Option<Mark>>,
}

/// The rows of a stretch of text, up to its end, a fault or a quote that is still open.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) values: Vec<f64>,
    /// For each row, the line ends before it.
    pub(super) row_lines: Vec<u64>,
    pub(super) texts: Vec<Text>,
    pub(super) bytes: usize,
    pub(super) lines: u64,
    pub(super) fault: Option<Fault>,
}

pub(super) struct Fault {
    pub(super) slot: Option<usize>,
    pub(super) cause: String,
}

enum Record {
    Row,
    Skipped,
    OpenQuote,
    Faulty(Fault),
}

impl Layout {
    pub(super) fn new(header: Header, gaps: Gaps) -> Self {
        let (selection, width) = (&header.selection, header.selection.names.len());
        let number_slots =
            selection.slots.iter().map(|slot| slot.filter(|&slot| !selection.holds_words(slot))).collect();
        Self { header, number_slots, width, keep_empty_rows: gaps == Gaps::KeepEmptyRows, shown_mark: None }
    }

    pub(super) fn learn_mark(&mut self, text: &[u8]) {
        if self.shown_mark.is_some() {
            return;
        }
        let mut cursor = Cursor::new(text, self.header.separator);
        let records = std::iter::from_fn(|| if cursor.rest.is_empty() { None } else { cursor.record() });
        let cells = records.take(MARK_RECORDS).flat_map(|record| record.into_iter().zip(&self.number_slots));
        let mut marks = cells.filter(|(_, slot)| slot.is_some()).filter_map(|(cell, _)| number::evidence(cell));
        self.shown_mark = marks.next().map(|first| marks.all(|mark| mark == first).then_some(first));
    }

    /// Until the cells show it, the mark is the one that goes with the separator.
    fn mark(&self) -> Option<Mark> {
        self.shown_mark.unwrap_or(Some(if self.header.separator == b';' { Mark::Comma } else { Mark::Point }))
    }

    pub(super) fn parse(&self, text: &[u8]) -> Parsed {
        let (mut cursor, mut parsed, mark) = (Cursor::new(text, self.header.separator), Parsed::default(), self.mark());
        let mut texts = Vec::new();
        while !cursor.rest.is_empty() {
            let (start, filled) = (cursor, parsed.row_lines.len() * self.width);
            if parsed.values.len() == filled {
                parsed.values.resize(filled + ROWS_AT_ONCE * self.width, f64::NAN);
            }
            let record = self.record(&mut cursor, mark, &mut parsed.values[filled..], &mut texts);
            if let Record::Row = record
                && (texts.is_empty() || !self.is_header(start))
            {
                let row = parsed.row_lines.len();
                parsed.texts.extend(texts.drain(..).map(|(column, text)| Text { row, column, text }));
                parsed.row_lines.push(start.lines);
                continue;
            }
            texts.clear();
            parsed.values[filled..][..self.width].fill(f64::NAN);
            match record {
                Record::Row | Record::Skipped => continue,
                Record::OpenQuote => {}
                Record::Faulty(_) if self.is_header(start) => {
                    cursor = start;
                    cursor.record();
                    continue;
                }
                Record::Faulty(fault) => parsed.fault = Some(fault),
            }
            cursor = start;
            break;
        }
        parsed.values.truncate(parsed.row_lines.len() * self.width);
        Parsed { bytes: text.len() - cursor.rest.len(), lines: cursor.lines, ..parsed }
    }

    /// Whether the record at the cursor repeats the header.
    fn is_header(&self, cursor: Cursor<'_>) -> bool {
        let line = cursor.rest.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cursor.rest);
        let ends = |rest: &[u8]| matches!(rest.iter().find(|byte| !b" \t".contains(byte)), None | Some(b'\r' | b'\n'));
        !self.header.text.is_empty() && line.strip_prefix(&self.header.text[..]).is_some_and(ends)
    }

    #[inline(always)]
    fn record(
        &self,
        cursor: &mut Cursor<'_>,
        mark: Option<Mark>,
        row: &mut [f64],
        texts: &mut Vec<(usize, String)>,
    ) -> Record {
        let (mut cells, mut empty) = (0, true);
        // Between commas, a decimal comma can only stand in quotes.
        let bare_mark = mark.filter(|&mark| mark == Mark::Point || cursor.separator != b',');
        loop {
            let slot = self.number_slots.get(cells).copied();
            cells += 1;
            if let (Some(Some(slot)), Some(mark)) = (slot, bare_mark)
                && let Some((value, length)) = number::parse_start(cursor.rest, mark)
                && cursor.rest.get(length).is_none_or(|&byte| cursor.ends_cell(byte))
            {
                (row[slot], cursor.rest, empty) = (value, &cursor.rest[length..], false);
            } else {
                let Some(cell) = cursor.cell() else { return Record::OpenQuote };
                if !cell.trim_ascii().is_empty() {
                    empty = false;
                    match self.store(cell, cells - 1, mark, row) {
                        Ok(text) => texts.extend(text),
                        Err(fault) => return Record::Faulty(fault),
                    }
                }
            }
            if !cursor.more_cells() {
                if cursor.separator == b' ' && !empty && cells < self.number_slots.len() {
                    let cause = "it lacks a cell, and with spaces between them it is not known which; write NaN there";
                    return Record::Faulty(Fault { slot: None, cause: cause.into() });
                }
                return if empty && !self.keep_empty_rows { Record::Skipped } else { Record::Row };
            }
        }
    }

    /// Gives the cell's slot and its text, if that is neither a number nor a known word.
    fn store(
        &self,
        cell: &[u8],
        position: usize,
        mark: Option<Mark>,
        row: &mut [f64],
    ) -> Result<Option<(usize, String)>, Fault> {
        let selection = &self.header.selection;
        match selection.slots.get(position).copied() {
            Some(Some(slot)) => {
                let unescaped = cell.contains(&b'"').then(|| String::from_utf8_lossy(cell).replace("\"\"", "\""));
                let read = selection.read(slot, unescaped.as_ref().map_or(cell, String::as_bytes), mark);
                let (value, text) = read.map_err(|cause| Fault { slot: Some(slot), cause })?;
                row[slot] = value;
                Ok(text.map(|text| (slot, text)))
            }
            Some(None) => Ok(None),
            None => {
                let advice =
                    if self.header.separator == b',' { "; a decimal comma needs semicolons between cells" } else { "" };
                let cause = format!("it has more cells than the header's {}{advice}", selection.slots.len());
                Err(Fault { slot: None, cause })
            }
        }
    }
}
