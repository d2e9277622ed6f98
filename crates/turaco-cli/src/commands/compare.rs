//! `turaco compare`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use turaco_analysis::analyze;
use turaco_core::file;
use turaco_workflow::compare::{Comparison, Estimate, Experiment, Journal};
use turaco_workflow::report;

use crate::console::Console;
use crate::options::{CompareArgs, ProgramArgs};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco compare examples/transistor.t --budgets 10,30,100 --trials 5 -o results
  turaco compare examples/pipe.t --strategies adaptive,optimal -o results
  turaco compare examples/luminance.t --learner paper --beta 1 --budgets 10,30,100,300 -o results

The same command resumes an interrupted comparison, and one with more budgets or trials runs only the new ones.";

/// Compares sampling strategies over budgets and trials, and writes a report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// The folder for report.html, results.csv and the finished trials
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    #[command(flatten)]
    compare: CompareArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let (program, folder) = (self.program.load(console)?, &self.output);
        let analysis = analyze(&program, &self.compare.analysis.options(&program, console)?, console)?;
        let experiment = Experiment::new(&program, &analysis, self.compare.options())?;

        ensure!(
            !file::is_stream(folder) && !folder.is_file(),
            "-o names a folder, and {} is not one",
            folder.display()
        );
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let inputs = self.program.with_files(self.compare.analysis.workload());
        for name in [report::PAGE_FILE, report::RESULTS_FILE, Journal::FILE] {
            console.prepare_output(&folder.join(name), &inputs)?;
        }
        let comparison = experiment.run(Some(folder), console)?;
        report::write_comparison(&experiment, &comparison, folder, console)?;
        console.result(&comparison, || self.describe(&comparison))
    }

    fn describe(&self, Comparison { options, changes, curves, .. }: &Comparison) -> String {
        let header: Vec<&str> = ["budget"].into_iter().chain(curves.iter().map(|curve| &*curve.name)).collect();
        let errors = options.budgets.iter().enumerate().map(|(index, budget)| {
            let errors = curves.iter().map(|curve| text::number(curve.points[index].1.value));
            [budget.to_string()].into_iter().chain(errors).collect()
        });
        let trials = text::count(options.trials, "trial");
        let mut parts = vec![format!("Error, as the geometric mean of {trials}:"), text::table(&header, &[], errors)];
        if !changes.is_empty() {
            let rows = changes.iter().map(|change| {
                let (measured, predicted) =
                    (change.measured, change.predicted.map_or("none".into(), Estimate::percent));
                vec![
                    change.baseline.to_string(),
                    Estimate::percent(measured.value),
                    measured.percent_interval(),
                    predicted,
                ]
            });
            parts.push(format!("\nChange in error from {}:", options.strategies[0]));
            parts.push(text::table(&["against", "measured", "95% interval", "by the bound"], &["against"], rows));
        }
        let [page, results] = [report::PAGE_FILE, report::RESULTS_FILE].map(|name| text::file(&self.output.join(name)));
        parts.push(format!("\nWrote {page} and {results}."));
        parts.join("\n")
    }
}
