//! A shell command that ends, with all that it started, when we do.

use std::io::{self, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// Leads the command's process group and waits on a pipe from us. The pipe closes however we end, even by `kill -9`.
/// The pause lets a simulator cancel what it started elsewhere, such as a job in a queue.
#[cfg(unix)]
const WATCHDOG: &str =
    "trap '' TERM; read -r word; [ \"$word\" = spare ] && exit; kill -s TERM 0; sleep 2; kill -s KILL 0";

pub(super) struct Process {
    child: Mutex<Child>,
    watchdog: Mutex<Option<Child>>,
}

impl Process {
    pub(super) fn start(line: &str) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        let (mut command, watchdog) = shell(line)?;
        // Python holds its output back when that is a pipe, and rows held back are lost in a crash.
        command.env("PYTHONUNBUFFERED", "1");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three were piped");
        };
        Ok((Self { child: Mutex::new(child), watchdog: Mutex::new(watchdog) }, input, output, errors))
    }

    /// Nothing while the command runs.
    pub(super) fn status(&self) -> io::Result<Option<ExitStatus>> {
        locked(&self.child).try_wait()
    }

    /// Ends the command and its descendants. After a success they are spared, since one may serve the next batch.
    pub(super) fn end(&self, succeeded: bool) {
        // Each of these fails only if the process has already gone.
        let Some(mut watchdog) = locked(&self.watchdog).take() else { return drop(locked(&self.child).kill()) };
        // Closing the pipe is not enough where a forked worker of the caller also holds it.
        if let Some(mut pipe) = watchdog.stdin.take() {
            let _ = pipe.write_all(if succeeded { b"spare\n" } else { b"end\n" });
        }
        thread::spawn(move || watchdog.wait());
        let _ = locked(&self.child).wait();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn shell(line: &str) -> io::Result<(Command, Option<Child>)> {
    use std::os::unix::process::CommandExt;

    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let watchdog = watchdog.process_group(0).spawn()?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]).process_group(watchdog.id().cast_signed());
    Ok((command, Some(watchdog)))
}

#[cfg(windows)]
fn shell(line: &str) -> io::Result<(Command, Option<Child>)> {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(line);
    Ok((command, None))
}
