//! The file of paid labels: a title that says whose they are, then a CSV table that grows as they arrive.

use std::collections::VecDeque;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Identity;
use crate::labels::bits;
use turaco_core::file::{Replacement, check_writable, is_stream};
use turaco_core::{Error, Message, Monitor, Program, Result, Rows, message, option};
use turaco_table::{Cells, Columns, Gaps, TextReader, write_header, write_rows};

const TITLE: &str = "# turaco journal 1 ";

/// A written label survives any end of the process. Waiting for the disk, which a power cut needs, is done this often.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// Where the journal is kept.
#[derive(Clone, Debug)]
pub enum JournalFile {
    /// A file that the user named. It is refused if it holds another simulator's labels. A device keeps no journal.
    Named(PathBuf),
    /// `STEM.labels.csv`, or `STEM.labels-2.csv` and so on where that holds another simulator's labels.
    Beside(PathBuf),
    /// No journal is kept.
    None,
}

pub(super) struct Journal {
    path: PathBuf,
    /// Locked, and open for appending.
    file: File,
    owner: Identity,
    names: Vec<String>,
    /// All that the file holds, as inputs and then outputs, each with the batch of this fit that paid for it.
    rows: Rows,
    batches: Vec<Option<usize>>,
    /// Rows from earlier fits that this one has not used. An input that is asked for twice was paid for twice.
    unused: FxHashMap<Vec<u64>, VecDeque<usize>>,
    synced: Option<Instant>,
}

enum Opened {
    Ours(Box<Journal>),
    /// With the cause, which follows the file's name, and the fix.
    Foreign(String, Message),
}

