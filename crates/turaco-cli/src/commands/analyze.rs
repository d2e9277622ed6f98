//! `turaco analyze`

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use turaco_analysis::shape::{self, OutputShape};
use turaco_analysis::{Absence, Analysis, ListedPath, Listing, Measure};
use turaco_core::Program;
use turaco_core::program::Path;

use crate::console::Console;
use crate::options::{PlanArgs, ProgramArgs};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  turaco analyze examples/pipe.t --budget 300
  turaco analyze examples/pipe.t --path rl
  turaco analyze examples/luminance.t --beta 1 --frequencies ll=0.5,rl=0.1,rr=0.4
  turaco analyze examples/lighting.t --workload pixels.parquet --json";

/// Rows of a table, and causes of divergence. `--json` has them all.
const MOST_ROWS: usize = 24;
const MOST_CAUSES: usize = 6;
/// Characters of a list of names, and of a shape.
const NAMES_WIDTH: usize = 72;
const SHAPE_WIDTH: usize = 72;

/// Lists the paths that can occur, with each one's frequency, complexity and share of the labels
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("path", |arg| arg.required_unless_present("domain").required(false)), mut_arg("budget", |arg| arg.help("Also splits this many labels between the paths")))]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Shows one path, such as rl: its region, and its conditions and trace as source
    #[arg(long = "path", id = "one_path", value_name = "P")]
    path: Option<String>,

    #[command(flatten)]
    plan: PlanArgs,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    listing: &'a Listing,
    #[serde(flatten)]
    chosen: &'a Option<Chosen>,
}

/// The path that `--path` names.
#[derive(Serialize)]
struct Chosen {
    path: Path,
    source: String,
    shape: Vec<OutputShape>,
}

impl Chosen {
    fn new(program: &Program, name: &str) -> Result<Self> {
        let path = Path::parse(name).with_context(|| format!("`{name}` is not a path, which is made of l and r"))?;
        let source = turaco_front::print_path(program, &path)?;
        Ok(Self { source, shape: shape::shapes(program, std::slice::from_ref(&path)).concat(), path })
    }
}

impl Args {
    pub fn run(&self, console: &Console) -> Result<()> {
        let program = self.program.load(console)?;
        let chosen = self.path.as_deref().map(|name| Chosen::new(&program, name)).transpose()?;
        let analysis = turaco_analysis::analyze(&program, &self.plan.analysis.options(&program, console)?, console)?;
        let listing = analysis.listing(&program, self.plan.strategy.unwrap_or_default(), self.plan.budget)?;
        console.result(&Output { listing: &listing, chosen: &chosen }, || match &chosen {
            Some(chosen) => about_path(&program, &analysis, chosen) + &chosen.source,
            None => [table(&listing), remarks(&analysis, &listing).join("\n"), shapes(&listing)].join("\n\n"),
        })
    }
}

fn complexity(value: Option<f64>) -> String {
    value.map_or_else(|| "unbounded".into(), text::number)
}

/// The paths with the greatest shares, then the sum of the others.
fn table(listing: &Listing) -> String {
    let mut order: Vec<usize> = (0..listing.paths.len()).collect();
    order.sort_by(|&a, &b| listing.paths[b].share.total_cmp(&listing.paths[a].share));
    let hidden = order.split_off(if order.len() > MOST_ROWS { MOST_ROWS - 1 } else { order.len() });
    order.sort_unstable();
    let row = |name: String, complexity: String, indices: &[usize]| {
        let paths = indices.iter().map(|&index| &listing.paths[index]);
        let sum = |field: fn(&ListedPath) -> f64| text::percent(paths.clone().map(field).sum());
        let samples = paths.clone().map(|path| path.samples).sum::<Option<usize>>().map(|count| count.to_string());
        [name, sum(|path| path.frequency), complexity, sum(|path| path.share)].into_iter().chain(samples).collect()
    };
    let shown = order.iter().map(|&index| {
        let path = &listing.paths[index];
        row(text::path(&path.path), complexity(path.complexity), &[index])
    });
    let others = (!hidden.is_empty()).then(|| row(format!("{} more", hidden.len()), String::new(), &hidden));
    let header = ["path", "frequency", "complexity", "share", "samples"];
    text::table(&header[..4 + usize::from(listing.budget.is_some())], &["path"], shown.chain(others))
}

