//! A `.py` file that the user lets Python run.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use turaco_core::{Program, Source};
use turaco_front::Language;

/// With this exit code, `turaco._script` has written a message in place of a program.
const REFUSED: i32 = 3;

/// Turaco's Python package reads the live function, checks it, and hands it over as Turaco source.
pub fn read(path: &Path, function: Option<&str>, domain: &[(String, String)]) -> Result<Program> {
    ensure!(Language::of(path) == Language::Python, "--run is for .py files, and {} is not one", path.display());
    let python = std::env::var_os("TURACO_PYTHON").unwrap_or_else(|| "python3".into());
    let advice = format!("set TURACO_PYTHON to a Python that has the turaco package, in place of {}", python.display());
    let (request, output) =
        (serde_json::to_string(&(path, function, domain))?, tempfile::NamedTempFile::new()?.into_temp_path());
    let mut command = Command::new(&python);
    // What the file prints must not mix with a result.
    command.args(["-m", "turaco._script", &request]).arg(&output).stdin(Stdio::null()).stdout(std::io::stderr());
    let status = command.status().with_context(|| format!("Python could not be started; {advice}"))?;
    let text = std::fs::read_to_string(&output)?;
    match status.code() {
        Some(0) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Ok(turaco_front::read(&Source::new(name, text), Language::Turaco, None)?)
        }
        Some(REFUSED) => Err(turaco_core::Error::Source(text).into()),
        _ => bail!("Python failed ({status}); {advice}"),
    }
}
