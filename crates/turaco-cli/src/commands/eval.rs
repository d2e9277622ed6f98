//! `turaco eval`

use std::path::PathBuf;

use anyhow::{Result, bail};
use turaco_core::{Monitor, Original, Program};
use turaco_model::Model;
use turaco_model::{Assessment, Errors};
use turaco_table::Labelled;
use turaco_workflow::{default_rows, evaluate};

use crate::console::Console;
use crate::options::{ColumnArgs, OriginalArgs, positive_count};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco eval pipe.safetensors
  turaco eval pipe.safetensors --data held-out.csv --json
  turaco eval wetbulb.safetensors --original examples/wetbulb.c";

/// The most pairs of paths whose jump is listed.
const JUMP_LINES: usize = 5;

/// Measures a surrogate's error by path, its worst input, and its speed beside the original's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model that `fit` wrote
    model: PathBuf,

    /// Held-out rows with their true outputs, in place of fresh rows that the program labels. Repeats
    #[arg(long, value_name = "TABLE")]
    data: Vec<PathBuf>,

    /// How many fresh rows to draw [default: 10000, and fewer past 1000 inputs]
    #[arg(long, value_name = "N", value_parser = positive_count, conflicts_with = "data")]
    rows: Option<usize>,

    /// Fixes which fresh rows are drawn
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    headings: ColumnArgs,

    #[command(flatten)]
    original: OriginalArgs,
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let mut model = Model::load(&self.model)?;
        self.headings.apply(&mut model.problem)?;
        let mut function = self.original.open(&model, console)?;
        let original = function.as_mut().map(|function| function as &mut dyn Original);
        if let Some(signature) =
            model.problem.c_signature.as_ref().filter(|_| original.is_none() && self.data.is_empty())
        {
            bail!("name the file that holds `{}` with --original, or give true rows with --data", signature.name);
        }
        let assessment = if self.data.is_empty() {
            evaluate(&model, &model.test_rows(self.rows.unwrap_or(default_rows(&model)), self.seed)?, None, original)?
        } else {
            let Labelled { inputs, outputs, .. } = Labelled::read(&self.data, &model.problem, console)?;
            evaluate(&model, &inputs, Some(&outputs), original)?
        };
        if assessment.undefined_rows > 0 {
            console.note(&format!(
                "left out {} at which the program has no finite value",
                text::count(assessment.undefined_rows as u64, "row")
            ));
        }
        console.result(&assessment, || describe(&assessment, &model.problem))
    }
}

fn describe(assessment: &Assessment, program: &Program) -> String {
    let Assessment { score, coverage, gradient_error, jumps, speed, .. } = assessment;
    let line = |name: String, errors: &Errors| {
        let sizes = [errors.error, errors.rms, errors.worst].map(text::number);
        [name, errors.rows.to_string(), errors.flagged.to_string()].into_iter().chain(sizes).collect()
    };
    let paths = score.paths.iter().map(|path| line(text::path(&path.path), &path.errors));
    let header = ["path", "rows", "flagged", "mean error", "rms", "worst"];
    let mut lines =
        vec![text::table(&header, &["path"], paths.chain([line("all".into(), &score.overall)])), String::new()];
    lines.push(
        "Errors are in units of each output's standard deviation. An unresolved row is left to the original, a \
         row outside the domain or on an untrained path scores as the mean would, and any other by the surrogate's guess."
            .into(),
    );
    lines.push(format!("The worst input is {}.", program.describe_row(&score.overall.worst_input)));
    lines.extend(
        coverage
            .map(|share| format!("The 95% interval holds {:.1}% of the true values in answered rows.", 100.0 * share)),
    );
    lines.extend(gradient_error.map(|error| format!("The gradient's relative error is {}.", text::number(error))));
    lines.extend(jumps.iter().take(JUMP_LINES).map(|jump| {
        let ([a, b], mean, worst) =
            (jump.paths.each_ref().map(|path| text::path(path)), text::number(jump.mean), text::number(jump.worst));
        format!("Where {a} meets {b} the program is continuous, and the surrogate jumps by {mean} (at worst {worst}).")
    }));
    lines.push(speed.to_string());
    lines.join("\n")
}