/// One row for each function that an output computes, with the paths that share it.
fn shapes(listing: &Listing) -> String {
    let mut functions: BTreeMap<(usize, usize), (&OutputShape, Vec<String>)> = BTreeMap::new();
    for path in &listing.paths {
        for (output, shape) in path.shape.iter().enumerate() {
            functions.entry((output, shape.function)).or_insert((shape, Vec::new())).1.push(text::path(&path.path));
        }
    }
    if functions.is_empty() {
        return "`--path P` shows a path's conditions, trace and shape.".into();
    }
    let row = |(shape, paths): &(&OutputShape, Vec<String>)| {
        let paths =
            if paths.len() == listing.paths.len() { "all".into() } else { names_within(paths, NAMES_WIDTH / 2) };
        vec![shape.output.clone(), paths, terms(shape)]
    };
    let header = ["output", "paths", "shape"];
    let mut lines = vec![text::table(&header, &header, functions.values().take(MOST_ROWS).map(row))];
    lines.extend((functions.len() > MOST_ROWS).then(|| format!("and {} more", functions.len() - MOST_ROWS)));
    lines.push(
        "\nPaths in one row compute the same function. pN(x) is a polynomial of degree N, and f(…) is smooth.".into(),
    );
    lines.join("\n")
}

/// As many terms as fit a line.
fn terms(shape: &OutputShape) -> String {
    let sum = if shape.terms.is_empty() { "0".into() } else { shape.terms.join(" + ") };
    match sum.char_indices().nth(SHAPE_WIDTH) {
        Some((end, _)) => format!("{}… ({})", &sum[..end], text::count(shape.terms.len() as u64, "term")),
        None => sum,
    }
}

fn remarks(analysis: &Analysis, listing: &Listing) -> Vec<String> {
    let measure = match listing.measure {
        Measure::Regional => "about each path's own region".into(),
        Measure::Origin { beta } => format!("about 0, at beta = {beta}"),
        Measure::Published { beta } => format!("by the paper's rules as published, at beta = {beta}: not a bound"),
    };
    let mut lines = vec![format!("Shares: {}, delta = {}. Complexity: {measure}.", listing.strategy, listing.delta)];

    let mut causes: Vec<(&str, Vec<String>)> = Vec::new();
    for path in &listing.paths {
        let Some(cause) = path.divergence.as_deref() else { continue };
        match causes.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, paths)) => paths.push(text::path(&path.path)),
            None => causes.push((cause, vec![text::path(&path.path)])),
        }
    }
    lines.extend(
        causes.iter().take(MOST_CAUSES).map(|(cause, paths)| format!("Unbounded on {}: {cause}.", names(paths))),
    );

    let named = |paths: &[Path]| paths.iter().map(|path| text::path(path.as_str())).collect::<Vec<_>>();
    let crowd = format!("paths too many to list, {} of the inputs", text::percent(listing.unlisted));
    match (listing.pooled.is_empty(), listing.unlisted > 0.0) {
        (true, false) => {}
        (true, true) => lines.push(format!("Pooled in `rest`: {crowd}.")),
        (false, false) => lines.push(format!("Pooled in `rest`: {}.", names(&named(&listing.pooled)))),
        (false, true) => lines.push(format!("Pooled in `rest`: {}; and {crowd}.", names(&named(&listing.pooled)))),
    }

    let mut list = |title: &str, paths: Vec<String>| {
        lines.extend((!paths.is_empty()).then(|| format!("{title}: {}.", names(&paths))))
    };
    let gaps = listing.paths.iter().filter(|path| path.share == 0.0);
    list("Given no labels, so flagged", gaps.map(|path| text::path(&path.path)).collect());
    list("Illegal by the side file", named(&listing.excluded));
    for reason in [Absence::Impossible, Absence::Tie, Absence::NotFound] {
        let starts = listing.absent.iter().filter(|absent| absent.reason == reason);
        let name = |start: &Path, is_whole| text::path(start.as_str()) + if is_whole { "" } else { "*" };
        list(absence(analysis, reason), starts.map(|absent| name(&absent.start, absent.is_whole)).collect());
    }
    if listing.unexamined > 0 {
        lines.push(format!(
            "Not examined: {} that no known path takes.",
            text::count(listing.unexamined as u64, "turn")
        ));
    }
    let samples: usize = listing.paths.iter().filter_map(|path| path.samples).sum();
    if listing.budget.is_some_and(|budget| samples < budget) {
        lines.push(format!("The workload has only {} to offer.", text::count(samples as u64, "distinct row")));
    }
    lines
}

