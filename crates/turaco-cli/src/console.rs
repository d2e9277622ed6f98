//! Results on standard output; progress and notes on standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use serde::Serialize;
use turaco_core::{Error, Monitor, file};

/// Where standard error is no terminal, a long job writes a line this often.
const LOG_SECONDS: u64 = 10;

/// The job's files were written, but it did not reach what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Shortfall(pub String);

pub struct Console {
    json: bool,
    quiet: bool,
    /// Drawn only on a terminal.
    bar: Mutex<ProgressBar>,
    start: Instant,
    /// The last of the job's periods of [`LOG_SECONDS`] that got its line.
    logged_period: AtomicU64,
    interrupted: Arc<AtomicBool>,
    output_taken: AtomicBool,
}

impl Console {
    pub fn new(json: bool, quiet: bool, interrupted: Arc<AtomicBool>) -> Self {
        Self {
            json,
            quiet,
            bar: Mutex::new(ProgressBar::hidden()),
            start: Instant::now(),
            logged_period: AtomicU64::new(0),
            interrupted,
            output_taken: AtomicBool::new(false),
        }
    }

    /// Call before any work: fails unless `output` can be written and is none of the command's other files.
    pub fn prepare_output(&self, output: &Path, others: &[PathBuf]) -> Result<()> {
        turaco_workflow::check_output(output, others)?;
        self.claim(output)
    }

    /// Keeps results off standard output if a file goes there.
    pub fn claim(&self, output: &Path) -> Result<()> {
        if file::is_standard(output) || output == Path::new("/dev/stdout") {
            if self.json {
                bail!("--json and the file would both go to standard output; give the file a name");
            }
            self.output_taken.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Prints a command's result: `value` under `--json`, and otherwise `text`.
    ///
    /// The text goes to standard error if a file was written to standard output.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(value)? } else { text() };
        self.bar().finish_and_clear();
        if self.output_taken.load(Ordering::Relaxed) {
            self.note_plainly(&text);
            return Ok(());
        }
        self.print(&text)
    }

    /// Prints a line to standard output. Unlike `println!`, it does not panic on a closed pipe or a full disk.
    pub fn print(&self, text: &str) -> Result<()> {
        let mut out = io::stdout().lock();
        let written = writeln!(out, "{}", text.trim_end_matches('\n')).and_then(|()| out.flush());
        Ok(written.map_err(Error::file(Path::new("standard output")))?)
    }

    /// Prints a line to standard error, even under `--quiet`.
    pub fn tell(&self, text: &str) {
        // Nobody is left to tell if this fails.
        let _ = self.bar().suspend(|| writeln!(io::stderr(), "{text}"));
    }

    fn note_plainly(&self, text: &str) {
        if !self.quiet {
            self.tell(text);
        }
    }

    fn bar(&self) -> MutexGuard<'_, ProgressBar> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Monitor for Console {
    /// A total of 0 is unknown, and shows a count in place of a bar.
    fn stage(&self, name: &str, total: u64) {
        if self.quiet {
            return;
        }
        let template = match total {
            0 => "{msg} {count}({elapsed})",
            _ => "{msg} [{bar:30}] {human_pos}/{human_len} ({eta} left)",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ");
        let style = style.with_key("count", |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = if state.pos() > 0 { write!(text, "{} ", HumanCount(state.pos())) } else { Ok(()) };
        });
        let mut bar = self.bar();
        bar.finish_and_clear();
        *bar = ProgressBar::new(total)
            .with_style(style)
            .with_elapsed(if total == 0 { self.start.elapsed() } else { Duration::ZERO })
            .with_message(name.to_owned())
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        drop(bar);
        self.advance(0);
    }

    fn advance(&self, steps: u64) {
        let bar = self.bar().clone();
        bar.inc(steps);
        let period = self.start.elapsed().as_secs() / LOG_SECONDS;
        if bar.is_hidden() && !self.quiet && self.logged_period.fetch_max(period, Ordering::Relaxed) < period {
            let total = bar.length().filter(|&total| total > 0).map(|total| format!("/{total}")).unwrap_or_default();
            let count =
                if total.is_empty() && bar.position() == 0 { String::new() } else { format!(" {}", bar.position()) };
            self.tell(&format!("{}{count}{total}", bar.message()));
        }
    }

    fn advise(&self, message: &turaco_core::Message) {
        self.note(&message.spelled(turaco_core::Spelling::Flag));
    }

    fn note(&self, text: &str) {
        self.note_plainly(&format!("note: {text}"));
    }

    fn cancelled(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
