//! The file of paid labels: a title, then a CSV table that grows as they arrive.
//!
//! It is only ever changed in place, through the one handle that holds its lock. Windows cannot rename over an open file.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::Names;
use turaco_core::file::{self, is_stream};
use turaco_core::names::match_columns;
use turaco_core::program::Input;
use turaco_core::{Error, Fault, Result, Rows};
use turaco_table::{Cells, Gaps, TextReader, answer_columns, write_header, write_rows};

const TITLE: &str = "# turaco journal 1 ";

/// A spreadsheet or an editor may put this before the title.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Follows the title, with the number of columns that are inputs. A journal need not have it.
const INPUTS: &str = "inputs=";

/// A written label survives any end of the process. Waiting for the disk, which a power cut needs, is done this often.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// Whether a file is a journal.
pub fn is_journal(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read = || File::open(path)?.take((BYTE_ORDER_MARK.len() + TITLE.len()) as u64).read_to_end(&mut start);
    !is_stream(path) && read().is_ok() && unmarked(&start).starts_with(TITLE.as_bytes())
}

fn unmarked(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(text)
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// A device or a pipe, which can only be appended to.
    is_stream: bool,
    /// The bytes up to the last whole line.
    length: u64,
    /// For each column of the file, its place among the inputs and outputs. Empty until the file has a header.
    order: Vec<usize>,
    /// The rows from earlier fits.
    earlier: usize,
    deliveries: Vec<Delivery>,
    synced: Option<Instant>,
}

/// Rows that this fit wrote together.
struct Delivery {
    batch: usize,
    rows: usize,
    bytes: Range<u64>,
}

/// What earlier fits left in a journal.
#[derive(Default)]
pub(super) struct Contents {
    pub header: Vec<String>,
    pub rows: Rows,
    inputs: Option<usize>,
}

impl Contents {
    /// Where the journal has these inputs, if they are all of its own.
    pub fn input_columns(&self, inputs: &[String]) -> Option<Vec<usize>> {
        let own = self.header.get(..self.inputs.unwrap_or(inputs.len()))?;
        places(inputs, own).filter(|_| own.len() < self.header.len())
    }

    /// Where it has the inputs and then the outputs, if they are all of its own.
    pub fn columns(&self, names: &Names) -> Option<Vec<usize>> {
        let inputs = self.input_columns(names.inputs())?;
        let outputs = places(names.outputs()?, &self.header[inputs.len()..])?;
        Some(inputs.iter().copied().chain(outputs.into_iter().map(|column| inputs.len() + column)).collect())
    }
}

fn places(names: &[String], header: &[String]) -> Option<Vec<usize>> {
    match_columns(names, names.len(), header).ok().filter(|_| names.len() == header.len())?.into_iter().collect()
}

