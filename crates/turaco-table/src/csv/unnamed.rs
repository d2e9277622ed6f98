//! The columns of a table of numbers, where nothing is known of their names.

use super::cells::Cursor;
use super::header::SEPARATORS;
use crate::number::{Mark, parse};

/// The names of the columns that hold numbers, and of the others. The header is the last line before the first row with a number in it, so
/// this is nothing until `text` reaches such a row, unless it has `ended`.
pub fn answer_columns(text: &[u8], ended: bool) -> Option<(Vec<String>, Vec<String>)> {
    let is_number = |cell: &[u8]| [Mark::Point, Mark::Comma].into_iter().any(|mark| parse(cell, Some(mark)).is_ok());
    let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
    let (mut header, mut separator, mut first_row) = (Vec::new(), SEPARATORS[0], None);
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    for line in text.split(|&byte| byte == b'\n') {
        let mut cells = Cursor::new(line, separator).record().unwrap_or_default();
        cells.truncate(cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1));
        let numbers = cells.iter().filter(|cell| !is_blank(cell) && is_number(cell)).count();
        if numbers > 0 && cells.len() <= header.len() {
            first_row = Some(cells);
            break;
        }
        let splits = SEPARATORS.into_iter().rev().filter_map(|each| Some((Cursor::new(line, each).record()?, each)));
        let widest = splits.max_by_key(|(cells, _)| cells.len());
        if let Some(names) = widest.filter(|(cells, _)| !cells.iter().all(|cell| is_number(cell))) {
            (header, separator) = names;
        }
    }
    let first_row = first_row.or(ended.then(Vec::new))?;
    let holds_numbers = |column: usize| first_row.get(column).is_none_or(|cell| is_number(cell));
    let name = |column: usize| String::from_utf8_lossy(header[column]).replace("\"\"", "\"");
    let names = |of_numbers: bool| {
        let names = (0..header.len()).filter(|&column| holds_numbers(column) == of_numbers).map(name);
        // NumPy puts `#` before a header, and an apostrophe keeps a name from running as a formula.
        let names = names.map(|name| name.trim().trim_start_matches(['#', '\'']).trim_start().to_owned());
        names.filter(|name| !name.is_empty()).collect()
    };
    Some((names(true), names(false)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_the_last_line_before_the_numbers() {
        let cases: [(&str, &[&str]); 7] = [
            ("y\n\n0,5\n", &["y"]),
            ("Solver 2\nthreads, 4\nlift,\"drag, total\"\n1,2\n", &["lift", "drag, total"]),
            ("a;b\r\n1,5;2,5\r\n", &["a", "b"]),
            (",y,status\n0,1.5,ok\n", &["y"]),
            ("# a,b\n,\nnan,nan\n", &["a", "b"]),
            ("x,400,410\n1,2,3\n", &["x", "400", "410"]),
            ("1,2\n3,4\n", &[]),
        ];
        for (text, names) in cases {
            assert_eq!(answer_columns(text.as_bytes(), true).unwrap().0, names, "{text}");
        }
        assert_eq!(answer_columns(b"starting\n\n", false), None);
    }
}
