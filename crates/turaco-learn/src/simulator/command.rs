//! A simulator that is a shell command: CSV inputs on its standard input, CSV outputs on its standard output.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{ChildStderr, ChildStdout};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::process::Process;
use super::{Backend, Batch, Names};
use turaco_core::file::is_same_file;
use turaco_core::limits::{TABLE_ROW_BYTES, TABLE_TITLE_LINES};
use turaco_core::{Error, Fault, Result, Rows};
use turaco_table::{Cells, Gaps, TextReader, answer_columns, write_header, write_rows};

const POLL: Duration = Duration::from_millis(50);

/// How long to wait for the rest of a pipe after the command has gone. A process that it left behind may hold it open.
const LINGER: Duration = Duration::from_secs(1);

/// Blocks of rows that may wait to be journalled.
const QUEUED: usize = 64;

/// How much of the end of the command's error output is shown.
const ERROR_BYTES: usize = 4096;

/// A shell command that reads CSV inputs, and writes CSV outputs in the same order.
pub struct Command {
    line: String,
}

impl Command {
    /// The line is run by `sh`, or on Windows by `cmd`.
    pub fn new(line: &str) -> Self {
        Self { line: line.to_owned() }
    }

    /// Whether a word of the line may stand for this file, which exists: as a path from here or from a folder that the
    /// line moves to, as a program on the `PATH`, or as a Python module.
    pub fn names(&self, file: &Path) -> bool {
        let Some(whole) = file.canonicalize().ok().filter(|whole| whole.is_file()) else { return false };
        let words = self.line.split(|letter: char| letter.is_whitespace() || "\"'=;|&<>()".contains(letter));
        let quoted = self.line.split(['"', '\'']).skip(1).step_by(2);
        words.chain(quoted).filter(|word| !word.is_empty()).any(|word| {
            let (path, module) = (Path::new(word.trim_start_matches("./")), word.replace('.', "/") + ".py");
            if path.exists() { is_same_file(path, file) } else { whole.ends_with(path) || whole.ends_with(module) }
        })
    }

    /// Passes on rows until the command has ended.
    fn collect(process: &Process, answers: &Receiver<Result<Rows>>, batch: &mut Batch<'_>) -> Result<()> {
        let mut ended = None;
        loop {
            let answer = answers.recv_timeout(POLL);
            let (silent, closed) = (answer.is_err(), matches!(answer, Err(RecvTimeoutError::Disconnected)));
            let fault = match answer {
                Ok(Ok(rows)) => batch.deliver(&rows).map(|()| None)?,
                Ok(Err(fault)) => Some(fault),
                Err(_) => None,
            };
            let status = process.status().map_err(Fault::Process)?;
            let abandoned = silent && status.is_some() && ended.get_or_insert_with(Instant::now).elapsed() > LINGER;
            match (status, fault) {
                (Some(status), fault) if !status.success() && (closed || abandoned || fault.is_some()) => {
                    return Err(Fault::Exit(status).into());
                }
                (_, Some(fault)) => return Err(Fault::Unreadable(Box::new(fault)).into()),
                (Some(_), None) if closed || (abandoned && batch.is_complete()) => return Ok(()),
                _ => {}
            }
            if let Err(stop) = batch.check() {
                // These have been paid for.
                answers.try_iter().flatten().take(QUEUED).try_for_each(|rows| batch.deliver(&rows))?;
                return Err(stop);
            }
        }
    }
}

impl Backend for Command {
    /// Each pipe has a thread of its own, so none can fill while we wait on another.
    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()> {
        let (process, mut input, output, errors) = Process::start(&self.line).map_err(Fault::Process)?;
        let (process, names, inputs) = (Arc::new(process), batch.names(), inputs.clone());
        // A simulator that stops reading shows it by its status or its count of rows.
        thread::spawn(move || {
            write_header(&mut input, b',', names.inputs().iter().map(String::as_str))
                .and_then(|()| write_rows(&mut input, b',', inputs.len(), &[Cells::Arguments(&inputs, names.domain())]))
        });
        let (send_tail, tail) = mpsc::channel();
        thread::spawn(move || send_tail.send(read_tail(errors)));
        let (send_answer, answers) = mpsc::sync_channel(QUEUED);
        let (output, names) = (Output { pipe: output, process: process.clone() }, batch.names());
        thread::spawn(move || read_answers(output, &names, &send_answer).or_else(|fault| send_answer.send(Err(fault))));

        let outcome = Self::collect(&process, &answers, batch);
        process.end(outcome.is_ok());
        batch.remark(&tail.recv_timeout(LINGER).unwrap_or_default());
        outcome
    }
}

/// The command's standard output, which ends well only if the command does. A crash may cut a number short.
struct Output {
    pipe: ChildStdout,
    process: Arc<Process>,
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, mut pause) = (self.pipe.read(buffer)?, POLL / 100);
        while count == 0 && !buffer.is_empty() {
            match self.process.status()? {
                Some(status) if status.success() => break,
                Some(_) => return Err(io::Error::other("the simulator failed")),
                None => thread::sleep(pause),
            }
            pause = POLL.min(2 * pause);
        }
        Ok(count)
    }
}

fn read_answers(output: Output, names: &Names, answers: &SyncSender<Result<Rows>>) -> Result<()> {
    let (name, mut output, mut start) = (Path::new("the simulator's output"), BufReader::new(output), Vec::new());
    let outputs = match names.outputs() {
        Some(outputs) => outputs,
        None => {
            let (numbers, words) = read_header(&mut output, &mut start).map_err(Error::file(name))?;
            names.learn(&numbers, &words)?
        }
    };
    let mut reader =
        TextReader::new(name, start.as_slice().chain(output), &names.reading(outputs, Gaps::KeepEmptyRows))?;
    while let Some(block) = reader.next_block()? {
        answers.send(Ok(block.rows)).map_err(|_| Error::Interrupted)?;
    }
    Ok(())
}

/// The columns of numbers in an answer, and those of words. `start` keeps the text that it took to tell them.
fn read_header(output: &mut impl BufRead, start: &mut Vec<u8>) -> io::Result<(Vec<String>, Vec<String>)> {
    let (mut output, mut lines) = (output.take(TABLE_ROW_BYTES as u64), 0);
    loop {
        lines += 1;
        let ended = output.read_until(b'\n', start)? == 0 || lines > TABLE_TITLE_LINES;
        if let Some(columns) = answer_columns(start, ended) {
            return Ok(columns);
        }
    }
}

fn read_tail(mut errors: ChildStderr) -> String {
    let mut tail = Vec::new();
    while errors.by_ref().take(ERROR_BYTES as u64).read_to_end(&mut tail).is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(ERROR_BYTES));
    }
    String::from_utf8_lossy(&tail).into_owned()
}
