//! Splitting text into cells, by RFC 4180 with any line end.

use memchr::memchr;

/// A position in some text.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a [u8],
    pub(super) separator: u8,
    /// Line ends passed.
    pub(super) lines: u64,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8], separator: u8) -> Self {
        Self { rest: text, separator, lines: 0 }
    }

    #[inline(always)]
    pub(super) fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    /// Moves to the end of the cell, and gives it without its quotes. Nothing if a quote is not closed.
    pub(super) fn cell(&mut self) -> Option<&'a [u8]> {
        self.skip_padding();
        let start = self.rest;
        let indent = start.iter().take_while(|&&byte| byte == b' ').count();
        let mut quoted = None;
        if start.get(indent) == Some(&b'"') {
            let mut end = indent + 1;
            loop {
                end += memchr(b'"', &start[end..])?;
                if start.get(end + 1) != Some(&b'"') {
                    break;
                }
                end += 2;
            }
            let content = &start[indent + 1..end];
            self.lines += content.iter().filter(|&&byte| byte == b'\n').count() as u64;
            (quoted, self.rest) = (Some(content), &start[end + 1..]);
        }
        let length = self.rest.iter().position(|&byte| self.ends_cell(byte)).unwrap_or(self.rest.len());
        let (bare, rest) = self.rest.split_at(length);
        self.rest = rest;
        // Text after the closing quote stays in the cell, so that `"1"2` is never read as 1.
        Some(quoted.filter(|_| bare.trim_ascii().is_empty()).unwrap_or(&start[..start.len() - rest.len()]))
    }

    /// Where spaces separate the cells, any number of them count as one, and those at either end of a line as none.
    #[inline(always)]
    fn skip_padding(&mut self) {
        while let (b' ', [b' ' | b'\t', rest @ ..]) = (self.separator, self.rest) {
            self.rest = rest;
        }
    }

    /// Steps over what ends a cell, and tells whether the record goes on.
    #[inline(always)]
    pub(super) fn more_cells(&mut self) -> bool {
        if self.separator == b' ' {
            self.skip_padding();
            if !matches!(self.rest, [] | [b'\r' | b'\n', ..]) {
                return true;
            }
        }
        self.rest = match self.rest {
            [byte, rest @ ..] if *byte == self.separator => {
                self.rest = rest;
                return true;
            }
            // Python's csv module doubles the carriage return on Windows.
            [b'\r', b'\r', b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => return false,
        };
        self.lines += 1;
        false
    }

    /// All cells of a record. Nothing if a quote is not closed.
    pub(super) fn record(&mut self) -> Option<Vec<&'a [u8]>> {
        let mut cells = vec![self.cell()?];
        while self.more_cells() {
            cells.push(self.cell()?);
        }
        Some(cells)
    }
}
