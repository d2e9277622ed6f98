//! The experiments of the paper, as a client of the `turaco` library.

mod frame;
mod picture;
mod progress;
mod recording;
mod scene;
mod settings;
mod study;

use clap::Parser;

fn main() -> anyhow::Result<()> {
    study::run(&settings::Args::parse().settings())
}
