//! What `turaco fit` tells of its model.

use std::path::Path;

use turaco_core::names::list;
use turaco_learn::fit::{Fit, PathSummary};
use turaco_model::{Model, Verdict};
use turaco_tolerance::{StandIn, Summary};
use turaco_workflow::{Fitted, Outcome};

use crate::text;

/// The most paths that the table lists. `--json` has them all.
const PATH_LINES: usize = 30;

/// The most untrained paths that are named.
const UNTRAINED_NAMES: usize = 5;

/// The most outputs whose noise is given.
const NOISE_NAMES: usize = 8;

/// The most outliers, findings and shares that are given.
const LISTED: usize = 12;

/// The verdict on speed leads where speed was the aim, and wherever the surrogate lost.
pub fn describe(fitted: &Fitted, file: &Path) -> String {
    let (mut lines, is_for_speed) = match &fitted.outcome {
        Outcome::Learnt(learnt) => (learnt_lines(&learnt.1), false),
        Outcome::StandIn(stand_in) => (stand_in_lines(stand_in), true),
    };
    let place = if is_for_speed || fitted.speed.as_ref().is_some_and(Verdict::is_slower) { 0 } else { lines.len() };
    if let Some(speed) = &fitted.speed {
        lines.insert(place, format!("{speed}{}", if place == 0 && !is_for_speed { "\n" } else { "" }));
    }
    lines.push(format!("Saved the model to {}.", text::file(file)));
    lines.join("\n")
}

fn stand_in_lines(StandIn { model, summary, .. }: &StandIn) -> Vec<String> {
    let Summary { tolerance, relative, worst, ref worst_input, unresolved, labels, bytes, ref paths, .. } = *summary;
    let (size, unit) = (text::number(worst), if relative { "of the true value" } else { "standard deviations" });
    if worst_input.is_empty() {
        return vec![format!(
            "No row is answered within the tolerance of {tolerance:e}, so all are left to the original."
        )];
    }
    let mut lines = vec![format!(
        "The worst error on {} is {size} {unit}, for a tolerance of {tolerance:e}.",
        text::count(summary.checked_rows, "row")
    )];
    lines.push(format!("It is at {}.", model.problem.describe_row(worst_input)));
    if unresolved > 0.0 {
        lines.push(format!(
            "{} of the inputs are flagged unresolved, and left to the original.",
            text::percent(unresolved)
        ));
    }
    let form = match &paths[..] {
        [only] => only.learner.clone(),
        _ => text::count(paths.len(), "region"),
    };
    lines.push(format!(
        "The model takes {} ({form}), from {}.",
        text::bytes(bytes as u64),
        text::count(labels, "label")
    ));
    lines
}

fn learnt_lines(fit: &Fit) -> Vec<String> {
    let (summary, program) = (&fit.summary, &fit.model.problem);
    let mut lines = match &summary.paths[..] {
        [only] if !program.has_prior() => {
            let (inputs, outputs) = (program.input_names(), program.output_names());
            vec![format!("Learnt {} from {} ({}).", list(&outputs), list(&inputs), only.learner)]
        }
        paths => vec![path_table(paths, summary.error_is_estimate), String::new()],
    };
    let labels = text::count(summary.labels, "label");
    let source = if summary.error_is_estimate { "as estimated from the labels" } else { "on 10,000 fresh rows" };
    let unit = if summary.relative { "of the true value" } else { "standard deviations" };
    lines.push(match summary.error {
        Some(error) => format!("With {labels} the mean error is {} {unit}, {source}.", text::number(error)),
        None => format!("With {labels} the error is unmeasured: they are too few to estimate it."),
    });
    lines.extend(summary.cautions.iter().map(|caution| format!("But {caution}.")));
    if summary.reads_program {
        lines
            .push("The model reads the program's own values besides the labels; --shape-only forbids that.".to_owned());
    }
    if let Some(noise) = &summary.noise {
        let each = program
            .outputs
            .iter()
            .zip(noise)
            .map(|(output, &noise)| format!("{} in {}", text::number(noise), output.name));
        let mut each: Vec<String> = each.take(NOISE_NAMES).collect();
        each.extend((noise.len() > NOISE_NAMES).then(|| "and --json has the rest".to_owned()));
        lines.push(format!("The labels' noise is about {}.", each.join(", ")));
    }
    lines.extend(untrained_line(&fit.model));
    if summary.failed_rows > 0 {
        lines.push(format!("Left out {} that had no label.", text::count(summary.failed_rows, "row")));
    }
    let outliers = summary
        .outliers
        .iter()
        .map(|own| format!("{}={:?} at {}", own.output, own.value, program.describe_row(&own.input)));
    lines.extend(listed(
        &format!("Left out {} that nothing nearby accounts for:", text::count(outliers.len(), "label")),
        outliers,
    ));
    lines.extend(listed("The labels show that:", summary.findings.iter().cloned()));
    let mut shares: Vec<_> = summary.shares.iter().zip(&program.inputs).collect();
    shares.sort_by(|a, b| b.0.total_cmp(a.0));
    let shares: Vec<String> =
        shares.iter().take(LISTED).map(|(share, input)| format!("{} {:.1}%", input.name, 100.0 * *share)).collect();
    lines.extend((shares.len() > 1).then(|| format!("Shares of the variance: {}.", shares.join(", "))));
    lines
}

/// A heading over the first few items, or nothing if there are none.
fn listed(heading: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let more = items
        .len()
        .checked_sub(LISTED)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more, which --json lists"));
    let items: Vec<String> = items.take(LISTED).chain(more).collect();
    (!items.is_empty()).then(|| format!("{heading}\n  {}", items.join("\n  ")))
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