impl Journal {
    /// Locks and reads the file, which is made if it is absent. Follow it with `resume` or `restart` to write to it.
    pub fn open(path: &Path, names: &Names) -> Result<(Self, Contents)> {
        let (is_stream, mut text) = (is_stream(path), Vec::new());
        file::check_writable(path)?;
        let open = OpenOptions::new().read(!is_stream).write(true).append(is_stream).create(!is_stream).open(path);
        let mut file = open.map_err(Error::file(path))?;
        if !is_stream {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(Fault::JournalInUse(path.to_owned()).into()),
                // A file system without locks does not stop a fit.
                Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => Err(error),
                _ => file.read_to_end(&mut text),
            }
            .map_err(Error::file(path))?;
        }
        if !TITLE.bytes().zip(unmarked(&text)).all(|(ours, theirs)| ours == *theirs) {
            return Err(Fault::NotJournal(path.to_owned()).into());
        }
        // A crash may have cut the last line short, even in the middle of a number.
        text.truncate(memchr::memrchr2(b'\n', b'\r', &text).map_or(0, |last| last + 1));
        let contents = read(path, unmarked(&text), names)?;
        let (path, length, earlier) = (path.to_owned(), text.len() as u64, contents.rows.len());
        let (order, deliveries) = (Vec::new(), Vec::new());
        Ok((Self { path, file, is_stream, length, order, earlier, deliveries, synced: None }, contents))
    }

    /// Goes on after the earlier rows. `columns` is from [`Contents::columns`].
    pub fn resume(&mut self, columns: &[usize]) -> Result<()> {
        self.order = vec![0; columns.len()];
        columns.iter().enumerate().for_each(|(place, &column)| self.order[column] = place);
        self.cut(self.length).map_err(Error::file(&self.path))?;
        // The date tells which of several journals was used last. Only a file's owner may set it.
        let _ = self.file.set_modified(SystemTime::now());
        Ok(())
    }

    /// Leaves only a title, which also shows that the file can be written before anything is paid for.
    pub fn restart(&mut self, inputs: usize) -> Result<()> {
        self.earlier = 0;
        self.cut(0).map_err(Error::file(&self.path))?;
        self.write(format!("{TITLE}{INPUTS}{inputs}\n").as_bytes())
    }

    pub fn copy_to(&mut self, path: &Path) -> Result<()> {
        self.file.rewind().map_err(Error::file(&self.path))?;
        file::write_atomically(path, |out| io::copy(&mut self.file, out).map(drop).map_err(Error::file(path)))
    }

    /// Nothing for a stream, from which no fit can resume.
    pub fn path(&self) -> Option<&Path> {
        (!self.is_stream).then_some(&self.path)
    }

    pub fn len(&self) -> usize {
        self.earlier + self.deliveries.iter().map(|delivery| delivery.rows).sum::<usize>()
    }

    pub fn append(&mut self, batch: usize, names: &Names, inputs: &Rows, outputs: &Rows) -> Result<()> {
        let mut text = Vec::new();
        if self.order.is_empty() {
            let columns = names.columns();
            write_header(&mut text, b',', columns.iter().map(String::as_str)).map_err(Error::file(&self.path))?;
            self.write(&std::mem::take(&mut text))?;
            self.order = (0..columns.len()).collect();
        }
        let values = inputs.iter().zip(outputs.iter()).flat_map(|(inputs, outputs)| inputs.iter().chain(outputs));
        let rows = Rows::from_values(values.copied().collect(), self.order.len());
        let ordered: Vec<Input> = self.order[..inputs.width()].iter().map(|&at| names.domain()[at].clone()).collect();
        let (inputs, outputs) = self.order.split_at(inputs.width());
        let (inputs, outputs) = (rows.select_columns(inputs), rows.select_columns(outputs));
        write_rows(&mut text, b',', rows.len(), &[Cells::Inputs(&inputs, &ordered), Cells::Numbers(&outputs)])
            .map_err(Error::file(&self.path))?;
        let start = self.length;
        self.write(&text)?;
        self.deliveries.push(Delivery { batch, rows: rows.len(), bytes: start..self.length });
        if self.synced.is_none_or(|synced| synced.elapsed() > SYNC_INTERVAL) { self.sync() } else { Ok(()) }
    }

    pub fn sync(&mut self) -> Result<()> {
        self.synced = Some(Instant::now());
        if self.is_stream { Ok(()) } else { self.file.sync_data().map_err(Error::file(&self.path)) }
    }

    /// Removes the labels of this fit's batches that turned out to be worthless. Where others follow them they become a
    /// blank line, since moving those others would put them at risk.
    pub fn retract(&mut self, worthless: impl Fn(usize) -> bool) -> Result<()> {
        let gone: Vec<Delivery> = self.deliveries.extract_if(.., |delivery| worthless(delivery.batch)).collect();
        for Delivery { bytes, rows, .. } in gone.into_iter().rev() {
            if bytes.end == self.length {
                self.cut(bytes.start)
            } else if self.is_stream || rows == 0 {
                Ok(())
            } else {
                let blank = vec![b' '; (bytes.end - bytes.start - 1) as usize];
                self.file.seek(SeekFrom::Start(bytes.start)).and_then(|_| self.file.write_all(&blank))
            }
            .map_err(Error::file(&self.path))?;
        }
        Ok(())
    }

    /// Adds whole lines. After a failure none of them stays, so that the next ones do not run on from half a number.
    fn write(&mut self, text: &[u8]) -> Result<()> {
        let end = if self.is_stream { Ok(0) } else { self.file.seek(SeekFrom::Start(self.length)) };
        let written = end.and_then(|_| self.file.write_all(text));
        written.inspect_err(|_| drop(self.cut(self.length))).map_err(Error::file(&self.path))?;
        self.length += text.len() as u64;
        Ok(())
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        self.length = length;
        if self.is_stream { Ok(()) } else { self.file.set_len(length) }
    }
}

impl Drop for Journal {
    /// Neither failure loses a label, so neither is reported.
    fn drop(&mut self) {
        if let Some(path) = self.path().filter(|_| self.len() == 0) {
            let _ = fs::remove_file(path);
        }
        // Closing is not enough where a forked worker still has the file open.
        let _ = self.file.unlock();
    }
}

fn read(path: &Path, text: &[u8], names: &Names) -> Result<Contents> {
    let mut lines = text.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.trim_ascii().is_empty());
    let (Some(title), Some(header), Some(_)) = (lines.next(), lines.next(), lines.next()) else {
        return Ok(Contents::default());
    };
    let title = String::from_utf8_lossy(title.strip_prefix(TITLE.as_bytes()).unwrap_or_default());
    let inputs = title.strip_prefix(INPUTS).and_then(|count| count.trim_end_matches([',', ';', '\t']).parse().ok());
    let header = answer_columns(header, true).map(|(numbers, _)| numbers).filter(|header| !header.is_empty());
    let header = header.ok_or_else(|| Fault::NotJournal(path.to_owned()))?;
    let mut contents = Contents { rows: Rows::new(header.len()), header, inputs };
    let (mut columns, own) = (contents.header.clone(), contents.input_columns(names.inputs()));
    own.iter().flatten().zip(names.inputs()).for_each(|(&column, name)| columns[column].clone_from(name));
    // Another problem's journal may have words anywhere.
    let gaps = if own.is_some() { Gaps::Keep } else { Gaps::KeepText };
    let mut reader = TextReader::new(path, text, &names.reading(&columns, gaps))?;
    while let Some(block) = reader.next_block()? {
        contents.rows.append(&block.rows);
    }
    Ok(contents)
}
