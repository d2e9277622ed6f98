//! `turaco fit`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use turaco_core::{Monitor, file};
use turaco_learn::simulator::{Command, JournalFile, Labeller};
use turaco_table::Wanted;
use turaco_workflow::{Goal, Labels};

use super::fit_text::describe;
use crate::console::{Console, Shortfall};
use crate::options::{FitArgs, OUTSIDE, OutlineArgs, ProgramArgs};

const EXAMPLES: &str = "\
Examples:
  turaco fit examples/pendulum.t --tolerance 1e-6 -o pendulum.safetensors
  turaco fit examples/wetbulb.c --domain celsius=5..50 --domain humidity=0.05..1 --domain pressure=6e4..1.05e5 -o wetbulb.safetensors
  turaco fit libflow.so --function 'double drag(double mach)' --domain mach=0..3 -o drag.safetensors
  turaco fit examples/pipe.t --budget 300 -o pipe.safetensors
  turaco fit examples/option.t --target-error 1e-4 --budget 2000 -o option.safetensors
  turaco fit examples/pipe.t --data measured.csv -o pipe.safetensors
  turaco fit examples/pipe.t --budget 100 --simulator 'python3 solve.py' --jobs 4 -o pipe.safetensors
  turaco fit --data measured.csv --outputs lift,drag --ignore id,date --bounds drag=0.. -o wing.safetensors
  turaco fit --simulator 'python3 solve.py' --domain mach=0.2..0.9 --domain 'wing={plain,swept}' --budget 100 -o wing.safetensors

The exit code is 3 if the model was saved but its tolerance or target was not met.";

/// Finds the fastest stand-in that holds a tolerance, or learns a surrogate from a budget of labels, and saves it
#[derive(clap::Args)]
#[command(mut_arg("path", |arg| arg.required(false).required_unless_present_any(["data", "simulator"])))]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Where to save the model
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,

    /// Takes the labels from a table of inputs and outputs; a simulator adds to them up to the budget. Repeats
    #[arg(long, value_name = "TABLE", help_heading = OUTSIDE)]
    data: Vec<PathBuf>,

    /// Takes the labels from a shell command, which reads CSV inputs and writes CSV outputs in the same order. Its
    /// journal is by default MODEL with .labels.csv
    #[arg(long, value_name = "CMD", help_heading = OUTSIDE)]
    simulator: Option<String>,

    #[command(flatten)]
    fit: FitArgs,

    #[command(flatten)]
    outline: OutlineArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let (command, running) = (self.simulator.as_deref().map(Command::new), self.fit.simulator(self.journal()));
        self.check(&running.journal, command.as_ref(), console)?;
        let ((problem, labelled), mut function) = if self.program.is_native() {
            let (problem, function) = self.program.open(self.fit.timeout, console)?;
            ((problem, None), Some(function))
        } else {
            (self.outline.read(&self.program, &self.data, Wanted::Labelled, console)?, None)
        };
        let labels = match (&mut function, &labelled, &command) {
            (Some(function), ..) => Labels::Function(function),
            (.., Some(command)) => {
                let mut labeller = Labeller::new(command, &running, console)?;
                labelled.iter().for_each(|labelled| labeller.add_table(labelled));
                Labels::Simulator(Box::new(labeller))
            }
            (_, Some(labelled), _) => Labels::Table { labelled, ranges_are_set: self.program.sets_ranges() },
            _ => Labels::Program,
        };
        let setting = self.fit.plan.analysis.options(&problem, console)?;
        let goal = Goal { arguments: self.program.arguments(), ..self.fit.goal() };
        let fitted = turaco_workflow::fit(&problem, labels, setting, &goal, console)?;
        console.check()?;
        fitted.model().save(&self.output)?;
        if let Some(path) = &self.fit.report {
            file::write_bytes(path, fitted.page(&problem)?.as_bytes())?;
        }
        console.result(&fitted.summary(), || describe(&fitted, &self.output))?;
        fitted.shortfall.map_or(Ok(()), |how| Err(Shortfall(format!("the model was saved, but {how}")).into()))
    }

    fn check(&self, journal: &JournalFile, command: Option<&Command>, console: &Console) -> Result<()> {
        ensure!(
            !self.program.is_native() || (self.data.is_empty() && self.simulator.is_none()),
            "a compiled function gives its own labels, so leave out --data and --simulator"
        );
        if self.simulator.is_none() {
            self.fit.check_without_simulator(self.program.is_native())?;
        }
        let inputs = self.data.iter().map(PathBuf::as_path).chain(self.fit.plan.analysis.workload());
        let outputs: Vec<&Path> = [&self.output].into_iter().chain(&self.fit.report).map(PathBuf::as_path).collect();
        turaco_workflow::check_fit_files(&outputs, self.program.with_files(inputs), journal, command)?;
        outputs.into_iter().chain(self.fit.labels.as_deref()).try_for_each(|output| console.claim(output))
    }

    /// A model that goes to a pipe has no folder, so its journal takes the program's name, here.
    fn journal(&self) -> JournalFile {
        if self.simulator.is_none() {
            return JournalFile::None;
        }
        let program = Path::new(self.program.path.as_deref().and_then(Path::file_name).unwrap_or("simulator".as_ref()));
        JournalFile::Beside(if file::is_stream(&self.output) { program } else { &self.output }.with_extension(""))
    }
}
