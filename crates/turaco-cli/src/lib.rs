//! The `turaco` command, as a library so that the Python package can install the same one.

mod commands;
mod console;
mod interrupt;
pub mod options;
mod text;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;

use crate::commands::Cli;
use crate::console::{Console, Shortfall};

const FAILED: u8 = 1;
const FELL_SHORT: u8 = 3;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Runs a command line, whose first word is the command's own name, and gives the exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            // Nobody is left to tell if this fails.
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let console = Console::new(cli.json, cli.quiet, interrupt::watch());
    let Err(error) = cli.run(&console) else { return 0 };
    match error.downcast_ref() {
        // The reader has all that it wants, as `head` does.
        Some(turaco_core::Error::File { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => 0,
        Some(turaco_core::Error::Interrupted) => {
            console.tell("interrupted");
            INTERRUPTED
        }
        None if error.is::<Shortfall>() => {
            console.tell(&format!("warning: {error}"));
            FELL_SHORT
        }
        ours => {
            let message = ours.map_or_else(|| error.to_string(), |error| error.message(turaco_core::Spelling::Flag));
            console.tell(&format!("error: {message}"));
            FAILED
        }
    }
}
