//! `turaco fit`

use std::path::{Path, PathBuf};

use anyhow::Result;
use turaco_analysis::Strategy;
use turaco_core::{Monitor, file};
use turaco_learn::fit::{FitOptions, PathSummary};
use turaco_learn::simulator::{Command, JournalFile, SimulatorOptions};
use turaco_model::Model;
use turaco_read::table::Labelled;
use turaco_workflow::report;
use turaco_workflow::{Fitted, Truths};

use crate::analysis_options::AnalysisArgs;
use crate::console::Console;
use crate::learner_options::{LearnerArgs, strategy};
use crate::options::{ProgramArgs, finite, positive_count};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco fit examples/pipe.t --budget 300 -o pipe.safetensors
  turaco fit examples/option.t --target-error 1e-4 --budget 2000 -o option.safetensors
  turaco fit examples/pipe.t --data measured.csv -o pipe.safetensors
  turaco fit examples/pipe.t --budget 100 --simulator 'python3 solve.py' --jobs 4 -o pipe.safetensors";

/// The most paths that the table lists. `--json` has them all.
const PATH_LINES: usize = 30;

/// The most untrained paths that are named.
const UNTRAINED_NAMES: usize = 5;

/// Learns a surrogate from a budget of labels, and saves it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// The most labels to use [default with --data: every row]
    #[arg(long, value_name = "N", value_parser = positive_count, required_unless_present_any = ["data", "target_error"])]
    budget: Option<usize>,

    /// Where to save the model
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,

    /// Stops once the estimated error is below this, in units of each output's standard deviation
    #[arg(long, value_name = "E", value_parser = finite, allow_negative_numbers = true)]
    target_error: Option<f64>,

    /// How labels are shared between paths [default: adaptive; optimal for --learner paper]
    #[arg(long, value_parser = strategy())]
    strategy: Option<Strategy>,

    /// Also writes a page with the paths, the errors, and predicted against true values
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Takes the labels from a table of inputs and outputs. Repeats
    #[arg(long, value_name = "TABLE", conflicts_with = "simulator", help_heading = OUTSIDE)]
    data: Vec<PathBuf>,

    #[command(flatten)]
    simulator: SimulatorArgs,

    #[command(flatten)]
    learner: LearnerArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

const OUTSIDE: &str = "Outside labels";

#[derive(clap::Args)]
#[command(next_help_heading = OUTSIDE)]
struct SimulatorArgs {
    /// Takes the labels from a shell command, which reads CSV inputs and writes CSV outputs in the same order
    #[arg(long, value_name = "CMD")]
    simulator: Option<String>,

    /// The journal of paid labels, from which the same command resumes [default: MODEL with .labels.csv]
    #[arg(long, value_name = "FILE", requires = "simulator")]
    labels: Option<PathBuf>,

    /// Reuses the journal although the program or the simulator has changed
    #[arg(long, requires = "simulator")]
    trust_labels: bool,

    /// Batches that run at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = positive_count, requires = "simulator")]
    jobs: usize,

    /// Rows in a batch [default: 25 or more]
    #[arg(long, value_name = "N", value_parser = positive_count, requires = "simulator")]
    batch_rows: Option<usize>,