fn absence(analysis: &Analysis, reason: Absence) -> &'static str {
    match (reason, analysis.workload().is_some()) {
        (Absence::Impossible, false) => "Cannot occur",
        (Absence::Impossible, true) => "Cannot occur within the workload's ranges",
        (Absence::Tie, false) => "Only at an exact tie",
        (Absence::NotFound, false) => "Not found, though not ruled out",
        (Absence::Tie, true) => "Only at an exact tie, which the workload lacks",
        (Absence::NotFound, true) => "Not in the workload",
    }
}

fn names(names: &[String]) -> String {
    names_within(names, NAMES_WIDTH)
}

/// The first name and as many more as fit, then the number of the others.
fn names_within(names: &[String], width: usize) -> String {
    let mut used = 0;
    let fits = |name: &&String| {
        used += name.chars().count() + 2;
        used <= width
    };
    match names.split_at_checked(names.iter().take_while(fits).count().max(1)) {
        Some((first, more)) if !more.is_empty() => format!("{} and {} more", first.join(", "), more.len()),
        _ => names.join(", "),
    }
}

/// Comments to go above a path's source.
fn about_path(program: &Program, analysis: &Analysis, Chosen { path, shape: shapes, .. }: &Chosen) -> String {
    let Some(info) = analysis.path(path) else {
        return match analysis.absence(path) {
            Some(absent) => format!("// {}.\n", absence(analysis, absent.reason)),
            None if analysis.excluded.contains(path) => "// Illegal by the side file.\n".into(),
            None => "// Not among the listed paths.\n".into(),
        };
    };
    let mut lines =
        vec![format!("Frequency {}, complexity {}.", text::percent(info.frequency), complexity(info.complexity))];
    lines.extend(info.divergence.map(|divergence| format!("Unbounded: {}.", divergence.describe(&program.source))));
    let narrowed =
        analysis.inputs().iter().zip(&info.region).filter(|(input, range)| input.distribution.bounds() != **range);
    let ranges: Vec<String> =
        narrowed.map(|(input, &range)| format!("{} in {}", input.name, interval(range))).collect();
    lines.extend((!ranges.is_empty()).then(|| format!("Region: about {}.", names(&ranges))));
    lines.extend(shapes.iter().take(MOST_ROWS).map(|shape| format!("Shape of {}: {}", shape.output, terms(shape))));
    lines.iter().map(|line| format!("// {line}\n")).collect()
}

/// With enough digits to tell the ends apart.
fn interval((low, high): (f64, f64)) -> String {
    let digits = (3.0 + (low.abs().max(high.abs()) / (high - low)).log10()).clamp(3.0, 16.0) as usize;
    let round = |end: f64| format!("{end:.digits$e}").parse().unwrap_or(end);
    format!("[{:?}, {:?}]", round(low), round(high))
}
