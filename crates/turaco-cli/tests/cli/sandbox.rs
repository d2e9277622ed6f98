//! A scratch folder in which to run the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const TURACO: &str = env!("CARGO_BIN_EXE_turaco");

pub struct Sandbox(TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Holds a copy of each file in `examples/`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for example in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")).unwrap().flatten() {
            if example.path().is_file() {
                fs::copy(example.path(), sandbox.0.path().join(example.file_name())).unwrap();
            }
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A shell line, in which `turaco` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            [Path::new(TURACO).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.0.path()).env("PATH", std::env::join_paths(folders).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        assert!(!stderr.contains("panicked"), "{line}\n{stderr}");
        Outcome { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        let outcome = self.run(line);
        assert_eq!(outcome.code, Some(0), "{line}\n{}", outcome.stderr);
        outcome
    }

    /// Adds `--json` to the line.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).stdout).unwrap()
    }

    /// The line must fail as a user's mistake, with `cause` in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) {
        let Outcome { code, stderr, .. } = self.run(line);
        assert!(
            matches!(code, Some(1 | 2)) && stderr.contains(cause),
            "{line}\nexited with {code:?} and said:\n{stderr}"
        );
    }

    /// One column of a plain CSV file.
    #[track_caller]
    pub fn cells(&self, name: &str, column: &str) -> Vec<String> {
        let text = self.read(name);
        let index = text.lines().next().unwrap().split(',').position(|name| name == column).unwrap();
        text.lines().skip(1).map(|line| line.split(',').nth(index).unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.cells(name, column).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}