    /// The longest that a batch may go without giving a row
    #[arg(long, value_name = "SECONDS", value_parser = finite, requires = "simulator")]
    timeout: Option<f64>,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        self.check_files(console)?;
        let program = self.program.load(console)?;
        let labelled = (!self.data.is_empty()).then(|| Labelled::read(&self.data, &program, console)).transpose()?;
        let command = self.simulator.simulator.as_ref().map(|line| Command::new(line, &program));
        let running = self.simulator_options();
        let truths = match (&labelled, &command) {
            (Some(labelled), _) => Truths::Table { labelled, ranges_are_set: self.program.sets_ranges() },
            (None, Some(command)) => Truths::Simulator(command, &running),
            (None, None) => Truths::Program,
        };
        let fitted = turaco_workflow::fit(
            &program,
            truths,
            self.analysis.options(&program, console)?,
            &self.options(),
            console,
        )?;
        console.check()?;
        fitted.fit.model.save(&self.output)?;
        if let Some(path) = &self.report {
            file::write_bytes(path, report::fit_page(&program, &fitted.analysis, &fitted.fit)?.as_bytes())?;
        }
        console.result(&fitted.summary(), || self.describe(&fitted))
    }

    fn check_files(&self, console: &Console) -> Result<()> {
        let mut files = vec![self.program.path.as_path()];
        files.extend(self.data.iter().map(PathBuf::as_path).chain(self.analysis.workload()));
        for output in self.simulator.labels.iter().chain([&self.output]).chain(&self.report) {
            console.prepare_output(output, &files)?;
            files.push(output);
        }
        Ok(())
    }

    fn options(&self) -> FitOptions {
        let Self { budget, strategy, target_error, .. } = *self;
        let LearnerArgs { learner, max_cost, .. } = self.learner;
        FitOptions {
            budget,
            strategy,
            learner,
            training: self.learner.training(),
            target_error,
            max_cost,
            seed: self.analysis.seed,
            ..FitOptions::default()
        }
    }

    fn simulator_options(&self) -> SimulatorOptions {
        let SimulatorArgs { trust_labels, jobs, batch_rows, timeout, .. } = self.simulator;
        // A model that goes to a pipe has no folder, so its journal takes the program's name, here.
        let named_after = if file::is_stream(&self.output) {
            Path::new(self.program.path.file_name().unwrap_or_default())
        } else {
            &self.output
        };
        let beside = || JournalFile::Beside(named_after.with_extension(""));
        let journal = self.simulator.labels.clone().map_or_else(beside, JournalFile::Named);
        SimulatorOptions { journal, trust_journal: trust_labels, jobs, batch_rows, timeout }
    }

    fn describe(&self, fitted: &Fitted) -> String {
        let (summary, program) = (&fitted.fit.summary, &fitted.fit.model.problem);
        let mut lines = vec![path_table(&summary.paths, summary.error_is_estimate), String::new()];
        let labels = text::count(summary.labels, "label");
        let source = if summary.error_is_estimate { "as estimated from the labels" } else { "on 10,000 fresh rows" };
        lines.push(match summary.error {
            Some(error) => {
                format!("With {labels} the mean error is {} standard deviations, {source}.", text::number(error))
            }
            None => format!("With {labels} the error is unmeasured: they are too few to estimate it."),
        });
        if let Some(noise) = &summary.noise {
            let each = program
                .outputs
                .iter()
                .zip(noise)
                .map(|(output, &noise)| format!("{} in {}", text::number(noise), output.name));
            lines.push(format!("The labels' noise is about {}.", each.collect::<Vec<_>>().join(", ")));
        }
        lines.extend(untrained_line(&fitted.fit.model));
        if summary.failed_rows > 0 {
            lines.push(format!("Left out {} that had no label.", text::count(summary.failed_rows, "row")));
        }
        lines.extend(fitted.speed.iter().map(ToString::to_string));
        lines.push(format!("Saved the model to {}.", text::file(&self.output)));
        lines.join("\n")
    }
}

fn untrained_line(model: &Model) -> Option<String> {
    let untrained = model.regions.iter().filter(|region| region.answers.is_empty());
    let count = untrained.clone().count();
    let mut names: Vec<String> =
        untrained.take(UNTRAINED_NAMES).map(|region| text::path(&region.reach.to_string())).collect();
    names.extend((count > UNTRAINED_NAMES).then(|| "…".to_owned()));
    let (paths, names) = (text::count(count, "path"), names.join(", "));
    (count > 0).then(|| format!("No labels went to {paths} ({names}), so rows there are flagged untrained-path."))
}

fn path_table(paths: &[PathSummary], is_estimate: bool) -> String {
    let mut frequencies: Vec<f64> = paths.iter().map(|path| path.frequency).collect();
    frequencies.sort_by(|a, b| b.total_cmp(a));
    let least = frequencies.get(PATH_LINES - 1).copied().unwrap_or(0.0);
    let rows = paths.iter().filter(|path| path.frequency >= least).take(PATH_LINES).map(|path| {
        let complexity = path.complexity.map_or("unbounded".into(), text::number);
        let [error, estimate] =
            [path.error, path.estimated_error].map(|error| error.map_or("unmeasured".into(), text::number));
        let mut row = vec![text::path(&path.path), text::percent(path.frequency), complexity, path.samples.to_string()];
        row.extend((!is_estimate).then_some(error).into_iter().chain([estimate, path.learner.clone()]));
        row
    });
    let header = ["path", "frequency", "complexity", "samples", "error", "estimate", "learner"];
    let header: Vec<&str> = header.into_iter().filter(|&name| name != "error" || !is_estimate).collect();
    let table = text::table(&header, &["path", "learner"], rows);
    match paths.len().saturating_sub(PATH_LINES) {
        0 => table,
        more => format!("{table}\nand {} that --json lists", text::count(more, "rarer path")),
    }
}
