//! Reading a table of either format.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use super::block::{Block, cell_error};
use super::columns::{Columns, Gaps, Selection};
use super::csv::TextReader;
use super::parquet::ParquetReader;
use turaco_core::file::is_standard;
use turaco_core::{Error, Result, Rows};

enum Format {
    Text(Box<TextReader<'static>>),
    Parquet(Box<ParquetReader>),
}

/// Streams a table in blocks of a few megabytes.
pub struct Reader {
    format: Format,
    name: PathBuf,
    gaps: Gaps,
}

impl Reader {
    /// The content tells the format, whatever the name. `-` is standard input.
    pub fn open(path: &Path, columns: Columns) -> Result<Self> {
        let name = if is_standard(path) { Path::new("standard input") } else { path };
        let failed = Error::file(name);
        let mut source: Box<dyn Read + Send> =
            if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(&failed)?) };
        let mut magic = Vec::new();
        source.by_ref().take(4).read_to_end(&mut magic).map_err(&failed)?;
        let (is_parquet, mut source) = (magic == b"PAR1", Cursor::new(magic).chain(source));
        let format = if is_parquet {
            // Parquet is read from its end, which a pipe cannot do.
            let file = if !is_standard(path) && path.is_file() { File::open(path) } else { spool(&mut source) };
            Format::Parquet(Box::new(ParquetReader::new(name, file.map_err(&failed)?, &columns)?))
        } else {
            Format::Text(Box::new(TextReader::new(name, Filling { source, ended: false }, &columns)?))
        };
        Ok(Self { format, name: name.to_owned(), gaps: columns.gaps })
    }

    /// The table's name, for messages.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub(crate) fn selection(&self) -> &Selection {
        match &self.format {
            Format::Text(reader) => reader.selection(),
            Format::Parquet(reader) => &reader.selection,
        }
    }

    /// All the rows that are left.
    pub fn read_all(mut self) -> Result<Rows> {
        let mut rows = Rows::new(self.selection().names.len());
        while let Some(block) = self.next_block()? {
            rows.append(&block.rows);
        }
        Ok(rows)
    }

    /// Nothing once the table has ended. A block is never empty.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        let block = match &mut self.format {
            Format::Text(reader) => reader.next_block()?,
            Format::Parquet(reader) => reader.next_block()?,
        };
        if self.gaps == Gaps::Refuse
            && let Some(block) = &block
            && let Some(gap) = block.rows.values().iter().position(|value| !value.is_finite())
        {
            let (width, infinite) = (block.rows.width(), block.rows.values()[gap].is_infinite());
            let cause = if infinite { "the value is infinite" } else { "the value is missing or NaN" };
            return Err(cell_error(
                &self.name,
                block.place(gap / width),
                Some(&self.selection().names[gap % width]),
                cause,
            ));
        }
        Ok(block)
    }
}

/// Fills each buffer, since the pieces that a pipe gives are too small to share between threads.
struct Filling<R> {
    source: R,
    /// A terminal tells of its end only once.
    ended: bool,
}

impl<R: Read> Read for Filling<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.ended {
            match self.source.read(&mut buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }
}

fn spool(source: &mut impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(source, &mut file)?;
    Ok(file)
}
