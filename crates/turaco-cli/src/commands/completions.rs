//! `turaco completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  source <(turaco completions bash)
  turaco completions zsh > ~/.zfunc/_turaco
  turaco completions fish > ~/.config/fish/completions/turaco.fish";

/// Prints a script that lets a shell complete commands and options
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "turaco", &mut script);
        console.print(&String::from_utf8(script)?)
    }
}
