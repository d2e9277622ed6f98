//! One process that runs the user's code, so that its crash, its printing and its static state are its own.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

pub const SOURCE: &str = include_str!("worker.c");

/// The bits of a request's mode, as `worker.c` has them. With none, memory that should not be read holds huge numbers.
pub const ZERO_OUTPUTS: i64 = 1;
pub const ZERO_SLACK: i64 = 2;
pub const TIME: i64 = 4;

/// How much of what a worker last printed to standard error is kept for a message.
const LAST_WORDS: usize = 600;

/// How to start a worker.
pub struct Launch {
    pub executable: PathBuf,
    pub arguments: Vec<OsString>,
    pub outputs: usize,
}

pub enum Event {
    Ready,
    /// For labels, the status is one more than a parameter that was overrun. For a timing it is nanoseconds.
    Replied {
        status: i64,
        outputs: Vec<f64>,
    },
    Ended,
}

pub struct Worker {
    child: Child,
    requests: ChildStdin,
    /// Tells the thread that reads replies how many rows the next one has.
    expected: Sender<usize>,
    /// The worker maps this file, and keeps in it one more than the row that it is on. That outlives any crash.
    progress: NamedTempFile,
    /// The progress when it was last seen to change.
    seen: (i64, Instant),
    errors: Option<JoinHandle<Vec<u8>>>,
}

impl Worker {
    /// Its events go to `events`, with `index`.
    pub fn start(launch: &Launch, index: usize, events: Sender<(usize, Event)>) -> io::Result<Self> {
        let mut progress = NamedTempFile::new_in(launch.executable.parent().unwrap_or(&launch.executable))?;
        progress.write_all(&0i64.to_ne_bytes())?;
        let mut command = Command::new(&launch.executable);
        command.arg(progress.path()).args(&launch.arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(requests), Some(replies), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three were piped");
        };
        let ((expected, sizes), outputs) = (mpsc::channel(), launch.outputs);
        let mut worker = Self { child, requests, expected, progress, seen: (0, Instant::now()), errors: None };
        thread::Builder::new().spawn(move || {
            let send = |event| _ = events.send((index, event));
            if listen(replies, sizes.into_iter().map(|rows: usize| rows * outputs), send).is_err() {
                send(Event::Ended);
            }
        })?;
        worker.errors = Some(thread::Builder::new().spawn(move || tail(errors))?);
        Ok(worker)
    }

    /// Call only while the worker is idle, when it reads all of a request at once.
    pub fn send(&mut self, rows: usize, mode: i64, inputs: &[f64]) {
        let header = [rows as i64, mode].map(i64::to_ne_bytes).into_iter();
        let words: Vec<[u8; 8]> = header.chain(inputs.iter().map(|x| x.to_ne_bytes())).collect();
        // These fail only if the process has gone, which comes back as `Event::Ended`.
        let _ = self.expected.send(rows);
        let _ = self.requests.write_all(words.as_flattened());
        self.seen = (0, Instant::now());
    }

    /// The row of its request that it is on, or was on when it ended.
    pub fn row(&self) -> Option<usize> {
        usize::try_from(self.progress().checked_sub(1)?).ok()
    }

    /// For how long it has been seen to make no progress.
    pub fn stalled(&mut self) -> Duration {
        let progress = self.progress();
        if progress != self.seen.0 {
            self.seen = (progress, Instant::now());
        }
        self.seen.1.elapsed()
    }

    fn progress(&self) -> i64 {
        let (mut file, mut bytes): (&File, _) = (self.progress.as_file(), [0; 8]);
        file.rewind().and_then(|()| file.read_exact(&mut bytes)).map_or(0, |()| i64::from_ne_bytes(bytes))
    }

    /// After [`Event::Ended`]: how it ended, and what it last printed to standard error.
    pub fn end(&mut self) -> (io::Result<ExitStatus>, String) {
        // A process that it started may hold the pipe open, and one that closed its own pipes may live on.
        let deadline = Instant::now() + Duration::from_secs(1);
        while Instant::now() < deadline && self.errors.as_ref().is_some_and(|errors| !errors.is_finished()) {
            thread::sleep(Duration::from_millis(1));
        }
        let words = self.errors.take().filter(JoinHandle::is_finished).and_then(|errors| errors.join().ok());
        let _ = self.child.kill();
        let words = String::from_utf8_lossy(&words.unwrap_or_default()).into_owned();
        (self.child.wait(), words.replace(|letter: char| letter.is_control() && letter != '\n', " ").trim().to_owned())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // These fail only if the process has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn listen(replies: ChildStdout, sizes: impl Iterator<Item = usize>, send: impl Fn(Event)) -> io::Result<()> {
    let mut replies = BufReader::new(replies);
    let mut lines = replies.by_ref().split(b'\n');
    while lines.next().ok_or(io::ErrorKind::UnexpectedEof)?? != b"turaco-ready" {}
    send(Event::Ready);
    for size in sizes {
        let mut words = vec![[0; 8]; 1 + size];
        replies.read_exact(words.as_flattened_mut())?;
        let outputs = words[1..].iter().map(|&word| f64::from_ne_bytes(word)).collect();
        send(Event::Replied { status: i64::from_ne_bytes(words[0]), outputs });
    }
    Ok(())
}

fn tail(mut errors: impl Read) -> Vec<u8> {
    let (mut kept, mut block) = (Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = errors.read(&mut block) {
        kept.extend(&block[..count]);
        kept.drain(..kept.len().saturating_sub(LAST_WORDS));
    }
    kept
}