impl Journal {
    /// `trust` accepts the labels of another simulator or program.
    pub(super) fn open(
        file: &JournalFile,
        program: &Program,
        mut owner: Identity,
        trust: bool,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>> {
        owner.add_code("the program", program.source.text.as_bytes());
        owner.add_code("the program's list of columns", program.column_names().join("\n").as_bytes());
        let stem = match file {
            JournalFile::None => return Ok(None),
            JournalFile::Named(path) if is_stream(path) => return Ok(None),
            JournalFile::Named(path) => {
                return match Self::open_at(path, program, &owner, trust)? {
                    Opened::Ours(journal) => Ok(Some(*journal)),
                    Opened::Foreign(cause, fix) => {
                        Err(Error::Simulator(format!("{} {cause}", path.display())).advise(fix))
                    }
                };
            }
            JournalFile::Beside(stem) => stem,
        };
        let (mut number, mut passed_over) = (1, None);
        loop {
            let mut path = stem.clone().into_os_string();
            path.push(if number == 1 { ".labels.csv".into() } else { format!(".labels-{number}.csv") });
            match Self::open_at(path.as_ref(), program, &owner, false)? {
                Opened::Foreign(cause, fix) => passed_over = Some((PathBuf::from(path), cause, fix)),
                Opened::Ours(journal) => match passed_over.filter(|_| journal.rows.is_empty()) {
                    Some((latest, ..)) if trust => {
                        return Self::open(&JournalFile::Named(latest), program, owner, trust, monitor);
                    }
                    Some((latest, cause, fix)) => {
                        monitor.advise(
                            &message!["starting a new journal, since ", latest.display(), " ", cause, "; "].then(fix),
                        );
                        return Ok(Some(*journal));
                    }
                    None => return Ok(Some(*journal)),
                },
            }
            number += 1;
        }
    }

    fn open_at(path: &Path, program: &Program, owner: &Identity, trust: bool) -> Result<Opened> {
        check_writable(path)?;
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path).map_err(Error::file(path))?;
        let (locked, mut text) = (lock(&file).map_err(Error::file(path))?, Vec::new());
        file.read_to_end(&mut text).map_err(Error::file(path))?;
        if !TITLE.bytes().zip(&text).all(|(ours, theirs)| ours == *theirs) {
            let fix = message!["to fit a labelled table, give it as ", option("data")];
            return Ok(Opened::Foreign("is not a journal".into(), fix));
        }
        // A crash may have cut the last line short, even in the middle of a number.
        text.truncate(memchr::memrchr(b'\n', &text).map_or(0, |last| last + 1));
        let mut lines = text.splitn(3, |&byte| byte == b'\n');
        let (title, has_labels) = (lines.next().unwrap_or_default(), lines.nth(1).is_some_and(|rest| !rest.is_empty()));
        let written_by = title.get(TITLE.len()..).and_then(|json| serde_json::from_slice::<Identity>(json).ok());
        let change = written_by.as_ref().map_or(Some("its title line".into()), |then| then.difference(owner));
        if let Some(part) = change.as_ref().filter(|_| has_labels && !trust) {
            let cause = format!("holds labels from another program or simulator: {part} has changed");
            return Ok(Opened::Foreign(cause, message!["if they still hold, add ", option("trust_labels")]));
        }
        if !locked {
            let fix = message!["wait for it, or name another journal with ", option("labels")];
            return Err(Error::Simulator(format!("another fit is using {}", path.display())).advise(fix));
        }
        let names = program.column_names();
        let mut rows = Rows::new(names.len());
        if has_labels {
            let mut reader = TextReader::new(path, &text[..], &Columns::new(&names, Gaps::Keep))?;
            while let Some(block) = reader.next_block()? {
                rows.append(&block.rows);
            }
        }
        let mut unused = FxHashMap::<_, VecDeque<_>>::default();
        rows.iter()
            .enumerate()
            .for_each(|(index, row)| unused.entry(bits(&row[..program.inputs.len()])).or_default().push_back(index));
        let owner = written_by.filter(|_| has_labels && change.is_none()).unwrap_or_else(|| owner.clone());
        let batches = vec![None; rows.len()];
        let mut journal = Self { path: path.to_owned(), file, owner, names, rows, batches, unused, synced: None };
        journal.rewrite()?;
        Ok(Opened::Ours(Box::new(journal)))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The outputs that an earlier fit paid for at these inputs, if it did.
    pub(super) fn take(&mut self, inputs: &[f64]) -> Option<&[f64]> {
        let index = self.unused.get_mut(&bits(inputs))?.pop_front()?;
        Some(&self.rows.row(index)[inputs.len()..])
    }

    pub(super) fn append(&mut self, batch: usize, inputs: &Rows, outputs: &Rows) -> Result<()> {
        for (inputs, outputs) in inputs.iter().zip(outputs.iter()) {
            self.rows.push(&[inputs, outputs].concat());
            self.batches.push(Some(batch));
        }
        let cells = [Cells::Numbers(inputs), Cells::Numbers(outputs)];
        write_rows(&mut self.file, b',', inputs.len(), &cells).map_err(Error::file(&self.path))?;
        if self.synced.is_none_or(|synced| synced.elapsed() > SYNC_INTERVAL) { self.sync() } else { Ok(()) }
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        self.synced = Some(Instant::now());
        self.file.sync_data().map_err(Error::file(&self.path))
    }

    /// Removes the labels of this fit's batches that turned out to be worthless.
    pub(super) fn retract(&mut self, worthless: impl Fn(usize) -> bool) -> Result<()> {
        let kept: Vec<usize> = (0..self.rows.len()).filter(|&row| !self.batches[row].is_some_and(&worthless)).collect();
        self.batches = kept.iter().map(|&row| self.batches[row]).collect();
        self.rows = self.rows.select(kept);
        self.rewrite()
    }

    /// Takes what the simulator has changed by running, such as its log, out of its identity.
    pub(super) fn forget_changed_state(&mut self, now: impl FnOnce() -> Identity) -> Result<()> {
        if self.owner.has_state() && self.owner.forget_changed_state(&now()) { self.rewrite() } else { Ok(()) }
    }

    /// Replaces the file atomically, by one that is already locked.
    fn rewrite(&mut self) -> Result<()> {
        let replacement = Replacement::of(&self.path)?;
        let write = || {
            let mut file = replacement.file();
            lock(file)?;
            writeln!(file, "{TITLE}{}", serde_json::to_string(&self.owner)?)?;
            write_header(&mut file, b',', self.names.iter().map(String::as_str))?;
            write_rows(&mut file, b',', self.rows.len(), &[Cells::Numbers(&self.rows)])
        };
        self.file = write().and_then(|()| replacement.commit()).map_err(Error::file(&self.path))?;
        Ok(())
    }
}

impl Drop for Journal {
    /// Neither failure loses a label, so neither is reported.
    fn drop(&mut self) {
        if self.rows.is_empty() {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough where a forked worker still has the file open.
        let _ = self.file.unlock();
    }
}

/// False if another fit has the lock. A file system without locks does not stop a fit.
fn lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => Err(error),
        _ => Ok(true),
    }
}
