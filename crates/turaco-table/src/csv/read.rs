//! Streaming delimited text: whole lines in, blocks of rows out.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr2, memrchr};
use rayon::prelude::*;

use super::cells::Cursor;
use super::header::Search;
use super::records::{Layout, Parsed};
use crate::block::{Text, cell_error, table_error};
use crate::columns::Selection;
use crate::{Block, Columns, Place};
use turaco_core::limits::{TABLE_ROW_BYTES, TABLE_TITLE_LINES};
use turaco_core::{Error, Result, Rows};

const BUFFER_BYTES: usize = 2 << 20;

/// What one thread parses at a time.
const PIECE_BYTES: usize = 128 << 10;

/// Gives rows as soon as their lines have arrived, so that it also serves a slow pipe.
pub struct TextReader<'a> {
    lines: Lines<'a>,
    layout: Layout,
    rows: u64,
    /// Held back until the rows before it have been given out.
    fault: Option<Error>,
}

impl<'a> TextReader<'a> {
    /// Reads as far as the header. `name` is for messages.
    pub fn new(name: &Path, source: impl Read + Send + 'a, columns: &Columns) -> Result<Self> {
        let (mut lines, mut search) = (Lines::new(name, source), Search::default());
        while lines.passed < TABLE_TITLE_LINES && (!lines.text().is_empty() || lines.read_more()?) {
            let mut header = search.consider(lines.text(), columns);
            if header.is_none() {
                while memchr2(b'\n', b'\r', lines.text().trim_ascii_end()).is_none() && lines.read_more()? {}
                header = search.consider_bare(lines.text(), columns);
            }
            if let Some(header) = header {
                lines.consume(header.length.0, header.length.1);
                return Ok(Self { lines, layout: Layout::new(header, columns.gaps), rows: 0, fault: None });
            }
            let text = lines.text();
            let mut after = Cursor::new(&text[memchr2(b'\n', b'\r', text).unwrap_or(text.len())..], b',');
            after.more_cells();
            lines.consume(text.len() - after.rest.len(), 1);
        }
        Err(table_error(name, search.failure(columns)))
    }

    /// The names of the columns that it gives.
    pub fn names(&self) -> &[String] {
        &self.selection().names
    }

    pub(crate) fn selection(&self) -> &Selection {
        &self.layout.header.selection
    }

    /// Nothing once the text has ended.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        loop {
            self.fault.take().map_or(Ok(()), Err)?;
            let block = self.parse_text();
            if !block.rows.is_empty() {
                return Ok(Some(block));
            }
            if self.fault.is_none() && !self.lines.read_more()? {
                return if self.lines.text().is_empty() {
                    Ok(None)
                } else {
                    Err(self.error(None, "a quote is never closed"))
                };
            }
        }
    }

    fn parse_text(&mut self) -> Block {
        let text = self.lines.text();
        self.layout.learn_mark(text);
        let pieces: Vec<Parsed> = match &split(text)[..] {
            [whole] => vec![self.layout.parse(whole)],
            pieces => pieces.par_iter().map(|piece| self.layout.parse(piece)).collect(),
        };
        let (rows_before, count) = (self.rows, pieces.iter().map(|piece| piece.row_lines.len()).sum::<usize>());
        let (width, mut texts) = (self.names().len(), Vec::new());
        let (mut values, mut lines) = (Vec::with_capacity(count * width), Vec::with_capacity(count));
        for piece in pieces {
            texts.extend(piece.texts.into_iter().map(|text| Text { row: lines.len() + text.row, ..text }));
            values.extend_from_slice(&piece.values);
            lines.extend(piece.row_lines.iter().map(|before| self.lines.passed + before + 1));
            self.rows += piece.row_lines.len() as u64;
            self.lines.consume(piece.bytes, piece.lines);
            if let Some(fault) = piece.fault {
                self.fault = Some(self.error(fault.slot, &fault.cause));
                break;
            }
        }
        let rows = if width == 0 { Rows::filled(lines.len(), 0, 0.0) } else { Rows::from_values(values, width) };
        Block { rows, rows_before, lines, texts }
    }

    /// An error in the row that comes next.
    fn error(&self, slot: Option<usize>, cause: &str) -> Error {
        let place = Place { row: self.rows + 1, line: Some(self.lines.passed + 1) };
        cell_error(&self.lines.name, place, slot.map(|slot| self.names()[slot].as_str()), cause)
    }
}

/// Cuts text at line ends, unless a quote may hide one.
fn split(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    if memchr(b'"', text).is_none() {
        while let Some(end) = text.get(PIECE_BYTES..).and_then(|tail| memchr(b'\n', tail)) {
            let (piece, rest) = text.split_at(PIECE_BYTES + end + 1);
            pieces.push(piece);
            text = rest;
        }
    }
    pieces.push(text);
    pieces
}

/// A window on decoded text that shows whole lines only.
struct Lines<'a> {
    name: PathBuf,
    source: Box<dyn Read + Send + 'a>,
    /// Holds used text up to `start`, whole lines up to `whole`, and part of a line up to `end`.
    buffer: Vec<u8>,
    start: usize,
    whole: usize,
    end: usize,
    ended: bool,
    /// Lines consumed.
    passed: u64,
}

impl<'a> Lines<'a> {
    fn new(name: &Path, source: impl Read + Send + 'a) -> Self {
        let source = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source));
        let buffer = vec![0; BUFFER_BYTES];
        Self { name: name.to_owned(), source, buffer, start: 0, whole: 0, end: 0, ended: false, passed: 0 }
    }

    fn text(&self) -> &[u8] {
        &self.buffer[self.start..self.whole]
    }

    fn consume(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.passed += lines;
    }

    /// Waits for at least one more line, and tells whether there was one.
    fn read_more(&mut self) -> Result<bool> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.whole, self.end) = (0, self.whole - self.start, self.end - self.start);
        let before = self.whole;
        while self.whole == before && !self.ended {
            if self.end >= TABLE_ROW_BYTES {
                let (line, limit) = (self.passed + 1, TABLE_ROW_BYTES >> 20);
                return Err(table_error(
                    &self.name,
                    format_args!("line {line} is over {limit} MiB, or opens a quote that is never closed"),
                ));
            }
            if self.end == self.buffer.len() {
                self.buffer.resize(2 * self.end, 0);
            }
            let count = match self.source.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                outcome => outcome.map_err(Error::file(&self.name))?,
            };
            let fresh = self.end.saturating_sub(2).max(before);
            (self.end, self.ended) = (self.end + count, count == 0);
            let text = &self.buffer[fresh..self.end];
            // A carriage return at the very end may yet be followed by its line feed.
            let settled = text.len() - text.iter().rev().take(2).take_while(|&&byte| byte == b'\r').count();
            match memrchr(b'\n', text).or_else(|| memrchr(b'\r', &text[..settled])) {
                _ if self.ended => self.whole = self.end,
                Some(last) => self.whole = fresh + last + 1,
                None => {}
            }
        }
        Ok(self.whole > before)
    }
}
