//! Numbers as people write them, with a decimal point or a decimal comma.

use turaco_core::names::quote;

/// What programs and spreadsheets write for no value, besides `NaN` and errors such as `#DIV/0!`.
const MISSING: [&str; 8] = ["", "na", "n/a", "<na>", "null", "none", "missing", "-nan(ind)"];

/// These mean no value among numbers, but among words they are as likely to be one: no additive, or sodium.
const WORDS_TOO: [&str; 4] = ["none", "None", "NONE", "Na"];

/// What may stand between thousands wherever the decimal mark is.
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Bytes that hold any number as a program prints it.
const LONGEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

/// Reads a cell, as NaN if it holds no value. `mark` is the file's decimal mark, which settles `1.234` and `1,234`.
pub(crate) fn parse(cell: &[u8], mark: Option<Mark>) -> Result<f64, String> {
    if let Some(value) = mark.and_then(|mark| parse_plain(cell.trim_ascii(), mark)) {
        return Ok(value);
    }
    let text = String::from_utf8_lossy(cell);
    let text = text.trim();
    let is_sheet_error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    if is_sheet_error || MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
        return Ok(f64::NAN);
    }
    if let Ok(truth) = text.to_ascii_lowercase().parse::<bool>() {
        return Ok(f64::from(truth));
    }
    if is_ambiguous(text) {
        let (whole, fraction) = text.split_at(text.len() - 4);
        let (cell, fraction) = (quote(text), &fraction[1..]);
        return Err(format!(
            "{cell} may be {whole}{fraction} or have three decimals; save the table with decimal points, commas between \
             cells and nothing between thousands"
        ));
    }
    read(text).map(|(value, _)| value).ok_or_else(|| format!("{} is not a number", quote(text)))
}

/// Whether a cell stands for no value, even in a column of words.
pub(crate) fn is_gap(text: &str) -> bool {
    !WORDS_TOO.contains(&text) && parse(text.as_bytes(), None).is_ok_and(f64::is_nan)
}

/// The number that `text` starts with, and its length, if it is a plain one.
#[inline(always)]
pub(crate) fn parse_start(text: &[u8], mark: Mark) -> Option<(f64, usize)> {
    if mark == Mark::Point {
        return fast_float2::parse_partial(text).ok();
    }
    // The parser knows only the point, so it reads a copy with the marks swapped.
    let mut copy = [0; LONGEST];
    for (copy, &byte) in copy.iter_mut().zip(text) {
        *copy = match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    // One that may go on past the copy, even by an exponent, is left to `parse`.
    fast_float2::parse_partial(copy).ok().filter(|(_, length)| length + "e-0".len() <= LONGEST)
}

/// The decimal mark that a cell proves its file to have.
pub(crate) fn evidence(cell: &[u8]) -> Option<Mark> {
    let text = str::from_utf8(cell).ok()?.trim();
    if is_ambiguous(text) { None } else { read(text)?.1 }
}

fn parse_plain(cell: &[u8], mark: Mark) -> Option<f64> {
    parse_start(cell, mark).filter(|(_, length)| *length == cell.len()).map(|(value, _)| value)
}

/// Whether the one mark in a number could stand between thousands.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-', '−']);
    digits.split_once(['.', ',']).is_some_and(|(whole, fraction)| is_grouped(&[whole, fraction]))
}

fn is_grouped(groups: &[&str]) -> bool {
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
}

/// The value of a number that only one decimal mark makes sense of, and that mark if the number shows it.
fn read(text: &str) -> Option<(f64, Option<Mark>)> {
    // Typographers' minus signs, and Fortran's exponents.
    let text = text.replace('−', "-").replace(['d', 'D'], "e");
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    [(Mark::Point, '.', ','), (Mark::Comma, ',', '.')].into_iter().find_map(|(mark, decimal, thousands)| {
        let (whole, fraction) = digits.split_at(digits.find(decimal).unwrap_or(digits.len()));
        // A number has one kind of grouper, so the comma of `1 234,567` is its decimal mark.
        let grouper = whole.chars().find(|letter| GROUPERS.contains(letter)).unwrap_or(thousands);
        let groups: Vec<&str> = whole.split(grouper).collect();
        if groups.len() > 1 && !is_grouped(&groups) {
            return None;
        }
        let plain = format!("{sign}{}{}", groups.concat(), fraction.replacen(decimal, ".", 1));
        Some((fast_float2::parse(plain).ok()?, digits.contains(['.', ',']).then_some(mark)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_numbers_need_no_mark() {
        let cases = [
            ("0,5", 0.5),
            ("0.125", 0.125),
            ("1234,567", 1234.567),
            ("-1,5E-3", -0.0015),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1.234.567", 1234567.0),
            ("1\u{a0}234,5", 1234.5),
            ("1 234,567", 1234.567),
            ("1'234.567", 1234.567),
            ("−2", -2.0),
            ("1.5D+2", 150.0),
            ("TRUE", 1.0),
            ("0,2500000000000000000000000000e-1", 0.025),
            ("0,25000000000000000000000000000000e2", 25.0),
        ];
        for mark in [None, Some(Mark::Point), Some(Mark::Comma)] {
            cases.iter().for_each(|(text, value)| assert_eq!(parse(text.as_bytes(), mark), Ok(*value), "{text}"));
        }
    }

    #[test]
    fn three_digits_after_a_mark_need_the_files_own() {
        assert_eq!(parse(b"1.234", Some(Mark::Point)), Ok(1.234));
        assert_eq!(parse(b"1,234", Some(Mark::Comma)), Ok(1.234));
        assert!(parse(b"1.234", Some(Mark::Comma)).unwrap_err().contains("may be 1234"));
        assert!(parse(b"1,234", Some(Mark::Point)).is_err() && parse(b"1,234", None).is_err());
    }

    #[test]
    fn text_is_no_number() {
        for text in ["about 5", "1 2", "1,2,3", "01.02.2024", "5%", "1e", "--1", "1.2,3", "#5"] {
            assert!(parse(text.as_bytes(), Some(Mark::Point)).is_err(), "{text}");
        }
        for text in ["", " ", "NaN", "n/a", "#DIV/0!", "#N/A", "NULL"] {
            assert!(parse(text.as_bytes(), Some(Mark::Point)).unwrap().is_nan(), "{text}");
        }
    }
}
