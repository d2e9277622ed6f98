//! A simulator that is a shell command: CSV inputs on its standard input, CSV outputs on its standard output.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{ChildStderr, ChildStdout};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::process::Process;
use super::{Backend, Batch, Identity};
use turaco_core::{Error, Program, Result, Rows};
use turaco_table::{Cells, Columns, Gaps, TextReader, write_header, write_rows};

const POLL: Duration = Duration::from_millis(50);

/// How long to wait for the rest of a pipe after the command has gone. A process that it left behind may hold it open.
const LINGER: Duration = Duration::from_secs(1);

/// Blocks of rows that may wait to be journalled.
const QUEUED: usize = 64;

/// How much of the end of the command's error output is shown.
const ERROR_BYTES: usize = 4096;

/// Files in the command line that are part of the simulator, by extension. Others may be its logs.
const SCRIPTS: [&str; 12] = ["py", "sh", "r", "jl", "m", "js", "pl", "rb", "awk", "lua", "jar", "t"];

/// Larger files are told apart by size and date.
const HASHED_BYTES: u64 = 16 << 20;

/// A shell command that reads CSV inputs, and writes CSV outputs in the same order.
pub struct Command {
    line: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl Command {
    /// The program gives the names of the columns.
    pub fn new(line: &str, program: &Program) -> Self {
        Self { line: line.to_owned(), inputs: program.input_names(), outputs: program.output_names() }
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
            let status =
                process.status().map_err(|error| Error::Simulator(format!("the simulator was lost: {error}")))?;
            let abandoned = silent && status.is_some() && ended.get_or_insert_with(Instant::now).elapsed() > LINGER;
            match (status, fault) {
                (Some(status), fault) if !status.success() && (closed || abandoned || fault.is_some()) => {
                    return Err(Error::Simulator(format!("the simulator failed ({status})")));
                }
                (_, Some(fault)) => {
                    return Err(Error::Simulator(format!(
                        "{fault}\nIt must write only CSV to standard output, and messages to standard error."
                    )));
                }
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
    fn identity(&self) -> Identity {
        let mut identity = Identity::default();
        identity.add_code("the command", self.line.as_bytes());
        let words = self.line.split(|letter: char| letter.is_whitespace() || "\"'=;|&<>()".contains(letter));
        let quoted = self.line.split(['"', '\'']).skip(1).step_by(2);
        for (word, content) in words.chain(quoted).filter_map(|word| Some((word, content(Path::new(word))?))) {
            let extension = Path::new(word).extension().unwrap_or_default().to_ascii_lowercase();
            if SCRIPTS.iter().any(|script| extension == *script) || self.line.split_whitespace().next() == Some(word) {
                identity.add_code(format!("the file {word}"), &content);
            } else {
                identity.add_state(format!("the file {word}"), &content);
            }
        }
        identity
    }

    /// Each pipe has a thread of its own, so none can fill while we wait on another.
    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()> {
        let (process, mut input, output, errors) = Process::start(&self.line)
            .map_err(|error| Error::Simulator(format!("the simulator could not be started: {error}")))?;
        let (process, names, inputs) = (Arc::new(process), self.inputs.clone(), inputs.clone());
        // A simulator that stops reading shows it by its status or its count of rows.
        thread::spawn(move || {
            write_header(&mut input, b',', names.iter().map(String::as_str))
                .and_then(|()| write_rows(&mut input, b',', inputs.len(), &[Cells::Numbers(&inputs)]))
        });
        let (send_tail, tail) = mpsc::channel();
        thread::spawn(move || send_tail.send(read_tail(errors)));
        let (send_answer, answers) = mpsc::sync_channel(QUEUED);
        let (output, columns) =
            (Output { pipe: output, process: process.clone() }, Columns::new(&self.outputs, Gaps::KeepEmptyRows));
        thread::spawn(move || {
            read_answers(output, &columns, &send_answer).or_else(|fault| send_answer.send(Err(fault)))
        });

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

fn read_answers(output: Output, columns: &Columns, answers: &SyncSender<Result<Rows>>) -> Result<()> {
    let mut reader = TextReader::new(Path::new("the simulator's output"), output, columns)?;
    while let Some(block) = reader.next_block()? {
        answers.send(Ok(block.rows)).map_err(|_| Error::Interrupted)?;
    }
    Ok(())
}

fn read_tail(mut errors: ChildStderr) -> String {
    let mut tail = Vec::new();
    while errors.by_ref().take(ERROR_BYTES as u64).read_to_end(&mut tail).is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(ERROR_BYTES));
    }
    String::from_utf8_lossy(&tail).into_owned()
}

/// What stands for a file's content. Nothing if the path is no plain file.
fn content(path: &Path) -> Option<Vec<u8>> {
    let file = fs::metadata(path).ok().filter(|file| file.is_file() && !turaco_core::file::is_stream(path))?;
    if file.len() <= HASHED_BYTES {
        return fs::read(path).ok();
    }
    let modified = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {}", file.len(), modified.as_nanos()).into_bytes())
}
