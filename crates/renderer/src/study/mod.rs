//! The parts of the study. Each writes its files, and returns its sections of `study.md`.

mod data;
mod errors;
mod example;
mod exported;
mod markdown;
mod paths;
mod pictures;
mod renders;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use data::Data;
#[cfg(test)]
pub use paths::PATHS;
use turaco_analysis::Strategy::{self, Flat, Frequency, Optimal, Uniform};
use turaco_core::{Monitor, Program, Source, file};
use turaco_front::Language;
use turaco_workflow::compare::{Comparison, Experiment};
use turaco_workflow::report;

use crate::progress::Progress;
use crate::scene::Scene;
use crate::settings::{Part, Settings};

/// Each strategy with a baseline. The last two show how much of the gain needs no complexities.
const CONTRASTS: [(Strategy, Strategy); 5] =
    [(Optimal, Frequency), (Optimal, Uniform), (Optimal, Flat), (Flat, Frequency), (Flat, Uniform)];

pub fn shader() -> Result<Program> {
    program("shader.t", include_str!("../../../../examples/shader.t"))
}

fn program(name: &str, text: &str) -> Result<Program> {
    Ok(turaco_front::read(&Source::new(name, text), Language::Turaco, None)?)
}

struct Study<'a> {
    settings: &'a Settings,
    progress: Progress,
}

impl Study<'_> {
    /// Runs or resumes a comparison in a folder of its own, with its page.
    fn compare(&self, name: &str, experiment: &Experiment) -> Result<Comparison> {
        self.progress.note(&format!("comparing {name}"));
        let folder = self.settings.folder.join(name);
        let comparison = experiment.run(Some(&folder), &self.progress)?;
        report::write_comparison(experiment, &comparison, &folder, &self.progress)?;
        Ok(comparison)
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let (study, folder) = (Study { settings, progress: Progress::new() }, &settings.folder);
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let (path, mut text) = (folder.join("study.md"), "# The paper's experiments\n".to_owned());
    // Written after each part, so that a late failure loses nothing.
    let mut add = |section: String| {
        text += &format!("\n{}\n", section.trim_end());
        file::write_bytes(&path, text.as_bytes())
    };
    if settings.has(Part::Example) {
        add(example::section(&study)?)?;
    }
    if [Part::Paper, Part::Default, Part::Pictures].iter().any(|&part| settings.has(part)) {
        study.progress.note("recording the scenes");
        let data = Data::record(Scene::new(), settings)?;
        if settings.has(Part::Paper) {
            add(paths::section(&data)?)?;
        }
        add(errors::section(&study, &data)?)?;
        if settings.has(Part::Pictures) {
            add(pictures::section(&study, &data)?)?;
        }
    }
    study.progress.note(&format!("wrote {}", path.display()));
    Ok(())
}
