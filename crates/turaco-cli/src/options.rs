//! Options that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use turaco_core::Program;
use turaco_read::front;

use crate::console::Console;

#[derive(Args)]
pub struct ProgramArgs {
    /// Turaco source, or a .glsl, .frag, .wgsl, .fpcore or .py file
    #[arg(value_name = "PROGRAM")]
    pub path: PathBuf,

    /// The function to take from a file that has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Overrides an input's range: x=0..1, x=loguniform(1,10), x=normal(0,1) or x={0,1}. Repeats
    #[arg(long, value_name = "NAME=RANGE", value_parser = assignment)]
    domain: Vec<(String, String)>,
}

impl ProgramArgs {
    pub fn load(&self, console: &Console) -> Result<Program> {
        let varying: Vec<&str> = self.domain.iter().map(|(name, _)| name.as_str()).collect();
        let mut program = front::load_varying(&self.path, self.function.as_deref(), &varying, console)?;
        self.domain.iter().try_for_each(|(name, domain)| program.set_domain(name, domain))?;
        Ok(program)
    }

    pub fn sets_ranges(&self) -> bool {
        !self.domain.is_empty()
    }
}

/// Splits `name=value`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it needs an `=` between a name and a value")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or(format!("`{text}` is not a finite number"))
}

/// A count of 1 or more.
pub fn positive_count(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&count| count > 0).ok_or_else(|| "it must be a whole number of 1 or more".into())
}
