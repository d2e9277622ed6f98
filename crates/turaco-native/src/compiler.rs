//! The user's C compiler, and a scratch folder for what it makes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use turaco_core::{Error, Monitor, Result};

use crate::NativeOptions;

/// The most lines of a compiler's complaint that a message quotes.
const QUOTED_LINES: usize = 30;

pub struct Compiler {
    /// The command and its flags.
    words: Vec<String>,
    /// A linker looks in a library only for what the files before it lack, so these go last.
    libraries: Vec<String>,
    include: Vec<PathBuf>,
    folder: TempDir,
}

impl Compiler {
    pub fn new(options: &NativeOptions) -> Result<Self> {
        let line = options.compiler.clone().or_else(|| std::env::var("CC").ok()).filter(|line| !line.trim().is_empty());
        let line = line.unwrap_or_else(|| "cc".to_owned());
        let words = shlex::split(&line).filter(|words| words.first().is_some_and(|word| !word.starts_with('-')));
        let words = words.ok_or_else(|| Error::Source(format!("CC is `{line}`, which is not a command")))?;
        let is_library = |word: &String| word.starts_with("-l") || [".a", ".so"].iter().any(|end| word.ends_with(end));
        let (libraries, mut words): (Vec<_>, Vec<_>) = words.into_iter().partition(is_library);
        if !words.iter().any(|word| word.starts_with("-O")) {
            words.push("-O3".to_owned());
        }
        let folder = TempDir::with_prefix("turaco-").map_err(Error::file(&std::env::temp_dir()))?;
        Ok(Self { words, libraries, include: options.include.clone(), folder })
    }

    /// Such as `cc -O3`.
    pub fn name(&self) -> String {
        self.words.join(" ")
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `text` with its includes and macros expanded. `what` names the user's part in a message.
    pub fn preprocess(&self, text: &str, what: &str, monitor: &dyn Monitor) -> Result<String> {
        let mut command = self.command();
        command.arg("-E").arg(self.write("declarations.c", text)?);
        self.run(command, what, monitor)
    }

    /// Compiles and links some named sources, and gives the executable.
    pub fn build(&self, sources: &[(&str, &str)], what: &str, monitor: &dyn Monitor) -> Result<PathBuf> {
        let executable = self.folder().join(sources[0].0).with_extension(std::env::consts::EXE_EXTENSION);
        let mut command = self.command();
        for (name, text) in sources {
            command.arg(self.write(name, text)?);
        }
        command.arg("-o").arg(&executable).args(&self.libraries).args(["-lm", "-pthread"]);
        command.args(cfg!(target_os = "linux").then_some("-ldl"));
        self.run(command, what, monitor).map(|_| executable)
    }

    /// Runs a command to its end, and gives what it printed.
    pub fn run(&self, mut command: Command, what: &str, monitor: &dyn Monitor) -> Result<String> {
        let [output, errors] = ["output", "errors"].map(|name| self.folder().join(name));
        let create = |path: &Path| File::create(path).map_err(Error::file(path));
        let read = |path: &Path| fs::read(path).map(|text| String::from_utf8_lossy(&text).into_owned());
        let program = PathBuf::from(command.get_program());
        let mut child = (command.stdin(Stdio::null()).stdout(create(&output)?).stderr(create(&errors)?).spawn())
            .map_err(|cause| {
                let program = program.display();
                Error::Source(format!("cannot run `{program}`: {cause}; install a C compiler, or name one in CC"))
            })?;
        let status = loop {
            if monitor.cancelled() {
                // These fail only if the same Ctrl-C has already ended it.
                let _ = child.kill().and_then(|()| child.wait());
                return Err(Error::Interrupted);
            }
            match child.try_wait().map_err(Error::file(&program))? {
                Some(status) => break status,
                None => thread::sleep(Duration::from_millis(2)),
            }
        };
        monitor.check()?;
        if status.success() {
            return read(&output).map_err(Error::file(&output));
        }
        let complaint = read(&errors).map_err(Error::file(&errors))?;
        let scratch = self.folder().to_string_lossy();
        let lines = complaint.lines().filter(|line| !(line.contains("from ") && line.contains(&*scratch)));
        let quoted = lines.take(QUOTED_LINES).collect::<Vec<_>>().join("\n");
        Err(Error::Source(format!("`{}` cannot build {what} ({status}):\n{quoted}", self.name())))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // Warnings would bury the errors, and the user's -Werror is not meant for our part.
        command.args(&self.words[1..]).arg("-w");
        self.include.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        command
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder().join(name);
        fs::write(&path, text).map_err(Error::file(&path))?;
        Ok(path)
    }
}
